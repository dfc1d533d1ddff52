//! The contact problem of the grains.

use glam::DVec3;
use granum_engine::{Sphere, SuppliedContact};
use rayon::prelude::*;

use super::clumps::Clumps;
use super::history::{Histories, TileHistory};
use crate::control::{Attempt, Pass};
use crate::grains::{Grains, free_motion};
use crate::lists::bytes;
use crate::models::Flight;
use crate::rows::GrainMotion;
use crate::tile::Tile;
use granum_base::lanes::{LANES, Real, Vectors};

/// The velocities of the grains during a solve, by index.
#[derive(Default)]
pub struct Motions<T> {
    /// Written by `build_contacts`, then by every sweep.
    pub solved: Vec<GrainMotion<T>>,
    /// Written by `resolve_impacts`, and empty if nothing collided.
    pub flights: Vec<Flight>,
}

impl<T> Motions<T> {
    pub fn has_collided(&self, grain: usize) -> bool {
        (self.flights.get(grain)).is_some_and(|flight| flight.round > 0)
    }

    /// The velocity and spin from which the solve starts, for the `sphere` with the index `grain`.
    #[inline(always)]
    pub fn start(&self, grain: usize, sphere: &Sphere, attempt: &Attempt) -> (DVec3, DVec3) {
        start_motion(sphere, self.flights.get(grain), attempt)
    }

    /// A grain's velocity at the end of a `step`, less the mean over it that the solve finds.
    #[inline(always)]
    pub fn surplus(&self, grain: usize, step: f64) -> DVec3 {
        (self.flights.get(grain)).map_or(DVec3::ZERO, |flight| flight.surplus(step))
    }
}

/// The contacts of the grains, and the velocities that their impulses act on.
#[derive(Default)]
pub struct Contacts<T> {
    pub tiles: Vec<Tile<T>>,
    pub histories: Histories<T>,
    /// The contacts that a program supplied, sorted by grain.
    pub supplied: Vec<SuppliedContact>,
    pub motions: Motions<T>,
    pub clumps: Clumps,
}

granum_base::carried!(Contacts<T: Real> {
    values: tiles, histories, supplied;
    rebuilt: motions, clumps;
});

impl<T: Real> Contacts<T> {
    /// Takes the history from the rows of tiles of this `size`, unless that is done. It frees the pairs
    /// and the rows, which also closes the gaps that their growth has left in the heap.
    pub fn keep_history(&mut self, grains: &Grains, size: usize) {
        if !self.histories.is_empty() {
            return;
        }
        let tiles = self.tiles.par_iter_mut().map(|tile| {
            tile.rows.copies = Vec::new();
            let history = TileHistory::of(tile, grains);
            (tile.pairs, tile.rows) = Default::default();
            tile.convex_pairs.clear();
            history
        });
        (self.histories.tiles, self.histories.tile_size) = (tiles.collect(), size);
    }

    pub fn active_count(&self) -> usize {
        self.tiles.iter().map(|tile| tile.rows.colours.rows()).sum()
    }

    /// Keeps the main pass's impulses during an extra `pass`, which is never redone.
    pub fn set_impulses_aside(&mut self, pass: Pass) {
        for tile in self.tiles.iter_mut().filter(|_| pass.is_extra()) {
            let packs = &tile.rows.packs;
            tile.set_aside.clear();
            tile.set_aside.extend(packs.iter().map(|pack| pack.impulse));
            (tile.set_aside).extend((0..packs.len()).filter_map(|pack| tile.models.torques(pack)));
        }
    }

    /// Puts those impulses back. RATTLE's own count as part of the step's.
    pub fn take_impulses_back(&mut self, pass: Pass) {
        let share = f64::from(pass == Pass::Rattle);
        let restore = |own: &mut Vectors<T>, kept: &Vectors<T>| {
            (0..LANES).for_each(|lane| own.set(lane, kept.get(lane) + share * own.get(lane)));
        };
        for tile in self.tiles.iter_mut().filter(|_| pass.is_extra()) {
            let (impulses, torques) = tile.set_aside.split_at(tile.rows.packs.len());
            for (number, pack) in tile.rows.packs.iter_mut().enumerate() {
                restore(&mut pack.impulse, &impulses[number]);
                if let Some(own) = tile.models.torques_mut(number) {
                    restore(own, &torques[number]);
                }
            }
        }
    }

    pub fn bytes(&self) -> usize {
        let motions = bytes(&self.motions.solved);
        let histories = self.histories.bytes();
        let tiles: usize = self.tiles.iter().map(Tile::bytes).sum();
        motions + bytes(&self.motions.flights) + histories + tiles
    }
}

/// The velocity and spin from which the solve starts, for a grain that may have a `flight`.
#[inline(always)]
pub fn start_motion(sphere: &Sphere, flight: Option<&Flight>, attempt: &Attempt) -> (DVec3, DVec3) {
    match flight {
        Some(flight) => (flight.mean_velocity(attempt.step), flight.spin),
        None => free_motion(sphere, attempt),
    }
}
