//! Bodies keep their energy on joints, on curved walls and through elastic impacts.

use std::f64::consts::TAU;

use granum::{Body, DVec3, Joint, Motion, Scene, Shape, Spring, Wall};

use crate::bodies::{block, body_of, solids, tilt_gravity};
use crate::common::*;

/// Of a body that has this `mass`, with the potential energy above z = 0.
fn energy(world: &mut dyn Watched, mass: f64, gravity: f64) -> f64 {
    let state = world.bodies().unwrap()[0];
    mass * (0.5 * state.velocity.length_squared() + gravity * state.center_of_mass.z)
        + 0.5 * state.angular_momentum.dot(state.angular_velocity)
}

#[test]
fn a_short_pendulum_climbs_to_the_height_from_which_it_was_let_go() {
    let arm = 0.15 * DVec3::X;
    for kind in 0..3 {
        let (mut scene, glass) = scene_of(0.0, 0.0);
        let bob = Body::new("bob", Shape::sphere(arm, 0.04), glass);
        let bob = scene.add(bob);
        let joint = match kind {
            0 => Joint::revolute("pivot", bob, None, DVec3::ZERO, DVec3::Y),
            1 => Joint::ball("pivot", bob, None, DVec3::ZERO),
            _ => Joint::distance("rod", bob, None, arm, DVec3::ZERO),
        };
        scene.add(joint);
        for mut world in both(&scene) {
            world.advance(1.5).unwrap();
            let mut highest = f64::MIN;
            while world.time() < 2.0 {
                world.step().unwrap();
                highest = highest.max(world.bodies().unwrap()[0].center_of_mass.z);
            }
            assert_within(highest, 0.0, 0.002 * arm.x);
        }
    }
}

#[test]
fn light_links_carry_a_heavy_swinging_load() {
    let (angle, load) = (0.1f64, 5.0);
    let (mut scene, steel) = scene_of(0.0, 0.0);
    tilt_gravity(&mut scene, angle);
    let mut above = None;
    let joints = [0.01, 0.01, 0.01, load].map(|mass| {
        let number = scene.bodies().len();
        let pin = -0.1 * number as f64 * DVec3::Z;
        let center = pin - 0.05 * DVec3::Z;
        let shape = Shape::capsule(center, DVec3::Z, 0.005, 0.09);
        let link = Body::new(format!("link{number}"), shape, steel).ignoring("bodies");
        let link = scene.add(link.with_mass(mass));
        let joint = Joint::ball(format!("pin{number}"), link, above.replace(link), pin);
        scene.add(joint)
    });
    for mut world in both(&scene) {
        let tensions = (0..40).map(|_| world.advance(0.01).unwrap().joint_load(joints[0]));
        let most = tensions.map(|load| load.force.length()).fold(0.0, f64::max);
        assert_near(most, (3.0 - 2.0 * angle.cos()) * (load + 0.03) * G, 0.02);
    }
}

#[test]
fn a_stiff_spring_rings_at_its_frequency_under_gravity() {
    let (stiffness, speed) = (1e7f64, 0.1);
    let (mut scene, steel) = scene_of(0.0, 0.0);
    let mass = block("block", DVec3::ZERO, [0.1; 3], steel).with_mass(1.0);
    let mass = scene.add(mass.with_velocity(speed * DVec3::X));
    let slide = Joint::prismatic("coil", mass, None, DVec3::ZERO, DVec3::X);
    scene.add(slide.with_spring(Spring::new(stiffness, 0.0)));
    let frequency = stiffness.sqrt();
    for mut world in both(&scene) {
        let offsets = [2.25, 0.25].map(|periods| {
            world.advance(periods * TAU / frequency).unwrap();
            world.bodies().unwrap()[0].center_of_mass.x * frequency / speed
        });
        assert_near(offsets[0], 1.0, 0.01);
        // That is a period which is right to 0.5%.
        assert_within(offsets[1], 0.0, 2.5 * TAU * 0.005);
    }
}

#[test]
fn a_ball_slides_round_a_smooth_drum_and_keeps_its_speed() {
    for (speed, spin) in [(3.0, 0.0), (12.0, 5.0)] {
        let (mut scene, glass) = weightless(0.0, 0.0);
        let drum = Wall::new("drum", Shape::drum(DVec3::ZERO, DVec3::Y, 0.2, 0.2), glass);
        let turning = Motion::new().with_angular_velocity(spin * DVec3::Y);
        scene.add(drum.with_motion(turning));
        let ball = Body::new("ball", Shape::sphere([0.0, 0.0, -0.18], 0.02), glass);
        scene.add(ball.with_velocity(speed * DVec3::X));
        for mut world in both(&scene) {
            world.advance_without_warnings(2.0 * TAU * 0.18 / speed);
            let state = world.bodies().unwrap()[0];
            assert_within(state.center_of_mass.length(), 0.18, 1e-4);
            assert_near(state.velocity.length(), speed, 0.005);
        }
    }
}

/// A body of 1 kg that tumbles between a floor and a ceiling, without friction or loss.
fn tumbler(shapes: &[Shape]) -> Scene {
    let (mut scene, glass) = weightless(0.0, 1.0);
    for (name, side) in [("floor", -1.0), ("ceiling", 1.0)] {
        let plane = Shape::plane(0.09 * side * DVec3::Z, -side * DVec3::Z);
        scene.add(Wall::new(name, plane, glass));
    }
    let body = body_of("tumbler".into(), shapes, glass)
        .with_mass(1.0)
        .with_velocity([0.0, 0.0, -1.0])
        .with_angular_velocity([5.0, 9.0, 3.0]);
    scene.add(body);
    scene
}

#[test]
fn a_tumbling_body_keeps_its_energy_through_elastic_impacts() {
    for shapes in &solids()[1..5] {
        for mut world in both(&tumbler(shapes)) {
            let start = energy(&mut *world, 1.0, 0.0);
            let mut energies = [(); 9].map(|()| {
                world.advance(0.05).unwrap();
                energy(&mut *world, 1.0, 0.0)
            });
            // The median passes over the moments that fall within an impact.
            energies[4..].sort_by(f64::total_cmp);
            assert_near(energies[6], start, 0.01);
        }
    }
}

#[test]
fn an_elastic_ball_keeps_bouncing_to_the_same_height() {
    let (mut scene, rubber, _) = scene_with_floor(0.0, 1.0);
    let ball = Body::new("ball", Shape::sphere([0.0, 0.0, 0.15], 0.05), rubber);
    scene.add(ball.with_mass(1.0));
    let hop = 2.0 * (2.0 * 0.1 / G).sqrt();
    for mut world in both(&scene) {
        world.advance(4.0 * hop).unwrap();
        assert_near(energy(&mut *world, 1.0, G) / G - 0.05, 0.1, 0.01);
    }
}
