//! Rigid bodies: their description in a scene, and their state in a world.

use glam::{DMat3, DVec3};
use granum_base::checks::{require_finite, require_positive};
use granum_base::{Error, MaterialId, Result};
use granum_geometry::{Filling, Pose, Shape};

use crate::Material;

/// What [`Body::ignoring`] takes for every grain.
pub const ALL_GRAINS: &str = "grains";
/// The same for every wall.
pub(crate) const ALL_WALLS: &str = "walls";
/// The same for every other body.
pub(crate) const ALL_BODIES: &str = "bodies";

/// One shape of a [`Body`].
#[derive(Clone, Debug, PartialEq)]
pub struct BodyPart {
    shape: Shape,
    material: MaterialId,
    pose: Pose,
}

impl BodyPart {
    /// A part whose coordinates are those of its body.
    pub fn new(shape: Shape, material: MaterialId) -> Self {
        Self {
            shape,
            material,
            pose: Pose::default(),
        }
    }

    /// Places the shape in the body's coordinates.
    #[must_use]
    pub fn with_pose(mut self, pose: Pose) -> Self {
        self.pose = pose;
        self
    }

    /// The geometry.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// What the part is made of.
    pub fn material(&self) -> MaterialId {
        self.material
    }

    /// Where the shape is in the body's coordinates.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// Checks one part, so that a scene's reader can give the line of a faulty one. Not API.
    #[doc(hidden)]
    pub fn validate(&self, materials: &[Material]) -> Result<()> {
        self.shape.validate()?;
        self.pose.validate()?;
        self.material.among(materials)?;
        let is_endless = match self.shape {
            Shape::Plane { .. } => true,
            Shape::Orifice { outer_diameter, .. } => outer_diameter.is_none(),
            _ => false,
        };
        if is_endless {
            let help = "use a box, give an orifice an outer_diameter, or make it a wall";
            return Err(Error::input("a body's shape is endless", help).for_key("shape"));
        }
        Ok(())
    }
}

/// A rigid body, which gravity, joints, grains, walls and other bodies move.
///
/// Its mass properties follow from its shapes and their materials' densities unless they are
/// given. Parts add up, so where they overlap the volume counts twice. A mesh counts as the solid
/// that it encloses, however its faces are wound or repeated; a closed surface within another is a
/// cavity. An open mesh, a sheet such as a drum, and [`Shape::External`] have no volume: a body with
/// such a part needs both a mass and an inertia.
///
/// Once a mass is given, a closed mesh can hold grains. A fill or an inserter then uses its inside
/// if most of the region lies there, or if the inertia is given too.
///
/// Bodies are not repeated across a periodic cell, and sinks do not remove them.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    name: String,
    parts: Vec<BodyPart>,
    pose: Pose,
    #[doc(hidden)]
    pub velocity: DVec3,
    #[doc(hidden)]
    pub angular_velocity: DVec3,
    pub(crate) mass: Option<f64>,
    pub(crate) inertia: Option<DMat3>,
    pub(crate) center_of_mass: Option<DVec3>,
    #[doc(hidden)]
    pub force: DVec3,
    #[doc(hidden)]
    pub torque: DVec3,
    pub(crate) group: Option<String>,
    pub(crate) ignored: Vec<String>,
}

impl Body {
    /// A body of one shape, at rest. Its name has no dots, and no wall, joint, inserter, sink,
    /// probe or other body has it.
    pub fn new(name: impl Into<String>, shape: Shape, material: MaterialId) -> Self {
        Self::compound(name, [BodyPart::new(shape, material)])
    }

    /// A body of one or more parts, each with a pose of its own.
    pub fn compound(name: impl Into<String>, parts: impl IntoIterator<Item = BodyPart>) -> Self {
        Self {
            name: name.into(),
            parts: parts.into_iter().collect(),
            pose: Pose::default(),
            velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
            mass: None,
            inertia: None,
            center_of_mass: None,
            force: DVec3::ZERO,
            torque: DVec3::ZERO,
            group: None,
            ignored: Vec::new(),
        }
    }

    /// Adds a shape, given in the body's coordinates.
    #[must_use]
    pub fn with_part(mut self, shape: Shape, material: MaterialId) -> Self {
        self.parts.push(BodyPart::new(shape, material));
        self
    }

    /// Places the body's coordinates in the world at the start.
    #[must_use]
    pub fn with_pose(mut self, pose: Pose) -> Self {
        self.pose = pose;
        self
    }

    /// Sets the velocity of the centre of mass at the start, in m/s.
    #[must_use]
    pub fn with_velocity(mut self, velocity: impl Into<DVec3>) -> Self {
        self.velocity = velocity.into();
        self
    }

    /// Sets the angular velocity at the start, in rad/s and world axes.
    #[must_use]
    pub fn with_angular_velocity(mut self, angular_velocity: impl Into<DVec3>) -> Self {
        self.angular_velocity = angular_velocity.into();
        self
    }

    /// Sets the mass in kg. A computed inertia is scaled with it, and if no part's material has a
    /// density the body is taken as uniform.
    #[must_use]
    pub fn with_mass(mut self, mass: f64) -> Self {
        self.mass = Some(mass);
        self
    }

    /// Sets the inertia tensor about the centre of mass, in kg m² and the body's axes.
    #[must_use]
    pub fn with_inertia(mut self, inertia: DMat3) -> Self {
        self.inertia = Some(inertia);
        self
    }

    /// Sets the centre of mass, in m and the body's coordinates. A computed inertia moves with it
    /// unchanged. The default for a body with a part of no volume is the origin of its coordinates.
    #[must_use]
    pub fn with_center_of_mass(mut self, center: impl Into<DVec3>) -> Self {
        self.center_of_mass = Some(center.into());
        self
    }

    /// Applies a constant force at the centre of mass, in N and world axes.
    #[must_use]
    pub fn with_force(mut self, force: impl Into<DVec3>) -> Self {
        self.force = force.into();
        self
    }

    /// Applies a constant torque, in N m and world axes.
    #[must_use]
    pub fn with_torque(mut self, torque: impl Into<DVec3>) -> Self {
        self.torque = torque.into();
        self
    }

    /// Puts the body in a group, which bodies can [ignore](Self::ignoring), its own members too.
    #[must_use]
    pub fn with_group(mut self, group: impl Into<String>) -> Self {
        self.group = Some(group.into());
        self
    }

    /// Lets the body pass through the group, body or wall of this name, or through all `"grains"`,
    /// `"walls"` or `"bodies"`. It is enough that one of two bodies ignores the other. A name that
    /// the scene lacks is an error when a world starts.
    ///
    /// Two bodies that a joint other than a spring joins never collide.
    #[must_use]
    pub fn ignoring(mut self, name: impl Into<String>) -> Self {
        self.ignored.push(name.into());
        self
    }

    /// The name, which heads the body's columns in `series.csv`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its shapes.
    pub fn parts(&self) -> &[BodyPart] {
        &self.parts
    }

    /// Where the body's coordinates are at the start.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// The same body under another name, moved by `offset`. For granum's own crates.
    #[doc(hidden)]
    #[must_use]
    pub fn copy(&self, name: impl Into<String>, offset: DVec3) -> Self {
        Self {
            name: name.into(),
            pose: Pose::new(self.pose.position + offset, self.pose.rotation),
            ..self.clone()
        }
    }

    pub(crate) fn filling(&self) -> Filling {
        match (self.mass, self.inertia) {
            (None, _) => Filling::Solid,
            (Some(_), None) => Filling::Unknown,
            (Some(_), Some(_)) => Filling::Hollow,
        }
    }

    pub(crate) fn ignores(&self, name: &str) -> bool {
        self.ignored.iter().any(|ignored| ignored == name)
    }

    pub(crate) fn validate(&self, materials: &[Material]) -> Result<()> {
        for (key, name) in [("name", Some(&self.name)), ("group", self.group.as_ref())] {
            if let Some(name @ ("" | ALL_GRAINS | ALL_WALLS | ALL_BODIES)) =
                name.map(String::as_str)
            {
                return Err(Error::input(
                    format!("the {key} of a body is {name:?}, which is empty or reserved"),
                    "choose another: to `ignore`, \"grains\", \"walls\" and \"bodies\" mean all of them",
                )
                .for_key(key));
            }
        }
        if self.parts.is_empty() {
            let message = format!("the body {:?} has no parts", self.name);
            let help = "give it a shape; an external one has no geometry";
            return Err(Error::input(message, help).for_key("parts"));
        }
        for part in &self.parts {
            part.validate(materials)?;
        }
        self.pose.validate()?;
        require_finite("velocity", self.velocity, ", in m/s")?;
        require_finite("angular_velocity", self.angular_velocity, ", in rad/s")?;
        require_load(self.force, self.torque)?;
        let center = self.center_of_mass.unwrap_or_default();
        require_finite("center_of_mass", center, ", in metres")?;
        require_positive("mass", self.mass.unwrap_or(1.0), "give it in kg")
    }
}

/// Refuses a force or torque that is not finite.
pub fn require_load(force: DVec3, torque: DVec3) -> Result<()> {
    require_finite("force", force, ", in N")?;
    require_finite("torque", torque, ", in N m")
}

/// A body at one time, from `World::bodies`. Vectors are in world axes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BodyState {
    /// Where the body's coordinates are.
    pub pose: Pose,
    /// In m.
    pub center_of_mass: DVec3,
    /// Of the centre of mass, in m/s.
    pub velocity: DVec3,
    /// In rad/s. Under a torque it is the mean over the last step.
    pub angular_velocity: DVec3,
    /// About the centre of mass, in kg m²/s.
    pub angular_momentum: DVec3,
}
