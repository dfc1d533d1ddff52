//! Proving from the drift of the impulses that a problem has no solution (Farkas's lemma).
//!
//! If impulses may grow without end along a ray d, then a solution γ has dᵀ(Nγ + r) ≥ 0. So
//! whenever rᵀd < 0, the inequality of Cauchy and Schwarz gives γᵀNγ ≥ (rᵀd)² / dᵀNd.

use glam::DVec3;

use crate::block::Set;
use crate::{Order, Problem, Settings, vector};

/// A problem is infeasible once any solution is shown to need this many times the energy that the
/// rows ask for one by one. A feasible problem needs about its ratio of masses.
const IMPOSSIBLE_ENERGY: f64 = 1e12;

/// From this many times on, a ray is worth polishing.
const SUSPICIOUS_ENERGY: f64 = 1e3;

/// A block whose drift is under this share of the largest is probably no part of a contradiction.
const BYSTANDER_SHARE: f64 = 0.01;

/// A conflict between rows below this share of the speed scale may be rounding.
const LEAST_CONFLICT: f64 = 1e-9;

/// A problem with the masses and the speed by which its solver measures it.
pub(crate) struct ScaledProblem<'a> {
    pub problem: &'a dyn Problem,
    pub settings: &'a Settings,
    /// Each block's effective mass.
    pub masses: &'a [f64],
    pub speed: f64,
}

/// Whether the drift `ray`, polished by this many `sweeps` if it is suspicious, is such a proof.
pub(crate) fn is_proved(scaled: &ScaledProblem, mut ray: Vec<DVec3>, sweeps: usize) -> bool {
    vector::update(&mut ray, |i, ray| {
        *ray = directions(scaled, i).project(*ray)
    });
    let mut carry = Vec::new();
    let energy = least_energy(scaled, &ray, &mut carry);
    if sweeps == 0 || !(SUSPICIOUS_ENERGY..IMPOSSIBLE_ENERGY).contains(&energy) {
        return energy >= IMPOSSIBLE_ENERGY;
    }
    // Bystanders can take far longer to come to rest than the rows at fault take to prove it.
    let cuts = [0.0, BYSTANDER_SHARE];
    cuts.into_iter().any(|share| {
        polish(scaled, &mut ray, share, sweeps);
        least_energy(scaled, &ray, &mut carry) >= IMPOSSIBLE_ENERGY
    })
}

/// Momentum shakes the bodies as it drifts. Sweeps that lower dᵀNd leave only the drift. Blocks
/// with less than this `share` of the largest are held at zero.
fn polish(scaled: &ScaledProblem, ray: &mut [DVec3], share: f64, sweeps: usize) {
    let problem = scaled.problem;
    let (blocks, free) = (problem.blocks(), problem.free_velocities());
    let least = share * problem.largest(|i| ray[i].length());
    let takes_part: Vec<bool> = ray.iter().map(|block| block.length() >= least).collect();
    let mut carry = Vec::new();
    problem.apply(ray, &mut carry, &mut vec![DVec3::ZERO; ray.len()]);
    for _ in 0..sweeps {
        problem.sweep(Order::Forward, ray, &mut carry, &mut |i, ray, velocity| {
            let step = scaled.masses[i] / blocks[i].rows() as f64;
            let next = directions(scaled, i).project(ray - step * (velocity - free[i]));
            f64::from(takes_part[i]) * next
        });
    }
}

/// The directions in which a block's impulse may grow without end.
fn directions(scaled: &ScaledProblem, block: usize) -> Set {
    let endless = |bound: f64| if bound.is_finite() { 0.0 } else { bound };
    match scaled.problem.blocks()[block].set() {
        Set::Interval { low, high } => Set::Interval {
            low: endless(low),
            high: endless(high),
        },
        Set::Cylinder { half_length, .. } => Set::Cylinder {
            half_length: endless(half_length),
            radius: 0.0,
        },
        // Coulomb's law asks only that the normal velocity is not negative.
        Set::Cone { .. } if scaled.settings.coulomb => Set::Cone { friction: 0.0 },
        cone => cone,
    }
}

/// The bound that `ray` puts on γᵀNγ, over the energy that the rows ask for one by one.
fn least_energy(scaled: &ScaledProblem, ray: &[DVec3], carry: &mut Vec<DVec3>) -> f64 {
    let (problem, masses) = (scaled.problem, scaled.masses);
    let (blocks, free) = (problem.blocks(), problem.free_velocities());
    let conflict = -problem.dot(ray, free);
    let length = problem.sum(|i| ray[i].abs().element_sum());
    if conflict <= scaled.settings.tolerance.max(LEAST_CONFLICT) * scaled.speed * length {
        return 0.0;
    }
    let mut product = vec![DVec3::ZERO; ray.len()];
    problem.apply(ray, carry, &mut product);
    let asked =
        problem.sum(|i| blocks[i].project(-masses[i] * free[i]).length_squared() / masses[i]);
    (conflict / asked) * (conflict / problem.dot(ray, &product).abs())
}
