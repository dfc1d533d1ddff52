//! The grains in a buffer that a program can draw from. Twin of `shaders/measure/positions.wgsl`.

use granum_base::Result;
use granum_engine::params::GPU_TILE;

use crate::protocol::{Array, Kernel};
use crate::state::DeviceState;
use crate::step;

/// The spheres of a world, from [`GpuWorld::positions`](crate::GpuWorld::positions).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Positions {
    /// A `vec4f` for each sphere: its centre and its radius, in m. One that has left the run has the
    /// radius 0. Their order changes as the world steps, and a later call may give another buffer.
    /// It serves as a vertex or storage buffer, and as the source of a copy.
    pub buffer: wgpu::Buffer,
    /// The number of spheres in it. A clump has one for each of its members.
    pub count: u32,
}

/// Fills the buffer, between steps.
pub fn show(state: &mut DeviceState) -> Result<Positions> {
    let count = state.stored_grains();
    let room = Array::Position.page_length(state.tuning.binding_bytes);
    if u64::from(count) > room {
        let why =
            format!("the positions of {count} spheres do not fit one buffer, which holds {room}");
        return Err(state.gpu.device().too_large(&why));
    }
    state.grow(|capacity, _| capacity.positions = u64::from(capacity.grains).min(room) as u32)?;
    state.uniforms.stored = count;
    state.send_uniforms()?;
    step::submit(state, |recorder| {
        recorder.dispatch(Kernel::ShowPositions, count.div_ceil(GPU_TILE))
    });
    let buffer = state.buffers.pages(Array::Position)[0].clone();
    Ok(Positions { buffer, count })
}
