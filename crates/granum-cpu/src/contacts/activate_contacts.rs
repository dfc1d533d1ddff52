//! The stage `activate_contacts`: gives a row to each contact that may close in this attempt, and
//! takes it from each that no longer can. Only a few change from one step to the next.

use fearless_simd::{Simd, dispatch};
use granum_base::NONE;
use rayon::prelude::*;

use super::fill_rows::RowFiller;
use super::gpu_colours::colour_as_gpu;
use super::history::{Histories, match_planar};
use super::mass_splits::{count_copies, note_touched};
use super::near_pairs::list_changed_pairs;
use super::state::Contacts;
use crate::grains::Grains;
use crate::machines::Machines;
use crate::rows::{ConvexContact, Held, Holder, WallCoverage};
use crate::setup::{Setup, Tiling};
use crate::tile::Tile;
use granum_base::lanes::Real;

/// Collective. After a search the new rows get their history back.
pub fn activate_contacts<T: Real>(
    setup: &Setup,
    machines: &Machines,
    grains: &Grains,
    contacts: &mut Contacts<T>,
) {
    let (filler, histories) = (
        RowFiller::new(setup, &machines.walls, grains),
        &contacts.histories,
    );
    contacts.tiles.par_iter_mut().for_each(|tile| {
        let mut changes = Changes::default();
        changes.compare_pairs(&filler, tile);
        changes.compare_planar(tile);
        remove_rows(&filler, &changes.ended, tile);
        let colours = colour(&changes.begun, tile);
        add_rows(&filler, &changes.begun, colours, tile);
        if !histories.is_empty() {
            dispatch!(setup.level, simd => recall_rows(simd, (grains, histories), &changes.begun, tile));
        }
        if setup.tiling == Tiling::Gpu {
            recolour_as_gpu(&filler, tile);
        }
        join_planar_contacts(setup, tile);
        note_touched(tile);
    });
    contacts.histories = Histories::default();
    count_copies(setup, grains, &mut contacts.tiles);
}

/// How a tile's active contacts differ from those that have rows.
#[derive(Default)]
struct Changes {
    begun: Vec<Holder>,
    /// The rows of contacts that are no longer active.
    ended: Vec<u32>,
}

impl Changes {
    fn compare_pairs<T: Real>(&mut self, filler: &RowFiller<'_>, tile: &mut Tile<T>) {
        let (grains, cell, mut changed) = (filler.grains, &filler.cell, Vec::new());
        let size = filler.setup.tile_size();
        dispatch!(filler.setup.level, simd => list_changed_pairs(simd, (grains, size), cell, tile, &mut changed));
        self.begun.reserve(changed.len());
        for number in changed {
            let pair = tile.pairs[number as usize];
            if pair.row != NONE {
                self.ended.push(pair.row);
                tile.pairs[number as usize].row = NONE;
            } else if grains.envelopes_touch(pair.slots().map(|slot| tile.grain_in(slot)), cell) {
                self.begun.push(Holder::of_pair(number));
            }
        }
    }

    /// Each new planar contact takes over the row of the old one that it continues.
    fn compare_planar<T: Real>(&mut self, tile: &mut Tile<T>) {
        std::mem::swap(&mut tile.planar_contacts, &mut tile.new_planar);
        let (new, old) = (&mut tile.planar_contacts, &mut tile.new_planar);
        let (mut first, mut unseen) = (0, &mut old[..]);
        for own in new.chunk_by_mut(|a, b| a.owner == b.owner) {
            let earlier = unseen.iter().take_while(|c| c.owner < own[0].owner).count();
            unseen = &mut unseen[earlier..];
            let count = unseen
                .iter()
                .take_while(|c| c.owner == own[0].owner)
                .count();
            for rank in 0..own.len() {
                let key = own[rank].key();
                let entries = (unseen[..count].iter().enumerate())
                    .filter(|(_, c)| c.row != NONE && c.key() == key);
                let entries = entries.map(|(n, c)| {
                    (
                        n,
                        c.convex()
                            .map_or_else(|| tile.rows.normal(c.row), ConvexContact::mark),
                        tile.rows.state(c.row),
                    )
                });
                let holder = Holder::of_planar(first + rank);
                match match_planar(&own[rank], own, entries) {
                    Some(entry) => {
                        own[rank].row = std::mem::replace(&mut unseen[entry].row, NONE);
                        tile.rows.holders[own[rank].row as usize] = holder;
                    }
                    None => self.begun.push(holder),
                }
            }
            first += own.len();
        }
        (self.ended).extend(old.iter().map(|c| c.row).filter(|&row| row != NONE));
    }
}

/// Fills each of the `ended` rows with the last of its colour, which leaves no gap.
fn remove_rows<T: Real>(filler: &RowFiller<'_>, ended: &[u32], tile: &mut Tile<T>) {
    for &row in ended {
        tile.rows.release(row);
    }
    for &row in ended {
        // A row that lay at the end of its colour may already have gone.
        while tile.rows.is_used(row) && tile.rows.holders[row as usize] == Holder::NONE {
            let last = tile.rows.colours.pop(tile.rows.colours.colour_of(row));
            let holder = tile.rows.holders[last as usize];
            if holder != Holder::NONE {
                filler.fill(tile, row, holder);
                tile.set_history(row, &tile.history(last));
                tile.models.move_row(last, row);
            }
            filler.clear(tile, last);
        }
    }
}

fn add_rows<T: Real>(
    filler: &RowFiller<'_>,
    begun: &[Holder],
    colours: Vec<usize>,
    tile: &mut Tile<T>,
) {
    tile.rows.colours.reserve(colours.iter().copied());
    filler.make_room(tile);
    for (&holder, colour) in begun.iter().zip(colours) {
        let row = tile.rows.colours.push(colour);
        filler.fill(tile, row, holder);
    }
}

/// Gives each contact that has `begun` the lowest colour that both its grains have free.
fn colour<T: Real>(begun: &[Holder], tile: &mut Tile<T>) -> Vec<usize> {
    let take = |&holder: &Holder| tile.rows.take_colour(tile.slots_of(holder));
    begun.iter().map(take).collect()
}

/// The GPU keeps no colour from one attempt to the next.
fn recolour_as_gpu<T: Real>(filler: &RowFiller<'_>, tile: &mut Tile<T>) {
    let rows_of = |tile: &Tile<T>| Vec::from_iter(tile.contacts().map(|contact| contact.row));
    let rows = rows_of(tile);
    let kept = |&row: &u32| (tile.rows.holders[row as usize], tile.history(row));
    let (holders, histories): (Vec<_>, Vec<_>) = rows.iter().map(kept).unzip();
    remove_rows(filler, &rows, tile);
    let colours = colour_as_gpu(&holders, tile);
    add_rows(filler, &holders, colours, tile);
    for (row, history) in rows_of(tile).into_iter().zip(&histories) {
        tile.set_history(row, history);
    }
}

/// After a search all active contacts have just `begun`.
#[inline(always)]
fn recall_rows<S: Simd, T: Real>(
    simd: S,
    (grains, histories): (&Grains, &Histories<T>),
    begun: &[Holder],
    tile: &mut Tile<T>,
) {
    let of_slots: Vec<_> = (tile.grains().map(|grain| histories.of(grains, grain))).collect();
    for holder in begun {
        if let Held::Pair(number) = holder.held() {
            let pair = tile.pairs[number];
            let [owner, other] = pair.slots();
            tile.set_history(pair.row, &of_slots[owner].of_pair(simd, &of_slots[other]));
        }
    }
    let planar_contacts = std::mem::take(&mut tile.planar_contacts);
    for own in planar_contacts.chunk_by(|a, b| a.owner == b.owner) {
        let of_owner = &of_slots[own[0].owner as usize - tile.first];
        for planar in own {
            let of_other = (planar.convex())
                .filter(|_| planar.other != NONE)
                .map(|contact| &of_slots[contact.place as usize]);
            tile.set_history(planar.row, &of_owner.of_planar(planar, own, of_other));
        }
    }
    tile.planar_contacts = planar_contacts;
}

fn join_planar_contacts<T: Real>(setup: &Setup, tile: &mut Tile<T>) {
    for own in tile.planar_contacts.chunk_by(|a, b| a.owner == b.owner) {
        if (tile.models).join_planar_contacts(&mut tile.rows, own, &setup.params) {
            tile.coverages[own[0].owner as usize - tile.first] = WallCoverage::Nipped;
        }
    }
}
