//! A symmetric positive definite matrix of 3×3 blocks, and its factor.

use glam::{DMat3, DVec3};
use granum_base::ranks::{EntryPlace, Factorisation};

use crate::{Error, Problem, Result};

/// Shares by which the diagonal is raised, tried in turn. Near a solution the matrix is singular
/// to rounding, and that of a file may be slightly indefinite.
const SHIFTS: [f64; 6] = [0.0, 1e-14, 1e-12, 1e-9, 1e-6, 1e-3];

/// The rows that have a block in one column of the upper triangle, rising. The last is its own.
pub(super) type Column = Vec<usize>;

pub(super) struct BlockSystem {
    /// The block rows of the whole, on all peers.
    size: usize,
    /// Those of the problem, for errors.
    blocks: usize,
    factorisation: Box<dyn Factorisation>,
}

pub(super) fn too_large(blocks: usize, why: &str) -> Error {
    Error::too_large(
        format!("a problem of {blocks} blocks is too large for ipm-direct: {why}"),
        "use ipm or apgd, whose memory is linear in the contacts",
    )
}

/// The entries of a column of so many `blocks`, in the order in which they are stored: the number of
/// the block, and the row and the column within it.
fn entries(blocks: usize) -> impl Iterator<Item = [usize; 3]> {
    (0..3).flat_map(move |k| (0..3 * blocks - 2 + k).map(move |row| [row / 3, row % 3, k]))
}

impl BlockSystem {
    /// Collective: finds the pattern of the factor, which no iteration changes. The `columns` of
    /// all peers add up to a matrix of this `size`.
    pub fn new(problem: &dyn Problem, size: usize, columns: &[Column]) -> Result<Self> {
        let blocks = problem.sum(|_| 1.0) as usize;
        let factoriser = problem
            .peers()
            .factoriser()
            .ok_or_else(|| Error::new("these processes cannot share a factorisation", "use ipm"))?;
        if 3 * size > i32::MAX as usize {
            return Err(too_large(blocks, "it has over 2³¹ unknowns"));
        }
        let places = columns.iter().flat_map(|rows| {
            let place = |[n, l, k]: [usize; 3]| [3 * rows[n] + l, 3 * rows[rows.len() - 1] + k];
            entries(rows.len()).map(move |entry| place(entry).map(|index| index as u32))
        });
        let places: Vec<EntryPlace> = places.collect();
        let factorisation = factoriser.analyse(3 * size, &places);
        Ok(Self {
            size,
            blocks,
            factorisation: factorisation.map_err(|why| too_large(blocks, &why))?,
        })
    }

    /// Collective: takes the blocks of each column, and says whether they could be factorised.
    pub fn factorise(&mut self, columns: &[Vec<DMat3>]) -> Result<bool> {
        for shift in SHIFTS {
            let values = columns.iter().flat_map(|blocks| {
                entries(blocks.len()).map(move |[n, l, k]| {
                    let is_diagonal = n + 1 == blocks.len() && l == k;
                    blocks[n].col(k)[l] * (1.0 + f64::from(is_diagonal) * shift)
                })
            });
            let outcome = self.factorisation.factorise(&Vec::from_iter(values));
            if outcome.map_err(|why| too_large(self.blocks, &why))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Collective: solves for the sum of all peers' `sides`, which lie in these block `rows`, and
    /// leaves the solution there.
    pub fn solve(&mut self, rows: impl Iterator<Item = usize> + Clone, sides: &mut [DVec3]) {
        let mut whole = vec![[0.0; 3]; self.size];
        for (row, side) in rows.clone().zip(&*sides) {
            whole[row] = side.to_array();
        }
        self.factorisation.solve(whole.as_flattened_mut());
        for (row, side) in rows.zip(sides) {
            *side = whole[row].into();
        }
    }
}
