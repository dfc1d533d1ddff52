//! How far the host lets a backend step, and what the backend tells it of each step.

use glam::DVec3;
use granum_base::{Stored, Units};

use super::joints::JointRecord;
use super::meters::Crossing;

/// How far to step, in ticks of the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Goal {
    /// Start no step at or after this time.
    pub pause: u64,
    /// Size the steps so that one ends exactly here.
    pub end: u64,
}

/// How far beyond a [`Goal`]'s pause a backend may step, in ticks of the clock.
#[derive(Clone, Debug, Default)]
pub struct Lookahead {
    /// Start no step at or after this time.
    pub until: u64,
    /// Rising. The grains will be read after the first step that ends at or after each.
    pub readings: Vec<u64>,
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
    /// Per wall, the impulse on it and the moment of that about its `torque_center`, or else
    /// about the moving pivot. Then the same per group of fixed grains, about the origin.
    pub wall_impulses: Vec<[DVec3; 2]>,
    /// Per wall, a piston's travel since the boundary conditions began, and its speed. Other walls
    /// have zeros.
    pub pistons: Vec<[f64; 2]>,
    /// Per wall, the work that does not follow from its impulse and its velocity as the step began:
    /// that of its belt, and what an oscillation has changed by the time of a collision. It may be empty.
    pub surface_work: Vec<f64>,
    /// In any order.
    pub crossings: Vec<Crossing>,
    /// Per body, the impulse of the grains on it, and the moment of that about its centre.
    pub body_impulses: Vec<[DVec3; 2]>,
    /// Per joint.
    pub joints: Vec<JointRecord>,
    /// In any order.
    pub incidents: Vec<Incident>,
}

/// Something that happened to one grain in a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Incident {
    /// What happened.
    pub kind: IncidentKind,
    /// The id of the sphere.
    pub sphere: u32,
    /// Its centre.
    pub position: DVec3,
    /// The walls or parts that press hardest on it, or `NONE`.
    pub walls: [u32; 2],
    /// How bad it is, to compare incidents of one kind.
    pub size: f64,
}

/// See [`Incident`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IncidentKind {
    /// It was pinched, and has no crushing strength.
    Nip,
    /// It carried its crushing force.
    Crush,
    /// It had the deepest overlap, beyond `max_overlap`.
    Overlap,
    /// Its contacts were the farthest from settled when the sweeps ran out.
    Unsettled,
    /// It left the domain.
    Escape,
    /// It is no grain's, but the deepest contact of bodies in a step that overlapped or did not settle.
    /// Its `walls` are two bodies, or a body and a wall counted on from the bodies.
    BodyContact,
    /// It may break. The size is its diameter times the energy of an impact for a unit of its mass, or
    /// `UNLIMITED` if it carried its crushing force.
    Break,
}

impl IncidentKind {
    /// In the order of their numbers.
    pub const ALL: [Self; 7] = [
        Self::Nip,
        Self::Crush,
        Self::Overlap,
        Self::Unsettled,
        Self::Escape,
        Self::BodyContact,
        Self::Break,
    ];
}

granum_base::stored! { Incident { kind, sphere, position, walls, size } }

impl Stored for IncidentKind {
    fn put(&self, out: &mut impl granum_base::Output) {
        (*self as u8).put(out);
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        Self::ALL.get(usize::from(u8::get(input)?)).copied()
    }
}

/// An impulse and its moment, in N s and N m s.
pub(crate) fn impulse_in_si([linear, angular]: [DVec3; 2], units: &Units) -> [DVec3; 2] {
    [
        linear * units.impulse(),
        angular * units.impulse() * units.length,
    ]
}
