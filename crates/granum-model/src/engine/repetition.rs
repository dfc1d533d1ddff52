//! Which walls repeat with a periodic cell. `geometry/lattice.rs` finds their images.

use glam::{BVec3, DQuat, DVec3};

use super::Cell;
use super::geometry::{Geometry, Lattice};
use crate::{Error, Pose, Result, Scene, Shape, Wall};

/// A wall within this share of a period's length is exactly as long. STL files hold f32.
const EXACT: f64 = 1e-6;

/// How a wall repeats: on each of `axes`, what lies within half a period of its middle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Repetition {
    /// Of the world.
    pub axes: BVec3,
    /// Those of them on which the wall is longer than the cell, so that its middle is the cell's.
    pub outreaches: BVec3,
    /// Its own, in the geometry's coordinates.
    pub middle: DVec3,
}

impl Repetition {
    /// For a wall whose geometry starts with this `rotation`. `corners` are those of its triangles.
    pub(super) fn new(
        (shape, geometry): (&Shape, &Geometry),
        corners: impl Iterator<Item = DVec3>,
        rotation: DQuat,
        cell: &Cell,
    ) -> Self {
        let [low, high] = match geometry {
            Geometry::Mesh(_) => crate::mesh::bounds(corners.map(|c| rotation * c)),
            Geometry::Revolved { profile, rounding } => {
                let axis = rotation * DVec3::Z;
                let across = DVec3::from(DVec3::AXES.map(|world| axis.cross(world).length()));
                let rims = profile.iter().flat_map(|corner| {
                    [-1.0, 1.0].map(|side| corner.y * axis + side * (corner.x * across + rounding))
                });
                crate::mesh::bounds(rims)
            }
            _ => return Self::default(),
        };
        let fits = |share: f64| cell.periodic & (high - low).cmple(share * cell.size);
        // A longer shape is the same past the faces as at them, but a mesh may have a rib on one.
        // A bin as long as the cell has its own side on each face.
        let axes = match shape {
            Shape::Mesh { .. } => cell.periodic,
            Shape::Bin { .. } => fits(1.0 - EXACT),
            _ => fits(1.0 + EXACT),
        };
        Self {
            axes,
            outreaches: axes & !fits(1.0 + EXACT),
            middle: rotation.inverse() * low.midpoint(high),
        }
    }

    /// The images of a wall whose geometry is at `pose`, if it has any.
    pub fn lattice(&self, pose: Pose, cell: &Cell) -> Option<Lattice> {
        let middle = DVec3::select(
            self.outreaches,
            cell.center,
            pose.transform_point(self.middle),
        );
        let period = Cell {
            periodic: self.axes,
            center: DVec3::select(self.axes, middle, DVec3::ZERO),
            size: DVec3::select(self.axes, cell.size, DVec3::ZERO),
            growth: DVec3::ZERO,
        };
        self.axes.any().then_some(Lattice { period, pose })
    }
}

/// Refuses a plane behind which the cell would put grains: one across a periodic axis, if neither
/// gravity nor another wall can keep them from the opposite face.
pub(super) fn check_planes(scene: &Scene) -> Result<()> {
    let Some(periodic) = scene.periodic() else {
        return Ok(());
    };
    let normal_of = |wall: &Wall| match *wall.shape() {
        Shape::Plane { normal, .. } => Some(wall.pose().rotation * normal.normalize()),
        _ => None,
    };
    for wall in scene.walls() {
        let normal = normal_of(wall).unwrap_or_default();
        let across = DVec3::select(periodic.axes, normal, DVec3::ZERO);
        let is_opposed = |other: &Wall| normal_of(other).is_none_or(|n| n.dot(across) < -EXACT);
        if across.length() > EXACT
            && scene.gravity().dot(across) >= 0.0
            && !scene.walls().iter().any(is_opposed)
        {
            let name = wall.name();
            return Err(Error::input(
                format!(
                    "the wall {name:?} is a plane across a periodic axis, so a grain that leaves \
                     the cell would come back behind it"
                ),
                "make it a box, which repeats with the cell, or do not repeat that axis",
            ));
        }
    }
    Ok(())
}
