//! Records the kernels of a step, runs them, and lets the device go on when it waits.

mod backup;
mod batch;
mod forecast;
mod recorder;
mod shape_pairs;
pub mod stages;
mod watch;

pub use backup::take_back_step;
pub use batch::{resume, run_round};
pub use forecast::Forecast;
pub use recorder::submit;
pub use shape_pairs::take_over_body_contacts;
pub use watch::{run_phase_watched, run_watched, take_snapshot};
