//! The stage `sweep`: each tile projects its impulses on their cones and updates its own copies of
//! the grains. Then the copies are averaged, and the links are swept.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use granum_engine::SolverParams;
use granum_engine::params::{CALM_SWEEPS, MAX_MOMENTUM, MOMENTUM_CYCLE};
use rayon::prelude::*;

use super::reconcile::reconcile;
use crate::contacts::Contacts;
use crate::control::Attempt;
use crate::grains::Grains;
use crate::machines::{Estimate, Machines, sweep_links};
use crate::models::ContactLaw;
use crate::rows::{ContactPack, RUN};
use crate::setup::Setup;
use crate::tile::Tile;
use granum_base::cone::{EightContacts, held_share, projected_normal};
use granum_base::lanes::{Real, TINY, Vectors, Wide, Wide3, largest, load, prefetch, splat};

/// Collective: makes sweep `number` of a solve, and returns the largest change of a contact's
/// speed.
pub fn sweep<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    number: u32,
    grains: &Grains,
    machines: &mut Machines,
    contacts: &mut Contacts<T>,
) -> f64 {
    let params = &setup.params;
    let betas @ [beta, next_beta] = [number, number + 1].map(|number| momentum(params, number));
    machines.load_piston_speeds(&mut contacts.tiles, Estimate::Predicted);
    let changes = contacts.tiles.par_iter_mut().map(|tile| {
        machines.load_body_motions(tile, Estimate::Predicted);
        dispatch!(setup.level, simd => sweep_tile(simd, tile, beta, params))
    });
    let of_grains = changes.reduce(|| 0.0, f64::max);
    reconcile(setup, attempt, next_beta, grains, machines, contacts);
    let join = |(a, b): (f64, usize), (c, d): (f64, usize)| (a.max(c), b + d);
    let (of_grains, pairs) = (setup.ranks).fold((of_grains, contacts.active_count()), join);
    let of_links = sweep_links(params, number, pairs, betas, machines);
    machines.reconcile_pistons(&setup.ranks, &contacts.tiles, next_beta);
    of_grains.max(of_links)
}

/// Nesterov's factor for sweep `number`.
fn momentum(params: &SolverParams, number: u32) -> f64 {
    if number == 0 {
        return 0.0;
    }
    if number % MOMENTUM_CYCLE >= MOMENTUM_CYCLE - CALM_SWEEPS {
        return MAX_MOMENTUM / 2.0;
    }
    let long = params.long_solve;
    let length = f64::from((number % MOMENTUM_CYCLE).max(long)) / f64::from(long);
    (f64::from(number + 4) / f64::from(number + 7)).min(1.0 - (1.0 - MAX_MOMENTUM) / length)
}

#[inline(always)]
fn sweep_tile<S: Simd, T: Real>(
    simd: S,
    tile: &mut Tile<T>,
    beta: f64,
    params: &SolverParams,
) -> f64 {
    let mut change2 = splat::<S, T>(simd, 0.0);
    // Each pack's contact velocities, and then its changes of impulse.
    let mut vectors = [Vectors::default(); RUN];
    let (rows, models) = (&mut tile.rows, &mut tile.models);
    let (packs, copies, drifts) = (&mut rows.packs[..], &mut rows.copies[..], &rows.drifts[..]);
    let shifts = &rows.shifts[..];
    for run in rows.colours.runs() {
        for (&number, vector) in run.iter().zip(&mut vectors) {
            let pack = &packs[number as usize];
            let relative = pack.gather(
                simd,
                copies,
                drifts.get(number as usize),
                shifts.get(number as usize),
            );
            vector.store(relative.at_contact(pack.normal.load(simd)));
        }
        for (&number, vector) in run.iter().zip(&mut vectors) {
            // Most packs follow each other, and a large bed waits for memory.
            if let Some(later) = packs.get(number as usize + 2 * RUN) {
                prefetch(simd, later);
            }
            let (pack, law) = (&mut packs[number as usize], models.law(number as usize));
            let change = update(simd, (pack, law), vector.load(simd), beta, params);
            vector.store(change);
            let mobility = load(simd, &pack.gain).max(T::from_f64(TINY)).recip();
            change2 = change2.max(change.dot(change) * mobility * mobility);
        }
        for (&number, vector) in run.iter().zip(&vectors) {
            packs[number as usize].apply(
                simd,
                vector.load(simd),
                copies,
                shifts.get(number as usize),
            );
        }
        change2 = models.sweep(simd, (run, packs), copies, beta, change2);
    }
    largest::<S, T>(change2).sqrt()
}

/// Updates a pack's impulses, and returns the change that the copies are still to get.
#[inline(always)]
fn update<S: Simd, T: Real>(
    simd: S,
    (pack, law): (&mut ContactPack<T>, Option<ContactLaw<'_, T>>),
    velocity: Wide3<S, T>,
    beta: f64,
    params: &SolverParams,
) -> Wide3<S, T> {
    let current = pack.impulse.load(simd);
    let start = current.ahead(simd, pack.previous.load(simd), beta);
    let gains = [load(simd, &pack.gain), load(simd, &pack.slip_gain)];
    let impulse =
        ConeUpdate::of(simd, pack, velocity).project(simd, start, gains, params.relaxed, law);
    pack.previous.store(current);
    pack.impulse.store(impulse);
    impulse - start
}

/// Eight contacts as an update sees them.
pub struct ConeUpdate<S: Simd, T: Real> {
    pub normal: Wide3<S, T>,
    /// The velocity of the owner's surface against the other's.
    pub velocity: Wide3<S, T>,
    pub bias: Wide<S, T>,
    pub friction: Wide<S, T>,
}

impl<S: Simd, T: Real> ConeUpdate<S, T> {
    #[inline(always)]
    pub fn of(simd: S, pack: &ContactPack<T>, velocity: Wide3<S, T>) -> Self {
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
        law: Option<ContactLaw<'_, T>>,
    ) -> Wide3<S, T> {
        let (normal, velocity) = (self.normal, self.velocity);
        let (bias, friction) = (self.bias, self.friction);
        let (numbers, tiny) = (EightContacts::<S, T>::new(simd), T::from_f64(TINY));
        let trial_normal = (-gain).mul_add(velocity.dot(normal) + bias, impulse.dot(normal));
        let trial = impulse.plus(-slip_gain, velocity);
        let mut tangential = trial.plus(-trial.dot(normal), normal);
        if let Some(law) = law {
            tangential = law.tangential_impulse(simd, tangential, slip_gain);
        }
        let size = tangential.dot(tangential).max(tiny).sqrt();
        let lift = match relaxed {
            true => Some(friction * gain / slip_gain.max(tiny)),
            false => None,
        };
        let mut normal_impulse = projected_normal(numbers, [trial_normal, size], friction, lift);
        if let Some(law) = law {
            let stopping = gain.mul_add(bias, trial_normal);
            normal_impulse = law.normal_impulse(simd, [normal_impulse, stopping, gain]);
        }
        let held = held_share(numbers, [normal_impulse, size], friction);
        (normal * normal_impulse).plus(held, tangential)
    }
}

#[cfg(test)]
mod tests;
