//! Grains: their shapes and sizes, what adds and removes them, and searches among them.

pub mod clump;
mod convex;
pub mod feed;
pub mod fill;
pub mod grain;
pub mod grid;
pub mod index;
pub mod mass_shares;
pub mod sizes;
pub mod spec;
pub mod sphere_fit;
pub mod sphere_union;
