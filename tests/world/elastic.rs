//! Elastic contacts, against Hertz and Mindlin.

use granum::{DVec3, Grain, Material, MaterialId, Motion, Scene, Shape, Wall};

use crate::common::*;

const RATIO: f64 = 0.3;

/// With a rigid material for walls, second.
fn elastic(modulus: f64) -> (Scene, MaterialId, MaterialId) {
    let (mut scene, own) = scene_with(Material::new("elastic", 0.8).with_youngs_modulus(modulus));
    let rigid = scene.add(Material::new("rigid", 0.8));
    (scene, own, rigid)
}

/// The overlap of a sphere of radius `R` with a rigid plane. With another sphere it is twice that.
fn hertz_overlap(force: f64, modulus: f64) -> f64 {
    (0.75 * force * (1.0 - RATIO * RATIO) / (modulus * R.sqrt())).powf(2.0 / 3.0)
}

#[test]
fn a_loaded_stack_sinks_by_the_overlaps_of_hertz() {
    for (modulus, force) in [(1e6, 2.0), (1e8, 20.0), (1e10, 200.0), (7e10, 200.0)] {
        let (mut scene, own, rigid) = elastic(modulus);
        // The solver may add `max_overlap`, which for glass must be less than usual to leave Hertz's in sight.
        let max_overlap = (2.0 * hertz_overlap(force, modulus) / R).min(0.01);
        scene
            .set_solver(granum::Solver::new().with_max_overlap(max_overlap))
            .unwrap();
        add_floor(&mut scene, rigid);
        add_stack(&mut scene, own, 0.0, 2);
        let lid = scene.add(pressing_lid(4.0 * R, force - G, 1.0, rigid));
        let overlap = |grains: f64| hertz_overlap(force + grains * MASS * G, modulus);
        let expected = overlap(0.0) + 2.0 * overlap(1.0) + overlap(2.0);
        for mut world in both(&scene) {
            world.advance_without_warnings(1.0);
            assert_near(-world.wall_pose(lid).unwrap().position.z, expected, 0.01);
        }
    }
}

#[test]
fn soft_grains_that_start_squeezed_carry_the_force_of_their_overlap() {
    let (mut scene, own, rigid) = elastic(1e7);
    scene.set_gravity(DVec3::ZERO).unwrap();
    let (force, floor) = (10.0, add_floor(&mut scene, rigid));
    let half = R - hertz_overlap(force, 1e7);
    scene.add(Wall::new(
        "lid",
        Shape::plane(4.0 * half * DVec3::Z, -DVec3::Z),
        rigid,
    ));
    for height in [half, 3.0 * half] {
        scene.add(Grain::sphere(height * DVec3::Z, R, own));
    }
    for mut world in both(&scene) {
        world.advance_without_warnings(0.2);
        assert_near(-world.load_over(0.1, floor).force.z, force, 0.01);
    }
}

#[test]
fn a_stack_springs_back_when_its_load_goes() {
    let (mut scene, own, rigid) = elastic(1e8);
    add_floor(&mut scene, rigid);
    add_stack(&mut scene, own, 0.0, 2);
    scene.add(pressing_lid(4.0 * R, 20.0, 0.1, rigid).with_until(0.8));
    let overlap = |grains: f64| hertz_overlap(grains * MASS * G, 1e8);
    for mut world in both(&scene) {
        world.advance_without_warnings(1.5);
        let sunk = 3.0 * R - world.grain(1).position().z;
        assert_near(sunk, 2.0 * overlap(1.0) + overlap(2.0), 0.02);
    }
}

#[test]
fn a_driven_wall_meets_the_force_of_hertz_on_a_plane_and_in_a_drum() {
    let floors = [
        Shape::plane(DVec3::ZERO, DVec3::Z),
        Shape::drum(DVec3::Z, DVec3::Y, 1.0, 1.0),
    ];
    for ((modulus, depth), floor) in [(1e6, 0.1 * R), (1e9, 0.01 * R)]
        .into_iter()
        .zip(floors.into_iter().rev())
    {
        let (mut scene, own, rigid) = elastic(modulus);
        scene.add(Wall::new("floor", floor, rigid));
        add_stack(&mut scene, own, 0.0, 1);
        let closing = Motion::new()
            .with_velocity(-2.0 * depth * DVec3::Z)
            .with_until(1.0);
        let lid = Wall::new("lid", Shape::plane(2.0 * R * DVec3::Z, DVec3::NEG_Z), rigid);
        let lid = scene.add(lid.with_motion(closing));
        for mut world in both(&scene) {
            world.advance_without_warnings(1.1);
            let force = world.load_over(0.1, lid).force.z;
            assert_near(
                force + MASS * G / 2.0,
                (depth / hertz_overlap(1.0, modulus)).powf(1.5),
                0.02,
            );
        }
    }
}

#[test]
fn a_grain_that_sticks_gives_way_sideways_as_mindlin_has_it() {
    let (modulus, tilt) = (1e5, 0.2);
    let (mut scene, own, rigid) = elastic(modulus);
    scene.set_gravity([tilt * G, 0.0, -G]).unwrap();
    add_floor(&mut scene, rigid);
    let overlap = hertz_overlap(MASS * G, modulus);
    scene
        .set_solver(granum::Solver::new().with_max_overlap(0.1))
        .unwrap();
    scene.add(Grain::sphere((R - overlap) * DVec3::Z, R, own).with_locked_rotation(true));
    let stiffness = 8.0 * modulus / (2.0 * (2.0 - RATIO) * (1.0 + RATIO)) * (R * overlap).sqrt();
    for mut world in both(&scene) {
        world.advance(1.0).unwrap();
        assert_near(
            world.grain(0).position().x,
            tilt * MASS * G / stiffness,
            0.02,
        );
    }
}

#[test]
fn a_soft_grain_rebounds_by_its_restitution_and_not_by_its_spring() {
    for restitution in [0.0, 0.6] {
        let rubber = Material::new("rubber", 0.5).with_youngs_modulus(1e6);
        let (mut scene, rubber) = scene_with(rubber.with_restitution(restitution));
        add_floor(&mut scene, rubber);
        add_ball(&mut scene, rubber, (R + 0.1) * DVec3::Z, DVec3::ZERO);
        for mut world in Backends::GpuInLongRuns("kernels of its own").worlds(&scene) {
            world.advance(0.16).unwrap();
            let mut highest = 0.0_f64;
            while world.time() < 0.4 {
                world.step().unwrap();
                highest = highest.max(world.grain(0).position().z - R);
            }
            assert_within(highest, restitution * restitution * 0.1, 0.001);
        }
    }
}

#[test]
fn a_poured_bed_comes_to_rest_on_its_bin_whatever_its_stiffness() {
    for modulus in [1e6, 1e9, 7e10] {
        let (mut scene, own, rigid) = elastic(modulus);
        let corner = DVec3::new(8.0 * R, 8.0 * R, 40.0 * R);
        let bin = add_bin(&mut scene, rigid, corner);
        scene.add(granum::Fill::count(
            200,
            granum::Region::cuboid(DVec3::ZERO, corner),
            similar_sizes(),
            own,
        ));
        for mut world in Backends::GpuInLongRuns("three beds").worlds(&scene) {
            assert!(world.advance(2.0).unwrap().accuracy_met());
            assert_near(-world.load_over(0.2, bin).force.z, weight(&scene), 0.005);
            assert_slower_than(&world.grains().unwrap(), 0.1 * (G * R).sqrt());
        }
    }
}
