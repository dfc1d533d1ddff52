//! A simulation's part of a checkpoint: what either backend can take over, and its own arrays.

use glam::DVec3;
use granum_base::{NONE, POSITION_RANGE, Result};
use granum_engine::{Layout, Resumption, SolverHistory, Sphere, SuppliedContact};

use crate::contacts::history_from;
use crate::grains::{Grains, Proxy, Role};
use crate::rows::{Holder, PlanarContact, PlanarSource};
use crate::simulation::{Simulation, SimulationState};
use crate::tile::Tile;
use granum_base::lanes::{LANES, Real};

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
    /// Without the grains' contacts.
    pub fn history(&self) -> SolverHistory {
        SolverHistory {
            contacts: Vec::new(),
            joints: self.state.machines.links.joint_histories.clone(),
            step: self.control.history(),
            supplied: self.state.contacts.supplied.clone(),
        }
    }

    /// Takes over a checkpoint, from whose spheres and bodies it has just started.
    pub fn resume(&mut self, resumption: &Resumption<'_>) -> Result<()> {
        self.state.meters.recall(&resumption.state);
        let Some(exact) = resumption.exact else {
            let (kept, s) = (&resumption.state.history, &mut self.state);
            s.machines.links.joint_histories.clone_from(&kept.joints);
            s.contacts.supplied.clone_from(&kept.supplied);
            s.contacts.histories = history_from(&self.setup, &s.grains.spheres, &kept.contacts);
            self.control.recall(&kept.step);
            return Ok(());
        };
        resumption.carry(exact, self, |simulation| is_sound(simulation, resumption))?;
        // The proxies are in the order of their buckets, so this only fills the grid again.
        let SimulationState { grains, grid, .. } = &mut self.state;
        grid.plan(&grains.proxies, self.setup.params.radius);
        grid.order_by_bucket(&mut grains.proxies);
        grains.list_members();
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
    let is_in_range = |point: DVec3| point.abs().cmple(DVec3::splat(POSITION_RANGE)).all();
    let has_proxy = |(proxy, sphere): (&Proxy, &Sphere)| {
        proxy.id == sphere.id
            && proxy.role != Role::Ghost
            && is_in_range(proxy.center)
            && is_in_range(sphere.position)
            && (0.0..POSITION_RANGE).contains(&proxy.reach())
    };
    let listed = grains.proxies.len();
    let is_tiled = |(number, tile): (usize, &Tile<T>)| {
        tile.first == number * size
            && tile.homes == size.min(listed - tile.first)
            && rows_are_sound(tile)
            && contacts_are_sound(tile, state, control.stale)
            && tile.rows.colours_agree()
    };
    let histories = &contacts.histories;
    let mut kept = spheres.chunks(size).zip(&histories.tiles);
    let histories_fit = control.stale
        && histories.tile_size == size
        && histories.tiles.len() <= spheres.len().div_ceil(size)
        && kept.all(|(own, history)| history.is_sound(own.len()));
    (spheres.iter()).all(|sphere| grains.index_of.knows(sphere.id))
        && grains.index_of.iter().all(is_indexed)
        && (spheres.iter().enumerate()).all(|(index, sphere)| {
            grains.is_present(index) == (grains.index_of.get(sphere.id) as usize == index)
        })
        && resumption.agrees(grains.present().copied().collect())
        && (grains.has_gaps || spheres.len() == resumption.state.spheres.len())
        && (histories.is_empty() || histories_fit)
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

/// Whether a tile's active contacts, its rows and its colours all name each other.
fn rows_are_sound<T: Real>(tile: &Tile<T>) -> bool {
    let (rows, packs) = (&tile.rows, tile.rows.packs.len());
    let active = (0..).zip(&tile.pairs).filter(|(_, pair)| pair.row != NONE);
    let pairs = active.map(|(number, pair)| (Holder::of_pair(number), pair.row));
    let planar = tile.planar_contacts.iter().enumerate();
    let mut held = pairs.chain(planar.map(|(number, own)| (Holder::of_planar(number), own.row)));
    let is_unused = |row: u32| rows.slots_of(row) == [rows.still(); 2];
    rows.still() == tile.homes + tile.foreign.len()
        && [rows.details.len(), rows.colours.packs()] == [packs; 2]
        && rows.holders.len() == packs * LANES
        && [0, packs].contains(&rows.drifts.len())
        && [0, packs].contains(&rows.shifts.len())
        && tile.models.is_sound(packs)
        && rows.colours.is_sound(rows.still(), |row| !is_unused(row))
        && (tile.planar_contacts.iter())
            .all(|own| (tile.first..tile.first + tile.homes).contains(&(own.owner as usize)))
        && held.clone().count() == rows.colours.rows()
        && held.all(|(holder, row)| {
            rows.holders.get(row as usize) == Some(&holder)
                && rows.slots_of(row) == tile.slots_of(holder)
        })
}

/// Whether a tile's pairs and planar contacts name grains, slots and walls that there are.
fn contacts_are_sound<T: Real>(tile: &Tile<T>, state: &SimulationState<T>, is_stale: bool) -> bool {
    let (walls, slots) = (state.machines.walls.data.len(), tile.rows.still());
    let is_grain = |index: u32| (index as usize) < state.grains.proxies.len();
    let is_sound = |planar: &PlanarContact| {
        let has_source = match planar.source {
            PlanarSource::Supplied(entry) => {
                (is_stale || entry.number < state.contacts.supplied.len())
                    && entry.rank < 1 << 30
                    && (entry.slot == NONE || (entry.slot as usize) < slots)
                    && (planar.other != NONE || planar.wall != NONE)
            }
            PlanarSource::Wall(_) => planar.wall != NONE,
            PlanarSource::Convex(contact) => match planar.other {
                NONE => planar.wall != NONE,
                _ => (contact.place as usize) < slots,
            },
        };
        has_source
            && (planar.owner as usize).wrapping_sub(tile.first) < tile.homes
            && (planar.other == NONE || is_grain(planar.other))
            && (planar.wall == NONE || (planar.wall as usize) < walls)
    };
    let pairs = tile.pairs.iter().map(|pair| pair.slots());
    pairs.clone().is_sorted_by_key(|[owner, _]| owner)
        && pairs
            .chain(tile.convex_pairs.iter().map(|convex| convex.pair.slots()))
            .all(|[owner, other]| owner < tile.homes && other < slots)
        && tile.planar_contacts.is_sorted_by_key(|planar| planar.owner)
        && tile
            .planar_contacts
            .iter()
            .chain(&tile.supplied)
            .all(is_sound)
        && tile.foreign.iter().all(|&grain| is_grain(grain))
}
