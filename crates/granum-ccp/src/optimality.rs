//! De, Corona, Jayakumar and Veerapaneni's measure of error: by how much impulses and velocities
//! leave their cones, and are not complementary. Here it is made dimensionless.

use glam::{DVec3, Vec3Swizzles};

use crate::block::Set;
use crate::{Block, Problem};

/// The largest of the three residuals, for `impulses` that leave these `velocities`. Each block has
/// one of the effective `masses`, and speeds are divided by `speed`.
pub(crate) fn optimality_error(
    problem: &dyn Problem,
    [impulses, velocities]: [&[DVec3]; 2],
    masses: &[f64],
    speed: f64,
) -> f64 {
    let blocks = problem.blocks();
    let primal = problem.largest(|i| primal_excess(blocks[i], impulses[i]) / masses[i]);
    let dual = problem.largest(|i| dual_excess(blocks[i], velocities[i]));
    let gap = problem.sum(|i| gap(blocks[i], impulses[i], velocities[i]));
    let complementarity = gap.abs() / (problem.sum(|i| masses[i]) * speed);
    primal.max(dual).max(complementarity) / speed
}

fn primal_excess(block: Block, impulse: DVec3) -> f64 {
    match block.set() {
        Set::Cone { friction } => (impulse.yz().length() - friction * impulse.x).max(-impulse.x),
        Set::Interval { low, high } => (low - impulse.x).max(impulse.x - high),
        Set::Cylinder {
            half_length,
            radius,
        } => (impulse.x.abs() - half_length).max(impulse.yz().length() - radius),
    }
}

/// A velocity is wrong if it asks for an impulse that could still grow without end.
fn dual_excess(block: Block, velocity: DVec3) -> f64 {
    let asks = |bound: f64, speed: f64| if bound.is_finite() { 0.0 } else { speed };
    match block.set() {
        Set::Cone { friction } => friction * velocity.yz().length() - velocity.x,
        Set::Interval { low, high } => asks(high, -velocity.x).max(asks(low, velocity.x)),
        Set::Cylinder { half_length, .. } => asks(half_length, velocity.x.abs()),
    }
}

/// γᵀu, with a bounded impulse counted from the bound that its velocity drives it to.
fn gap(block: Block, impulse: DVec3, velocity: DVec3) -> f64 {
    let (low, high, radius) = match block.set() {
        Set::Cone { .. } => return impulse.dot(velocity),
        Set::Interval { low, high } => (low, high, 0.0),
        Set::Cylinder {
            half_length,
            radius,
        } => (-half_length, half_length, radius),
    };
    let bounds = if velocity.x > 0.0 {
        [low, high]
    } else {
        [high, low]
    };
    let bound = bounds.into_iter().find(|bound| bound.is_finite());
    let across = impulse.yz().dot(velocity.yz()) + radius * velocity.yz().length();
    across + bound.map_or(0.0, |bound| (impulse.x - bound) * velocity.x)
}
