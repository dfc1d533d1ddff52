//! A run that several processes share. `docs/architecture.md` gives the design.
//!
//! What is called *collective* must be called by every rank, in the same order.

mod collectives;
mod halo;
mod neighbours;
mod partition;
mod threads;
mod transport;

pub use collectives::Ranks;
pub use halo::{Ball, Halo};
pub use partition::Partition;
pub use threads::on_threads;
pub use transport::Transport;
