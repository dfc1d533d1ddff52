//! A backend sees a clump's members, and a program sees one grain.

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec3};
use granum_base::NONE;
use granum_engine::{WALL_KEY, World};
use granum_model::*;

use super::fake::{Fake, load};
use crate::common::*;

const RADIUS: f64 = 0.01;

/// Three touching spheres in a row along x, whose centre is the second's.
fn add_row(scene: &mut Scene) -> (ClumpId, f64) {
    let spheres = [0.0, 2.0, 4.0].map(|x| ([x * RADIUS, 0.3, 0.0], RADIUS));
    let row = scene.add(Clump::new("row", spheres).unwrap());
    (row, RADIUS * 3f64.cbrt())
}

#[test]
fn members_move_rigidly_across_a_straining_cell_and_read_back_as_one_grain() {
    let (mut scene, glass) = weightless();
    let given = [
        ([0.3, 0.1, 0.0], 1.0),
        ([1.2, 0.4, 0.2], 0.7),
        ([0.8, -0.6, 0.5], 0.5),
    ];
    let lump = Clump::new("lump", given).unwrap();
    let id = scene.add(lump.clone());
    let rate = DVec3::new(-0.5, 0.25, 0.0);
    let cell = Periodic::new([true; 3], [-1.0; 3], [1.0; 3]).with_strain_rate(rate);
    scene.add(cell);
    let center = DVec3::new(0.999, 0.2, 0.0);
    let turn = DQuat::from_scaled_axis(DVec3::ONE);
    let (velocity, spin) = (DVec3::new(0.1, 0.2, 0.3), DVec3::new(3.0, -1.0, 2.0));
    let grain = Grain::clump(center, 0.1, id, glass).with_orientation(turn);
    scene.add(Grain::sphere([0.0; 3], 0.1, glass));
    scene.add(grain.with_velocity(velocity).with_angular_velocity(spin));

    let mut world = Fake::new(&scene);
    let (problem, units, scale) = (&world.compiled, world.units(), 0.1 / lump.radius());
    let ids: Vec<_> = problem.spheres.iter().map(|s| (s.id, s.template)).collect();
    assert_eq!(problem.stride, 4);
    assert_eq!(ids, [(0, NONE), (4, 0), (5, 0), (6, 0)]);
    let typical = (0.1 * scale.powi(3) * 0.7 * 0.5).powf(0.25);
    assert_near(problem.params.radius * units.length, typical, 1e-12);
    let members = std::iter::zip(&problem.spheres[1..], &problem.templates[0].members);
    for ((sphere, member), (place, radius)) in members.zip(given) {
        let arm = turn * (DVec3::from(place) - lump.center_of_mass()) * scale;
        let wrapped = center + arm - 2.0 * ((center + arm) / 2.0).round();
        assert!(units.metres(sphere.position).abs_diff_eq(wrapped, 1e-12));
        let found = sphere.orientation * member.center * radius * scale / member.radius;
        assert_within(found, arm, 1e-12);
        let expected = velocity + spin.cross(arm) - rate * arm;
        assert!((sphere.velocity * units.speed()).abs_diff_eq(expected, 1e-12));
        assert!((sphere.spin * units.speed()).abs_diff_eq(radius * scale * spin, 1e-12));
        let mass = member.mass_share * scene.mass(&grain);
        assert_near(units.mass / sphere.inverse_mass, mass, 1e-9);
    }

    let [_, read] = world.grains().unwrap()[..] else {
        panic!("the world has two grains");
    };
    assert_eq!(read.id(), scene.grains()[1].id());
    assert_eq!((read.clump_id(), read.radius()), (Some(id), 0.1));
    assert_within(read.position(), center, 1e-12);
    assert!(read.orientation().abs_diff_eq(turn, 1e-12));
    assert!(read.velocity().abs_diff_eq(velocity + rate * center, 1e-12));
    assert!(read.angular_velocity().abs_diff_eq(spin, 1e-12));
}

#[test]
fn contacts_act_on_members_and_are_listed_and_measured_by_grain() {
    let (mut scene, glass) = weightless();
    let (row, own) = add_row(&mut scene);
    let wall = scene.add(Wall::new("wall", Shape::External, glass));
    let [left, right] =
        [0.0, 6.0 * RADIUS].map(|x| scene.add(Grain::clump([x, 0.0, 0.0], own, row, glass)));
    let mut world = Fake::new(&scene);
    let supplied = [
        Contact::against(right, wall, -X, 0.0),
        Contact::between(right, left, X, 0.0),
    ];
    world.set_contacts(&supplied).unwrap();
    let pairs: Vec<_> = world.supplied.iter().map(|c| (c.grain, c.other)).collect();
    assert_eq!(pairs, [(4, 2), (6, NONE)]);

    // A force of 1 N passes along both rows, from wall to wall.
    let unit = world.step().unwrap().seconds() / world.units().impulse();
    let push = |(grain, key, normal): (u32, u32, DVec3)| load(grain, key, normal, unit * normal);
    let pushes = [(6, WALL_KEY, -X), (4, 2, X), (0, WALL_KEY, X)];
    world.loads = pushes.map(push).into();
    let contacts = world.contacts().unwrap();
    let expected = [
        (left, Partner::Grain(right), 3.0),
        (left, Partner::Wall(wall), -3.0),
        (right, Partner::Wall(wall), 9.0),
    ];
    assert_eq!(contacts.len(), 3);
    for (contact, (grain, partner, x)) in contacts.iter().zip(expected) {
        assert_eq!((contact.grain, contact.partner), (grain, partner));
        assert!(contact.point.abs_diff_eq(x * RADIUS * X, 1e-12));
    }

    // Regions of one square radius × 4 across: all of both rows, and only the last sphere.
    for (from, to) in [(-3.0, 9.0), (7.1, 9.1)] {
        let [low, high] = [[from, -1.0, -1.0], [to, 1.0, 1.0]].map(|c| RADIUS * DVec3::from(c));
        let bulk = world.measure(&Region::cuboid(low, high)).unwrap();
        assert_near(bulk.solid_fraction, PI / 6.0, 0.005);
        assert_near(bulk.coordination_number, 2.0, 1e-12);
        let stress = bulk.stress * 4.0 * RADIUS * RADIUS;
        let expected = DMat3::from_diagonal(X);
        assert!(stress.abs_diff_eq(expected, 0.01), "{stress}");
    }
}

#[test]
fn inserted_clumps_overlap_nothing_and_return_with_their_shape() {
    let (mut scene, glass) = empty();
    let (row, own) = add_row(&mut scene);
    let inlet = Region::cuboid([0.0, 0.0, 0.3], [0.15, 0.15, 0.45]);
    let feed =
        |name| Inserter::new(name, inlet.clone(), Sizes::radius(own), glass).with_total_count(40);
    let rows = scene.add(feed("rows").with_clump(row));
    let beads = scene.add(feed("beads"));
    let outlet = Sink::new("outlet", Region::half_space([0.0; 3], -Z));
    let outlet = scene.add(outlet.with_return_to(beads));
    let mut world = Fake::new(&scene);
    world.advance(2.0).unwrap();

    let removed = world.removed_by(outlet).unwrap();
    assert!(removed.grains > 160 && world.inserted_by(rows).unwrap().grains == 40);
    let mass = removed.grains as f64 * DENSITY * 4.0 * PI * RADIUS.powi(3);
    assert_near(removed.mass, mass, 1e-9);
    let grains = world.grains().unwrap();
    assert_eq!(grains.len() as u64, world.mass_balance().present.grains);
    assert!(grains.iter().all(|grain| grain.id().unwrap().index() < 80));
    let (clumps, spheres): (Vec<Grain>, Vec<_>) =
        grains.iter().partition(|g| g.clump_id().is_some());
    let held = world.compiled.spheres.len();
    assert_eq!(held, 3 * clumps.len() + spheres.len());
    let differ = |pair: &[Grain]| pair[0].orientation() != pair[1].orientation();
    assert!(clumps.len() > 10 && clumps.windows(2).all(differ));
    let mut members = clumps.iter().flat_map(|clump| scene.spheres_of(clump));
    assert!(members.all(|(center, _)| (RADIUS..0.15 - RADIUS).contains(&center.x)));
}
