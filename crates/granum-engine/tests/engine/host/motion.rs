//! Walls are where closed forms put them, for the program and for the backend alike.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DQuat, DVec3};
use granum_engine::World;
use granum_engine::params::TICKS_PER_STEP;
use granum_model::*;

use super::fake::Fake;
use crate::common::*;

const MIDDLE: DVec3 = DVec3::new(0.2, 0.1, -0.3);

fn start() -> Pose {
    Pose::new([1.0, 2.0, 3.0], DQuat::from_rotation_y(0.4))
}

fn world_with(shape: Shape, dress: impl FnOnce(Wall) -> Wall) -> (Fake, WallId) {
    let (mut scene, glass) = empty();
    scene.add(Grain::sphere([4.0, 5.0, 9.0], 0.01, glass).with_fixed(true));
    let wall = dress(Wall::new("wall", shape, glass).with_pose(start()));
    let wall = scene.add(wall);
    (Fake::new(&scene), wall)
}

fn brick() -> Shape {
    Shape::cuboid(MIDDLE - 0.5, MIDDLE + 0.5)
}

fn moving_brick(motion: Motion) -> (Fake, WallId) {
    world_with(brick(), |wall| wall.with_motion(motion))
}

/// The brick's pose is `expected`, and the backend has its faces there.
#[track_caller]
fn assert_placed(world: &Fake, wall: WallId, expected: Pose) {
    let pose = world.wall_pose(wall).unwrap();
    for offset in [X, Y, Z] {
        let point = MIDDLE + 0.4 + 0.3 * offset;
        let placed = expected.transform_point(point);
        assert_near(pose.transform_point(point).distance(placed), 0.0, 1e-7);
        assert_near(world.distance(wall.index(), placed), 0.2, 1e-7);
    }
}

#[test]
fn every_shape_is_where_its_pose_puts_it() {
    let (axis, across) = (DVec3::new(0.0, 0.6, -0.8), X);
    let at = |out: f64, up: f64| MIDDLE + out * across + up * axis;
    let sheet = Mesh::new([[at(0.0, 0.0), at(500.0, 0.0), at(0.0, 500.0)].map(|p| 2.0 * p)]);
    let plate = |outer| Shape::orifice(MIDDLE, axis, 0.6, outer);
    let funnel = |straight| Shape::funnel(MIDDLE, axis, 0.6, 2.6, 1.0, straight);
    let sheet = Shape::mesh(sheet.unwrap().scaled(0.5).unwrap());
    let cases = [
        (Shape::plane(MIDDLE, 5.0 * axis), at(7.0, -0.3), -0.3),
        (Shape::drum(MIDDLE, axis, 1.0, 4.0), at(0.7, 0.0), 0.3),
        (Shape::drum(MIDDLE, axis, 1.0, 4.0), at(0.0, -1.9), 0.1),
        (plate(None), at(0.0, 0.4), 0.5),
        (plate(None), at(900.0, 0.4), 0.4),
        (plate(Some(2.0)), at(1.3, -0.4), 0.5),
        (funnel(0.0), at(0.3, 1.0), 0.5f64.sqrt()),
        (funnel(2.0), at(1.0, 3.4), 0.5),
        (Shape::sphere(MIDDLE, 0.2), at(0.3, 0.4), 0.3),
        (Shape::cylinder(MIDDLE, axis, 1.0, 4.0), at(1.3, 2.4), 0.5),
        (Shape::capsule(MIDDLE, axis, 0.2, 4.0), at(0.3, -2.4), 0.3),
        (Shape::bin(O, [1.0; 3]), DVec3::new(0.5, 0.7, 1.4), 0.5),
        (sheet, at(-0.3, -0.4), 0.5),
    ];
    for (shape, point, distance) in cases {
        let (world, _) = world_with(shape, |wall| wall);
        let found = world.distance(0, start().transform_point(point));
        assert_near(found, distance, 1e-9);
    }
}

#[test]
fn all_motions_combine_between_their_from_and_until() {
    let center = DVec3::new(0.5, 2.0, 2.0);
    let (velocity, spin) = (DVec3::new(0.1, 0.0, -0.2), DVec3::new(0.0, 2.0, 1.0));
    let motion = Motion::new()
        .with_center(center)
        .with_velocity(velocity)
        .with_angular_velocity(spin)
        .with_oscillation(Oscillation::new([0.0, 0.03, 0.0], 7.0).with_phase(-1.0))
        .with_angular_oscillation(Oscillation::new([0.2, 0.0, 0.0], 3.0))
        .with_keyframes([
            Keyframe::new(0.4, [0.4, 0.0, 0.0], DQuat::from_rotation_z(0.8)),
            Keyframe::new(0.9, [0.4, 0.0, 1.0], -DQuat::from_rotation_z(-0.2)),
        ]);
    let (mut world, wall) = moving_brick(motion.with_from(0.2).with_until(1.5));
    while world.time() < 1.7 {
        let t = (world.time() - 0.2).clamp(0.0, 1.3);
        let (first, second) = (t.min(0.4), (t - 0.4).clamp(0.0, 0.5));
        let shift =
            velocity * t + DVec3::new(first, 0.03 * (TAU * 7.0 * t - 1.0).sin(), 2.0 * second);
        let turn = DQuat::from_scaled_axis(spin * t)
            * DQuat::from_rotation_x(0.2 * (TAU * 3.0 * t).sin())
            * DQuat::from_rotation_z(2.0 * (first - second));
        let position = center + shift + turn * (start().position - center);
        assert_placed(&world, wall, Pose::new(position, turn * start().rotation));
        let moves = world.compiled.boundaries.wall_motions[0].moves();
        assert_eq!(moves, (0.1999..1.4999).contains(&world.time()));
        assert!(!moves || world.clock < 65.0 * world.compiled.params.longest_step());
        world.step().unwrap();
    }
}

#[test]
fn the_boundaries_bounds_a_walls_speed_and_follows_its_rates() {
    let pace = |dress: &dyn Fn(Wall) -> Wall| {
        let (world, _) = world_with(Shape::drum(MIDDLE, Y, 0.5, 20.0), dress);
        let (boundaries, units) = (&world.compiled.boundaries, world.units());
        let speed = boundaries.top_speed * units.speed();
        let rate = boundaries.step_rate / units.time;
        (speed, rate, boundaries.wall_motions[0])
    };
    let (speed, rate, _) =
        pace(&|w| w.with_motion(Motion::new().with_angular_velocity([0.0, 4.0, 0.0])));
    assert!((2.0..2.83).contains(&speed), "{speed}");
    assert_near(rate, 80.0, 1e-9);
    let shake = Motion::new().with_oscillation(Oscillation::new([0.0, 0.0, 1e-3], 50.0));
    let (speed, rate, _) = pace(&|w| w.with_motion(shake.clone()));
    assert_near(speed, TAU * 0.05, 1e-12);
    assert_near(rate, 1600.0, 1e-9);
    let (speed, rate, wall_motion) = pace(&|w| w.with_surface_velocity([3.0, 0.0, 0.0]));
    assert_near(speed, 3.0, 1e-12);
    assert!(rate == 0.0 && !wall_motion.moves());
    let belt = wall_motion.rotation_at(0.0) * wall_motion.belt.velocity;
    assert_within(belt.normalize(), X, 1e-12);
}

#[test]
fn a_piston_starts_with_its_wall_and_keeps_its_travel() {
    let direction = DVec3::new(0.6, 0.0, 0.8);
    let motion = Motion::new()
        .with_piston(20.0 * direction, 2.0)
        .with_until(1.25);
    let (mut world, wall) = world_with(brick(), |w| w.with_motion(motion).with_from(0.25));
    for (time, seconds) in [(0.25, 0.0), (0.85, 0.6), (2.0, 1.0)] {
        world.advance_toward(time, time).unwrap();
        let travel = 0.5 * (10.0 - 0.8 * 9.81) * seconds * seconds;
        let position = start().position + travel * direction;
        assert_placed(&world, wall, Pose::new(position, start().rotation));
    }
}

#[test]
fn a_wall_moved_each_frame_arrives_without_slivers_of_steps() {
    let spinning = Motion::new().with_angular_velocity([1.0, 0.0, 0.0]);
    let (mut world, wall) = moving_brick(spinning);
    let pose = |frame: i32| {
        let turn = DQuat::from_rotation_z(0.02 * f64::from(frame));
        Pose::new([0.01 * f64::from(frame), 2.0, 3.0], turn)
    };
    world.teleport_wall(wall, pose(0)).unwrap();
    world.advance(0.1).unwrap();
    assert_placed(&world, wall, pose(0));
    for frame in 1..60 {
        world.move_wall_to(wall, pose(frame), 1.0 / 60.0).unwrap();
        assert!(world.compiled.boundaries.wall_motions[0].moves());
        world.advance(1.0 / 60.0).unwrap();
        assert_placed(&world, wall, pose(frame));
    }
    assert!(world.steps.iter().all(|&ticks| ticks > TICKS_PER_STEP / 4));

    world.teleport_wall(wall, Pose::at(-MIDDLE)).unwrap();
    let turned = |angle| {
        let turn = DQuat::from_rotation_z(angle);
        Pose::new(turn * -MIDDLE, turn)
    };
    world.move_wall_to(wall, turned(FRAC_PI_2), 1.0).unwrap();
    for angle in [FRAC_PI_2 / 2.0, FRAC_PI_2, FRAC_PI_2] {
        world.advance(0.5).unwrap();
        assert_placed(&world, wall, turned(angle));
    }
    for (pose, seconds) in [
        (pose(0), 0.0),
        (pose(0), 1e-300),
        (Pose::at([1e99; 3]), 1e99),
        (Pose::at([f64::NAN; 3]), 1.0),
    ] {
        assert!(world.move_wall_to(wall, pose, seconds).is_err());
    }
    assert_placed(&world, wall, turned(FRAC_PI_2));
}

#[test]
fn torque_is_about_the_moving_centre_unless_another_is_set() {
    let (center, point) = (DVec3::new(3.0, 0.0, 1.0), DVec3::new(1.0, 1.0, 0.0));
    let sliding = Motion::new().with_center(center).with_velocity(X);
    let cases = [
        (Motion::new(), None, start().transform_point(MIDDLE)),
        (sliding.clone(), None, center + X),
        (sliding.clone().with_angular_velocity(Y), None, center + X),
        (sliding, Some(Y), Y),
    ];
    for (motion, fixed, expected) in cases {
        let dress = |wall: Wall| match fixed {
            Some(point) => wall.with_motion(motion).with_torque_center(point),
            None => wall.with_motion(motion),
        };
        let (mut world, wall) = world_with(brick(), dress);
        world.push = [DVec3::new(1.0, 2.0, 3.0), world.units().point(point)];
        world.advance_toward(9.0, 0.99).unwrap();
        let load = world.advance_toward(1.0, 0.0).unwrap().wall_load(wall);
        let lagging = if fixed.is_none() && expected.y == 0.0 {
            1.0 - world.time()
        } else {
            0.0
        };
        let arm = point - expected + lagging * X;
        let miss = load.torque.distance(arm.cross(load.force));
        assert_near(miss, 0.0, 1e-7 * load.force.length());
    }
}

#[test]
fn a_shrinking_cell_carries_grains_until_it_is_three_diameters_long() {
    let (mut scene, glass) = weightless();
    let cell = Periodic::new([true, false, false], [0.0; 3], [1.0; 3]);
    scene.add(cell.with_strain_rate([-0.5, 0.0, 0.0]).with_from(0.2));
    scene.add(Grain::sphere([2.9, 0.0, 0.0], 0.05, glass));
    let mut world = Fake::new(&scene);
    world.advance(1.2).unwrap();
    let ([low, high], grain) = (world.periodic_cell().unwrap(), world.grains().unwrap()[0]);
    assert_near(low.x, 0.25, 1e-6);
    assert_near(high.x, 0.75, 1e-6);
    assert_near(grain.position().x, 0.7, 1e-6);
    assert_near(grain.velocity().x, -0.2, 1e-6);
    let error = world.advance(1.0).unwrap_err();
    assert!(error.message().contains("three of the largest"));
    assert_near(world.time(), 1.6, 1e-6);
}

#[test]
fn keyframes_turn_by_the_difference_of_their_angles() {
    let turn = |axis, degrees: f64| DQuat::from_axis_angle(axis, degrees.to_radians());
    // The turns at 0 and at 1 s, in degrees, and the rotation at 0.25 s.
    let cases: [(&[_], &[_], _); 8] = [
        (&[], &[(Z, 270.0)], turn(Z, 67.5)),
        (&[], &[(Z, -180.0)], turn(Z, -45.0)),
        (&[(Z, 400.0)], &[(-Z, 680.0)], turn(Z, 130.0)),
        (&[(X, 200.0)], &[], turn(X, 150.0)),
        (&[], &[(Z, 120.0), (Z, 120.0)], turn(Z, 60.0)),
        (
            &[(X, 90.0)],
            &[(X, 90.0), (Z, 360.0)],
            turn(Z, 90.0) * turn(X, 90.0),
        ),
        (
            &[(X, 90.0)],
            &[(Z, 360.0), (X, 90.0)],
            turn(X, 90.0) * turn(Z, 90.0),
        ),
        // Where the axis changes, it takes the shorter way.
        (&[(Z, 360.0)], &[(X, 80.0)], turn(X, 20.0)),
    ];
    for (first, second, expected) in cases {
        let keyframes = Keyframe::through([(0.0, first), (1.0, second)].map(|(time, turns)| {
            let in_radians = |&(axis, degrees): &(DVec3, f64)| (axis, degrees.to_radians());
            (time, 4.0 * time * X, turns.iter().map(in_radians))
        }));
        let motion =
            (Motion::new().with_center(start().position)).with_keyframes(keyframes.unwrap());
        let (mut world, wall) = moving_brick(motion);
        world.advance(0.25).unwrap();
        let pose = Pose::new(start().position + X, expected * start().rotation);
        assert_placed(&world, wall, pose);
    }
    let endless = Keyframe::through([(1.0, X, [(Z, 1e12)])]);
    assert_eq!(endless.unwrap_err().key(), Some("keyframes"));
}
