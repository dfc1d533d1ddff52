//! What a world keeps on the device, and the host's handles to it.

mod buffers;
mod device_state;
mod pipelines;

pub use buffers::{Buffers, Span};
pub use device_state::{DeviceState, with_grain_count};
