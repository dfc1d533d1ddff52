//! Physics, and the GPU against the CPU. One program, so that the kernels compile once.
//!
//! The adapter comes from the `WGPU_*` variables. Without one, the tests fail.

mod beds;
mod common;
mod impacts;
mod input;
mod pairs;
mod repeatability;
mod spheres;
mod stages;
mod supplied;
