//! Joints, limits, motors and springs, against closed forms.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3};
use granum_base::BodyId;
use granum_engine::World;
use granum_model::{Body, Joint, Motor, Spring};

use super::*;

/// A ball of 1 kg.
fn add_bob(scene: &mut Scene, material: MaterialId, place: DVec3) -> BodyId {
    let name = format!("bob{}", scene.bodies().len());
    let bob = Body::new(name, Shape::sphere(place, 0.1), material);
    scene.add_body(bob.ignoring("bodies")).unwrap()
}

#[test]
fn a_pendulum_has_the_period_of_the_elliptic_integral() {
    for solver in variants() {
        let (mut scene, material) = scene_of(solver.with_time_step(1e-3), 0.4, 0.0);
        let (sin, cos) = 5f64.to_radians().sin_cos();
        let place = DVec3::new(sin, 0.0, -cos);
        let bob = add_bob(&mut scene, material, place);
        let rod = Joint::distance("rod", bob, None, place, DVec3::ZERO);
        scene.add_joint(rod).unwrap();
        let (mut world, mut before, mut crossings) = (start(&scene), place.x, Vec::new());
        while world.time() < 2.6 {
            assert_eq!(world.step().unwrap().warnings(), []);
            let center = world.bodies().unwrap()[0].center_of_mass;
            assert_within(center.length(), 1.0, 1e-8);
            if before > 0.0 && center.x <= 0.0 {
                crossings.push(world.time() + 1e-3 * center.x / (before - center.x));
            }
            before = center.x;
        }
        // The period of small swings is 1e-3 s shorter.
        assert_within(crossings[1] - crossings[0], 2.007_022, 3e-5);
    }
}

#[test]
fn a_parallelogram_of_redundant_hinges_follows_its_motor() {
    for solver in variants() {
        let (mut scene, material) = scene_of(solver, 0.4, 0.0);
        // Tilted, so that the three redundant rows do not agree to the bit.
        let tilt = DQuat::from_scaled_axis(DVec3::new(0.7, 0.3, -0.2));
        let pins = [[0.0, 0.0], [0.0, 1.0], [2.0, 1.0], [2.0, 0.0]];
        let pins = pins.map(|[x, y]| tilt * DVec3::new(x, y, 0.0));
        let bars = [0, 1, 2].map(|n| add_bob(&mut scene, material, pins[n].midpoint(pins[n + 1])));
        let ends = [(0, None), (1, Some(0)), (2, Some(1)), (2, None)];
        for (n, (bar, other)) in ends.into_iter().enumerate() {
            let other = other.map(|other: usize| bars[other]);
            let (name, axis) = (format!("pin{n}"), tilt * DVec3::Z);
            let mut hinge = Joint::revolute(name, bars[bar], other, pins[n], axis);
            if n == 0 {
                hinge = hinge.with_motor(Motor::speed(1.0));
            }
            scene.add_joint(hinge).unwrap();
        }
        let mut world = start(&scene);
        let report = world.advance(1.0).unwrap();
        assert_eq!(report.warnings(), []);
        assert!(report.peak_joint_error() < 1e-4);
        let middle = tilt * DVec3::new(1.0 - 1f64.sin(), 1f64.cos(), 0.0);
        assert_at(world.bodies().unwrap()[1].center_of_mass, middle, 1e-4);
    }
}

#[test]
fn a_motor_lifts_within_its_effort_until_the_limit() {
    for solver in variants() {
        let (mut scene, material) = scene_of(solver, 0.4, 0.0);
        let bob = add_bob(&mut scene, material, DVec3::ZERO);
        let slide = Joint::prismatic("slide", bob, None, DVec3::ZERO, DVec3::Z)
            .with_limits(-0.1, 1.0)
            .with_motor(Motor::speed(1.0).with_max_effort(G + 2.0));
        let slide = scene.add_joint(slide).unwrap();
        let mut world = start(&scene);
        // It speeds up, cruises and then presses on the limit.
        for (time, speed, effort) in [(0.25, 0.5, G + 2.0), (0.75, 1.0, G), (1.5, 0.0, G + 2.0)] {
            world.advance(time - 0.1 - world.time()).unwrap();
            let report = world.advance(0.1).unwrap();
            assert_within(world.joint_state(slide).unwrap().speed, speed, 1e-6);
            assert_within(report.motor_effort(slide), effort, 1e-6);
        }
        assert_within(world.joint_state(slide).unwrap().position, 1.0, 1e-8);

        world.set_motor(slide, None).unwrap();
        world.advance(1.0).unwrap();
        let load = world.step().unwrap().joint_load(slide).force;
        assert_within(world.joint_state(slide).unwrap().position, -0.1, 1e-8);
        assert_at(load, [0.0, 0.0, G], 1e-6);

        world.set_motor(slide, Some(Motor::position(0.3))).unwrap();
        world.advance(1.0).unwrap();
        assert_within(world.joint_state(slide).unwrap().position, 0.3, 1e-8);
    }
}

#[test]
fn a_mass_on_a_spring_swings_to_twice_its_sag() {
    let (mut scene, material) = scene_of(lemke().with_time_step(1e-3), 0.4, 0.0);
    let bob = add_bob(&mut scene, material, DVec3::ZERO);
    let spring = Spring::new(TAU * TAU, 0.0);
    let spring = Joint::spring("spring", bob, None, DVec3::ZERO, DVec3::Z, spring);
    scene.add_joint(spring).unwrap();
    let mut world = start(&scene);
    for height in [-2.0 * G / (TAU * TAU), 0.0] {
        world.advance(0.5).unwrap();
        assert_within(world.bodies().unwrap()[0].center_of_mass.z, height, 1e-5);
    }
}
