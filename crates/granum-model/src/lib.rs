//! What a user of granum describes and gets back: scenes, settings, reports and checkpoints.
//!
//! This crate knows no device and no file. Programs use it through the `granum` crate, which
//! re-exports the public part. What is hidden here serves granum's own crates, and is not API.

mod air;
mod breakage;
mod change;
mod checkpoint;
mod equipment;
mod event;
mod grains;
mod limits;
mod material;
mod periodic;
mod placement;
mod probe;
mod region;
mod results;
mod scene;
#[doc(hidden)]
pub mod setup;
mod solver;
mod whole_scene;

pub use granum_base::{
    BodyId, ClumpId, Error, ErrorKind, EventId, FixedGroupId, GrainId, InserterId, JointId,
    MaterialId, ProbeId, Result, SinkId, WallId,
};
pub use granum_geometry::{Mesh, Pose, Shape};

pub use air::{Air, VelocityField};
pub use breakage::Breakage;
pub use change::Change;
pub use checkpoint::Checkpoint;
pub use equipment::body::{Body, BodyPart, BodyState};
pub use equipment::joint::{Joint, JointState, Spring};
pub use equipment::mass::MassProperties;
pub use equipment::motion::{Keyframe, Motion, Oscillation};
pub use equipment::motor::{Motor, Target};
pub use equipment::wall::Wall;
pub use event::{Event, Moment, When};
pub use grains::clump::Clump;
pub use grains::feed::{Inserter, Sink};
pub use grains::fill::Fill;
pub use grains::grain::Grain;
pub use grains::sizes::Sizes;
pub use material::{ContactProperties, Material, MaterialPair};
pub use periodic::Periodic;
pub use probe::Probe;
pub use region::Region;
pub use results::bulk::Bulk;
pub use results::contact::{BodyContact, Contact, ContactForce, Partner};
pub use results::location::Location;
pub use results::measures::{FieldCell, ImpactBin, Logger, Passage, WallBand, WallTractions};
pub use results::nip::Nip;
pub use results::report::{Load, Report};
pub use results::tally::{MassBalance, Tally, TriangleLoad};
pub use results::warning::Warning;
pub use scene::Scene;
pub use setup::survey::Survey;
pub use solver::method::{
    FrictionLaw, LemkeVariant, Method, RestitutionLaw, Scheme, Stabilisation,
};
pub use solver::settings::Solver;

#[doc(hidden)]
pub use self::{
    change::ChangeKind,
    checkpoint::{CheckpointStream, Sections, sections},
    equipment::body::{ALL_GRAINS, require_load},
    equipment::joint::JointKind,
    equipment::motor::Command,
    event::{Condition, TimeWindow},
    grains::clump::{MAX_MEMBERS, MAX_TEMPLATES, Member, Template, most_grains, most_ids, stride},
    grains::grid::Grid,
    grains::grid::visit_overlaps,
    grains::spec::{Amount, GrainSpec, ResolvedSpec},
    limits::{MAX_FIXED_GROUPS, MAX_GRAINS, MAX_MATERIALS, MAX_PROBES, MAX_SINKS, MAX_WALLS},
    limits::{MAX_IDS, most_spheres},
    material::Sides,
    placement::fragments::{FRAGMENT_REACH, Surroundings},
    placement::packing::{Packing, typical_radius},
    probe::{Line, ProbeKind},
    results::bulk::{BulkGrain, measured_region},
    results::contact::ContactOwner,
    results::notes::Notes,
    results::report::Conflict,
    scene::Averaging,
    setup::digest::{MODEL_BUILD, SceneDigest, changed_scene},
    setup::survey::InitialOverlap,
};
