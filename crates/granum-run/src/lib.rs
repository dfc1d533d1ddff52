//! A study over any [`World`](granum_model::World): the run loop, its output folder, and the
//! benchmark scenes.

mod folder;
mod run;
mod schedule;
pub mod settle;
mod summary;

pub use run::Run;
pub use summary::{Status, Summary};
