//! Fetches the contacts of the grains.

use glam::DVec3;
use granum_base::Result;
use granum_engine::params::{COLOURS, GPU_TILE, NIPPED, NOT_LANDED, PINCHED};
use granum_engine::{
    ContactLoad, ContactMemory, ContactState, SUPPLIED_KEY, Snapshot, Stage, WALL_KEY,
};

use super::grains::{grain_records, grains};
use super::rows::{Contact, visit_tiles};
use crate::protocol::models::TorqueState;
use crate::protocol::structs::{
    CollisionSum, ContactLaw, ContactShifts, ForeignCopy, Grain, GrainRecord, Motion, StepPlan,
};
use crate::protocol::{Array, SmallBuffer, TORQUE_ARRAY, Tally, WALL_SLOT};
use crate::state::DeviceState;

/// The id of a supplied contact's other grain, or the key of its wall.
fn supplied_partner(
    contact: &Contact<'_>,
    grains: &[Grain],
    foreign: &[ForeignCopy],
) -> Option<u32> {
    let index = match contact.row.other_slot {
        slot @ ..GPU_TILE => contact.tile_number * GPU_TILE + slot,
        slot @ WALL_SLOT.. => return Some(WALL_KEY + (slot - WALL_SLOT)),
        slot => (foreign.get((contact.tile.first_foreign + slot - GPU_TILE) as usize)?).grain,
    };
    Some(grains.get(index as usize)?.id)
}

/// Twin of `counted_load` in `measure/wall_loads.wgsl`.
pub fn contact_loads(state: &DeviceState) -> Result<Vec<ContactLoad>> {
    let (mut all_grains, mut foreign, mut loads) = (Vec::new(), Vec::new(), Vec::new());
    if state.buffers.capacity.supplied > 0 {
        let count = state.status.get(Tally::ForeignCopies);
        (all_grains, foreign) = (
            grains(state)?,
            state.buffers.download_first(Array::ForeignCopy, count)?,
        );
    }
    visit_tiles(state, |tiles| {
        let laws: Vec<ContactLaw> = tiles.per_row(Array::Law)?;
        let collisions: Vec<CollisionSum> = tiles.per_row(Array::CollisionSum)?;
        let shifts: Vec<ContactShifts> = tiles.per_row(Array::RowShifts)?;
        let attractions: Vec<f32> = tiles.per_row(Array::Attraction)?;
        tiles.visit_contacts(|contact| {
            let (index, row) = (contact.index, &contact.row);
            let is_undefined = laws.get(index).is_some_and(|law| {
                law.crushes == 0
                    && f64::from(row.rebound) <= NIPPED
                    && row.impulse.dot(row.normal) > PINCHED * f64::from(law.limit)
            });
            let collided =
                (collisions.get(index)).map_or(DVec3::ZERO, |sum| sum.impulse.as_dvec3());
            let attraction = attractions.get(index).map_or(0.0, |&size| f64::from(size));
            let impulse =
                collided + f64::from(!is_undefined) * (row.impulse - attraction * row.normal);
            let key = match row.key {
                SUPPLIED_KEY.. => supplied_partner(&contact, &all_grains, &foreign),
                key => Some(key),
            };
            let is_loaded = impulse != DVec3::ZERO || row.impulse != DVec3::ZERO;
            loads.extend(key.filter(|_| is_loaded).map(|key| {
                ContactLoad {
                    grain: contact.owner.id,
                    key,
                    normal: row.normal,
                    gap: row.gap,
                    impulse,
                    shifts: shifts
                        .get(index)
                        .map_or_else(Default::default, |own| [own.own, own.other].map(Into::into)),
                }
            }));
        })
    })?;
    Ok(loads)
}

/// Twin of `remember_contacts` in `contacts/memory.wgsl`.
pub fn visit_contact_memories(
    state: &DeviceState,
    visit: &mut dyn FnMut(ContactMemory),
) -> Result<()> {
    visit_tiles(state, |tiles| {
        let torques: Vec<TorqueState> = tiles.per_row(TORQUE_ARRAY)?;
        let shifts: Vec<ContactShifts> = tiles.per_row(Array::RowShifts)?;
        let bonds: Vec<f32> = tiles.per_row(Array::Bond)?;
        tiles.visit_contacts(
            |Contact {
                 owner, index, row, ..
             }| {
                let bond = bonds.get(index).copied().unwrap_or(0.0);
                let is_kept = bond > 0.0
                    || row.impulse.length_squared() != 0.0
                    || f64::from(row.rebound) != NOT_LANDED;
                if is_kept && !owner.is_gone() {
                    let (normal, shifts) = (
                        row.normal.as_vec3(),
                        shifts.get(index).filter(|own| own.sizes[0] > 0.0),
                    );
                    let mark = shifts.map_or(normal, |own| {
                        ContactMemory::mark(normal, [own.own, own.other])
                    });
                    visit(ContactMemory {
                        owner: owner.id,
                        key: row.key,
                        normal: mark.into(),
                        impulse: row.impulse.as_vec3().into(),
                        torque: (torques.get(index)).map_or([0.0; 3], |state| state.torque.into()),
                        rebound: row.rebound,
                        bond,
                    });
                }
            },
        )
    })
}

pub fn contact_memories(state: &DeviceState) -> Result<Vec<ContactMemory>> {
    let mut memories = Vec::new();
    visit_contact_memories(state, &mut |memory| memories.push(memory))?;
    Ok(memories)
}

/// The residual after each sweep of the last step's main solve.
pub fn residual_history(state: &DeviceState) -> Result<Vec<f64>> {
    let sweeps = state.status.get(Tally::MainSweeps);
    let residuals: Vec<f32> = state.buffers.download_first(Array::History, sweeps)?;
    Ok(residuals.into_iter().map(f64::from).collect())
}

fn contact_states(state: &DeviceState) -> Result<Vec<ContactState>> {
    let ends: Vec<[u32; COLOURS as usize]> =
        state.buffers.download(Array::ColourEnd, 0..u64::MAX)?;
    let mut contacts = Vec::new();
    visit_tiles(state, |tiles| {
        tiles.visit_contacts(
            |Contact {
                 owner,
                 tile_number,
                 number,
                 row,
                 ..
             }| {
                contacts.push(ContactState {
                    owner: owner.id,
                    key: row.key,
                    colour: ends[tile_number as usize].partition_point(|&end| end <= number) as u32,
                    normal: row.normal,
                    gap: row.gap,
                    bias: row.bias,
                    impulse: row.impulse,
                });
            },
        )
    })?;
    Ok(contacts)
}

/// The grains and contacts as `stage` has left them.
pub fn snapshot(state: &DeviceState, stage: Stage) -> Result<Snapshot> {
    let StepPlan { listed, .. } = state.buffers.read_struct(SmallBuffer::Plan)?;
    let mut records = grain_records(state)?;
    records.truncate(listed as usize);
    let motions = (state.buffers).download_first(Array::Motion, records.len() as u32)?;
    let envelope = |record: &GrainRecord| record.grain.envelope.into();
    let velocities = |motion: &Motion| [motion.velocity.as_dvec3(), motion.spin.as_dvec3()];
    Ok(Snapshot {
        stage,
        spheres: records.iter().map(GrainRecord::sphere).collect(),
        envelopes: records.iter().map(envelope).collect(),
        velocities: motions.iter().map(velocities).collect(),
        contacts: match stage >= Stage::ActivateContacts {
            true => contact_states(state)?,
            false => Vec::new(),
        },
    })
}
