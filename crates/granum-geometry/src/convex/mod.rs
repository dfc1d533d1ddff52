//! Convex grains, and the points at which they may touch each other and walls. Twin of `shaders/convex/`.
//!
//! A bed has many such pairs in every step, so this finds them in fewer operations than the
//! `narrow_phase` of the bodies. It also meets a wall only through its nearest points, as a sphere does.

mod distance;
mod outline;
mod pair;
mod selection;
mod simplify;
mod solid;
#[cfg(test)]
mod tests;
mod wall;

pub use distance::{Separation, separation};
pub use selection::{ContactPatch, ExpectedMotion};

pub use solid::{ConvexSolid, MAX_VERTICES, PlacedSolid, SolidKind};

/// What the twin of this module shares with it.
pub mod constants {

    pub use super::pair::{FACING, ON_RIDGE};
    pub use super::selection::{
        ADVANCES, MAX_PAIR_POINTS, MAX_WALL_POINTS, SHORT_ADVANCE, SIDE_PLAY,
    };
    pub use super::solid::{MAX_VERTICES, STANDING};
    pub use super::wall::{
        CLEARANCE_OF_VERTEX, CORNER_ROUNDS, CROSSING_ROUNDS, FLAT_SLOPE, GROWTH_ROUNDS, INSET,
        LEAST_SCALE, SAME_FACE, SEARCH_PLAY, SETTLED_SCALE, SQUARE_ON,
    };
}
