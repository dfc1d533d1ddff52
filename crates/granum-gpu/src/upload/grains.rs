//! Puts grains and their contacts on the device.

use std::collections::HashSet;

use bytemuck::Zeroable;
use granum_base::{NONE, Result};
use granum_engine::params::GPU_TILE;
use granum_engine::{self as engine, ContactMemory, LocalGrains, SolverParams, Sphere};

use crate::protocol::models::TorqueState;
use crate::protocol::structs::{
    ContactShifts, Grain, GrainRecord, Place, StepControl, StepPlan, SuppliedContact, Tile,
};
use crate::protocol::{Array, GHOST, Row, SmallBuffer, TORQUE_ARRAY, Tally, row_words};
use crate::state::DeviceState;

/// Grows the arrays for so many grains, with ids below `ids`. On ranks no array goes by the ids.
pub fn reserve_grains(state: &mut DeviceState, grains: u32, ids: u32) -> Result<()> {
    state.grow(|capacity, tuning| {
        capacity.grains = tuning.enough(capacity.grains, grains);
        if !capacity.features.ranks {
            capacity.ids = tuning.enough(capacity.ids, ids);
        }
        capacity.features.grains |= capacity.grains > 0;
        *capacity = tuning.with_pairs(*capacity);
    })
}

/// Appends grains, which the next step takes in.
pub fn add_grains(
    state: &mut DeviceState,
    spheres: &[Sphere],
    params: &SolverParams,
) -> Result<()> {
    let first = state.stored_grains();
    let ids = spheres.iter().map(|sphere| sphere.id + 1).max();
    reserve_grains(state, first + spheres.len() as u32, ids.unwrap_or(0))?;
    let (uniforms, buffers) = (&mut state.uniforms, &state.buffers);
    if uniforms.added == state.status.get(Tally::Added) {
        uniforms.added_speed = 0.0;
    }
    uniforms.added_speed = uniforms.added_speed.max(pace_speed(spheres, params));
    uniforms.added = uniforms.added.wrapping_add(spheres.len() as u32);
    buffers.upload(
        Array::ContactRange,
        first.into(),
        spheres.iter().map(|_| [0u32; 2]),
    )?;
    buffers.upload(Array::Place, first.into(), spheres.iter().map(Place::from))?;
    buffers.upload(Array::Grain, first.into(), spheres.iter().map(Grain::from))
}

/// Puts `spheres` in the places of the grains with the rising `ids`, which have just been gathered. Their
/// contacts are forgotten, and a search must follow.
pub fn overwrite_grains(state: &DeviceState, ids: &[u32], spheres: &[Sphere]) -> Result<()> {
    let buffers = &state.buffers;
    let gathered: Vec<GrainRecord> =
        buffers.download_first(Array::Gathered, state.status.get(Tally::Gathered))?;
    for GrainRecord { grain, .. } in gathered {
        if let Ok(number) = ids.binary_search(&grain.id) {
            let (index, sphere) = (grain.memories[0].into(), &spheres[number]);
            buffers.upload(Array::ContactRange, index, [[0u32; 2]])?;
            buffers.upload(Array::Place, index, [Place::from(sphere)])?;
            buffers.upload(Array::Grain, index, [Grain::from(sphere)])?;
        }
    }
    Ok(())
}

/// The largest speed by which any of these grains bounds a step.
pub fn pace_speed(spheres: &[Sphere], params: &SolverParams) -> f32 {
    let speed = |sphere: &Sphere| params.pace_speed(sphere.velocity.length(), sphere.radius) as f32;
    spheres.iter().map(speed).fold(0.0, f32::max)
}

/// Replaces all of a rank's grains and contacts between steps, when they are dealt out anew.
pub fn replace_grains(state: &mut DeviceState, local: &LocalGrains) -> Result<()> {
    let grain = |sphere: &Sphere| {
        let mut grain = Grain::from(sphere);
        if local.ghosts.binary_search(&sphere.id).is_ok() {
            grain.flags |= GHOST;
        }
        grain
    };
    reserve_grains(state, local.spheres.len() as u32, 0)?;
    let buffers = &state.buffers;
    buffers.fill(Array::Place, local.spheres.iter().map(Place::from))?;
    buffers.fill(Array::Grain, local.spheres.iter().map(grain))?;
    let control = buffers.read_struct(SmallBuffer::Control)?;
    let plan = buffers.read_struct(SmallBuffer::Plan)?;
    replace_contacts(state, &local.spheres, &local.contacts, control, plan)
}

/// Writes rows that hold only these `memories`, for the next search to find. The `spheres` are all
/// that the arrays hold, and both are sorted by id. The device goes on from `control` and `plan`.
pub fn replace_contacts(
    state: &mut DeviceState,
    spheres: &[Sphere],
    memories: &[ContactMemory],
    mut control: StepControl,
    mut plan: StepPlan,
) -> Result<()> {
    let count = memories.len() as u32;
    state.grow(|capacity, _| capacity.contacts = capacity.contacts.max(count))?;
    let ids = spheres.iter().map(|sphere| sphere.id).chain([NONE]);
    let starts =
        Vec::from_iter(ids.map(|id| memories.partition_point(|memory| memory.owner < id) as u32));
    let ranges = starts.windows(2).map(|ends| [ends[0], ends[1]]);
    let mut rows = vec![0; row_words(count.into()) as usize];
    for ([first, end], owner) in ranges.clone().zip(0..) {
        for number in first..end {
            Row::write_memory(&mut rows, number, owner, &memories[number as usize]);
        }
    }
    let tiles = (0..spheres.len())
        .step_by(GPU_TILE as usize)
        .map(|first| Tile {
            first_row: starts[first],
            end_row: starts[spheres.len().min(first + GPU_TILE as usize)],
            ..Tile::zeroed()
        });
    let torques = memories.iter().map(|memory| TorqueState {
        torque: memory.torque.into(),
        ..Zeroable::zeroed()
    });
    let (buffers, status) = (&state.buffers, &mut state.status);
    buffers.fill(Array::Tile, tiles)?;
    buffers.fill(Array::ContactRange, ranges)?;
    buffers.fill(Array::ContactRow, 0..count)?;
    buffers.fill(Array::RowWord, rows)?;
    buffers.fill(TORQUE_ARRAY, torques)?;
    buffers.fill(
        Array::RowShifts,
        memories.iter().map(|_| ContactShifts::zeroed()),
    )?;
    buffers.fill(Array::Bond, memories.iter().map(|memory| memory.bond))?;

    let (grains, added) = (spheres.len() as u32, state.uniforms.added);
    (control.added, control.present, control.stale) = (added, grains, 1);
    (plan.grains, plan.listed) = (grains, grains);
    status.set(Tally::Grains, grains);
    status.set(Tally::Added, added);
    status.set(Tally::Contacts, count);
    buffers.write_small(SmallBuffer::Control, &[control]);
    buffers.write_small(SmallBuffer::Plan, &[plan]);
    buffers.write_small(SmallBuffer::Tally, &status.0);
    Ok(())
}

/// Replaces the supplied contacts.
pub fn supply(state: &mut DeviceState, contacts: &[engine::SuppliedContact]) -> Result<()> {
    set_supplied(state, contacts.iter().map(SuppliedContact::from).collect())
}

/// Drops the supplied contacts of grains that have left and are added again.
pub fn drop_supplied_for(state: &mut DeviceState, spheres: &[Sphere]) -> Result<()> {
    let ids: HashSet<u32> = spheres.iter().map(|sphere| sphere.id).collect();
    let (buffers, count) = (&state.buffers, state.uniforms.supplied);
    let mut contacts: Vec<SuppliedContact> = buffers.download_first(Array::Supplied, count)?;
    contacts.retain(|contact| !ids.contains(&contact.grain) && !ids.contains(&contact.other));
    set_supplied(state, contacts)
}

fn set_supplied(state: &mut DeviceState, contacts: Vec<SuppliedContact>) -> Result<()> {
    let count = contacts.len() as u32;
    state.grow(|capacity, tuning| capacity.supplied = tuning.enough(capacity.supplied, count))?;
    state.uniforms.supplied = count;
    state.uniforms.supplied_version = state.uniforms.supplied_version.wrapping_add(1);
    state.buffers.fill(Array::Supplied, contacts)
}
