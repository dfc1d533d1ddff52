//! What bodies meet: each other, grains that are fixed or far away, pistons, or nothing at all.

use std::f64::consts::TAU;

use granum::{
    Body, DQuat, DVec3, Grain, Material, Method, Motion, Pose, Scene, Shape, Solver, Wall,
};

use crate::bodies::block;
use crate::common::*;

#[test]
fn a_body_strikes_a_grain_within_the_first_step() {
    let (mut scene, glass) = weightless(0.0, 0.5);
    add_ball(&mut scene, glass, [0.13, 0.0, 0.0], DVec3::ZERO);
    let ball = Body::new("ball", Shape::sphere(DVec3::ZERO, 2.0 * R), glass);
    scene.add(ball.with_velocity(10.0 * DVec3::X));
    for mut world in both(&scene) {
        world.advance(0.05).unwrap();
        assert_near(world.grain(0).velocity().x, 1.5 * 8.0 / 9.0 * 10.0, 0.01);
    }
}

#[test]
fn a_slow_body_bounces_whatever_else_is_in_the_scene() {
    let (mut scene, glass, _) = scene_with_floor(0.0, 0.8);
    for (name, radius, x, speed) in [
        ("cue", 0.002, 0.0, 0.1),
        ("object", 0.002, 0.006, 0.0),
        ("boulder", 2.0, 5.0, 0.0),
    ] {
        let ball = Body::new(name, Shape::sphere([x, 0.0, radius], radius), glass);
        scene.add(ball.with_velocity(speed * DVec3::X));
    }
    for mut world in both(&scene) {
        world.advance(0.1).unwrap();
        assert_near(world.bodies().unwrap()[1].velocity.x, 0.09, 0.01);
    }
}

#[test]
fn fixed_grains_stop_a_fast_rod() {
    let (mut scene, glass) = weightless(0.0, 0.0);
    for y in [-0.02, 0.0, 0.02] {
        let grain = Grain::sphere([0.31, y, 0.0], R, glass);
        scene.add(grain.with_fixed(true));
    }
    let rod = block("rod", DVec3::ZERO, [0.4, 0.05, 0.02], glass);
    scene.add(rod.with_velocity(50.0 * DVec3::X));
    for mut world in both(&scene) {
        world.advance_without_warnings(0.01);
        assert_within(world.bodies().unwrap()[0].center_of_mass.x, 0.1, 0.001);
    }
}

#[test]
fn fixed_grains_carry_a_slab_and_hold_it_by_friction() {
    let (mut scene, glass) = scene_of(0.5, 0.0);
    scene.set_gravity([0.3 * G, 0.0, -G]).unwrap();
    for [x, y] in [[-0.04, -0.04], [-0.04, 0.04], [0.04, -0.04], [0.04, 0.04]] {
        let grain = Grain::sphere([x, y, -R], R, glass);
        scene.add(grain.with_fixed(true));
    }
    let slab = block("slab", [0.0, 0.0, 0.01], [0.1, 0.1, 0.02], glass);
    let slab = scene.add(slab.with_mass(3.0));
    for mut world in both(&scene) {
        world.advance(0.2).unwrap();
        let report = world.advance_without_warnings(0.05);
        assert_near(report.body_load(slab).force.z, 3.0 * G, 0.002);
        let center = world.bodies().unwrap()[0].center_of_mass;
        assert_close(center, 0.01 * DVec3::Z, 1e-4);
    }
}

/// A piston of 2 kg, which pushes down with 50 N from 1 mm above a box that is 0.1 m high.
fn box_under_piston() -> Scene {
    let (mut scene, glass, _) = scene_with_floor(0.4, 0.0);
    scene.add(pressing_lid(0.101, 50.0, 2.0, glass));
    let cube = block("box", 0.05 * DVec3::Z, [0.1; 3], glass);
    scene.add(cube.with_mass(1.0));
    scene
}

#[test]
fn a_body_carries_a_piston() {
    for (method, backends) in [
        (Method::Auto, Backends::Both),
        (
            Method::Apgd,
            Backends::GpuInLongRuns("a further set of kernels"),
        ),
    ] {
        let scene = with_solver(box_under_piston(), Solver::new().with_method(method));
        let [floor, lid] = ["floor", "lid"].map(|name| scene.wall_id(name).unwrap());
        for mut world in backends.worlds(&scene) {
            world.advance(0.15).unwrap();
            let report = world.advance_without_warnings(0.05);
            assert_near(report.wall_load(lid).force.z, 50.0 + 2.0 * G, 0.005);
            assert_near(-report.wall_load(floor).force.z, 50.0 + 3.0 * G, 0.005);
            assert_within(world.wall_pose(lid).unwrap().position.z, -0.001, 2e-4);
        }
    }
}

#[test]
fn a_body_that_strikes_a_piston_gives_it_momentum() {
    let (mut scene, glass) = weightless(0.0, 0.5);
    let plate = Wall::new("plate", Shape::plane(0.1 * DVec3::X, -DVec3::X), glass);
    // The force only gives the direction.
    let sliding = Motion::new().with_piston(1e-6 * DVec3::X, 3.0);
    scene.add(plate.with_motion(sliding));
    let ball = Body::new("ball", Shape::sphere(DVec3::ZERO, 0.02), glass).with_mass(1.0);
    scene.add(ball.with_velocity(4.0 * DVec3::X));
    for mut world in both(&scene) {
        world.advance_without_warnings(0.1);
        let expected = 4.0 * (1.0 - 0.5 * 3.0) / (1.0 + 3.0);
        assert_near(world.bodies().unwrap()[0].velocity.x, expected, 0.02);
    }
}

#[test]
fn rolling_and_twisting_friction_slow_a_body() {
    let (radius, resistance) = (0.05, 0.05);
    let rough = Material::new("rough", 0.5)
        .with_rolling_friction(resistance)
        .with_twisting_friction(resistance);
    let (mut scene, rough) = scene_with(rough);
    add_floor(&mut scene, rough);
    let place = |y: f64| DVec3::new(0.0, y, radius);
    let ball = Body::new("ball", Shape::sphere(place(0.0), radius), rough);
    let roller = Shape::cylinder(place(1.0), DVec3::Y, radius, 0.2);
    for body in [ball, Body::new("roller", roller, rough)] {
        let rolling = body.with_angular_velocity(DVec3::Y / radius);
        scene.add(rolling.with_velocity(DVec3::X));
    }
    let top = Body::new("top", Shape::sphere(place(2.0), radius), rough);
    scene.add(top.with_angular_velocity(20.0 * DVec3::Z));
    let braking = 0.5 * resistance * G;
    for mut world in both(&scene) {
        world.advance_without_warnings(0.5);
        let states = world.bodies().unwrap();
        assert_near(1.0 - states[0].velocity.x, 5.0 / 7.0 * braking, 0.01);
        assert_near(1.0 - states[1].velocity.x, 2.0 / 3.0 * braking, 0.01);
        let lost_spin = 20.0 - states[2].angular_velocity.z;
        assert_near(lost_spin, 2.5 * braking / radius, 0.01);
    }
}

#[test]
fn thin_discs_fall_on_one_another_within_the_overlap_limit() {
    let corners = (0..48).map(|n| {
        let (sine, cosine) = (f64::from(n / 2) * TAU / 24.0).sin_cos();
        [0.08 * cosine, 0.08 * sine, 0.004 * f64::from(n % 2) - 0.002]
    });
    let round = Shape::cylinder(DVec3::ZERO, DVec3::Z, 0.08, 0.004);
    for disc in [round, Shape::hull(corners).unwrap()] {
        let (mut scene, glass, _) = scene_with_floor(0.4, 0.0);
        for n in [0.0, 1.0] {
            let tilt = DQuat::from_axis_angle(DVec3::new(1.0, n, 0.2).normalize(), 0.2 + 0.2 * n);
            let pose = Pose::new([0.01 * n, 0.0, 0.02 + 0.05 * n], tilt);
            let body = Body::new(format!("disc{n}"), disc.clone(), glass);
            scene.add(body.with_pose(pose));
        }
        for mut world in both(&scene) {
            let report = world.advance_without_warnings(0.2);
            assert_within(report.peak_overlap(), 0.0, 0.01);
        }
    }
}

/// A grain that rests on a table, and a ball that starts at `x` beside it.
fn table_and_ball(x: f64) -> Scene {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    let table = Shape::cuboid([-0.2, -0.2, -0.02], [0.2, 0.2, 0.0]);
    scene.add(Wall::new("table", table, glass));
    add_ball(&mut scene, glass, R * DVec3::Z, DVec3::ZERO);
    let ball = Body::new("stray", Shape::sphere([x, 0.0, 0.02], 0.02), glass);
    scene.add(ball);
    scene
}

#[test]
fn a_fallen_body_does_not_shorten_the_step() {
    let rest_step = 0.125 * (R / G).sqrt();
    for mut world in both(&table_and_ball(0.3)) {
        world.advance(1.5).unwrap();
        assert_near(
            world.advance(0.5).unwrap().steps() as f64,
            0.5 / rest_step,
            0.02,
        );
        assert_near(world.bodies().unwrap()[0].velocity.z, -2.0 * G, 0.001);
    }
}

#[test]
fn a_body_may_fall_for_longer_than_positions_reach() {
    for start in Backends::CpuOnly("260 s are too many steps").starts() {
        let mut world = start(&table_and_ball(0.3));
        world.advance_without_warnings(260.0);
    }
}
