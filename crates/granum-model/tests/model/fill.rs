//! A fill stays in its region, overlaps nothing, repeats, and adds all of its grains or none.

use std::fmt::Debug;
use std::str::FromStr;

use glam::{DQuat, DVec3};
use granum_base::Ranks;
use granum_base::ranks::on_threads;
use granum_model::{Error, Fill, Grain, Periodic, Pose, Region, Scene, Shape, Sizes, Wall};

use crate::common::{GLASS, empty, filled, walled};

fn unit_region() -> Region {
    Region::cuboid([0.0; 3], [1.0; 3])
}

fn unit_box(count: usize, sizes: Sizes) -> Fill {
    Fill::count(count, unit_region(), sizes, GLASS)
}

/// The quantity that fits, with which the help of a shortfall ends.
fn fitting<T: FromStr<Err: Debug>>(error: &Error) -> T {
    error.help().rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn a_dense_fill_stays_inside_and_overlaps_nothing() {
    let mut scene = empty();
    let fill = unit_box(4000, Sizes::uniform_radius(0.025, 0.035));
    assert_eq!(scene.fill(&fill).unwrap().len(), 4000);
    let solid_fraction: f64 = scene.grains().iter().map(Grain::volume).sum();
    assert!(solid_fraction > 0.45, "{solid_fraction}");
    let survey = scene.survey().unwrap();
    assert_eq!(survey.initial_overlap, 0.0);
    assert!(survey.bounds[0].min_element() > -1e-12);
    assert!(survey.bounds[1].max_element() < 1.0 + 1e-12);
    assert!((0.025..0.0251).contains(&survey.radius_min));
    assert!((0.0349..0.035).contains(&survey.radius_max));
}

#[test]
fn a_fill_avoids_walls_and_earlier_grains_of_any_size() {
    let slope = Shape::plane([0.5, 0.5, 0.2], [0.3, 0.0, 1.0]);
    let bin = Shape::bin([0.005; 3], [0.995, 0.995, 0.8]);
    let mut scene = walled(empty(), [slope, bin]);
    let boulder = Grain::sphere([0.4, 0.4, 0.6], 0.3, GLASS);
    scene.add_grain(boulder).unwrap();
    for (count, radius) in [(200, 0.003), (1500, 0.03), (3000, 0.008)] {
        scene.fill(&unit_box(count, Sizes::radius(radius))).unwrap();
    }
    assert_eq!(scene.grains()[0].position(), boulder.position());
    assert_eq!(scene.survey().unwrap().initial_overlap, 0.0);
}

#[test]
fn the_seed_decides_the_arrangement() {
    let fill = unit_box(100, Sizes::radius(0.09));
    let seeded = |seed| filled(empty(), &fill.clone().with_seed(seed));
    assert_eq!(seeded(7), seeded(7));
    assert_ne!(seeded(7), seeded(8));
}

#[test]
fn a_shortfall_changes_nothing_and_names_a_count_that_fits() {
    let mut scene = empty();
    let fill = |count| unit_box(count, Sizes::radius(0.05));
    let error = scene.fill(&fill(100_000_000)).unwrap_err();
    assert!(scene.grains().is_empty());
    let fitting: usize = fitting(&error);
    assert!(fitting > 860, "{error}");
    assert!(scene.fill(&fill(fitting + 1)).is_err());
    assert_eq!(scene.fill(&fill(fitting)).unwrap().len(), fitting);
}

#[test]
fn bad_sizes_are_refused() {
    let mut scene = empty();
    for (smallest, largest) in [(-0.1, 0.1), (0.2, 0.1), (0.1, f64::NAN), (0.1, 0.6)] {
        let fill = unit_box(1, Sizes::uniform_radius(smallest, largest));
        assert_eq!(scene.fill(&fill).unwrap_err().key(), Some("radius"));
    }
}

#[test]
fn a_fill_by_mass_comes_within_half_a_grain_and_names_a_mass_that_fits() {
    let mut scene = empty();
    let sizes = Sizes::uniform_radius(0.04, 0.06);
    let fill = |mass| Fill::mass(mass, unit_region(), sizes.clone(), GLASS);
    let error = scene.fill(&fill(2500.0)).unwrap_err();
    assert_eq!(error.key(), Some("mass"));
    let fitting: f64 = fitting(&error);
    for mass in [100.0, fitting] {
        let scene = filled(scene.clone(), &fill(mass));
        assert!((scene.survey().unwrap().mass - mass).abs() < 1.14, "{mass}");
    }
    assert!(fitting > 0.45 * 2500.0, "{error}");
}

#[test]
fn round_regions_are_filled_evenly_and_to_their_edge() {
    let (center, axis) = (DVec3::new(3.0, -2.0, 1.0), DVec3::new(1.0, 2.0, 2.0) / 3.0);
    let offsets_in = |region, count| {
        let fill = Fill::count(count, region, Sizes::radius(0.05), GLASS);
        let scene = filled(empty(), &fill);
        assert_eq!(scene.survey().unwrap().initial_overlap, 0.0);
        Vec::from_iter(scene.grains().iter().map(|g| g.position() - center))
    };
    // `measure` runs evenly from 0 to 1 over where centres may be.
    let check = |offsets: &[DVec3], measure: &dyn Fn(DVec3) -> f64| {
        let values = || offsets.iter().map(|&offset| measure(offset));
        let most = values().fold(0.0, f64::max);
        let mean = values().sum::<f64>() / offsets.len() as f64;
        assert!((0.99..1.0 + 1e-9).contains(&most), "{most}");
        assert!((0.47..0.58).contains(&mean), "{mean}");
    };
    for count in [800, 3000] {
        let offsets = offsets_in(Region::sphere(center, 1.0), count);
        check(&offsets, &|p| (p.length() / 0.95).powi(3));
        let offsets = offsets_in(Region::cylinder(center, 3.0 * axis, 0.8, 2.0), count);
        check(&offsets, &|p| p.dot(axis).abs() / 0.95);
        check(&offsets, &|p| (p.cross(axis).length() / 0.75).powi(2));
    }
}

#[test]
fn a_periodic_fill_lies_across_the_faces_and_overlaps_no_image() {
    let mut scene = empty();
    let cell = Periodic::new([true, true, false], [0.0; 3], [1.0, 1.0, 0.0]);
    scene.set_periodic(cell).unwrap();
    let boulder = Grain::sphere([-3.0, 1.0, 0.5], 0.15, GLASS);
    scene.add_grain(boulder).unwrap();
    scene.fill(&unit_box(900, Sizes::radius(0.05))).unwrap();
    let grains = scene.grains();
    for (index, a) in grains.iter().enumerate() {
        for b in &grains[..index] {
            let offset = a.position() - b.position();
            let shortest = offset - offset.round().with_z(0.0);
            assert!(shortest.length() >= a.radius() + b.radius());
        }
    }
    let across = |axis: usize| {
        let is_across = |g: &&Grain| (g.position()[axis] - 0.5).abs() > 0.45 + 1e-9;
        grains[1..].iter().filter(is_across).count()
    };
    assert!((60..120).contains(&across(0)) && (60..120).contains(&across(1)));
    assert_eq!(across(2), 0);
}

#[test]
fn a_fill_keeps_out_of_solids_but_not_out_of_walls_yet_to_appear() {
    let pose = Pose::new([0.5; 3], DQuat::from_rotation_x(0.7));
    let tips = [DVec3::X, DVec3::Y, DVec3::Z]
        .into_iter()
        .flat_map(|a| [0.45 * a, -0.45 * a]);
    type Inside = fn(DVec3) -> bool;
    let solids: [(Shape, Inside); 5] = [
        (Shape::cuboid([-0.25; 3], [0.25; 3]), |p| {
            p.abs().max_element() < 0.25
        }),
        (Shape::sphere([0.0; 3], 0.3), |p| p.length() < 0.3),
        (Shape::cylinder([0.0; 3], DVec3::X, 0.25, 0.6), |p| {
            p.x.abs() < 0.3 && p.with_x(0.0).length() < 0.25
        }),
        (Shape::capsule([0.0; 3], DVec3::NEG_Z, 0.2, 0.4), |p| {
            p.with_z((p.z.abs() - 0.2).max(0.0)).length() < 0.2
        }),
        (Shape::hull(tips).unwrap(), |p| p.abs().element_sum() < 0.45),
    ];
    for (shape, is_inside) in solids {
        for from in [0.0, 1.0] {
            let mut scene = empty();
            let wall = Wall::new("solid", shape.clone(), GLASS)
                .with_pose(pose)
                .with_from(from);
            scene.add_wall(wall).unwrap();
            scene.fill(&unit_box(2500, Sizes::radius(0.03))).unwrap();
            let local = |g: &Grain| pose.rotation.inverse() * (g.position() - pose.position);
            let any_inside = scene.grains().iter().map(local).any(is_inside);
            assert_eq!(any_inside, from > 0.0, "{shape:?}");
            assert_eq!(scene.survey().unwrap().initial_overlap, 0.0);
        }
    }
}

#[test]
fn a_fill_of_twenty_to_one_is_dense_and_overlaps_nothing() {
    let sizes = Sizes::sieve([0.01, 0.04, 0.2], [0.0, 0.2, 1.0]);
    let fill = Fill::mass(0.45 * 2500.0, unit_region(), sizes, GLASS);
    let survey = filled(empty(), &fill).survey().unwrap();
    assert_eq!(survey.initial_overlap, 0.0);
    assert!(survey.radius_max > 15.0 * survey.radius_min);
}

/// What `build` gives an empty scene, once three ranks have come to the same grains.
fn built_alike<R: PartialEq + Debug + Send>(build: impl Fn(&mut Scene) -> R + Sync) -> (Scene, R) {
    let built = |ranks| {
        let mut scene = empty().share_of(ranks);
        let outcome = build(&mut scene);
        (scene, outcome)
    };
    let (whole, outcome) = built(Ranks::default());
    let mut joined: Vec<Grain> = Vec::new();
    for (share, own) in on_threads(3, built) {
        assert_eq!(share.grain_count(), whole.grains().len());
        assert_eq!(own, outcome);
        assert!(share.grains().len() <= 2 + whole.grains().len() / 3);
        joined.extend(share.grains());
    }
    joined.sort_by_key(Grain::id);
    assert!(joined == whole.grains());
    (whole, outcome)
}

#[test]
fn a_large_fill_is_even_and_clear_of_all_and_the_same_on_any_ranks() {
    let (scene, ()) = built_alike(|scene| {
        let cell = Periodic::new([true, false, false], [0.0; 3], [1.0, 0.0, 0.0]);
        scene.set_periodic(cell).unwrap();
        let floor = Shape::plane([0.0, 0.0, 0.25], DVec3::Z);
        scene.add_wall(Wall::new("floor", floor, GLASS)).unwrap();
        scene.fill(&unit_box(40, Sizes::radius(0.05))).unwrap();
        scene.fill(&unit_box(60, Sizes::radius(0.04))).unwrap();
        let small = unit_box(50_000, Sizes::uniform_radius(0.006, 0.01));
        scene.fill(&small).unwrap();
    });
    let survey = scene.survey().unwrap();
    assert_eq!(scene.grains().len(), 50_100);
    assert_eq!(survey.initial_overlap, 0.0);
    assert!(survey.bounds[0].y >= 0.0 && survey.bounds[1].y.max(survey.bounds[1].z) <= 1.0);
    // The large ones take up to a tenth of a slice.
    let mut slices = [0; 10];
    (scene.grains().iter()).for_each(|grain| slices[(10.0 * grain.position().x) as usize] += 1);
    assert!(
        slices.iter().all(|n| (4600..5400).contains(n)),
        "{slices:?}"
    );
}

#[test]
fn a_shortfall_beside_a_large_bed_names_a_count_that_fits_on_any_ranks() {
    let (scene, fitting) = built_alike(|scene| {
        for n in 0..50_176 {
            let place = DVec3::new((n % 224).into(), (n / 224).into(), 0.0) / 224.0;
            // It is near enough to count, and few searches meet it.
            let sand = Grain::sphere(0.1 * place - 0.12, 0.0002, GLASS);
            scene.add_grain(sand).unwrap();
        }
        let fill = |count| unit_box(count, Sizes::radius(0.125));
        let error = scene.fill(&fill(1000)).unwrap_err();
        assert!(error.message().contains("only about"), "{error}");
        let fitting: usize = fitting(&error);
        scene.fill(&fill(fitting)).unwrap();
        fitting
    });
    assert!(fitting > 45, "{fitting}");
    assert_eq!(scene.grains().len(), 50_176 + fitting);
    assert_eq!(scene.survey().unwrap().initial_overlap, 0.0);
}
