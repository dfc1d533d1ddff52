//! The settings of the methods do what they say.

use glam::{DMat3, DVec3};
use granum_ccp::{Block, BodyProblem, Entry, MatrixProblem, Method, Settings, Status, solve};

use crate::common::*;

#[test]
fn each_contact_of_a_column_carries_what_is_above_it_at_any_scale() {
    for (mass, speed) in [(1.0, 1.0), (1e-12, 1e-6), (1e6, 1e3)] {
        let rows = column(8).constraints().to_vec();
        let problem = BodyProblem::new(&[particle(mass, -speed * DVec3::X); 8], rows).unwrap();
        for method in Method::ALL {
            let outcome = solve_with(&problem, method, |_| {});
            assert_eq!(outcome.history.len(), outcome.iterations);
            assert_eq!(outcome.history.last().unwrap().residual, outcome.residual);
            for (index, impulse) in outcome.impulses.unwrap().into_iter().enumerate() {
                let load = DVec3::X * (8 - index) as f64;
                let found = impulse / mass / speed;
                assert!(found.abs_diff_eq(load, 1e-4), "{method:?}: {impulse}");
            }
        }
    }
}

#[test]
fn the_first_sweeps_are_those_of_the_papers() {
    let after = |method, sweeps| {
        let outcome = solve_with(&column(2), method, |settings| {
            (settings.max_iterations, settings.omega, settings.lambda) = (sweeps, 0.5, 0.5);
        });
        let impulses = outcome.impulses.unwrap();
        impulses.iter().map(|impulse| impulse.x).collect::<Vec<_>>()
    };
    // N = [[1, -1], [-1, 2]] and r = (-1, 0), so the steps λωη are 1/4 and 1/8.
    assert_eq!(after(Method::Pgj, 1), [0.25, 0.0]);
    assert_eq!(after(Method::Pgs, 1), [0.25, 0.03125]);
    assert_eq!(after(Method::Pgs, 2), [0.4453125, 0.0791015625]);
    assert_eq!(after(Method::Ssor, 2), [0.451171875, 0.0546875]);
}

#[test]
fn jacobi_halves_an_omega_that_diverges() {
    // Ten copies of one row overshoot tenfold at ω = 1, fivefold at 1/2 and 2.5-fold at 1/4.
    let rows = vec![along_x(PUSHING, 1.0, 0, None, 0.0); 10];
    let problem = BodyProblem::new(&[particle(1.0, -DVec3::X)], rows).unwrap();
    let outcome = solve_with(&problem, Method::Pgj, |settings| settings.omega = 1.0);
    assert_eq!(outcome.status, Status::Converged);
    let undone = outcome.history.iter().take_while(|p| p.residual == 1.0);
    assert_eq!(undone.count(), 3);
}

#[test]
fn the_step_cap_spares_a_lopsided_contact_the_safeguard() {
    // η·eigmax is 2.5, at which the plain sweep diverges.
    let entries = [(0, 10.0), (1, 1.0), (2, 1.0)].map(|(row, value)| Entry {
        row,
        column: row,
        value,
    });
    let problem = MatrixProblem::new(vec![GRIPPING], &entries, vec![-DVec3::X]).unwrap();
    for method in [Method::Pgs, Method::Ssor] {
        for step_cap in [true, false] {
            let outcome = solve_with(&problem, method, |settings| settings.step_cap = step_cap);
            assert_eq!(outcome.history[0].residual < 1.0, step_cap);
            assert!((outcome.impulses.unwrap()[0].x - 0.1).abs() < 1e-6);
        }
    }
}

#[test]
fn a_sliding_contact_lifts_off_unless_friction_is_exact() {
    let contact = along_x(GRIPPING, 1.0, 0, None, 0.0);
    let problem =
        BodyProblem::new(&[particle(1.0, DVec3::new(-1.0, 1.5, 0.0))], vec![contact]).unwrap();
    let relaxed = Method::ALL.map(|method| (method, false, DVec3::new(0.4, 0.8, 0.0)));
    let exact = [Method::Pgj, Method::Pgs, Method::Ssor].map(|method| (method, true, DVec3::Y));
    for (method, coulomb, expected) in relaxed.into_iter().chain(exact) {
        let outcome = solve_with(&problem, method, |settings| settings.coulomb = coulomb);
        assert_eq!(outcome.status, Status::Converged);
        let found = problem.body_velocities(&outcome.impulses.unwrap())[0].linear;
        assert!(found.abs_diff_eq(expected, 1e-5), "{method:?}: {found}");
    }
}

#[test]
fn a_warm_start_saves_iterations() {
    let problem = column(10);
    for method in Method::ALL {
        let settings = Settings::new(method);
        let cold = solve(&problem, &settings, None).unwrap();
        let solution = cold.impulses.unwrap();
        let from = |start: &[DVec3]| solve(&problem, &settings, Some(start)).unwrap().iterations;
        assert_eq!(from(&solution), 0);
        if !method.is_interior() {
            let near: Vec<_> = solution.iter().map(|impulse| impulse * 1.0001).collect();
            let fewer = 1..cold.iterations * 2 / 3;
            assert!(fewer.contains(&from(&near)), "{method:?}");
        }
    }
}

#[test]
fn momentum_beats_plain_sweeps_on_a_tall_column() {
    let iterations = |method| solve_with(&column(40), method, |_| {}).iterations;
    assert!(10 * iterations(Method::Apgd) < iterations(Method::Pgs));
}

#[test]
fn unusable_settings_and_warm_starts_are_named() {
    let refuses = |method, change: fn(&mut Settings), start: Option<&[DVec3]>, words: &str| {
        let mut settings = Settings::new(method);
        change(&mut settings);
        let error = solve(&column(2), &settings, start).unwrap_err();
        assert!(error.message.contains(words), "{error}");
    };
    let setting = |method, change, words| refuses(method, change, None, words);
    setting(Method::Pgs, |s| s.omega = 0.0, "omega is 0");
    setting(Method::Pgs, |s| s.lambda = 1.5, "lambda is 1.5");
    setting(Method::Ipm, |s| s.tolerance = f64::NAN, "tolerance is NaN");
    let inexact = "apgd cannot solve for exact";
    setting(Method::Apgd, |s| s.coulomb = true, inexact);
    let start = |start: &[DVec3], words| refuses(Method::Pgs, |_| {}, Some(start), words);
    start(&[DVec3::ZERO], "1 impulses for 2 blocks");
    start(&[DVec3::NAN; 2], "warm start of block 0");
}

#[test]
fn unusable_bodies_and_rows_are_named() {
    let row = |block| along_x(block, 1.0, 0, None, 0.0);
    let [ball, negative, mut skewed] = [1.0, -1.0, 1.0].map(|mass| particle(mass, DVec3::ZERO));
    skewed.inverse_inertia = DMat3::from_rotation_z(0.5);
    let slippery = Block::Frictional { friction: -0.1 };
    let not_finite = along_x(PUSHING, 1.0, 0, None, f64::NAN);
    for (body, row, words) in [
        (negative, row(PUSHING), "body 0 has the inverse mass"),
        (skewed, row(PUSHING), "body 0 has the inverse inertia"),
        (ball, row(slippery), "friction: -0.1"),
        (ball, row(bounded(2.0, 1.0, 0.0)), "low: 2.0"),
        (ball, along_x(PUSHING, 1.0, 3, None, 0.0), "acts on body 3"),
        (ball, not_finite, "free velocity of block 0"),
    ] {
        let error = BodyProblem::new(&[body], vec![row]).unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
}
