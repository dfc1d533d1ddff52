//! Running any [`World`](granum_engine::World): the run loop, its output folder, and the
//! benchmark scenes.

mod checkpoint_writer;
mod closing;
pub mod column;
pub mod drum;
mod file_names;
pub mod flow;
mod folder;
mod frames;
mod grain_logs;
pub mod hulls;
mod manifest;
mod means;
mod outputs;
mod problems;
mod recorder;
mod rows;
mod run;
mod run_state;
mod schedule;
pub mod sedimentation;
pub mod settle;
pub mod silo;
pub mod solvers;
mod summary;
mod tables;

pub use closing::save_maps;
pub use frames::write_single_frame;
pub use grain_logs::loggers;
pub use means::Mean;
pub use problems::{save_step, step_problem};
pub use recorder::Recorder;
pub use run::{Ending, Run};
pub use summary::{Status, Summary};
pub use tables::{passage_table, probe_table, wall_tables};
