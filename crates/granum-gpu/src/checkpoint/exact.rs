//! The exact section of a checkpoint: a copy of the buffers, from which the same build goes on bit
//! for bit.

use granum_base::{Output, Result, Stored, get_bytes, put_bytes};
use granum_engine::{Layout, Resumption};
use granum_model::MAX_GRAINS;
use granum_shaders::SOURCES;

use crate::download;
use crate::protocol::SmallBuffer::{Control, Frames, Launches, Plan};
use crate::protocol::{
    Array, Capacity, HISTORY_LENGTH, Phase, SMALL_BUFFER_BYTES, SmallBuffer, Status, Tally,
    Uniforms,
};
use crate::state::{Buffers, DeviceState};

/// The most bytes that are downloaded at a time.
const DOWNLOAD_BYTES: u64 = 1 << 23;

/// The small buffers that kernels write.
const WRITTEN: [SmallBuffer; 5] = [Frames, Plan, Control, SmallBuffer::Tally, Launches];

/// Names the layout of the section by the sources of the kernels and of this crate.
pub fn layout() -> Layout {
    let kernels = SOURCES.iter().map(|source| source.1);
    Layout::new("GPU", kernels.chain([env!("GRANUM_GPU_SOURCES")]))
}

/// All but the pools and aliases, and those that come from the scene or hold something only within
/// a step.
fn kept_arrays() -> impl Iterator<Item = Array> {
    use Array::*;
    let of_step = [
        Memory,
        MemoryTorque,
        MemoryBond,
        MemoryCollisions,
        Flight,
        Choice,
        Incident,
        Crossing,
        Position,
        Origin,
        WallContact,
        FoundShifts,
        Slot,
        BackupGrain,
        BackupBody,
        BackupSum,
    ];
    let of_scene = [
        ShapeEdge,
        Node,
        AirVelocity,
        CollisionShape,
        ShapeVertex,
        ShapeFace,
        Facet,
        FacetNode,
    ];
    let is_kept = move |&array: &Array| {
        let holds_others = array.members().next().is_some();
        !of_scene.contains(&array)
            && !of_step.contains(&array)
            && array.alias_of().is_none()
            && !holds_others
    };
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
                [
                    n.walls,
                    n.fixed_groups,
                    n.nodes,
                    n.sums,
                    n.templates,
                    n.spectra,
                    n.crossings_per_grain,
                    uniforms.first_meter,
                    uniforms.materials,
                ],
                [
                    n.bodies,
                    n.parts,
                    n.joints,
                    n.shapes,
                    n.shape_vertices,
                    n.shape_faces,
                    n.facets,
                    n.facet_nodes,
                ],
                [has.frictions, has.meshes, has.revolved],
                [uniforms.walls, uniforms.gates, uniforms.stride],
                [
                    uniforms.bodies,
                    uniforms.parts,
                    uniforms.joints,
                    uniforms.shapes,
                ],
                [has.jacobi, has.extra_passes, has.collisions],
                [
                    has.clumps,
                    has.bodies,
                    has.parts,
                    has.ranks,
                    has.body_search,
                ],
            )
        };
        let is_within =
            |bytes: &[u8], most: u64| bytes.len() as u64 <= most && bytes.len().is_multiple_of(4);
        of_scene(capacity, uniforms) == of_scene(&state.buffers.capacity, &state.uniforms)
            && uniforms.fixed_groups == capacity.fixed_groups
            && capacity.grains as usize <= 2 * MAX_GRAINS
            && capacity.link_tiles <= 1 << 24
            && capacity.positions <= capacity.grains
            && capacity.history <= HISTORY_LENGTH
            && uniforms.body_contacts <= capacity.body_contacts
            && uniforms.shape_pairs <= capacity.shape_pairs
            && uniforms.sinks as usize == sinks
            && (self.small.iter()).all(|bytes| is_within(bytes, SMALL_BUFFER_BYTES))
            && (kept_arrays().zip(&self.arrays))
                .all(|(a, bytes)| is_within(bytes, a.bytes(capacity)))
    }
}

pub fn save(state: &DeviceState, out: &mut impl Output) -> Result<()> {
    let buffers = &state.buffers;
    buffers.capacity.put(out);
    put_bytes(&state.uniform_bytes()?, out);
    for name in WRITTEN {
        put_bytes(trimmed(&buffers.read_small(name)?), out);
    }
    kept_arrays().try_for_each(|array| save_array(buffers, array, out))
}

/// Writes what `put_bytes` would of the trimmed array, which is never whole on the host.
fn save_array(buffers: &Buffers, array: Array, out: &mut impl Output) -> Result<()> {
    let mut parts = Vec::new();
    for (page, bytes) in buffers.spans(array, &(0..array.length(&buffers.capacity))) {
        let starts = bytes.clone().step_by(DOWNLOAD_BYTES as usize);
        parts.extend(starts.map(|start| (page, start..bytes.end.min(start + DOWNLOAD_BYTES))));
    }
    // The length comes first, so the last part that holds anything is found first.
    let mut last = Vec::new();
    while last.is_empty()
        && let Some(part) = parts.pop()
    {
        last = buffers.device.download(&[part])?;
        last.truncate(trimmed(&last).len());
    }
    let before: u64 = parts.iter().map(|(_, bytes)| bytes.end - bytes.start).sum();
    (before + last.len() as u64).put(out);
    for part in parts {
        out.put_slice(&buffers.device.download(&[part])?);
    }
    out.put_slice(&last);
    Ok(())
}

/// Replaces all that kernels can change.
pub fn restore(state: &mut DeviceState, section: &[u8], resumption: &Resumption<'_>) -> Result<()> {
    let image = Image::read(section).filter(|image| image.fits(state, resumption.sinks));
    let image = image.ok_or_else(|| resumption.unusable())?;
    state.uniforms = image.uniforms;
    state.grow(|capacity, _| *capacity = image.capacity)?;
    let buffers = &state.buffers;
    for (name, bytes) in WRITTEN.into_iter().zip(image.small) {
        let mut padded = bytes.to_vec();
        padded.resize(SMALL_BUFFER_BYTES as usize, 0);
        buffers.write_small(name, &padded);
    }
    for (array, bytes) in kept_arrays().zip(image.arrays) {
        buffers.overwrite(array, bytes)?;
    }
    state.status = Status::decode(&buffers.read_small(SmallBuffer::Tally)?);
    let is_sound = matches!(state.status.phase(), Phase::New | Phase::Ready)
        && state.status.get(Tally::Departures) == 0
        && state.stored_grains() <= image.capacity.grains
        && resumption.agrees(download::spheres(state)?);
    is_sound.then_some(()).ok_or_else(|| resumption.unusable())
}
