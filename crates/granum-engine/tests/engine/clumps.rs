//! A clump's mass properties equal closed forms, and fills and the survey heed its members.

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec3};
use granum_model::*;

use crate::common::*;

const LUMP: [([f64; 3], f64); 4] = [
    ([0.3, 0.1, 0.0], 1.0),
    ([1.2, 0.4, 0.2], 0.7),
    ([0.8, -0.6, 0.5], 0.5),
    ([0.4, 0.2, 0.1], 0.6),
];
const ROD: [([f64; 3], f64); 3] = [
    ([-1.0, 0.0, 0.0], 1.0),
    ([0.0; 3], 1.0),
    ([1.0, 0.0, 0.0], 1.0),
];

fn scene_with(spheres: &[([f64; 3], f64)]) -> (Scene, ClumpId, MaterialId) {
    let (mut scene, glass) = empty();
    let clump = scene.add(Clump::new("lump", spheres.iter().copied()).unwrap());
    (scene, clump, glass)
}

/// The integrals of 1, z, z² and x² over a ball about height `c`, from z = `from` to `to`.
fn slab(c: f64, r: f64, from: f64, to: f64) -> [f64; 4] {
    let power = |n: i32| ((to - c).powi(n + 1) - (from - c).powi(n + 1)) / f64::from(n + 1);
    let [v, u, uu] = [0, 1, 2].map(|n| PI * (r * r * power(n) - power(n + 2)));
    let xx = PI / 4.0 * (r.powi(4) * power(0) - 2.0 * r * r * power(2) + power(4));
    [v, u + c * v, uu + 2.0 * c * u + c * c * v, xx]
}

#[test]
fn two_spheres_have_the_closed_form_at_any_overlap_and_in_any_direction() {
    for (r, d) in [
        (1.0, 0.1),
        (1.0, 1.0),
        (0.6, 0.9),
        (0.1, 1.0),
        (0.5, 1.49),
        (0.01, 40.0f64),
    ] {
        let seam = (d * d + 1.0 - r * r) / (2.0 * d);
        let (a, b) = (
            slab(0.0, 1.0, -1.0, seam.min(1.0)),
            slab(d, r, seam.max(d - r), d + r),
        );
        let [volume, z, zz, xx] = [0, 1, 2, 3].map(|n| a[n] + b[n]);
        let (z, xx) = (z / volume, xx / volume);
        let across = xx + zz / volume - z * z;
        for axis in [X, Z, DVec3::new(2.0, -3.0, 6.0) / 7.0] {
            let (origin, size) = (DVec3::new(5.0, -7.0, 3.0), 1e-3);
            let spheres = [(origin + size * d * axis, size * r), (origin, size)];
            let clump = Clump::new("pair", spheres).unwrap();
            let turn = DMat3::from_quat(DQuat::from_rotation_arc(Z, axis));
            let inertia =
                turn * DMat3::from_diagonal([across, across, 2.0 * xx].into()) * turn.transpose();
            let case = format!("radius {r} at {d} along {axis}");
            let share = clump.volume() / size.powi(3) / volume;
            assert!((share - 1.0).abs() < 1e-4, "{case}");
            let center = (clump.center_of_mass() - origin) / size;
            assert!(center.abs_diff_eq(z * axis, 1e-4), "{case}");
            let found = clump.inertia(size.powi(-2));
            assert!(found.abs_diff_eq(inertia, 1e-4 * across), "{case}");
        }
    }
}

#[test]
fn what_is_covered_several_times_counts_once() {
    let nested = [
        ([0.2, 0.0, 0.1], 0.7),
        ([0.0; 3], 1.0),
        ([0.0; 3], 1.0),
        ([0.0, 0.1, 0.0], 0.8),
    ];
    let ball = Clump::new("nested", nested).unwrap();
    assert!((ball.radius() - 1.0).abs() < 1e-4 && ball.center_of_mass().length() < 1e-4);
    assert!(ball.inertia(1.0).abs_diff_eq(0.4 * DMat3::IDENTITY, 1e-4));

    let row = Clump::new("row", (0..64).map(|n| (0.1 * f64::from(n) * X, 1.0))).unwrap();
    let volume = 4.0 / 3.0 * PI + 63.0 * slab(0.0, 1.0, -0.05, 0.05)[0];
    let share = row.volume() / volume;
    assert!((share - 1.0).abs() < 1e-4, "{share}");
}

/// The most by which the members' kinetic energy exceeds the clump's, by power iteration.
fn energy_ratio(spheres: &[([f64; 3], f64)]) -> f64 {
    let template = &compiled(&scene_with(spheres).0).templates[0];
    let (mut velocity, mut spin, mut ratio) = (DVec3::new(0.3, 0.5, 0.7), DVec3::ONE, 0.0);
    for _ in 0..20_000 {
        let (mut momentum, mut moment) = (DVec3::ZERO, DVec3::ZERO);
        for member in &template.members {
            let own = member.mass_share * (velocity + spin.cross(member.center));
            momentum += own;
            moment +=
                member.center.cross(own) + 0.4 * member.mass_share * member.radius.powi(2) * spin;
        }
        ratio = (momentum.length_squared() + moment.dot(moment / template.inertia)).sqrt();
        (velocity, spin) = (momentum / ratio, moment / template.inertia / ratio);
    }
    ratio
}

#[test]
fn the_members_masses_are_the_largest_that_do_not_overshoot() {
    let apart = [([0.0; 3], 1.0), ([3.0, 1.0, 0.0], 0.5)];
    let crowded_tip = [
        ([0.0; 3], 1.0),
        ([1.5, 0.0, 0.0], 0.6),
        ([1.5, 0.1, 0.0], 0.6),
    ];
    for spheres in [&LUMP[..], &ROD, &apart, &crowded_tip, &apart[1..]] {
        let ratio = energy_ratio(spheres);
        let allowed = 1.0 - 1e-4..1.0 + 1e-9;
        assert!(allowed.contains(&ratio), "{ratio} for {spheres:?}");
    }
}

#[test]
fn a_fill_turns_clumps_at_random_and_overlaps_nothing() {
    let (mut scene, rod, rock) = scene_with(&ROD);
    let side = 0.2;
    let cell = Periodic::new([true, true, false], [0.0; 3], [side; 3]);
    scene.add(cell);
    let boulder = Grain::clump([side / 2.0; 3], 0.02, rod, rock);
    scene.add(boulder);
    let region = Region::cuboid([0.0; 3], [side; 3]);
    let sizes = Sizes::uniform_radius(0.009, 0.011);
    // A solid fraction of 0.37, which random tries alone do not reach.
    scene.add(&Fill::count(700, region, sizes, rock).with_clump(rod));

    let members = |grain: &Grain| scene.spheres_of(grain).collect::<Vec<_>>();
    let grains: Vec<_> = scene.grains().iter().map(members).collect();
    for (number, grain) in grains.iter().enumerate() {
        for &(center, radius) in grain {
            assert!((radius..side - radius).contains(&center.z));
            for &(other, other_radius) in grains[..number].iter().flatten() {
                let offset = center - other;
                let offset = offset - side * (offset / side).round().with_z(0.0);
                assert!(offset.length() >= radius + other_radius, "grain {number}");
            }
        }
    }
    assert_eq!(scene.survey().unwrap().initial_overlap, 0.0);
    let axes = scene.grains().iter().map(|g| g.orientation() * X);
    let (mean, squares): (DVec3, DVec3) = (axes.clone().sum(), axes.map(|a| a * a).sum());
    assert!((mean / 701.0).length() < 0.08);
    assert_within(squares / 701.0, DVec3::ONE / 3.0, 0.04);
}

#[test]
fn the_survey_measures_members_and_names_grains() {
    let (mut scene, rod, rock) = scene_with(&ROD);
    let own = scene.clumps()[0].radius();
    let upright = DQuat::from_rotation_y(PI / 2.0);
    scene.add(Grain::clump([0.0; 3], own, rod, rock));
    let above = Grain::clump([1.0, 0.0, 2.75], own, rod, rock).with_orientation(upright);
    scene.add(above);
    let survey = scene.survey().unwrap();
    assert!((survey.initial_overlap - 0.25).abs() < 1e-3);
    assert!(survey.bounds[1].abs_diff_eq(DVec3::new(2.0, 1.0, 4.75), 1e-3));

    let mut short = scene.clone();
    short.add(Periodic::new([true; 3], [0.0; 3], [11.9; 3]));
    assert!(short.survey().unwrap_err().message().contains("1.200e1 m"));

    let lid = Shape::plane([0.0, 0.0, 3.5], -Z);
    scene.add(Wall::new("lid", lid, rock));
    let error = scene.survey().unwrap_err();
    assert_eq!(error.grains(), [scene.grains()[1].id().unwrap()]);
}

#[test]
fn a_clump_of_another_scene_or_a_taken_name_is_refused() {
    let (mut scene, clump, _) = scene_with(&ROD);
    let namesake = scene.add_clump(Clump::new("lump", LUMP).unwrap());
    assert!(namesake.unwrap_err().message().contains("exists already"));
    let mut other = Scene::new();
    let rock = other.add(scene.materials()[0].clone());
    let foreign = other.add_grain(Grain::clump([0.0; 3], 1.0, clump, rock));
    assert!(foreign.unwrap_err().message().contains("clump 0"));
    let error = Clump::new("hole", [([0.0; 3], 1.0), ([f64::NAN; 3], 1.0)]).unwrap_err();
    assert!(error.message().contains("sphere 2"));
}

#[test]
fn a_grain_fits_two_cache_lines() {
    assert!(size_of::<Grain>() <= 128);
}
