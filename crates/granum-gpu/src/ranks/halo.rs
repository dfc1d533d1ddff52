//! The exchanges between a rank's kernels. All are collective. Twin of `shaders/ranks/halo.wgsl`.

use std::ops::AddAssign;

use granum_base::Result;
use granum_engine::params::GPU_TILE;

use super::border::{Border, find_border};
use super::exchange::RankStep;
use crate::device::decode;
use crate::protocol::structs::{GrainRecord, HaloFlight, sum_of, sum_words};
use crate::protocol::{Array, Kernel, Phase, Tally};
use crate::state::DeviceState;
use crate::upload::reserve_grains;

/// A grain on its way between ranks, bit for bit.
type GrainWords = [u32; size_of::<GrainRecord>() / 4];

/// Replaces the ghosts, once the skins are sized.
pub fn renew_ghosts(step: &mut RankStep<'_>) -> Result<()> {
    let stored = step.state.stored_grains();
    let Border {
        own,
        sent: mut halo_grains,
        ghosts: before,
    } = find_border(step)?;
    let sent = halo_grains.len() as u32;
    set_halo_slots(step.state, &halo_grains, sent)?;
    step.dispatch(Kernel::PackGrains, sent);

    let mut arrivals: Vec<GrainRecord> = Vec::new();
    let all = step.exchange([(Array::HaloRecord, 0..sent.into())], |halo, fetched| {
        let records: Vec<GrainRecord> = decode(&fetched.arrays[0]).collect();
        let describe = |slot: usize| (records[slot].grain.id, bytemuck::cast(records[slot]));
        halo.trade(describe, |_, words: GrainWords| {
            arrivals.push(bytemuck::cast(words));
            records.len() + arrivals.len() - 1
        });
        halo.ranks().total(own as usize)
    })?;

    // A ghost that stays keeps its index, and with that the history of its contacts.
    let mut end = stored;
    for arrival in &arrivals {
        let index = before.get(&arrival.grain.id).copied().unwrap_or(end);
        end += u32::from(index == end);
        halo_grains.push(index);
    }
    let (state, ghosts) = (&mut *step.state, arrivals.len() as u32);
    reserve_grains(state, end, 0)?;
    (state.uniforms.stored, state.uniforms.present) = (end, own + ghosts);
    state.uniforms.all_grains = all as f32;
    set_halo_slots(state, &halo_grains, sent)?;
    state.buffers.fill(Array::HaloRecord, arrivals)?;
    step.dispatch(Kernel::UnpackGhosts, ghosts);
    step.dispatch(Kernel::AdmitGhosts, 1);
    Ok(())
}

/// Gives halo slots to the grains at these `indices`. The first are `sent`, and the rest are ghosts.
fn set_halo_slots(state: &mut DeviceState, indices: &[u32], sent: u32) -> Result<()> {
    let slots = indices.len() as u32;
    let enough = (state.tuning).enough(state.buffers.capacity.halo_slots, slots);
    state.grow(|capacity, _| capacity.halo_slots = enough)?;
    (state.uniforms.sent, state.uniforms.ghosts) = (sent, slots - sent);
    state.send_uniforms()?;
    (state.buffers).fill(Array::HaloGrain, indices.iter().copied())
}

/// Counts each shared grain's copies, and all contacts, on all ranks.
pub fn count_copies(step: &mut RankStep<'_>) -> Result<()> {
    let slots = step.state.uniforms.halo_slots();
    step.dispatch(Kernel::PackCopies, slots);
    let wanted = (Array::HaloCopies, 0..slots.into());
    let (counts, contacts) = step.exchange([wanted], |halo, fetched| {
        let mut counts: Vec<f32> = decode(&fetched.arrays[0]).collect();
        halo.sum(&mut counts, std::array::from_mut);
        let contacts = fetched.status.get(Tally::Contacts);
        (counts, halo.ranks().sum(contacts.into()))
    })?;
    step.state.uniforms.all_contacts = contacts as f32;
    step.state.send_uniforms()?;
    step.state.buffers.fill(Array::HaloCopies, counts)
}

/// Gives all ranks that hold a grain its latest flight, and its earliest choice of a collision.
pub fn share_flights(step: &mut RankStep<'_>) -> Result<()> {
    let slots = step.state.uniforms.halo_slots();
    step.dispatch(Kernel::PackFlights, slots);
    let flights = step.exchange([(Array::HaloFlight, 0..slots.into())], |halo, fetched| {
        let mut flights: Vec<HaloFlight> = decode(&fetched.arrays[0]).collect();
        halo.sum(&mut flights, std::array::from_mut);
        flights
    })?;
    step.state.buffers.fill(Array::HaloFlight, flights)?;
    step.dispatch(Kernel::UnpackFlights, slots);
    Ok(())
}

/// Adds up what the warm start or a sweep has done to the shared grains, the pistons and the bodies.
/// Returns false if there was no sweep, since the stopping rule had been met.
pub fn sum_changes(step: &mut RankStep<'_>) -> Result<bool> {
    let uniforms = &step.state.uniforms;
    let has = step.state.buffers.capacity.features;
    let bodies = uniforms.bodies * u32::from(has.parts);
    let (slots, first_push) = (uniforms.halo_slots(), 3 * u64::from(uniforms.gates));
    let pushes = first_push..first_push + 6 * u64::from(uniforms.walls * u32::from(has.pistons));
    step.dispatch(Kernel::PackChanges, slots);
    let values = (Array::HaloValue, 0..3 * u64::from(slots));
    let on_bodies = (Array::HaloPush, 0..bodies.into());
    let sums = step.exchange(
        [values, (Array::Sum, pushes), on_bodies],
        |halo, fetched| {
            if fetched.status.phase() == Phase::Sweep && fetched.status.get(Tally::Swept) == 0 {
                return None;
            }
            let mut changes: Vec<[f32; 6]> = decode(&fetched.arrays[0]).collect();
            halo.sum(&mut changes, |change| change);
            let mut pushes: Vec<[u32; 3]> = decode(&fetched.arrays[1]).collect();
            if has.pistons {
                let add = |(a, b)| sum_words(sum_of(a) + sum_of(b));
                pushes =
                    (halo.ranks()).fold(pushes, |a, b| a.into_iter().zip(b).map(add).collect());
            }
            let mut on_bodies: Vec<f64> =
                decode::<f32>(&fetched.arrays[2]).map(f64::from).collect();
            halo.ranks().sum_each(&mut on_bodies);
            Some((changes, pushes, on_bodies))
        },
    )?;
    let Some((changes, pushes, on_bodies)) = sums else {
        return Ok(false);
    };
    let buffers = &step.state.buffers;
    let values = changes.as_flattened().as_chunks::<2>().0;
    buffers.fill(Array::HaloValue, values.iter().copied())?;
    buffers.upload(Array::Sum, first_push, pushes.into_flattened())?;
    let on_bodies = on_bodies.as_chunks::<8>().0.iter();
    buffers.fill(
        Array::HaloPush,
        on_bodies.map(|sums| sums.map(|n| n as f32)),
    )?;
    step.dispatch(Kernel::UnpackPushes, bodies);
    Ok(true)
}

/// Replaces the first tile's sums by those of all tiles of all ranks.
pub fn sum_partials(step: &mut RankStep<'_>) -> Result<()> {
    // Even an empty rank has a tile: see `set_grains` in `control/phases.wgsl`.
    let tiles = step.state.stored_grains().div_ceil(GPU_TILE).max(1);
    let sums = step.exchange([(Array::Partial, 0..tiles.into())], |halo, fetched| {
        let add = |sums: [f64; 4], tile: [f32; 4]| {
            std::array::from_fn(|part| sums[part] + f64::from(tile[part]))
        };
        let mut sums = decode(&fetched.arrays[0]).fold([0.0; 4], add);
        halo.ranks().sum_each(&mut sums);
        sums.map(|sum| sum as f32)
    })?;
    step.state.buffers.fill(Array::Partial, [sums])
}

/// The halo combines values by `+=`. For flights that keeps the latest, and the largest choice.
impl AddAssign for HaloFlight {
    fn add_assign(&mut self, other: Self) {
        if other.flight.round > self.flight.round {
            self.flight = other.flight;
        }
        self.choice = std::array::from_fn(|word| self.choice[word].max(other.choice[word]));
    }
}
