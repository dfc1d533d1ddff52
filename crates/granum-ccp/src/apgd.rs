//! Accelerated projected gradient descent as De, Corona, Jayakumar and Veerapaneni give it:
//! Nesterov's momentum with a line search. The restart on the gradient is an addition.

use glam::DVec3;

use crate::monitor::{Iterate, Monitor};
use crate::{Problem, Status, vector};

pub(crate) fn run(monitor: &mut Monitor, mut iterate: Iterate) -> Status {
    let problem = monitor.problem;
    let blocks = problem.blocks();
    let stiffest = || problem.largest(|i| monitor.masses[i].recip());
    let mut lipschitz = first_lipschitz(problem).unwrap_or_else(stiffest);
    // Where no step meets any curvature, the estimate would otherwise shrink to zero.
    let least_lipschitz = f64::EPSILON * lipschitz;
    let mut theta: f64 = 1.0;
    let mut y = iterate.impulses.clone();
    let mut gradient = iterate.velocities.clone();
    let mut next = iterate.clone();
    loop {
        // The line search: with d = γ′ − y, double L until dᵀNd ≤ L dᵀd.
        loop {
            vector::update(&mut next.impulses, |i, impulse| {
                *impulse = blocks[i].project(y[i] - gradient[i] / lipschitz);
            });
            next.refresh(problem);
            monitor.inner_iterations += 1;
            let excess = problem.sum(|i| {
                let d = next.impulses[i] - y[i];
                d.dot(next.velocities[i] - gradient[i] - lipschitz * d)
            });
            if excess <= 0.0 {
                break;
            }
            lipschitz *= 2.0;
            if !lipschitz.is_normal() {
                return Status::NumericalFailure;
            }
        }
        if let Some(status) = monitor.record(&next) {
            return status;
        }

        let mut next_theta = (theta * (theta * theta + 4.0).sqrt() - theta * theta) / 2.0;
        let mut beta = theta * (1.0 - theta) / (theta * theta + next_theta);
        if problem.sum(|i| gradient[i].dot(next.impulses[i] - iterate.impulses[i])) > 0.0 {
            (next_theta, beta) = (1.0, 0.0);
        }
        // The gradient is affine, so it extrapolates as y does and needs no product with N.
        extrapolate(&mut y, &iterate.impulses, &next.impulses, beta);
        extrapolate(&mut gradient, &iterate.velocities, &next.velocities, beta);
        std::mem::swap(&mut iterate, &mut next);
        theta = next_theta;
        lipschitz = (0.9 * lipschitz).max(least_lipschitz);
    }
}

fn extrapolate(ahead: &mut [DVec3], old: &[DVec3], new: &[DVec3], beta: f64) {
    vector::update(ahead, |i, value| *value = new[i] + beta * (new[i] - old[i]));
}

/// ‖N1‖/‖1‖, unless that is zero.
fn first_lipschitz(problem: &dyn Problem) -> Option<f64> {
    let ones: Vec<_> = problem.blocks().iter().map(|block| block.mask()).collect();
    let mut product = ones.clone();
    problem.apply(&ones, &mut Vec::new(), &mut product);
    Some((problem.dot(&product, &product) / problem.dot(&ones, &ones)).sqrt())
        .filter(|ratio| ratio.is_normal())
}
