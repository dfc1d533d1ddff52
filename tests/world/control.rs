//! Walls that hold a pressure, cells that hold a stress or shear, and changes during a run.

use granum::{
    Change, DVec3, Event, Fill, Grain, Motion, Periodic, Region, Scene, Shape, Wall, When,
};

use crate::common::*;

#[test]
fn a_change_of_friction_lets_a_block_slide_from_then_on() {
    let (mut scene, glass, _) = scene_with_floor(0.6, 0.0);
    scene.set_gravity([0.4 * G, 0.0, -G]).unwrap();
    scene.add(Grain::sphere(R * DVec3::Z, R, glass).with_locked_rotation(true));
    let event = scene.add_event(Event::new("wet", When::time(0.2))).unwrap();
    scene
        .add_change(Change::friction(event, glass, 0.1))
        .unwrap();
    scene.add_change(Change::friction(0.5, glass, 0.4)).unwrap();
    for mut world in both(&scene) {
        world.advance(0.2).unwrap();
        assert_slower_than(&world.grains().unwrap(), 1e-4);
        world.advance(0.6).unwrap();
        assert_near(world.grain(0).velocity().x, 0.3 * G * 0.3, 0.02);
    }
}

#[test]
fn a_new_motion_starts_from_where_the_wall_is() {
    let (mut scene, glass) = scene_of(0.5, 0.0);
    let rising = Motion::new().with_velocity(0.1 * DVec3::Z);
    let lift = Wall::new("lift", Shape::plane(DVec3::ZERO, DVec3::Z), glass);
    let lift = scene.add(lift.with_motion(rising));
    add_stack(&mut scene, glass, 0.0, 1);
    let sinking = Motion::new()
        .with_velocity(-0.05 * DVec3::Z)
        .with_until(0.5);
    scene
        .add_change(Change::motion(0.3, lift, sinking))
        .unwrap();
    for mut world in both(&scene) {
        world.advance(0.7).unwrap();
        assert_close(
            world.wall_pose(lift).unwrap().position,
            0.02 * DVec3::Z,
            1e-9,
        );
        assert_within(world.grain(0).position().z, 0.02 + R, 0.01 * R);
    }
}

#[test]
fn three_walls_hold_their_pressures_while_the_sample_shrinks() {
    let (mut scene, glass) = weightless(0.3, 0.0);
    let smooth = scene.add(granum::Material::new("smooth", 0.0));
    let side = 12.0 * R;
    let pressed = [(DVec3::X, 1000.0), (DVec3::Y, 1000.0), (DVec3::Z, 1300.0)];
    let lids = pressed.map(|(axis, pressure)| {
        scene.add(Wall::new(
            format!("base {axis}"),
            Shape::plane(DVec3::ZERO, axis),
            smooth,
        ));
        let lid = Wall::new(
            format!("lid {axis}"),
            Shape::plane(side * axis, -axis),
            smooth,
        );
        scene.add(lid.with_motion(Motion::new().with_pressure(pressure, 0.5)))
    });
    let inside = Region::cuboid(DVec3::ZERO, DVec3::splat(side));
    scene.add(Fill::count(130, inside, similar_sizes(), glass));
    for mut world in both(&scene) {
        world.advance(0.5).unwrap();
        let report = world.advance(0.1).unwrap();
        let moved: DVec3 = lids
            .iter()
            .map(|&lid| world.wall_pose(lid).unwrap().position)
            .sum();
        let size = side + moved;
        assert!(size.element_product() < 0.7 * side.powi(3));
        for (lid, (axis, pressure)) in lids.into_iter().zip(pressed) {
            let area = size.element_product() / size.dot(axis);
            assert_near(report.wall_load(lid).force.dot(axis) / area, pressure, 0.01);
        }
    }
}

const SIDE: f64 = 12.0 * R;

/// A loose sample in a cell, which `control` is given.
pub fn sample(friction: f64, control: impl Fn(Periodic) -> Periodic) -> Scene {
    let (mut scene, glass) = weightless(friction, 0.0);
    let cell = Periodic::new([true; 3], DVec3::ZERO, DVec3::splat(SIDE));
    scene.set_periodic(control(cell)).unwrap();
    let inside = Region::cuboid(DVec3::ZERO, DVec3::splat(SIDE));
    let sizes = granum::Sizes::uniform_radius(0.8 * R, 1.2 * R);
    scene.add(Fill::count(170, inside, sizes, glass));
    scene
}

/// The mean stress over the next `seconds`, from the contact lists of single steps.
fn mean_stress(world: &mut dyn Watched, seconds: f64) -> glam::DMat3 {
    let (start, mut sum) = (world.time(), glam::DMat3::ZERO);
    while world.time() < start + seconds {
        let step = world.step().unwrap().seconds();
        let [low, high] = world.periodic_cell().unwrap();
        let grains = world.grains().unwrap();
        for contact in world.contacts().unwrap() {
            let granum::Partner::Grain(other) = contact.partner else {
                panic!("{contact:?}")
            };
            let length = grains[contact.grain.index()].radius() + grains[other.index()].radius();
            let weight = step * length / (high - low).element_product();
            sum += granum_geometry::outer(contact.force, weight * contact.normal);
        }
    }
    sum / (world.time() - start)
}

#[test]
fn a_cell_packs_its_sample_and_holds_each_stress() {
    let held = DVec3::new(2000.0, 2000.0, 2400.0);
    let scene = sample(0.3, |cell| cell.with_stress(held));
    for mut world in Backends::GpuInLongRuns("thousands of steps").worlds(&scene) {
        world.advance(3.5).unwrap();
        let stress = mean_stress(&mut *world, 1.0);
        (0..3).for_each(|axis| assert_near(stress.col(axis)[axis], held[axis], 0.02));
    }
}

#[test]
fn a_packed_cell_goes_on_holding_its_pressure_on_the_gpu() {
    let pressure = 2000.0;
    let mut scene = sample(0.3, |cell| cell.with_stress(DVec3::splat(pressure)));
    let mut cpu = CPU(&scene);
    cpu.advance(3.5).unwrap();
    scene.resume_from(&cpu.checkpoint().unwrap()).unwrap();
    let stress = mean_stress(&mut *GPU(&scene), 0.1);
    (0..3).for_each(|axis| assert_near(stress.col(axis)[axis], pressure, 0.05));
}

#[test]
fn a_lone_grain_keeps_its_course_through_the_sliding_faces() {
    let (mut scene, glass) = weightless(0.0, 0.0);
    let cell = Periodic::new([true; 3], DVec3::ZERO, DVec3::splat(SIDE));
    scene.set_periodic(cell.with_shear_rate(2.0)).unwrap();
    add_ball(&mut scene, glass, DVec3::splat(SIDE / 2.0), [0.0, 0.0, 0.1]);
    for mut world in both(&scene) {
        world.advance(1.0).unwrap();
        // Its image from below, whose cell has slid back at the rate times the height.
        let grain = world.grain(0);
        let x = (SIDE / 2.0 - 2.0 * SIDE).rem_euclid(SIDE);
        assert_close(
            grain.position(),
            DVec3::new(x, SIDE / 2.0, 0.1 - SIDE / 2.0),
            0.1 * R,
        );
        assert_close(grain.velocity(), DVec3::new(-2.0 * SIDE, 0.0, 0.1), 1e-3);
    }
}

/// Jop, Forterre and Pouliquen (2006) give μ = 0.38 + 0.26 I / (0.28 + I) for glass beads.
#[test]
fn steady_shear_at_a_held_pressure_has_the_friction_of_glass_beads() {
    let (pressure, inertial_number) = (1000.0, 0.05);
    let rate = inertial_number / (2.0 * R) * (pressure / DENSITY).sqrt();
    let scene = sample(0.5, |cell| {
        cell.with_shear_rate(rate).with_stress(pressure * DVec3::Z)
    });
    for mut world in Backends::GpuInLongRuns("thousands of steps").worlds(&scene) {
        world.advance(2.0).unwrap();
        let stress = mean_stress(&mut *world, 3.0).z_axis;

        assert_near(stress.z, pressure, 0.03);
        assert_near(-stress.x / stress.z, 0.42, 0.1);
    }
}
