//! What a user of granum describes and gets back: scenes, settings, reports and checkpoints.
//!
//! This crate knows no device and no file. Programs use it through the `granum` crate, which
//! re-exports the public part. What is hidden here serves granum's own crates, and is not API.

mod assembly;
mod body;
mod bulk;
mod checkpoint;
mod clump;
mod constructors;
mod contact;
mod event;
mod feed;
mod fill;
mod fixed_group;
mod grain;
mod grain_index;
mod grid;
mod inertia;
mod joint;
mod location;
mod material;
mod method;
mod motion;
mod motor;
mod nip;
mod packing;
mod periodic;
mod probe;
mod region;
mod relaxation;
mod report;
mod scene;
#[doc(hidden)]
pub mod setup;
mod sizes;
mod solver;
mod survey;
mod tally;
mod turns;
mod vessel;
mod wall;
mod warning;

pub use granum_base::{
    BodyId, ClumpId, Error, ErrorKind, EventId, FixedGroupId, GrainId, InserterId, JointId,
    MaterialId, ProbeId, Result, SinkId, WallId,
};
pub use granum_geometry::{Mesh, Pose, Shape};

pub use body::{Body, BodyPart, BodyState};
pub use bulk::Bulk;
pub use checkpoint::Checkpoint;
pub use clump::Clump;
pub use contact::{BodyContact, Contact, ContactForce, Partner};
pub use event::{Event, Moment, When};
pub use feed::{Inserter, Sink};
pub use fill::Fill;
pub use grain::Grain;
pub use inertia::MassProperties;
pub use joint::{Joint, JointState, Spring};
pub use location::Location;
pub use material::{ContactProperties, Material, MaterialPair};
pub use method::{FrictionLaw, LemkeVariant, Method, RestitutionLaw, Scheme, Stabilisation};
pub use motion::{Keyframe, Motion, Oscillation};
pub use motor::{Motor, Target};
pub use nip::Nip;
pub use periodic::Periodic;
pub use probe::Probe;
pub use region::Region;
pub use report::{Load, Report};
pub use scene::Scene;
pub use sizes::Sizes;
pub use solver::Solver;
pub use survey::Survey;
pub use tally::{MassBalance, Tally, TriangleLoad};
pub use wall::Wall;
pub use warning::Warning;

#[doc(hidden)]
pub use self::{
    body::{ALL_GRAINS, require_load},
    bulk::{BulkGrain, measured_region},
    checkpoint::digest::{MODEL_BUILD, SceneDigest, changed_scene},
    checkpoint::sections,
    clump::{MAX_MEMBERS, MAX_TEMPLATES, Member, Template, most_grains, stride},
    contact::ContactOwner,
    event::{Condition, TimeWindow},
    feed::{Amount, GrainSpec, ResolvedSpec},
    fixed_group::MAX_FIXED_GROUPS,
    grid::visit_overlaps,
    joint::JointKind,
    location::Notes,
    material::Sides,
    motor::Command,
    packing::{Packing, typical_radius},
    probe::ProbeKind,
    report::Conflict,
    scene::{MAX_GRAINS, MAX_MATERIALS, MAX_PROBES, MAX_SINKS, MAX_WALLS},
    survey::InitialOverlap,
};
