//! Which walls repeat with a periodic cell. `lattice.rs` finds their images.

use glam::{BVec3, DQuat, DVec3};
use granum_base::{Cell, stored};

use super::geometry::Geometry;
use super::lattice::Lattice;
use crate::{Pose, Shape};

/// A wall within this share of a period's length is exactly as long. STL files hold f32.
const EXACT: f64 = 1e-6;
/// Grains stray past a face between two searches, but not to the ends of a wall that is this many
/// periods long.
const FAR_LONGER: f64 = 2.0;

/// How a wall repeats: on each of `axes`, what lies within half a period of its middle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Repetition {
    /// The world's axes along which it repeats.
    pub axes: BVec3,
    /// Those of them on which the wall is longer than the cell, so that its middle is the cell's.
    pub outreaches: BVec3,
    /// The wall's own middle, in the geometry's coordinates.
    pub middle: DVec3,
}

impl Repetition {
    /// For a wall whose geometry starts with this `rotation`. `corners` are those of its triangles.
    pub fn new(
        (shape, geometry): (&Shape, &Geometry),
        corners: impl Iterator<Item = DVec3>,
        rotation: DQuat,
        cell: &Cell,
    ) -> Self {
        let [low, high] = match geometry {
            Geometry::Mesh(_) => crate::bounds(corners.map(|c| rotation * c)),
            Geometry::Revolved { profile, rounding } => {
                let axis = rotation * DVec3::Z;
                let across = DVec3::from(DVec3::AXES.map(|world| axis.cross(world).length()));
                let rims = profile.iter().flat_map(|corner| {
                    [-1.0, 1.0].map(|side| corner.y * axis + side * (corner.x * across + rounding))
                });
                crate::bounds(rims)
            }
            _ => return Self::default(),
        };
        let fits = |share: f64| cell.periodic & (high - low).cmple(share * cell.size);
        // A far longer shape is the same past the faces as at them, but a mesh may have a rib on one.
        // A bin as long as the cell has its own side on each face.
        let axes = match shape {
            Shape::Mesh { .. } => cell.periodic,
            Shape::Bin { .. } => fits(1.0 - EXACT) | (fits(FAR_LONGER) & !fits(1.0 + EXACT)),
            _ => fits(FAR_LONGER),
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
            ..Cell::default()
        };
        self.axes.any().then_some(Lattice { period, pose })
    }
}

stored! { Repetition { axes, outreaches, middle } }
