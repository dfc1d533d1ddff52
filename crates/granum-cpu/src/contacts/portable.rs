//! The history of the contacts in the form that checkpoints hold, and that ranks send each other.

use glam::Vec3;
use granum_base::NONE;
use granum_engine::ContactMemory;
use granum_engine::params::NOT_LANDED;

use crate::grains::{Grains, Role};
use crate::lanes::{LANES, Real};
use crate::rows::{Pair, split};
use crate::setup::Setup;
use crate::tile::Tile;

/// The contacts of `tiles` that have an impulse or a state to pass on.
pub fn portable_history<T: Real>(grains: &Grains, tiles: &[Tile<T>]) -> Vec<ContactMemory> {
    let stays = |owner: usize| (grains.proxies.get(owner)).is_none_or(|p| p.role != Role::Gone);
    let mut memories = Vec::new();
    for tile in tiles {
        for (owner, pair) in tile.owned_pairs().filter(|&(owner, _)| stays(owner)) {
            let impulse = tile.rows.impulse(pair.row).as_vec3();
            let state = tile.rows.state(pair.row) as f32;
            if impulse != Vec3::ZERO || f64::from(state) != NOT_LANDED {
                memories.push(ContactMemory {
                    owner: grains.spheres[owner].id,
                    key: pair.key,
                    normal: tile.rows.normal(pair.row).as_vec3().into(),
                    impulse: impulse.into(),
                    torque: tile.models.torque(pair.row).as_vec3().into(),
                    rebound: state,
                });
            }
        }
    }
    memories
}

/// Makes tiles that hold only these `memories`, for the next search to find. The memories are
/// sorted by owner, in the order of the spheres.
pub fn tiles_with_history<T: Real>(
    setup: &Setup,
    grains: &Grains,
    mut memories: &[ContactMemory],
) -> Vec<Tile<T>> {
    let size = setup.tile_size();
    let widen = |vector: [f32; 3]| Vec3::from(vector).as_dvec3();
    let tiles = (grains.spheres.chunks(size).enumerate()).map(|(number, spheres)| {
        let (mut tile, own) = (Tile::<T>::default(), memories);
        tile.first = number * size;
        for sphere in spheres {
            while let Some((memory, rest)) =
                (memories.split_first()).filter(|(memory, _)| memory.owner == sphere.id)
            {
                memories = rest;
                let (other, key, row) = (NONE, memory.key, tile.pairs.items.len() as u32);
                tile.pairs.items.push(Pair { other, key, row });
            }
            tile.pairs.close();
        }
        let packs = tile.pairs.items.len().div_ceil(LANES);
        tile.rows.reset(packs, 0, false);
        tile.models.reset(packs, setup.models, false);
        for (memory, pair) in own.iter().zip(&tile.pairs.items) {
            let (pack, lane) = split(pair.row);
            let contacts = &mut tile.rows.packs[pack];
            contacts.normal.set(lane, widen(memory.normal));
            contacts.impulse.set(lane, widen(memory.impulse));
            tile.rows.set_state(pair.row, memory.rebound.into());
            if let Some(torques) = tile.models.torques_mut(pack) {
                torques.set(lane, widen(memory.torque));
            }
        }
        tile
    });
    tiles.collect()
}
