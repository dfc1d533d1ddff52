//! Liquid bridges, and the cohesion that pressing leaves.

use std::f64::consts::PI;

use granum::{Change, DVec3, Grain, Material, Motion, Scene, Shape, Wall};

use crate::common::*;

const TENSION: f64 = 0.072;

fn wet(liquid: f64, angle: f64) -> Material {
    Material::new("wet", 0.4)
        .with_liquid_fraction(liquid)
        .with_contact_angle(angle)
}

/// Willett and others (2000) give the force, and Lian and others (1993) the gap at which it ends.
#[test]
fn a_bridge_that_is_drawn_out_pulls_as_published_and_then_breaks() {
    let (liquid, angle, speed) = (0.01, 0.4, 0.002);
    let (mut scene, sand) = scene_with(wet(liquid, angle));
    // A dry floor holds the grain by its weight, while a wet lid that touches it is lifted.
    let dry = scene.add(Material::new("dry", 0.4).with_liquid_fraction(0.0));
    add_floor(&mut scene, dry);
    add_stack(&mut scene, sand, 0.0, 1);
    let lid = Wall::new("lid", Shape::plane(2.0 * R * DVec3::Z, DVec3::NEG_Z), sand);
    let lid = scene.add(lid.with_motion(Motion::new().with_velocity(speed * DVec3::Z)));
    let back = Motion::new().with_velocity(-speed * DVec3::Z);
    scene.add_change(Change::motion(1.6, lid, back)).unwrap();
    let volume = liquid * MASS / DENSITY / 3.0;
    let rupture = (1.0 + angle / 2.0) * volume.cbrt();
    for mut world in both(&scene) {
        while world.time() < 3.0 {
            let (time, gap) = (world.time(), world.wall_pose(lid).unwrap().position.z);
            let pull = -world.step().unwrap().wall_load(lid).force.z;
            let half_gap = gap / 2.0 * (2.0 * R / volume).sqrt();
            let published = 4.0 * PI * R * TENSION * angle.cos()
                / (1.0 + 2.1 * half_gap + 10.0 * half_gap * half_gap);
            match speed * time / rupture {
                ..0.99 => assert_near(pull, published, 0.005),
                1.0.. => assert_eq!(pull, 0.0, "at {time} s"),
                _ => {}
            }
        }
    }
}

#[test]
fn a_wet_grain_hangs_from_another_up_to_the_capillary_force() {
    // Two equal spheres pull with 2 π r γ.
    let critical = (1.5 * TENSION / (DENSITY * G)).sqrt();
    for (radius, hangs) in [(0.97 * critical, true), (1.03 * critical, false)] {
        let (mut scene, sand) = scene_with(wet(0.01, 0.0));
        scene.add(Grain::sphere(DVec3::ZERO, radius, sand).with_fixed(true));
        scene.add(Grain::sphere(-2.0 * radius * DVec3::Z, radius, sand));
        for mut world in both(&scene) {
            world.advance(0.3).unwrap();
            assert_eq!(world.grain(1).position().z > -2.1 * radius, hangs);
        }
    }
}

/// A lid presses two grains with `load` times a grain's weight, and then lifts them by the upper one.
fn pressed_and_lifted(load: f64) -> Scene {
    let (mut scene, powder) =
        scene_with(Material::new("powder", 0.4).with_consolidation_cohesion(0.2));
    let plain = scene.add(Material::new("plain", 0.4).with_consolidation_cohesion(0.0));
    add_floor(&mut scene, plain);
    add_stack(&mut scene, powder, 0.0, 2);
    let lid = scene.add(pressing_lid(4.0 * R, (load - 1.0) * MASS * G, MASS, powder));
    let lifting = Motion::new().with_velocity(0.002 * DVec3::Z);
    scene.add_change(Change::motion(0.3, lid, lifting)).unwrap();
    scene
}

#[test]
fn a_contact_holds_a_share_of_the_force_that_pressed_it() {
    // The contact with the lid has to carry two grains, and that between them one.
    for (load, lifted) in [(11.5, 2), (9.0, 0)] {
        for mut world in both(&pressed_and_lifted(load)) {
            world.advance(0.8).unwrap();
            let risen =
                (0..2).filter(|&id| world.grain(id).position().z > R * (2.0 * id as f64 + 1.05));
            assert_eq!(risen.count(), lifted, "{load}");
        }
    }
}

#[test]
fn bonds_pass_to_the_other_backend_in_a_checkpoint() {
    let scene = pressed_and_lifted(11.5);
    for (first, second) in [(CPU, GPU), (GPU, CPU)] {
        let (mut world, mut resumed) = (first(&scene), scene.clone());
        world.advance(0.4).unwrap();
        resumed.resume_from(&world.checkpoint().unwrap()).unwrap();
        let mut world = second(&resumed);
        world.advance(0.4).unwrap();
        assert_near(world.grain(0).position().z, R + 0.001, 0.01);
    }
}
