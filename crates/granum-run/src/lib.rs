//! A study over any [`World`](granum_engine::World): the run loop, its output folder, and the
//! benchmark scenes.

mod bookmark;
pub mod drum;
mod file_names;
pub mod flow;
mod folder;
mod frames;
mod keeper;
mod manifest;
mod outputs;
mod page;
mod problems;
mod recorder;
mod rows;
mod run;
mod schedule;
pub mod sedimentation;
pub mod settle;
pub mod silo;
pub mod solvers;
mod summary;

pub use frames::still::write_still;
pub use problems::{save_step, step_problem};
pub use recorder::Recorder;
pub use run::Run;
pub use summary::{Status, Summary};
