//! The exact section of a checkpoint: a copy of the buffers, from which the same build goes on bit
//! for bit.

use granum_base::{Result, Stored, get_bytes, put_bytes};
use granum_engine::{Layout, Resumption};
use granum_model::MAX_GRAINS;
use granum_shaders::SOURCES;

use crate::device::{Device, whole};
use crate::download;
use crate::protocol::SmallBuffer::{Control, Frames, Launches, Plan};
use crate::protocol::{
    Array, Capacity, Phase, SMALL_BUFFER_BYTES, SmallBuffer, Status, Tally, Uniforms,
};
use crate::state::DeviceState;

/// The small buffers that kernels write.
const WRITTEN: [SmallBuffer; 5] = [Frames, Plan, Control, SmallBuffer::Tally, Launches];

/// Names the layout of the section by the sources of the kernels and of this crate.
pub fn layout() -> Layout {
    let kernels = SOURCES.iter().map(|source| source.1);
    Layout::new("GPU", kernels.chain([env!("GRANUM_GPU_SOURCES")]))
}

/// All but the aliases, and those that come from the scene or hold something only within a step.
fn kept_arrays() -> impl Iterator<Item = Array> {
    use Array::{Choice, Flight, Incident, Memory, MemoryTorque, Node, Origin};
    let left_out = [Node, Memory, MemoryTorque, Flight, Choice, Incident, Origin];
    let is_kept = move |array: &Array| !left_out.contains(array) && array.alias_of().is_none();
    Array::ALL.iter().copied().filter(is_kept)
}

/// Without the zeros at its end, of which a buffer with spare capacity has many.
fn trimmed(bytes: &[u8]) -> &[u8] {
    let used = bytes.iter().rposition(|&byte| byte != 0);
    &bytes[..used.map_or(0, |last| (last + 1).next_multiple_of(4))]
}

/// A copy of the device, as read from an exact section.
struct Image<'a> {
    capacity: Capacity,
    uniforms: Uniforms,
    small: Vec<&'a [u8]>,
    arrays: Vec<&'a [u8]>,
}

impl<'a> Image<'a> {
    fn read(mut input: &'a [u8]) -> Option<Self> {
        let capacity = Capacity::get(&mut input)?;
        let uniforms = encase::UniformBuffer::new(get_bytes(&mut input)?);
        let uniforms = uniforms.create().ok()?;
        let mut runs = |count| Option::from_iter((0..count).map(|_| get_bytes(&mut input)));
        let (small, arrays) = (runs(WRITTEN.len())?, runs(kept_arrays().count())?);
        let image = Self {
            capacity,
            uniforms,
            small,
            arrays,
        };
        input.is_empty().then_some(image)
    }

    /// Whether it can replace what `state` holds of the same scene.
    fn fits(&self, state: &DeviceState, sinks: usize) -> bool {
        let (capacity, uniforms) = (&self.capacity, &self.uniforms);
        let of_scene = |n: &Capacity, uniforms: &Uniforms| {
            let has = n.features;
            (
                [n.walls, n.fixed_groups, n.nodes, n.sums, n.templates],
                [n.bodies, n.parts, n.joints],
                [uniforms.walls, uniforms.gates, uniforms.stride],
                [uniforms.bodies, uniforms.parts, uniforms.joints],
                [has.jacobi, has.extra_passes, has.collisions],
                [has.clumps, has.bodies, has.parts, has.ranks],
            )
        };
        let is_within =
            |bytes: &[u8], most: u64| bytes.len() as u64 <= most && bytes.len().is_multiple_of(4);
        of_scene(capacity, uniforms) == of_scene(&state.buffers.capacity, &state.uniforms)
            && uniforms.fixed_groups == capacity.fixed_groups
            && capacity.grains as usize <= 2 * MAX_GRAINS
            && capacity.link_tiles <= 1 << 24
            && uniforms.body_contacts <= capacity.body_contacts
            && uniforms.sinks as usize == sinks
            && (self.small.iter()).all(|bytes| is_within(bytes, SMALL_BUFFER_BYTES))
            && (kept_arrays().zip(&self.arrays))
                .all(|(a, bytes)| is_within(bytes, a.bytes(capacity)))
    }
}

/// On ranks the section is empty, since a run may resume on another number of them.
pub fn save(state: &DeviceState) -> Result<Vec<u8>> {
    let buffers = &state.buffers;
    if buffers.capacity.features.ranks {
        return Ok(Vec::new());
    }
    let mut section = granum_base::encoded(&buffers.capacity);
    put_bytes(&state.uniform_bytes()?, &mut section);
    for name in WRITTEN {
        put_bytes(trimmed(&buffers.read_small(name)?), &mut section);
    }
    for array in kept_arrays() {
        let mut bytes = Vec::new();
        for page in buffers.pages(array) {
            bytes.append(&mut buffers.device.download(&[whole(page)])?);
        }
        bytes.truncate(array.bytes(&buffers.capacity) as usize);
        put_bytes(trimmed(&bytes), &mut section);
    }
    Ok(section)
}

/// Replaces all that kernels can change.
pub fn restore(state: &mut DeviceState, section: &[u8], resumption: &Resumption<'_>) -> Result<()> {
    let image = Image::read(section).filter(|image| image.fits(state, resumption.sinks));
    let image = image.ok_or_else(|| resumption.unusable())?;
    state.uniforms = image.uniforms;
    state.grow(|capacity, _| *capacity = image.capacity)?;
    let buffers = &state.buffers;
    for (name, bytes) in WRITTEN.into_iter().zip(image.small) {
        let buffer = std::slice::from_ref(buffers.small(name));
        overwrite(&buffers.device, buffer, bytes)?;
    }
    for (array, bytes) in kept_arrays().zip(image.arrays) {
        overwrite(&buffers.device, buffers.pages(array), bytes)?;
    }
    state.status = Status::decode(&buffers.read_small(SmallBuffer::Tally)?);
    let is_sound = matches!(state.status.phase(), Phase::New | Phase::Ready)
        && state.status.get(Tally::Departures) == 0
        && state.stored_grains() <= image.capacity.grains
        && resumption.agrees(download::spheres(state)?);
    is_sound.then_some(()).ok_or_else(|| resumption.unusable())
}

/// Fills `pages` with `bytes` and then zeros.
fn overwrite(device: &Device, pages: &[wgpu::Buffer], mut bytes: &[u8]) -> Result<()> {
    // The driver stages each write in memory of its own until it is submitted.
    const CHUNK: usize = 1 << 24;
    for page in pages {
        device.submit(|encoder| encoder.clear_buffer(page, 0, None));
        let own;
        (own, bytes) = bytes.split_at(bytes.len().min(page.size() as usize));
        for (chunk, offset) in own.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
            device.queue.write_buffer(page, offset, chunk);
            device.finish_writes()?;
        }
    }
    Ok(())
}
