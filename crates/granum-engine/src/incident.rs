//! What a backend tells the host of the places where a step went wrong.

use glam::DVec3;
use granum_base::Stored;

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
    /// Larger for the worse of two of one kind.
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
}

impl IncidentKind {
    /// In the order of their numbers.
    pub const ALL: [Self; 5] = [
        Self::Nip,
        Self::Crush,
        Self::Overlap,
        Self::Unsettled,
        Self::Escape,
    ];
}

granum_base::stored! { Incident { kind, sphere, position, walls, size } }

impl Stored for IncidentKind {
    fn put(&self, out: &mut Vec<u8>) {
        (*self as u8).put(out);
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        Self::ALL.get(usize::from(u8::get(input)?)).copied()
    }
}
