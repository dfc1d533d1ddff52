//! A point at which two shapes may touch.

use glam::{DMat3, DVec3};
use granum_base::stored;

/// A normal within this angle of a face's, in rad, is replaced by the face's. GJK is no more
/// accurate on round shapes.
pub const SNAP: f64 = 1.5e-3;
/// The cosine of that angle.
pub const SNAP_COSINE: f64 = 1.0 - SNAP * SNAP / 2.0;

/// A point of the first shape that may touch the second.
#[derive(Clone, Copy, Debug)]
pub struct ContactPoint {
    pub point: DVec3,
    /// Towards the first.
    pub normal: DVec3,
    pub gap: f64,
}

impl ContactPoint {
    pub fn turned(self, rotation: &DMat3) -> Self {
        Self {
            point: rotation * self.point,
            normal: rotation * self.normal,
            gap: self.gap,
        }
    }

    /// The same for the shapes in the other order.
    pub fn flipped(self) -> Self {
        Self {
            point: self.point - self.gap * self.normal,
            normal: -self.normal,
            gap: self.gap,
        }
    }
}

// This is part of the checkpoint format.
stored! { ContactPoint { point, normal, gap } }
