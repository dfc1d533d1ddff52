//! Lists, for each grain, the pairs that it owns: grains within both envelopes, the contacts supplied
//! for it, and those with walls.
//!
//! The grain on the finer level owns a pair, or on one level the earlier, so that a large grain
//! never has to search among many small ones. The grains of a block of 2 × 2 × 2 cells share one
//! list of neighbours, which each then tests eight at a time.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::DVec3;
use granum_base::{Cell, NONE, Result};
use granum_engine::params::MAX_OWNED_PAIRS;
use granum_engine::{SUPPLIED_KEY, WALL_KEY, crowded};
use granum_geometry::{Path, WallContact, WallContacts};
use rayon::prelude::*;

use crate::build_contacts::free_motion;
use crate::control::Attempt;
use crate::grid::{Place, Role};
use crate::lanes::{LANES, Real, Vectors, Wide3, load, splat};
use crate::lists::fit;
use crate::step::Simulation;
use crate::tile::{Footing, Pair, Source, Special, Tile};

/// Eight grains near a block.
#[derive(Clone, Copy, Default)]
struct Neighbours<T> {
    /// From the block's first grain.
    center: Vectors<T>,
    reach: [T; LANES],
    /// The block's grains before this many may own a pair with it.
    later_than: [T; LANES],
    index: [u32; LANES],
}

/// What is near the block in hand. The lists only grow, and the counts say how much of them holds.
#[derive(Default)]
struct Vicinity<T> {
    indices: Vec<u32>,
    neighbours: Vec<Neighbours<T>>,
    count: usize,
    walls: Vec<usize>,
    touches: WallContacts,
}

impl<T: Real> Simulation<T> {
    pub fn find_pairs(&mut self, attempt: &Attempt) -> Result<()> {
        let mut tiles = std::mem::take(&mut self.tiles);
        let found = (tiles.par_iter_mut()).try_for_each(
            |tile| dispatch!(self.level, simd => self.list_pairs(simd, tile, attempt)),
        );
        self.tiles = tiles;
        found
    }

    #[inline(always)]
    fn list_pairs<S: Simd>(&self, simd: S, tile: &mut Tile<T>, attempt: &Attempt) -> Result<()> {
        tile.pairs.clear();
        tile.specials.clear();
        tile.footings.clear();
        let (mut vicinity, mut first, cell) =
            (Vicinity::default(), tile.first, self.surroundings.cell());
        let places =
            &self.places[first..(first + self.schedule.tile_grains()).min(self.places.len())];
        let (center, radius) = sphere_around(places, bounds_of(places));
        // The guard traces grains up to half a cell beyond their envelopes.
        let radius = radius + f64::from(self.grid.size(0));
        tile.near_walls.clear();
        tile.near_walls
            .extend(self.surroundings.near(center, radius));
        for block in places.chunk_by(|a, b| (a.level == b.level) & (a.cell / 2 == b.cell / 2)) {
            let bounds = bounds_of(block);
            self.survey(block, bounds, first, &cell, &mut vicinity);
            self.survey_walls(
                sphere_around(block, bounds),
                &tile.near_walls,
                &mut vicinity,
            );
            for (rank, place) in block.iter().enumerate() {
                let before = tile.pairs.items.len();
                self.list_grains(
                    simd,
                    (place, rank, block[0].center),
                    &vicinity,
                    &cell,
                    &mut tile.pairs.items,
                );
                if tile.pairs.items.len() - before > MAX_OWNED_PAIRS as usize {
                    return Err(crowded());
                }
                if !self.supplied.is_empty() {
                    self.list_supplied(first + rank, tile);
                }
                let mut footing = Footing::Exact;
                if !vicinity.walls.is_empty() && place.role == Role::Own {
                    footing = self.list_walls(first + rank, &mut vicinity, tile, attempt);
                }
                tile.footings.push(footing);
                tile.pairs.close();
            }
            first += block.len();
        }
        let (pairs, specials) = (tile.pairs.items.len(), tile.specials.len());
        fit(&mut tile.pairs.items, pairs);
        fit(&mut tile.specials, specials);
        Ok(())
    }

    /// Finds the grains near a block, whose first has the index `first`.
    fn survey(
        &self,
        block: &[Place],
        bounds: [DVec3; 2],
        first: usize,
        cell: &Cell,
        vicinity: &mut Vicinity<T>,
    ) {
        vicinity.count = 0;
        let own_level = u32::from(block[0].level);
        for level in own_level..=self.grid.top_level {
            for shift in self.grid.images(bounds, level, cell) {
                let (earliest, mut count) = (
                    if level == own_level {
                        first as u32 + 1
                    } else {
                        0
                    },
                    0,
                );
                self.grid
                    .visit(bounds.map(|corner| corner + shift), level, |grains| {
                        append(
                            &mut vicinity.indices,
                            &mut count,
                            grains.start.max(earliest)..grains.end,
                        );
                    });
                let packs = (vicinity.count + count) / LANES + 1;
                vicinity
                    .neighbours
                    .resize(packs.max(vicinity.neighbours.len()), Neighbours::default());
                for &index in &vicinity.indices[..count] {
                    let near = &self.places[index as usize];
                    let (pack, lane) = (
                        &mut vicinity.neighbours[vicinity.count / LANES],
                        vicinity.count % LANES,
                    );
                    pack.center
                        .set(lane, near.center - (block[0].center + shift));
                    pack.reach[lane] = T::from_f64(near.reach);
                    pack.later_than[lane] = T::from_f64(
                        if level == own_level {
                            index - first as u32
                        } else {
                            NONE
                        }
                        .into(),
                    );
                    pack.index[lane] = index;
                    vicinity.count += usize::from(u32::from(near.level) == level);
                }
            }
        }
    }

    /// Finds those of `walls` that may reach into a sphere.
    fn survey_walls(
        &self,
        (center, radius): (DVec3, f64),
        walls: &[usize],
        vicinity: &mut Vicinity<T>,
    ) {
        let near = walls.iter().filter(|&&wall| {
            let (geometry, frame) = self.surroundings.wall(wall);
            geometry.may_reach(
                frame.local(center),
                radius + frame.travel_within(center, radius),
            )
        });
        vicinity.walls.clear();
        vicinity.walls.extend(near);
    }

    /// Lists the grains that are in reach of the block's grain of this `rank`.
    #[inline(always)]
    fn list_grains<S: Simd>(
        &self,
        simd: S,
        (place, rank, origin): (&Place, usize, DVec3),
        vicinity: &Vicinity<T>,
        cell: &Cell,
        pairs: &mut Vec<Pair>,
    ) {
        let center = Wide3::<S, T>::splat(simd, place.center - origin);
        let (reach, rank) = (
            splat::<S, T>(simd, place.reach),
            splat::<S, T>(simd, rank as f64),
        );
        let mut left = vicinity.count;
        for packs in vicinity.neighbours[..left.div_ceil(LANES)].chunks(64 / LANES) {
            let mut hits = 0;
            for (number, pack) in packs.iter().enumerate() {
                let (offset, reach) = (
                    pack.center.load(simd) - center,
                    load(simd, &pack.reach) + reach,
                );
                let near = offset.dot(offset).simd_lt(reach * reach)
                    & load(simd, &pack.later_than).simd_gt(rank);
                hits |= near.to_bitmask() << (LANES * number);
            }
            hits &= u64::MAX >> 64usize.saturating_sub(left);
            left = left.saturating_sub(64);
            while hits != 0 {
                let hit = hits.trailing_zeros() as usize;
                hits &= hits - 1;
                let (pack, lane) = (&packs[hit / LANES], hit % LANES);
                let near = &self.places[pack.index[lane] as usize];
                // In a narrow cell two images can be in reach, and only the nearer counts.
                let farther = || {
                    let offset = place.center - origin - pack.center.get(lane);
                    cell.shortest(place.center - near.center)
                        .distance_squared(offset)
                        > 1.0
                };
                let is_one_grain = (place.id ^ near.id) < self.clumps.stride;
                if !(is_one_grain
                    || (place.fixed && near.fixed)
                    || (place.role == Role::Ghost && near.role == Role::Ghost)
                    || (cell.periodic.any() && farther()))
                {
                    pairs.push(Pair {
                        other: pack.index[lane],
                        key: near.id,
                        row: 0,
                    });
                }
            }
        }
    }

    fn list_walls(
        &self,
        owner: usize,
        vicinity: &mut Vicinity<T>,
        tile: &mut Tile<T>,
        attempt: &Attempt,
    ) -> Footing {
        let sphere = &self.spheres[owner];
        let velocity = match attempt.widening {
            true => self.motions[self.former[owner] as usize].velocity(),
            false => free_motion(sphere, attempt).0,
        };
        let mut footing = Footing::Exact;
        for &wall in &vicinity.walls {
            let (geometry, frame) = self.surroundings.wall(wall);
            if sphere.inverse_mass == 0.0 && frame.body.is_none() {
                continue;
            }
            let start = frame.local(sphere.position);
            let path = Path {
                start,
                travel: frame.local_after(
                    sphere.position,
                    attempt.step * velocity,
                    frame.expected_speed,
                ) - start,
                radius: sphere.radius,
                skin: self.places[owner].reach - sphere.radius
                    + frame.travel_within(sphere.position, 0.0),
                tolerance: self.params.wall_tolerance(),
            };
            geometry.touches(&path, &mut vicinity.touches);
            for touch in vicinity.touches.as_slice() {
                let source = Source::WallContact(WallContact {
                    normal: frame.rotation * touch.normal,
                    ..*touch
                });
                tile.add_special(owner, [NONE, wall as u32], WALL_KEY + wall as u32, source);
                if !vicinity.touches.exact {
                    footing = footing.max(if vicinity.touches.complete {
                        Footing::Safe
                    } else {
                        Footing::Local
                    });
                }
            }
        }
        footing
    }

    /// A contact with a grain that has left is passed over.
    fn list_supplied(&self, owner: usize, tile: &mut Tile<T>) {
        let id = self.places[owner].id;
        let first = self.supplied.partition_point(|contact| contact.grain < id);
        for (rank, contact) in self.supplied[first..]
            .iter()
            .take_while(|contact| contact.grain == id)
            .enumerate()
        {
            let other = self.index_of.get(contact.other);
            if other != NONE || contact.other == NONE {
                tile.add_special(
                    owner,
                    [other, contact.wall],
                    SUPPLIED_KEY + rank as u32,
                    Source::Supplied(first + rank),
                );
            }
        }
    }
}

impl<T> Tile<T> {
    fn add_special(&mut self, owner: usize, [other, wall]: [u32; 2], key: u32, source: Source) {
        self.specials.push(Special {
            owner: owner as u32,
            other,
            wall,
            row: self.pairs.items.len() as u32,
            source,
        });
        self.pairs.items.push(Pair { other, key, row: 0 });
    }
}

/// The lowest and highest corner of these grains' envelopes.
fn bounds_of(places: &[Place]) -> [DVec3; 2] {
    places
        .iter()
        .fold([DVec3::MAX, DVec3::MIN], |[low, high], place| {
            [
                low.min(place.center - place.reach),
                high.max(place.center + place.reach),
            ]
        })
}

/// The centre and radius of a sphere around them.
fn sphere_around(places: &[Place], [low, high]: [DVec3; 2]) -> (DVec3, f64) {
    let center = (low + high) / 2.0;
    let reaches = places
        .iter()
        .map(|place| place.center.distance(center) + place.reach);
    (center, reaches.fold(0.0, f64::max))
}

/// Appends a range four at a time, so that the length of a short one decides no branch.
#[inline(always)]
fn append(list: &mut Vec<u32>, count: &mut usize, Range { mut start, end }: Range<u32>) {
    loop {
        if list.len() < *count + 4 {
            list.resize(2 * *count + 256, 0);
        }
        list[*count..][..4].copy_from_slice(&[start, start + 1, start + 2, start + 3]);
        *count += end.saturating_sub(start).min(4) as usize;
        start += 4;
        if start >= end {
            return;
        }
    }
}
