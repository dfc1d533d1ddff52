//! Triangle meshes: the type, convex hulls, and the solid that a closed mesh encloses.

pub mod hull;
pub mod interior;
pub mod solid;
mod triangles;

pub use triangles::{MAX_TRIANGLES, Mesh, area_vector};
