//! The parts of a wall that the planes found so far keep a grain from reaching.

use std::cell::Cell;

use glam::DVec3;

use super::nearest::Nearest;
use super::node::Node;
use super::path::WallContact;
use crate::tolerances::{GENTLE_BEND, GENTLE_CREASE};

/// The contact planes found so far, seen from a query point. A search skips what they hide.
#[derive(Default)]
pub(super) struct KnownPlanes<'a> {
    pub planes: &'a [WallContact],
    /// From the start of the path to the query point.
    pub moved: DVec3,
    /// The grain's radius plus the geometry's rounding.
    pub radius: f64,
    /// The radius less the tolerance.
    pub core: f64,
    pub skin: f64,
    /// Set when something is hidden that a grain off its path might reach.
    pub is_uncertain: Cell<bool>,
}

impl KnownPlanes<'_> {
    /// Whether a grain that keeps above some plane, and within its skin, cannot reach a point.
    pub fn hide(&self, point: &Nearest) -> bool {
        self.planes.iter().any(|plane| {
            let depth = point.distance * point.normal.dot(plane.normal);
            self.out_of_reach(plane, depth, depth, point.distance * point.distance)
        })
    }

    /// Whether all of a box is hidden. `distance2` is the squared distance to its nearest point.
    #[inline(always)]
    pub fn hide_box(&self, offset: DVec3, node: &Node, distance2: f64) -> bool {
        self.planes.iter().any(|plane| {
            let depth = offset.dot(plane.normal);
            let half = node.in_own_axes(plane.normal).abs().dot(node.size);
            self.out_of_reach(plane, depth - half, depth.abs() + half, distance2)
        })
    }

    /// Whether all of a triangle is hidden.
    #[inline(always)]
    pub fn hide_triangle(&self, offset: DVec3, node: &Node, distance2: f64) -> bool {
        self.planes.iter().any(|plane| {
            let slope = node.in_own_axes(plane.normal);
            let apex = slope.x * node.size.y + slope.y * node.size.z;
            let heights = DVec3::new(0.0, slope.x * node.size.x, apex);
            let depths = offset.dot(plane.normal) - heights;
            let (least, most) = (depths.min_element(), depths.abs().max_element());
            self.out_of_reach(plane, least, most, distance2)
        })
    }

    /// Whether a triangle's nearest point is hidden, though other parts of it are not.
    pub fn hide_in_part(&self, point: &Nearest) -> bool {
        let hidden = self.hide(point);
        self.is_uncertain.set(self.is_uncertain.get() || hidden);
        hidden
    }

    /// Whether one plane hides something. The depths are below the query point, along its normal.
    #[inline(always)]
    fn out_of_reach(
        &self,
        plane: &WallContact,
        least_depth: f64,
        most_depth: f64,
        distance2: f64,
    ) -> bool {
        let below =
            (least_depth - plane.gap - plane.normal.dot(self.moved)).clamp(0.0, self.radius);
        let aside2 = (distance2 - most_depth * most_depth).max(0.0);
        // A gentle bend or crease is left to the probes along the path, and to the guard.
        let crease = if self.moved == DVec3::ZERO {
            GENTLE_CREASE * (self.radius - self.core)
        } else {
            0.0
        };
        let gentle = (self.core - below - crease) * (2.0 * GENTLE_BEND * self.radius) <= aside2;
        if below >= self.core || (gentle && self.is_uncertain.get()) {
            return true;
        }
        let safe =
            below * below + (aside2.sqrt() - self.skin).max(0.0).powi(2) >= self.core * self.core;
        self.is_uncertain
            .set(self.is_uncertain.get() || (gentle && !safe));
        safe || gentle
    }
}
