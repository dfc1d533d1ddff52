//! The images of a wall in a periodic cell. Twin of `shaders/walls/images.wgsl`.
//!
//! They are searched as one surface, so the seam between two makes no contact.

use glam::{BVec3, DVec3};
use granum_base::Cell;

use crate::Pose;

/// A point this share of a period past its end still repeats, so that a face on the end does.
pub const PERIOD_PLAY: f64 = 1e-4;

/// Where a geometry repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lattice {
    /// The part of the world that repeats.
    pub period: Cell,
    /// Of the geometry.
    pub pose: Pose,
}

impl Lattice {
    /// The image of `point` in the period, then those past the ends that lie `within` its reach.
    /// All are in the geometry's coordinates.
    pub fn images(&self, point: DVec3, within: f64) -> impl Iterator<Item = DVec3> {
        let Self { period, pose } = *self;
        let offset = pose.transform_point(point) - period.center;
        let inside = period.shortest(offset);
        let near = (period.periodic & (inside.abs() + within).cmpgt(period.size / 2.0)).bitmask();
        let choices = (0..8).filter(move |choice| choice & !near == 0);
        choices.map(move |choice: u32| {
            let axes = BVec3::from([1, 2, 4].map(|bit| choice & bit != 0));
            let beyond = DVec3::select(axes, inside.signum() * period.size, DVec3::ZERO);
            point + pose.rotation.conjugate() * (inside - offset - beyond)
        })
    }

    /// Whether a point of the geometry is in the part that repeats.
    pub fn repeats(&self, point: DVec3) -> bool {
        let offset = (self.pose.transform_point(point) - self.period.center).abs();
        !(self.period.periodic & offset.cmpgt((0.5 + PERIOD_PLAY) * self.period.size)).any()
    }
}
