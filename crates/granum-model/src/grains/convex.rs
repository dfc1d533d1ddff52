//! From a shape to the solid of a convex grain, in its principal axes.

use glam::{DMat3, DQuat, DVec3};
use granum_base::{Error, Result};
use granum_geometry::convex::{ConvexSolid, MAX_VERTICES};
use granum_geometry::{Moments, Shape, Tessellation, principal_axes, sphere_volume, turn_z_to};

/// A convex grain reaches at most this many times as far from its centre one way as another. Every other
/// grain within its reach is tested against it, and the sweeps converge ever more slowly.
const MOST_ELONGATION: f64 = 20.0;

/// The sides of a circle, where a grain is shown.
const SHOWN_SEGMENTS: usize = 16;

/// A convex shape as a grain.
pub(super) struct ConvexShape {
    /// In units of `radius`.
    pub solid: ConvexSolid,
    /// Of the sphere of equal volume, in m.
    pub radius: f64,
    /// Of mass, in m.
    pub center: DVec3,
    /// From the principal axes to the shape's.
    pub axes: DQuat,
    /// The principal moments for a unit of mass, in units of `radius`.
    pub inertia: DVec3,
    /// To be shown: about the centre of mass, in the shape's axes and in units of `radius`.
    pub surface: Tessellation,
}

impl ConvexShape {
    pub fn new(shape: Shape) -> Result<Self> {
        shape.validate()?;
        let shape = match shape {
            Shape::Mesh { mesh, .. } => Shape::hull(mesh.points())?,
            other => other,
        };
        let Some(moments) =
            Moments::of(&shape).filter(|own| own.amount.is_normal() && own.spread.is_finite())
        else {
            let help = "give a box, a cylinder, a capsule, a hull or a mesh, in metres";
            return Err(
                Error::input("the shape of a grain must be a solid with a volume", help)
                    .for_key("type"),
            );
        };
        let (center, size) = (moments.center, (moments.amount / sphere_volume(1.0)).cbrt());
        let gyration = moments.gyration() / size.powi(2);
        let (solid, axes) = match shape {
            Shape::Sphere { .. } => (ConvexSolid::ball().clone(), DQuat::IDENTITY),
            Shape::Capsule {
                axis,
                radius,
                length,
                ..
            } => (
                ConvexSolid::capsule(radius / size, length / 2.0 / size),
                turn_z_to(axis.normalize()),
            ),
            Shape::Cylinder {
                axis,
                radius,
                length,
                ..
            } => (
                ConvexSolid::cylinder(radius / size, length / 2.0 / size),
                turn_z_to(axis.normalize()),
            ),
            _ => {
                let (axes, mesh) = (principal_axes(gyration).1, shape.to_mesh());
                let own = |corner: DVec3| axes.inverse() * (corner - center) / size;
                let triangles = mesh
                    .iter()
                    .flat_map(|mesh| mesh.triangles())
                    .map(|corners| corners.map(own));
                (
                    ConvexSolid::polytope(triangles).map_err(too_many_vertices)?,
                    axes,
                )
            }
        };
        let elongation = solid.reach / solid.inradius;
        if !(elongation > 0.0 && elongation <= MOST_ELONGATION) {
            return Err(Error::input(
                format!(
                    "the shape is {elongation:.1} times as long as it is thick, but a grain may be at most {MOST_ELONGATION} times"
                ),
                "give all its lengths in metres, and thicken it or make it a body",
            ));
        }
        let turn = DMat3::from_quat(axes);
        let mut surface = Tessellation::with_segments(&shape, SHOWN_SEGMENTS);
        surface
            .points
            .iter_mut()
            .for_each(|point| *point = (*point - center) / size);
        Ok(Self {
            surface,
            solid,
            radius: size,
            center,
            axes,
            inertia: (turn.transpose() * gyration * turn).diagonal(),
        })
    }
}

fn too_many_vertices(count: usize) -> Error {
    Error::input(
        format!("the hull has {count} vertices, but a grain may have at most {MAX_VERTICES}"),
        "give vertex_count, to which it is then simplified; 12 to 20 suit crushed rock",
    )
}
