//! Shapes and their measures: meshes, hulls, moments, nearest points, and the contacts of two shapes.
//!
//! Programs use the `granum` crate, which re-exports [`Mesh`], [`Pose`] and [`Shape`]. The rest is
//! not API.

mod aabb;
mod bounded_region;
#[doc(hidden)]
pub mod convex;
mod measures;
mod mesh;
mod moments;
#[doc(hidden)]
pub mod narrow_phase;
mod patch;
mod pose;
mod revolution;
mod shape;
mod surface;
mod tessellation;
pub mod tolerances;
mod zone;

pub use aabb::{bounds, corners, enclosing};
pub use bounded_region::{BoundedRegion, Cylinder};
pub use measures::{extent, farthest, half_thickness};
pub use mesh::{MAX_TRIANGLES, Mesh, area_vector};
pub use moments::{Moments, outer, principal_axes, sphere_volume};
pub use patch::{HalfSpace, plane_patch};
pub use pose::Pose;
pub use revolution::turn_z_to;
pub use shape::Shape;
pub use surface::{
    BELT_PLAY, Belt, Bin, CompiledShape, Filling, Geometry, LEAF, Lattice, Nearest, Node,
    PERIOD_PLAY, Path, Repetition, Tree, WallContact, WallContacts,
};
pub use tessellation::Tessellation;
pub use zone::Zone;
