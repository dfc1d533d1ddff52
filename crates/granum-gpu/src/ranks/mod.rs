//! What a world does as one of several ranks.
//!
//! The host runs one phase at a time, and exchanges with the other ranks between its kernels. Those
//! exchanges pool all that steers a step, so the control kernels of all ranks choose alike.

mod border;
mod exchange;
mod halo;
mod rank_state;
mod step;

pub use rank_state::RankState;
pub use step::step;
