//! What is read off a solve. Nothing here changes the motion. Twin of `shaders/measure/`.

mod incidents;
mod loads;
mod maps;
mod meters;
mod passages;
mod traces;

pub use incidents::{find_incidents, incident};
pub use loads::{contact_loads, wall_impulses};
pub use maps::add_to_maps;
pub use meters::Meters;
pub use passages::Origins;
pub use traces::{SolveTrace, SolveTraces};
