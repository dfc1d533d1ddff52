//! The host's side of a run. Nothing here calls a backend.

mod changes;
mod locations;
mod notices;
mod report;
mod schedule;
mod state;

pub(crate) use report::{add_wall_work, record_body_contacts, record_step};
pub(crate) use schedule::fire_events;
pub use state::HostState;
