//! Rolling, twisting, adhesion, pairs of materials and fixed grains, against closed forms.

use granum::{DVec3, Grain, Material, MaterialId, MaterialPair, Scene, Shape, Wall, WallId};

use crate::common::*;
use crate::shapes::*;

/// `material` as a plane, and as a mesh with a seam along the x axis and a vertex at the origin.
fn floors(material: &Material) -> [(Scene, MaterialId, WallId); 2] {
    [Shape::plane(DVec3::ZERO, DVec3::Z), mesh(square(2.0, 20))].map(|shape| {
        let (mut scene, id) = scene_with(material.clone());
        let floor = scene.add(Wall::new("floor", shape, id));
        (scene, id, floor)
    })
}

#[test]
fn rolling_resistance_brakes_a_ball_evenly() {
    let (speed, resistance) = (0.5, 0.1);
    let ore = Material::new("ore", 0.5).with_rolling_friction(resistance);
    for (mut scene, ore, floor) in floors(&ore) {
        let ball = Grain::sphere(R * DVec3::Z, R, ore).with_velocity(speed * DVec3::X);
        scene.add(ball.with_angular_velocity(speed / R * DVec3::Y));
        for mut world in both(&scene) {
            let braking = resistance * G / 1.4;
            let load = world.load_over(0.3, floor);
            assert_near(speed - world.grain(0).velocity().x, braking * 0.3, 0.01);
            assert_near(load.force.x, MASS * braking, 0.005);
            world.advance(0.6).unwrap();
            assert_near(
                world.grain(0).position().x,
                speed * speed / (2.0 * braking),
                0.005,
            );
            assert_within(world.grain(0).velocity().length(), 0.0, 1e-5);
        }
    }
}

#[test]
fn twisting_resistance_brakes_a_top_evenly() {
    let (spin, resistance) = (60.0, 0.05);
    let ore = Material::new("ore", 0.5).with_twisting_friction(resistance);
    for (mut scene, ore, floor) in floors(&ore) {
        scene.add(Grain::sphere(R * DVec3::Z, R, ore).with_angular_velocity(spin * DVec3::Z));
        for mut world in both(&scene) {
            let torque = resistance * R * MASS * G;
            assert_near(world.load_over(0.3, floor).torque.z, torque, 1e-3);
            assert_near(
                spin - world.grain(0).angular_velocity().z,
                torque / (0.4 * MASS * R * R) * 0.3,
                0.01,
            );
        }
    }
}

#[test]
fn between_grains_the_torque_takes_the_reduced_radius() {
    let (mut scene, ore) = scene_with(Material::new("ore", 0.5).with_twisting_friction(0.05));
    scene.add(Grain::sphere(R * DVec3::Z, R, ore).with_angular_velocity(60.0 * DVec3::Z));
    scene.add(Grain::sphere(-3.0 * R * DVec3::Z, 3.0 * R, ore).with_fixed(true));
    for mut world in both(&scene) {
        world.advance(0.3).unwrap();
        assert_near(
            60.0 - world.grain(0).angular_velocity().z,
            0.05 * 0.75 * G / (0.4 * R) * 0.3,
            0.01,
        );
        assert_eq!(world.grain(1).velocity(), DVec3::ZERO);
        assert_close(world.grain(1).position(), -3.0 * R * DVec3::Z, 1e-6 * R);
    }
}

/// The work of adhesion whose pull-off force is `share` of a ball's weight.
fn sticky(share: f64, reduced_radius: f64) -> Material {
    Material::new("clay", 0.5)
        .with_adhesion_energy(share * MASS * G / (1.5 * std::f64::consts::PI * reduced_radius))
}

#[test]
fn a_ball_hangs_from_a_wall_up_to_the_pull_off_force() {
    for share in [0.99, 1.01] {
        for (mut scene, clay, floor) in floors(&sticky(share, R)) {
            scene.set_gravity(G * DVec3::Z).unwrap();
            add_ball(&mut scene, clay, R * DVec3::Z, DVec3::ZERO);
            for mut world in both(&scene) {
                world.advance(0.2).unwrap();
                let force = world.load_over(0.05, floor).force.z;
                assert_within(
                    force,
                    if share > 1.0 { MASS * G } else { 0.0 },
                    1e-3 * MASS * G,
                );
                assert_eq!(world.grain(0).position().z < 1.001 * R, share > 1.0);
            }
        }
    }
}

#[test]
fn a_ball_hangs_from_a_fixed_grain_up_to_the_pull_off_force() {
    for share in [0.99, 1.01] {
        let (mut scene, clay) = scene_with(sticky(share, R / 2.0));
        add_ball(&mut scene, clay, -2.0 * R * DVec3::Z, DVec3::ZERO);
        scene.add(Grain::sphere(DVec3::ZERO, R, clay).with_fixed(true));
        for mut world in both(&scene) {
            world.advance(0.2).unwrap();
            assert_eq!(world.grain(0).position().z > -2.001 * R, share > 1.0);
        }
    }
}

#[test]
fn a_pair_of_materials_overrides_the_smaller_value() {
    for (paired, friction) in [(false, 0.2), (true, 0.7)] {
        let (mut scene, glass) = scene_of(0.5, 0.0);
        let steel = scene.add(Material::new("steel", 0.2));
        if paired {
            scene
                .add_material_pair(MaterialPair::new(steel, glass).with_friction(0.7))
                .unwrap();
        }
        let floor = add_floor(&mut scene, steel);
        add_ball(&mut scene, glass, R * DVec3::Z, [3.0, 0.0, 0.0]);
        for mut world in both(&scene) {
            assert_near(
                world.load_over(0.05, floor).force.x,
                friction * MASS * G,
                1e-3,
            );
        }
    }
}
