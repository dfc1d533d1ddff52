//! Joints and motors on their way to a backend, and their records on the way back.

use std::f64::consts::TAU;

use glam::{DMat3, DQuat, DVec3};
use granum_base::NONE;
use granum_engine::{Freedom, World};
use granum_model::*;

use super::fake::Fake;
use crate::common::*;

/// Of 2 kg, and touching nothing.
fn add_links<const N: usize>(scene: &mut Scene, material: MaterialId) -> [BodyId; N] {
    std::array::from_fn(|n| {
        let pose = Pose::new([n as f64, 0.0, 0.0], DQuat::from_rotation_y(n as f64));
        let link = Body::new(format!("link_{n}"), Shape::External, material).with_pose(pose);
        scene.add(link.with_mass(2.0).with_inertia(DMat3::IDENTITY * 0.01))
    })
}

/// A hinge and a slide with the same motor.
fn driven(motor: Motor) -> (Fake, [JointId; 2]) {
    let (mut scene, glass) = empty();
    let [a, b] = add_links(&mut scene, glass);
    let joints = [
        Joint::revolute("hinge", a, None, O, Z),
        Joint::prismatic("slide", b, Some(a), O, Z),
    ];
    let ids = joints.map(|joint| scene.add(joint.with_motor(motor.clone())));
    (Fake::new(&scene), ids)
}

#[track_caller]
fn assert_positions(motor: Motor, expected: &[(f64, f64)]) {
    let (mut world, joints) = driven(motor);
    for &(time, position) in expected {
        world.advance(time - world.time()).unwrap();
        for joint in joints {
            assert_near(world.joint_state(joint).unwrap().position, position, 1e-7);
        }
    }
}

#[test]
fn targets_are_followed_through_their_keyframes() {
    let ramp = [(0.2, 1.0), (0.7, 2.0), (0.7, 4.0), (1.0, 1.0)];
    let expected = [(0.1, 1.0), (0.45, 1.5), (0.9, 2.0), (3.0, 1.0)];
    assert_positions(Motor::position(Target::keyframes(ramp)), &expected);
    // These are integrals, which a step across a keyframe would miss.
    let expected = [(2.0, 0.2 + 0.75 + 0.75 + 1.0)];
    assert_positions(Motor::speed(Target::keyframes(ramp)), &expected);
    let gait = Target::repeating([(0.1, 0.0), (0.2, 2.0), (0.3, 0.0)]);
    assert_positions(Motor::speed(gait), &[(0.3, 0.2), (30.2, 20.1)]);
    let sine = [0.1, 7.77].map(|t| (t, 1.0 + 0.5 * (TAU * 3.0 * t + 0.4).sin()));
    assert_positions(Motor::position(Target::sine(1.0, 0.5, 3.0, 0.4)), &sine);
}

#[test]
fn efforts_and_speeds_come_back_in_si() {
    let (mut world, joints) = driven(Motor::effort(7.0));
    let limited = Motor::effort(7.0).with_max_effort(3.0);
    world.set_motor(joints[1], Some(limited)).unwrap();
    let report = world.advance(0.5).unwrap();
    assert_near(report.motor_effort(joints[0]), 7.0, 1e-12);
    assert_near(report.motor_effort(joints[1]), 3.0, 1e-12);
    // A torque of 7 N m, in the backend's own units.
    let (units, drive) = (world.units(), world.compiled.boundaries.drives[0]);
    assert_near(drive.value * units.mass * units.speed().powi(2), 7.0, 1e-12);

    world.set_motor(joints[0], None).unwrap();
    let ramp = Motor::position(Target::keyframes([(0.0, 0.0), (1.0, 2.0)]));
    world.set_motor(joints[1], Some(ramp)).unwrap();
    assert_eq!(world.advance(0.25).unwrap().motor_effort(joints[0]), 0.0);
    let state = world.joint_state(joints[1]).unwrap();
    assert_near(state.position, 0.5, 1e-7);
    assert_near(state.speed, 2.0, 1e-7);

    world.rig.joints[0].impulse = [X, Z];
    let report = world.step().unwrap();
    let load = report.joint_load(joints[0]);
    let force = units.impulse() / report.seconds();
    assert_near(load.force.x / force, 1.0, 1e-12);
    assert_near(load.torque.z / force, units.length, 1e-12);
}

#[test]
fn a_steady_motor_needs_no_host_tasks_and_a_varying_one_a_fresh_clock() {
    let (mut world, [hinge, slide]) = driven(Motor::speed(5.0));
    world.advance(2.0).unwrap();
    let rig = &world.rig;
    assert_eq!((rig.settings, rig.downloads, rig.links), (0, 0, 0));
    let step_rate = |world: &Fake| world.compiled.boundaries.step_rate / world.units().time;
    assert_near(step_rate(&world), 5.0 / 0.05, 1e-9);

    world.set_motor(hinge, None).unwrap();
    let shaker = Motor::effort(Target::sine(0.0, 1.0, 10.0, 0.0));
    world.set_motor(slide, Some(shaker)).unwrap();
    world.step().unwrap();
    assert_eq!(world.rig.settings, 1);
    assert_near(step_rate(&world), 320.0, 1e-9);
    world.advance(10.0).unwrap();
    assert!(world.clock <= 65.0 * world.compiled.params.longest_step());
}

#[test]
fn a_spring_asks_for_the_steps_that_follow_its_ringing() {
    let step_rate = |(mut scene, glass): (Scene, MaterialId), frequency: f64, damping: f64| {
        let [body] = add_links(&mut scene, glass);
        let spring = Spring::new(2.0 * (TAU * frequency).powi(2), damping);
        scene.add(Joint::spring("spring", body, None, O, Z, spring));
        let compiled = compiled(&scene);
        let (rate, units) = (compiled.boundaries.step_rate, compiled.host.units);
        (rate / units.time, rate * compiled.params.rest_step)
    };
    assert_near(step_rate(empty(), 3.0, 0.0).0, 96.0, 1e-9);
    assert_near(step_rate(empty(), 1e4, 0.0).0, 32e4, 1e-6);
    assert_near(step_rate(weightless(), 1e4, 0.0).0, 32e4, 1e-6);
    // The critical damping is 2.5e5 N s/m.
    assert_near(step_rate(empty(), 1e4, 3e5).1, 16.0, 1e-9);
}

#[test]
fn couplings_meet_at_the_joint_and_know_their_loops() {
    let (mut scene, glass) = empty();
    let [a, b, c, d, e, f] = add_links(&mut scene, glass);
    let (point, axis) = (DVec3::new(0.3, 0.2, 0.1), DVec3::new(1.0, -2.0, 2.0));
    let spring = Spring::new(50.0, 3.0).with_rest(1.5);
    let joints = [
        // A loop through the world, a bridge, a loop of two, and a tail that only a rope ties back.
        Joint::revolute("0", b, Some(a), point, axis).with_limits(-0.5, f64::INFINITY),
        Joint::distance("1", b, None, O, 2.0 * Z),
        Joint::prismatic("2", a, None, point, axis).with_spring(spring),
        Joint::ball("3", c, Some(b), O),
        Joint::ball("4", c, Some(d), O),
        Joint::fixed("5", d, Some(c), Z),
        Joint::ball("6", d, Some(e), O),
        Joint::ball("7", f, Some(e), O),
        Joint::distance("8", f, None, O, Z).with_limits(0.0, 3.0),
    ];
    for joint in joints {
        scene.add(joint);
    }
    let compiled = compiled(&scene);
    let (machinery, units) = (compiled.machinery, compiled.host.units);
    let couplings = &machinery.couplings;
    let looped: Vec<_> = (0..9).filter(|&n| couplings[n].in_loop).collect();
    assert_eq!(looped, [0, 1, 2, 4, 5]);
    let [hinge, rod, slide, .., rope] = couplings[..] else {
        panic!()
    };
    for (coupling, end) in [(hinge, 0), (hinge, 1), (slide, 0), (slide, 1)] {
        let state = machinery.states.get(coupling.bodies[end] as usize);
        let state = state.copied().unwrap_or_default();
        let anchor = units.metres(state.position + state.orientation * coupling.anchors[end]);
        assert!(anchor.abs_diff_eq(point, 1e-12));
        let along = state.orientation * coupling.frames[end] * X;
        assert_within(along, axis / 3.0, 1e-12);
    }
    assert_eq!(hinge.limits, [-0.5, granum_base::POSITION_RANGE]);
    assert_eq!(slide.bodies, [0, NONE]);
    assert_eq!((rod.freedom, rod.rest * units.length), (Freedom::Rod, 2.0));
    assert_eq!(rope.freedom, Freedom::Tether);
    assert_eq!(rope.limits[1] * units.length, 3.0);
    let stiffness = slide.stiffness * units.mass / units.time.powi(2);
    assert_near(stiffness, 50.0, 1e-12);
    assert_near(slide.damping * units.mass / units.time, 3.0, 1e-12);
    assert_eq!(machinery.linkage.links.len(), 9);
}

#[test]
fn a_conflict_names_the_unyielding_motors_of_its_mechanism() {
    let (mut scene, glass) = empty();
    let [a, b, c] = add_links(&mut scene, glass);
    let hinge = |name, body, other| Joint::revolute(name, body, other, O, Z);
    let joints = [
        hinge("idle", a, None),
        hinge("forcing", b, Some(a)).with_motor(Motor::speed(1.0)),
        hinge("yielding", b, None).with_motor(Motor::speed(2.0).with_max_effort(1.0)),
        hinge("elsewhere", c, None).with_motor(Motor::speed(1.0)),
    ];
    let [_, forcing, ..] = joints.map(|joint| scene.add(joint));
    let mut world = Fake::new(&scene);
    let length = world.units().length;
    world.rig.joints[0].error = [1e-4 / length, 1e-3];
    let report = world.advance(0.1).unwrap();
    assert!(report.accuracy_met() && report.warnings().is_empty());
    assert_eq!(report.peak_joint_error(), 1e-4);

    let named = |world: &mut Fake| {
        let report = world.advance(0.1).unwrap();
        let [
            warning @ Warning::MechanismConflict {
                steps,
                motors,
                joints,
                ..
            },
        ] = &report.warnings()[..]
        else {
            panic!("{report:?}")
        };
        assert!(!report.accuracy_met() && *steps == report.steps());
        let culprit = motors.first().unwrap_or(&joints[0]);
        assert!(warning.to_string().contains(culprit));
        (motors.join(" "), joints.join(" "))
    };
    for error in [[0.01 / length, 0.0], [0.0, 0.02]] {
        world.rig.joints[0].error = error;
        assert_eq!(named(&mut world), ("forcing".into(), "idle".into()));
    }
    world.set_motor(forcing, None).unwrap();
    assert_eq!(named(&mut world), (String::new(), "idle".into()));
    world.rig.joints[0].error = [0.0; 2];
    world.rig.joints[3].slip = world.units().time;
    assert_eq!(named(&mut world), ("elsewhere".into(), "elsewhere".into()));
}

#[test]
fn a_running_world_refuses_what_a_joint_cannot_do() {
    let (mut scene, glass) = empty();
    let [body] = add_links(&mut scene, glass);
    let joints = [
        Joint::ball("ball", body, None, O),
        Joint::distance("rod", body, None, O, Z),
        Joint::revolute("hinge", body, None, O, Z),
    ];
    let [ball, rod, hinge] = joints.map(|joint| scene.add(joint));
    let mut world = Fake::new(&scene);
    let cases = [
        (ball, 1.0, "no coordinate"),
        (rod, 1.0, "rod of fixed"),
        (hinge, f64::NAN, "finite"),
        (hinge, 1e12, "too fast"),
    ];
    for (joint, speed, words) in cases {
        let motor = Motor::speed(speed);
        let error = world.set_motor(joint, Some(motor)).unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
    assert!(world.joint_state(ball).is_err());
    assert_eq!(world.joint_state(rod).unwrap().position, 1.0);
    assert!(world.set_body_load(body, DVec3::NAN, O).is_err());
    assert!(world.set_body_load(body, O, 1e40 * Z).is_err());
    assert!(Fake::new(&Scene::new()).set_motor(hinge, None).is_err());
}

#[test]
fn a_long_chain_starts_without_comparing_every_two_links() {
    let (mut scene, glass) = empty();
    let mut last = None;
    for n in 0..50_000 {
        let point = f64::from(n) * X;
        let link = Body::new(format!("link_{n}"), Shape::sphere(point, 0.5), glass);
        let link = scene.add(link.with_group("chain").ignoring("chain"));
        scene.add(Joint::ball(format!("pin_{n}"), link, last, point));
        last = Some(link);
    }
    scene.add(Joint::ball("end", last.unwrap(), None, O));
    let mut world = Fake::new(&scene);
    assert!(world.compiled.machinery.couplings.iter().all(|c| c.in_loop));
    world.step().unwrap();
    assert_eq!(world.rig.links, 0);
}
