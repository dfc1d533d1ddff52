//! The shapes of walls and bodies, as a scene describes them.

use glam::DVec3;
use granum_base::Result;
use granum_base::checks::{
    require, require_box, require_cylinder, require_direction, require_finite, require_length,
    require_plane, require_sphere,
};

use crate::Mesh;

use crate::mesh::hull::convex_hull;

/// The geometry of a wall, in metres and in its own coordinates, which a [`Pose`](crate::Pose)
/// then places. Each variant is made, and described, by the function of the same name.
///
/// Planes, cuboids, spheres, cylinders, capsules and hulls are solid. The others are sheets with
/// two sides and no thickness, which end at their rims.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the constructors describe the fields")]
pub enum Shape {
    #[non_exhaustive]
    Plane { point: DVec3, normal: DVec3 },
    #[non_exhaustive]
    Bin { min: DVec3, max: DVec3 },
    #[non_exhaustive]
    Mesh { mesh: Mesh },
    #[non_exhaustive]
    Drum {
        center: DVec3,
        axis: DVec3,
        radius: f64,
        length: f64,
    },
    #[non_exhaustive]
    Orifice {
        center: DVec3,
        normal: DVec3,
        hole_diameter: f64,
        outer_diameter: Option<f64>,
    },
    #[non_exhaustive]
    Funnel {
        center: DVec3,
        axis: DVec3,
        outlet_diameter: f64,
        top_diameter: f64,
        height: f64,
        straight_height: f64,
    },
    #[non_exhaustive]
    Cuboid { min: DVec3, max: DVec3 },
    #[non_exhaustive]
    Sphere { center: DVec3, radius: f64 },
    #[non_exhaustive]
    Cylinder {
        center: DVec3,
        axis: DVec3,
        radius: f64,
        length: f64,
    },
    #[non_exhaustive]
    Capsule {
        center: DVec3,
        axis: DVec3,
        radius: f64,
        length: f64,
    },
    #[non_exhaustive]
    Hull { mesh: Mesh },
    /// No geometry: the wall acts only through `World::set_contacts`.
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

    /// A floor and four sides between the lowest and the highest corner, open towards +z.
    pub fn bin(min: impl Into<DVec3>, max: impl Into<DVec3>) -> Self {
        Self::Bin {
            min: min.into(),
            max: max.into(),
        }
    }

    /// Triangles, such as those of a CAD file.
    pub fn mesh(mesh: Mesh) -> Self {
        Self::Mesh { mesh }
    }

    /// A hollow cylinder with flat ends, half its `length` to each side of `center`.
    pub fn drum(
        center: impl Into<DVec3>,
        axis: impl Into<DVec3>,
        radius: f64,
        length: f64,
    ) -> Self {
        Self::Drum {
            center: center.into(),
            axis: axis.into(),
            radius,
            length,
        }
    }

    /// A plate with a round hole at `center`. Without an outer diameter it is endless.
    pub fn orifice(
        center: impl Into<DVec3>,
        normal: impl Into<DVec3>,
        hole_diameter: f64,
        outer_diameter: Option<f64>,
    ) -> Self {
        Self::Orifice {
            center: center.into(),
            normal: normal.into(),
            hole_diameter,
            outer_diameter,
        }
    }

    /// An open cone whose outlet is at `center` and whose top is `height` along `axis` from there.
    /// A tube of the top's diameter continues it for `straight_height`, which may be 0.
    pub fn funnel(
        center: impl Into<DVec3>,
        axis: impl Into<DVec3>,
        outlet_diameter: f64,
        top_diameter: f64,
        height: f64,
        straight_height: f64,
    ) -> Self {
        Self::Funnel {
            center: center.into(),
            axis: axis.into(),
            outlet_diameter,
            top_diameter,
            height,
            straight_height,
        }
    }

    /// A solid box between the lowest and the highest corner. Its centre is their middle.
    pub fn cuboid(min: impl Into<DVec3>, max: impl Into<DVec3>) -> Self {
        Self::Cuboid {
            min: min.into(),
            max: max.into(),
        }
    }

    /// A solid ball.
    pub fn sphere(center: impl Into<DVec3>, radius: f64) -> Self {
        Self::Sphere {
            center: center.into(),
            radius,
        }
    }

    /// A solid cylinder with flat ends, half its `length` to each side of `center`.
    pub fn cylinder(
        center: impl Into<DVec3>,
        axis: impl Into<DVec3>,
        radius: f64,
        length: f64,
    ) -> Self {
        Self::Cylinder {
            center: center.into(),
            axis: axis.into(),
            radius,
            length,
        }
    }

    /// A solid cylinder of this `length`, with half a ball added to each end.
    pub fn capsule(
        center: impl Into<DVec3>,
        axis: impl Into<DVec3>,
        radius: f64,
        length: f64,
    ) -> Self {
        Self::Capsule {
            center: center.into(),
            axis: axis.into(),
            radius,
            length,
        }
    }

    /// The smallest convex solid around `points`, which must not lie in one plane.
    pub fn hull(points: impl IntoIterator<Item = impl Into<DVec3>>) -> Result<Self> {
        let points: Vec<DVec3> = points.into_iter().map(Into::into).collect();
        convex_hull(&points).map(|mesh| Self::Hull { mesh })
    }

    /// The triangles of a mesh, bin, cuboid or hull. The other shapes have none.
    pub fn to_mesh(&self) -> Option<Mesh> {
        match *self {
            Self::Mesh { ref mesh } | Self::Hull { ref mesh } => Some(mesh.clone()),
            Self::Bin { min, max } => Some(Mesh::cuboid(min, max, false)),
            Self::Cuboid { min, max } => Some(Mesh::cuboid(min, max, true)),
            _ => None,
        }
    }

    /// The point about which it turns by default.
    #[doc(hidden)]
    pub fn center(&self) -> DVec3 {
        match *self {
            Self::Drum { center, .. }
            | Self::Orifice { center, .. }
            | Self::Funnel { center, .. }
            | Self::Sphere { center, .. }
            | Self::Cylinder { center, .. }
            | Self::Capsule { center, .. } => center,
            Self::Cuboid { min, max } => min.midpoint(max),
            _ => DVec3::ZERO,
        }
    }

    #[doc(hidden)]
    pub fn validate(&self) -> Result<()> {
        match *self {
            Self::Plane { point, normal } => require_plane(point, normal),
            Self::Bin { min, max } | Self::Cuboid { min, max } => require_box(min, max),
            Self::Drum {
                center,
                axis,
                radius,
                length,
            }
            | Self::Cylinder {
                center,
                axis,
                radius,
                length,
            }
            | Self::Capsule {
                center,
                axis,
                radius,
                length,
            } => require_cylinder(center, axis, radius, length),
            Self::Orifice {
                center,
                normal,
                hole_diameter,
                outer_diameter,
            } => {
                require_finite("center", center, ", in metres")?;
                require_direction("normal", normal)?;
                require_length("hole_diameter", hole_diameter)?;
                let Some(outer) = outer_diameter else {
                    return Ok(());
                };
                let rule = format!("more than hole_diameter, {hole_diameter:?}");
                let help = "widen the plate, or leave outer_diameter out for an endless one";
                require("outer_diameter", outer, outer > hole_diameter, &rule, help)?;
                require_length("outer_diameter", outer)
            }
            Self::Funnel {
                center,
                axis,
                outlet_diameter,
                top_diameter,
                height,
                straight_height,
            } => {
                require_finite("center", center, ", in metres")?;
                require_direction("axis", axis)?;
                require_length("outlet_diameter", outlet_diameter)?;
                require_length("top_diameter", top_diameter)?;
                require_length("height", height)?;
                if straight_height == 0.0 {
                    return Ok(());
                }
                require_length("straight_height", straight_height)
            }
            Self::Sphere { center, radius } => require_sphere(center, radius),
            Self::Mesh { .. } | Self::Hull { .. } | Self::External => Ok(()),
        }
    }
}
