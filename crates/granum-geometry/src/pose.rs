//! Where a shape is.

use glam::{DQuat, DVec3};
use granum_base::checks::{require_finite, require_rotation};
use granum_base::{Result, Units, stored};

/// Where a shape is: its point `p` lies at `position + rotation * p`. The default is the identity.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    /// Of the shape's origin, in m.
    pub position: DVec3,
    /// From the shape's axes to the world's.
    pub rotation: DQuat,
}

impl Pose {
    /// Turned by `rotation` about its origin, which is then put at `position`, in m.
    pub fn new(position: impl Into<DVec3>, rotation: DQuat) -> Self {
        Self {
            position: position.into(),
            rotation,
        }
    }

    /// Moved to `position`, in m, and not turned.
    pub fn at(position: impl Into<DVec3>) -> Self {
        Self::new(position, DQuat::IDENTITY)
    }

    /// Where a point of the shape lies in the world.
    pub fn transform_point(&self, point: impl Into<DVec3>) -> DVec3 {
        self.position + self.rotation * point.into()
    }
}

// For granum's own crates.
#[doc(hidden)]
impl Pose {
    /// A pose given in metres, in internal coordinates.
    pub fn in_units(self, units: &Units) -> Self {
        Self::new(units.point(self.position), self.rotation)
    }

    /// Which point of the shape lies at this point of the world.
    #[inline]
    pub fn local(&self, point: DVec3) -> DVec3 {
        self.rotation.inverse() * (point - self.position)
    }

    /// The pose of something that has `inner` in this shape's coordinates.
    #[inline]
    pub fn carry(&self, inner: Self) -> Self {
        Self::new(
            self.transform_point(inner.position),
            self.rotation * inner.rotation,
        )
    }

    #[inline]
    pub fn inverse(&self) -> Self {
        Self::new(self.local(DVec3::ZERO), self.rotation.inverse())
    }

    #[inline]
    pub fn normalized(self) -> Self {
        Self::new(self.position, self.rotation.normalize())
    }

    pub fn validate(&self) -> Result<()> {
        require_finite("position", self.position, ", in metres")?;
        require_rotation("rotation", self.rotation)
    }
}

// This is part of the checkpoint format.
stored! { Pose { position, rotation } }
