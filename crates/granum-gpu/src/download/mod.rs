//! What the host fetches from the device, in the engine's types.

mod contacts;
mod grains;
mod log;
mod machines;

pub use contacts::{contact_loads, contact_memories, residual_history, snapshot};
pub use grains::{gathered_spheres, spheres, sums, take_departures};
pub use log::read_log;
pub use machines::{bodies, contact_histories, joint_memories};
