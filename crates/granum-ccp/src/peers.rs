//! Sums and maxima over the processes that share a problem.

use glam::DVec3;
use granum_base::ranks::Factoriser;

use crate::cholesky::LocalCholesky;

/// The processes that hold a problem's blocks. All must make the same calls.
pub trait Peers: Sync {
    /// The sum of each one's `value`, with the same bits for all.
    fn sum(&self, value: f64) -> f64;

    /// The largest, and NaN if any is.
    fn largest(&self, value: f64) -> f64;

    /// Replaces the two vectors of each shared body by their sums over all who hold it.
    fn sum_bodies(&self, bodies: &mut [[DVec3; 2]]);

    /// Numbers the bodies of all from 0, each once. Returns the numbers of this one's `count`
    /// bodies, and how many there are in all.
    fn number_bodies(&self, count: usize) -> (Vec<usize>, usize);

    /// The solver for a matrix of which each has a part, if they have one.
    fn factoriser(&self) -> Option<&dyn Factoriser>;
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

    fn number_bodies(&self, count: usize) -> (Vec<usize>, usize) {
        ((0..count).collect(), count)
    }

    fn factoriser(&self) -> Option<&dyn Factoriser> {
        Some(&LocalCholesky)
    }
}

/// For each of so many `nodes`, one over the number of `peers` that hold it.
pub(crate) fn shares_of_nodes(peers: &dyn Peers, nodes: usize) -> Vec<f64> {
    let mut holders = vec![DVec3::ONE; nodes];
    peers.sum_bodies(holders.as_chunks_mut().0);
    holders.iter().map(|count| count.x.recip()).collect()
}
