//! Boxes around shapes, and the pairs of boxes that meet.

use glam::{DAffine3, DMat3, DVec3};
use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace};

use super::points::to_parry;

/// Up to this many boxes, trying every pair is quicker than building a tree.
const FEW: usize = 48;

/// A box with axes of its own.
#[derive(Clone, Copy, Debug)]
pub struct OrientedBox {
    pub center: DVec3,
    pub axes: DMat3,
    pub half: DVec3,
}

impl OrientedBox {
    pub fn between([low, high]: [DVec3; 2]) -> Self {
        Self {
            center: low.midpoint(high),
            axes: DMat3::IDENTITY,
            half: (high - low) / 2.0,
        }
    }

    pub fn placed(&self, frame: &DAffine3) -> Self {
        Self {
            center: frame.transform_point3(self.center),
            axes: frame.matrix3 * self.axes,
            half: self.half,
        }
    }

    /// The lowest and highest corner of a box along the axes that holds it and `margin` around it.
    pub fn aligned(&self, margin: f64) -> [DVec3; 2] {
        let half = self.axes.abs() * self.half + margin;
        [self.center - half, self.center + half]
    }

    /// The least height of its points along `normal`.
    pub fn bottom(&self, normal: DVec3) -> f64 {
        self.center.dot(normal) - (self.axes.transpose() * normal).abs().dot(self.half)
    }

    /// False only if they are more than `margin` apart.
    pub fn is_near(&self, other: &Self, margin: f64) -> bool {
        let offset = other.center - self.center;
        let turn = (self.axes.transpose() * other.axes).abs();
        let meets = |bounds: &Self, shadow: DVec3| {
            let distance = (bounds.axes.transpose() * offset).abs();
            distance.cmple(bounds.half + shadow + margin).all()
        };
        meets(self, turn * other.half) && meets(other, turn.transpose() * self.half)
    }
}

/// Visits each pair of boxes that meet once, the lower number first, in time n log n.
pub fn overlapping_boxes(boxes: &[[DVec3; 2]], mut visit: impl FnMut(usize, usize)) {
    if boxes.len() <= FEW {
        for (second, b) in boxes.iter().enumerate() {
            for (first, a) in boxes[..second].iter().enumerate() {
                if a[0].cmple(b[1]).all() && b[0].cmple(a[1]).all() {
                    visit(first, second);
                }
            }
        }
        return;
    }
    let leaves = (boxes.iter()).map(|&[low, high]| Aabb::new(to_parry(low), to_parry(high)));
    Bvh::from_iter(BvhBuildStrategy::Binned, leaves.enumerate())
        .traverse_bvtt_single_tree::<false>(&mut BvhWorkspace::default(), &mut |a, b| {
            visit(a.min(b) as usize, a.max(b) as usize)
        });
}
