//! The contract between [`World`](crate::World) and its backends. Not API.
//!
//! Everything here is in the scene's internal [`Units`] unless it says otherwise.

pub mod geometry;
mod ledger;
mod problem;
pub mod recipe;
mod setting;
mod units;
mod watch;

use glam::DVec3;

pub use crate::scene::{MAX_GRAINS, MAX_MATERIALS, MAX_WALLS};
use crate::{Error, ErrorKind, Result};
pub use ledger::Ledger;
pub use problem::{Body, Face, FaceShape, POSITION_RANGE, Problem, Supplied, Surface};
pub use recipe::Recipe;
pub use setting::{Cell, Course, Gate, Piston, SETTING_STEPS, Setting, Turning, Wave, Zone};
pub use units::Units;
pub use watch::{ContactState, Profile, Snapshot, Stage, Watch};

/// Stands for "no grain", "no wall" and the like among 32-bit indices.
pub const NONE: u32 = u32::MAX;
/// A contact's history is kept under its owner and a key: the other grain's id, or one of these
/// plus the face's number, or plus the contact's rank among those supplied for the owner.
pub const FACE_KEY: u32 = 1 << 31;
/// See [`FACE_KEY`].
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
    /// Per wall, the impulse on it and the moment of that about the internal origin.
    pub wall_impulses: Vec<[DVec3; 2]>,
}

/// A backend. Implementing this gives it [`World`](crate::World).
pub trait Engine: Send {
    /// `"gpu"` or `"cpu"`.
    const BACKEND: &'static str;

    /// The clock and units.
    fn ledger(&self) -> &Ledger;

    /// The clock and units.
    fn ledger_mut(&mut self) -> &mut Ledger;

    /// Does some of the work towards `goal`, and appends a record for each step committed,
    /// also when it then fails.
    fn run(&mut self, goal: Goal, records: &mut Vec<StepRecord>) -> Result<()>;

    /// The grains, in any order.
    fn bodies(&mut self) -> Result<Vec<Body>>;

    /// Replaces the supplied contacts, which come sorted by grain.
    fn supply(&mut self, contacts: Vec<Supplied>) -> Result<()>;

    /// The name of the device.
    fn device_name(&self) -> String;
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
/// [`MAX_OWNED_PAIRS`](recipe::MAX_OWNED_PAIRS) others.
pub fn crowded() -> Error {
    Error::new(
        ErrorKind::TooLarge,
        format!(
            "a grain could reach more than {} others within one step",
            recipe::MAX_OWNED_PAIRS
        ),
        "lower time_step or omega if you set them, and check for grains piled on one spot",
    )
}
