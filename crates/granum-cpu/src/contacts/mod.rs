//! The contacts of grains: their state, and the stages that prepare them for the solve.

mod bias;
mod build_contacts;
mod clumps;
mod colouring;
mod history;
mod portable;
mod resolve_impacts;
mod state;
mod tile_contacts;

pub use build_contacts::{BuildScales, build_contacts};
pub use clumps::MassCenter;
pub use history::TileHistory;
pub use portable::{portable_history, tiles_with_history};
pub use resolve_impacts::resolve_impacts;
pub use state::{Contacts, Motions};
pub use tile_contacts::tile_contacts;
