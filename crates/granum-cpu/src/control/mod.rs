//! Step control: how long a step is, when a solve stops, and whether it is committed or redone.

mod attempt;
mod reports;
mod step_control;
mod stopping;

pub use attempt::{Attempt, Pass};
pub use reports::{GuardFindings, MotionTotals};
pub use step_control::StepControl;
pub use stopping::StoppingRule;
