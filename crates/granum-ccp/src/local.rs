//! A problem given by its Delassus matrix: the local form of FCLIB.

use glam::{DMat3, DVec3};

use crate::problem::{check_diagonal, checked_velocities, is_row};
use crate::{Block, BlockMatrix, Entry, Error, Order, Problem, Result, Update};

/// A problem whose N is stored as a sparse matrix.
#[derive(Clone, Debug)]
pub struct MatrixProblem {
    blocks: Vec<Block>,
    matrix: BlockMatrix,
    free: Vec<DVec3>,
}

impl MatrixProblem {
    /// The problem u = Wγ + `free`, where row k of block i is row 3i + k of W. N is the symmetric
    /// part of W, since other codes write matrices that are not quite symmetric.
    pub fn new(blocks: Vec<Block>, entries: &[Entry], free: Vec<DVec3>) -> Result<Self> {
        let (free, count) = (checked_velocities(&blocks, free)?, blocks.len());
        let mut symmetric = Vec::with_capacity(2 * entries.len() + count);
        for &Entry { row, column, value } in entries {
            if !(is_row(&blocks, row) && is_row(&blocks, column) && value.is_finite()) {
                return Err(Error::new(
                    format!("the Delassus matrix has {value} at row {row}, column {column}"),
                    format!("entries must be finite and lie in the rows of the {count} blocks"),
                ));
            }
            let value = value / 2.0;
            for (row, column) in [(row, column), (column, row)] {
                symmetric.push(Entry { row, column, value });
            }
        }
        symmetric.extend(blocks.iter().enumerate().map(|(index, block)| Entry {
            row: 3 * index,
            column: 3 * index,
            value: block.compliance(),
        }));
        let matrix = BlockMatrix::from_entries(count, symmetric);
        let problem = Self {
            blocks,
            matrix,
            free,
        };
        check_diagonal(&problem)?;
        Ok(problem)
    }
}

impl Problem for MatrixProblem {
    fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    fn free_velocities(&self) -> &[DVec3] {
        &self.free
    }

    fn diagonal(&self, block: usize) -> DMat3 {
        let found = self.matrix.row(block).find(|&(column, _)| column == block);
        found.map_or(DMat3::ZERO, |(_, value)| *value)
    }

    fn apply(&self, impulses: &[DVec3], _: &mut Vec<DVec3>, product: &mut [DVec3]) {
        self.matrix.multiply(impulses, product);
    }

    fn sweep(&self, order: Order, impulses: &mut [DVec3], _: &mut [DVec3], update: &mut Update) {
        for i in order.indices(self.blocks.len()) {
            let velocity = self.matrix.row_times(i, impulses) + self.free[i];
            impulses[i] = update(i, impulses[i], velocity);
        }
    }

    fn assemble(&self, limit: usize) -> Option<BlockMatrix> {
        (self.matrix.stored() <= limit).then(|| self.matrix.clone())
    }
}
