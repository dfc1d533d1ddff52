//! Solves with Ā + P by factorising a matrix over the bodies, for a problem whose N is ZᵀZ.
//!
//! With A = SZᵀ, and Q for P plus the compliances, Woodbury's identity gives
//! (AAᵀ + Q)⁻¹ = Q⁻¹ − Q⁻¹AK⁻¹AᵀQ⁻¹, where K = I + AᵀQ⁻¹A. K is smaller and far sparser than N,
//! however many contacts a body has. It is also a sum over the blocks, so peers can each give a part.

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use super::barrier::Barrier;
use super::block_system::{BlockSystem, Column};
use crate::peers::shares_of_nodes;
use crate::small::definite_inverse;
use crate::{BlockMatrix, Problem, Result, vector};

/// Q gets this share of each block's mobility. P of a contact that sticks falls towards zero, and K
/// would lose its identity to rounding. Conjugate gradients mend the difference.
const REGULARISATION: f64 = 1e-10;
/// The most that the eigenvalues of a block of Q may differ. Those of a sliding contact part without
/// bound, and rounding would leave the inverse indefinite.
const MOST_CONDITION: f64 = 1e12;

pub(super) struct BodySpace<'a> {
    /// Zᵀ and Z.
    by_block: &'a BlockMatrix,
    by_node: BlockMatrix,
    /// For each block, S and what Q has besides P.
    constants: Vec<[DVec3; 2]>,
    /// The blocks of Q⁻¹.
    inverses: Vec<DMat3>,
    /// For each node, its number among those of all peers, and this one's share of its identity.
    numbers: Vec<usize>,
    shares: Vec<f64>,
    /// The pattern of K for each node, by those numbers.
    columns: Vec<Column>,
    system: BlockSystem,
}

impl<'a> BodySpace<'a> {
    /// Collective. `by_block` is the factor of the `problem`, over so many `nodes`.
    pub fn new(
        problem: &dyn Problem,
        (by_block, nodes): (&'a BlockMatrix, usize),
        barriers: &[Barrier],
    ) -> Result<Self> {
        let (bodies, all_bodies) = problem.peers().number_bodies(nodes.div_ceil(2));
        let numbers = Vec::from_iter(bodies.iter().flat_map(|body| [2 * body, 2 * body + 1]));
        let by_node = by_block.transposed(numbers.len());
        let column = |node: usize| {
            let near = by_node.row(node).flat_map(|(block, _)| by_block.row(block));
            let rows = near.map(|(other, _)| numbers[other]).chain([numbers[node]]);
            let mut rows: Column = rows.filter(|&row| row <= numbers[node]).collect();
            rows.sort_unstable();
            rows.dedup();
            rows
        };
        let columns: Vec<Column> = (0..numbers.len()).into_par_iter().map(column).collect();
        let constants = barriers
            .iter()
            .zip(problem.blocks())
            .map(|(barrier, block)| {
                let compliance = block.compliance() * barrier.scale() * DVec3::X;
                let added = compliance + REGULARISATION * barrier.mobility().diagonal();
                [barrier.scale(), added]
            });
        Ok(Self {
            system: BlockSystem::new(problem, 2 * all_bodies, &columns)?,
            by_block,
            by_node,
            constants: constants.collect(),
            inverses: vec![DMat3::ZERO; barriers.len()],
            shares: shares_of_nodes(problem.peers(), numbers.len()),
            numbers,
            columns,
        })
    }

    /// Collective: says whether K could be factorised, with these blocks of P.
    pub fn factorise(&mut self, scalings: &[DMat3]) -> Result<bool> {
        let (by_block, by_node, constants) = (self.by_block, &self.by_node, &self.constants);
        vector::update(&mut self.inverses, |i, inverse| {
            let floor = scalings[i].diagonal().max_element() / MOST_CONDITION;
            *inverse =
                definite_inverse(scalings[i] + DMat3::from_diagonal(constants[i][1] + floor));
        });
        let (inverses, numbers, shares) = (&self.inverses, &self.numbers, &self.shares);
        let columns = self.columns.par_iter().enumerate().map(|(node, rows)| {
            let mut sums = vec![DMat3::ZERO; rows.len()];
            sums[rows.len() - 1] = shares[node] * DMat3::IDENTITY;
            for (block, own) in by_node.row(node) {
                let scale = DMat3::from_diagonal(constants[block][0]);
                let weighted = scale * inverses[block] * scale * own.transpose();
                for (other, part) in by_block.row(block) {
                    if let Ok(place) = rows.binary_search(&numbers[other]) {
                        sums[place] += part.transpose() * weighted;
                    }
                }
            }
            sums
        });
        let columns: Vec<_> = columns.collect();
        self.system.factorise(&columns)
    }

    /// Collective.
    pub fn solve(&mut self, side: &[DVec3], solution: &mut [DVec3]) {
        let (by_block, constants, inverses) = (self.by_block, &self.constants, &self.inverses);
        vector::update(solution, |i, value| {
            *value = constants[i][0] * (inverses[i] * side[i]);
        });
        let mut nodes = vec![DVec3::ZERO; self.numbers.len()];
        self.by_node.multiply(solution, &mut nodes);
        self.system.solve(self.numbers.iter().copied(), &mut nodes);
        vector::update(solution, |i, value| {
            *value = inverses[i] * (side[i] - constants[i][0] * by_block.row_times(i, &nodes));
        });
    }
}
