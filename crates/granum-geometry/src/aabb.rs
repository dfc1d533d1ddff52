//! Boxes along the axes, each given by its lowest and its highest corner.

use glam::DVec3;

/// The corners of a box. The bits of a corner's number say on which axes it is high.
pub fn corners([low, high]: [DVec3; 2]) -> [DVec3; 8] {
    std::array::from_fn(|n| DVec3::select([1, 2, 4].map(|bit| n & bit != 0).into(), high, low))
}

/// The lowest and highest corner of the box around `points`; inside out if there are none.
pub fn bounds(points: impl IntoIterator<Item = DVec3>) -> [DVec3; 2] {
    let empty = [DVec3::INFINITY, DVec3::NEG_INFINITY];
    (points.into_iter()).fold(empty, |[low, high], p| [low.min(p), high.max(p)])
}

/// The box around two boxes.
pub fn enclosing([a, b]: [DVec3; 2], [c, d]: [DVec3; 2]) -> [DVec3; 2] {
    [a.min(c), b.max(d)]
}
