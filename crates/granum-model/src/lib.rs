//! What a granum simulation is: scenes, settings, reports and the [`World`] trait.
//!
//! This crate knows no device and no file. Programs use it through the `granum` crate, which
//! re-exports the public part; [`engine`] is the contract with the backends and is not API.

mod assembly;
mod body;
mod bulk;
mod checkpoint;
mod clump;
mod contact;
pub mod engine;
mod error;
mod event;
mod feed;
mod fill;
mod fixed_group;
mod grain;
mod grain_index;
#[doc(hidden)]
pub mod grid;
mod hull;
mod ids;
mod inertia;
mod interior;
mod joint;
mod location;
mod material;
mod mesh;
mod method;
mod motion;
mod motor;
mod nip;
mod packing;
mod periodic;
mod probe;
#[doc(hidden)]
pub mod random;
mod region;
mod relaxation;
mod report;
mod room;
mod scene;
mod shape;
mod sizes;
mod solid;
mod solver;
mod survey;
mod tally;
mod turns;
mod vessel;
mod volume;
mod wall;
mod warning;
mod world;

pub use body::{Body, BodyPart, BodyState};
pub use bulk::Bulk;
pub use checkpoint::Checkpoint;
pub use clump::Clump;
pub use contact::{BodyContact, Contact, ContactForce, Partner};
pub use error::{Error, ErrorKind, Result};
pub use event::{Event, Moment, When};
pub use feed::{Inserter, Sink};
pub use fill::Fill;
pub use grain::Grain;
pub use ids::{
    BodyId, ClumpId, EventId, FixedGroupId, GrainId, InserterId, JointId, MaterialId, ProbeId,
    SinkId, WallId,
};
pub use inertia::MassProperties;
pub use joint::{Joint, JointState, Spring};
pub use location::Location;
#[doc(hidden)]
pub use location::Notes;
pub use material::{ContactProperties, Material, MaterialPair};
pub use mesh::Mesh;
pub use method::{FrictionLaw, LemkeVariant, Method, RestitutionLaw, Scheme, Stabilisation};
pub use motion::{Keyframe, Motion, Oscillation};
pub use motor::{Motor, Target};
pub use nip::Nip;
pub use periodic::Periodic;
pub use probe::Probe;
pub use region::Region;
pub use report::{Load, Report};
pub use scene::Scene;
pub use shape::Shape;
pub use sizes::Sizes;
pub use solver::Solver;
pub use survey::Survey;
pub use tally::{MassBalance, Tally, TriangleLoad};
pub use wall::{Pose, Wall};
pub use warning::Warning;
pub use world::World;
