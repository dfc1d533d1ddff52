//! What granum's backends share: a scene compiled for stepping, the tasks of the host between
//! steps, and the [`Backend`] and [`World`] traits.
//!
//! Only [`World`] is API. Everything else is in the scene's internal units unless it says otherwise.

mod bed;
mod boundaries;
mod by_id;
mod checkpoint;
mod collision;
mod defaults;
mod direction;
mod escape;
mod feeder;
mod fixed_groups;
mod gate;
mod grain_table;
mod host;
mod incident;
mod insertion;
mod linkage;
mod locating;
mod machinery;
mod mechanics;
mod members;
pub mod params;
mod problem;
mod readings;
mod register;
mod share;
mod surroundings;
mod watch;
mod world;

use std::any::Any;

use glam::DVec3;
use granum_base::{Error, ErrorKind, Halo, Result, Units};
use granum_model::{Method, Scene};

pub use boundaries::{BOUNDARIES_STEPS, BoundaryConditions};
pub use by_id::ById;
pub use checkpoint::{
    BackendCheckpoint, ContactMemory, JointMemory, Layout, Resumption, SolverHistory, State,
    StepHistory,
};
pub use fixed_groups::FixedGroups;
pub use gate::Gate;
pub use host::HostState;
pub use incident::{Incident, IncidentKind};
pub use machinery::*;
pub use mechanics::BodyContactFinder;
pub use params::SolverParams;
pub use problem::{CompiledScene, Sphere, SuppliedContact, Surface, WallData};
pub use share::LocalGrains;
pub use watch::{ContactState, Profile, ProfileLevel, Snapshot, Stage};
pub use world::World;

/// A contact's history is kept under its owner and a key: the other grain's id, or one of these
/// plus the wall's number, or plus the contact's rank among those supplied for the owner.
pub const WALL_KEY: u32 = 1 << 31;
/// See [`WALL_KEY`].
pub const SUPPLIED_KEY: u32 = 3 << 30;

/// How far to step, in ticks of the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Goal {
    /// Start no step at or after this time.
    pub pause: u64,
    /// Size the steps so that one ends exactly here.
    pub end: u64,
}

/// What one committed step did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StepRecord {
    /// Its length.
    pub ticks: u32,
    /// The time over which its impulses acted.
    pub span: f64,
    /// The sweeps of all attempts.
    pub sweeps: u32,
    /// Contacts times sweeps, over all attempts.
    pub contact_updates: f64,
    /// The searches for pairs.
    pub searches: u32,
    /// The attempts that were thrown away.
    pub redos: u32,
    /// Whether the stopping rule was met.
    pub converged: bool,
    /// The natural residual.
    pub residual: f64,
    /// The deepest overlap, as a share of the smaller radius.
    pub overlap: f64,
    /// The contacts that carried load.
    pub contacts: u32,
    /// The kinetic energy afterwards.
    pub kinetic_energy: f64,
    /// The speed of the fastest grain or body afterwards.
    pub top_speed: f64,
    /// Per wall, the impulse on it and the moment of that about [`WallMotion::torque_center`], or
    /// else about the moving pivot. Then the same per group of fixed grains, about the origin.
    pub wall_impulses: Vec<[DVec3; 2]>,
    /// Per wall, a piston's travel since the boundary conditions began and its speed; zeros for other walls.
    pub pistons: Vec<[f64; 2]>,
    /// Per body, the impulse of the grains on it, and the moment of that about its centre.
    pub body_impulses: Vec<[DVec3; 2]>,
    /// Per joint.
    pub joints: Vec<JointRecord>,
    /// In any order.
    pub incidents: Vec<Incident>,
}

/// A grain that a sink removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Departure {
    /// The grain's id.
    pub id: u32,
    /// The index in the [`BoundaryConditions::sinks`] in force.
    pub sink: u32,
}

/// A contact that carried load in the last step. Each is reported once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContactLoad {
    /// The id of one grain.
    pub grain: u32,
    /// The other grain's id, or [`WALL_KEY`] plus the wall's number, also for a supplied contact.
    pub key: u32,
    /// Towards `grain`.
    pub normal: DVec3,
    /// Along the normal.
    pub gap: f64,
    /// On `grain`, net of adhesion, over the last step's span.
    pub impulse: DVec3,
}

/// A backend. Implementing this gives it [`World`](crate::World).
///
/// On one of several [`Ranks`], `run` and `add` are collective and a step's record is that of all.
/// What is read is only of the grains that the rank owns, and of the contacts that it lists.
pub trait Backend: Send {
    /// `"gpu"` or `"cpu"`.
    const BACKEND: &'static str;

    /// The clock and units.
    fn host(&self) -> &HostState;

    /// The clock and units.
    fn host_mut(&mut self) -> &mut HostState;

    /// Does some of the work towards `goal`, and appends a record for each step committed,
    /// also when it then fails.
    fn run(&mut self, goal: Goal, records: &mut Vec<StepRecord>) -> Result<()>;

    /// The live grains, in any order. They may lie a little outside the cell.
    fn spheres(&mut self) -> Result<Vec<Sphere>>;

    /// The live grains whose sphere's box meets this box, also by a periodic image, in any order.
    /// There may be a few more.
    fn spheres_within(&mut self, low: DVec3, high: DVec3) -> Result<Vec<Sphere>>;

    /// Replaces the boundary conditions between steps. Its time restarts at 0.
    fn set_boundaries(&mut self, boundaries: &BoundaryConditions) -> Result<()>;

    /// Adds grains between steps. Their ids are new, or have departed.
    fn add(&mut self, spheres: &[Sphere]) -> Result<()>;

    /// The grains removed since the last call, in any order. It costs nothing if there are none.
    fn departures(&mut self) -> Result<Vec<Departure>>;

    /// Per gate, the net mass that has passed since the start.
    fn passed(&mut self) -> Result<Vec<f64>>;

    /// The contacts loaded in the last step, in any order. They may name a departed grain.
    fn contact_loads(&mut self) -> Result<Vec<ContactLoad>>;

    /// Per triangle of a mapped wall, since the start: the normal impulse, the impact energy,
    /// and the normal force times the sliding distance.
    fn wall_map(&mut self, wall: usize) -> Result<Vec<[f64; 3]>>;

    /// Replaces the supplied contacts, which come sorted by grain.
    fn supply(&mut self, contacts: Vec<SuppliedContact>) -> Result<()>;

    /// The bodies, by id.
    fn bodies(&mut self) -> Result<Vec<RigidState>> {
        Ok(Vec::new())
    }

    /// Replaces the bodies' contacts between steps. Contacts hold for one step only.
    fn link(&mut self, _linkage: &Linkage) -> Result<()> {
        Ok(())
    }

    /// What the last step left of each of those contacts.
    fn contact_histories(&mut self) -> Result<Vec<ContactHistory>> {
        Ok(Vec::new())
    }

    /// Of the last step's main solve, one value an iteration.
    fn residual_history(&mut self) -> Result<Vec<f64>> {
        Ok(Vec::new())
    }

    /// Has the next step keep the problem of its main solve.
    fn keep_problem(&mut self) -> Result<()> {
        Err(problems_need_cpu())
    }

    /// What the last step kept: a `granum_ccp::BodyProblem` in SI, a type that this crate does
    /// not know.
    fn take_problem(&mut self) -> Option<Box<dyn Any + Send>> {
        None
    }

    /// What a checkpoint needs beyond the readings above. A failed backend repeats its error.
    fn backend_checkpoint(&mut self) -> Result<BackendCheckpoint> {
        Ok(BackendCheckpoint::default())
    }

    /// On one of several ranks, what it has shared since the last search.
    fn halo(&self) -> Option<&Halo> {
        None
    }

    /// Gives up the grains that this rank owns, and the history of all its contacts.
    fn move_out(&mut self) -> Result<LocalGrains> {
        Err(cannot_share(Self::BACKEND))
    }

    /// Takes in others in their place. All else stays as it was.
    fn move_in(&mut self, _local_grains: LocalGrains) -> Result<()> {
        Err(cannot_share(Self::BACKEND))
    }

    /// The name of the device.
    fn device_name(&self) -> String;
}

fn cannot_share(backend: &str) -> Error {
    Error::input(
        format!("the backend {backend} cannot be one of several ranks"),
        "run the scene in one process",
    )
}

/// The error for a solve whose velocities are not finite or carry a grain out of range.
pub fn diverged() -> Error {
    Error::new(
        ErrorKind::Diverged,
        "the step diverged: a grain's motion is not finite or leaves the range of positions",
        "lower omega or time_step if you set them; the world stands at its last whole step",
    )
}

/// The error for a step so long that a grain could reach more than
/// [`MAX_OWNED_PAIRS`](params::MAX_OWNED_PAIRS) others.
pub fn crowded() -> Error {
    Error::new(
        ErrorKind::TooLarge,
        format!(
            "a grain could reach more than {} others within one step",
            params::MAX_OWNED_PAIRS
        ),
        "lower time_step or omega if you set them, and check for grains piled on one spot",
    )
}

/// The error of a backend that cannot hand over a step's contact problem.
pub fn problems_need_cpu() -> Error {
    Error::input(
        "a step's contact problem can be saved only on the CPU",
        "use --backend cpu or CpuWorld, or remove problem_times",
    )
    .for_key("problem_times")
}

/// Refuses to save the steps of a world that solves something other than a cone problem.
pub fn check_saving(method: Method, resists_rolling: bool) -> Result<()> {
    let (what, help) = match (method, resists_rolling) {
        (Method::Lemke, _) => (
            "the pyramids of the method \"lemke\"",
            "choose another method",
        ),
        (_, true) => (
            "rolling or twisting friction",
            "set rolling_friction and twisting_friction to 0",
        ),
        _ => return Ok(()),
    };
    let message = format!("a saved contact problem cannot hold {what}");
    Err(Error::input(message, format!("{help}, or remove problem_times")).for_key("problem_times"))
}

/// The same for the worlds that `scene` will make.
pub fn check_saving_of(scene: &Scene) -> Result<()> {
    let surfaces = problem::surfaces(scene, &Units::SI)?;
    check_saving(
        scene.solver().method(),
        surfaces.iter().any(Surface::resists_rolling),
    )
}
