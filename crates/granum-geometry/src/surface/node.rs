//! One box or triangle of a tree.

use glam::{DVec2, DVec3};

use super::nearest::{Nearest, from_segment};
use crate::bounds;
use crate::mesh::area_vector;

/// Marks a [`Node::link`] that is a triangle's number.
pub const LEAF: u32 = 1 << 31;

pub(super) type NumberedTriangle = ([DVec3; 3], u32);

/// A box or a triangle, in axes of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    /// A box's centre, or the start of a triangle's longest edge.
    pub origin: DVec3,
    /// A triangle's are along that edge, towards its apex, and across it.
    pub axes: [DVec3; 3],
    /// A box's half extents; or that edge's length and the apex's two coordinates.
    pub size: DVec3,
    /// A box's second child, the first being the next node; or `LEAF` plus a triangle's number.
    pub link: u32,
}

impl Node {
    pub(super) fn triangle(mut corners: [DVec3; 3], number: u32) -> Self {
        let lengths = [0, 1, 2].map(|i| corners[i].distance_squared(corners[(i + 1) % 3]));
        corners.rotate_left(DVec3::from(lengths).max_position());
        let (edge, apex) = (corners[1] - corners[0], corners[2] - corners[0]);
        let along = edge.normalize_or(DVec3::X);
        // The second rejection mends the rounding that a sliver magnifies.
        let inward = apex
            .reject_from_normalized(along)
            .normalize_or_zero()
            .reject_from_normalized(along);
        let inward = if inward.length() > 0.5 {
            inward.normalize()
        } else {
            along.any_orthonormal_vector()
        };
        Self {
            origin: corners[0],
            axes: [along, inward, along.cross(inward)],
            size: DVec3::new(edge.length(), apex.dot(along), apex.dot(inward).max(0.0)),
            link: LEAF + number,
        }
    }

    /// A box that is thin along the triangles' mean normal, and long where they are.
    pub(super) fn around(triangles: &[NumberedTriangle]) -> Self {
        let areas = triangles.iter().map(|(corners, _)| area_vector(corners));
        let largest = areas
            .clone()
            .max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        let largest = largest.unwrap_or_default().normalize_or(DVec3::Z);
        let aligned = areas.filter(|area| area.dot(largest).abs() > 0.5 * area.length());
        let across = aligned
            .map(|area| area * area.dot(largest).signum())
            .sum::<DVec3>()
            .normalize_or(largest);

        let (u, v) = across.any_orthonormal_pair();
        let origin = triangles[0].0[0];
        let corners = || {
            triangles
                .iter()
                .flat_map(|(corners, _)| corners)
                .map(|corner| corner - origin)
        };
        let mean = corners().sum::<DVec3>() / (3 * triangles.len()) as f64;
        let flat =
            corners().map(|corner| DVec2::new((corner - mean).dot(u), (corner - mean).dot(v)));
        // Squaring as complex numbers doubles each angle, so that opposite directions agree.
        let principal =
            DVec2::from_angle(flat.map(|p| p.rotate(p)).sum::<DVec2>().to_angle() / 2.0);

        let boxes = [u, principal.x * u + principal.y * v].map(|along| {
            let axes = [along, across.cross(along), across];
            let local = corners().map(|corner| DVec3::from(axes.map(|axis| axis.dot(corner))));
            let [low, high] = bounds(local);
            let middle = (low + high) / 2.0;
            let origin = origin + middle.x * axes[0] + middle.y * axes[1] + middle.z * axes[2];
            Self {
                origin,
                axes,
                size: (high - low) / 2.0,
                link: 0,
            }
        });
        boxes[usize::from(boxes[1].size.x * boxes[1].size.y < boxes[0].size.x * boxes[0].size.y)]
    }

    /// A vector in the node's axes.
    #[inline(always)]
    pub(super) fn in_own_axes(&self, vector: DVec3) -> DVec3 {
        DVec3::new(
            self.axes[0].dot(vector),
            self.axes[1].dot(vector),
            self.axes[2].dot(vector),
        )
    }

    /// From the node's nearest point to `point`, in the node's axes.
    #[inline(always)]
    pub(super) fn away(&self, point: DVec3) -> DVec3 {
        let local = self.in_own_axes(point - self.origin);
        if self.link < LEAF {
            return (local.abs() - self.size).max(DVec3::ZERO);
        }
        let (flat, end) = (local.truncate(), DVec2::new(self.size.x, 0.0));
        let apex = DVec2::new(self.size.y, self.size.z);
        // The angles at the longest edge are acute, so one edge is always the nearest.
        let beyond = if flat.y <= 0.0 {
            from_segment(flat, DVec2::ZERO, end)
        } else if apex.perp_dot(flat) <= 0.0
            && (apex - end).perp_dot(flat - end) >= 0.0
            && flat.y <= apex.y
        {
            DVec2::ZERO
        } else if flat.x < apex.x {
            from_segment(flat, DVec2::ZERO, apex)
        } else {
            from_segment(flat, end, apex)
        };
        beyond.extend(local.z)
    }

    pub(super) fn nearest(&self, point: DVec3) -> Nearest {
        let away = self.away(point);
        let normal = away.normalize_or(DVec3::Z);
        Nearest {
            normal: normal.x * self.axes[0] + normal.y * self.axes[1] + normal.z * self.axes[2],
            distance: away.length(),
            triangle: self.link - LEAF,
        }
    }
}
