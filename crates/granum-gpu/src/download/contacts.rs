//! Fetches the contacts of the grains.

use glam::DVec3;
use granum_base::{NONE, Result};
use granum_engine::params::{NIPPED, NOT_LANDED, PINCHED};
use granum_engine::{ContactLoad, ContactMemory, ContactState, Snapshot, Stage, WALL_KEY};
use granum_model::MAX_MATERIALS;

use super::grains::{grain_records, grains};
use crate::protocol::models::TorqueState;
use crate::protocol::structs::{CollisionSum, ContactLaw, GrainRecord, Motion, Pair};
use crate::protocol::{Array, Row, Rows, TORQUE_ARRAY, Tally, word_pairs};
use crate::state::DeviceState;

/// An array that has an element for each pair; nothing if the scene has no use for it.
fn per_pair<T: bytemuck::Pod>(state: &DeviceState, array: Array) -> Result<Vec<T>> {
    (state.buffers).download_first(array, state.status.get(Tally::Pairs))
}

/// Gives `visit` each pair of the last search, with its owner's index and its row.
fn visit_rows(state: &DeviceState, mut visit: impl FnMut(usize, &Pair, &Row)) -> Result<()> {
    let (buffers, status) = (&state.buffers, &state.status);
    let starts: Vec<u32> = buffers.download_first(Array::Counter, status.get(Tally::Grains) + 1)?;
    let pairs: Vec<Pair> = per_pair(state, Array::Pair)?;
    let words = |array| buffers.download(array, 0..word_pairs(status.get(Tally::Pairs).into()));
    let rows = Rows([words(Array::RowWords)?, words(Array::ImpulseWords)?]);
    for (owner, ends) in starts.windows(2).enumerate() {
        let owned = pairs.get(ends[0] as usize..ends[1] as usize);
        for pair in owned.unwrap_or_default() {
            if let Some(row) = rows.get(pair.row) {
                visit(owner, pair, &row);
            }
        }
    }
    Ok(())
}

/// Twin of `counted_load` in `measure/wall_loads.wgsl`.
pub fn contact_loads(state: &DeviceState) -> Result<Vec<ContactLoad>> {
    let grains = grains(state)?;
    let laws: Vec<ContactLaw> = per_pair(state, Array::Law)?;
    let collisions: Vec<CollisionSum> = per_pair(state, Array::CollisionSum)?;
    let attractions: Vec<f32> = per_pair(state, Array::Attraction)?;
    let mut loads = Vec::new();
    visit_rows(state, |owner, pair, row| {
        let number = pair.row as usize;
        let is_undefined = laws.get(number).is_some_and(|law| {
            law.crushes == 0
                && f64::from(row.rebound) <= NIPPED
                && row.impulse.dot(row.normal) > PINCHED * f64::from(law.limit)
        });
        let collided = (collisions.get(number)).map_or(DVec3::ZERO, |sum| sum.impulse.as_dvec3());
        let attraction = attractions.get(number).map_or(0.0, |&size| f64::from(size));
        let impulse = collided + f64::from(!is_undefined) * (row.impulse - attraction * row.normal);
        if impulse != DVec3::ZERO || row.impulse != DVec3::ZERO {
            let key = match grains.get(pair.other as usize) {
                Some(other) if pair.other != NONE => other.id,
                _ => WALL_KEY + pair.partner / MAX_MATERIALS as u32,
            };
            loads.push(ContactLoad {
                grain: grains[owner].id,
                key,
                normal: row.normal,
                gap: row.gap,
                impulse,
            });
        }
    })?;
    Ok(loads)
}

/// Twin of `remember_contacts` in `contacts/memory.wgsl`.
pub fn contact_memories(state: &DeviceState) -> Result<Vec<ContactMemory>> {
    let grains = grains(state)?;
    let torques: Vec<TorqueState> = per_pair(state, TORQUE_ARRAY)?;
    let mut memories = Vec::new();
    visit_rows(state, |owner, pair, row| {
        let is_kept = row.impulse.length_squared() != 0.0 || f64::from(row.rebound) != NOT_LANDED;
        let present = grains.get(owner).filter(|grain| !grain.is_gone());
        if let (true, Some(grain)) = (is_kept, present) {
            let torque = torques.get(pair.row as usize);
            memories.push(ContactMemory {
                owner: grain.id,
                key: pair.key,
                normal: row.normal.as_vec3().into(),
                impulse: row.impulse.as_vec3().into(),
                torque: torque.map_or([0.0; 3], |state| state.torque.into()),
                rebound: row.rebound,
            });
        }
    })?;
    Ok(memories)
}

/// The residual after each sweep of the last step's main solve.
pub fn residual_history(state: &DeviceState) -> Result<Vec<f64>> {
    let sweeps = state.status.get(Tally::MainSweeps);
    let residuals: Vec<f32> = state.buffers.download_first(Array::History, sweeps)?;
    Ok(residuals.into_iter().map(f64::from).collect())
}

/// The grains and contacts as `stage` has left them.
pub fn snapshot(state: &DeviceState, stage: Stage) -> Result<Snapshot> {
    let records = grain_records(state)?;
    let motions = (state.buffers).download_first(Array::Motion, records.len() as u32)?;
    let mut contacts = Vec::new();
    if stage >= Stage::TileContacts {
        visit_rows(state, |owner, pair, row| {
            contacts.push(ContactState {
                owner: records[owner].grain.id,
                key: pair.key,
                colour: pair.colour,
                normal: row.normal,
                gap: row.gap,
                bias: row.bias,
                impulse: row.impulse,
            });
        })?;
    }
    let skin = |record: &GrainRecord| record.place.skin.into();
    let velocities = |motion: &Motion| [motion.velocity.as_dvec3(), motion.spin.as_dvec3()];
    Ok(Snapshot {
        stage,
        spheres: records.iter().map(GrainRecord::sphere).collect(),
        skins: records.iter().map(skin).collect(),
        velocities: motions.iter().map(velocities).collect(),
        contacts,
    })
}
