//! Every method gives the closed forms for contacts, joints, motors and springs.

use glam::DVec3;
use granum_base::JointId;
use granum_engine::World;
use granum_geometry::Shape;
use granum_model::{Body, FrictionLaw, Grain, Joint, Method, Motor, Scene, Spring};

use crate::common::*;

#[test]
fn each_contact_of_a_column_carries_what_is_above_it() {
    let (scene, _, floor) = column(6);
    for mut world in each(&scene) {
        assert!(world.residual_history().unwrap().is_empty());
        let report = world.step().unwrap();
        assert!(report.residual() <= TOLERANCE && report.accuracy_met());
        assert_near(report.wall_load(floor).force.z, -6.0 * MASS * G, 1e-6);
        let history = world.residual_history().unwrap();
        assert_eq!(history.len() as u64, report.iterations());
        assert_eq!(history.last(), Some(&report.residual()));

        let contacts = world.contacts().unwrap();
        let mut loads = Vec::from_iter(contacts.iter().map(|contact| contact.force.length()));
        loads.sort_by(f64::total_cmp);
        assert_eq!(loads.len(), 6);
        for (above, load) in (1..).zip(loads) {
            assert_near(load, f64::from(above) * MASS * G, 1e-6);
        }
    }
}

#[test]
fn the_automatic_method_has_a_history_too() {
    let mut world = start(&column(6).0, tight(Method::Auto).with_tolerance(1e-4));
    let report = world.step().unwrap();
    let history = world.residual_history().unwrap();
    assert_eq!(history.len() as u64, report.iterations());
    assert!(history[0] > 0.1 && history[history.len() - 1] <= 1e-4);
}

#[test]
fn a_sphere_stops_sliding_and_hops_only_under_the_relaxed_law() {
    let (mut scene, glass) = scene_of(0.4);
    add_floor(&mut scene, glass, DVec3::Z);
    let ball = Grain::sphere(R * DVec3::Z, R, glass).with_velocity([2.0, 0.0, 0.0]);
    scene.add_grain(ball).unwrap();
    let exact = [Method::Pgj, Method::Pgs, Method::Ssor]
        .map(|method| (tight(method).with_friction_law(FrictionLaw::Coulomb), 0.0));
    for (solver, expected_hop) in METHODS.map(|m| (tight(m), 0.0135)).into_iter().chain(exact) {
        let (mut world, mut hop) = (start(&scene, solver), 0.0f64);
        for _ in 0..200 {
            world.step().unwrap();
            hop = hop.max(world.grains().unwrap()[0].position().z - R);
        }
        let ball = world.grains().unwrap()[0];
        assert_within(hop, expected_hop, 0.02 * expected_hop + 1e-9);
        assert_near(ball.velocity().x, 2.0 * 5.0 / 7.0, 1e-6);
        assert_near(R * ball.angular_velocity().y, 2.0 * 5.0 / 7.0, 1e-6);
    }
}

#[test]
fn a_block_on_a_slope_holds_or_slides_by_its_friction() {
    let (sin, cos) = 30f64.to_radians().sin_cos();
    for (friction, acceleration) in [(0.6, 0.0), (0.5, G * (sin - 0.5 * cos))] {
        let (mut scene, glass) = scene_of(friction);
        scene.set_gravity(G * DVec3::new(sin, 0.0, -cos)).unwrap();
        add_floor(&mut scene, glass, DVec3::Z);
        let slab = Shape::cuboid([-0.1, -0.1, 0.0], [0.1, 0.1, 0.04]);
        scene.add_body(Body::new("block", slab, glass)).unwrap();
        for mut world in each(&scene) {
            assert!(world.advance(0.2).unwrap().accuracy_met());
            // The relaxed law lifts the block as it gains speed, which adds a little friction.
            let tolerance = 0.2 * acceleration * 2.0 * STEP + 1e-7;
            let speed = world.bodies().unwrap()[0].velocity.x;
            assert_within(speed, 0.2 * acceleration, tolerance);
        }
    }
}

#[test]
fn a_pendulum_has_the_period_of_the_elliptic_integral() {
    let (angle, radius) = (5f64.to_radians(), 0.02);
    let place = DVec3::new(angle.sin(), 0.0, -angle.cos());
    for hinged in [false, true] {
        let (mut scene, lead) = scene_of(0.4);
        let bob = Body::new("bob", Shape::sphere(place, radius), lead);
        let bob = scene.add_body(bob).unwrap();
        let joint = match hinged {
            false => Joint::distance("rod", bob, None, place, DVec3::ZERO),
            true => Joint::revolute("hinge", bob, None, DVec3::ZERO, DVec3::Y),
        };
        scene.add_joint(joint).unwrap();
        // A hinge also turns the bob.
        let period = 2.007_022 * (1.0 + f64::from(hinged) * 0.4 * radius * radius).sqrt();
        for mut world in each(&scene) {
            assert!(world.advance(0.5).unwrap().peak_joint_error() < 1e-5);
            let bob = world.bodies().unwrap()[0];
            let lowest = 0.5 - bob.center_of_mass.x / bob.velocity.x;
            // Euler's first kick is a whole step's, which puts the swing half a step ahead.
            assert_near(lowest + STEP / 2.0, period / 4.0, 1e-5);
        }
    }
}

/// A body of 2 kg that can only slide up and down.
fn lift(fit: impl Fn(Joint) -> Joint) -> (Scene, JointId) {
    let (mut scene, steel) = scene_of(0.4);
    let car = Body::new("car", Shape::cuboid([0.0; 3], [0.1; 3]), steel).with_mass(2.0);
    let car = scene.add_body(car).unwrap();
    let rail = Joint::prismatic("rail", car, None, DVec3::ZERO, DVec3::Z);
    let rail = scene.add_joint(fit(rail)).unwrap();
    (scene, rail)
}

#[test]
fn a_motor_pulls_at_its_effort_limit_until_it_has_its_speed() {
    let (scene, rail) = lift(|rail| rail.with_motor(Motor::speed(0.5).with_max_effort(30.0)));
    for mut world in each(&scene) {
        assert_near(world.advance(0.05).unwrap().motor_effort(rail), 30.0, 1e-6);
        let speed = world.joint_state(rail).unwrap().speed;
        assert_near(speed, (15.0 - G) * 0.05, 1e-6);
        world.advance(0.05).unwrap();
        let effort = world.advance(0.01).unwrap().motor_effort(rail);
        assert_near(effort, 2.0 * G, 1e-5);
        assert_near(world.joint_state(rail).unwrap().speed, 0.5, 1e-6);
    }
}

#[test]
fn a_given_effort_drives_a_joint_to_either_limit() {
    for (effort, stop) in [(40.0, 0.02), (1.0, -0.01)] {
        let (scene, rail) =
            lift(|rail| (rail.with_limits(-0.01, 0.02)).with_motor(Motor::effort(effort)));
        for mut world in each(&scene) {
            assert_near(world.advance(0.1).unwrap().motor_effort(rail), effort, 1e-9);
            assert_near(world.joint_state(rail).unwrap().position, stop, 1e-6);
        }
    }
}

#[test]
fn a_damped_spring_settles_where_it_bears_the_weight() {
    let (scene, rail) = lift(|rail| rail.with_spring(Spring::new(20_000.0, 400.0)));
    for mut world in each(&scene) {
        world.advance(0.2).unwrap();
        let sag = -world.joint_state(rail).unwrap().position;
        assert_near(sag, 2.0 * G / 20_000.0, 1e-5);
    }
}
