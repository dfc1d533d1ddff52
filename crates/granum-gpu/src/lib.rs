//! The GPU backend of granum. The kernels are in `shaders/`. This crate owns the device, the arrays
//! and the pipelines, and records the kernels. Start reading at `step/stages.rs`.

mod bandwidth;
mod checkpoint;
mod device;
mod download;
mod gpu;
mod lookahead;
mod positions;
mod profile;
mod program;
mod protocol;
mod ranks;
mod state;
mod step;
#[cfg(test)]
mod tests;
mod tuning;
mod upload;
mod world;

pub use bandwidth::copy_bandwidth;
pub use device::Adapter;
pub use gpu::Gpu;
pub use positions::Positions;
pub use tuning::{Tuning, estimate_bytes};
pub use wgpu;
pub use world::{GpuWorld, tuned};
