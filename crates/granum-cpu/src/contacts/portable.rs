//! The history of the contacts in the form that checkpoints hold, and that ranks send each other.

use granum_engine::{ContactMemory, Sphere};

use super::history::{Histories, TileHistory};
use super::state::Contacts;
use crate::grains::{Grains, Role};
use crate::rows::RowHistory;
use crate::setup::Setup;
use granum_base::lanes::Real;

/// Shows `visit` the contacts that have an impulse or a state to pass on.
pub fn portable_history<T: Real>(
    grains: &Grains,
    contacts: &Contacts<T>,
    visit: &mut dyn FnMut(ContactMemory),
) {
    let stays = |owner: usize| (grains.proxies.get(owner)).is_none_or(|p| p.role != Role::Gone);
    let narrow = |vector: [T; 3]| vector.map(|part| part.into() as f32);
    let mut add = |first: usize, history: &TileHistory<T>| {
        let kept = history.contacts().filter(|&(home, ..)| stays(first + home));
        let memories = kept.map(|(home, key, own)| ContactMemory {
            owner: grains.spheres[first + home].id,
            key,
            normal: narrow(own.normal),
            impulse: narrow(own.impulse),
            torque: narrow(own.torque),
            rebound: own.state.into() as f32,
            bond: own.bond.into() as f32,
        });
        memories.for_each(&mut *visit);
    };
    let Histories { tiles, tile_size } = &contacts.histories;
    for (number, history) in tiles.iter().enumerate() {
        add(number * tile_size, history);
    }
    for tile in contacts.tiles.iter().filter(|_| tiles.is_empty()) {
        add(tile.first, &TileHistory::of(tile, grains));
    }
}

/// The history for the next search to find. The `memories` are sorted by owner, in the order of the
/// `spheres`.
pub fn history_from<T: Real>(
    setup: &Setup,
    spheres: &[Sphere],
    mut memories: &[ContactMemory],
) -> Histories<T> {
    let widen = |vector: [f32; 3]| vector.map(|part| T::from_f64(part.into()));
    let tile_size = setup.tile_size();
    let tiles = spheres.chunks(tile_size).map(|spheres| {
        let mut contacts = Vec::new();
        for (home, sphere) in spheres.iter().enumerate() {
            let count = memories.iter().take_while(|m| m.owner == sphere.id).count();
            for memory in memories.split_off(..count).unwrap_or_default() {
                let own = RowHistory {
                    impulse: widen(memory.impulse),
                    normal: widen(memory.normal),
                    torque: widen(memory.torque),
                    state: T::from_f64(memory.rebound.into()),
                    bond: T::from_f64(memory.bond.into()),
                };
                contacts.push((home, memory.key, own));
            }
        }
        TileHistory::new(
            spheres.len(),
            setup.models.apply_torques(),
            contacts.into_iter(),
        )
    });
    let tiles = tiles.collect();
    Histories { tiles, tile_size }
}
