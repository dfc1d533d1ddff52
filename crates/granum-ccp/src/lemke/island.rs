//! Blocks that act on each other, as one dense problem without its bilateral rows.
//!
//! Each block is scaled to unit mobility: its impulses are divided by the root of its effective
//! mass, and its velocities multiplied by it.

use glam::DVec3;

use crate::block::Set;
use crate::{BlockMatrix, Problem};

/// A bilateral row is redundant if the others leave it less than this share of its mobility.
const REDUNDANT: f64 = 1e-11;

/// The sets of blocks that N connects, each in ascending order.
pub(super) fn groups(matrix: &BlockMatrix) -> Vec<Vec<usize>> {
    let (mut is_met, mut groups) = (vec![false; matrix.rows()], Vec::new());
    for seed in 0..matrix.rows() {
        let (mut group, mut waiting) = (Vec::new(), vec![seed]);
        while let Some(block) = waiting.pop() {
            if !std::mem::replace(&mut is_met[block], true) {
                group.push(block);
                waiting.extend(matrix.row(block).map(|(column, _)| column));
            }
        }
        group.sort_unstable();
        groups.extend((!group.is_empty()).then_some(group));
    }
    groups
}

/// One block of an island.
pub(super) struct Member {
    /// Its number in the problem.
    block: usize,
    /// Its rows in the island.
    pub rows: std::ops::Range<usize>,
    /// Of its scaled impulses.
    pub set: Set,
    /// The root of its effective mass.
    pub root: f64,
}

impl Member {
    pub fn is_bilateral(&self) -> bool {
        matches!(self.set, Set::Interval { low, high } if low.is_infinite() && high.is_infinite())
    }
}

pub(super) struct Island {
    pub members: Vec<Member>,
    /// Each row of N, followed by its r.
    whole: Vec<Vec<f64>>,
    /// The same after Gaussian elimination of the bilateral rows: the Schur complement.
    pub reduced: Vec<Vec<f64>>,
    /// The rows that were eliminated, in that order. A redundant row is not, and gets no impulse.
    eliminated: Vec<usize>,
}

impl Island {
    pub fn new(problem: &dyn Problem, matrix: &BlockMatrix, group: &[usize]) -> Self {
        let mut size = 0;
        let members = group.iter().map(|&block| {
            let kind = problem.blocks()[block];
            let mobility = problem.diagonal(block).diagonal().element_sum() / kind.rows() as f64;
            let root = if mobility > 0.0 {
                mobility.powf(-0.5)
            } else {
                1.0
            };
            size += kind.rows();
            Member {
                block,
                rows: size - kind.rows()..size,
                set: match kind.set() {
                    Set::Interval { low, high } => Set::Interval {
                        low: low / root,
                        high: high / root,
                    },
                    cone => cone,
                },
                root,
            }
        });
        let members: Vec<Member> = members.collect();
        let mut whole = vec![vec![0.0; size + 1]; size];
        for own in &members {
            for (k, row) in whole[own.rows.clone()].iter_mut().enumerate() {
                row[size] = own.root * problem.free_velocities()[own.block][k];
                for (block, part) in matrix.row(own.block) {
                    let other = &members[group.partition_point(|&b| b < block)];
                    for (l, entry) in row[other.rows.clone()].iter_mut().enumerate() {
                        *entry = own.root * part.col(l)[k] * other.root;
                    }
                }
            }
        }
        let mut island = Self {
            members,
            reduced: whole.clone(),
            whole,
            eliminated: Vec::new(),
        };
        island.eliminate();
        island
    }

    pub fn size(&self) -> usize {
        self.whole.len()
    }

    pub fn bilateral(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_bilateral())
    }

    /// Takes the largest diagonal entry each time, so that the redundant rows are left to the end.
    fn eliminate(&mut self) {
        let mut waiting: Vec<usize> = self.bilateral().map(|member| member.rows.start).collect();
        let mut left: Vec<usize> = (0..self.size()).collect();
        let rows = &mut self.reduced;
        while let Some(pivot) = (waiting.iter().copied())
            .max_by(|&a, &b| rows[a][a].total_cmp(&rows[b][b]))
            .filter(|&row| rows[row][row] > REDUNDANT)
        {
            waiting.retain(|&row| row != pivot);
            left.retain(|&row| row != pivot);
            let own = rows[pivot].clone();
            for &row in &left {
                let factor = rows[row][pivot] / own[pivot];
                if factor != 0.0 {
                    (rows[row].iter_mut().zip(&own))
                        .for_each(|(entry, own)| *entry -= factor * own);
                }
            }
            self.eliminated.push(pivot);
        }
    }

    /// Fills in the bilateral rows' impulses, which are zero so far, from those of the other rows.
    pub fn substitute(&self, impulses: &mut [f64]) {
        for &row in self.eliminated.iter().rev() {
            impulses[row] = -velocity(&self.reduced[row], impulses) / self.reduced[row][row];
        }
    }

    /// Nγ + r, by the rows as they were given.
    pub fn velocities(&self, impulses: &[f64]) -> Vec<f64> {
        let rows = self.whole.iter();
        rows.map(|row| velocity(row, impulses)).collect()
    }

    /// Writes scaled impulses into the problem's vector.
    pub fn scatter(&self, scaled: &[f64], impulses: &mut [DVec3]) {
        for member in &self.members {
            for (k, impulse) in scaled[member.rows.clone()].iter().enumerate() {
                impulses[member.block][k] = member.root * impulse;
            }
        }
    }
}

/// That of a row which ends with its r.
pub(super) fn velocity(row: &[f64], impulses: &[f64]) -> f64 {
    let terms = row.iter().zip(impulses.iter().chain(&[1.0]));
    terms.map(|(entry, impulse)| entry * impulse).sum()
}
