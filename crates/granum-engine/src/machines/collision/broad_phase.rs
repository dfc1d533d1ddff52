//! The pairs of shapes that are near enough to touch.

use glam::{DAffine3, DVec3};
use granum_geometry::narrow_phase::{CollisionShape, ShapeKind, overlapping_boxes};

/// The space within which a shape may touch something.
#[derive(Clone, Copy, Debug)]
pub enum Reach {
    /// The lowest and the highest corner.
    Box([DVec3; 2]),
    /// A plane's: its normal, and the greatest height along that.
    HalfSpace(DVec3, f64),
}

impl Reach {
    /// For a shape whose owner is at `frame`, and all within `margin` of it.
    pub(super) fn of(shape: &CollisionShape, frame: &DAffine3, margin: f64) -> Self {
        let frame = *frame * shape.frame;
        match shape.kind {
            ShapeKind::Plane => {
                Self::HalfSpace(frame.z_axis, frame.translation.dot(frame.z_axis) + margin)
            }
            _ => Self::Box(shape.bounds.placed(&frame).aligned(margin)),
        }
    }
}

/// The pairs of `shapes` whose `reaches` meet, sorted. The first of each is of one of the `bodies`.
/// `may_touch` is given their owners.
pub(super) fn candidates(
    shapes: &[CollisionShape],
    reaches: impl Iterator<Item = Option<Reach>>,
    bodies: usize,
    may_touch: &dyn Fn(usize, usize) -> bool,
) -> Vec<[u32; 2]> {
    let count = shapes.len();
    let (mut numbers, mut boxes) = (Vec::with_capacity(count), Vec::with_capacity(count));
    let mut planes = Vec::new();
    for (number, reach) in reaches.enumerate() {
        match reach {
            Some(Reach::HalfSpace(normal, ceiling)) => planes.push((number, normal, ceiling)),
            Some(Reach::Box(corners)) => {
                numbers.push(number);
                boxes.push(corners);
            }
            None => {}
        }
    }
    let mut pairs = Vec::new();
    let mut consider = |first: usize, second: usize| {
        let [a, b] = [first, second].map(|number| shapes[number].owner);
        if a != b && a < bodies && may_touch(a, b) {
            pairs.push([first as u32, second as u32]);
        }
    };
    overlapping_boxes(&boxes, |a, b| consider(numbers[a], numbers[b]));
    for (plane, normal, ceiling) in planes {
        for (&number, &[low, high]) in numbers.iter().zip(&boxes) {
            if (low * normal).min(high * normal).element_sum() <= ceiling {
                consider(number, plane);
            }
        }
    }
    pairs.sort_unstable();
    pairs
}
