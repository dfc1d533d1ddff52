//! The candidate points of a convex grain with one other thing, and the few that become contacts.

use glam::DVec3;

use super::outline::Outline;
use crate::narrow_phase::ContactPoint;

/// The most contacts with another grain, which the octagon of two squares needs.
pub const MAX_PAIR_POINTS: usize = 8;
/// The most with one wall.
pub const MAX_WALL_POINTS: usize = 12;
/// How often a grain is advanced along its path, to where it first touches.
pub const ADVANCES: usize = 3;

// The next two are in sizes of the smaller grain.
/// An advance shorter than this is not made.
pub const SHORT_ADVANCE: f64 = 0.05;
/// A point that lies this far beside a face still counts as over it.
pub const SIDE_PLAY: f64 = 1e-3;

/// How a grain is expected to move against another or against a wall, in one step.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExpectedMotion {
    pub travel: DVec3,
    /// The most by which they may turn against each other, in rad, unless they strike.
    pub turn: f64,
    /// The widest gap that may close.
    pub margin: f64,
    /// A point that could sink by no more sizes than this while the others hold makes no contact.
    pub tolerance: f64,
}

impl ExpectedMotion {
    /// The share of the travel after which a gap closes; 1 if it does not.
    pub(super) fn until_touch(&self, normal: DVec3, gap: f64) -> f64 {
        let (closing, gap) = (-self.travel.dot(normal), gap.max(0.0));
        if closing > gap { gap / closing } else { 1.0 }
    }

    /// Its `turn` for a grain of this `size`, with what a blow at this gap may add.
    pub(super) fn turn_with_blow(&self, normal: DVec3, gap: f64, size: f64) -> f64 {
        self.turn + (-self.travel.dot(normal) - gap.max(0.0)).max(0.0) / size
    }
}

/// The contacts of a grain with one other thing. It keeps its memory from one search to the next.
#[derive(Debug, Default)]
pub struct ContactPatch {
    /// Each is on the grain, measured from its centre, and has the gap at the start of the step.
    pub points: Vec<ContactPoint>,
    /// How far the grain had been advanced when they were found.
    pub advance: DVec3,
    merits: Vec<f64>,
    pub(super) outlines: [Outline; 2],
    pub(super) near_edges: [Vec<[u8; 2]>; 2],
}

impl ContactPatch {
    /// Keeps the deepest point, and then each time the one that could sink deepest while those hold, if
    /// the grain of this `size` moves as `expected` allows. The points were found at this `center`.
    pub(super) fn select(
        &mut self,
        expected: &ExpectedMotion,
        center: DVec3,
        size: f64,
        most: usize,
    ) {
        let points = &mut self.points;
        self.merits.clear();
        // On a level face rounding must not choose the first.
        let lean = |own: &ContactPoint| (own.point - center).dot(DVec3::new(0.31, 0.53, 0.79));
        self.merits.extend(
            points
                .iter()
                .map(|own| -own.gap - expected.tolerance * lean(own)),
        );
        let mut kept = 0;
        while kept < points.len().min(most) {
            let better = |a: usize, b: usize| {
                if self.merits[b] > self.merits[a] {
                    b
                } else {
                    a
                }
            };
            let best = (kept..points.len()).fold(kept, better);
            if kept > 0 && self.merits[best] <= expected.tolerance * size {
                break;
            }
            points.swap(kept, best);
            self.merits.swap(kept, best);
            let newest = points[kept];
            kept += 1;
            for (merit, own) in self.merits.iter_mut().zip(&*points).skip(kept) {
                let mut sinking =
                    expected.turn * own.point.distance(newest.point) - (own.gap - newest.gap);
                if own.normal != newest.normal {
                    sinking += expected.margin * own.normal.distance(newest.normal);
                }
                *merit = if kept == 1 {
                    sinking
                } else {
                    merit.min(sinking)
                };
            }
        }
        points.truncate(kept);
        for own in points {
            own.point -= center;
            // A grain that has passed a corner started behind the plane, but in no overlap.
            own.gap = (own.gap - self.advance.dot(own.normal)).max(own.gap.min(0.0));
        }
    }
}
