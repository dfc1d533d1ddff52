//! Fixed surfaces that grains rest on and push against.

use glam::DVec3;

use crate::MaterialId;
use crate::error::{Error, Result, require_direction, require_finite};

/// A wall of one [`Scene`](crate::Scene).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WallId(pub(crate) u32);

impl WallId {
    /// The position in [`Scene::walls`](crate::Scene::walls).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The geometry of a wall, in metres.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// See [`Shape::plane`].
    #[non_exhaustive]
    Plane {
        /// Any point of the plane.
        point: DVec3,
        /// Points to the side where the grains are.
        normal: DVec3,
    },
    /// See [`Shape::bin`].
    #[non_exhaustive]
    Bin {
        /// The lowest corner.
        min: DVec3,
        /// The highest corner, on the rim.
        max: DVec3,
    },
    /// No geometry: the wall acts only through [`World::set_contacts`](crate::World::set_contacts).
    External,
}

impl Shape {
    /// An endless plane through `point`, solid behind `normal`.
    pub fn plane(point: impl Into<DVec3>, normal: impl Into<DVec3>) -> Self {
        Self::Plane {
            point: point.into(),
            normal: normal.into(),
        }
    }

    /// A floor and four sides of no thickness, open towards +z. The sides end at the rim.
    pub fn bin(min: impl Into<DVec3>, max: impl Into<DVec3>) -> Self {
        Self::Bin {
            min: min.into(),
            max: max.into(),
        }
    }

    fn validate(&self) -> Result<()> {
        match *self {
            Self::Plane { point, normal } => {
                require_finite("point", point, ", in metres")?;
                require_direction("normal", normal)
            }
            Self::Bin { min, max } => require_box(min, max),
            Self::External => Ok(()),
        }
    }
}

/// Refuses corners that enclose no volume.
pub(crate) fn require_box(min: DVec3, max: DVec3) -> Result<()> {
    require_finite("min", min, ", in metres")?;
    require_finite("max", max, ", in metres")?;
    if max.cmpgt(min).all() {
        return Ok(());
    }
    Err(Error::input(
        format!("max is {max}, but it must exceed min, {min}, on every axis"),
        "give the lowest corner as min and the highest as max",
    )
    .for_key("max"))
}

/// A named, fixed surface whose load is reported.
#[derive(Clone, Debug, PartialEq)]
pub struct Wall {
    name: String,
    shape: Shape,
    material: MaterialId,
    torque_center: DVec3,
}

impl Wall {
    /// A wall. Its name is unique in the scene and has no dots.
    pub fn new(name: impl Into<String>, shape: Shape, material: MaterialId) -> Self {
        Self {
            name: name.into(),
            shape,
            material,
            torque_center: DVec3::ZERO,
        }
    }

    /// Sets the point about which torque is reported; the default is the origin.
    #[must_use]
    pub fn with_torque_center(mut self, center: impl Into<DVec3>) -> Self {
        self.torque_center = center.into();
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

    /// The point about which torque is reported, in m.
    pub fn torque_center(&self) -> DVec3 {
        self.torque_center
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.name.is_empty() || self.name.contains('.') {
            return Err(Error::input(
                format!("the wall name {:?} is empty or has a dot", self.name),
                "use a name such as \"bin\"; a dot separates it from a column or key",
            )
            .for_key("name"));
        }
        require_finite("torque_center", self.torque_center, ", in metres")?;
        self.shape.validate()
    }
}
