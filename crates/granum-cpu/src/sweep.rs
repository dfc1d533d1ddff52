//! The sweeps: each tile updates its own copies of the grains, and `reconcile`
//! averages them.
//!
//! A grain with c copies has 1/c of its mass in each, so the average is exactly the velocity that
//! all impulses together give it.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use granum_engine::SolverParams;
use granum_engine::params::{CALM_SWEEPS, MAX_MOMENTUM, MOMENTUM_CYCLE};
use rayon::prelude::*;

use crate::contact_law::Law;
use crate::control::Attempt;
use crate::lanes::{Real, Vectors, Wide, Wide3, largest, load, splat};
use crate::step::Simulation;
use crate::tile::{Motion, Pack, Tile};

/// The packs of one colour that a sweep takes together. One update is a long chain of dependent
/// steps, so gathering, updating and applying in separate loops lets the core overlap several.
pub const RUN: usize = 16;

impl<T: Real> Simulation<T> {
    /// Makes sweep `number` of a solve, and returns the largest change of a contact's speed.
    pub fn sweep(&mut self, number: u32, attempt: &Attempt) -> f64 {
        self.surroundings.show_pistons(&mut self.tiles, true);
        let (params, beta) = (&self.params, self.momentum(number));
        let changes = self.tiles.par_iter_mut().map(|tile| {
            self.machinery.show_bodies(tile, true);
            tile.load_copies(&self.predicted);
            dispatch!(self.level, simd => sweep_tile(simd, tile, beta, params))
        });
        let change = changes.reduce(|| 0.0, f64::max);
        let next_beta = self.momentum(number + 1);
        self.reconcile(next_beta, attempt);
        let change = self.ranks().largest(change);
        let change = change.max(self.machinery.sweep_links(
            number,
            self.pair_count(),
            [beta, next_beta],
            &self.params,
        ));
        self.push_pistons(next_beta);
        change
    }

    /// Nesterov's factor for sweep `number`.
    fn momentum(&self, number: u32) -> f64 {
        if number == 0 {
            return 0.0;
        }
        if number % MOMENTUM_CYCLE >= MOMENTUM_CYCLE - CALM_SWEEPS {
            return MAX_MOMENTUM / 2.0;
        }
        let long = self.params.long_solve;
        let length = f64::from((number % MOMENTUM_CYCLE).max(long)) / f64::from(long);
        (f64::from(number + 4) / f64::from(number + 7)).min(1.0 - (1.0 - MAX_MOMENTUM) / length)
    }

    /// Averages each grain's copies, and predicts the next sweep's start with momentum `beta`.
    pub fn reconcile(&mut self, beta: f64, attempt: &Attempt) {
        let (size, level, tiles) = (self.schedule.tile_grains(), self.level, &self.tiles);
        let grains = (
            self.motions.par_chunks_mut(size),
            self.predicted.par_chunks_mut(size),
            tiles,
        );
        grains.into_par_iter().for_each(|(motions, sums, tile)| {
            dispatch!(level, simd => sum_changes(simd, motions, sums, tile, tiles));
            if !tile.is_shared {
                dispatch!(level, simd => average(simd, motions, sums, tile, beta));
            }
        });
        if self.halo.ranks().are_several() {
            self.halo.sum(&mut self.predicted, |sum| &mut sum.0);
            let grains = (
                self.motions.par_chunks_mut(size),
                self.predicted.par_chunks_mut(size),
                tiles,
            );
            let shared = grains.into_par_iter().filter(|(.., tile)| tile.is_shared);
            shared.for_each(|(motions, sums, tile)| {
                dispatch!(level, simd => average(simd, motions, sums, tile, beta));
            });
        }
        self.bind_clumps(beta, attempt);
        self.machinery.push_bodies(&self.tiles);
    }
}

#[inline(always)]
fn sweep_tile<S: Simd, T: Real>(
    simd: S,
    tile: &mut Tile<T>,
    beta: f64,
    params: &SolverParams,
) -> f64 {
    let (mut change2, mut first) = (splat::<S, T>(simd, 0.0), 0);
    // Each pack's contact velocities, and then its changes of impulse.
    let mut vectors = [Vectors::default(); RUN];
    let laws = if tile.laws_act { &tile.laws[..] } else { &[] };
    for &end in &tile.runs {
        let run = std::mem::replace(&mut first, end as usize)..end as usize;
        let packs = &mut tile.packs[run.clone()];
        for ((pack, number), vector) in packs.iter().zip(run.clone()).zip(&mut vectors) {
            vector.store(
                pack.gather(simd, &tile.copies, tile.drifts.get(number))
                    .at_contact(pack.normal.load(simd)),
            );
        }
        for ((pack, number), vector) in packs.iter_mut().zip(run.clone()).zip(&mut vectors) {
            let change = update(
                simd,
                (pack, laws.get(number)),
                vector.load(simd),
                beta,
                params,
            );
            vector.store(change);
            let speed = change * load(simd, &pack.gain).max(T::from_f64(1e-30)).recip();
            change2 = change2.max(speed.dot(speed));
        }
        for (pack, vector) in packs.iter().zip(&vectors) {
            pack.apply(simd, vector.load(simd), &mut tile.copies);
        }
        for (pack, turning) in packs
            .iter()
            .zip(tile.turnings.get_mut(run).unwrap_or_default())
        {
            let (change, speed2) = turning.update(simd, pack, &tile.copies, beta);
            turning.apply(simd, pack, change, &mut tile.copies);
            change2 = change2.max(speed2);
        }
    }
    largest::<S, T>(change2).sqrt()
}

/// Updates a pack's impulses, and returns how they differ from those that the copies have felt.
#[inline(always)]
fn update<S: Simd, T: Real>(
    simd: S,
    (pack, law): (&mut Pack<T>, Option<&Law<T>>),
    velocity: Wide3<S, T>,
    beta: f64,
    params: &SolverParams,
) -> Wide3<S, T> {
    let current = pack.impulse.load(simd);
    let start = current.plus(
        splat::<S, T>(simd, beta),
        current - pack.previous.load(simd),
    );
    let gains = [load(simd, &pack.gain), load(simd, &pack.slip_gain)];
    let impulse =
        Contact::of(simd, pack, velocity).project(simd, start, gains, params.relaxed, law);
    pack.previous.store(current);
    pack.impulse.store(impulse);
    impulse - start
}

/// Eight contacts as an update sees them.
pub struct Contact<S: Simd, T: Real> {
    pub normal: Wide3<S, T>,
    /// Of the owner's surface against the other's.
    pub velocity: Wide3<S, T>,
    pub bias: Wide<S, T>,
    pub friction: Wide<S, T>,
}

impl<S: Simd, T: Real> Contact<S, T> {
    #[inline(always)]
    pub fn of(simd: S, pack: &Pack<T>, velocity: Wide3<S, T>) -> Self {
        Self {
            normal: pack.normal.load(simd),
            velocity,
            bias: load(simd, &pack.bias),
            friction: load(simd, &pack.friction),
        }
    }

    /// Steps `impulse` against the velocity by a normal and a tangential gain, and projects it on
    /// the cone in their metric. Equal gains give the Euclidean projection.
    #[inline(always)]
    pub fn project(
        &self,
        simd: S,
        impulse: Wide3<S, T>,
        [gain, slip_gain]: [Wide<S, T>; 2],
        relaxed: bool,
        law: Option<&Law<T>>,
    ) -> Wide3<S, T> {
        let Self {
            normal,
            velocity,
            bias,
            friction,
        } = *self;
        let tiny = T::from_f64(1e-30);
        let push = impulse.dot(normal) - gain * (velocity.dot(normal) + bias);
        let trial = impulse.plus(-slip_gain, velocity);
        let drag = trial.plus(-trial.dot(normal), normal);
        let drag_size = drag.dot(drag).max(tiny).sqrt();
        let mut pressure = push.max(splat::<S, T>(simd, 0.0));
        if relaxed {
            let lift = friction * gain / slip_gain.max(tiny);
            let on_surface =
                lift.mul_add(drag_size, push) / lift.mul_add(friction, T::from_f64(1.0));
            pressure = pressure.max(on_surface);
        }
        if let Some(law) = law {
            pressure = law.pressure(simd, pressure, gain.mul_add(bias, push), gain);
        }
        let grip = (friction * pressure / drag_size).min(T::from_f64(1.0));
        (normal * pressure).plus(grip, drag)
    }
}

/// Sums in `predicted` how each grain's copies differ from it. Averaging changes leaves an untouched
/// grain exactly as it was.
#[inline(always)]
fn sum_changes<S: Simd, T: Real>(
    simd: S,
    motions: &[Motion<T>],
    predicted: &mut [Motion<T>],
    tile: &Tile<T>,
    tiles: &[Tile<T>],
) {
    for ((sum, motion), (copy, share)) in predicted
        .iter_mut()
        .zip(motions)
        .zip(tile.copies.iter().zip(&tile.shares))
    {
        sum.0 = ((load(simd, &copy.0) - load(simd, &motion.0)) * share.at_home).to_array();
    }
    for &[home, number, slot] in &tile.abroad {
        let change = load(simd, &tiles[number as usize].copies[slot as usize].0)
            - load(simd, &motions[home as usize].0);
        predicted[home as usize].0 = (load(simd, &predicted[home as usize].0) + change).to_array();
    }
}

/// Adds the mean of those changes to the motions, and replaces them by the next sweep's start.
#[inline(always)]
fn average<S: Simd, T: Real>(
    simd: S,
    motions: &mut [Motion<T>],
    predicted: &mut [Motion<T>],
    tile: &Tile<T>,
    beta: f64,
) {
    let (zero, beta) = (splat::<S, T>(simd, 0.0), splat::<S, T>(simd, beta));
    let masses = load(simd, &[0u8, 0, 0, 1, 0, 0, 0, 1].map(T::from)).simd_gt(zero);
    for ((motion, predicted), share) in motions.iter_mut().zip(predicted).zip(&tile.shares) {
        let change = masses.select(zero, load(simd, &predicted.0) / share.copies);
        let after = load(simd, &motion.0) + change;
        motion.0 = after.to_array();
        predicted.0 = masses
            .select(after * share.copies, beta.mul_add(change, after))
            .to_array();
    }
}

#[cfg(test)]
mod tests;
