//! Looking inside a step: times for benchmarks, and snapshots for comparing the backends.

use std::collections::BTreeMap;

use glam::DVec3;

use super::grains::Sphere;

/// The stages of a step. They carry these names in both backends and in the shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Sizes the skins and puts the grains in the order of the spatial hash.
    SortGrains,
    /// Lists the pairs whose skins touch.
    FindPairs,
    /// Gives each tile a slot for every grain of its pairs.
    TileContacts,
    /// Lists the contacts with walls that lie within each grain's envelope.
    FindWallContacts,
    /// Gives those, and the pairs whose envelopes touch, a colour and a row.
    ActivateContacts,
    /// Applies gravity and finds each contact's normal, gap and target speed.
    BuildContacts,
    /// Applies the previous step's impulses.
    WarmStart,
    /// Projects the impulses on their cones and updates the speeds, many times.
    Sweep,
    /// Measures the residual and the overlap that the step would leave.
    Guard,
    /// Moves the grains and sums the loads.
    Integrate,
}

impl Stage {
    /// All stages, in the order of a step.
    pub const ALL: [Self; 10] = [
        Self::SortGrains,
        Self::FindPairs,
        Self::TileContacts,
        Self::FindWallContacts,
        Self::ActivateContacts,
        Self::BuildContacts,
        Self::WarmStart,
        Self::Sweep,
        Self::Guard,
        Self::Integrate,
    ];

    /// The name of the stage's modules.
    pub fn name(self) -> &'static str {
        match self {
            Self::SortGrains => "sort_grains",
            Self::FindPairs => "find_pairs",
            Self::TileContacts => "tile_contacts",
            Self::FindWallContacts => "find_wall_contacts",
            Self::ActivateContacts => "activate_contacts",
            Self::BuildContacts => "build_contacts",
            Self::WarmStart => "warm_start",
            Self::Sweep => "sweep",
            Self::Guard => "guard",
            Self::Integrate => "integrate",
        }
    }
}

/// How much a [`Profile`] records. It never changes the motion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ProfileLevel {
    /// Only count.
    #[default]
    Counts,
    /// Also time each stage. The GPU then waits after each, which slows it.
    Times,
    /// Also take a [`Snapshot`] after each stage.
    Snapshots,
}

/// The work that a world has done.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// What to record; set it before stepping.
    pub level: ProfileLevel,
    /// The steps committed.
    pub steps: u64,
    /// Contacts times sweeps.
    pub contact_updates: f64,
    /// Searches for pairs.
    pub searches: u64,
    /// Attempts at a step that were thrown away.
    pub redos: u64,
    /// Times that the grains were dealt out to ranks.
    pub rebalances: u64,
    /// Compute dispatches recorded, idle ones included.
    pub dispatches: u64,
    /// On the GPU, those that one sweep takes.
    pub sweep_dispatches: u64,
    /// On the GPU, the bytes that the sweeps over grains have read and written, by the layouts.
    pub sweep_bytes: f64,
    /// Times the host waited for the device in order to step.
    pub readbacks: u64,
    /// On the GPU of one of several ranks, the bytes that it has handed to the host for the others.
    pub exchanged_bytes: u64,
    /// The most bytes that the backend's arrays have held.
    pub peak_bytes: u64,
    /// Wall time in s, in the order of [`Stage::ALL`].
    pub stage_seconds: [f64; Stage::ALL.len()],
    /// On the GPU, the same by kernel.
    pub kernel_seconds: BTreeMap<&'static str, f64>,
    /// The state after each stage that ran.
    pub snapshots: Vec<Snapshot>,
}

/// The state after one stage. What the stage has not yet produced means nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// The stage that just ran.
    pub stage: Stage,
    /// The grains in the backend's order.
    pub spheres: Vec<Sphere>,
    /// Their envelopes.
    pub envelopes: Vec<f64>,
    /// Their velocities and spins in the solve, from `BuildContacts` on.
    pub velocities: Vec<[DVec3; 2]>,
    /// The contacts from `ActivateContacts` on, by owner and then in the order found.
    pub contacts: Vec<ContactState>,
}

/// One contact in a [`Snapshot`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContactState {
    /// The id of the grain that owns it.
    pub owner: u32,
    /// What the owner touches: see [`WALL_KEY`](crate::WALL_KEY).
    pub key: u32,
    /// Its colour in the owner's tile.
    pub colour: u32,
    /// Towards the owner.
    pub normal: DVec3,
    /// Along the normal.
    pub gap: f64,
    /// The closing speed that it allows.
    pub bias: f64,
    /// On the owner.
    pub impulse: DVec3,
}
