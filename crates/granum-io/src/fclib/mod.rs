//! FCLIB: frictional contact problems in HDF5 (Acary, Brémond, Koziara and Pérignon, INRIA RT-0444).
//!
//! | Form | Group | Problem |
//! |---|---|---|
//! | local | `fclib_local` | u = Wr + Vλ + q, and Vᵀr + Rλ + s = 0 |
//! | global | `fclib_global` | Mv = Hr + Gλ + f, u = Hᵀv + w, and Gᵀv + b = 0 |
//!
//! The bilateral rows λ are optional. The format has no bounds or compliance for them, so a file
//! that needs these has a group `granum` with the vectors `lower`, `upper` and `compliance`.

mod matrix;
mod read;
mod source;
mod write;

pub use read::{read, refusal};
pub use write::write;
