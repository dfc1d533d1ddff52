//! A simulation's part of a checkpoint: what either backend can take over, and its own arrays.

use glam::DVec3;
use granum_base::{NONE, POSITION_RANGE, Result};
use granum_engine::{Layout, Resumption, SolverHistory, Sphere, SuppliedContact, WALL_KEY};

use crate::contacts::{portable_history, tiles_with_history};
use crate::grains::{Grains, Proxy, Role};
use crate::lanes::{LANES, Real};
use crate::lists::Lists;
use crate::rows::PlanarSource;
use crate::simulation::{Simulation, SimulationState};
use crate::tile::{RUN, Tile};

/// The layout of the exact sections that the backend of this name writes. `build.rs` hashes all
/// sources of this crate, so any change to the arrays or to their meaning changes it.
pub fn layout(backend: &str) -> Layout {
    Layout::new(backend, [env!("GRANUM_CPU_SOURCES")])
}

granum_base::carried!(Simulation<T: Real> {
    parts: control, traces, state;
    rebuilt: setup;
});

// The meters come from the portable state.
granum_base::carried!(SimulationState<T: Real> {
    parts: grains, contacts, machines;
    rebuilt: grid, meters;
});

impl<T: Real> Simulation<T> {
    pub fn history(&self) -> SolverHistory {
        let (grains, contacts) = (&self.state.grains, &self.state.contacts);
        SolverHistory {
            contacts: portable_history(grains, &contacts.tiles),
            joints: self.state.machines.links.joint_histories.clone(),
            step: self.control.history(),
            supplied: contacts.supplied.clone(),
        }
    }

    /// Takes over a checkpoint, from whose spheres and bodies it has just started.
    pub fn resume(&mut self, resumption: &Resumption<'_>) -> Result<()> {
        self.state.meters.recall(&resumption.state);
        let Some(exact) = resumption.exact else {
            let (kept, s) = (&resumption.state.history, &mut self.state);
            s.machines.links.joint_histories.clone_from(&kept.joints);
            s.contacts.supplied.clone_from(&kept.supplied);
            s.contacts.tiles = tiles_with_history(&self.setup, &s.grains, &kept.contacts);
            self.control.recall(&kept.step);
            return Ok(());
        };
        resumption.carry(exact, self, |simulation| is_sound(simulation, resumption))?;
        // The proxies are in the order of their buckets, so this only fills the grid again.
        let SimulationState { grains, grid, .. } = &mut self.state;
        grid.plan(&grains.proxies, self.setup.params.radius);
        grid.order_by_bucket(&mut grains.proxies);
        Ok(())
    }
}

/// Whether every index that an exact section restored leads somewhere.
fn is_sound<T: Real>(simulation: &Simulation<T>, resumption: &Resumption<'_>) -> bool {
    let (setup, control, state) = (&simulation.setup, &simulation.control, &simulation.state);
    let (grains, contacts, machines) = (&state.grains, &state.contacts, &state.machines);
    let (spheres, size) = (&grains.spheres, setup.tile_size());
    let is_indexed = |(id, index): (u32, u32)| {
        (spheres.get(index as usize)).is_some_and(|sphere| sphere.id == id)
    };
    let has_proxy = |(proxy, sphere): (&Proxy, &Sphere)| {
        proxy.id == sphere.id
            && proxy.role != Role::Ghost
            && proxy.center.abs().cmple(DVec3::splat(POSITION_RANGE)).all()
            && (0.0..POSITION_RANGE).contains(&proxy.reach)
    };
    let homes = |tile: &Tile<T>| tile.pairs.starts.len().saturating_sub(1);
    let listed: usize = contacts.tiles.iter().map(homes).sum();
    let is_tiled = |(number, tile): (usize, &Tile<T>)| {
        tile.first == number * size
            && tile.pairs.starts.len() == 1 + size.min(listed.saturating_sub(tile.first))
            && holds_history(tile)
            && (grains.proxies.is_empty() || is_searched(tile, state, control.stale))
    };
    let is_current = grains.proxies.len() == spheres.len() && !grains.has_gaps;
    (spheres.iter()).all(|sphere| grains.index_of.knows(sphere.id))
        && grains.index_of.iter().all(is_indexed)
        && (spheres.iter().enumerate()).all(|(index, sphere)| {
            grains.is_present(index) == (grains.index_of.get(sphere.id) as usize == index)
        })
        && resumption.agrees(grains.present().copied().collect())
        && (grains.has_gaps || spheres.len() == resumption.state.spheres.len())
        && (control.stale || is_current)
        && (grains.proxies.is_empty() || grains.proxies.len() == listed)
        && (control.stale || listed == spheres.len())
        && listed <= spheres.len()
        && contacts.tiles.len() == listed.div_ceil(size)
        && grains.proxies.iter().zip(spheres).all(has_proxy)
        && contacts.tiles.iter().enumerate().all(is_tiled)
        && supplied_are_sound(grains, &contacts.supplied, resumption)
        && control.is_sound()
        && machines.walls.is_sound(resumption)
}

/// The supplied contacts of grains that have left are not in the portable state.
fn supplied_are_sound(
    grains: &Grains,
    supplied: &[SuppliedContact],
    resumption: &Resumption<'_>,
) -> bool {
    let index = |id: u32| grains.index_of.knows(id).then(|| grains.index_of.get(id));
    let mut sides = supplied.iter().flat_map(|c| [c.grain, c.other]);
    let is_here = |id: u32| id == NONE || index(id) != Some(NONE);
    let live = (supplied.iter()).filter(|c| is_here(c.grain) && is_here(c.other));
    sides.all(|id| id == NONE || index(id).is_some()) && live.eq(&resumption.state.history.supplied)
}

/// Whether the next search can read a tile's impulses.
fn holds_history<T: Real>(tile: &Tile<T>) -> bool {
    let (Lists { starts, items }, packs) = (&tile.pairs, tile.rows.packs.len());
    starts.is_sorted()
        && starts.last() == Some(&(items.len() as u32))
        && items.iter().all(|pair| (pair.row as usize) < packs * LANES)
        && tile.rows.details.len() == packs
        && [0, packs].contains(&tile.rows.drifts.len())
        && tile.models.is_sound(packs)
}

/// Whether a step could use a tile without a search.
fn is_searched<T: Real>(tile: &Tile<T>, state: &SimulationState<T>, is_stale: bool) -> bool {
    let (grains, contacts, machines) = (&state.grains, &state.contacts, &state.machines);
    let (homes, walls) = (tile.pairs.len(), machines.walls.data.len());
    let is_grain = |index: u32| (index as usize) < grains.proxies.len();
    let pairs_fit = (tile.pairs.items.iter())
        .all(|pair| is_grain(pair.other) || pair.other == NONE && pair.key >= WALL_KEY);
    let planar_fit = tile.planar_contacts.iter().all(|planar| {
        let has_source = match planar.source {
            PlanarSource::Supplied(number) => is_stale || number < contacts.supplied.len(),
            PlanarSource::Wall(_) => (planar.wall as usize) < walls,
        };
        has_source
            && (planar.owner as usize).wrapping_sub(tile.first) < homes
            && (planar.row as usize) < tile.rows.packs.len() * LANES
            && (planar.other == NONE || is_grain(planar.other))
            && (planar.wall == NONE || (planar.wall as usize) < walls)
    });
    let is_copy = |&[home, other, slot]: &[u32; 3]| {
        let copies = |tile: &Tile<T>| tile.pairs.starts.len() + tile.foreign.len();
        (home as usize) < homes
            && (contacts.tiles.get(other as usize)).is_some_and(|t| (slot as usize) < copies(t))
    };
    let packs = &tile.rows.packs;
    let mut slots = packs.iter().flat_map(|p| p.owner.iter().chain(&p.other));
    let mut runs = [0].iter().chain(&tile.runs).zip(&tile.runs);
    let planar_contacts = tile.pairs.items.iter().filter(|pair| pair.key >= WALL_KEY);
    pairs_fit
        && planar_fit
        && planar_contacts.count() == tile.planar_contacts.len()
        && [tile.coverages.len(), tile.splits.len()] == [homes; 2]
        && tile.near_walls.iter().all(|&wall| wall < walls)
        && tile.foreign.iter().all(|&grain| is_grain(grain))
        && tile.remote_copies.iter().all(is_copy)
        && slots.all(|&slot| slot as usize <= homes + tile.foreign.len())
        && runs.all(|(start, end)| start < end && (end - start) as usize <= RUN)
        && tile.runs.last().map_or(0, |&end| end as usize) == packs.len()
}
