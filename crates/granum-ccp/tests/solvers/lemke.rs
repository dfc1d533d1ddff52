//! Lemke's algorithm on small problems with known answers, degenerate ones above all.

use glam::{DMat3, DVec3};
use granum_ccp::{
    Block, Body, BodyProblem, Constraint, End, Entry, MatrixProblem, Method, Outcome, Settings,
    Status, Twist, solve,
};

use crate::common::{PUSHING, RIGID, bounded, solve_with};

/// Scalar rows on a point of unit mass at rest, each with its direction and offset.
fn on_point(rows: &[(Block, [f64; 3], f64)]) -> (Outcome, Option<DVec3>) {
    let mut entries = Vec::new();
    for (i, a) in rows.iter().enumerate() {
        entries.extend(rows.iter().enumerate().map(|(j, b)| Entry {
            row: 3 * i,
            column: 3 * j,
            value: DVec3::from(a.1).dot(b.1.into()),
        }));
    }
    let (blocks, free) = rows.iter().map(|row| (row.0, row.2 * DVec3::X)).unzip();
    let problem = MatrixProblem::new(blocks, &entries, free).unwrap();
    let outcome = solve_with(&problem, Method::Lemke, |_| {});
    let velocity = outcome.impulses.as_ref().map(|impulses| {
        let pushes = rows.iter().zip(impulses);
        pushes.map(|(row, size)| size.x * DVec3::from(row.1)).sum()
    });
    (outcome, velocity)
}

/// A tower of cubes of side 1, each on four corners, that fall at 1 and slide as one at `slide`.
fn tower(masses: &[f64], friction: f64, slide: DVec3) -> BodyProblem {
    let bodies = masses.iter().map(|mass| Body {
        inverse_mass: DMat3::IDENTITY / *mass,
        inverse_inertia: DMat3::IDENTITY * 6.0 / *mass,
        free_velocity: Twist {
            linear: slide - DVec3::Z,
            angular: DVec3::ZERO,
        },
    });
    let (frame, mut corners) = (DMat3::from_cols(DVec3::Z, DVec3::X, DVec3::Y), Vec::new());
    for cube in 0..masses.len() {
        for (x, y) in [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)] {
            let below = |below| End::contact(below, -frame, DVec3::new(x, y, 0.5));
            corners.push(Constraint {
                block: Block::Frictional { friction },
                ends: [
                    Some(End::contact(cube, frame, DVec3::new(x, y, -0.5))),
                    cube.checked_sub(1).map(below),
                ],
                offset: DVec3::ZERO,
            });
        }
    }
    BodyProblem::new(&bodies.collect::<Vec<_>>(), corners).unwrap()
}

#[test]
fn tied_redundant_and_bounded_rows_give_the_known_velocity() {
    let (x, y, xy) = ([1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]);
    let (against_x, endless) = ([-1.0, 0.0, 0.0], f64::INFINITY);
    let check = |rows: &[_], [x, y]: [f64; 2]| {
        let (outcome, velocity) = on_point(rows);
        assert_eq!(outcome.status, Status::Converged, "{rows:?}");
        let miss = velocity.unwrap().distance(DVec3::new(x, y, 0.0));
        assert!(miss < 1e-12, "{rows:?} gave {velocity:?}");
    };
    let push = |along, offset| (PUSHING, along, offset);
    let hold = |along, offset| (RIGID, along, offset);
    let within = |low, high, along, offset| (bounded(low, high, 0.0), along, offset);
    check(&[push(x, 1.0)], [0.0, 0.0]);
    check(&[push(x, -1.0); 5], [1.0, 0.0]);
    // The third row is met exactly, and needs no impulse.
    check(&[push(x, -1.0), push(y, -1.0), push(xy, -2.0)], [1.0, 1.0]);
    let tight = [push(x, -1.0), push(against_x, 1.0), push(y, 0.0)];
    check(&tight, [1.0, 0.0]);
    let redundant = [hold(x, 1.0), hold(y, -3.0), hold(xy, -2.0), push(x, 1.0)];
    check(&redundant, [-1.0, 3.0]);
    check(&[hold(xy, 0.0), hold(xy, 0.0), push(x, -2.0)], [2.0, -2.0]);
    let boxed = [within(-1.0, 2.0, x, -5.0), within(-1.0, 2.0, y, 0.5)];
    check(&boxed, [2.0, -0.5]);
    let forced = [within(3.0, 3.0, x, 9.0), within(-endless, -1.0, y, 0.5)];
    check(&forced, [3.0, -1.0]);
    check(&[within(1.0, 4.0, xy, -9.0), hold(y, 0.0)], [4.0, 0.0]);
}

#[test]
fn rows_in_conflict_give_no_impulses() {
    let (right, left) = ([1.0, 0.0, 0.0], [-1.0, 0.0, 0.0]);
    for [first, second] in [[PUSHING, PUSHING], [RIGID, PUSHING], [RIGID, RIGID]] {
        let (outcome, velocity) = on_point(&[(first, right, -1.0), (second, left, 0.5)]);
        assert_eq!((outcome.status, velocity), (Status::Infeasible, None));
    }
}

#[test]
fn towers_on_redundant_corners_stick_or_slide_without_lifting() {
    for masses in [&[1.0][..], &[1.0; 3], &[1.0, 1e3, 1.0]] {
        for directions in [2, 4, 8, 16] {
            for (friction, speed, after) in [
                (0.2, 0.0, 0.0),
                (0.2, 0.1, 0.0),
                (0.2, 1.0, 0.8),
                (0.0, 1.0, 1.0),
            ] {
                let problem = tower(masses, friction, speed * DVec3::X);
                let outcome = solve_with(&problem, Method::Lemke, |settings| {
                    settings.friction_directions = directions
                });
                let case = format!("{masses:?}, {directions}, {friction}, {speed}");
                assert_eq!(outcome.status, Status::Converged, "{case}");
                assert_eq!(outcome.history.len(), outcome.iterations);
                assert_eq!(outcome.history.last().unwrap().residual, outcome.residual);
                for cube in problem.body_velocities(&outcome.impulses.unwrap()) {
                    let miss = cube.linear.distance(after * DVec3::X) + cube.angular.length();
                    assert!(miss < 1e-8, "{case}: {cube:?}");
                }
            }
        }
    }
}

#[test]
fn pivots_cut_short_give_no_impulses() {
    let mut settings = Settings::new("lemke".parse().unwrap());
    settings.max_iterations = 3;
    let outcome = solve(&tower(&[1.0; 2], 0.2, DVec3::X), &settings, None).unwrap();
    let ending = (outcome.status, outcome.iterations, outcome.impulses);
    assert_eq!(ending, (Status::OutOfIterations, 3, None));
}

#[test]
fn sizes_and_pyramids_that_it_cannot_take_are_refused() {
    let mut settings = Settings::new(Method::Lemke);
    let usual = settings.friction_directions;
    for (cubes, directions, message, help) in [(76, usual, "3040", "ipm"), (1, 7, "7", "even")] {
        settings.friction_directions = directions;
        let problem = tower(&vec![1.0; cubes], 0.2, DVec3::ZERO);
        let error = solve(&problem, &settings, None).unwrap_err();
        assert!(error.message.contains(message), "{error}");
        assert!(error.help.contains(help), "{error}");
    }
}
