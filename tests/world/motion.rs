//! Walls that move, carry and press.

use std::f64::consts::TAU;

use granum::{
    Body, DQuat, DVec3, Fill, Grain, Joint, Keyframe, Material, Motion, Oscillation, Pose, Region,
    Scene, Shape, Sizes, Wall, WallId,
};

use crate::common::*;
use crate::shapes::*;

/// A ball on a level plate that `equip` sets going.
fn ball_on(equip: impl Fn(Wall) -> Wall, grain: impl Fn(Grain) -> Grain) -> (Scene, WallId) {
    let (mut scene, glass) = scene_of(0.5, 0.0);
    let plate = scene.add(equip(Wall::new("plate", mesh(square(2.0, 3)), glass)));
    scene.add(grain(Grain::sphere([0.05, 0.0, R], R, glass)));
    (scene, plate)
}

fn locked(grain: Grain) -> Grain {
    grain.with_locked_rotation(true)
}

#[test]
fn a_belt_or_a_sliding_plate_drags_a_ball_to_two_sevenths_of_its_speed() {
    let velocity = DVec3::new(0.3, 0.4, 0.0);
    let belt = ball_on(|wall| wall.with_surface_velocity(velocity), |grain| grain);
    let plate = ball_on(
        |wall| wall.with_motion(Motion::new().with_velocity(velocity)),
        |grain| grain,
    );
    for mut world in both(&belt.0).chain(both(&plate.0)) {
        world.advance(0.3).unwrap();
        assert_close(world.grain(0).velocity(), velocity * 2.0 / 7.0, 1e-4);
    }
}

#[test]
fn a_locked_grain_slides_like_a_block_and_wears_its_triangle() {
    let (scene, plate) = ball_on(
        |wall| wall.with_map(true),
        |grain| locked(grain).with_velocity([1.0, 0.0, 0.0]),
    );
    for mut world in both(&scene) {
        world.advance(0.4).unwrap();
        let (grain, distance) = (world.grain(0), 1.0 / (2.0 * 0.5 * G));
        assert_near(grain.position().x - 0.05, distance, 1e-3);
        assert_eq!(grain.angular_velocity(), DVec3::ZERO);
        let loads = world.triangle_loads(plate).unwrap();
        let worn: Vec<_> = loads.iter().filter(|load| load.pressure > 0.0).collect();
        assert_eq!((loads.len(), worn.len()), (18, 1));
        assert_near(worn[0].pressure * worn[0].area, MASS * G, 0.01);
        assert_near(worn[0].wear_load, MASS * G * distance, 0.01);
        assert_eq!(worn[0].impact_energy, 0.0);
    }
}

#[test]
fn a_map_takes_the_energy_of_a_fall() {
    let (mut scene, glass) = scene_of(0.5, 0.0);
    let plate = scene.add(Wall::new("plate", mesh(square(1.0, 4)), glass).with_map(true));
    add_ball(&mut scene, glass, [0.3, -0.1, R + 0.2], DVec3::ZERO);
    for mut world in both(&scene) {
        world.advance(0.3).unwrap();
        let loads = world.triangle_loads(plate).unwrap();
        let hit: Vec<_> = loads
            .iter()
            .filter(|load| load.impact_energy > 0.0)
            .collect();
        assert_eq!(hit.len(), 1);
        assert!(
            hit[0]
                .corners
                .iter()
                .all(|corner| corner.x >= 0.25 && (-0.25..=0.0).contains(&corner.y))
        );
        assert_near(hit[0].impact_energy, MASS * G * 0.2, 1e-3);
    }
}

#[test]
fn a_shaken_plate_feels_the_ball_accelerate() {
    let (amplitude, frequency) = (0.004, 5.0);
    // The phase lets it start from rest.
    let shaking = Oscillation::new(amplitude * DVec3::Z, frequency).with_phase(-TAU / 4.0);
    let (scene, plate) = ball_on(
        |wall| {
            wall.with_pose(Pose::at(amplitude * DVec3::Z))
                .with_motion(Motion::new().with_oscillation(shaking))
        },
        |grain| grain,
    );
    for mut world in both(&scene) {
        let start = world.wall_pose(plate).unwrap().position.z;
        while world.time() < 0.7 {
            let angle = TAU * frequency * world.time();
            let force = world.step().unwrap().wall_load(plate).force.z;
            assert_near(
                -force,
                MASS * (G + amplitude * (TAU * frequency).powi(2) * angle.cos()),
                0.01,
            );
            let lift = amplitude * (1.0 - (TAU * frequency * world.time()).cos());
            assert_within(world.grain(0).position().z - R, lift, 2e-3 * R);
            assert_within(
                world.wall_pose(plate).unwrap().position.z - start,
                lift,
                1e-9,
            );
        }
    }
}

#[test]
fn a_turntable_carries_a_block_round_and_feels_its_weight_turn() {
    let (spin, center) = (4.0, DVec3::new(-0.05, 0.0, 0.0));
    let turning = Motion::new()
        .with_angular_velocity(spin * DVec3::Z)
        .with_center(center);
    let (scene, plate) = ball_on(
        |wall| wall.with_motion(turning.clone()),
        |grain| locked(grain).with_velocity(0.1 * spin * DVec3::Y),
    );
    for mut world in both(&scene) {
        world.advance(1.0).unwrap();
        let outward = DQuat::from_rotation_z(spin) * DVec3::X;
        let place = center + 0.1 * outward + R * DVec3::Z;
        assert_close(world.grain(0).position(), place, 0.02 * R);
        let load = world.step().unwrap().wall_load(plate);
        let expected = MASS * (0.1 * spin * spin * outward - G * DVec3::Z);
        assert_close(load.force, expected, 0.005 * MASS * G);
        assert_close(
            load.torque,
            (0.1 * outward).cross(expected),
            0.0005 * MASS * G,
        );
    }
}

#[test]
fn keyframes_and_a_program_move_a_plate_alike() {
    let (shift, turn) = (DVec3::new(0.0, 0.01, 0.02), DQuat::from_rotation_y(-0.1));
    let keyframes = [
        Keyframe::new(0.0, DVec3::ZERO, DQuat::IDENTITY),
        Keyframe::new(0.5, shift, turn),
    ];
    let (keyed, _) = ball_on(
        |wall| wall.with_motion(Motion::new().with_keyframes(keyframes)),
        locked,
    );
    let (still, plate) = ball_on(|wall| wall, locked);
    let pose = Pose::new(shift, turn);
    let moved = both(&still).map(|mut world| {
        world
            .move_wall_to(plate, pose, 0.5)
            .map(|()| world)
            .unwrap()
    });
    for mut world in both(&keyed).chain(moved) {
        assert!(world.advance(0.7).unwrap().accuracy_met());
        // Its centre moves with the point of the plate under it, and cannot lean with the plate.
        let under = world.grain(0).position() - R * (turn * DVec3::Z);
        assert_close(under, pose.transform_point(0.05 * DVec3::X), 0.15 * R);
        assert_within((turn.inverse() * (under - shift)).z, 0.0, 2e-3 * R);

        world
            .teleport_wall(plate, Pose::at([0.0, 0.0, -1.0]))
            .unwrap();
        world.advance(0.1).unwrap();
        assert_near(world.grain(0).velocity().z, -0.1 * G, 0.03);
    }
}

#[test]
fn a_wall_exists_from_and_until_its_times() {
    let (scene, plate) = ball_on(|wall| wall.with_until(0.123), |grain| grain);
    for mut world in both(&scene) {
        world.advance(0.123).unwrap();
        assert_eq!(world.load_over(0.2, plate).force, DVec3::ZERO);
        assert_near(R - world.grain(0).position().z, G * 0.2 * 0.2 / 2.0, 0.025);
    }
    let (scene, _) = ball_on(|wall| wall.with_from(0.2), |grain| grain);
    for mut world in both(&scene) {
        world.advance(0.3).unwrap();
        assert_near(R - world.grain(0).position().z, G * 0.3 * 0.3 / 2.0, 1e-4);
    }
}

/// About 150 grains in a bin 0.12 m wide.
pub fn small_bed() -> (Scene, granum::MaterialId, WallId) {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    let bin = add_bin(&mut scene, glass, [0.12, 0.12, 0.5]);
    let region = Region::cuboid(DVec3::ZERO, [0.12, 0.12, 0.11]);
    scene.add(Fill::count(150, region, similar_sizes(), glass));
    (scene, glass, bin)
}

#[test]
fn a_piston_presses_a_bed_with_its_force_and_its_weight() {
    for (force, mass) in [(100.0, 2.0), (20.0, 0.05)] {
        let (mut scene, glass, bin) = small_bed();
        let lid = scene.add(pressing_lid(0.112, force, mass, glass));
        for mut world in both(&scene) {
            let fall = world.advance(0.4).unwrap();
            assert!(fall.accuracy_met(), "{fall:?}");
            let report = world.advance(0.1).unwrap();
            assert_near(report.wall_load(lid).force.z, force + mass * G, 0.01);
            assert_near(
                -report.wall_load(bin).force.z,
                force + mass * G + weight(&scene),
                0.01,
            );
            let top = world
                .grains()
                .unwrap()
                .iter()
                .map(|grain| grain.position().z + grain.radius())
                .fold(0.0, f64::max);
            assert_within(
                0.112 + world.wall_pose(lid).unwrap().position.z,
                top,
                0.01 * R,
            );
        }
    }
}

#[test]
fn a_bed_rests_under_a_lid_that_weighs_far_less_than_it_presses() {
    let (force, mass, top) = (100.0, 0.05, 0.62);
    for is_body in [false, true] {
        let (mut scene, glass) = scene_of(0.4, 0.0);
        let smooth = scene.add(Material::new("smooth", 0.0));
        let bin = add_bin(&mut scene, smooth, [0.1, 0.1, 1.0]);
        let region = Region::cuboid(DVec3::ZERO, [0.1, 0.1, top]);
        scene.add(Fill::count(600, region, similar_sizes(), glass));
        if is_body {
            let plate = Shape::cuboid([-0.01, -0.01, top], [0.11, 0.11, top + R]);
            let lid = Body::new("lid", plate, smooth).with_mass(mass);
            let lid = lid.with_force(-force * DVec3::Z).ignoring("walls");
            let lid = scene.add(lid);
            let guide = Joint::prismatic("guide", lid, None, DVec3::ZERO, DVec3::Z);
            scene.add(guide);
        } else {
            scene.add(pressing_lid(top, force, mass, smooth));
        }
        let grains: f64 = scene.grains().iter().map(|grain| scene.mass(grain)).sum();
        for mut world in Backends::GpuInLongRuns("600 grains under a lid").worlds(&scene) {
            world.advance(0.7).unwrap();
            for _ in 0..50 {
                let load = world.step().unwrap().wall_load(bin).force.z;
                assert_near(-load, force + (mass + grains) * G, 0.005);
            }
        }
    }
}

#[test]
fn a_piston_and_a_grain_accelerate_together() {
    let (mut scene, glass) = weightless(0.4, 0.0);
    let pushing = Motion::new().with_piston(0.1 * DVec3::Z, 2.0 * MASS);
    let piston = scene.add(Wall::new("piston", mesh(square(0.1, 2)), glass).with_motion(pushing));
    add_ball(&mut scene, glass, R * DVec3::Z, DVec3::ZERO);
    for mut world in both(&scene) {
        assert_near(world.load_over(0.5, piston).force.z, -0.1 / 3.0, 1e-3);
        assert_near(
            world.wall_pose(piston).unwrap().position.z,
            0.1 / (3.0 * MASS) * 0.125,
            1e-3,
        );
    }
}

#[test]
fn a_thin_fast_blade_passes_no_grain() {
    let (mut scene, glass, _) = scene_with_floor(0.4, 0.0);
    let region = Region::cuboid([0.05, -0.05, 0.0], [0.2, 0.05, 0.06]);
    let sizes = Sizes::uniform_radius(0.5 * R, 1.2 * R);
    scene.add(Fill::count(80, region, sizes, glass));
    let sheet = patch(3, 3, |u, v| DVec3::new(0.0, 8.0 * u - 4.0, 4.0 * v - 0.01));
    let blade = Wall::new("blade", mesh(sheet), glass)
        .with_motion(Motion::new().with_velocity([30.0, 0.0, 0.0]));
    scene.add(blade);
    for mut world in both(&scene) {
        let report = world.advance(0.01).unwrap();
        assert!(report.accuracy_met(), "{report:?}");
        for grain in world.grains().unwrap() {
            assert!(
                grain.position().x >= 0.3 + 0.99 * grain.radius(),
                "{grain:?}"
            );
        }
    }
}

#[test]
fn a_keyframe_of_more_than_half_a_turn_carries_a_grain_all_the_way() {
    let keyframes = Keyframe::through([(2.0, DVec3::ZERO, [(DVec3::Z, -TAU)])]).unwrap();
    let (scene, _) = ball_on(
        |wall| wall.with_motion(Motion::new().with_keyframes(keyframes.clone())),
        |grain| locked(grain).with_velocity([0.0, -0.05 * TAU / 2.0, 0.0]),
    );
    for mut world in both(&scene) {
        world.advance(1.5).unwrap();
        let expected = DVec3::new(0.0, 0.05, R);
        assert_close(world.grain(0).position(), expected, 0.1 * R);
    }
}
