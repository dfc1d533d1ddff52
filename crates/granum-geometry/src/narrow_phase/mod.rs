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

pub use boxes::{OrientedBox, overlapping_boxes};
pub use contact_point::{ContactPoint, SNAP_COSINE};
pub use facet_mesh::FacetMesh;
pub use manifold::Manifold;
pub use pairs::PlacedShape;
pub use points::highest;
pub use polytope::Polytope;
pub use reduction::reduce;
pub use shapes::{CollisionShape, PosedShape, ShapeCache, ShapeKind};

/// What the twin of this module in `shaders/narrow_phase/` shares with it.
pub mod constants {
    pub use super::closest::{LIFT, MAX_LIFTS, SHALLOW};
    pub use super::contact_point::SNAP;
    pub use super::drum::RIM_REFINEMENTS;
    pub use super::manifold::{EXCESS_DEPTH, FLUSH, OBLIQUE, SAME_LINE, SAME_PLACE, TUMBLING};
    pub use super::piece::{LEVEL, MAX_NEXT_FACES, NEXT_FACE, RING_CORNERS, UPRIGHT};
    pub use super::reduction::{
        AS_DEEP, CORNER_BONUS, DISTINCT, FEW_PATCHES, PATCH_ANGLE, PATCH_POINTS, PATCH_WIDENINGS,
        PERSISTENCE, RISE, THIN_POINTS, TUMBLING_POINTS, UNMOVED,
    };
}
