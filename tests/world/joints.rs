//! Joints, motors and springs, against closed forms.

use std::f64::consts::{FRAC_PI_2, TAU};

use granum::{
    Body, BodyId, DQuat, DVec3, Joint, JointId, MaterialId, Motor, Pose, Scene, Shape, Solver,
    Spring, Target, Warning,
};

use crate::bodies::block;
use crate::common::*;

/// A bar of 1 kg between two points, which touches nothing.
fn add_bar(scene: &mut Scene, material: MaterialId, from: DVec3, to: DVec3) -> BodyId {
    let shape = Shape::cylinder(from.midpoint(to), to - from, 0.02, from.distance(to));
    let bar = Body::new(format!("bar{}", scene.bodies().len()), shape, material);
    scene.add(bar.with_mass(1.0).ignoring("bodies"))
}

/// When the first body's x next changes sign from positive, between two steps.
fn next_crossing(world: &mut dyn Watched, center: f64) -> f64 {
    let mut before = (0.0, -1.0);
    loop {
        world.step().unwrap();
        let after = (
            world.time(),
            world.bodies().unwrap()[0].center_of_mass.x - center,
        );
        if before.1 > 0.0 && after.1 <= 0.0 {
            return before.0 + (after.0 - before.0) * before.1 / (before.1 - after.1);
        }
        assert!(after.0 < 10.0);
        before = after;
    }
}

#[test]
fn a_pendulum_has_the_period_of_the_elliptic_integral() {
    for (degrees, period) in [(5f64, 2.007_022), (90.0, 2.367_842)] {
        for hinged in [false, true] {
            let (mut scene, lead) = scene_of(0.4, 0.0);
            let (angle, radius) = (degrees.to_radians(), 0.02);
            let place = DVec3::new(angle.sin(), 0.0, -angle.cos());
            let bob = scene.add(Body::new("bob", Shape::sphere(place, radius), lead));
            let joint = match hinged {
                false => Joint::distance("rod", bob, None, place, DVec3::ZERO),
                true => Joint::revolute("hinge", bob, None, DVec3::ZERO, DVec3::Y),
            };
            scene.add(joint);
            // A hinge also turns the bob.
            let period = period * (1.0 + f64::from(hinged) * 0.4 * radius * radius).sqrt();
            for mut world in both(&scene) {
                let report = world.advance_without_warnings(1.2 * period);
                let error = report.peak_joint_error();
                assert!(error < 1e-4, "{error}");
                assert_near(next_crossing(&mut *world, 0.0), 1.25 * period, 1e-4);
            }
        }
    }
}

#[test]
fn a_four_bar_linkage_follows_its_kinematics() {
    let (crank, coupler, rocker, ground) = (0.1, 0.35, 0.3, 0.4);
    // Where coupler and rocker meet, from the crossing of two circles.
    let knee = |angle: f64| {
        let (pin, foot) = (
            crank * DVec3::new(angle.cos(), angle.sin(), 0.0),
            ground * DVec3::X,
        );
        let (along, span) = (foot - pin).normalize_and_length();
        let ahead = (coupler * coupler - rocker * rocker + span * span) / (2.0 * span);
        pin + ahead * along + (coupler * coupler - ahead * ahead).sqrt() * DVec3::Z.cross(along)
    };
    // Tilted, so that its three redundant rows do not agree to the bit, and gravity loads them.
    let tilt = DQuat::from_scaled_axis(DVec3::new(0.7, 0.3, -0.2));
    let (mut scene, steel) = scene_of(0.4, 0.0);
    let points =
        [DVec3::ZERO, crank * DVec3::X, knee(0.0), ground * DVec3::X].map(|point| tilt * point);
    let bars = [0, 1, 2].map(|n| add_bar(&mut scene, steel, points[n], points[n + 1]));
    let ends = [
        (bars[0], None),
        (bars[1], Some(bars[0])),
        (bars[2], Some(bars[1])),
        (bars[2], None),
    ];
    let joints = [0, 1, 2, 3].map(|n| {
        let ((body, other), axis) = (ends[n], tilt * DVec3::Z);
        let joint = Joint::revolute(format!("pin{n}"), body, other, points[n], axis);
        let turning = Motor::position(Target::keyframes([(0.0, 0.0), (2.0, 2.0 * TAU)]));
        scene.add(if n == 0 {
            joint.with_motor(turning)
        } else {
            joint
        })
    });
    for mut world in both(&scene) {
        for _ in 0..10 {
            let report = world.advance_without_warnings(0.15);
            let reached = world.bodies().unwrap()[2].pose.transform_point(points[2]);
            assert_close(reached, tilt * knee(TAU * world.time()), 1e-4);
            assert_within(
                world.joint_state(joints[0]).unwrap().position,
                TAU * world.time(),
                1e-3,
            );
            // Redundant rows must not build up loads that cancel each other.
            assert!(
                joints
                    .iter()
                    .all(|&joint| report.joint_load(joint).force.length() < 10.0 * G)
            );
        }
    }
}

#[test]
fn a_slider_crank_follows_its_kinematics() {
    let (crank, rod, speed) = (0.1, 0.3, 5.0);
    let (mut scene, steel) = scene_of(0.4, 0.0);
    let points = [0.0, crank, crank + rod].map(|x| x * DVec3::X);
    let bars = [0, 1].map(|n| add_bar(&mut scene, steel, points[n], points[n + 1]));
    let slider = scene.add(block("slider", points[2], [0.1; 3], steel).ignoring("bodies"));
    let [shaft, _, _, guide] = [
        Joint::revolute("shaft", bars[0], None, points[0], DVec3::Y)
            .with_motor(Motor::speed(speed)),
        Joint::revolute("pin", bars[1], Some(bars[0]), points[1], DVec3::Y),
        Joint::revolute("wrist", slider, Some(bars[1]), points[2], DVec3::Y),
        Joint::prismatic("guide", slider, None, points[2], DVec3::X),
    ]
    .map(|joint| scene.add(joint));
    for mut world in both(&scene) {
        for _ in 0..10 {
            world.advance_without_warnings(0.15);
            let angle = speed * world.time();
            let x = crank * angle.cos() + (rod * rod - (crank * angle.sin()).powi(2)).sqrt();
            assert_within(world.bodies().unwrap()[2].center_of_mass.x, x, 2e-4);
            assert_within(
                world.joint_state(guide).unwrap().position,
                x - crank - rod,
                2e-4,
            );
            assert_near(world.joint_state(shaft).unwrap().speed, speed, 0.001);
        }
    }
}

/// A level bar of 1 kg and 1 m on a hinge, with 50 kg fixed to its end.
fn loaded_arm(hinge: impl FnOnce(Joint) -> Joint) -> (Scene, [JointId; 2]) {
    let (mut scene, steel) = scene_of(0.4, 0.0);
    let arm = add_bar(&mut scene, steel, DVec3::ZERO, DVec3::X);
    let load = scene.add(block("load", DVec3::X, [0.2; 3], steel).with_mass(50.0));
    let joints = [
        hinge(Joint::revolute("hinge", arm, None, DVec3::ZERO, -DVec3::Y)),
        Joint::fixed("weld", load, Some(arm), DVec3::X),
    ];
    let joints = joints.map(|joint| scene.add(joint));
    (scene, joints)
}

const ARM_TORQUE: f64 = 50.5 * G;
const ARM_INERTIA: f64 = 1.0 / 3.0 + 50.0 * (1.0 + 0.08 / 12.0);

#[test]
fn a_motor_that_holds_a_load_reports_its_torque_and_takes_a_new_target() {
    let (scene, [hinge, weld]) = loaded_arm(|hinge| hinge.with_motor(Motor::position(0.0)));
    for mut world in both(&scene) {
        world.advance(0.2).unwrap();
        let report = world.step().unwrap();
        assert_near(report.motor_effort(hinge), ARM_TORQUE, 0.01);
        assert_near(report.joint_load(hinge).force.z, 51.0 * G, 0.01);
        assert_near(report.joint_load(hinge).torque.y, -ARM_TORQUE, 0.01);
        assert_near(report.joint_load(weld).force.z, 50.0 * G, 0.01);

        world.set_motor(hinge, Some(Motor::position(1.0))).unwrap();
        world.advance_without_warnings(1.0);
        assert_within(world.joint_state(hinge).unwrap().position, 1.0, 1e-4);
        assert_near(
            world.advance(0.1).unwrap().motor_effort(hinge),
            ARM_TORQUE * 1f64.cos(),
            0.01,
        );
    }
}

#[test]
fn a_weak_motor_gives_its_most_and_a_torque_motor_what_it_is_told() {
    let half = ARM_TORQUE / 2.0;
    for motor in [
        Motor::position(0.0).with_max_effort(half),
        Motor::speed(1.0).with_max_effort(half),
        Motor::effort(half),
    ] {
        let (scene, [hinge, _]) = loaded_arm(|hinge| hinge.with_motor(motor));
        for mut world in both(&scene) {
            let report = world.advance_without_warnings(0.15);
            assert_near(report.motor_effort(hinge), half, 1e-4);
            let angle = -0.5 * half / ARM_INERTIA * 0.15 * 0.15;
            assert_near(world.joint_state(hinge).unwrap().position, angle, 0.01);
        }
    }
}

#[test]
fn a_limit_stops_an_arm_and_a_rope_stops_a_fall() {
    let (mut scene, [hinge, _]) = loaded_arm(|hinge| hinge.with_limits(-0.3, 0.5));
    let steel = scene.material_id("glass").unwrap();
    let (top, hook) = (DVec3::new(0.0, 3.0, 0.0), DVec3::new(0.0, 3.0, -0.3));
    let bucket = block("bucket", hook, [0.1; 3], steel).with_mass(4.0);
    let bucket = scene.add(bucket.ignoring("bodies"));
    let rope = scene.add(Joint::distance("rope", bucket, None, hook, top).with_limits(0.0, 0.5));
    for mut world in both(&scene) {
        assert_eq!(
            world.advance(0.1).unwrap().joint_load(rope).force,
            DVec3::ZERO
        );
        world.advance_without_warnings(0.5);
        let report = world.advance(0.1).unwrap();
        assert_within(world.joint_state(hinge).unwrap().position, -0.3, 1e-4);
        assert_near(
            report.joint_load(hinge).torque.y,
            -ARM_TORQUE * 0.3f64.cos(),
            0.01,
        );
        assert_within(world.joint_state(rope).unwrap().position, 0.5, 1e-4);
        assert_near(report.joint_load(rope).force.z, 4.0 * G, 0.001);
    }
}

#[test]
fn a_spring_keeps_its_energy_and_a_damper_takes_it_at_its_rate() {
    let (mass, stiffness) = (2.0, 200.0);
    for damping in [0.0, 4.0] {
        let (mut scene, steel) = weightless(0.4, 0.0);
        let weight = scene.add(block("weight", DVec3::X, [0.04; 3], steel).with_mass(mass));
        let spring = Spring::new(stiffness, damping).with_rest(0.9);
        let joint = Joint::spring("spring", weight, None, DVec3::X, DVec3::ZERO, spring);
        scene.add(joint);
        let decay = damping / (2.0 * mass);
        let period = TAU / (stiffness / mass - decay * decay).sqrt();
        for mut world in both(&scene) {
            world.advance(3.0 * period).unwrap();
            let stretch = world.bodies().unwrap()[0].center_of_mass.x - 0.9;
            assert_near(stretch, 0.1 * (-3.0 * decay * period).exp(), 0.015);
            let lead = (decay * period / TAU).atan() / TAU;
            assert_near(
                next_crossing(&mut *world, 0.9),
                (3.25 + lead) * period,
                0.005,
            );
        }
    }
}

#[test]
fn a_motor_follows_a_sine() {
    let (mut scene, steel) = scene_of(0.4, 0.0);
    let table = scene.add(block("table", DVec3::ZERO, [0.2; 3], steel).with_mass(3.0));
    let shaking = Motor::position(Target::sine(-0.01, 0.01, 5.0, FRAC_PI_2));
    let lift =
        scene.add(Joint::prismatic("lift", table, None, DVec3::ZERO, DVec3::Z).with_motor(shaking));
    for mut world in both(&scene) {
        world.advance(0.9).unwrap();
        assert_within(world.bodies().unwrap()[0].center_of_mass.z, -0.02, 1e-6);
        let effort = world.step().unwrap().motor_effort(lift);
        assert_near(effort, 3.0 * (G + 0.01 * (5.0 * TAU).powi(2)), 0.01);
    }
}

#[test]
fn a_motor_gives_the_power_that_lifts_its_load_and_takes_it_back() {
    for speed in [0.2, -0.2] {
        let (mut scene, steel) = scene_of(0.4, 0.0);
        let table = scene.add(block("table", DVec3::ZERO, [0.2; 3], steel).with_mass(3.0));
        let lift = Joint::prismatic("lift", table, None, DVec3::ZERO, DVec3::Z);
        let lift = scene.add(lift.with_motor(Motor::speed(speed)));
        for mut world in both(&scene) {
            world.advance(0.1).unwrap();
            let power = world.advance(0.2).unwrap().motor_power(lift);
            assert_near(power, 3.0 * G * speed, 1e-3);
        }
    }
}

#[test]
fn conflicting_motors_are_named_and_nothing_blows_up() {
    let (mut scene, steel) = scene_of(0.4, 0.0);
    let shaft = add_bar(&mut scene, steel, DVec3::ZERO, DVec3::X);
    for (name, point, speed) in [("left", DVec3::ZERO, 1.0), ("right", DVec3::X, -1.0)] {
        let joint = Joint::revolute(name, shaft, None, point, DVec3::X);
        scene.add(joint.with_motor(Motor::speed(speed)));
    }
    for mut world in both(&scene) {
        let report = world.advance(0.003).unwrap();
        let warnings = report.warnings();
        let conflict = warnings
            .iter()
            .find(|warning| matches!(warning, Warning::MechanismConflict { .. }));
        let text = conflict.unwrap().to_string();
        assert!(
            text.contains("left") && text.contains("right") && !report.accuracy_met(),
            "{text}"
        );
        let state = world.bodies().unwrap()[0];
        assert!(state.angular_velocity.length() < 1.1 && state.velocity.length() < 0.01);
    }
}

/// A row of free pairs of bodies that tumble, each pair with another kind of joint.
pub fn tumbling_pairs() -> (Scene, Vec<JointId>) {
    let (mut scene, steel) = weightless(0.4, 0.0);
    let (axis, mut draws) = (DVec3::new(1.0, 2.0, 0.5), Draws(7, 0));
    let joints = (0..9).map(|kind| {
        let origin = f64::from(kind) * DVec3::Y;
        let [first, second] = [-0.2, 0.2].map(|x| {
            let pose = Pose::new(
                origin + x * DVec3::X,
                DQuat::from_scaled_axis(draws.vector()),
            );
            let name = format!("body{}", scene.bodies().len());
            let body = block(&name, origin, [0.1, 0.15, 0.2], steel)
                .with_pose(pose)
                .with_velocity(0.3 * draws.vector())
                .with_angular_velocity(3.0 * draws.vector());
            scene.add(body.ignoring("bodies"))
        });
        let (name, other) = (format!("joint{kind}"), Some(second));
        let [near, far] = [-0.15, 0.15].map(|x| origin + DVec3::new(x, 0.02, 0.03));
        let joint = match kind {
            0 => Joint::ball(name, first, other, origin),
            1 => Joint::fixed(name, first, other, origin),
            2 => Joint::revolute(name, first, other, origin, axis),
            3 => Joint::prismatic(name, first, other, origin, axis).with_limits(-0.02, 0.02),
            4 => Joint::distance(name, first, other, near, far),
            5 => Joint::spring(name, first, other, near, far, Spring::new(300.0, 5.0)),
            6 => Joint::revolute(name, first, other, origin, axis).with_motor(Motor::speed(2.0)),
            7 => {
                Joint::revolute(name, first, other, origin, axis).with_spring(Spring::new(3.0, 0.1))
            }
            _ => Joint::distance(name, first, other, near, far).with_motor(Motor::speed(0.1)),
        };
        scene.add(joint)
    });
    let joints = joints.collect();
    (
        with_solver(scene, Solver::new().with_time_step(0.004)),
        joints,
    )
}

#[test]
fn every_joint_acts_alike_on_both_backends_and_keeps_momentum() {
    let (scene, joints) = tumbling_pairs();
    let momenta = |world: &mut dyn Watched| -> Vec<[DVec3; 2]> {
        let pairs = world.bodies().unwrap();
        let sums = pairs.chunks(2).map(|pair| {
            let about = pair[0].center_of_mass.midpoint(pair[1].center_of_mass);
            let spins = pair.iter().map(|body| {
                body.angular_momentum + 7.5 * (body.center_of_mass - about).cross(body.velocity)
            });
            [7.5 * (pair[0].velocity + pair[1].velocity), spins.sum()]
        });
        sums.collect()
    };
    let ends: Vec<_> = both(&scene)
        .map(|mut world| {
            let before = momenta(&mut *world);
            world.advance_without_warnings(0.4);
            let report = world.advance(0.1).unwrap();
            let error = report.peak_joint_error();
            assert!(error < 1e-5, "{error}");
            for (before, after) in before.iter().zip(momenta(&mut *world)) {
                assert_close(before[0], after[0], 1e-4);
                assert_close(before[1], after[1], 1e-4);
            }
            (world.bodies().unwrap(), report)
        })
        .collect();
    for (cpu, gpu) in ends[0].0.iter().zip(&ends[1].0) {
        assert_close(cpu.center_of_mass, gpu.center_of_mass, 1e-5);
        assert_close(cpu.angular_velocity, gpu.angular_velocity, 1e-3);
    }
    for joint in joints {
        let [cpu, gpu] = [0, 1].map(|backend| ends[backend].1.joint_load(joint));
        assert_close(cpu.force, gpu.force, 0.002 * cpu.force.length());
        assert_close(cpu.torque, gpu.torque, 1e-4 + 0.002 * cpu.torque.length());
    }
}
