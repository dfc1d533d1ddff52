//! The sparse Cholesky factorisation within one process. Only this module uses faer, whose generic
//! code is slow to compile.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::cholesky::{
    LltRef, SymbolicCholesky, SymmetricOrdering, factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{Conj, MatMut, Par, Side};
use granum_base::ranks::{EntryPlace, Factorisation, Factoriser};

/// The most numbers in the factor, which then takes 4 GB.
const MOST_FACTOR_ENTRIES: usize = 500_000_000;

/// It takes each place once, column by column and with rising rows.
pub(crate) struct LocalCholesky;

struct Cholesky {
    /// The upper triangle in compressed columns.
    starts: Vec<usize>,
    rows: Vec<usize>,
    symbolic: SymbolicCholesky<usize>,
    factor: Vec<f64>,
    scratch: MemBuffer,
}

/// The threads of the current pool.
fn threads() -> Par {
    match rayon::current_num_threads() {
        1 => Par::Seq,
        count => Par::rayon(count),
    }
}

impl Factoriser for LocalCholesky {
    fn analyse(
        &self,
        size: usize,
        places: &[EntryPlace],
    ) -> Result<Box<dyn Factorisation>, String> {
        let start = |column| places.partition_point(|place| (place[1] as usize) < column);
        let starts: Vec<usize> = (0..=size).map(start).collect();
        let rows: Vec<usize> = places.iter().map(|place| place[0] as usize).collect();
        let pattern = SymbolicSparseColMatRef::new_checked(size, size, &starts, None, &rows);
        let amd = SymmetricOrdering::Amd;
        let symbolic = factorize_symbolic_cholesky(pattern, Side::Upper, amd, Default::default())
            .map_err(|error| format!("ordering it failed with {error}"))?;
        let entries = symbolic.len_val();
        let no_room = || format!("its factor needs {:.1} GB", entries as f64 * 8e-9);
        let mut factor = Vec::new();
        if entries > MOST_FACTOR_ENTRIES || factor.try_reserve_exact(entries).is_err() {
            return Err(no_room());
        }
        factor.resize(entries, 0.0);
        let to_factorise =
            symbolic.factorize_numeric_llt_scratch::<f64>(threads(), Default::default());
        let to_solve = symbolic.solve_in_place_scratch::<f64>(1, Par::Seq);
        let scratch = MemBuffer::try_new(to_factorise.or(to_solve)).map_err(|_| no_room())?;
        Ok(Box::new(Cholesky {
            starts,
            rows,
            symbolic,
            factor,
            scratch,
        }))
    }
}

impl Factorisation for Cholesky {
    fn factorise(&mut self, values: &[f64]) -> Result<bool, String> {
        let size = self.starts.len() - 1;
        let pattern =
            SymbolicSparseColMatRef::new_checked(size, size, &self.starts, None, &self.rows);
        let result = self.symbolic.factorize_numeric_llt::<f64>(
            &mut self.factor,
            SparseColMatRef::new(pattern, values),
            Side::Upper,
            Default::default(),
            threads(),
            MemStack::new(&mut self.scratch),
            Default::default(),
        );
        Ok(result.is_ok())
    }

    fn solve(&mut self, side: &mut [f64]) {
        LltRef::new(&self.symbolic, &self.factor).solve_in_place_with_conj(
            Conj::No,
            MatMut::from_column_major_slice_mut(side, self.starts.len() - 1, 1),
            Par::Seq,
            MemStack::new(&mut self.scratch),
        );
    }
}
