//! Bodies as a program reads them, and their contacts.

use std::sync::Arc;

use glam::{DMat3, DQuat, DVec3};
use granum_engine::params::LONG_HEAVY_SOLVE;
use granum_engine::{WALL_KEY, World};
use granum_model::*;

use super::fake::{Fake, load};
use crate::common::*;

pub fn cube(name: &str, center: DVec3, material: MaterialId) -> Body {
    Body::new(name, Shape::cuboid([-0.1; 3], [0.1; 3]), material).with_pose(Pose::at(center))
}

#[track_caller]
fn assert_close(found: DVec3, expected: DVec3) {
    assert_within(found, expected, 1e-7 * expected.length().max(1.0));
}

#[test]
fn a_body_is_read_in_the_coordinates_in_which_it_was_given() {
    let (mut scene, glass) = empty();
    let inertia = DMat3::from_cols_array(&[4.0, 1.0, 0.0, 1.0, 5.0, 0.5, 0.0, 0.5, 6.0]);
    let pose = Pose::new([1.0, 2.0, 3.0], DQuat::from_rotation_x(0.7));
    let spin = DVec3::new(1.0, 2.0, 3.0);
    let body = cube("body", O, glass)
        .with_pose(pose)
        .with_mass(2.0)
        .with_inertia(inertia)
        .with_center_of_mass(Z)
        .with_velocity(X)
        .with_angular_velocity(spin);
    let id = scene.add(body.with_force(4.0 * X));
    let mut world = Fake::new(&scene);
    let state = world.bodies().unwrap()[0];
    let [found, expected] = [state.pose, pose].map(|pose| pose.transform_point([4.0, 5.0, 6.0]));
    assert_close(found, expected);
    assert_close(state.center_of_mass, pose.transform_point(Z));
    assert_close(state.angular_velocity, spin);
    let momentum = pose.rotation * (inertia * (pose.rotation.inverse() * spin));
    assert_close(state.angular_momentum, momentum);

    // The lag belongs to the last step, and so to the load that acted in it.
    let units = world.units();
    world.compiled.machinery.states[0].lag = 0.5 / units.time;
    world.set_body_load(id, 6.0 * Z, 8.0 * X).unwrap();
    assert_close(world.bodies().unwrap()[0].velocity, 2.0 * X - 4.905 * Z);
    world.step().unwrap();
    let [force, torque] = world.compiled.boundaries.loads[0];
    let newton = units.impulse() / units.time;
    assert_close(force * newton, 6.0 * Z);
    assert_close(torque * newton * units.length, 8.0 * X);
}

#[test]
fn the_host_links_every_step_but_only_if_something_can_collide() {
    type Change = fn(Body) -> Body;
    let links = |first: Change, second: Change, tie: Option<Spring>, wall: Option<Shape>| {
        let (mut scene, glass) = empty();
        let a = scene.add(first(cube("a", Z, glass)));
        let b = scene.add(second(cube("b", Z + X, glass)));
        if let Some(spring) = tie {
            scene.add(Joint::spring("tie", a, Some(b), Z, X, spring));
        }
        if let Some(shape) = wall {
            scene.add(Joint::ball("pin", b, Some(a), Z));
            scene.add(Wall::new("floor", shape, glass));
        }
        let mut world = Fake::new(&scene);
        let steps = world.advance(0.2).unwrap().steps() as usize;
        assert!([0, steps].contains(&world.rig.links) && world.rig.downloads == world.rig.links);
        world.rig.links > 0
    };
    let (plain, floor) = (|body| body, || Some(Shape::plane(O, Z)));
    assert!(links(plain, plain, None, None));
    assert!(links(plain, plain, Some(Spring::new(1.0, 0.0)), None));
    let grouped: Change = |a| a.with_group("g");
    let aloof: Change = |a| a.with_group("g").ignoring("g");
    let floating: Change = |a| a.ignoring("walls");
    assert!(links(aloof, plain, None, None));
    assert!(links(floating, plain, None, floor()));
    assert!(!links(plain, |b| b.ignoring("a"), None, None));
    assert!(!links(|a| a.ignoring("bodies"), plain, None, None));
    assert!(!links(grouped, |b| b.ignoring("g"), None, None));
    assert!(!links(floating, |b| b.ignoring("floor"), None, floor()));
    assert!(!links(plain, plain, None, Some(Shape::External)));
}

#[test]
fn supplied_contacts_follow_the_poses_and_load_both_sides() {
    let (mut scene, glass) = weightless();
    let lift = Wall::new("lift", Shape::External, glass).with_torque_center(-X);
    let lift = scene.add(lift.with_motion(Motion::new().with_velocity(0.1 * Z)));
    let a = scene.add(cube("a", Z, glass).with_velocity(-0.2 * Z));
    let b = scene.add(cube("b", 2.0 * Z, glass).ignoring("a"));
    let mut world = Fake::new(&scene);
    let contacts = [
        Contact::between_bodies(b, a, 1.5 * Z + X, Z, 0.01),
        Contact::body_against(a, lift, 0.5 * Z + 2.0 * X, Z, 0.4),
    ];
    world.set_contacts(&contacts).unwrap();
    (world.rig.impulse, world.rig.of_grains) = (Z, [X, O]);
    world.advance(1.0).unwrap();
    let report = world.step().unwrap();
    let force = world.units().impulse() / report.seconds();
    let [lower, upper] = world.body_contacts()[..] else {
        panic!()
    };
    assert_eq!((lower.body, lower.partner), (a, Partner::Wall(lift)));
    assert_eq!((upper.body, upper.partner), (a, Partner::Body(b)));
    assert_eq!(upper.normal, -Z);
    assert_near(lower.gap, 0.1, 1e-7);
    assert_near(upper.gap, 0.21, 1e-7);
    assert_close(lower.point, 0.3 * Z + 2.0 * X);
    assert_close(upper.force, -force * Z);
    let loads = [
        report.body_load(a),
        report.body_load(b),
        report.wall_load(lift),
    ];
    for (load, (push, turn)) in loads.into_iter().zip([(X, -1.0), (X + Z, -1.0), (-Z, 3.0)]) {
        assert_close(load.force / force, push);
        assert_close(load.torque / force, turn * Y);
    }

    // Supplied anew they keep their impulses, and once they are gone the host rests.
    world.set_contacts(&contacts[1..]).unwrap();
    world.step().unwrap();
    let [kept] = world.compiled.machinery.linkage.contacts[..] else {
        panic!()
    };
    assert_eq!((kept.history.impulse, kept.friction), (Z, 0.4));
    world.set_contacts(&[]).unwrap();
    let links = world.rig.links;
    world.advance(100.0).unwrap();
    assert_eq!(world.rig.links - links, 1);
    assert!(world.body_contacts().is_empty());

    let bad = [
        Contact::between_bodies(a, a, O, Z, 0.0),
        Contact::between_bodies(a, b, DVec3::NAN, Z, 0.0),
        Contact::between_bodies(a, b, 1e30 * Z, Z, 0.0),
        Contact::body_against(a, lift, O, O, 0.0),
    ];
    for contact in bad {
        let error = world.set_contacts(&[contacts[0], contact]).unwrap_err();
        assert_eq!(error.place(), Some("contact 1"));
    }
}

#[test]
fn found_contacts_load_the_floor_and_keep_their_impulses_across_pauses() {
    let (mut scene, glass) = empty();
    let floor = scene.add(Wall::new("floor", Shape::plane(O, Z), glass));
    scene.add(cube("cube", X + 0.1 * Z, glass));
    let mut world = Fake::new(&scene);
    world.rig.impulse = Z;
    world.step().unwrap();
    let report = world.step().unwrap();
    let contacts = &world.compiled.machinery.linkage.contacts;
    let kept = contacts.iter().filter(|c| c.history.impulse == Z);
    assert_eq!(kept.count(), 4);
    let load = report.wall_load(floor);
    let force = world.units().impulse() / report.seconds();
    assert_close(load.force / force, -4.0 * Z);
    assert_close(load.torque / force, 4.0 * Y);
}

#[test]
fn to_a_grain_each_part_is_a_wall() {
    let (mut scene, glass) = weightless();
    scene.add(Wall::new("wall", Shape::External, glass));
    let grain = scene.add(Grain::sphere(-5.0 * Z, 0.01, glass));
    let pose = Pose::new(2.0 * X, DQuat::from_rotation_y(0.6));
    let hammer = cube("hammer", O, glass).with_part(Shape::capsule(0.5 * X, X, 0.02, 0.6), glass);
    scene.add(hammer.with_pose(pose));
    scene.add(cube("ghost", Z, glass).ignoring("grains"));
    let last = scene.add(cube("last", 2.0 * Z, glass));
    let mut world = Fake::new(&scene);
    let (machinery, units) = (&world.compiled.machinery, world.units());
    let distance = |part: usize, point: DVec3| {
        let (part, point) = (&machinery.parts[part], units.point(point));
        let state = machinery.states[part.body as usize];
        let own = state.orientation.inverse() * (point - state.position) - part.origin;
        let nearest = part.geometry.nearest(part.rotation.inverse() * own, 1e9)?;
        Some(nearest.distance * units.length)
    };
    for (part, point, expected) in [(0, 0.3 * Z, 0.2), (1, X, 0.18)] {
        let found = distance(part, pose.transform_point(point));
        assert_near(found.unwrap(), expected, 1e-9);
    }
    assert_eq!(distance(2, Z), None);
    let (parts, masses) = (&machinery.parts, &machinery.masses);
    assert_near(parts[1].reach * units.length, 0.32, 1e-12);
    assert_near(masses[2].reach * units.length, 0.03f64.sqrt(), 1e-12);
    assert!(Arc::ptr_eq(&parts[0].geometry, &parts[3].geometry));
    // The bodies far outweigh the grain.
    assert_eq!(world.compiled.params.long_solve, LONG_HEAVY_SOLVE);

    let contact = Contact::against_body(grain, last, Z, 0.0);
    world.set_contacts(&[contact]).unwrap();
    assert_eq!(world.supplied[0].wall, 4);
    world.loads = vec![load(0, WALL_KEY + 4, Z, Z)];
    world.step().unwrap();
    assert_eq!(world.contacts().unwrap()[0].partner, Partner::Body(last));
}

#[test]
fn bodies_come_to_rest_unless_grains_are_yet_to_come() {
    let rests = |is_fed: bool| {
        let (mut scene, glass) = empty();
        scene.add(cube("cube", O, glass));
        let rest = scene.add(Event::new("rest", When::at_rest(0.1)));
        if is_fed {
            let feed = feed_in(Region::cuboid(X, 2.0 * DVec3::ONE), glass);
            scene.add(feed.with_total_count(1).with_from(9.0));
        }
        let mut world = Fake::new(&scene);
        world.advance(1.0).unwrap();
        world.event_time(rest).is_some()
    };
    assert_eq!([false, true].map(rests), [true, false]);
}

#[test]
fn without_gravity_a_body_looks_only_a_few_sizes_ahead() {
    let (mut scene, glass) = weightless();
    scene.add(cube("fast", O, glass).with_velocity(X));
    scene.add(cube("far", 2.0 * X, glass));
    let compiled = compiled(&scene);
    let linkage = compiled.machinery.linkage;
    let leeway = linkage.leeways[0] * compiled.host.units.length;
    assert!((0.1..0.3).contains(&leeway) && linkage.contacts.is_empty());
}
