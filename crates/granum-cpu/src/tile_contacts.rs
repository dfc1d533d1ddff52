//! Turns each tile's pairs into packs of contacts that share no grain, recalls their history, and
//! finds the copies of every grain.

use glam::DVec3;
use granum_base::NONE;
use granum_engine::params::{COLOURS, CRUSH_SHAPE, NOT_LANDED, UNLIMITED};
use granum_engine::{Sphere, Surface, WALL_KEY};
use rayon::prelude::*;

use crate::contact_law::Law;
use crate::lanes::{LANES, Real};
use crate::lists::refill;
use crate::memory::History;
use crate::step::{Schedule, Simulation};
use crate::sweep::RUN;
use crate::tile::{Detail, Pack, Pair, Share, Source, Tile, split};

/// What a tile's contacts need to know of one grain.
struct Member<'a, T> {
    position: DVec3,
    radius: f64,
    id: u32,
    material: u32,
    falls: bool,
    in_free_clump: bool,
    history: History<'a, T>,
}

impl<T: Real> Simulation<T> {
    pub fn tile_contacts(&mut self) {
        let mut tiles = std::mem::take(&mut self.tiles);
        tiles.par_iter_mut().for_each(|tile| {
            let counts = colour(tile, self.schedule);
            let packs = assign_rows(tile, counts);
            let slots = number_ghosts(tile);
            self.blank_packs(tile, packs);
            let members = self.members(tile);
            self.fill_packs(tile, &slots, &members);
            self.fill_specials(tile, &slots, &members);
        });
        self.tiles = tiles;
        self.list_copies();
    }

    fn blank_packs(&self, tile: &mut Tile<T>, packs: usize) {
        let still = [(tile.pairs.len() + tile.ghosts.len()) as u32; LANES];
        let (radius, rebound) = ([T::from_f64(1.0); LANES], [T::from_f64(NOT_LANDED); LANES]);
        refill(
            &mut tile.packs,
            packs,
            Pack {
                owner: still,
                other: still,
                ..Pack::default()
            },
        );
        refill(
            &mut tile.details,
            packs,
            Detail {
                radius,
                rebound,
                ..Detail::default()
            },
        );
        let packs_if = |needed| if needed { packs } else { 0 };
        let has_laws = (self.params).has_contact_laws(self.surroundings.boundaries.is_driven);
        refill(&mut tile.laws, packs_if(has_laws), Law::unlimited());
        tile.impacts.clear();
        refill(
            &mut tile.adhesions,
            packs_if(self.has_adhesion),
            Default::default(),
        );
        refill(
            &mut tile.turnings,
            packs_if(self.has_turning),
            Default::default(),
        );
        refill(
            &mut tile.drifts,
            packs_if(self.surroundings.drifts()),
            Default::default(),
        );
    }

    /// The tile's grains by slot. Fetching them in one go spares each pair a miss in the cache.
    fn members(&self, tile: &Tile<T>) -> Vec<Member<'_, T>> {
        let members = tile.grains().map(|grain| {
            let Sphere {
                position,
                radius,
                id,
                material,
                inverse_mass,
                template,
                ..
            } = self.spheres[grain];
            Member {
                position,
                radius,
                id,
                material,
                falls: inverse_mass > 0.0,
                in_free_clump: template != NONE && inverse_mass > 0.0,
                history: self.history_of(grain),
            }
        });
        members.collect()
    }

    fn fill_packs(&self, tile: &mut Tile<T>, slots: &[u32], members: &[Member<'_, T>]) {
        let cell = self.surroundings.cell();
        for (home, owner) in members[..tile.pairs.len()].iter().enumerate() {
            for index in tile.pairs.range(home) {
                let pair = tile.pairs.items[index];
                let (pack, lane) = split(pair.row);
                tile.packs[pack].owner[lane] = home as u32;
                tile.packs[pack].other[lane] = slots[index].min(members.len() as u32);
                if pair.key < WALL_KEY {
                    let (other, detail) =
                        (&members[slots[index] as usize], &mut tile.details[pack]);
                    detail
                        .offset
                        .set(lane, cell.shortest(owner.position - other.position));
                    detail.touch[lane] = T::from_f64(owner.radius + other.radius);
                    self.set_surface(tile, pair.row, (owner, Some(other)), other.material, true);
                    owner
                        .history
                        .recall_pair(other.id, &other.history, owner.id, tile, pair.row);
                }
            }
        }
    }

    fn fill_specials(&self, tile: &mut Tile<T>, slots: &[u32], members: &[Member<'_, T>]) {
        let mut specials = std::mem::take(&mut tile.specials);
        for own in specials.chunk_by(|a, b| a.owner == b.owner) {
            let owner = &members[own[0].owner as usize - tile.first];
            for special in own {
                let Pair { key, row, .. } = tile.pairs.items[special.row as usize];
                let other = members.get(slots[special.row as usize] as usize);
                let material = other.map_or_else(
                    || self.surroundings.walls[special.wall as usize].material,
                    |other| other.material,
                );
                let is_touch = matches!(special.source, Source::WallContact(_));
                let collides =
                    is_touch && !self.surroundings.frames[special.wall as usize].yields();
                self.set_surface(tile, row, (owner, other), material, collides);
                owner.history.recall_special(key, special, own, tile, row);
            }
        }
        for special in &mut specials {
            special.row = tile.pairs.items[special.row as usize].row;
        }
        for own in specials.chunk_by(|a, b| a.owner == b.owner) {
            tile.spread_nip(own, self.params.overlap_limit);
        }
        tile.specials = specials;
    }

    /// Sets what follows from the sizes and materials of a row's two bodies. `collides` says
    /// whether `resolve_impacts` knows the other's kind.
    #[inline(always)]
    fn set_surface(
        &self,
        tile: &mut Tile<T>,
        row: u32,
        (owner, other): (&Member<'_, T>, Option<&Member<'_, T>>),
        material: u32,
        collides: bool,
    ) {
        let (pack, lane) = split(row);
        let pair = [owner.material, material];
        let surface = &Surface::between(&self.surfaces, self.materials, pair, other.is_some());
        let detail = &mut tile.details[pack];
        detail.falling[lane] =
            T::from_f64(f64::from(owner.falls) - f64::from(other.is_some_and(|other| other.falls)));
        let radius = other.map_or(owner.radius, |other| other.radius.min(owner.radius));
        detail.radius[lane] = T::from_f64(radius);
        detail.friction[lane] = T::from_f64(surface.friction);
        detail.restitution[lane] = T::from_f64(surface.restitution);
        let has_clump = owner.in_free_clump || other.is_some_and(|other| other.in_free_clump);
        if self.params.has_impacts && (!collides || has_clump || surface.adheres()) {
            detail.solved_restitution[lane] = detail.restitution[lane];
        }
        if let Some(law) = tile.laws.get_mut(pack).filter(|_| surface.crushes()) {
            let force = surface.crushing_strength * (2.0 * radius).powi(2) / CRUSH_SHAPE;
            law.crushing_force[lane] = T::from_f64(force.min(UNLIMITED));
        }
        if self.has_adhesion || self.has_turning {
            let curvatures = [
                1.0 / owner.radius,
                other.map_or(0.0, |other| 1.0 / other.radius),
            ];
            if let Some(adhesion) = tile.adhesions.get_mut(pack) {
                adhesion.force[lane] =
                    T::from_f64(surface.adhesion / (curvatures[0] + curvatures[1]));
            }
            if let Some(turning) = tile.turnings.get_mut(pack) {
                turning.set_surface(lane, curvatures, surface);
            }
        }
    }

    /// Tells each tile where the copies of its grains are, in the order of the tiles.
    fn list_copies(&mut self) {
        let size = self.schedule.tile_grains();
        self.tiles.iter_mut().for_each(|tile| tile.abroad.clear());
        for number in 0..self.tiles.len() {
            let (ghosts, homes) = (
                std::mem::take(&mut self.tiles[number].ghosts),
                self.tiles[number].pairs.len(),
            );
            for (&ghost, slot) in ghosts.iter().zip(homes as u32..) {
                let (tile, home) = (ghost >> size.trailing_zeros(), ghost & (size as u32 - 1));
                self.tiles[tile as usize]
                    .abroad
                    .push([home, number as u32, slot]);
            }
            self.tiles[number].ghosts = ghosts;
        }
        let one = T::from_f64(1.0);
        self.tiles.par_iter_mut().for_each(|tile| {
            for &[home, ..] in &tile.abroad {
                tile.shares[home as usize].copies += one;
            }
        });
        if self.ranks().are_several() {
            self.count_copies_abroad();
        }
        // A clump's member must follow the momentum of the sweeps even if nothing touches it.
        let untouched_at_home = T::from(u8::from(self.clumps.exist()));
        self.tiles.par_iter_mut().for_each(|tile| {
            for share in tile.shares.iter_mut().filter(|share| share.copies < one) {
                (share.copies, share.at_home) = (one, untouched_at_home);
            }
        });
    }
}

/// Gives each pair the lowest colour that both its grains have free, and counts each colour.
/// The last count is of pairs that found none.
fn colour<T: Real>(tile: &mut Tile<T>, schedule: Schedule) -> [u32; COLOURS as usize + 1] {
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
        pair.row = (taken[home] | taken[other]).trailing_ones();
        let bit = 1u32.checked_shl(pair.row).unwrap_or(0);
        taken[home] |= bit;
        taken[other] |= bit;
        counts[pair.row as usize] += 1;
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
    if counts[COLOURS as usize] > 0 {
        for home in 0..homes {
            for pair in pairs.get(home).iter().filter(|pair| pair.row == COLOURS) {
                let other = (pair.other as usize).wrapping_sub(tile.first);
                taken[home] |= 1;
                taken[if other < homes { other } else { home }] |= 1;
            }
        }
    }
    let at_home = taken[..homes]
        .iter()
        .map(|&colours| T::from(u8::from(colours != 0)));
    tile.shares.clear();
    tile.shares.extend(at_home.map(|at_home| Share {
        at_home,
        copies: at_home,
    }));
    counts
}

/// Lays the colours out in whole packs, and returns how many. A pair without a colour gets a
/// pack to itself.
fn assign_rows<T>(tile: &mut Tile<T>, counts: [u32; COLOURS as usize + 1]) -> usize {
    let lanes = LANES as u32;
    let stride = |colour: u32| if colour == COLOURS { lanes } else { 1 };
    let (mut next, mut packs) = (counts, 0);
    tile.runs.clear();
    tile.colour_ends.clear();
    for (colour, next) in (0..).zip(&mut next) {
        let end = packs + (*next * stride(colour)).div_ceil(lanes);
        *next = packs * lanes;
        tile.colour_ends.push(end);
        while packs < end {
            packs = end.min(packs + if colour == COLOURS { 1 } else { RUN as u32 });
            tile.runs.push(packs);
        }
    }
    for pair in &mut tile.pairs.items {
        let colour = pair.row;
        pair.row = next[colour as usize];
        next[colour as usize] += stride(colour);
    }
    packs as usize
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
