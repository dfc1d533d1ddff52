//! Two spheres meet without gravity.

use granum::{DVec3, Grain, Scene};

use crate::common::*;

const SPEEDS: [f64; 5] = [0.1, 0.5, 2.0, 5.0, 10.0];

/// A sphere at `speed` along x passes a resting one with its centre `offset` to the side.
/// The distance sets where in a step they meet.
fn shot(friction: f64, restitution: f64, speed: f64, offset: f64, distance: f64) -> Scene {
    let (mut scene, glass) = weightless(friction, restitution);
    let start = [-distance, -offset, 0.0];
    add_ball(&mut scene, glass, start, [speed, 0.0, 0.0]);
    add_ball(&mut scene, glass, DVec3::ZERO, DVec3::ZERO);
    scene
}

#[track_caller]
fn assert_heading(grain: Grain, expected: DVec3) {
    let degrees = grain.velocity().angle_between(expected).to_degrees();
    assert!(
        degrees < 1.0,
        "{} is {degrees}° off {expected}",
        grain.velocity()
    );
    assert_near(grain.velocity().length(), expected.length(), 0.01);
}

#[test]
fn oblique_hits_deflect_within_a_degree() {
    let mut draws = Draws(1, 0);
    for speed in SPEEDS {
        for (friction, restitution, degrees) in [
            (0.0, 0.0, 30f64),
            (0.0, 1.0, 60.0),
            (0.1, 0.5, 45.0),
            (0.5, 0.8, 20.0),
        ] {
            let (sin, cos) = degrees.to_radians().sin_cos();
            let (normal, tangent) = (DVec3::new(cos, sin, 0.0), DVec3::new(sin, -cos, 0.0));
            // Per unit mass: Newton's impulse, and the friction that slides or just stops the slip.
            let push = (1.0 + restitution) * speed * cos / 2.0;
            let kick = push * normal + (friction * push).min(speed * sin / 7.0) * tangent;
            let distance = R * (5.0 + draws.number());
            for mut world in both(&shot(friction, restitution, speed, 2.0 * R * sin, distance)) {
                println!("{speed} m/s, friction {friction}, restitution {restitution}");
                world.advance(12.0 * R / speed).unwrap();
                assert_heading(world.grain(0), speed * DVec3::X - kick);
                assert_heading(world.grain(1), kick);
            }
        }
    }
}

#[test]
fn a_hit_in_free_fall_deflects_alike() {
    let (sin, cos) = 60f64.to_radians().sin_cos();
    for speed in SPEEDS {
        let mut scene = shot(0.0, 0.0, speed, 2.0 * R * sin, 2.3 * R);
        scene.set_gravity([0.0, 0.0, -G]).unwrap();
        for mut world in both(&scene) {
            world.advance(2.0 * R / speed + 0.02).unwrap();
            let struck = world.grain(1);
            let level = struck.with_velocity(struck.velocity().with_z(0.0));
            assert_heading(level, speed * cos / 2.0 * DVec3::new(cos, sin, 0.0));
        }
    }
}

#[test]
fn a_near_miss_deflects_nothing() {
    let mut draws = Draws(2, 0);
    for speed in SPEEDS {
        for clearance in [0.01, 0.2] {
            let distance = R * (5.0 + draws.number());
            for mut world in both(&shot(0.4, 0.5, speed, (2.0 + clearance) * R, distance)) {
                world.advance(12.0 * R / speed).unwrap();
                assert_eq!(world.grain(1).velocity(), DVec3::ZERO);
                assert_close(world.grain(0).velocity(), speed * DVec3::X, 1e-6 * speed);
            }
        }
    }
}
