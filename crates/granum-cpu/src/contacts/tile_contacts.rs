//! The stage `tile_contacts`: turns each tile's pairs into packs of contacts that share no grain,
//! recalls their history, and finds the copies of every grain.

use glam::DVec3;
use granum_base::{Cell, NONE};
use granum_engine::WALL_KEY;
use rayon::prelude::*;

use super::colouring::{assign_rows, colour, number_foreign};
use super::history::{GrainHistory, TileHistory};
use super::state::Contacts;
use crate::grains::Grains;
use crate::lanes::Real;
use crate::machines::{Machines, Walls};
use crate::rows::{ContactSides, Pair, PlanarSource, WallCoverage, split};
use crate::setup::Setup;
use crate::tile::Tile;

pub fn tile_contacts<T: Real>(
    setup: &Setup,
    machines: &Machines,
    grains: &Grains,
    contacts: &mut Contacts<T>,
) {
    let walls = &machines.walls;
    let has_law = setup.params.has_contact_laws(walls.boundaries.is_driven);
    contacts.tiles.par_iter_mut().for_each(|tile| {
        let counts = colour(tile, setup);
        let packs = assign_rows(tile, counts);
        let slots = number_foreign(tile);
        let still = tile.pairs.len() + tile.foreign.len();
        tile.rows.reset(packs, still, walls.drifts());
        tile.models.reset(packs, setup.models, has_law);
        let members = fetch_grains(setup, grains, &contacts.histories, tile);
        fill_sphere_rows(setup, &walls.cell(), &slots, &members, tile);
        fill_planar_rows(setup, walls, &slots, &members, tile);
    });
    list_remote_copies(setup, &mut contacts.tiles);
    count_copies(setup, grains, &mut contacts.tiles);
}

/// What a tile's contacts need to know of one grain.
struct TileGrain<'a, T> {
    position: DVec3,
    radius: f64,
    id: u32,
    material: u32,
    falls: bool,
    in_free_clump: bool,
    history: GrainHistory<'a, T>,
}

/// The tile's grains by slot. Fetching them in one go spares each pair a miss in the cache.
fn fetch_grains<'a, T: Real>(
    setup: &Setup,
    grains: &Grains,
    histories: &'a [TileHistory<T>],
    tile: &Tile<T>,
) -> Vec<TileGrain<'a, T>> {
    let members = tile.grains().map(|grain| {
        let sphere = &grains.spheres[grain];
        TileGrain {
            position: sphere.position,
            radius: sphere.radius,
            id: sphere.id,
            material: sphere.material,
            falls: sphere.inverse_mass > 0.0,
            in_free_clump: sphere.template != NONE && sphere.inverse_mass > 0.0,
            history: GrainHistory::of(histories, grains.former[grain] as usize, setup.tile_size()),
        }
    });
    members.collect()
}

/// Points every row at its two slots, and fills those between two spheres.
fn fill_sphere_rows<T: Real>(
    setup: &Setup,
    cell: &Cell,
    slots: &[u32],
    members: &[TileGrain<'_, T>],
    tile: &mut Tile<T>,
) {
    for (home, owner) in members[..tile.pairs.len()].iter().enumerate() {
        for index in tile.pairs.range(home) {
            let pair = tile.pairs.items[index];
            let (pack, lane) = split(pair.row);
            tile.rows.packs[pack].owner[lane] = home as u32;
            tile.rows.packs[pack].other[lane] = slots[index].min(members.len() as u32);
            if pair.key < WALL_KEY {
                let other = &members[slots[index] as usize];
                let offset = cell.shortest(owner.position - other.position);
                let detail = &mut tile.rows.details[pack];
                detail.offset.set(lane, offset);
                detail.radius_sum[lane] = T::from_f64(owner.radius + other.radius);
                let sides = (owner, Some(other));
                set_surface(setup, tile, pair.row, sides, other.material, true);
                (owner.history).recall_pair(other.id, &other.history, owner.id, tile, pair.row);
            }
        }
    }
}

fn fill_planar_rows<T: Real>(
    setup: &Setup,
    walls: &Walls,
    slots: &[u32],
    members: &[TileGrain<'_, T>],
    tile: &mut Tile<T>,
) {
    let mut planar_contacts = std::mem::take(&mut tile.planar_contacts);
    for own in planar_contacts.chunk_by(|a, b| a.owner == b.owner) {
        let owner = &members[own[0].owner as usize - tile.first];
        for planar in own {
            let Pair { key, row, .. } = tile.pairs.items[planar.row as usize];
            let other = members.get(slots[planar.row as usize] as usize);
            let of_wall = || walls.data[planar.wall as usize].material;
            let material = other.map_or_else(of_wall, |other| other.material);
            let is_wall = matches!(planar.source, PlanarSource::Wall(_));
            let is_simple = is_wall && !walls.frames[planar.wall as usize].yields();
            set_surface(setup, tile, row, (owner, other), material, is_simple);
            owner.history.recall_planar(key, planar, own, tile, row);
        }
    }
    for planar in &mut planar_contacts {
        planar.row = tile.pairs.items[planar.row as usize].row;
    }
    for own in planar_contacts.chunk_by(|a, b| a.owner == b.owner) {
        if (tile.models).join_planar_contacts(&mut tile.rows, own, &setup.params) {
            tile.coverages[own[0].owner as usize - tile.first] = WallCoverage::Nipped;
        }
    }
    tile.planar_contacts = planar_contacts;
}

/// Sets what follows from the sizes and materials of a row's two sides. The other `is_simple` if
/// it is a sphere or a wall that does not yield.
#[inline(always)]
fn set_surface<T: Real>(
    setup: &Setup,
    tile: &mut Tile<T>,
    row: u32,
    (owner, other): (&TileGrain<'_, T>, Option<&TileGrain<'_, T>>),
    material: u32,
    is_simple: bool,
) {
    let (pack, lane) = split(row);
    let surface = &(setup.surfaces).between([owner.material, material], other.is_some());
    let detail = &mut tile.rows.details[pack];
    detail.falling[lane] =
        T::from_f64(f64::from(owner.falls) - f64::from(other.is_some_and(|other| other.falls)));
    let radius = other.map_or(owner.radius, |other| other.radius.min(owner.radius));
    detail.radius[lane] = T::from_f64(radius);
    detail.friction[lane] = T::from_f64(surface.friction);

    let has_clump = owner.in_free_clump || other.is_some_and(|other| other.in_free_clump);
    let sides = ContactSides {
        surface,
        owner_radius: owner.radius,
        other_radius: other.map(|other| other.radius),
        radius,
        are_simple: is_simple && !has_clump,
    };
    tile.models.set_surface(row, &sides, &setup.params);
}

/// Tells each tile where other tiles hold copies of its grains, in the order of the tiles.
fn list_remote_copies<T>(setup: &Setup, tiles: &mut [Tile<T>]) {
    let size = setup.tile_size() as u32;
    tiles.iter_mut().for_each(|tile| tile.remote_copies.clear());
    for number in 0..tiles.len() {
        let foreign = std::mem::take(&mut tiles[number].foreign);
        for (&grain, slot) in foreign.iter().zip(tiles[number].pairs.len() as u32..) {
            let (tile, home) = (grain >> size.trailing_zeros(), grain & (size - 1));
            (tiles[tile as usize].remote_copies).push([home, number as u32, slot]);
        }
        tiles[number].foreign = foreign;
    }
}

/// Collective: counts each grain's copies in all tiles of all ranks.
fn count_copies<T: Real>(setup: &Setup, grains: &Grains, tiles: &mut [Tile<T>]) {
    let (size, one) = (setup.tile_size(), T::from_f64(1.0));
    tiles.par_iter_mut().for_each(|tile| {
        for &[home, ..] in &tile.remote_copies {
            tile.splits[home as usize].copies += one;
        }
    });
    if setup.ranks.are_several() {
        let splits = tiles.iter().flat_map(|tile| &tile.splits);
        let mut copies: Vec<[T; 1]> = splits.map(|split| [split.copies]).collect();
        grains.halo.sum(&mut copies, |copies| copies);
        tiles.iter_mut().for_each(|tile| tile.is_shared = false);
        for index in grains.halo.shared() {
            let tile = &mut tiles[index / size];
            (tile.is_shared, tile.splits[index % size].copies) = (true, copies[index][0]);
        }
    }
    // A clump's member must follow the momentum of the sweeps even if nothing touches it.
    let untouched_at_home = T::from(u8::from(!grains.templates.is_empty()));
    tiles.par_iter_mut().for_each(|tile| {
        for split in tile.splits.iter_mut().filter(|split| split.copies < one) {
            (split.copies, split.at_home) = (one, untouched_at_home);
        }
    });
}
