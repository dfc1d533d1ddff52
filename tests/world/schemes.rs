//! SHAKE and RATTLE, the stabilisations and the laws of restitution.

use granum::{
    Body, DMat3, DVec3, ErrorKind, Joint, Method, RestitutionLaw, Scene, Scheme, Shape, Solver,
    Stabilisation,
};

use crate::common::*;

const STEP: f64 = 0.001;

/// A ball as a grain, or as a body, this far above a floor and this fast towards it.
fn ball_over_floor(as_body: bool, restitution: f64, gap: f64, speed: f64, solver: Solver) -> Scene {
    let (mut scene, glass) = weightless(0.0, restitution);
    add_floor(&mut scene, glass);
    let (center, velocity) = ((R + gap) * DVec3::Z, -speed * DVec3::Z);
    if as_body {
        let ball = Body::new("ball", Shape::sphere(center, R), glass);
        scene.add(ball.with_velocity(velocity));
    } else {
        add_ball(&mut scene, glass, center, velocity);
    }
    with_solver(scene, solver.with_time_step(STEP))
}

/// The gap under that ball, and its upward speed.
fn flight(world: &mut dyn Watched) -> [f64; 2] {
    match world.bodies().unwrap().first() {
        Some(body) => [body.center_of_mass.z - R, body.velocity.z],
        None => [world.grain(0).position().z - R, world.grain(0).velocity().z],
    }
}

#[test]
fn shake_splits_an_impact_by_when_it_lands_and_rattle_does_not() {
    for (as_body, share) in [(false, 0.25), (false, 0.75), (true, 0.25), (true, 0.75)] {
        for (scheme, impulses) in [
            (Scheme::Shake, [1.0 - share, share]),
            (Scheme::Rattle, [1.0, 0.0]),
        ] {
            let solver = Solver::new().with_scheme(scheme);
            let scene = ball_over_floor(as_body, 0.0, (1.0 + share) * STEP, 1.0, solver);
            let floor = scene.wall_id("floor").unwrap();
            for mut world in both(&scene) {
                world.step().unwrap();
                for expected in impulses {
                    let impulse = -STEP * world.step().unwrap().wall_load(floor).force.z;
                    assert_within(impulse / MASS, expected, 1e-3);
                }
                assert_within(flight(&mut *world)[0], 0.0, 1e-6);
            }
        }
    }
}

#[test]
fn each_stabilisation_undoes_an_overlap_in_its_own_way() {
    let depth = 0.008 * R;
    // The overlap that is left, and the speed that is gained.
    for (stabilisation, left, speed) in [
        (Stabilisation::Scaling(1.0), 0.0, depth / STEP),
        (
            Stabilisation::Scaling(0.25),
            0.75 * depth,
            0.25 * depth / STEP,
        ),
        (Stabilisation::Clamping(0.01), depth - 0.01 * STEP, 0.01),
        (Stabilisation::Post, 0.0, 0.0),
    ] {
        for as_body in [false, true] {
            let solver = Solver::new()
                .with_stabilisation(stabilisation)
                .with_tolerance(1e-4);
            for mut world in both(&ball_over_floor(as_body, 0.0, -depth, 0.0, solver)) {
                assert_eq!(world.step().unwrap().warnings(), []);
                let [gap, rise] = flight(&mut *world);
                assert_within(-gap, left, 0.002 * depth);
                assert_within(rise, speed, 0.002 * depth / STEP);
            }
        }
    }
}

#[test]
fn newtons_and_poissons_law_rebound_alike_from_one_contact() {
    for as_body in [false, true] {
        let scene = |law| {
            let solver = Solver::new().with_restitution_law(law);
            ball_over_floor(as_body, 0.5, 2.5 * STEP, 1.0, solver)
        };
        let poisson = scene(RestitutionLaw::Poisson);
        for mut world in both(&scene(RestitutionLaw::Newton)).chain(both(&poisson)) {
            world.advance(STEP).unwrap();
            let report = world.advance(4.0 * STEP).unwrap();
            assert_near(flight(&mut *world)[1], 0.5, 1e-3);
            let load = report.wall_load(poisson.wall_id("floor").unwrap());
            assert_near(-4.0 * STEP * load.force.z, 1.5 * MASS, 1e-3);
        }
    }
}

#[test]
fn poissons_law_rebounds_from_the_impulse_that_a_row_of_balls_shares() {
    // Compression leaves all three at 1/3 with impulses 2/3 and 1/3, which expansion repeats.
    let (mut scene, glass) = weightless(0.0, 1.0);
    for (x, speed) in [(0.0, 1.0), (2.0 * R, 0.0), (4.0 * R, 0.0)] {
        add_ball(&mut scene, glass, [x, 0.0, 0.0], [speed, 0.0, 0.0]);
    }
    let solver = Solver::new()
        .with_restitution_law(RestitutionLaw::Poisson)
        .with_time_step(STEP)
        .with_tolerance(1e-5);
    for mut world in both(&with_solver(scene, solver)) {
        world.step().unwrap();
        for (grain, speed) in world.grains().unwrap().iter().zip([-1.0, 2.0, 2.0]) {
            assert_within(grain.velocity().x, speed / 3.0, 1e-4);
        }
    }
}

#[test]
fn poissons_law_rebounds_from_a_hinged_arm_and_loads_its_joint() {
    // At the ball's lever the arm has the ball's own mass, so an elastic blow trades their speeds.
    let (mut scene, glass) = weightless(0.0, 1.0);
    let arm = Body::new("arm", Shape::sphere(DVec3::ZERO, R), glass).with_mass(0.5 * MASS);
    let arm = scene.add(arm.with_inertia(0.5 * MASS * 0.01 * DMat3::IDENTITY));
    let hinge = scene.add(Joint::revolute(
        "hinge",
        arm,
        None,
        0.1 * DVec3::Y,
        DVec3::Z,
    ));
    add_ball(&mut scene, glass, -2.0 * R * DVec3::X, DVec3::X);
    let solver = Solver::new().with_restitution_law(RestitutionLaw::Poisson);
    let solver = solver.with_time_step(1e-5).with_tolerance(1e-6);
    for mut world in both(&with_solver(scene, solver)) {
        let report = world.step().unwrap();
        assert_within(world.grain(0).velocity().x, 0.0, 1e-3);
        assert_within(world.bodies().unwrap()[0].velocity.x, 1.0, 1e-3);
        // The forces of a first step act for half of it.
        assert_near(5e-6 * report.body_load(arm).force.x, MASS, 1e-3);
        assert_near(5e-6 * report.joint_load(hinge).force.x, -0.5 * MASS, 1e-3);
    }
}

#[test]
fn a_step_that_diverges_after_its_impacts_is_taken_back() {
    for as_body in [false, true] {
        // Gravity along the floor soon throws the ball out of range, in a step's main pass.
        let (speed, step) = (0.05, 0.02);
        let scene = |gap| {
            let mut scene = ball_over_floor(as_body, 0.0, gap, speed, Solver::new());
            scene.set_gravity([2e5, 0.0, 0.0]).unwrap();
            let solver = Solver::new().with_restitution_law(RestitutionLaw::Poisson);
            with_solver(scene, solver.with_time_step(step))
        };
        for start in Backends::Both.starts() {
            let mut world = start(&scene(0.1));
            world.advance(1.0).unwrap_err();
            // So this one lands just as the step begins that fails.
            let last_time = world.time();
            let mut world = start(&scene(speed * last_time));
            assert_eq!(world.advance(1.0).unwrap_err().kind(), ErrorKind::Diverged);
            let [gap, rise] = flight(&mut *world);
            assert_eq!(world.time(), last_time);
            assert_within(gap, 0.0, 1e-6);
            assert_near(rise, -speed, 1e-3);
        }
    }
}

fn rattle_and_projection() -> Solver {
    Solver::new()
        .with_scheme(Scheme::Rattle)
        .with_stabilisation(Stabilisation::Post)
}

#[test]
fn a_pendulum_keeps_to_its_circle_in_position_and_velocity() {
    let (mut scene, lead) = scene_of(0.4, 0.0);
    let bob = scene.add(Body::new("bob", Shape::sphere(DVec3::X, 0.02), lead));
    scene.add(Joint::distance("rod", bob, None, DVec3::X, DVec3::ZERO));
    for mut world in both(&with_solver(scene, rattle_and_projection())) {
        // A quarter of the period at this amplitude.
        world.advance_without_warnings(2.367_842 / 4.0);
        let state = world.bodies().unwrap()[0];
        assert_close(state.center_of_mass, -DVec3::Z, 1e-3);
        assert_within(state.center_of_mass.length(), 1.0, 5e-6);
        assert_within(state.velocity.dot(state.center_of_mass), 0.0, 1e-4);
    }
}

#[test]
fn a_bed_rests_under_rattle_and_under_apgd() {
    let apgd = Solver::new().with_method(Method::Apgd);
    for solver in [rattle_and_projection(), apgd] {
        let (scene, _, bin) = crate::motion::small_bed();
        let scene = with_solver(scene, solver);
        for mut world in Backends::GpuInLongRuns("two more solvers on a bed").worlds(&scene) {
            world.advance_without_warnings(0.4);
            assert_near(-world.load_over(0.05, bin).force.z, weight(&scene), 0.01);
        }
    }
}

#[test]
fn the_contacts_of_a_step_keep_its_collisions_through_rattles_pass() {
    let (mut scene, glass) = weightless(0.4, 0.5);
    let floor = add_floor(&mut scene, glass);
    add_ball(&mut scene, glass, 1.05 * R * DVec3::Z, -DVec3::Z);
    let solver = Solver::new().with_scheme(Scheme::Rattle);
    for mut world in both(&with_solver(scene, solver.with_time_step(STEP))) {
        let load = world.step().unwrap().wall_load(floor).force.z;
        assert!(load < 0.0);
        let listed: f64 = world.contacts().unwrap().iter().map(|c| c.force.z).sum();
        assert_near(listed, -load, 1e-4);
    }
}
