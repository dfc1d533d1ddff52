//! One rigid, solid grain: a sphere, or a clump of spheres.

use glam::{DQuat, DVec3};
use granum_base::checks::{require_finite, require_positive, require_rotation};
use granum_base::{ClumpId, Error, GrainId, MaterialId, Result, stored};
use granum_geometry::sphere_volume;

/// A grain's size, material and state, in SI units and world axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grain {
    id: Option<GrainId>,
    radius: f64,
    material: MaterialId,
    /// The clump's id. A byte holds every id, and a wider type would lengthen every grain.
    clump: Option<u8>,
    position: DVec3,
    orientation: DQuat,
    velocity: DVec3,
    angular_velocity: DVec3,
    locked_rotation: bool,
    fixed: bool,
}

impl Grain {
    /// A solid sphere at rest, with its centre at `position`.
    pub fn sphere(position: impl Into<DVec3>, radius: f64, material: MaterialId) -> Self {
        Self {
            id: None,
            radius,
            material,
            clump: None,
            position: position.into(),
            orientation: DQuat::IDENTITY,
            velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
            locked_rotation: false,
            fixed: false,
        }
    }

    /// A clump at rest, with its centre of mass at `position`. It is scaled to the volume of a
    /// sphere of `radius`; [`Clump::radius`](crate::Clump::radius) keeps its own size. The grain's
    /// axes are those in which the clump was given.
    pub fn clump(
        position: impl Into<DVec3>,
        radius: f64,
        clump: ClumpId,
        material: MaterialId,
    ) -> Self {
        Self::sphere(position, radius, material).with_clump(Some(clump))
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

    /// Keeps the grain from turning, so that it can only slide.
    #[must_use]
    pub fn with_locked_rotation(mut self, locked: bool) -> Self {
        self.locked_rotation = locked;
        self
    }

    /// Holds the grain in place, as part of a rough floor. No sink removes it, and it may
    /// overlap walls and other fixed grains.
    #[must_use]
    pub fn with_fixed(mut self, fixed: bool) -> Self {
        self.fixed = fixed;
        self
    }

    pub(crate) fn with_material(mut self, material: MaterialId) -> Self {
        self.material = material;
        self
    }

    /// The id, which every grain read from a scene or a world has.
    pub fn id(&self) -> Option<GrainId> {
        self.id
    }

    /// Its shape, unless it is a sphere.
    pub fn clump_id(&self) -> Option<ClumpId> {
        self.clump.map(|number| ClumpId(number.into()))
    }

    /// The radius in m; of a clump, that of the sphere of equal volume.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// The volume in m³.
    pub fn volume(&self) -> f64 {
        sphere_volume(self.radius)
    }

    /// What the grain is made of.
    pub fn material(&self) -> MaterialId {
        self.material
    }

    /// The centre of mass in m.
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

    /// Whether the grain is kept from turning.
    pub fn has_locked_rotation(&self) -> bool {
        self.locked_rotation
    }

    /// Whether the grain is held in place.
    pub fn is_fixed(&self) -> bool {
        self.fixed
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require_positive("radius", self.radius, "give the radius in metres")?;
        require_finite("position", self.position, ", in metres")?;
        require_finite("velocity", self.velocity, ", in m/s")?;
        require_finite("angular_velocity", self.angular_velocity, ", in rad/s")?;
        require_rotation("orientation", self.orientation)?;
        let (spin, locked) = (self.angular_velocity, self.locked_rotation);
        let held = [
            ("velocity", self.velocity, self.fixed, "is fixed"),
            ("angular_velocity", spin, self.fixed, "is fixed"),
            ("angular_velocity", spin, locked, "has its rotation locked"),
        ];
        for (key, value, is_held, how) in held {
            if is_held && value != DVec3::ZERO {
                let message = format!("{key} is {value}, but the grain {how}");
                let help = format!("leave {key} out, or free the grain");
                return Err(Error::input(message, help).for_key(key));
            }
        }
        Ok(())
    }
}

// For granum's own crates.
#[doc(hidden)]
impl Grain {
    pub fn with_id(mut self, id: GrainId) -> Self {
        self.id = Some(id);
        self
    }

    pub fn with_clump(mut self, clump: Option<ClumpId>) -> Self {
        self.clump = clump.map(|id| id.0 as u8);
        self
    }

    pub fn with_position(mut self, position: DVec3) -> Self {
        self.position = position;
        self
    }

    /// The id as a number, for a grain that is in a scene or a world.
    pub fn number(&self) -> u32 {
        self.id.map_or(0, |id| id.0)
    }
}

stored! {
    Grain {
        id, radius, material, clump, position, orientation, velocity, angular_velocity,
        locked_rotation, fixed
    }
}
