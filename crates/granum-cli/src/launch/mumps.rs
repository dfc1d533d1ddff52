//! The factorisation of `ipm-direct` across ranks, by MUMPS of Amestoy, Duff, L'Excellent and Koster.
#![allow(unsafe_code, reason = "MUMPS is a C library")]

use std::ffi::c_void;

use granum_base::Ranks;
use granum_base::ranks::{EntryPlace, Factorisation, Factoriser};

/// The codes of a matrix that is singular, or not positive definite.
const NOT_DEFINITE: [i32; 2] = [-10, -40];

// These are in `mumps.c`.
unsafe extern "C" {
    safe fn granum_mumps_start() -> *mut c_void;
    fn granum_mumps_analyse(
        solver: *mut c_void,
        size: i32,
        entries: i64,
        rows: *const i32,
        columns: *const i32,
    ) -> i32;
    fn granum_mumps_factorise(solver: *mut c_void, values: *const f64) -> i32;
    fn granum_mumps_solve(solver: *mut c_void, side: *mut f64) -> i32;
    fn granum_mumps_end(solver: *mut c_void);
}

/// It spans all ranks that MPI has started.
pub(super) struct Mumps;

struct Factor {
    solver: *mut c_void,
    ranks: Ranks,
    size: usize,
    /// The rows and the columns of this rank's entries, from 1. The solver points into them.
    indices: [Vec<i32>; 2],
}

fn checked(code: i32) -> Result<(), String> {
    match code {
        0.. => Ok(()),
        _ => Err(format!("MUMPS ended with its error {code}")),
    }
}

impl Factoriser for Mumps {
    fn analyse(
        &self,
        size: usize,
        places: &[EntryPlace],
    ) -> Result<Box<dyn Factorisation>, String> {
        let factor = Factor {
            solver: granum_mumps_start(),
            ranks: crate::ranks::current(),
            size,
            indices: [0, 1].map(|n| places.iter().map(|place| place[n] as i32 + 1).collect()),
        };
        let [rows, columns] = factor.indices.each_ref().map(Vec::as_ptr);
        let (size, entries) = (size as i32, places.len() as i64);
        // SAFETY: both lists have that many entries, are only read, and outlive the solver.
        checked(unsafe { granum_mumps_analyse(factor.solver, size, entries, rows, columns) })?;
        Ok(Box::new(factor))
    }
}

impl Factorisation for Factor {
    fn factorise(&mut self, values: &[f64]) -> Result<bool, String> {
        assert_eq!(values.len(), self.indices[0].len());
        // SAFETY: there is a value for each entry. They are only read, and only during the call.
        match unsafe { granum_mumps_factorise(self.solver, values.as_ptr()) } {
            code if NOT_DEFINITE.contains(&code) => Ok(false),
            code => checked(code).map(|()| true),
        }
    }

    fn solve(&mut self, side: &mut [f64]) {
        assert_eq!(side.len(), self.size);
        self.ranks.sum_each(side);
        // SAFETY: it has a number for each row, and is used only during the call.
        let code = unsafe { granum_mumps_solve(self.solver, side.as_mut_ptr()) };
        match checked(code) {
            Ok(()) if self.ranks.is_first() => {}
            Ok(()) => side.fill(0.0),
            // The caller then ends with a numerical failure.
            Err(_) => side.fill(f64::NAN),
        }
        self.ranks.sum_each(side);
    }
}

impl Drop for Factor {
    fn drop(&mut self) {
        // After a panic the other ranks would never join this call.
        if !std::thread::panicking() {
            // SAFETY: the solver was started, and nothing uses it after this.
            unsafe { granum_mumps_end(self.solver) }
        }
    }
}
