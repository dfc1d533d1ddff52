//! What surrounds the grains for a stretch of time: the walls' motions, the sinks and the cell.
//!
//! The host restates a [`BoundaryConditions`] at times that depend only on the scene and its state, so that a
//! backend needs no schedule, and an f32 clock serves it.

use glam::DVec3;
use granum_base::Cell;
use granum_geometry::Zone;
use granum_model::setup::{Drive, WallMotion};

/// While anything in a boundary conditions moves, it is restated after at most this many longest steps.
pub const BOUNDARIES_STEPS: u32 = 64;

/// Holds from the end of the last step until it is replaced. Its times count from then.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BoundaryConditions {
    /// One for each wall.
    pub wall_motions: Vec<WallMotion>,
    /// One for each joint.
    pub drives: Vec<Drive>,
    /// Per body, the applied force at its centre and the applied torque, in world axes.
    pub loads: Vec<[DVec3; 2]>,
    /// A free grain whose centre ends a step in one of these is removed. The first counts.
    pub sinks: Vec<Zone>,
    /// Whether the last of those is all that lies outside the domain.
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
    /// Whether a wall or the cell moves, so that contacts must be searched anew in every step.
    pub fn moves(&self) -> bool {
        self.cell.growth != DVec3::ZERO || self.wall_motions.iter().any(WallMotion::moves)
    }

    /// Whether a motor gives way at a limit of its effort.
    pub fn may_stall(&self) -> bool {
        (self.drives.iter()).any(|drive| drive.follows_target() && drive.max_effort.is_finite())
    }

    /// Whether any surface has a velocity that is not a grain's.
    pub fn drifts(&self) -> bool {
        self.moves()
            || self
                .wall_motions
                .iter()
                .any(|wall_motion| wall_motion.belt.velocity != DVec3::ZERO)
    }
}
