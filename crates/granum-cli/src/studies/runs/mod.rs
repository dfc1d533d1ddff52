//! What all studies do with runs: describe them, check them, make them, and read their results.

mod folder;
mod job;
mod plan;
mod pool;
mod results;

pub(super) use folder::{FolderKind, StudyFolder};
pub(super) use job::{Job, Seeds, Source, folder_name};
pub(super) use plan::Plan;
pub(super) use pool::{Options, Outcomes, Pool, RunOutcome};
pub(super) use results::{Estimate, Results};

const CHECKPOINT: &str = "checkpoint";
