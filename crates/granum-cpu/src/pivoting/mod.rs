//! The method `lemke`: the time stepping of Stewart and Trinkle, in f64, for small scenes.
//!
//! `stepper` chooses and commits a step. `scheme` is the paper's loop of trial poses and solves,
//! `contacts` finds the geometry at one such pose, `rows` and `joints` state the problem there, and
//! `system` has `granum_ccp` solve it.

mod checkpoint;
mod contacts;
mod joints;
mod mechanism;
mod movers;
mod record;
mod rows;
mod scheme;
mod stepper;
mod system;

pub use stepper::PivotingStepper;
