//! Between a world and its [`Checkpoint`](granum_model::Checkpoint).
//!
//! The portable sections hold the host state and a [`State`], from which any backend goes on. The
//! exact one holds a backend's own arrays, and serves only the same backend of the same build.

mod capture;
mod optional;
mod pieces;
mod resume;
mod state;

pub(crate) use capture::capture;
pub use resume::Resumption;
pub use state::State;
