//! What surrounds the grains for a stretch of time: the walls' motions, the sinks and the cell.
//!
//! The host renews the [`BoundaryConditions`] at times that depend only on the scene and its state.
//! So a backend needs no schedule, and an f32 clock is fine enough for it.

use std::sync::Arc;

use glam::DVec3;
use granum_base::Cell;
use granum_geometry::{Geometry, Zone};
use granum_model::setup::{Drive, WallMotion, WallState};

/// While anything moves, the boundary conditions are renewed after at most this many longest steps,
/// which keeps their times small.
pub const BOUNDARIES_STEPS: u32 = 64;

/// They hold from the end of the last step until they are replaced. Their times count from then.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BoundaryConditions {
    /// One for each wall.
    pub wall_motions: Vec<WallMotion>,
    /// One for each joint.
    pub drives: Vec<Drive>,
    /// Per body, the applied force at its centre and the applied torque, in world axes.
    pub loads: Vec<[DVec3; 2]>,
    /// A free grain whose centre ends a step in one of these is removed by the first such.
    pub sinks: Vec<Zone>,
    /// For each of those, whether it logs the grains.
    pub sink_logs: Vec<bool>,
    /// Whether the last of the sinks is the outside of the domain.
    pub has_escape: bool,
    /// Whether a wall, a motor or the cell follows its motion whatever the force, now or at another
    /// time. Only then can grains be nipped.
    pub is_driven: bool,
    /// The periodic cell.
    pub cell: Cell,
    /// No point of a wall that grains can reach moves faster, a belt's surface included.
    /// Pistons are left out: the backend knows their speed.
    pub top_speed: f64,
    /// The steps that a unit of time needs at least, to follow oscillation, rotation and strain.
    pub step_rate: f64,
}

impl BoundaryConditions {
    /// Whether a wall or the cell moves.
    pub fn moves(&self) -> bool {
        self.cell.strains() || self.wall_motions.iter().any(WallMotion::moves)
    }

    /// Whether a motor gives way at a limit of its effort.
    pub fn may_stall(&self) -> bool {
        (self.drives.iter()).any(|drive| drive.follows_target() && drive.max_effort.is_finite())
    }

    /// Whether any surface has a velocity that is not a grain's.
    pub fn drifts(&self) -> bool {
        self.moves() || (self.wall_motions.iter()).any(|wall| wall.belt.velocity != DVec3::ZERO)
    }
}

/// What stays the same of a wall. Its [`WallMotion`](granum_model::setup::WallMotion) places it.
#[derive(Clone, Debug, PartialEq)]
pub struct WallData {
    /// The number of its material.
    pub material: u32,
    /// Its surface.
    pub geometry: Arc<Geometry>,
    /// Whether the load on each triangle is summed.
    pub mapped: bool,
}

impl WallData {
    pub(crate) fn of(wall: &WallState) -> Self {
        Self {
            material: wall.material,
            geometry: Arc::clone(&wall.compiled.geometry),
            mapped: wall.is_mapped,
        }
    }
    /// The triangles of its map; 0 if it has none.
    pub fn mapped_triangles(&self) -> usize {
        match &*self.geometry {
            Geometry::Mesh(tree) if self.mapped => tree.triangles(),
            _ => 0,
        }
    }
}

// This is only in the exact section of a checkpoint, and may change freely.
granum_base::stored! {
    BoundaryConditions {
        wall_motions, drives, loads, sinks, sink_logs, has_escape, is_driven, cell, top_speed, step_rate
    }
}
