//! What is read off a solve. Nothing here changes the motion. Twin of `shaders/measure/`.

mod breaks;
mod impacts;
mod incidents;
mod loads;
mod maps;
mod meters;
mod passages;
mod traces;
mod virial;

pub use breaks::find_breaks;
pub use impacts::add_to_spectra;
pub use incidents::{find_incidents, incident};
pub use loads::{add_surface_work, contact_loads, wall_impulses};
pub use maps::add_to_maps;
pub use meters::{Meters, Track};
pub use passages::Origins;
pub use traces::{SolveTrace, SolveTraces};
pub use virial::add_to_virial;
