//! A grain that was pinched, and gave way.

use glam::DVec3;
use granum_base::{GrainId, stored};

use super::location::Location;

/// A stretch of time in which one grain was pinched between walls or bodies that did not yield.
///
/// With a [`crushing_strength`](crate::Material::with_crushing_strength) it carried the crushing
/// force. Without one nothing defines the force, so it counts in no load.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Nip {
    /// When it began, in s.
    pub time: f64,
    /// In s.
    pub duration: f64,
    /// The grain, or the clump of which a sphere was pinched.
    pub grain: GrainId,
    /// That sphere's centre as the nip began, in m.
    pub position: DVec3,
    /// The names of the walls or bodies that pressed hardest on it, at most two. A grain in a chain
    /// between two walls has one, or none.
    pub walls: Vec<String>,
    /// Whether it carried its crushing force.
    pub is_crushed: bool,
}

stored! { Nip { time, duration, grain, position, walls, is_crushed } }

impl Nip {
    /// When and where it began.
    pub fn location(&self) -> Location {
        Location {
            time: self.time,
            position: Some(self.position),
            equipment: self.walls.clone(),
        }
    }
}
