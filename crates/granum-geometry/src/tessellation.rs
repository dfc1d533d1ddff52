//! Shapes as triangles, to be shown or measured.

use std::collections::HashMap;
use std::f64::consts::{FRAC_PI_2, TAU};

use crate::{Pose, Shape};
use glam::DVec3;

/// The sides of a circle. They fall short of it by 0.2% of the radius.
pub(crate) const SEGMENTS: usize = 48;

/// Triangles that share their corners.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tessellation {
    /// In m.
    pub points: Vec<DVec3>,
    /// Indices of points.
    pub triangles: Vec<[u32; 3]>,
}

impl Tessellation {
    /// Empty for a shape that is endless or has no geometry. A shape that has a mesh keeps the
    /// order of its triangles.
    pub fn of(shape: &Shape) -> Self {
        Self::with_segments(shape, SEGMENTS)
    }

    /// The same with so many sides to a circle, which are a multiple of 8.
    pub fn with_segments(shape: &Shape, segments: usize) -> Self {
        match *shape {
            Shape::Drum {
                center,
                axis,
                radius,
                length,
                ..
            }
            | Shape::Cylinder {
                center,
                axis,
                radius,
                length,
                ..
            } => {
                let end = length / 2.0;
                let profile = [(0.0, -end), (radius, -end), (radius, end), (0.0, end)];
                Self::turned(center, axis, &profile, segments)
            }
            Shape::Orifice {
                center,
                normal,
                hole_diameter,
                outer_diameter: Some(outer),
                ..
            } => Self::turned(
                center,
                normal,
                &[(hole_diameter / 2.0, 0.0), (outer / 2.0, 0.0)],
                segments,
            ),
            Shape::Funnel {
                center,
                axis,
                outlet_diameter,
                top_diameter,
                height,
                straight_height,
                ..
            } => {
                let top = top_diameter / 2.0;
                let mut profile = vec![(outlet_diameter / 2.0, 0.0), (top, height)];
                profile.extend((straight_height > 0.0).then_some((top, height + straight_height)));
                Self::turned(center, axis, &profile, segments)
            }
            Shape::Sphere { center, radius, .. } => {
                Self::capsule(center, DVec3::Z, radius, 0.0, segments)
            }
            Shape::Capsule {
                center,
                axis,
                radius,
                length,
                ..
            } => Self::capsule(center, axis, radius, length, segments),
            _ => {
                (shape.to_mesh()).map_or_else(Self::default, |mesh| Self::welded(mesh.triangles()))
            }
        }
    }

    /// Adds `other`, placed at `pose`.
    pub fn add(&mut self, other: &Self, pose: Pose) {
        let first = self.points.len() as u32;
        let place = |&point: &DVec3| pose.transform_point(point);
        self.points.extend(other.points.iter().map(place));
        (self.triangles).extend(other.triangles.iter().map(|t| t.map(|n| first + n)));
    }

    /// The corners of each triangle.
    pub fn corners(&self) -> impl Iterator<Item = [DVec3; 3]> {
        (self.triangles.iter()).map(|triangle| triangle.map(|n| self.points[n as usize]))
    }

    /// A copy at `pose`.
    pub fn placed(&self, pose: Pose) -> Self {
        let mut placed = Self::default();
        placed.add(self, pose);
        placed
    }

    fn capsule(center: DVec3, axis: DVec3, radius: f64, length: f64, segments: usize) -> Self {
        let quarter = segments / 8;
        let arc = (0..=quarter).map(|n| (FRAC_PI_2 * n as f64 / quarter as f64).sin_cos());
        let top = arc.map(|(sin, cos)| (radius * sin, length / 2.0 + radius * cos));
        let bottom = top.clone().map(|(radius, height)| (radius, -height));
        let top = top.rev().skip(usize::from(length == 0.0));
        Self::turned(center, axis, &Vec::from_iter(bottom.chain(top)), segments)
    }

    /// What a profile of radii and heights sweeps about an axis.
    fn turned(center: DVec3, axis: DVec3, profile: &[(f64, f64)], segments: usize) -> Self {
        let axis = axis.normalize_or(DVec3::Z);
        let (u, v) = axis.any_orthonormal_pair();
        let ring = |&(radius, height): &(f64, f64)| {
            let angles = (0..segments).map(|n| TAU * n as f64 / segments as f64);
            let rays = angles.map(|angle| u * angle.cos() + v * angle.sin());
            rays.map(|ray| center + axis * height + ray * radius)
                .collect()
        };
        Self::lofted(&Vec::from_iter(profile.iter().map(ring)))
    }

    /// The skin over closed rings of as many points each.
    pub(crate) fn lofted(rings: &[Vec<DVec3>]) -> Self {
        let mut triangles = Vec::new();
        for [low, high] in rings.array_windows() {
            for n in 0..low.len() {
                let next = (n + 1) % low.len();
                triangles.push([low[n], low[next], high[next]]);
                triangles.push([low[n], high[next], high[n]]);
            }
        }
        // A ring at a pole is one point.
        triangles.retain(|[a, b, c]| a != b && b != c && c != a);
        Self::welded(&triangles)
    }

    fn welded(triangles: &[[DVec3; 3]]) -> Self {
        let (mut points, mut indices) = (Vec::new(), HashMap::new());
        let mut index = |point: DVec3| {
            // Adding zero turns −0 into 0.
            let bits = (point + 0.0).to_array().map(f64::to_bits);
            *indices.entry(bits).or_insert_with(|| {
                points.push(point);
                points.len() as u32 - 1
            })
        };
        let triangles = triangles.iter().map(|t| t.map(&mut index)).collect();
        Self { points, triangles }
    }
}
