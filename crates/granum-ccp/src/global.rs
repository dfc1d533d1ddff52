//! A problem given by a mass matrix and a Jacobian: the global form of FCLIB.

use std::ops::Range;

use glam::DVec3;

use crate::problem::{checked_velocities, is_row};
use crate::{Block, BlockMatrix, Entry, Error, FactoredProblem, Result};

/// The widest diagonal block of M that is factorised. A rigid body has 6.
const WIDEST_MASS_BLOCK: usize = 48;

/// The problem Mv = Hγ + f, u = Hᵀv + w.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GlobalForm {
    /// M: block diagonal, symmetric and positive definite, with both triangles given.
    pub mass: Vec<Entry>,
    /// f, one number a degree of freedom.
    pub momenta: Vec<f64>,
    /// The kinds of the blocks.
    pub blocks: Vec<Block>,
    /// H: a row for each degree of freedom, and column 3i + k for row k of block i.
    pub jacobian: Vec<Entry>,
    /// w, one element a block.
    pub offsets: Vec<DVec3>,
}

impl GlobalForm {
    /// Checks the problem and eliminates v: with M = CCᵀ, Z = C⁻¹H and r = ZᵀC⁻¹f + w.
    pub fn factored(&self) -> Result<FactoredProblem> {
        let mut free = checked_velocities(&self.blocks, self.offsets.clone())?;
        self.check_entries()?;
        let (mut mass, mut jacobian) = (self.mass.clone(), self.jacobian.clone());
        mass.sort_by_key(|entry| entry.row);
        jacobian.sort_by_key(|entry| entry.row);
        let mut transposed = Vec::with_capacity(jacobian.len());
        for range in self.mass_blocks()? {
            let factor = Factor::new(range.clone(), in_rows(&mass, &range))?;
            let momenta = factor.divide(self.momenta[range.clone()].to_vec());
            let entries = in_rows(&jacobian, &range);
            let mut by_column = entries.to_vec();
            by_column.sort_by_key(|entry| entry.column);
            for run in by_column.chunk_by(|a, b| a.column == b.column) {
                let (row, mut dense) = (run[0].column, vec![0.0; range.len()]);
                for entry in run {
                    dense[entry.row - range.start] += entry.value;
                }
                let divided = range.clone().zip(factor.divide(dense));
                for ((column, value), momentum) in divided.zip(&momenta) {
                    free[row / 3][row % 3] += value * momentum;
                    if value != 0.0 {
                        transposed.push(Entry { row, column, value });
                    }
                }
            }
        }
        let by_block = BlockMatrix::from_entries(self.blocks.len(), transposed);
        let nodes = self.momenta.len().div_ceil(3);
        FactoredProblem::new(self.blocks.clone(), by_block, nodes, free)
    }

    fn check_entries(&self) -> Result<()> {
        let (freedoms, blocks) = (self.momenta.len(), self.blocks.len());
        let is_sound = |entry: &Entry| entry.row < freedoms && entry.value.is_finite();
        let fits_mass = |entry: &Entry| is_sound(entry) && entry.column < freedoms;
        let fits_jacobian = |entry: &Entry| is_sound(entry) && is_row(&self.blocks, entry.column);
        let in_mass = self.mass.iter().find(|entry| !fits_mass(entry));
        let in_jacobian = self.jacobian.iter().find(|entry| !fits_jacobian(entry));
        for (name, found) in [("mass matrix", in_mass), ("Jacobian", in_jacobian)] {
            if let Some(Entry { row, column, value }) = found {
                return Err(Error::new(
                    format!("the {name} has {value} at row {row}, column {column}"),
                    format!(
                        "entries must be finite and fit {freedoms} degrees of freedom and {blocks} blocks"
                    ),
                ));
            }
        }
        Ok(())
    }

    /// The finest cut of the degrees of freedom that no entry of M crosses.
    fn mass_blocks(&self) -> Result<Vec<Range<usize>>> {
        let mut reach: Vec<usize> = (0..self.momenta.len()).collect();
        for entry in self.mass.iter().filter(|entry| entry.value != 0.0) {
            let first = entry.row.min(entry.column);
            reach[first] = reach[first].max(entry.row.max(entry.column));
        }
        let (mut ranges, mut start, mut last) = (Vec::new(), 0, 0);
        for (index, reached) in reach.into_iter().enumerate() {
            last = last.max(reached);
            if last - start >= WIDEST_MASS_BLOCK {
                return Err(Error::new(
                    format!(
                        "the mass matrix couples the degrees of freedom from {start} to {last}"
                    ),
                    format!(
                        "it must be block diagonal with blocks of at most {WIDEST_MASS_BLOCK}; give any other problem in local form"
                    ),
                ));
            }
            if last == index {
                ranges.push(start..index + 1);
                start = index + 1;
            }
        }
        Ok(ranges)
    }
}

/// Those of `entries`, which are sorted by row, that lie in `rows`.
fn in_rows<'a>(entries: &'a [Entry], rows: &Range<usize>) -> &'a [Entry] {
    let before = |row| entries.partition_point(|entry| entry.row < row);
    &entries[before(rows.start)..before(rows.end)]
}

/// The Cholesky factor C of one diagonal block of M, by rows.
struct Factor(Vec<Vec<f64>>);

impl Factor {
    fn new(range: Range<usize>, entries: &[Entry]) -> Result<Self> {
        let mut dense = vec![vec![0.0; range.len()]; range.len()];
        for entry in entries.iter().filter(|entry| entry.value != 0.0) {
            dense[entry.row - range.start][entry.column - range.start] += entry.value;
        }
        let mut factor = Self(Vec::new());
        for (i, given) in dense.iter().enumerate() {
            let mut row = factor.divide(given[..i].to_vec());
            let pivot = given[i] - row.iter().map(|value| value * value).sum::<f64>();
            let is_symmetric = (0..i)
                .all(|j| (given[j] - dense[j][i]).abs() <= 1e-6 * (given[i] * dense[j][j]).sqrt());
            if !(pivot > 0.0 && is_symmetric) {
                return Err(Error::new(
                    format!(
                        "the mass matrix is not symmetric and positive definite at row {}, whose diagonal entry is {}",
                        range.start + i,
                        given[i]
                    ),
                    "give both triangles, and a positive mass to every degree of freedom",
                ));
            }
            row.push(pivot.sqrt());
            factor.0.push(row);
        }
        Ok(factor)
    }

    /// C⁻¹ times `vector`, by forward substitution.
    fn divide(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for (i, row) in self.0.iter().enumerate() {
            let known: f64 = row.iter().zip(&vector[..i]).map(|(a, b)| a * b).sum();
            vector[i] = (vector[i] - known) / row[i];
        }
        vector
    }
}
