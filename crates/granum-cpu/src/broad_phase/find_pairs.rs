//! The stage `find_pairs`: lists the pairs that each grain owns. Those are the grains within both
//! skins, the contacts supplied for it, and its contacts with walls.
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
use granum_engine::{SUPPLIED_KEY, SuppliedContact, WALL_KEY, crowded};
use granum_geometry::{Path, WallContact, WallContacts};
use rayon::prelude::*;

use super::grid::Grid;
use crate::contacts::{Contacts, TileHistory};
use crate::control::Attempt;
use crate::grains::{Grains, Proxy, Role, free_motion};
use crate::lanes::{LANES, Real, Vectors, Wide3, load, splat};
use crate::lists::fit;
use crate::machines::{Machines, Walls};
use crate::rows::{GrainMotion, Pair, PlanarContact, PlanarSource, WallCoverage};
use crate::setup::Setup;
use crate::tile::Tile;

/// Collective. The contacts of the old pairs first go into the history, for `tile_contacts`.
pub fn find_pairs<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    machines: &Machines,
    grains: &Grains,
    grid: &Grid,
    contacts: &mut Contacts<T>,
) -> Result<()> {
    let (tiles, histories) = (&mut contacts.tiles, &mut contacts.histories);
    histories.resize_with(tiles.len(), TileHistory::default);
    (tiles.par_iter().zip(histories)).for_each(|(tile, history)| history.keep(tile));

    let size = setup.tile_size();
    let search = PairSearch {
        setup,
        attempt,
        grains,
        grid,
        walls: &machines.walls,
        supplied: &contacts.supplied,
        solved: &contacts.motions.solved,
    };
    tiles.resize_with(grains.proxies.len().div_ceil(size), Tile::default);
    let found = (tiles.par_iter_mut().enumerate()).try_for_each(|(number, tile)| {
        tile.first = number * size;
        dispatch!(setup.level, simd => search.list_pairs(simd, tile))
    });
    setup.ranks.agree(found)
}

/// What the search reads.
struct PairSearch<'a, T> {
    setup: &'a Setup,
    attempt: &'a Attempt,
    grains: &'a Grains,
    grid: &'a Grid,
    walls: &'a Walls,
    supplied: &'a [SuppliedContact],
    /// The motions of the last solve, in the order before the sort.
    solved: &'a [GrainMotion<T>],
}

/// Eight grains near a block.
#[derive(Clone, Copy, Default)]
struct Neighbours<T> {
    /// Their centres, from that of the block's first grain.
    center: Vectors<T>,
    reach: [T; LANES],
    /// Only the block's grains whose rank is below this may own a pair with it.
    later_than: [T; LANES],
    index: [u32; LANES],
}

/// What is near the current block. The lists only grow, and the counts say how much of them holds.
#[derive(Default)]
struct Neighbourhood<T> {
    indices: Vec<u32>,
    neighbours: Vec<Neighbours<T>>,
    count: usize,
    walls: Vec<usize>,
    wall_contacts: WallContacts,
}

impl<T: Real> PairSearch<'_, T> {
    #[inline(always)]
    fn list_pairs<S: Simd>(&self, simd: S, tile: &mut Tile<T>) -> Result<()> {
        tile.pairs.clear();
        tile.planar_contacts.clear();
        tile.coverages.clear();
        let (mut nearby, mut first, cell) =
            (Neighbourhood::default(), tile.first, self.walls.cell());
        let rest = &self.grains.proxies[first..];
        let proxies = &rest[..self.setup.tile_size().min(rest.len())];
        let (center, radius) = sphere_around(proxies, bounds_of(proxies));
        // The guard traces grains up to half a cell beyond their skins.
        let radius = radius + f64::from(self.grid.size(0));
        tile.near_walls.clear();
        tile.near_walls.extend(self.walls.near(center, radius));
        for block in proxies.chunk_by(|a, b| (a.level == b.level) & (a.cell / 2 == b.cell / 2)) {
            let bounds = bounds_of(block);
            self.find_near_grains(block, bounds, first, &cell, &mut nearby);
            self.find_near_walls(sphere_around(block, bounds), &tile.near_walls, &mut nearby);
            for (rank, proxy) in block.iter().enumerate() {
                let before = tile.pairs.items.len();
                let (grain, pairs) = ((proxy, rank, block[0].center), &mut tile.pairs.items);
                self.list_grains(simd, grain, &nearby, &cell, pairs);
                if tile.pairs.items.len() - before > MAX_OWNED_PAIRS as usize {
                    return Err(crowded());
                }
                if !self.supplied.is_empty() {
                    self.list_supplied(first + rank, tile);
                }
                let mut coverage = WallCoverage::Exact;
                if !nearby.walls.is_empty() && proxy.role == Role::Own {
                    coverage = self.list_walls(first + rank, &mut nearby, tile);
                }
                tile.coverages.push(coverage);
                tile.pairs.close();
            }
            first += block.len();
        }
        let (pairs, planar_contacts) = (tile.pairs.items.len(), tile.planar_contacts.len());
        fit(&mut tile.pairs.items, pairs);
        fit(&mut tile.planar_contacts, planar_contacts);
        Ok(())
    }

    /// Finds the grains near a block, whose first has the index `first`.
    fn find_near_grains(
        &self,
        block: &[Proxy],
        bounds: [DVec3; 2],
        first: usize,
        cell: &Cell,
        nearby: &mut Neighbourhood<T>,
    ) {
        nearby.count = 0;
        let own_level = u32::from(block[0].level);
        for level in own_level..=self.grid.top_level {
            // On its own level a block looks only at later grains, so that each pair is found once.
            let is_own = level == own_level;
            let earliest = if is_own { first as u32 + 1 } else { 0 };
            for shift in self.grid.images(bounds, level, cell) {
                let (shifted, mut count) = (bounds.map(|corner| corner + shift), 0);
                self.grid.visit(shifted, level, |grains| {
                    let later = grains.start.max(earliest)..grains.end;
                    append(&mut nearby.indices, &mut count, later);
                });
                let packs = ((nearby.count + count) / LANES + 1).max(nearby.neighbours.len());
                nearby.neighbours.resize(packs, Neighbours::default());
                for &index in &nearby.indices[..count] {
                    let near = &self.grains.proxies[index as usize];
                    let pack = &mut nearby.neighbours[nearby.count / LANES];
                    let lane = nearby.count % LANES;
                    let later_than = if is_own { index - first as u32 } else { NONE };
                    (pack.center).set(lane, near.center - (block[0].center + shift));
                    pack.reach[lane] = T::from_f64(near.reach);
                    pack.later_than[lane] = T::from_f64(later_than.into());
                    pack.index[lane] = index;
                    nearby.count += usize::from(u32::from(near.level) == level);
                }
            }
        }
    }

    /// Finds those of `walls` that may reach into a sphere.
    fn find_near_walls(
        &self,
        (center, radius): (DVec3, f64),
        walls: &[usize],
        nearby: &mut Neighbourhood<T>,
    ) {
        let near = walls.iter().filter(|&&wall| {
            let (geometry, frame) = self.walls.wall(wall);
            let reach = radius + frame.travel_within(center, radius);
            geometry.may_reach(frame.local(center), reach)
        });
        nearby.walls.clear();
        nearby.walls.extend(near);
    }

    /// Lists the grains that are in reach of the block's grain of this `rank`.
    #[inline(always)]
    fn list_grains<S: Simd>(
        &self,
        simd: S,
        (proxy, rank, origin): (&Proxy, usize, DVec3),
        nearby: &Neighbourhood<T>,
        cell: &Cell,
        pairs: &mut Vec<Pair>,
    ) {
        let center = Wide3::<S, T>::splat(simd, proxy.center - origin);
        let reach = splat::<S, T>(simd, proxy.reach);
        let rank = splat::<S, T>(simd, rank as f64);
        let mut left = nearby.count;
        for packs in nearby.neighbours[..left.div_ceil(LANES)].chunks(64 / LANES) {
            let mut hits = 0;
            for (number, pack) in packs.iter().enumerate() {
                let offset = pack.center.load(simd) - center;
                let reach = load(simd, &pack.reach) + reach;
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
                let near = &self.grains.proxies[pack.index[lane] as usize];
                // In a narrow cell two images can be in reach, and only the nearer counts.
                let farther = || {
                    let offset = proxy.center - origin - pack.center.get(lane);
                    let nearest = cell.shortest(proxy.center - near.center);
                    nearest.distance_squared(offset) > 1.0
                };
                let is_one_grain = (proxy.id ^ near.id) < self.grains.stride;
                if !(is_one_grain
                    || (proxy.fixed && near.fixed)
                    || (proxy.role == Role::Ghost && near.role == Role::Ghost)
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
        nearby: &mut Neighbourhood<T>,
        tile: &mut Tile<T>,
    ) -> WallCoverage {
        let sphere = &self.grains.spheres[owner];
        let velocity = match self.attempt.widening {
            true => self.solved[self.grains.former[owner] as usize].velocity(),
            false => free_motion(sphere, self.attempt).0,
        };
        let mut coverage = WallCoverage::Exact;
        for &wall in &nearby.walls {
            let (geometry, frame) = self.walls.wall(wall);
            if sphere.inverse_mass == 0.0 && frame.body.is_none() {
                continue;
            }
            let start = frame.local(sphere.position);
            let (travel, speed) = (self.attempt.step * velocity, frame.piston.expected_speed);
            let path = Path {
                start,
                travel: frame.local_after(sphere.position, travel, speed) - start,
                radius: sphere.radius,
                skin: self.grains.proxies[owner].reach - sphere.radius
                    + frame.travel_within(sphere.position, 0.0),
                tolerance: self.setup.params.wall_tolerance(),
            };
            geometry.touches(&path, &mut nearby.wall_contacts);
            let of_wall = match (nearby.wall_contacts.exact, nearby.wall_contacts.complete) {
                (true, _) => WallCoverage::Exact,
                (false, true) => WallCoverage::Safe,
                (false, false) => WallCoverage::Local,
            };
            for contact in nearby.wall_contacts.as_slice() {
                let source = PlanarSource::Wall(WallContact {
                    normal: frame.rotation * contact.normal,
                    ..*contact
                });
                let wall = wall as u32;
                add_planar(tile, owner, [NONE, wall], WALL_KEY + wall, source);
                coverage = coverage.max(of_wall);
            }
        }
        coverage
    }

    /// A contact with a grain that has left is passed over.
    fn list_supplied(&self, owner: usize, tile: &mut Tile<T>) {
        let id = self.grains.proxies[owner].id;
        let first = self.supplied.partition_point(|contact| contact.grain < id);
        let own = (self.supplied[first..].iter()).take_while(|contact| contact.grain == id);
        for (rank, contact) in own.enumerate() {
            let other = self.grains.index_of.get(contact.other);
            if other != NONE || contact.other == NONE {
                let key = SUPPLIED_KEY + rank as u32;
                let source = PlanarSource::Supplied(first + rank);
                add_planar(tile, owner, [other, contact.wall], key, source);
            }
        }
    }
}

fn add_planar<T>(
    tile: &mut Tile<T>,
    owner: usize,
    [other, wall]: [u32; 2],
    key: u32,
    source: PlanarSource,
) {
    tile.planar_contacts.push(PlanarContact {
        owner: owner as u32,
        other,
        wall,
        row: tile.pairs.items.len() as u32,
        source,
    });
    tile.pairs.items.push(Pair { other, key, row: 0 });
}

/// The lowest and highest corner of these grains' skins.
fn bounds_of(proxies: &[Proxy]) -> [DVec3; 2] {
    let include = |[low, high]: [DVec3; 2], &Proxy { center, reach, .. }: &Proxy| {
        [low.min(center - reach), high.max(center + reach)]
    };
    proxies.iter().fold([DVec3::MAX, DVec3::MIN], include)
}

/// The centre and radius of a sphere around them.
fn sphere_around(proxies: &[Proxy], [low, high]: [DVec3; 2]) -> (DVec3, f64) {
    let center = (low + high) / 2.0;
    let reach = |proxy: &Proxy| proxy.center.distance(center) + proxy.reach;
    (center, proxies.iter().map(reach).fold(0.0, f64::max))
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
