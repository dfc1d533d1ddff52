//! The sparse Cholesky factor of Ā + P. Only this module uses faer, whose generic code is slow to
//! compile. It runs on one thread, so that its bits cannot depend on their number.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::cholesky::{
    LltRef, SymbolicCholesky, SymmetricOrdering, factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{Conj, MatMut, Par, Side};
use glam::{DMat3, DVec3};

use crate::{Error, Problem, Result};

/// The most 3×3 blocks of N, which then take about 1 GB.
const MOST_BLOCKS: usize = 12_000_000;

/// The most numbers in the factor, which then takes 4 GB.
const MOST_FACTOR_ENTRIES: usize = 500_000_000;

/// Shares by which the diagonal is raised, tried in turn. Near a solution the matrix is singular
/// to rounding, and that of a file may be slightly indefinite.
const SHIFTS: [f64; 6] = [0.0, 1e-14, 1e-12, 1e-9, 1e-6, 1e-3];

pub(super) struct Cholesky {
    /// The upper triangle of Ā in compressed columns. Each column ends in its diagonal block.
    starts: Vec<usize>,
    rows: Vec<usize>,
    values: Vec<f64>,
    symbolic: SymbolicCholesky<usize>,
    factor: Vec<f64>,
    scratch: MemBuffer,
}

impl Cholesky {
    /// Assembles Ā = SNS and finds the pattern of its factor, which no iteration changes.
    pub fn new(problem: &dyn Problem, scales: &[DVec3]) -> Result<Self> {
        let too_large = |why: String| {
            let blocks = scales.len();
            Error::new(
                format!("a problem of {blocks} blocks is too large for ipm-direct: {why}"),
                "use ipm or apgd, whose memory is linear in the contacts",
            )
        };
        let matrix = problem
            .assemble(MOST_BLOCKS)
            .ok_or_else(|| too_large(format!("its matrix has over {MOST_BLOCKS} blocks")))?;
        let size = 3 * scales.len();
        let (mut starts, mut rows, mut values) = (vec![0], Vec::new(), Vec::new());
        for column in 0..size {
            let (i, k) = (column / 3, column % 3);
            for (j, block) in matrix.row(i).take_while(|&(j, _)| j <= i) {
                let entries = scales[i][k] * block.row(k) * scales[j];
                for l in (0..3).filter(|&l| if j == i { l <= k } else { entries[l] != 0.0 }) {
                    rows.push(3 * j + l);
                    values.push(entries[l]);
                }
            }
            starts.push(rows.len());
        }
        drop(matrix);

        let pattern = SymbolicSparseColMatRef::new_checked(size, size, &starts, None, &rows);
        let amd = SymmetricOrdering::Amd;
        let symbolic = factorize_symbolic_cholesky(pattern, Side::Upper, amd, Default::default())
            .map_err(|error| too_large(format!("ordering it failed with {error}")))?;
        let entries = symbolic.len_val();
        let no_room = || too_large(format!("its factor needs {:.1} GB", entries as f64 * 8e-9));
        let mut factor = Vec::new();
        if entries > MOST_FACTOR_ENTRIES || factor.try_reserve_exact(entries).is_err() {
            return Err(no_room());
        }
        factor.resize(entries, 0.0);
        let to_factorise =
            symbolic.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default());
        let to_solve = symbolic.solve_in_place_scratch::<f64>(1, Par::Seq);
        let scratch = MemBuffer::try_new(to_factorise.or(to_solve)).map_err(|_| no_room())?;
        Ok(Self {
            starts,
            rows,
            values,
            symbolic,
            factor,
            scratch,
        })
    }

    /// Factorises Ā + P, and says whether that worked.
    pub fn factorise(&mut self, scalings: &[DMat3]) -> bool {
        let size = 3 * scalings.len();
        let pattern =
            SymbolicSparseColMatRef::new_checked(size, size, &self.starts, None, &self.rows);
        SHIFTS.into_iter().any(|shift| {
            let mut values = self.values.clone();
            for (column, &end) in self.starts[1..].iter().enumerate() {
                let k = column % 3;
                let added = scalings[column / 3].col(k).to_array();
                for (value, added) in values[end - 1 - k..end].iter_mut().zip(added) {
                    *value += added;
                }
                values[end - 1] *= 1.0 + shift;
            }
            let result = self.symbolic.factorize_numeric_llt::<f64>(
                &mut self.factor,
                SparseColMatRef::new(pattern, &values),
                Side::Upper,
                Default::default(),
                Par::Seq,
                MemStack::new(&mut self.scratch),
                Default::default(),
            );
            result.is_ok()
        })
    }

    pub fn solve(&mut self, side: &[DVec3], solution: &mut [DVec3]) {
        let mut flat: Vec<f64> = side.iter().flat_map(DVec3::to_array).collect();
        LltRef::new(&self.symbolic, &self.factor).solve_in_place_with_conj(
            Conj::No,
            MatMut::from_column_major_slice_mut(&mut flat, 3 * side.len(), 1),
            Par::Seq,
            MemStack::new(&mut self.scratch),
        );
        for (value, numbers) in solution.iter_mut().zip(flat.chunks_exact(3)) {
            *value = DVec3::from_slice(numbers);
        }
    }
}
