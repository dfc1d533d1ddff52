//! Checkpoints. `docs/checkpoints.md` has the format.

mod file;
mod format;
mod pieces;
#[doc(hidden)]
pub mod sections;

pub use file::Checkpoint;
