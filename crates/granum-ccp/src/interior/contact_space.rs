//! Solves with Ā + P by factorising it. That serves a problem which is given as its matrix N.

use glam::{DMat3, DVec3};

use super::block_system::{BlockSystem, Column, too_large};
use crate::{Problem, Result};

/// The most 3×3 blocks of N, which then take about 1 GB.
const MOST_BLOCKS: usize = 12_000_000;

pub(super) struct ContactSpace {
    /// The blocks of Ā = SNS in each column of its upper triangle.
    columns: Vec<Vec<DMat3>>,
    system: BlockSystem,
}

impl ContactSpace {
    pub fn new(problem: &dyn Problem, scales: &[DVec3]) -> Result<Self> {
        let matrix = problem.assemble(MOST_BLOCKS).ok_or_else(|| {
            let why = format!("its matrix has over {MOST_BLOCKS} blocks");
            too_large(scales.len(), &why)
        })?;
        let scale = |i: usize| DMat3::from_diagonal(scales[i]);
        let column = |i: usize| -> (Column, Vec<DMat3>) {
            let upper = matrix.row(i).take_while(|&(j, _)| j <= i);
            (upper.map(|(j, block)| (j, scale(j) * block.transpose() * scale(i)))).unzip()
        };
        let (rows, columns): (Vec<_>, _) = (0..scales.len()).map(column).unzip();
        drop(matrix);
        let system = BlockSystem::new(problem, scales.len(), &rows)?;
        Ok(Self { columns, system })
    }

    /// Says whether Ā + P could be factorised, with these blocks of P.
    pub fn factorise(&mut self, scalings: &[DMat3]) -> Result<bool> {
        let mut columns = self.columns.clone();
        let diagonal = columns.iter_mut().filter_map(|blocks| blocks.last_mut());
        (diagonal.zip(scalings)).for_each(|(block, scaling)| *block += *scaling);
        self.system.factorise(&columns)
    }

    pub fn solve(&mut self, side: &[DVec3], solution: &mut [DVec3]) {
        solution.copy_from_slice(side);
        self.system.solve(0..side.len(), solution);
    }
}
