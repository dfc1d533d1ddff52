//! What a contact does besides keeping its gap: it gives back the energy of an impact, and yields
//! at a limit of its force. Twin of `shaders/common/contact_law.wgsl`.
//!
//! An impact within the solve lands in one step and parts in the next. With u₀ and u₁ the parting
//! speeds before and after a step, an impulse p does the work p (u₀ + u₁) / 2. The landing stores
//! that work, and the parting obeys p (u₁ + e u₀) = S. So a contact alone parts at e times its
//! speed, and at e = 1 energy is kept however levers turn and however many contacts act at once.

use fearless_simd::prelude::*;
use granum_engine::params::{LEAST_STORED, UNLIMITED};

use crate::lanes::{LANES, Lanes, Real, Wide, load, splat};

/// The law of a pack's eight contacts.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Law<T> {
    /// S, twice an energy; 0 if the contact has nothing to give back.
    pub stored: Lanes<T>,
    /// e u₀, or u₀ if the contact already parts; with a term for gravity.
    recoil: Lanes<T>,
    /// −u₀.
    closing: Lanes<T>,
    /// The impulse of adhesion, which the contact's own includes.
    pull: Lanes<T>,
    /// 0 for a contact that must not bounce in the solve.
    restitution: Lanes<T>,
    /// The largest normal impulse, or `UNLIMITED`.
    pub limit: Lanes<T>,
    /// The force that crushes the smaller grain, or `UNLIMITED`. Written by `tile_contacts`.
    pub crushing_force: Lanes<T>,
    /// The factor on a nip's limit: see `SUPPORT_DEPTH`. Written by `spread_nip`.
    pub support: Lanes<T>,
}

/// Eight contacts as a step begins.
pub struct Approach<S: Simd, T: Real> {
    /// Without this step's gravity.
    pub parting: Wide<S, T>,
    pub restitution: Wide<S, T>,
    /// See `Detail::rebound`.
    pub rebound: Wide<S, T>,
    /// The closing speed that gravity adds in a step.
    pub fall: Wide<S, T>,
    /// The one that just closes the gap in a step.
    pub reach: Wide<S, T>,
    /// From `yielding`.
    pub inverse_mass: Wide<S, T>,
    /// The impulse of adhesion, and the squared speed that it takes to leave its range.
    pub adhesion: Option<[Wide<S, T>; 2]>,
}

/// The sum of two grains' inverse masses, as the laws take it. A fixed grain that meets a body counts
/// as one of the mean mass.
#[inline(always)]
pub fn yielding<S: Simd, T: Real>(simd: S, inverse_mass: Wide<S, T>) -> Wide<S, T> {
    inverse_mass
        .simd_gt(T::default())
        .select(inverse_mass, splat::<S, T>(simd, 1.0))
}

/// A loaded contact as a step leaves it.
pub struct Outcome {
    pub pressure: f64,
    pub parting: f64,
    pub inverse_mass: f64,
    /// The square of the least speed that bounces.
    pub bounce_speed2: f64,
}

impl<T: Real> Law<T> {
    /// That of contacts which only keep their gaps.
    pub fn unlimited() -> Self {
        let [zero, one, unlimited] = [0.0, 1.0, UNLIMITED].map(|value| [T::from_f64(value); LANES]);
        Self {
            stored: zero,
            recoil: zero,
            closing: zero,
            pull: zero,
            restitution: zero,
            limit: unlimited,
            crushing_force: unlimited,
            support: one,
        }
    }

    /// Whether it can change any lane's impulse.
    #[inline(always)]
    pub fn acts<S: Simd>(&self, simd: S) -> bool {
        let is_limited = load(simd, &self.limit).simd_lt(T::from_f64(UNLIMITED));
        (is_limited | load(simd, &self.stored).simd_gt(T::default())).any_true()
    }

    /// Sets what a contact has to give back.
    #[inline(always)]
    pub fn recall_energy<S: Simd>(&mut self, simd: S, approach: &Approach<S, T>) {
        let (zero, tiny) = (splat::<S, T>(simd, 0.0), T::from_f64(1e-20));
        let (mut restitution, parting) = (approach.restitution, approach.parting);
        let mut is_stored = approach.rebound.simd_gt(zero);
        let mut stored2 = approach.rebound * approach.rebound;
        if let Some([pull, escape2]) = approach.adhesion {
            // Adhesion slows the speed at which the contact would part if it were alone.
            let (closing, half) = ((-parting).max(zero), T::from_f64(0.5));
            let mean = (closing + restitution * closing) * half;
            let free = mean - closing + mean.mul_add(mean, stored2).sqrt();
            let held = (free * free - escape2).max(zero).sqrt();
            let slowed = restitution * held / free.max(tiny);
            restitution = is_stored.select(slowed, restitution);
            stored2 = (held + closing) * (held - restitution * closing);
            is_stored &= held.simd_gt(zero);
            self.pull = pull.to_array();
        }
        let stored = (stored2 / approach.inverse_mass).max(tiny);
        self.stored = is_stored.select(stored, zero).to_array();
        // Under gravity the impulses of both steps also carry the weight. With this term a drop still
        // rebounds to e² of its height, wherever in the step it lands.
        let one = splat::<S, T>(simd, 1.0);
        let flight = (approach.reach / (-parting).max(tiny)).max(zero).min(one);
        let flight = approach.rebound.simd_gt(zero).select(one, flight);
        let weight = (one - restitution) * approach.fall * (flight - T::from_f64(0.5));
        self.recoil = (parting.max(restitution * parting) + weight).to_array();
        self.closing = (-parting).to_array();
        self.restitution = restitution.to_array();
    }

    /// The normal impulse, from the one `keeping` the gap. `stopping` is the one that would make
    /// the parting speed 0, and `gain` the impulse for a unit of that speed.
    #[inline(always)]
    pub fn pressure<S: Simd>(
        &self,
        simd: S,
        keeping: Wide<S, T>,
        stopping: Wide<S, T>,
        gain: Wide<S, T>,
    ) -> Wide<S, T> {
        let (stored, pull) = (load(simd, &self.stored), load(simd, &self.pull));
        let half = (stopping - pull - gain * load(simd, &self.recoil)) * T::from_f64(0.5);
        let releasing = pull + half + half.mul_add(half, gain * stored).sqrt();
        let is_stored = stored.simd_gt(splat::<S, T>(simd, 0.0));
        (is_stored.select(keeping.max(releasing), keeping)).min(load(simd, &self.limit))
    }

    pub fn bounces(&self, lane: usize) -> bool {
        self.restitution[lane] > T::default()
    }

    /// The contact's `rebound` in the next step, if it has energy to give back then.
    pub fn rebound(&self, lane: usize, outcome: &Outcome) -> Option<f64> {
        let [stored, recoil, pull, restitution]: [f64; 4] =
            [&self.stored, &self.recoil, &self.pull, &self.restitution].map(|of| of[lane].into());
        let left = restitution * (stored - (outcome.pressure - pull) * (outcome.parting + recoil));
        let closing = (-outcome.parting).max(self.closing[lane].into());
        let goes_on = match stored > 0.0 {
            true => left > LEAST_STORED * stored,
            false => left > 0.0 && closing > 0.0 && closing * closing > outcome.bounce_speed2,
        };
        let inverse_mass = if outcome.inverse_mass > 0.0 {
            outcome.inverse_mass
        } else {
            1.0
        };
        goes_on.then(|| (left * inverse_mass).sqrt())
    }
}

granum_base::stored! {
    Law<T> { stored, recoil, closing, pull, restitution, limit, crushing_force, support }
}
