//! The points at which two shapes may touch within a step.
//!
//! `pairs` takes two shapes apart into convex pieces, `closest` finds the normal of two pieces and
//! `manifold` their points, and `reduction` keeps a few of those.

mod boxes;
mod clipping;
mod closest;
mod contact_point;
mod drum;
mod facet_mesh;
mod manifold;
mod pairs;
mod piece;
mod points;
mod polytope;
mod reduction;
mod shapes;

pub use boxes::overlapping_boxes;
pub use contact_point::{ContactPoint, SNAP_COSINE};
pub use manifold::Manifold;
pub use pairs::PlacedShape;
pub use points::highest;
pub use reduction::reduce;
pub use shapes::{CollisionShape, PosedShape, ShapeCache, ShapeKind};
