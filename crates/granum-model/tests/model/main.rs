//! Filling a scene with grains, and surveying it.

mod common;
mod fill;
mod sizes;
mod survey;
mod vessel;
