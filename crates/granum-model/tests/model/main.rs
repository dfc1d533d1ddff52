//! Filling a scene with grains.

mod fill;
mod sizes;
