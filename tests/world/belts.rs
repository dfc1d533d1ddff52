//! Belts that start, stop, and go round pulleys.

use std::f64::consts::{FRAC_PI_2, PI};

use granum::{DQuat, DVec3, Grain, Material, Motion, Pose, Scene, Shape, Wall};

use crate::common::*;
use crate::shapes::*;

fn lump(position: DVec3, material: granum::MaterialId) -> Grain {
    Grain::sphere(position, R, material).with_locked_rotation(true)
}

#[test]
fn a_belt_runs_between_the_from_and_until_of_its_motion() {
    let (mut scene, glass) = scene_of(1.0, 0.0);
    // The part along the normal does nothing on a plane.
    let belt = Wall::new("belt", Shape::plane(DVec3::ZERO, DVec3::Z), glass)
        .with_surface_velocity([0.0, -0.4, 0.3])
        .with_motion(Motion::new().with_from(0.1).with_until(0.3));
    scene.add(belt);
    scene.add(lump(R * DVec3::Z, glass));
    // It falls behind by v² / 2μg as the belt starts, and slides on as far when it stops.
    let slip = 0.4 * 0.4 / (2.0 * G);
    for mut world in both(&scene) {
        for (seconds, travel) in [(0.1, 0.0), (0.2, 0.08 - slip), (0.2, 0.08)] {
            world.advance(seconds).unwrap();
            assert_within(world.grain(0).position().y, -travel, 0.2 * R);
        }
    }
}

/// A grain on top of a pulley about y, once turned by `rotation`, that moves with the belt.
fn on_pulley(shape: Shape, rotation: DQuat, material: Material, speed: f64) -> Scene {
    let (mut scene, material) = scene_with(material);
    let velocity = rotation * (speed * DVec3::X);
    let pulley = Wall::new("pulley", shape, material).with_pose(Pose::new(DVec3::ZERO, rotation));
    scene.add(pulley.with_surface_velocity(velocity));
    let grain = lump((0.1 + R) * DVec3::Z, material).with_velocity(velocity);
    scene.add(grain);
    scene
}

fn pulleys() -> [Shape; 3] {
    [
        Shape::cylinder(DVec3::ZERO, DVec3::Y, 0.1, 0.2),
        Shape::capsule(DVec3::ZERO, DVec3::NEG_Y, 0.1, 0.2),
        mesh(drum(0.1, 0.2, 120, 1)),
    ]
}

#[test]
fn a_belt_keeps_its_speed_over_a_pulley() {
    for (shape, speed) in pulleys().into_iter().zip([0.3, -0.2, 0.25]) {
        let rotation = DQuat::from_rotation_z(0.7);
        let scene = on_pulley(shape, rotation, Material::new("rubber", 5.0), speed);
        for mut world in both(&scene) {
            world.advance((0.1 + R) / speed.abs()).unwrap();
            let grain = world.grain(0);
            assert_near(grain.velocity().length(), speed.abs(), 0.005);
            assert_near(grain.position().angle_between(DVec3::Z), 1.0, 0.01);
        }
    }
}

#[test]
fn the_underside_of_a_pulley_carries_a_sticky_grain_back() {
    let [cylinder, _, facets] = pulleys();
    for shape in [cylinder, facets] {
        // It pulls with five times the grain's weight.
        let clay = Material::new("clay", 1.0).with_adhesion_energy(5.0 * MASS * G / (1.5 * PI * R));
        for mut world in both(&on_pulley(shape, DQuat::IDENTITY, clay, 0.2)) {
            for direction in [DVec3::NEG_Z, DVec3::NEG_X] {
                world.advance(FRAC_PI_2 * (0.1 + R) / 0.2).unwrap();
                assert_close(world.grain(0).velocity(), 0.2 * direction, 0.01);
            }
        }
    }
}

#[test]
fn the_underside_of_a_box_runs_forwards() {
    let corners = ([-1.0, -1.0, R], [1.0, 1.0, 0.1]);
    let solid = Shape::cuboid(corners.0, corners.1);
    for shape in [Shape::mesh(solid.to_mesh().unwrap()), solid] {
        let (mut scene, clay) = scene_with(Material::new("clay", 1.0).with_adhesion_energy(10.0));
        let lid = Wall::new("lid", shape, clay).with_surface_velocity([0.2, 0.0, 0.0]);
        scene.add(lid);
        scene.add(lump(DVec3::ZERO, clay));
        for mut world in both(&scene) {
            world.advance(0.05).unwrap();
            assert_near(world.grain(0).velocity().x, 0.2, 1e-3);
        }
    }
}
