//! The finite part of an endless plane or plate.

use std::f64::consts::TAU;

use glam::DVec3;

use crate::tessellation::{SEGMENTS, Tessellation};
use crate::{Pose, Shape};

/// The side of a plane to which its normal points.
#[derive(Clone, Copy, Debug)]
pub struct HalfSpace {
    /// On the plane, in m.
    pub point: DVec3,
    /// A unit vector.
    pub normal: DVec3,
}

impl HalfSpace {
    /// The side of the grains, if `shape` is a plane.
    pub fn of(shape: &Shape, pose: Pose) -> Option<Self> {
        match *shape {
            Shape::Plane { point, normal, .. } => Some(Self::placed(point, normal, pose)),
            _ => None,
        }
    }

    /// That of a `point` and a `normal` of a shape at `pose`.
    pub fn placed(point: DVec3, normal: DVec3, pose: Pose) -> Self {
        Self {
            point: pose.transform_point(point),
            normal: (pose.rotation * normal).normalize_or(DVec3::Z),
        }
    }
    /// How far `point` is inside, in m.
    pub fn depth(&self, point: DVec3) -> f64 {
        (point - self.point).dot(self.normal)
    }

    /// The part of a convex polygon that is inside.
    pub fn clip(&self, polygon: &[DVec3]) -> Vec<DVec3> {
        let mut kept = Vec::new();
        for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            let [here, there] = [from, to].map(|point| self.depth(point));
            if here >= 0.0 {
                kept.push(from);
            }
            if here * there < 0.0 {
                kept.push(from.lerp(to, here / (here - there)));
            }
        }
        kept
    }
}

/// The part of `plane` across from a box, and inside all `fences` that cross it. Its triangles
/// face along the normal.
pub fn plane_patch(plane: HalfSpace, bounds: [DVec3; 2], fences: &[HalfSpace]) -> Tessellation {
    let points = outline(plane, bounds, fences);
    let triangles = (2..points.len() as u32).map(|n| [0, n - 1, n]).collect();
    Tessellation { points, triangles }
}

impl Tessellation {
    /// As [`plane_patch`], with a hole of this radius around the plane's point.
    pub fn pierced(
        plate: HalfSpace,
        radius: f64,
        bounds: [DVec3; 2],
        fences: &[HalfSpace],
    ) -> Self {
        let (center, (u, v)) = (plate.point, plate.normal.any_orthonormal_pair());
        let bounds = [
            bounds[0].min(center - radius),
            bounds[1].max(center + radius),
        ];
        let corners = outline(plate, bounds, fences);
        let angle_of = |&corner: &DVec3| (corner - center).dot(v).atan2((corner - center).dot(u));
        let around = (0..SEGMENTS).map(|n| TAU * (n as f64 / SEGMENTS as f64 - 0.5));
        let mut angles: Vec<f64> = around.chain(corners.iter().map(angle_of)).collect();
        angles.sort_by(f64::total_cmp);
        angles.dedup_by(|a, b| (*a - *b).abs() < 1e-6);
        let rays = Vec::from_iter(angles.iter().map(|a| u * a.cos() + v * a.sin()));
        let reach = |ray: DVec3| {
            let sides = corners.iter().zip(corners.iter().cycle().skip(1));
            let hits = sides.map(|(&from, &to)| {
                let outward = (to - from).cross(plate.normal);
                (from - center).dot(outward) / ray.dot(outward)
            });
            let nearest = hits.filter(|hit| hit.is_finite() && *hit > 0.0);
            nearest.reduce(f64::min).unwrap_or(radius).max(radius)
        };
        Self::lofted(&[
            rays.iter().map(|&ray| center + radius * ray).collect(),
            rays.iter().map(|&ray| center + reach(ray) * ray).collect(),
        ])
    }
}

/// Anticlockwise about the normal.
fn outline(plane: HalfSpace, [low, high]: [DVec3; 2], fences: &[HalfSpace]) -> Vec<DVec3> {
    let normal = plane.normal;
    // Along the axes, as far as the plane allows.
    let u = DVec3::AXES[normal.abs().min_position()].reject_from_normalized(normal);
    let (u, middle, half) = (u.normalize(), low.midpoint(high), (high - low) / 2.0);
    let [u, v] = [u, normal.cross(u)].map(|side| side * side.abs().dot(half));
    let foot = middle - normal * plane.depth(middle);
    let rectangle = vec![foot - u - v, foot + u - v, foot + u + v, foot - u + v];
    let crossing = fences
        .iter()
        .filter(|f| f.normal.dot(normal).abs() < 1.0 - 1e-9);
    crossing.fold(rectangle, |polygon, fence| fence.clip(&polygon))
}
