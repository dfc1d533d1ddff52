//! The symmetric-cone interior point method of Kleinert, Simeon and Dressler (matrix-free) and of
//! De, Corona, Jayakumar and Veerapaneni (direct).
//!
//! With γ = Sx, y = Su and Ā = SNS, where S = diag(1, μ, μ), every friction cone becomes the
//! self-dual one. The papers scale by diag(μ, 1, 1), which is unsymmetric if μ varies and fails at
//! μ = 0. Each iteration takes one Newton step towards the central path x∘y = α, and lowers α.

mod barrier;
mod block_system;
mod body_space;
mod contact_space;
mod newton;

use barrier::{Barrier, Point};
use newton::Newton;

use crate::monitor::{Iterate, Monitor};
use crate::{Method, Result, Status, vector};

/// The share that a step takes of the way to the boundary.
const STEP_SHARE: f64 = 0.9;

/// A step this short means that rounding has put a point on the boundary.
const LEAST_STEP: f64 = 1e-14;

/// Past this many mean gaps of skew, a step only centres; the papers have no such step. With skew
/// the residual falls as √α instead of α, and rounding stops it near 1e-7.
const MOST_SKEW: f64 = 100.0;

/// From this tolerance up, the matrix-free method takes rough Newton steps. They cost a tenth as
/// much on a bed, but stall below a residual of about 1e-3.
const ROUGH_TOLERANCE: f64 = 1e-2;

/// The fall of the preconditioned residual that ends a linear solve, and a rough one.
const REDUCTION: f64 = 1e-3;
const ROUGH_REDUCTION: f64 = 1e-2;

/// A rough step adds this times the root of the relative gap to the diagonal of N, which redundant
/// contacts make singular. Only the Newton system has it, so the solution stays the same.
const ROUGH_REGULARISATION: f64 = 0.01;

pub(crate) fn run(monitor: &mut Monitor, mut iterate: Iterate) -> Result<Status> {
    let problem = monitor.problem;
    let count = problem.blocks().len();
    let barriers: Vec<_> = (problem.blocks().iter().zip(&monitor.masses))
        .map(|(block, &mass)| Barrier::new(block, mass))
        .collect();
    let cones = problem.sum(|i| barriers[i].cones() as f64).max(1.0);
    let settings = monitor.settings;
    let is_rough = settings.method == Method::Ipm && settings.tolerance >= ROUGH_TOLERANCE;
    let reduction = if is_rough { ROUGH_REDUCTION } else { REDUCTION };
    let mut newton = Newton::new(monitor, &barriers, iterate.carry.len())?;
    // Interior, but y is not yet Āx + r̄. The mismatch shrinks by 1 − θ in every step.
    let start = |barrier: &Barrier| barrier.start(monitor.free_speed);
    let mut points: Vec<_> = barriers.iter().map(start).collect();
    let mut directions = vec![Point::default(); count];
    let follow = |iterate: &mut Iterate, points: &[Point]| {
        vector::update(&mut iterate.impulses, |i, impulse| {
            *impulse = barriers[i].impulse(&points[i])
        });
        iterate.refresh(problem);
    };
    follow(&mut iterate, &points);
    let mean_gap = |points: &[Point]| problem.sum(|i| points[i].x.dot(points[i].y)) / cones;
    let first_gap = mean_gap(&points).max(f64::MIN_POSITIVE);
    let (mut sigma, mut theta, mut least_gap) = (0.5, 0.0, first_gap);
    loop {
        let gap = mean_gap(&points);
        let skew = problem.largest(|i| barriers[i].skew(&points[i]));
        sigma = match theta > 0.8 {
            _ if skew > MOST_SKEW * gap && sigma < 1.0 => 1.0,
            true => 0.1,
            false => 0.5,
        };
        let alpha = sigma * gap;

        least_gap = least_gap.min(gap);
        let regularisation =
            f64::from(is_rough) * ROUGH_REGULARISATION * (least_gap / first_gap).sqrt();

        // (Ā + P)Δx = αx⁻¹ − (Āx + r̄)
        vector::update(&mut newton.scalings, |i, scaling| {
            *scaling = barriers[i].scaling(&points[i]) + regularisation * barriers[i].mobility()
        });
        vector::update(&mut newton.residual, |i, side| {
            *side =
                barriers[i].target(&points[i], alpha) - barriers[i].scale() * iterate.velocities[i];
        });
        if !newton.precondition(problem)? {
            return Ok(monitor.explain_failure(&iterate));
        }
        match newton.solve(monitor, reduction) {
            Some(Status::NumericalFailure) => return Ok(monitor.explain_failure(&iterate)),
            Some(status) => return Ok(status),
            None => {}
        }
        vector::update(&mut directions, |i, direction| {
            *direction = barriers[i].direction(&points[i], alpha, newton.step[i]);
        });

        let haste = problem.largest(|i| barriers[i].inverse_step_limit(&points[i], &directions[i]));
        theta = (STEP_SHARE / haste).min(1.0);
        if theta < LEAST_STEP {
            return Ok(monitor.explain_failure(&iterate));
        }
        vector::update(&mut points, |i, point| {
            point.x += theta * directions[i].x;
            point.y += theta * directions[i].y;
        });
        follow(&mut iterate, &points);
        if let Some(status) = monitor.record(&iterate) {
            return Ok(status);
        }
    }
}
