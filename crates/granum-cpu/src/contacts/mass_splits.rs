//! Splits each grain's mass among the tiles in which it has an active contact.

use rayon::prelude::*;

use crate::grains::Grains;
use crate::setup::Setup;
use crate::tile::{MassSplit, Tile};
use granum_base::lanes::Real;

/// Notes which slots of a tile its active contacts touch.
pub fn note_touched<T: Real>(tile: &mut Tile<T>) {
    let mut are_touched = tile.rows.colours.are_touched();
    let at_homes = are_touched.by_ref().take(tile.homes);
    tile.splits.clear();
    tile.splits.extend(at_homes.map(|is_touched| MassSplit {
        copies: T::from(u8::from(is_touched)),
        share: T::default(),
    }));
    // About half are touched, so no branch depends on that.
    tile.touched_foreign.resize(tile.foreign.len(), [0; 2]);
    let mut count = 0;
    for ((&grain, number), is_touched) in tile.foreign.iter().zip(0..).zip(are_touched) {
        tile.touched_foreign[count] = [number, grain];
        count += usize::from(is_touched);
    }
    tile.touched_foreign.truncate(count);
}

/// Collective: counts each grain's copies in all tiles of all ranks.
pub fn count_copies<T: Real>(setup: &Setup, grains: &Grains, tiles: &mut [Tile<T>]) {
    list_remote_copies(setup, tiles);
    let (size, one) = (setup.tile_size(), T::from_f64(1.0));
    tiles.par_iter_mut().for_each(|tile| {
        for &[home, ..] in &tile.sharing.remote_copies {
            tile.splits[home as usize].copies += one;
        }
    });
    if setup.ranks.are_several() {
        let splits = tiles.iter().flat_map(|tile| &tile.splits);
        let mut copies: Vec<[T; 1]> = splits.map(|split| [split.copies]).collect();
        grains.halo.sum(&mut copies, |copies| copies);
        tiles
            .iter_mut()
            .for_each(|tile| tile.sharing.with_ranks = false);
        for index in grains.halo.shared() {
            let tile = &mut tiles[index / size];
            // Of a grain that nothing touches only the owner has a copy.
            let is_idle_ghost = copies[index][0] < one && !grains.is_present(index);
            tile.splits[index % size].copies = if is_idle_ghost { one } else { copies[index][0] };
            tile.sharing.with_ranks = true;
        }
    }
    tiles.par_iter_mut().for_each(|tile| {
        tile.sharing.only_remote.clear();
        let splits = tile.splits.iter_mut().zip(0..);
        for ((split, home), is_touched) in splits.zip(tile.rows.colours.are_touched()) {
            if !is_touched & (split.copies >= one) {
                tile.sharing.only_remote.push(home);
            }
            // A clump's member must follow the momentum of the sweeps even if nothing touches it.
            split.copies = std::hint::select_unpredictable(split.copies < one, one, split.copies);
            split.share = one / split.copies;
        }
    });
}

/// Tells each tile where other tiles hold copies of its grains, in the order of the tiles.
fn list_remote_copies<T>(setup: &Setup, tiles: &mut [Tile<T>]) {
    let size = setup.tile_size() as u32;
    tiles
        .iter_mut()
        .for_each(|tile| tile.sharing.remote_copies.clear());
    for number in 0..tiles.len() {
        let touched = std::mem::take(&mut tiles[number].touched_foreign);
        for &[place, grain] in &touched {
            let (tile, home) = (grain >> size.trailing_zeros(), grain & (size - 1));
            (tiles[tile as usize].sharing.remote_copies).push([home, number as u32, place]);
        }
        tiles[number].touched_foreign = touched;
    }
}
