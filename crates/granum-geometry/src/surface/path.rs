//! A grain's path in one step, and a plane that it must stay above.

use glam::DVec3;
use granum_base::stored;

/// A grain's expected motion in one step, in the wall's axes.
#[derive(Clone, Copy, Debug)]
pub struct Path {
    /// Its centre.
    pub start: DVec3,
    /// Where it would go if nothing stopped it.
    pub travel: DVec3,
    /// Its radius.
    pub radius: f64,
    /// How far it may go in any direction.
    pub skin: f64,
    /// The overlap, in radii, that a contact may leave unseen.
    pub tolerance: f64,
}

/// A plane that the grain must stay above.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WallContact {
    /// Towards the grain.
    pub normal: DVec3,
    /// At the start of the path.
    pub gap: f64,
    /// How far a hollow wall lies above the plane at the end of the path.
    pub rise: f64,
    /// The number of the triangle.
    pub triangle: u32,
}

stored! { WallContact { normal, gap, rise, triangle } }
