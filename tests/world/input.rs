//! Awkward input, and accuracy that cannot be had.

use granum::{CpuWorld, DVec3, ErrorKind, GpuWorld, Scene, Shape, Solver, Wall, Warning};
use granum_run::settle;

use crate::common::*;

#[test]
fn zero_grains_is_a_valid_scene() {
    let (scene, _, floor) = scene_with_floor(0.4, 0.0);
    for scene in [scene, Scene::new()] {
        for mut world in both(&scene) {
            world.step().unwrap();
            let report = world.advance_toward(0.25, 0.25).unwrap();
            assert_eq!(
                (world.time(), report.contacts(), report.kinetic_energy()),
                (0.25, 0, 0.0)
            );
            assert_eq!(report.wall_load(floor).force, DVec3::ZERO);
            assert!(report.accuracy_met() && world.grains().unwrap().is_empty());
        }
    }
}

#[test]
fn initial_overlap_is_reported_and_resolved_without_speed() {
    let (mut scene, glass) = weightless(0.4, 0.9);
    add_floor(&mut scene, glass);
    for index in 0..216 {
        let cell = DVec3::from([index % 6, index / 6 % 6, index / 36].map(f64::from));
        add_ball(&mut scene, glass, (1.9 * cell + 0.9) * R, DVec3::ZERO);
    }
    for mut world in both(&scene) {
        let report = world.advance(0.1).unwrap();
        let [Warning::InitialOverlap { overlap, .. }] = report.warnings()[..] else {
            panic!("{report:?}")
        };
        assert_near(overlap, 0.1, 1e-6);
        assert!(report.accuracy_met());
        let grains = world.grains().unwrap();
        for (index, grain) in grains.iter().enumerate() {
            assert!(grain.velocity().length() < 0.01, "{grain:?}");
            assert!(
                grains[..index]
                    .iter()
                    .all(|other| other.position().distance(grain.position()) > 1.99 * R)
            );
        }
    }
}

#[test]
fn coincident_centres_are_refused() {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    for x in [0.1, 0.5, 0.1] {
        add_ball(&mut scene, glass, [x, 0.0, 0.0], DVec3::ZERO);
    }
    for error in [
        CpuWorld::new(&scene).unwrap_err(),
        GpuWorld::on(gpu(), &scene).unwrap_err(),
    ] {
        assert_eq!(error.kind(), ErrorKind::Input);
        assert_eq!(
            error.grains().iter().map(|id| id.index()).sum::<usize>(),
            2,
            "{error}"
        );
    }
}

#[test]
fn missed_accuracy_is_a_warning() {
    let solver = Solver::new().with_time_step(0.01).with_max_iterations(1);
    for mut world in both(&with_solver(settle::scene(3, 3, 12, 1).unwrap(), solver)) {
        let report = world.advance(0.4).unwrap();
        assert!(!report.accuracy_met() && report.peak_overlap() > 0.01);
        assert!(matches!(
            report.warnings()[..],
            [
                Warning::OverlapExceeded { .. },
                Warning::NotConverged { .. }
            ]
        ));
    }
}

/// A grain that soon crosses more in a step than positions can hold.
pub fn diverging() -> Scene {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    scene.set_gravity([0.0, 0.0, -2e5]).unwrap();
    add_ball(&mut scene, glass, DVec3::ZERO, DVec3::ZERO);
    with_solver(scene, Solver::new().with_time_step(0.02))
}

#[test]
fn a_diverging_solve_is_an_error_and_leaves_the_last_whole_step() {
    for mut world in both(&diverging()) {
        let (mut time, mut grains) = (0.0, Vec::new());
        let error = loop {
            match world.step() {
                Ok(_) => (time, grains) = (world.time(), world.grains().unwrap()),
                Err(error) => break error,
            }
            assert!(time < 1.0, "it never diverged");
        };
        assert!(error.help().contains("time_step"), "{error}");
        assert_eq!(world.time(), time);
        assert_eq!(world.contacts().unwrap_err(), error);
        for (now, before) in world.grains().unwrap().iter().zip(&grains) {
            assert_close(now.position(), before.position(), 1e-8);
            assert_eq!(now.velocity(), before.velocity());
        }
    }
}

#[test]
fn a_time_that_is_not_ahead_is_refused() {
    for mut world in both(&agitated_bed(2, 1)) {
        for seconds in [-1.0, f64::NAN, f64::INFINITY] {
            assert_eq!(world.advance(seconds).unwrap_err().kind(), ErrorKind::Input);
        }
        assert_eq!(world.advance(0.0).unwrap().steps(), 0);
    }
}

#[test]
fn an_end_ages_away_leaves_the_step_alone() {
    for until in [1e8, 1e9, 6e9, 1e10, 1e12] {
        let (mut scene, glass) = scene_of(0.4, 0.0);
        let floor = Wall::new("floor", Shape::plane(DVec3::ZERO, DVec3::Z), glass);
        scene.add(floor.with_until(until));
        add_ball(&mut scene, glass, R * DVec3::Z, DVec3::ZERO);
        for mut world in both(&scene) {
            assert_near(
                world.step().unwrap().seconds(),
                0.125 * (R / G).sqrt(),
                1e-6,
            );
        }
    }
}
