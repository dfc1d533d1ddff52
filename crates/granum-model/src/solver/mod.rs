//! The settings of the solver.

pub mod checks;
pub mod method;
pub mod settings;
