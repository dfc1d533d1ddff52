//! One rigid, solid sphere.

use std::f64::consts::PI;

use glam::{DQuat, DVec3};

use crate::MaterialId;
use crate::error::{Error, Result, require_finite, require_positive};

/// A grain of one [`Scene`](crate::Scene). Ids count from 0 in the order of adding and never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GrainId(pub(crate) u32);

impl GrainId {
    /// The id as a number: the `id` column of `final.csv`.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A grain's size, material and state, in SI units and world axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grain {
    radius: f64,
    material: MaterialId,
    position: DVec3,
    orientation: DQuat,
    velocity: DVec3,
    angular_velocity: DVec3,
}

impl Grain {
    /// A solid sphere at rest, with its centre at `position`.
    pub fn sphere(position: impl Into<DVec3>, radius: f64, material: MaterialId) -> Self {
        Self {
            radius,
            material,
            position: position.into(),
            orientation: DQuat::IDENTITY,
            velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
        }
    }

    /// Sets the velocity in m/s.
    #[must_use]
    pub fn with_velocity(mut self, velocity: impl Into<DVec3>) -> Self {
        self.velocity = velocity.into();
        self
    }

    /// Sets the spin in rad/s.
    #[must_use]
    pub fn with_angular_velocity(mut self, angular_velocity: impl Into<DVec3>) -> Self {
        self.angular_velocity = angular_velocity.into();
        self
    }

    /// Sets the rotation from the grain's axes to the world's.
    #[must_use]
    pub fn with_orientation(mut self, orientation: DQuat) -> Self {
        self.orientation = orientation;
        self
    }

    /// The radius in m.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// The volume in m³.
    pub fn volume(&self) -> f64 {
        4.0 / 3.0 * PI * self.radius.powi(3)
    }

    /// What the grain is made of.
    pub fn material(&self) -> MaterialId {
        self.material
    }

    /// The centre in m.
    pub fn position(&self) -> DVec3 {
        self.position
    }

    /// The rotation from the grain's axes to the world's.
    pub fn orientation(&self) -> DQuat {
        self.orientation
    }

    /// The velocity in m/s. For a grain in contact it is the mean over the last step.
    pub fn velocity(&self) -> DVec3 {
        self.velocity
    }

    /// The spin in rad/s.
    pub fn angular_velocity(&self) -> DVec3 {
        self.angular_velocity
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require_positive("radius", self.radius, "give the radius in metres")?;
        require_finite("position", self.position, ", in metres")?;
        require_finite("velocity", self.velocity, ", in m/s")?;
        require_finite("angular_velocity", self.angular_velocity, ", in rad/s")?;
        if (self.orientation.length() - 1.0).abs() < 1e-3 {
            return Ok(());
        }
        Err(Error::input(
            format!(
                "orientation is {}, which is not a unit quaternion",
                self.orientation
            ),
            "normalise it, or leave it out",
        )
        .for_key("orientation"))
    }
}
