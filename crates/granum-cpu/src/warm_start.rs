//! Applies the last step's impulses, and weighs how well they suit this one.
//!
//! Their pattern is the bed's slowest mode. How much they cancel each other says how many sweeps
//! that mode needs, and a line search along it mends most of its error at once.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use crate::control::Attempt;
use crate::grid::Role;
use crate::impacts::start_motion;
use crate::lanes::{Real, load, splat, sum};
use crate::step::Simulation;
use crate::tile::{SPIN_RATIO, Tile};

pub struct WarmStart {
    /// The layers of grains through which the load passes.
    pub depth: f64,
    /// By which the impulses had better be scaled; 1 unless they were weighed.
    pub factor: f64,
}

impl<T: Real> Simulation<T> {
    pub fn warm_start(&mut self, attempt: &Attempt, weigh: bool) -> WarmStart {
        // `build_contacts` left the free motion in the copies.
        self.tiles
            .par_iter_mut()
            .for_each(|tile| dispatch!(self.level, simd => apply_stored(simd, tile)));
        self.reconcile(0.0, attempt);
        self.machinery.warm_links();
        self.push_pistons(0.0);
        let of_grains = self.energy_of_change(attempt);
        let (mut energy, mut in_depth) = (of_grains, of_grains);
        let pressers = (self.surroundings.piston_energies()).chain(self.machinery.push_energies());
        for (own, inverse_mass) in pressers {
            energy += own;
            in_depth += own * self.params.depth_share(inverse_mass);
        }
        if energy == 0.0 {
            return WarmStart {
                depth: 0.0,
                factor: 1.0,
            };
        }
        let factor = if weigh { self.best_factor(energy) } else { 1.0 };
        WarmStart {
            depth: (self.stored_load / in_depth).sqrt(),
            factor,
        }
    }

    /// Twice the kinetic energy of what the impulses add to the grains' free motion.
    fn energy_of_change(&self, attempt: &Attempt) -> f64 {
        let size = self.schedule.tile_grains();
        let chunks = self
            .spheres
            .par_chunks(size)
            .zip(self.motions.par_chunks(size));
        let energies = chunks.zip(self.places.par_chunks(size)).enumerate();
        let energies = energies.map(|(tile, ((spheres, motions), places))| {
            let grains = (spheres.iter().zip(motions).zip(places).zip(tile * size..))
                .filter(|((_, place), _)| !place.fixed && place.role == Role::Own);
            let energies = grains.map(|(((sphere, motion), _), grain)| {
                let (velocity, spin) = start_motion(sphere, self.flights.get(grain), attempt);
                (velocity.distance_squared(motion.velocity())
                    + spin.distance_squared(motion.spin()) / SPIN_RATIO)
                    / sphere.inverse_mass
            });
            energies.sum::<f64>()
        });
        self.ranks().sum(energies.collect::<Vec<_>>().iter().sum())
    }

    /// The line search, trusted as far as its gain exceeds what single contacts could gain.
    fn best_factor(&mut self, energy: f64) -> f64 {
        self.surroundings.show_pistons(&mut self.tiles, false);
        let parts = self.tiles.par_iter_mut().map(|tile| {
            self.machinery.show_bodies(tile, false);
            tile.load_copies(&self.motions);
            dispatch!(self.level, simd => weigh(simd, tile))
        });
        let parts: Vec<[f64; 2]> = parts.collect();
        let [work, local_gain] =
            [0, 1].map(|n| self.ranks().sum(parts.iter().map(|part| part[n]).sum()));
        let gain = work * work / energy;
        (1.0 - work / energy * gain / (gain + 3.0 * local_gain).max(f64::MIN_POSITIVE))
            .clamp(0.0, 2.0)
    }
}

#[inline(always)]
fn apply_stored<S: Simd, T: Real>(simd: S, tile: &mut Tile<T>) {
    for (number, pack) in tile.packs.iter().enumerate() {
        let mut impulse = pack.impulse.load(simd);
        if let Some(adhesion) = tile.adhesions.get(number) {
            impulse = impulse.plus(-load(simd, &adhesion.impulse), pack.normal.load(simd));
        }
        pack.apply(simd, impulse, &mut tile.copies);
        if let Some(turning) = tile.turnings.get(number) {
            turning.apply(simd, pack, turning.torque.load(simd), &mut tile.copies);
        }
    }
}

/// The work of the pressures on the parting speeds, and twice what updating each contact would gain.
#[inline(always)]
fn weigh<S: Simd, T: Real>(simd: S, tile: &Tile<T>) -> [f64; 2] {
    let [mut work, mut gain] = [splat::<S, T>(simd, 0.0); 2];
    for (number, pack) in tile.packs.iter().enumerate() {
        let (relative, normal) = (
            pack.gather(simd, &tile.copies, tile.drifts.get(number)),
            pack.normal.load(simd),
        );
        let (parting, pressure) = (
            relative.velocity.dot(normal) + load(simd, &pack.bias),
            pack.impulse.load(simd).dot(normal),
        );
        let excess = (parting / relative.inverse_mass.max(T::from_f64(1e-20))).min(pressure);
        work += pressure * parting;
        gain += relative.inverse_mass * excess * excess;
    }
    [sum::<S, T>(work), sum::<S, T>(gain)]
}
