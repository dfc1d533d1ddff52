//! The points at which two shapes may touch within a step.
//!
//! `pairs` takes two shapes apart into convex pieces, `closest` finds the normal of two pieces and
//! `manifold` their points, and `reduction` keeps a few of those.

mod bounds;
mod closest;
mod drum;
mod facing;
mod manifold;
mod pairs;
mod piece;
mod points;
mod polytope;
mod reduction;
mod shapes;
mod sheet;

pub use bounds::overlapping_boxes;
pub use manifold::{ContactPoint, Manifold, SNAP_COSINE};
pub use pairs::PlacedShape;
pub use points::highest;
pub use reduction::reduce;
pub use shapes::{CollisionShape, PosedShape, ShapeCache, ShapeKind};
