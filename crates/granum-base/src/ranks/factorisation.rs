//! The contract with a sparse direct solver, which may span the ranks.

/// The row and the column of an entry of a symmetric matrix, from 0. The row is not the greater.
pub type EntryPlace = [u32; 2];

/// Prepares factorisations of symmetric positive definite matrices.
pub trait Factoriser: Sync {
    /// Collective: orders a matrix of this `size`, of which this rank has entries at these `places`.
    /// The entries of all ranks add up. An error says why the matrix is too large.
    fn analyse(&self, size: usize, places: &[EntryPlace])
    -> Result<Box<dyn Factorisation>, String>;
}

/// The factor of a matrix whose pattern stays the same.
pub trait Factorisation {
    /// Collective: takes a value for each of this rank's places, and says whether the matrix could
    /// be factorised. An error says why it is too large.
    fn factorise(&mut self, values: &[f64]) -> Result<bool, String>;

    /// Collective: replaces `side` by the solution for the sum of all ranks' right sides.
    fn solve(&mut self, side: &mut [f64]);
}
