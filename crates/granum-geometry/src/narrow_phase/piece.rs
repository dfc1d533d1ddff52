//! The convex pieces of which every shape but the plane consists.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use std::sync::LazyLock;

use glam::{DAffine3, DVec2, DVec3};

use super::facet_mesh::FacetMesh;
use super::points::{highest, mean};
use super::polytope::{Face, Polytope};
use crate::mesh::area_vector;

/// The corners of the polygon that stands for a cylinder's end.
pub const RING_CORNERS: usize = 16;
/// Those corners, on the unit circle.
pub(super) static RING: LazyLock<[DVec2; RING_CORNERS]> = LazyLock::new(|| {
    std::array::from_fn(|n| DVec2::from_angle(TAU * n as f64 / RING_CORNERS as f64))
});
/// A cylinder that leans less than this, in radians, stands on its end and has no lowest point.
pub const UPRIGHT: f64 = 2e-4;
/// A line or face whose slope is below this may lie along another.
pub const LEVEL: f64 = 0.1;

/// The least cosine between the normal of a contact and that of a face that may take it over.
pub const NEXT_FACE: f64 = 0.93;
/// The most such faces that are tried. Finer hulls have more, but they differ little.
pub const MAX_NEXT_FACES: usize = 3;

/// A piece without its rounding, in its own axes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Core<'a> {
    /// Along z, to each side. A sphere's has no length.
    Segment {
        half: f64,
    },
    Cylinder {
        radius: f64,
        half: f64,
    },
    Polytope(&'a Polytope),
    Facet(&'a FacetMesh, u32),
}

/// A placed core, and all within `rounding` of it. Arguments and results are in the pair's frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct ConvexPiece<'a> {
    pub core: Core<'a>,
    pub rounding: f64,
    pub frame: DAffine3,
}

/// The point, line or convex polygon that a core turns towards some direction.
pub(super) struct Feature {
    pub corners: Vec<DVec3>,
    /// The outward normal, if it is a polygon.
    pub normal: Option<DVec3>,
}

impl<'a> ConvexPiece<'a> {
    pub fn facet(sheet: &'a FacetMesh, facet: u32, frame: DAffine3) -> Self {
        Self {
            core: Core::Facet(sheet, facet),
            rounding: 0.0,
            frame,
        }
    }

    pub fn place(&self, point: DVec3) -> DVec3 {
        self.frame.transform_point3(point)
    }

    /// A vector in its own axes.
    pub fn in_own_axes(&self, vector: DVec3) -> DVec3 {
        self.frame.matrix3.transpose() * vector
    }

    /// A point inside.
    pub fn center(&self) -> DVec3 {
        match self.core {
            Core::Polytope(polytope) => self.place(polytope.center),
            Core::Facet(sheet, facet) => self.place(mean(&sheet.corners(facet))),
            _ => self.frame.translation,
        }
    }

    /// The radius on which it rolls; 0 if it has corners.
    pub fn radius(&self) -> f64 {
        match self.core {
            Core::Cylinder { radius, .. } => radius,
            _ => self.rounding,
        }
    }

    /// The core's farthest point along `direction`.
    pub fn support(&self, direction: DVec3) -> DVec3 {
        let local = self.in_own_axes(direction);
        self.place(match self.core {
            Core::Segment { half } => DVec3::Z * half.copysign(local.z),
            Core::Cylinder { radius, half } => {
                (radius * local.truncate().normalize_or_zero()).extend(half.copysign(local.z))
            }
            Core::Polytope(polytope) => polytope.support(local),
            Core::Facet(sheet, facet) => {
                highest(sheet.corners(facet), |corner| corner.dot(local)).unwrap_or_default()
            }
        })
    }

    /// A facet's normal, on the side to which `direction` points.
    pub fn facet_normal(&self, direction: DVec3) -> Option<DVec3> {
        let Core::Facet(sheet, facet) = self.core else {
            return None;
        };
        let normal = self.frame.matrix3 * area_vector(&sheet.corners(facet)).normalize_or(DVec3::Z);
        Some(normal * normal.dot(direction).signum())
    }

    /// The feature that holds the core's farthest point along `direction`, a unit vector.
    pub fn feature(&self, direction: DVec3) -> Feature {
        let local = self.in_own_axes(direction);
        let (mut corners, normal) = match self.core {
            Core::Segment { half: 0.0 } => (vec![DVec3::ZERO], None),
            Core::Segment { half } => (vec![DVec3::Z * -half, DVec3::Z * half], None),
            Core::Cylinder { radius, half } if local.z.abs() < FRAC_1_SQRT_2 => {
                let outward = radius * local.truncate().normalize_or_zero();
                (vec![outward.extend(-half), outward.extend(half)], None)
            }
            Core::Cylinder { radius, half } => {
                let (lean, mut ring) = (local.truncate(), *RING);
                if lean.length() > UPRIGHT {
                    let nearest = highest(0..RING_CORNERS, |&n| ring[n].dot(lean));
                    ring[nearest.unwrap_or(0)] = lean.normalize();
                }
                let corners = ring.map(|corner| (radius * corner).extend(half.copysign(local.z)));
                (corners.to_vec(), Some(self.frame.z_axis * local.z.signum()))
            }
            Core::Polytope(polytope) => match polytope.face_towards(local) {
                Some(face) => (face.corners.clone(), Some(self.frame.matrix3 * face.normal)),
                None => (vec![polytope.support(local)], None),
            },
            Core::Facet(sheet, facet) => {
                (sheet.corners(facet).to_vec(), self.facet_normal(direction))
            }
        };
        corners
            .iter_mut()
            .for_each(|corner| *corner = self.place(*corner));
        Feature { corners, normal }
    }

    /// A polytope's other faces that a slight turn could bring to face `direction`, nearest first.
    pub fn next_faces(&self, direction: DVec3) -> Vec<Feature> {
        let Core::Polytope(polytope) = self.core else {
            return Vec::new();
        };
        let local = self.in_own_axes(direction);
        let front = polytope.face_towards(local).map(|face| face.normal);
        let is_next =
            |face: &&Face| face.normal.dot(local) > NEXT_FACE && Some(face.normal) != front;
        let mut faces: Vec<&Face> = polytope.faces.iter().filter(is_next).collect();
        faces.sort_by(|a, b| b.normal.dot(local).total_cmp(&a.normal.dot(local)));
        let feature = |face: &&Face| Feature {
            corners: face
                .corners
                .iter()
                .map(|&corner| self.place(corner))
                .collect(),
            normal: Some(self.frame.matrix3 * face.normal),
        };
        faces.iter().take(MAX_NEXT_FACES).map(feature).collect()
    }

    /// The points of the core that may be the next to meet a plane with this normal, and whose
    /// height along it is below `ceiling`.
    pub fn low_points(&self, normal: DVec3, ceiling: f64) -> Vec<DVec3> {
        if let Core::Polytope(polytope) = self.core {
            let local = self.in_own_axes(normal);
            let ceiling = ceiling - self.frame.translation.dot(normal);
            let is_low = |vertex: &&DVec3| vertex.dot(local) < ceiling;
            let low = polytope.vertices.iter().filter(is_low);
            return low.map(|&vertex| self.place(vertex)).collect();
        }
        let mut corners = self.feature(-normal).corners;
        corners.retain(|corner| corner.dot(normal) < ceiling);
        corners
    }

    /// The axis or edge along which it may touch something in `direction`, `radius()` from there.
    pub fn ridge(&self, direction: DVec3) -> Option<[DVec3; 2]> {
        let ends = match self.core {
            Core::Segment { half } | Core::Cylinder { half, .. } => {
                [-half, half].map(|z| self.place(DVec3::Z * z))
            }
            _ => {
                let corners = self.feature(direction).corners;
                let count = corners.len();
                let top = highest(0..count, |&n| corners[n].dot(direction))?;
                let beside = [1, count - 1].map(|turn| corners[(top + turn) % count]);
                let slope = |end: &DVec3| (end - corners[top]).normalize_or_zero().dot(direction);
                [corners[top], highest(beside, slope)?]
            }
        };
        let along = (ends[1] - ends[0]).try_normalize()?;
        (along.dot(direction).abs() < LEVEL).then_some(ends)
    }
}
