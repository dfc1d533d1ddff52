//! The GPU backend of granum. The step itself is in `shaders/`; this crate owns the device, the
//! arrays and the pipelines, and records the phases that `schedule.rs` lists.

mod adapter;
mod arrays;
mod bandwidth;
mod checkpoint;
mod download;
mod incidents;
mod layout;
mod machine;
mod machinery;
mod program;
mod protocol;
mod ranks;
mod rows;
mod schedule;
mod shelf;
mod stopwatch;
#[cfg(test)]
mod tests;
mod upload;
mod watch;
mod words;
mod world;

pub use adapter::{Adapter, Gpu};
pub use bandwidth::copy_bandwidth;
pub use world::{GpuWorld, Tuning, estimate_bytes, tuned};
