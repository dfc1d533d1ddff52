//! Sums and maxima over the processes that share a problem.

use glam::DVec3;

/// The processes that hold a problem's blocks. All must make the same calls.
pub trait Peers: Sync {
    /// The sum of each one's `value`, with the same bits for all.
    fn sum(&self, value: f64) -> f64;

    /// The largest, and NaN if any is.
    fn largest(&self, value: f64) -> f64;

    /// Replaces the two vectors of each shared body by their sums over all who hold it.
    fn sum_bodies(&self, bodies: &mut [[DVec3; 2]]);
}

/// The peers of a problem that is whole.
#[derive(Clone, Copy, Debug)]
pub struct Alone;

impl Peers for Alone {
    fn sum(&self, value: f64) -> f64 {
        value
    }

    fn largest(&self, value: f64) -> f64 {
        value
    }

    fn sum_bodies(&self, _bodies: &mut [[DVec3; 2]]) {}
}
