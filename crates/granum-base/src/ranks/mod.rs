//! A run that several processes share. `docs/architecture.md` gives the design.
//!
//! What is called *collective* must be called by every rank, in the same order.

mod border;
mod boxes;
mod collectives;
mod factorisation;
mod halo;
mod neighbours;
mod partition;
mod threads;
mod transport;

pub use border::border_windows;
pub use boxes::Extent;
pub use collectives::Ranks;
pub use factorisation::{EntryPlace, Factorisation, Factoriser};
pub use halo::{Ball, Halo};
pub use partition::Partition;
pub use threads::on_threads;
pub use transport::{Traffic, Transport};
