//! What a run sums over all its steps.

use glam::DVec3;
use granum_base::stored;

/// Some grains and their mass.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tally {
    /// How many.
    pub grains: u64,
    /// In kg.
    pub mass: f64,
}

/// Where the grains have gone: `inserted` is the sum of the others.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MassBalance {
    /// The scene's own grains and all that inserters have brought, returned ones included. A grain
    /// that breaks into n pieces adds n − 1 to their number.
    pub inserted: Tally,
    /// By sinks.
    pub removed: Tally,
    /// Out of the domain: see [`Scene::set_domain`](crate::Scene::set_domain).
    pub escaped: Tally,
    /// Fixed grains included.
    pub present: Tally,
}

/// What one triangle of a wall has borne since the start, or since the scene's `average_from`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TriangleLoad {
    /// Where the triangle is now, in m.
    pub corners: [DVec3; 3],
    /// In m².
    pub area: f64,
    /// The mean over the time for which the wall has existed, in Pa; 0 if it has no area.
    pub pressure: f64,
    /// Of the grains that have struck it, in J.
    pub impact_energy: f64,
    /// The normal force times the sliding distance, in N m. Times Archard's coefficient over the
    /// hardness, it is the volume worn away.
    pub wear_load: f64,
}

// This is part of the checkpoint format.
stored! { Tally { grains, mass } }
