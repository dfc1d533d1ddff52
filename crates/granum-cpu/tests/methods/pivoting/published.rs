//! The two examples of Stewart and Trinkle (1996). The paper gives event times and a table of errors.
//! The other values come from an independent implementation, and hold to their last digit.

use glam::{DMat3, DQuat, DVec3};
use granum_engine::World;
use granum_geometry::{Pose, Shape};
use granum_model::{Body, Grain, Partner};

use super::*;

#[test]
fn the_falling_rod_lands_slides_and_stops_as_published() {
    for (step, events, last_x) in [
        (0.0025, [0.3850, 0.5500, 0.5700], -0.23079),
        (0.00125, [0.38625, 0.54750, 0.56750], -0.22870),
    ] {
        let (mut scene, material) = scene_with_floor(lemke().with_time_step(step), 0.6, 0.0);
        // The paper's plane is x and z here, so its angles are about −y.
        let shape = Shape::capsule(DVec3::ZERO, DVec3::X, 0.05, 0.5);
        let tilt = DQuat::from_rotation_y(-30f64.to_radians());
        let rod = Body::new("rod", shape, material)
            .with_mass(1.0)
            .with_inertia(DMat3::from_diagonal(DVec3::splat(0.002)))
            .with_pose(Pose::new(DVec3::Z, tilt))
            .with_angular_velocity([0.0, -4.0, 0.0]);
        scene.add_body(rod).unwrap();

        let (mut world, mut times) = (start(&scene), [None; 3]);
        while world.time() < 1.0 - step / 2.0 {
            assert_eq!(world.step().unwrap().warnings(), []);
            let (rod, time) = (world.bodies().unwrap()[0], world.time());
            let ends_down = world.body_contacts().len();
            let rests = rod.velocity.length() + rod.angular_velocity.length() < 1e-7;
            for (first, holds) in times.iter_mut().zip([ends_down > 0, ends_down > 1, rests]) {
                *first = first.or(holds.then_some(time));
            }
            if step == 0.00125 && (time - 0.3875).abs() < step / 2.0 {
                assert_at(rod.velocity, [-1.40099, 0.0, -0.62719], 1e-5);
                assert_at(rod.angular_velocity, [0.0, -5.21293, 0.0], 1e-5);
            }
        }
        for (time, expected) in times.into_iter().zip(events) {
            assert_within(time.unwrap(), expected, 1e-9);
        }
        let rod = world.bodies().unwrap()[0];
        assert_at(rod.center_of_mass, [last_x, 0.0, 0.05], 1e-5);
        assert_at(rod.pose.rotation * DVec3::X, -DVec3::X, 1e-8);
        assert_at(rod.velocity, DVec3::ZERO, 1e-8);
    }
}

/// A second of the four balls.
struct Run {
    /// At the start and after each step, all 24 components. The angles are the integrals of ω.
    positions: Vec<Vec<f64>>,
    velocities: Vec<Vec<f64>>,
    /// The end of the first step in which ball 0 loads the floor,
    landing: f64,
    /// and in which balls meet, with the number of pairs that do.
    strike: (f64, usize),
}

fn four_balls(step: f64) -> Run {
    let (mut scene, material) = scene_with_floor(lemke().with_time_step(step), 0.4, 0.0);
    add_four_balls(&mut scene, material);
    let flat = |grains: &[Grain], parts: fn(&Grain) -> [DVec3; 2]| -> Vec<f64> {
        let vectors = grains.iter().flat_map(parts);
        vectors.flat_map(|vector| vector.to_array()).collect()
    };
    let speeds = |grains: &[Grain]| flat(grains, |g| [g.velocity(), g.angular_velocity()]);
    let mut position = flat(scene.grains(), |grain| [grain.position(), DVec3::ZERO]);
    let (mut positions, mut velocities) = (vec![position.clone()], vec![speeds(scene.grains())]);
    let (mut world, mut landing, mut strike) = (start(&scene), None, None);
    for _ in 0..(1.0 / step).round() as usize {
        assert_eq!(world.step().unwrap().warnings(), []);
        let (grains, contacts) = (world.grains().unwrap(), world.contacts().unwrap());
        let velocity = speeds(&grains);
        (position.iter_mut().zip(&velocity)).for_each(|(q, v)| *q += step * v);
        assert_at(grains[0].position(), DVec3::from_slice(&position), 1e-12);
        positions.push(position.clone());
        velocities.push(velocity);
        let pairs = (contacts.iter()).filter(|c| matches!(c.partner, Partner::Grain(_)));
        let (pairs, time) = (pairs.count(), world.time());
        let has_landed = contacts.iter().any(|contact| contact.grain.index() == 0);
        landing = landing.or(has_landed.then_some(time));
        strike = strike.or((pairs > 0).then_some((time, pairs)));
    }
    Run {
        positions,
        velocities,
        landing: landing.unwrap(),
        strike: strike.unwrap(),
    }
}

#[test]
fn the_four_balls_end_in_the_reference_state() {
    let run = four_balls(0.00125);
    assert_within(run.landing, 0.42875, 1e-9);
    assert_within(run.strike.0, 0.58375, 1e-9);
    assert_eq!(run.strike.1, 3);
    let heights = run.positions[400..].iter().map(|position| position[2]);
    assert_within(heights.fold(0.0, f64::max) - 0.1, 3.3e-3, 5e-5);
    let reference = [
        [0.90621, 0.15792, 0.23588, 0.25309, -1.9645],
        [1.05591, -0.01444, 0.13050, -0.03344, -0.8477],
        [1.26574, -0.01658, 0.15551, -0.03899, 0.8752],
        [1.46811, 0.00299, 0.16147, 0.00702, -0.2417],
    ];
    for (ball, [x, y, vx, vy, spin]) in reference.into_iter().enumerate() {
        let last = |all: &[Vec<f64>], offset| DVec3::from_slice(&all[800][6 * ball + offset..]);
        assert_at(last(&run.positions, 0), [x, y, 0.1], 1e-5);
        assert_at(last(&run.velocities, 0), [vx, vy, 0.0], 1e-5);
        let angular_velocity = [-10.0 * vy, 10.0 * vx, spin];
        assert_at(last(&run.velocities, 3), angular_velocity, 1e-4);
    }
}

#[test]
fn the_error_of_the_four_balls_falls_at_first_order() {
    let apart = |a: &[f64], b: &[f64]| {
        let differences = a.iter().zip(b).map(|(a, b)| (a - b).abs());
        differences.fold(0.0, f64::max)
    };
    let (fine, mut errors) = (four_balls(0.00125), Vec::new());
    // The errors of velocity and position, and the variation: the reference's, then the paper's.
    for (ratio, reference, published) in [
        (16, [0.4957, 0.2509, 19.4110], [0.5050, 0.2505, 19.4046]),
        (8, [0.3507, 0.2008, 19.1754], [0.3523, 0.2015, 19.1728]),
        (4, [0.1649, 0.0831, 19.1698], [0.1657, 0.0838, 19.1702]),
        (2, [0.0650, 0.0331, 19.0870], [0.0700, 0.0298, 19.0862]),
    ] {
        let run = four_balls(0.00125 * ratio as f64);
        let velocity: f64 = (1..=800usize)
            .map(|n| 0.00125 * apart(&fine.velocities[n], &run.velocities[n.div_ceil(ratio)]))
            .sum();
        let fine_positions = fine.positions.iter().step_by(ratio);
        let position = (run.positions.iter().zip(fine_positions))
            .map(|(coarse, fine)| apart(coarse, fine))
            .fold(0.0, f64::max);
        let variation = (0..24)
            .map(|n| (run.velocities.windows(2).map(|v| (v[1][n] - v[0][n]).abs())).sum())
            .fold(0.0, f64::max);
        // The paper omits how its pyramids are turned, which shows most in the smallest errors.
        let share = if ratio == 2 { 0.12 } else { 0.02 };
        for (n, value) in [velocity, position, variation].into_iter().enumerate() {
            assert_within(value, reference[n], 1e-4);
            assert_within(value, published[n], share * published[n]);
        }
        errors.push([velocity, position]);
    }
    for (coarsest, finest) in errors[0].into_iter().zip(errors[3]) {
        assert_within((coarsest / finest).log2() / 3.0, 1.0, 0.1);
    }
}
