//! A simulation's part of a checkpoint: what either backend can take over, and its own arrays.

use glam::DVec3;
use granum_base::{NONE, POSITION_RANGE, Result, Stored, carried, stored};
use granum_engine::params::NOT_LANDED;
use granum_engine::{ContactMemory, Layout, Resumption, SolverHistory, State, WALL_KEY};

use crate::grid::{Place, Role};
use crate::impacts::Impact;
use crate::lanes::{LANES, Real, Vectors};
use crate::lists::Lists;
use crate::measure::Meters;
use crate::step::Simulation;
use crate::sweep::RUN;
use crate::tile::{Adhesion, Detail, Footing, Pack, Pair, Share, Source, Special, Tile, split};

/// That of the exact sections which the backend of this name writes.
pub fn layout(backend: &str) -> Layout {
    // These lay out the arrays, or give them their meaning.
    let sources = [
        include_str!("checkpoint.rs"),
        include_str!("contact_law.rs"),
        include_str!("control.rs"),
        include_str!("grid.rs"),
        include_str!("impacts.rs"),
        include_str!("indices.rs"),
        include_str!("machinery/joints.rs"),
        include_str!("machinery/mod.rs"),
        include_str!("pivoting/checkpoint.rs"),
        include_str!("sort_grains.rs"),
        include_str!("surroundings.rs"),
        include_str!("tile.rs"),
        include_str!("tile_contacts.rs"),
        include_str!("turning.rs"),
    ];
    Layout::new(backend, sources)
}

// The meters come from the portable state.
carried!(Simulation<T: Real> {
    values: supplied, spheres, has_gaps, index_of, places, tiles;
    parts: surroundings, machinery, control, traces;
    rebuilt: meters, halo, params, schedule, level, clumps, materials, surfaces, has_adhesion, has_turning, grid,
        former, memories, motions, predicted, flights, strain_rate, escapes, stored_load;
});

stored! {
    Tile<T> {
        first, pairs, specials, near_walls, footings, ghosts, shares, abroad, packs, colour_ends,
        runs, details, laws, adhesions, turnings, drifts, laws_act, impacts; grips, kept, copies,
        is_shared, deepest_traced
    }
    Pack<T> { owner, other, normal, bias, gain, slip_gain, friction, impulse, previous }
    Detail<T> {
        offset, touch, falling, radius, friction, restitution, solved_restitution, gap, lead, rise, rebound,
        next_rebound
    }
    Impact { impulse, torque, energy, wear }
    Adhesion<T> { force, impulse }
    Share<T> { at_home, copies }
    Vectors<T> { 0 }
    Lists<T> { starts, items }
    Pair { other, key, row }
    Special { owner, other, wall, row, source }
    Place { center, reach, id, fixed, role; cell, level }
}

impl Stored for Source {
    fn put(&self, out: &mut Vec<u8>) {
        match *self {
            Self::WallContact(touch) => (false, touch).put(out),
            Self::Supplied(number) => (true, number).put(out),
        }
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        match bool::get(input)? {
            false => Stored::get(input).map(Self::WallContact),
            true => Stored::get(input).map(Self::Supplied),
        }
    }
}

impl Stored for Footing {
    fn put(&self, out: &mut Vec<u8>) {
        (*self as u8).put(out);
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        let all = [Self::Exact, Self::Safe, Self::Local, Self::Nipped];
        all.get(usize::from(u8::get(input)?)).copied()
    }
}

impl Stored for Role {
    fn put(&self, out: &mut Vec<u8>) {
        (*self as u8).put(out);
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        let all = [Self::Own, Self::Ghost, Self::Gone];
        all.get(usize::from(u8::get(input)?)).copied()
    }
}

impl Meters {
    pub fn recall(&mut self, state: &State) {
        self.passed.clone_from(&state.passed);
        self.maps.clone_from(&state.maps);
    }
}

impl<T: Real> Simulation<T> {
    pub fn recollection(&self) -> SolverHistory {
        let mut contacts = Vec::new();
        for tile in &self.tiles {
            let stays = |home: &usize| {
                (self.places.get(tile.first + home)).is_none_or(|place| place.role != Role::Gone)
            };
            for home in (0..tile.pairs.len()).filter(stays) {
                let owner = self.spheres[tile.first + home].id;
                let memories = tile.pairs.get(home).iter().map(|pair| {
                    let (pack, lane) = split(pair.row);
                    ContactMemory {
                        owner,
                        key: pair.key,
                        normal: tile.packs[pack].normal.get(lane).as_vec3().into(),
                        impulse: tile.packs[pack].impulse.get(lane).as_vec3().into(),
                        torque: tile.torque(pair.row).as_vec3().into(),
                        rebound: tile.details[pack].rebound[lane].into() as f32,
                    }
                });
                contacts.extend(
                    memories
                        .filter(|m| m.impulse != [0.0; 3] || f64::from(m.rebound) != NOT_LANDED),
                );
            }
        }
        SolverHistory {
            contacts,
            joints: self.machinery.joint_memories(),
            step: self.control.pacing(),
            supplied: self.supplied.clone(),
        }
    }

    /// Takes over a checkpoint, from whose spheres and bodies it has just started.
    pub fn resume(&mut self, resumption: &Resumption<'_>) -> Result<()> {
        self.meters.recall(&resumption.state);
        let Some(exact) = resumption.exact else {
            let kept = &resumption.state.history;
            self.machinery.recall_joints(&kept.joints);
            self.control.recall(&kept.step);
            self.supplied.clone_from(&kept.supplied);
            self.recall_contacts(&kept.contacts);
            return Ok(());
        };
        resumption.carry(exact, self, |s| s.is_sound(resumption))?;
        // The places are in the order of their buckets, so this only fills the grid again.
        self.grid.plan(&self.places, self.params.radius);
        self.order_by_bucket();
        Ok(())
    }

    /// Makes tiles that hold only these memories, for the first search to find. They rise by owner,
    /// as the spheres do.
    pub fn recall_contacts(&mut self, mut contacts: &[ContactMemory]) {
        let size = self.schedule.tile_grains();
        let widen = |vector: [f32; 3]| DVec3::from(vector.map(f64::from));
        for (number, spheres) in self.spheres.chunks(size).enumerate() {
            let mut tile = Tile::<T> {
                first: number * size,
                ..Tile::default()
            };
            for sphere in spheres {
                while let Some((memory, rest)) =
                    (contacts.split_first()).filter(|(memory, _)| memory.owner == sphere.id)
                {
                    contacts = rest;
                    let (key, row) = (memory.key, tile.pairs.items.len() as u32);
                    let (pack, lane) = split(row);
                    tile.pairs.items.push(Pair {
                        other: NONE,
                        key,
                        row,
                    });
                    tile.packs.resize(pack + 1, Pack::default());
                    tile.details.resize(pack + 1, Detail::default());
                    tile.packs[pack].normal.set(lane, widen(memory.normal));
                    tile.packs[pack].impulse.set(lane, widen(memory.impulse));
                    tile.details[pack].rebound[lane] = T::from_f64(memory.rebound.into());
                    if self.has_turning {
                        tile.turnings.resize(pack + 1, Default::default());
                        tile.turnings[pack].torque.set(lane, widen(memory.torque));
                    }
                }
                tile.pairs.close();
            }
            self.tiles.push(tile);
        }
    }

    /// Whether every index that an exact section restored leads somewhere.
    fn is_sound(&self, resumption: &Resumption<'_>) -> bool {
        let (spheres, size) = (&self.spheres, self.schedule.tile_grains());
        let is_indexed = |(id, index): (u32, u32)| {
            (spheres.get(index as usize)).is_some_and(|sphere| sphere.id == id)
        };
        let is_placed = |(place, sphere): (&Place, &granum_engine::Sphere)| {
            place.id == sphere.id
                && place.role != Role::Ghost
                && place.center.abs().cmple(DVec3::splat(POSITION_RANGE)).all()
                && (0.0..POSITION_RANGE).contains(&place.reach)
        };
        let listed = self
            .tiles
            .iter()
            .map(|tile| tile.pairs.starts.len().saturating_sub(1));
        let listed: usize = listed.sum();
        let is_tiled = |(number, tile): (usize, &Tile<T>)| {
            tile.first == number * size
                && tile.pairs.starts.len() == 1 + size.min(listed.saturating_sub(tile.first))
                && self.holds_memories(tile)
                && (self.places.is_empty() || self.is_searched(tile))
        };
        let is_current = self.places.len() == spheres.len() && !self.has_gaps;
        (spheres.iter()).all(|sphere| self.index_of.knows(sphere.id))
            && self.index_of.iter().all(is_indexed)
            && (spheres.iter().enumerate()).all(|(index, sphere)| {
                self.is_present(index) == (self.index_of.get(sphere.id) as usize == index)
            })
            && resumption.agrees(self.present().copied().collect())
            && (self.has_gaps || spheres.len() == resumption.state.spheres.len())
            && (self.control.stale || is_current)
            && (self.places.is_empty() || self.places.len() == listed)
            && (self.control.stale || listed == spheres.len())
            && listed <= spheres.len()
            && self.tiles.len() == listed.div_ceil(size)
            && self.places.iter().zip(spheres).all(is_placed)
            && self.tiles.iter().enumerate().all(is_tiled)
            && self.supplied_are_sound(resumption)
            && self.control.is_sound()
            && (self.surroundings).is_sound(resumption)
    }

    /// Those of grains that have left are not in the portable state.
    fn supplied_are_sound(&self, resumption: &Resumption<'_>) -> bool {
        let index = |id: u32| self.index_of.knows(id).then(|| self.index_of.get(id));
        let mut sides = self.supplied.iter().flat_map(|c| [c.grain, c.other]);
        let is_here = |id: u32| id == NONE || index(id) != Some(NONE);
        let live = (self.supplied.iter()).filter(|c| is_here(c.grain) && is_here(c.other));
        sides.all(|id| id == NONE || index(id).is_some())
            && live.eq(&resumption.state.history.supplied)
    }

    /// Whether the next search can read a tile's impulses.
    fn holds_memories(&self, tile: &Tile<T>) -> bool {
        let (Lists { starts, items }, packs) = (&tile.pairs, tile.packs.len());
        starts.is_sorted()
            && starts.last() == Some(&(items.len() as u32))
            && items.iter().all(|pair| (pair.row as usize) < packs * LANES)
            && tile.details.len() == packs
            && [
                tile.laws.len(),
                tile.adhesions.len(),
                tile.turnings.len(),
                tile.drifts.len(),
            ]
            .iter()
            .all(|length| [0, packs].contains(length))
    }

    /// Whether a step could use a tile without a search.
    fn is_searched(&self, tile: &Tile<T>) -> bool {
        let (homes, walls) = (tile.pairs.len(), self.surroundings.walls.len());
        let is_grain = |index: u32| (index as usize) < self.places.len();
        let pairs_fit = (tile.pairs.items.iter())
            .all(|pair| is_grain(pair.other) || pair.other == NONE && pair.key >= WALL_KEY);
        let specials_fit = tile.specials.iter().all(|special| {
            let has_source = match special.source {
                Source::Supplied(number) => self.control.stale || number < self.supplied.len(),
                Source::WallContact(_) => (special.wall as usize) < walls,
            };
            has_source
                && (special.owner as usize).wrapping_sub(tile.first) < homes
                && (special.row as usize) < tile.packs.len() * LANES
                && (special.other == NONE || is_grain(special.other))
                && (special.wall == NONE || (special.wall as usize) < walls)
        });
        let is_copy = |&[home, other, slot]: &[u32; 3]| {
            let copies = |tile: &Tile<T>| tile.pairs.starts.len() + tile.ghosts.len();
            (home as usize) < homes
                && (self.tiles.get(other as usize)).is_some_and(|t| (slot as usize) < copies(t))
        };
        let mut slots = tile
            .packs
            .iter()
            .flat_map(|p| p.owner.iter().chain(&p.other));
        let mut runs = [0].iter().chain(&tile.runs).zip(&tile.runs);
        let specials = tile.pairs.items.iter().filter(|pair| pair.key >= WALL_KEY);
        pairs_fit
            && specials_fit
            && specials.count() == tile.specials.len()
            && [tile.footings.len(), tile.shares.len()] == [homes; 2]
            && tile.near_walls.iter().all(|&wall| wall < walls)
            && tile.ghosts.iter().all(|&ghost| is_grain(ghost))
            && tile.abroad.iter().all(is_copy)
            && slots.all(|&slot| slot as usize <= homes + tile.ghosts.len())
            && runs.all(|(start, end)| start < end && (end - start) as usize <= RUN)
            && tile.runs.last().map_or(0, |&end| end as usize) == tile.packs.len()
    }
}
