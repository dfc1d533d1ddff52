//! The plain values that the host and a backend exchange.

mod air;
mod bodies;
mod body_contacts;
mod boundaries;
mod by_id;
mod errors;
mod gate;
mod grains;
mod history;
mod joints;
mod linkage;
mod meters;
mod profile;
mod step;

pub use air::Airflow;
pub use bodies::{Machinery, Mass, RigidState};
pub use body_contacts::{ContactHistory, ContactShape, Orbit, RigidContact};
pub use boundaries::{BOUNDARIES_STEPS, BoundaryConditions, WallData};
pub use by_id::ById;
pub use errors::{crowded, diverged, problems_need_cpu};
pub use gate::Gate;
pub use grains::{
    ContactLoad, Departure, FixedGroups, SUPPLIED_KEY, Sphere, SuppliedContact, WALL_KEY,
};
pub use history::{
    BackendCheckpoint, ContactMemory, JointMemory, Layout, LocalGrains, SolverHistory, StepHistory,
};
pub use joints::{Coupling, Freedom, JointRecord};
pub use linkage::{Link, LinkTile, Linkage};
pub use meters::{Crossing, MeterLayout};
pub use profile::{ContactState, Profile, ProfileLevel, Snapshot, Stage};
pub use step::{Goal, Incident, IncidentKind, Lookahead, StepRecord};

pub(crate) use history::BUILD;
pub(crate) use step::impulse_in_si;
