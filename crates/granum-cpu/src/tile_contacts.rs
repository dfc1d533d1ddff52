//! Turns each tile's pairs into packs of contacts that share no grain, recalls their history, and
//! finds the copies of every grain.

use granum_model::engine::recipe::COLOURS;
use granum_model::engine::{FACE_KEY, NONE, SUPPLIED_KEY};
use rayon::prelude::*;

use crate::lanes::{LANES, Real};
use crate::step::{Schedule, Simulation};
use crate::tile::{Detail, Memory, NOT_LANDED, Pack, Pair, Source, Special, Tile, split};

impl<T: Real> Simulation<T> {
    pub fn tile_contacts(&mut self) {
        let mut tiles = std::mem::take(&mut self.tiles);
        tiles.par_iter_mut().for_each(|tile| {
            let counts = colour(tile, self.schedule);
            let packs = assign_rows(tile, counts);
            self.fill_packs(tile, packs);
        });
        self.tiles = tiles;
        self.list_copies();
    }

    fn fill_packs(&self, tile: &mut Tile<T>, packs: usize) {
        let slots = number_ghosts(tile);
        let still = (tile.pairs.len() + tile.ghosts.len()) as u32;
        let unused = Pack {
            owner: [still; LANES],
            other: [still; LANES],
            ..Pack::default()
        };
        let not_landed = [T::from_f64(NOT_LANDED); LANES];
        let blank = Detail {
            radius: [T::from_f64(1.0); LANES],
            rebound: not_landed,
            ..Detail::default()
        };
        tile.packs.clear();
        tile.packs.resize(packs, unused);
        tile.details.clear();
        tile.details.resize(packs, blank);
        tile.specials.clear();

        for home in 0..tile.pairs.len() {
            let owner = tile.first + home;
            let body = &self.bodies[owner];
            let memories = self.memories_of(owner);
            for index in tile.pairs.range(home) {
                let pair = tile.pairs.items[index];
                let (pack, lane) = split(pair.row);
                let (pack, detail) = (&mut tile.packs[pack], &mut tile.details[pack]);
                pack.owner[lane] = home as u32;
                pack.other[lane] = slots[index].min(still);

                let other = self.bodies.get(pair.other as usize);
                let mut material = other.map_or(0, |other| other.material);
                if let Some(source) = self.source(body.id, pair.key) {
                    let (owner, other) = (owner as u32, pair.other);
                    tile.specials.push(Special {
                        owner,
                        other,
                        row: pair.row,
                        source,
                    });
                    match source {
                        Source::Face(face) => material = self.faces[face].material,
                        Source::Supplied(n) if other == NONE => {
                            material = self.supplied[n].material
                        }
                        Source::Supplied(_) => {}
                    }
                } else if let Some(other) = other {
                    detail.offset.set(lane, body.position - other.position);
                    detail.touch[lane] = T::from_f64(body.radius + other.radius);
                }
                let radius = other.map_or(body.radius, |other| other.radius.min(body.radius));
                let [ours, theirs] = [body.material, material].map(|m| self.surfaces[m as usize]);
                detail.on_wall[lane] = T::from(u8::from(other.is_none()));
                detail.radius[lane] = T::from_f64(radius);
                detail.friction[lane] = T::from_f64(ours.friction.min(theirs.friction));
                detail.restitution[lane] = T::from_f64(ours.restitution.min(theirs.restitution));

                if let Some((memory, sign)) = self.recall(memories, body.id, &pair) {
                    pack.impulse.set(lane, sign * memory.impulse);
                    pack.normal.set(lane, sign * memory.normal);
                    detail.rebound[lane] = T::from_f64(memory.rebound);
                }
            }
        }
    }

    /// Where a contact's geometry comes from, unless from two spheres.
    fn source(&self, owner_id: u32, key: u32) -> Option<Source> {
        match key {
            ..FACE_KEY => None,
            FACE_KEY..SUPPLIED_KEY => Some(Source::Face((key - FACE_KEY) as usize)),
            SUPPLIED_KEY.. => Some(Source::Supplied(
                self.first_supplied(owner_id) + (key - SUPPLIED_KEY) as usize,
            )),
        }
    }

    fn memories_of(&self, grain: usize) -> &[Memory] {
        let (former, size) = (self.former[grain] as usize, self.schedule.tile_grains());
        let memories = &self.memories[former >> size.trailing_zeros()];
        // Before the first search there are no lists.
        if memories.len() == 0 {
            &[]
        } else {
            memories.get(former & (size - 1))
        }
    }

    /// A pair's history, and −1 if the other grain owned it then.
    fn recall<'a>(&'a self, own: &'a [Memory], id: u32, pair: &Pair) -> Option<(&'a Memory, f64)> {
        if let Some(memory) = own.iter().find(|memory| memory.key == pair.key) {
            return Some((memory, 1.0));
        }
        let theirs = (pair.key < FACE_KEY).then(|| self.memories_of(pair.other as usize))?;
        theirs
            .iter()
            .find(|memory| memory.key == id)
            .map(|memory| (memory, -1.0))
    }

    /// Lists each grain's copies in the order of the tiles.
    fn list_copies(&mut self) {
        let copies_in = |number: usize| {
            let tile = &self.tiles[number];
            let homes = (tile.first..)
                .zip(&tile.used)
                .map(|(grain, &used)| used.then_some(grain));
            let ghosts = tile.ghosts.iter().map(|&ghost| Some(ghost as usize));
            homes
                .chain(ghosts)
                .enumerate()
                .filter_map(|(slot, grain)| Some((grain?, slot as u32)))
        };
        let starts = &mut self.copies.starts;
        starts.clear();
        starts.resize(self.bodies.len() + 1, 0);
        for tile in 0..self.tiles.len() {
            copies_in(tile).for_each(|(grain, _)| starts[grain] += 1);
        }
        let mut end = 0;
        for start in starts.iter_mut() {
            end += *start;
            *start = end;
        }
        self.copies.items.resize(end as usize, [0; 2]);
        for tile in (0..self.tiles.len()).rev() {
            copies_in(tile).for_each(|(grain, slot)| {
                starts[grain] -= 1;
                self.copies.items[starts[grain] as usize] = [tile as u32, slot];
            });
        }
    }
}

/// Gives each pair the lowest colour that both its grains have free, and counts each colour.
/// The last count is of pairs that found none.
fn colour<T>(tile: &mut Tile<T>, schedule: Schedule) -> [u32; COLOURS as usize + 1] {
    let (size, homes) = (schedule.tile_grains(), tile.pairs.len());
    // Ghosts share masks by their index, which can only cost a colour, never a conflict.
    let mut taken = vec![0u32; 4 * size];
    let ghost_masks = 3 * size as u32;
    let mut counts = [0; COLOURS as usize + 1];
    let mut paint = |home: usize, pair: &mut Pair| {
        let other = match (pair.other as usize).wrapping_sub(tile.first) {
            _ if pair.other == NONE => home,
            inside if inside < size => inside,
            _ => size + (pair.other % ghost_masks) as usize,
        };
        pair.colour = (taken[home] | taken[other]).trailing_ones();
        let bit = 1u32.checked_shl(pair.colour).unwrap_or(0);
        taken[home] |= bit;
        taken[other] |= bit;
        counts[pair.colour as usize] += 1;
    };
    let pairs = &mut tile.pairs;
    match schedule {
        Schedule::Cpu => {
            for home in 0..homes {
                pairs
                    .range(home)
                    .for_each(|index| paint(home, &mut pairs.items[index]));
            }
        }
        // The order whose result the GPU's parallel rounds give.
        Schedule::Gpu => {
            let ranks = (0..homes)
                .map(|home| pairs.range(home).len())
                .max()
                .unwrap_or(0);
            for rank in 0..ranks {
                let turns = (0..=u8::MAX).map(|turn| usize::from(turn.reverse_bits()));
                for home in turns.filter(|&home| home < homes) {
                    if let Some(index) = pairs.range(home).nth(rank) {
                        paint(home, &mut pairs.items[index]);
                    }
                }
            }
        }
    }
    // A pair without a colour has a grain with all colours, but its other may have none.
    tile.used.clear();
    tile.used
        .extend((0..homes).map(|home| taken[home] != 0 || !pairs.range(home).is_empty()));
    for pair in pairs.items.iter().filter(|pair| pair.colour == COLOURS) {
        if let Some(used) = tile
            .used
            .get_mut((pair.other as usize).wrapping_sub(tile.first))
        {
            *used = true;
        }
    }
    counts
}

/// Lays the colours out in whole packs, and returns how many. A pair without a colour gets a
/// pack to itself.
fn assign_rows<T>(tile: &mut Tile<T>, counts: [u32; COLOURS as usize + 1]) -> usize {
    let stride = |colour: u32| if colour == COLOURS { LANES as u32 } else { 1 };
    let mut next = counts;
    let mut rows = 0;
    for (colour, next) in (0..).zip(&mut next) {
        let length = (*next * stride(colour)).next_multiple_of(LANES as u32);
        *next = rows;
        rows += length;
    }
    for pair in &mut tile.pairs.items {
        pair.row = next[pair.colour as usize];
        next[pair.colour as usize] += stride(pair.colour);
    }
    rows as usize / LANES
}

/// Lists the tile's ghosts, and returns the slot of each pair's other grain, or `NONE`.
fn number_ghosts<T>(tile: &mut Tile<T>) -> Vec<u32> {
    let (first, homes) = (tile.first as u32, tile.pairs.len() as u32);
    let is_ghost = |pair: &Pair| pair.other != NONE && pair.other.wrapping_sub(first) >= homes;
    // An open-addressed set of positions in `ghosts`, at most half full.
    let foreign = tile
        .pairs
        .items
        .iter()
        .filter(|pair| is_ghost(pair))
        .count();
    let mut table = vec![NONE; (2 * foreign).next_power_of_two()];
    let wrap = table.len() - 1;
    tile.ghosts.clear();
    let slot = |pair: &Pair| {
        if !is_ghost(pair) {
            return if pair.other == NONE {
                NONE
            } else {
                pair.other - first
            };
        }
        let mut probe = (pair.other.wrapping_mul(0x9e37_79b9) >> 12) as usize & wrap;
        while table[probe] != NONE && tile.ghosts[table[probe] as usize] != pair.other {
            probe = (probe + 1) & wrap;
        }
        if table[probe] == NONE {
            table[probe] = tile.ghosts.len() as u32;
            tile.ghosts.push(pair.other);
        }
        homes + table[probe]
    };
    tile.pairs.items.iter().map(slot).collect()
}
