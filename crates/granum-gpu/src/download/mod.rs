//! What the host fetches from the device, in the engine's types.

mod contacts;
mod grains;
mod log;
mod machines;
mod rows;

pub use contacts::{
    contact_loads, contact_memories, residual_history, snapshot, visit_contact_memories,
};
pub use grains::{
    departures, gathered_spheres, own_spheres, spheres, sums, take_departures, visit_spheres,
};
pub use log::{read_log, read_log_with};
pub use machines::{bodies, contact_histories, found_contacts, joint_memories, owners_and_pairs};
