//! Keeps the buffers, the kernels that are bound to them, and the host's copies in step.

use std::sync::Arc;

use granum_base::{Error, ErrorKind, Result};
use granum_engine::ShapeLister;

use super::buffers::Buffers;
use super::pipelines::Pipelines;
use crate::gpu::Gpu;
use crate::program::Variant;
use crate::protocol::structs::{Crossing, Incident, LoggedStep};
use crate::protocol::{Array, Capacity, SmallBuffer, Status, Tally, Uniforms};
use crate::tuning::Tuning;

/// A world's part of the device.
pub struct DeviceState {
    pub gpu: Gpu,
    pub tuning: Tuning,
    pub buffers: Buffers,
    pub pipelines: Pipelines,
    /// They reach the device with the next [`send_uniforms`](Self::send_uniforms).
    pub uniforms: Uniforms,
    /// As last read.
    pub status: Status,
    /// Downloaded, but of a step that has further passes to make and so no record yet.
    pub waiting_incidents: Vec<Incident>,
    pub waiting_crossings: Vec<Crossing>,
    /// The steps that were downloaded since the profile and the forecast last took them.
    pub logged_steps: Vec<LoggedStep>,
    /// The dispatches recorded so far.
    pub dispatches: u64,
    /// The kernels so far that may end a submission, and that the device counts too. It wraps.
    pub submissions: u32,
    /// Those of them whose steps have been downloaded.
    pub submissions_read: u32,
    /// The waits for the device that the profile has yet to count.
    pub uncounted_readbacks: u64,
    /// If the device can find the contacts of bodies.
    pub lister: Option<Arc<ShapeLister>>,
}

impl DeviceState {
    /// With arrays that are all zeros.
    pub fn new(gpu: &Gpu, uniforms: Uniforms, capacity: Capacity, tuning: Tuning) -> Result<Self> {
        let tuning = tuning.for_device(gpu.device());
        let mut buffers = Buffers::new(gpu.device(), tuning.binding_bytes)?;
        let pipelines = grow_and_bind(gpu, &tuning, &mut buffers, capacity)?;

        Ok(Self {
            gpu: gpu.clone(),
            tuning,
            buffers,
            pipelines,
            uniforms,
            status: Status::decode(&[]),
            waiting_incidents: Vec::new(),
            waiting_crossings: Vec::new(),
            logged_steps: Vec::new(),
            dispatches: 0,
            submissions: 0,
            submissions_read: 0,
            uncounted_readbacks: 0,
            lister: None,
        })
    }

    /// Grows the arrays to the capacity that `change` makes of the present one, if that differs.
    pub fn grow(&mut self, change: impl FnOnce(&mut Capacity, &Tuning)) -> Result<()> {
        let mut capacity = self.buffers.capacity;
        change(&mut capacity, &self.tuning);
        if capacity != self.buffers.capacity {
            self.pipelines = grow_and_bind(&self.gpu, &self.tuning, &mut self.buffers, capacity)?;
        }
        Ok(())
    }

    /// The grains in the arrays, with those that have left and those just added.
    pub fn stored_grains(&self) -> u32 {
        let added = (self.uniforms.added).wrapping_sub(self.status.get(Tally::Added));
        self.status.get(Tally::Grains).saturating_add(added)
    }

    /// Sets a word of `tally` to 0, between steps.
    pub fn reset(&mut self, word: Tally) {
        let tally = self.buffers.small(SmallBuffer::Tally);
        (self.buffers.device.queue).write_buffer(tally, 4 * word as u64, &[0; 4]);
        self.status.set(word, 0);
    }

    pub fn send_uniforms(&self) -> Result<()> {
        (self.buffers).write_small(SmallBuffer::Uniforms, &self.uniform_bytes()?);
        Ok(())
    }

    /// The uniforms, with the fields that follow from the capacity.
    pub fn uniform_bytes(&self) -> Result<Vec<u8>> {
        let capacity = &self.buffers.capacity;
        let uniforms = Uniforms {
            pair_capacity: capacity.pairs,
            contact_capacity: capacity.contacts,
            wall_contact_capacity: capacity.wall_contacts,
            foreign_capacity: capacity.foreign_copies,
            body_contact_capacity: capacity.body_contacts,
            incident_capacity: capacity.incidents(),
            crossing_limit: capacity.crossing_limit(),
            crossing_capacity: capacity.crossings(),
            history_length: capacity.history,
            ..self.uniforms.clone()
        };
        let mut bytes = encase::UniformBuffer::new(Vec::new());
        let written = bytes.write(&uniforms);
        written.map_err(|cause| self.buffers.device.failed(cause))?;
        Ok(bytes.into_inner())
    }
}

/// Compiling comes first, since it refuses arrays that have too many pages.
fn grow_and_bind(
    gpu: &Gpu,
    tuning: &Tuning,
    buffers: &mut Buffers,
    capacity: Capacity,
) -> Result<Pipelines> {
    if (Array::ALL.iter()).any(|array| array.length(&capacity) > u32::MAX.into()) {
        return Err((gpu.device()).too_large("one of its arrays has more than 2³² elements"));
    }
    let program = gpu.program(&Variant::new(&capacity, tuning))?;
    buffers.grow(capacity)?;
    let pipelines = Pipelines::bind(program, buffers);
    gpu.device().check().map(|()| pipelines)
}

/// Adds the count of grains to the error that a scene is too large.
pub fn with_grain_count(error: Error, grains: usize) -> Error {
    match error.kind() {
        ErrorKind::TooLarge => Error::new(
            error.kind(),
            format!("with {grains} grains {}", error.message()),
            error.help(),
        ),
        _ => error,
    }
}
