//! The warm start and the sweeps: each tile updates its own copies of the grains, and `reconcile`
//! averages them.
//!
//! A grain with c copies has 1/c of its mass in each, so the average is exactly the velocity that
//! all impulses together give it.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use granum_model::engine::Recipe;
use granum_model::engine::recipe::MAX_MOMENTUM;
use rayon::prelude::*;

use crate::build_contacts::free_motion;
use crate::control::Attempt;
use crate::lanes::{Real, Wide, Wide3, largest, load, splat, sum};
use crate::step::Simulation;
use crate::tile::{Lists, Motion, Tile};

/// A solid sphere's surface yields this many times more to a tangential impulse than to a normal one.
const TANGENT_RATIO: f64 = 3.5;

impl<T: Real> Simulation<T> {
    /// Applies the stored impulses, and returns the depth of their load in layers: how much they
    /// cancel each other.
    pub fn warm_start(&mut self, attempt: &Attempt) -> f64 {
        // `build_contacts` left the free motion in the copies.
        let loads = self
            .tiles
            .par_iter_mut()
            .map(|tile| dispatch!(self.level, simd => apply_stored(simd, tile)));
        let load: f64 = loads.collect::<Vec<_>>().iter().sum();
        self.reconcile(0.0);

        let size = self.schedule.tile_grains();
        let energies = self
            .bodies
            .par_chunks(size)
            .zip(self.motions.par_chunks(size));
        let energies = energies.map(|(bodies, motions)| {
            let grains = bodies.iter().zip(motions).map(|(body, motion)| {
                let (velocity, spin) = free_motion(body, attempt);
                let change = velocity.distance_squared(motion.velocity())
                    + 0.4 * spin.distance_squared(motion.spin());
                change / body.inverse_mass
            });
            grains.sum::<f64>()
        });
        let energy: f64 = energies.collect::<Vec<_>>().iter().sum();
        if energy > 0.0 {
            (load / energy).sqrt()
        } else {
            0.0
        }
    }

    /// Makes sweep `number` of a solve, and returns the largest change of a contact's speed.
    pub fn sweep(&mut self, number: u32) -> f64 {
        let (recipe, beta) = (&self.recipe, self.momentum(number));
        let changes = self.tiles.par_iter_mut().map(|tile| {
            tile.load_copies(&self.predicted);
            if recipe.jacobi {
                tile.spare.clone_from(&tile.copies);
                dispatch!(self.level, simd => sweep_tile::<_, _, true>(simd, tile, beta, recipe))
            } else {
                dispatch!(self.level, simd => sweep_tile::<_, _, false>(simd, tile, beta, recipe))
            }
        });
        let change = changes.reduce(|| 0.0, f64::max);
        self.reconcile(self.momentum(number + 1));
        change
    }

    /// Nesterov's factor for sweep `number`.
    fn momentum(&self, number: u32) -> f64 {
        if number == 0 || self.recipe.jacobi {
            return 0.0;
        }
        (f64::from(number + 4) / f64::from(number + 7)).min(MAX_MOMENTUM)
    }

    /// Averages each grain's copies, and predicts the next sweep's start with momentum `beta`.
    fn reconcile(&mut self, beta: f64) {
        let size = self.schedule.tile_grains();
        let chunks = self
            .motions
            .par_chunks_mut(size)
            .zip(self.predicted.par_chunks_mut(size));
        chunks.enumerate().for_each(|(tile, grains)| {
            let (tiles, copies) = (&self.tiles, &self.copies);
            dispatch!(self.level, simd => average(simd, tile * size, grains, tiles, copies, beta));
        });
    }
}

/// Returns the sum of inverse mass times squared normal impulse.
#[inline(always)]
fn apply_stored<S: Simd, T: Real>(simd: S, tile: &mut Tile<T>) -> f64 {
    let mut load = splat::<S, T>(simd, 0.0);
    for pack in &tile.packs {
        let impulse = pack.impulse.load(simd);
        let pressure = impulse.dot(pack.normal.load(simd));
        load += pack.gather(simd, &tile.copies).inverse_mass * pressure * pressure;
        pack.apply(simd, impulse, &mut tile.copies);
    }
    sum::<S, T>(load)
}

/// Gauss-Seidel reads the running copies, and Jacobi those from before the sweep.
#[inline(always)]
fn sweep_tile<S: Simd, T: Real, const JACOBI: bool>(
    simd: S,
    tile: &mut Tile<T>,
    beta: f64,
    recipe: &Recipe,
) -> f64 {
    let (beta, lambda) = (
        splat::<S, T>(simd, beta),
        splat::<S, T>(simd, recipe.lambda),
    );
    let cone = Cone {
        relaxed: recipe.relaxed,
        ratio: if JACOBI { 1.0 } else { TANGENT_RATIO },
    };
    let mut change2 = splat::<S, T>(simd, 0.0);
    for pack in &mut tile.packs {
        let relative = pack.gather(simd, if JACOBI { &tile.spare } else { &tile.copies });
        let (normal, current) = (pack.normal.load(simd), pack.impulse.load(simd));
        let start = current.plus(beta, current - pack.previous.load(simd));
        let contact = Contact {
            normal,
            velocity: relative.at_contact(normal),
            bias: load(simd, &pack.bias),
            friction: load(simd, &pack.friction),
        };
        let mut impulse = cone.update(simd, start, &contact, load(simd, &pack.gain));
        if JACOBI {
            impulse = start.plus(lambda, impulse - start);
        }
        pack.previous.store(current);
        pack.impulse.store(impulse);
        let change = impulse - start;
        pack.apply(simd, change, &mut tile.copies);
        let weight = if JACOBI {
            relative.inverse_mass
        } else {
            relative.split_inverse_mass
        };
        change2 = change2.max(weight * weight * change.dot(change));
    }
    let scale = if JACOBI {
        8.0 / (3.0 * recipe.omega * recipe.lambda)
    } else {
        1.0
    };
    scale * largest::<S, T>(change2).sqrt()
}

/// Eight contacts as an update sees them.
pub struct Contact<S: Simd, T: Real> {
    pub normal: Wide3<S, T>,
    /// Of the owner's surface against the other's.
    pub velocity: Wide3<S, T>,
    pub bias: Wide<S, T>,
    pub friction: Wide<S, T>,
}

/// A friction law, and the metric in which impulses are projected on its cone.
#[derive(Clone, Copy)]
pub struct Cone {
    pub relaxed: bool,
    /// The normal gain over the tangential one. 1 gives the Euclidean projection.
    pub ratio: f64,
}

impl Cone {
    /// Steps `impulse` against the contact's velocity by `gain`, and projects it on the cone.
    #[inline(always)]
    pub fn update<S: Simd, T: Real>(
        self,
        simd: S,
        impulse: Wide3<S, T>,
        contact: &Contact<S, T>,
        gain: Wide<S, T>,
    ) -> Wide3<S, T> {
        let Contact {
            normal,
            velocity,
            bias,
            friction,
        } = *contact;
        let push = impulse.dot(normal) - gain * (velocity.dot(normal) + bias);
        let trial = impulse.plus(gain * T::from_f64(-1.0 / self.ratio), velocity);
        let drag = trial.plus(-trial.dot(normal), normal);
        let drag_size = drag.dot(drag).max(T::from_f64(1e-30)).sqrt();
        let mut pressure = push.max(splat::<S, T>(simd, 0.0));
        if self.relaxed {
            let lift = friction * T::from_f64(self.ratio);
            let on_surface =
                lift.mul_add(drag_size, push) / lift.mul_add(friction, T::from_f64(1.0));
            pressure = pressure.max(on_surface);
        }
        let grip = (friction * pressure / drag_size).min(T::from_f64(1.0));
        (normal * pressure).plus(grip, drag)
    }
}

#[inline(always)]
fn average<S: Simd, T: Real>(
    simd: S,
    first: usize,
    (motions, predicted): (&mut [Motion<T>], &mut [Motion<T>]),
    tiles: &[Tile<T>],
    copies: &Lists<[u32; 2]>,
    beta: f64,
) {
    let beta = splat::<S, T>(simd, beta);
    for (grain, (motion, predicted)) in (first..).zip(motions.iter_mut().zip(predicted)) {
        // Averaging the changes leaves the masses, and an untouched grain, exactly as they were.
        let before = load(simd, &motion.0);
        let mut change = splat::<S, T>(simd, 0.0);
        let copies = copies.get(grain);
        for &[tile, slot] in copies {
            change += load(simd, &tiles[tile as usize].copies[slot as usize].0) - before;
        }
        change *= T::from_f64(1.0) / T::from_f64(copies.len().max(1) as f64);
        let after = before + change;
        motion.0 = after.to_array();
        predicted.0 = beta.mul_add(change, after).to_array();
    }
}

#[cfg(test)]
mod tests;
