//! The stage `tile_contacts`: gives each tile a slot for every grain that its pairs and its
//! supplied contacts touch. No contact has a row after it.

use granum_base::NONE;
use granum_engine::SuppliedContact;
use rayon::prelude::*;

use super::state::Contacts;
use crate::grains::Grains;
use crate::rows::{ConvexPair, Pair, PlanarContact, PlanarSource, SuppliedEntry};
use crate::tile::Tile;
use granum_base::lanes::Real;

pub fn tile_contacts<T: Real>(grains: &Grains, contacts: &mut Contacts<T>) {
    contacts.tiles.par_iter_mut().for_each(|tile| {
        let found = std::mem::take(&mut tile.found_pairs);
        let mut slots = SlotTable::new(tile);
        let pair = |[home, other]: [u32; 2]| Pair::new([home, slots.slot_of(other)]);
        tile.pairs = found.into_iter().map(pair).collect();
        tile.convex_pairs.clear();
        if grains.has_convex_shapes {
            let grain_in = |slot: usize| {
                slot.checked_sub(tile.homes)
                    .map_or(tile.first + slot, |n| slots.foreign[n] as usize)
            };
            let is_convex =
                |slot: usize| grains.solid_of(&grains.spheres[grain_in(slot)]).is_some();
            let convex = tile
                .pairs
                .extract_if(.., |pair| pair.slots().into_iter().any(is_convex));
            tile.convex_pairs.extend(convex.map(|pair| ConvexPair {
                pair,
                normal: [0.0; 3],
                vertices: None,
                gap: f32::MAX,
            }));
            tile.pairs.shrink_to_fit();
        }
        tile.supplied.clear();
        if !contacts.supplied.is_empty() {
            list_supplied(grains, &contacts.supplied, &mut slots, tile);
        }
        tile.foreign = slots.foreign;
        tile.planar_contacts.clear();
        tile.rows.reset(tile.homes + tile.foreign.len());
        tile.models.reset();
    });
}

/// A contact with a grain that has left is passed over.
fn list_supplied<T>(
    grains: &Grains,
    supplied: &[SuppliedContact],
    slots: &mut SlotTable,
    tile: &mut Tile<T>,
) {
    for owner in tile.first..tile.first + tile.homes {
        let id = grains.proxies[owner].id;
        let first = supplied.partition_point(|contact| contact.grain < id);
        let own = (supplied[first..].iter()).take_while(|contact| contact.grain == id);
        for (contact, rank) in own.zip(0..) {
            let other = grains.index_of.get(contact.other);
            let slot = match (other, contact.other) {
                (NONE, NONE) => NONE,
                (NONE, _) => continue,
                _ => slots.slot_of(other),
            };
            let number = first + rank as usize;
            tile.supplied.push(PlanarContact {
                owner: owner as u32,
                other,
                wall: contact.wall,
                row: NONE,
                source: PlanarSource::Supplied(SuppliedEntry { number, rank, slot }),
            });
        }
    }
}

/// Numbers the grains of other tiles as they come.
struct SlotTable {
    first: u32,
    homes: u32,
    foreign: Vec<u32>,
    /// An open-addressed set of positions in `foreign`, at most half full.
    positions: Vec<u32>,
}

impl SlotTable {
    fn new<T>(tile: &mut Tile<T>) -> Self {
        let mut foreign = std::mem::take(&mut tile.foreign);
        foreign.clear();
        Self {
            first: tile.first as u32,
            homes: tile.homes as u32,
            foreign,
            positions: vec![NONE; (4 * tile.homes).next_power_of_two()],
        }
    }

    #[inline]
    fn slot_of(&mut self, grain: u32) -> u32 {
        let home = grain.wrapping_sub(self.first);
        if home < self.homes {
            return home;
        }
        if 2 * self.foreign.len() >= self.positions.len() {
            self.grow();
        }
        let entry = self.entry_of(grain);
        if self.positions[entry] == NONE {
            self.positions[entry] = self.foreign.len() as u32;
            self.foreign.push(grain);
        }
        self.homes + self.positions[entry]
    }

    /// The entry that has this grain, or the empty one where it belongs.
    #[inline]
    fn entry_of(&self, grain: u32) -> usize {
        let wrap = self.positions.len() - 1;
        let mut entry = (grain.wrapping_mul(0x9e37_79b9) >> 10) as usize & wrap;
        while (self.foreign.get(self.positions[entry] as usize)).is_some_and(|&held| held != grain)
        {
            entry = (entry + 1) & wrap;
        }
        entry
    }

    #[cold]
    fn grow(&mut self) {
        self.positions = vec![NONE; 2 * self.positions.len()];
        for position in 0..self.foreign.len() {
            let entry = self.entry_of(self.foreign[position]);
            self.positions[entry] = position as u32;
        }
    }
}
