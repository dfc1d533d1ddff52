//! What a property means that a material omits: 0 in a grain, and the other side's in a wall or body.

use granum::{Body, DVec3, Grain, Material, MaterialId, MaterialPair, Pose, Scene, Shape};
use granum_engine::CompiledScene;

use crate::common::*;

/// Weightless, with `stated` and a material that gives only friction and density.
fn with_plain(stated: Material) -> (Scene, [MaterialId; 2]) {
    let mut scene = Scene::new();
    scene.set_gravity(DVec3::ZERO).unwrap();
    let ids = [stated, Material::new("plain", 0.5)]
        .map(|material| scene.add(material.with_density(DENSITY)));
    (scene, ids)
}

#[test]
fn one_material_leaves_restitution_open_as_a_wall_and_has_none_as_a_grain() {
    let (mut scene, [glass, plain]) = with_plain(Material::new("glass", 0.5).with_restitution(0.8));
    add_floor(&mut scene, plain);
    add_ball(&mut scene, glass, [0.0, 0.0, 0.0337], -DVec3::Z);
    add_ball(&mut scene, plain, [0.1, 0.0, 0.0337], -DVec3::Z);
    // In both orders, since either grain may own the contact.
    for (y, [first, second]) in [(0.1, [glass, plain]), (0.2, [plain, glass])] {
        add_ball(&mut scene, first, [0.0, y, 0.1], DVec3::X);
        add_ball(&mut scene, second, [0.0437, y, 0.1], DVec3::ZERO);
    }
    let ball = Body::new("ball", Shape::sphere(DVec3::ZERO, R), glass);
    let ball = ball.with_pose(Pose::at([0.3, 0.0, 0.0337]));
    scene.add(ball.with_velocity(-DVec3::Z));
    for mut world in both(&scene) {
        world.advance(0.06).unwrap();
        assert_near(world.grain(0).velocity().z, 0.8, 0.01);
        assert_within(world.grain(1).velocity().z, 0.0, 0.005);
        for grain in 2..6 {
            assert_near(world.grain(grain).velocity().x, 0.5, 0.01);
        }
        assert_near(world.bodies().unwrap()[0].velocity.z, 0.8, 0.01);
    }
}

#[test]
fn a_wall_keeps_the_rolling_friction_of_a_grain_unless_it_states_its_own() {
    let (speed, resistance, seconds) = (0.5, 0.1, 0.1);
    for stated in [None, Some(0.0)] {
        let (mut scene, [ore, plain]) =
            with_plain(Material::new("ore", 0.5).with_rolling_friction(resistance));
        scene.set_gravity(-G * DVec3::Z).unwrap();
        let smooth = Material::new("smooth", 0.5).with_rolling_friction(0.0);
        let smooth = scene.add(smooth);
        add_floor(&mut scene, stated.map_or(plain, |_| smooth));
        let ball = Grain::sphere(R * DVec3::Z, R, ore).with_velocity(speed * DVec3::X);
        let ball = ball.with_angular_velocity(speed / R * DVec3::Y);
        scene.add(ball);
        let lost = stated.unwrap_or(resistance) * G / 1.4 * seconds;
        for mut world in both(&scene) {
            world.advance(seconds).unwrap();
            assert_within(speed - world.grain(0).velocity().x, lost, 0.002);
        }
    }
}

#[test]
fn a_pair_wins_and_leaves_the_rest_to_the_rule() {
    let clay = Material::new("clay", 0.5).with_adhesion_energy(2.0);
    let (mut scene, [clay, plain]) = with_plain(clay.with_restitution(0.5));
    let pair = MaterialPair::new(plain, clay).with_restitution(0.25);
    scene.add_material_pair(pair).unwrap();
    for (contact, adhesion) in [
        (scene.contact_properties(clay, plain), 0.0),
        (scene.wall_contact_properties(clay, plain), 2.0),
        (scene.wall_contact_properties(plain, clay), 0.0),
        (scene.body_contact_properties(plain, clay), 2.0),
    ] {
        let contact = contact.unwrap();
        assert_eq!(
            (contact.restitution, contact.adhesion_energy),
            (0.25, adhesion)
        );
    }
}

#[test]
fn the_smaller_stated_crushing_strength_reaches_the_engine() {
    let rock = |name, pascals| Material::new(name, 0.5).with_crushing_strength(pascals);
    let (mut scene, [granite, _]) = with_plain(rock("granite", 2e7));
    let refusal = scene.add_material(rock("dust", 0.0)).unwrap_err();
    assert_eq!(refusal.key(), Some("crushing_strength"));
    scene.add(rock("chalk", 1e6));
    add_ball(&mut scene, granite, DVec3::ZERO, DVec3::ZERO);
    let compiled = CompiledScene::new(&scene).unwrap();
    let units = compiled.host.units;
    let stress = units.mass / (units.length * units.time * units.time);
    let pascals = Vec::from_iter(compiled.surfaces.iter().map(|s| {
        if s.crushes() {
            s.crushing_strength * stress
        } else {
            f64::INFINITY
        }
    }));
    assert_eq!(
        pascals,
        [2e7, 2e7, 1e6, 2e7, f64::INFINITY, 1e6, 1e6, 1e6, 1e6]
    );
}
