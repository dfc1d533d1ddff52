//! An attempt as a problem of general rows, solved by one of the published methods of `granum-ccp`.
//!
//! Normals, biases, friction, free motions and warm starts are read from what `build_contacts` and
//! `build_links` made, so every kind of pass goes through unchanged. Only impulses come back:
//! `warm_start` turns them into motions, and the guard judges those as it does the sweeps'.

mod iterate;
mod outcome;
mod problem;
mod shared_bodies;
mod step_problem;

pub use iterate::{problem_in_si, settings_of, solve};
