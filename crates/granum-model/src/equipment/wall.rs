//! Surfaces that grains rest on and push against.

use glam::DVec3;
use granum_base::checks::require_finite;
use granum_base::{Error, MaterialId, Result};
use granum_geometry::{HalfSpace, Pose, Shape};

use super::motion::Motion;
use crate::{Event, Moment, TimeWindow};

/// A named surface whose load is reported. Walls do not touch each other or fixed grains.
///
/// For grains, a wall that is no longer than a periodic cell repeats with it, as does the part of a
/// longer mesh that lies in the cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Wall {
    name: String,
    shape: Shape,
    material: MaterialId,
    pose: Pose,
    #[doc(hidden)]
    pub motion: Motion,
    pub(crate) surface_velocity: DVec3,
    torque_center: Option<DVec3>,
    #[doc(hidden)]
    pub window: TimeWindow,
    mapped: bool,
}

impl Wall {
    /// A wall that stands still and always exists. Its name is its own among walls and has no dots.
    pub fn new(name: impl Into<String>, shape: Shape, material: MaterialId) -> Self {
        Self {
            name: name.into(),
            shape,
            material,
            pose: Pose::default(),
            motion: Motion::default(),
            surface_velocity: DVec3::ZERO,
            torque_center: None,
            window: TimeWindow::default(),
            mapped: false,
        }
    }

    /// Places the shape.
    #[must_use]
    pub fn with_pose(mut self, pose: Pose) -> Self {
        self.pose = pose;
        self
    }

    /// Moves the wall from its pose.
    #[must_use]
    pub fn with_motion(mut self, motion: Motion) -> Self {
        self.motion = motion;
        self
    }

    /// Makes the surface a belt, which moves no geometry. The velocity is in m/s and in world axes
    /// as the wall starts, and turns with the wall. The belt runs between the `from` and `until` of
    /// the wall's [`Motion`].
    ///
    /// On a plane, box, bin, orifice or flat mesh, only the velocity's part along each face acts.
    /// Other shapes it follows at full speed. Round a pulley it is the velocity of the side that
    /// faces up against gravity, and the underside runs back.
    #[must_use]
    pub fn with_surface_velocity(mut self, velocity: impl Into<DVec3>) -> Self {
        self.surface_velocity = velocity.into();
        self
    }

    /// Sets a fixed point, in m, about which torque is reported. The default is the wall's centre
    /// of rotation, which moves with it: see [`Motion::with_center`].
    #[must_use]
    pub fn with_torque_center(mut self, center: impl Into<DVec3>) -> Self {
        self.torque_center = Some(center.into());
        self
    }

    /// Makes the wall appear at a time in s, or at an event.
    #[must_use]
    pub fn with_from(mut self, moment: impl Into<Moment>) -> Self {
        self.window.from = Some(moment.into());
        self
    }

    /// Makes the wall vanish at a time in s, or at an event.
    #[must_use]
    pub fn with_until(mut self, moment: impl Into<Moment>) -> Self {
        self.window.until = Some(moment.into());
        self
    }

    /// Sums the load on each triangle over every step, for
    /// `World::triangle_loads`. The shape must have triangles.
    #[must_use]
    pub fn with_map(mut self, mapped: bool) -> Self {
        self.mapped = mapped;
        self
    }

    /// The name, which heads the wall's columns in `series.csv`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The geometry.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// What the wall is made of.
    pub fn material(&self) -> MaterialId {
        self.material
    }

    /// Where the shape is before any motion.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// The fixed point about which torque is reported, in m, if set.
    pub fn torque_center(&self) -> Option<DVec3> {
        self.torque_center
    }

    /// Whether the load on each triangle is summed.
    pub fn has_map(&self) -> bool {
        self.mapped
    }

    /// When it appears and when it goes, if it does. For granum's own crates.
    #[doc(hidden)]
    pub fn lifetime(&self) -> [Option<Moment>; 2] {
        [self.window.from, self.window.until]
    }

    /// Whether a force drives it. For granum's own crates.
    #[doc(hidden)]
    pub fn is_piston(&self) -> bool {
        self.motion.piston_mass().is_some()
    }

    /// The force of a piston in N, or of one that holds a pressure in N for each m², and its mass in kg.
    /// For granum's own crates.
    #[doc(hidden)]
    pub fn piston(&self) -> Option<(DVec3, f64)> {
        let pressed = self.motion.pressure.zip(self.plane());
        let pressed = pressed.map(|((pressure, mass), plane)| (pressure * plane.normal, mass));
        self.motion.piston.or(pressed)
    }

    /// Whether it or its surface moves. For granum's own crates.
    #[doc(hidden)]
    pub fn moves(&self) -> bool {
        !self.motion.is_still() || self.surface_velocity != DVec3::ZERO
    }

    fn plane(&self) -> Option<HalfSpace> {
        HalfSpace::of(&self.shape, self.pose)
    }

    pub(crate) fn validate(&self, events: &[Event]) -> Result<()> {
        self.shape.validate()?;
        self.pose.validate()?;
        self.motion.validate(events)?;
        self.window.validate(events)?;
        require_finite("surface_velocity", self.surface_velocity, ", in m/s")?;
        let center = self.torque_center.unwrap_or_default();
        require_finite("torque_center", center, ", in metres")?;
        if self.motion.pressure.is_some() && self.plane().is_none() {
            return Err(Error::input(
                format!(
                    "the wall {:?} is to hold a pressure, but it is no plane",
                    self.name
                ),
                "make it a plane, or give the piston a force",
            )
            .for_key("pressure"));
        }
        if self.mapped && self.shape.to_mesh().is_none() {
            return Err(Error::input(
                format!("the wall {:?} has no triangles to map", self.name),
                "map a mesh, bin, box or hull; give any other shape as a mesh",
            )
            .for_key("map"));
        }
        Ok(())
    }
}
