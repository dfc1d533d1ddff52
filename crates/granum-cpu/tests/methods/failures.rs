//! A solve without a usable answer never moves the world.

use glam::DVec3;
use granum_base::ErrorKind;
use granum_engine::World;
use granum_geometry::Shape;
use granum_model::{Grain, Method, Motion, Scheme, Solver, Wall};

use crate::common::*;

#[test]
fn an_interior_point_solve_that_is_cut_short_is_an_error() {
    let scene = column(4).0;
    for method in [Method::Ipm, Method::IpmDirect] {
        for solver in [tight(method), Solver::new().with_method(method)] {
            let mut world = start(&scene, solver.with_max_iterations(2));
            let before = world.grains().unwrap();
            let error = world.advance(0.1).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Diverged);
            assert!(error.help().contains("max_iterations"), "{error}");
            assert_eq!((world.time(), world.grains().unwrap()), (0.0, before));
        }
    }
}

#[test]
fn a_first_order_solve_that_is_cut_short_goes_on_and_says_so() {
    for method in [Method::Pgj, Method::Pgs, Method::Ssor, Method::Apgd] {
        let mut world = start(&column(6).0, tight(method).with_max_iterations(3));
        let report = world.step().unwrap();
        assert_eq!((world.time(), report.iterations()), (STEP, 3));
        assert!(report.residual() > TOLERANCE && !report.warnings().is_empty());
    }
}

#[test]
fn a_jam_is_an_error_and_leaves_the_last_whole_step() {
    let (mut scene, glass, _) = column(2);
    // The lid arrives in the fourth step.
    let lid = Wall::new("lid", Shape::plane(4.035 * R * DVec3::Z, -DVec3::Z), glass);
    let closing = Motion::new().with_velocity([0.0, 0.0, -0.1]);
    scene.add_wall(lid.with_motion(closing)).unwrap();
    for mut world in each(&scene) {
        world.advance(3.0 * STEP).unwrap();
        let before = (world.time(), world.grains().unwrap());
        let error = world.step().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Diverged);
        assert!(error.message().contains("jam"), "{error}");
        assert_eq!((world.time(), world.grains().unwrap()), before);
    }
    // With free steps it comes closer first, by halving them.
    for method in METHODS {
        let solver = Solver::new().with_method(method).with_tolerance(1e-6);
        let mut world = start(&scene, solver);
        world.advance(0.1).unwrap_err();
        assert_within(world.time(), 3.5 * STEP, 0.05 * STEP);
        assert!(world.grains().unwrap()[1].velocity().length() < 1e-3);
    }
}

#[test]
fn a_step_whose_second_solve_fails_is_taken_back() {
    let (mut scene, glass) = scene_of(0.4);
    scene.set_gravity(DVec3::ZERO).unwrap();
    add_floor(&mut scene, glass, DVec3::Z);
    // It just reaches the floor, which leaves the first solve nothing to do.
    let ball = Grain::sphere((R + 1.000_001 * STEP) * DVec3::Z, R, glass);
    scene.add_grain(ball.with_velocity(-DVec3::Z)).unwrap();
    let solver = tight(Method::Ipm).with_max_iterations(2);
    start(&scene, solver.clone()).step().unwrap();
    let mut world = start(&scene, solver.with_scheme(Scheme::Rattle));
    let before = world.grains().unwrap();
    world.step().unwrap_err();
    assert_eq!((world.time(), world.grains().unwrap()), (0.0, before));
}
