//! Gives the device many steps at a time, so that it seldom waits for the host.

use std::time::Duration;

use granum_base::{Error, ErrorKind, Result};
use granum_engine::params::{LINK_COST, TICKS_PER_STEP};
use granum_engine::{StepRecord, crowded, diverged};

use super::recorder::submit;
use super::stages::{Repeats, record_step};
use crate::protocol::{Fault, LOG_LENGTH, Phase, Status, Tally};
use crate::state::{DeviceState, with_grain_count};

/// The time of one submission on hardware, in s. macOS stops one that takes a few tenths of a
/// second, and Windows resets the GPU after 2 s.
const ROUND_SECONDS: f64 = 0.05;
/// The contact-updates in a second that are assumed until a batch has been timed: those of a weak GPU.
const FIRST_UPDATE_RATE: f64 = 2e8;
/// Contact-updates in one submission of a software driver, which nothing stops.
const SOFTWARE_UPDATES_PER_ROUND: f64 = 1e8;
/// Contact-updates in a batch, after which a long call can report progress or grow the arrays.
const UPDATES_PER_BATCH: u64 = 4_000_000_000;
/// A batch has room for at least this many steps, so that even the largest bed seldom waits.
const LEAST_STEPS_PER_BATCH: u64 = 16;
/// These two bound the time and memory that the host spends on recording a batch.
const MOST_SWEEPS_PER_ROUND: u64 = 128;
const MOST_ROUNDS: u64 = 256;
/// With more, the index of a row's words would overflow 32 bits.
const MOST_PAIRS: u32 = 1 << 29;

/// What the next steps are expected to take. A wrong forecast only costs time.
pub struct Forecast {
    ticks: u32,
    sweeps: u32,
    /// Contact-updates in a second.
    update_rate: f64,
}

impl Forecast {
    pub fn new(sweeps: u32) -> Self {
        Self {
            ticks: TICKS_PER_STEP,
            sweeps,
            update_rate: FIRST_UPDATE_RATE,
        }
    }

    /// Takes the device's speed from the `time` of a batch. All of that counts as the sweeps' time,
    /// which errs towards short submissions.
    pub fn note_time(&mut self, records: &[StepRecord], time: Duration) {
        let updates: f64 = records.iter().map(|record| record.contact_updates).sum();
        if updates > 0.0 {
            self.update_rate = updates / time.as_secs_f64();
        }
    }

    /// The most sweeps in a round, if each has so many contact-`updates`.
    fn most_sweeps(&self, updates: u64, is_hardware: bool) -> u64 {
        // A round records half as many sweeps again, for the guard.
        let budget = match is_hardware {
            true => self.update_rate * ROUND_SECONDS / 1.5,
            false => SOFTWARE_UPDATES_PER_ROUND,
        };
        (budget as u64 / updates).clamp(1, MOST_SWEEPS_PER_ROUND)
    }

    /// Follows the last few `records`, or a solve that has outlasted its batch.
    pub fn update(&mut self, records: &[StepRecord], status: &Status) {
        let recent = &records[records.len().saturating_sub(4)..];
        if let Some(last) = recent.last() {
            let sweeps: u64 = recent.iter().map(|record| u64::from(record.sweeps)).sum();
            (self.ticks, self.sweeps) = (last.ticks, (sweeps / recent.len() as u64) as u32);
        } else if status.phase() == Phase::Sweep {
            self.sweeps = self.sweeps.max(status.get(Tally::Sweeps));
        }
    }

    /// The rounds of a batch that is to cover so many `ticks`, and the sweeps of each. A round is
    /// one recorded step.
    pub fn batch(&self, state: &DeviceState, ticks: u64) -> (u32, u32) {
        let uniforms = &state.uniforms;
        let pairs = state.status.get(Tally::Pairs).max(state.stored_grains());
        let links = uniforms.joints + uniforms.body_contacts;
        let updates = (u64::from(pairs) + u64::from(LINK_COST) * u64::from(links)).max(1);
        let most_sweeps = self.most_sweeps(updates, state.gpu.adapter().is_hardware());
        let passes = 1 + uniforms.projects + uniforms.rattles;
        let rounds_per_step = u64::max(u64::from(self.sweeps).div_ceil(most_sweeps), passes.into());
        let sweeps = u64::from(self.sweeps + 1).min(most_sweeps);
        let steps = ticks.div_ceil(self.ticks.into());
        let affordable = UPDATES_PER_BATCH / (updates * sweeps * rounds_per_step);
        let most_steps = affordable.clamp(LEAST_STEPS_PER_BATCH, (LOG_LENGTH / 2).into());
        let rounds = (steps.min(most_steps) * rounds_per_step).min(MOST_ROUNDS);
        let (rounds, sweeps) = state.tuning.batch.unwrap_or((rounds as u32, sweeps as u32));
        (rounds.max(1), sweeps.max(1))
    }
}

/// Submits so many `rounds`, without waiting.
pub fn run_batch(state: &mut DeviceState, rounds: u32, sweeps: u32) {
    let collides = state.buffers.capacity.features.collisions;
    let repeats = Repeats {
        collision_rounds: u32::from(collides) * 2 * (state.status.get(Tally::CollisionRounds) + 1),
        warm_starts: 1 + state.uniforms.rescales,
        sweeps,
    };
    for _ in 0..rounds {
        submit(state, |recorder| record_step(recorder, repeats));
    }
}

/// Lets the device go on from the status last read, or says why it cannot.
pub fn resume(state: &mut DeviceState) -> Result<()> {
    match (state.status.phase(), state.status.fault()) {
        (Phase::Failed, Fault::Diverged) => Err(diverged()),
        (Phase::Failed, Fault::Crowded) => Err(crowded()),
        (Phase::Failed, _) => Err(Error::new(
            ErrorKind::Device,
            format!(
                "the driver of {} cut a kernel's loop short, as Mesa 22 does after 65535 rounds",
                state.gpu.adapter().name()
            ),
            "use a newer driver or the CPU backend; the world stands at its last whole step",
        )),
        _ => grow_awaited(state)
            .map_err(|error| with_grain_count(error, state.stored_grains() as usize)),
    }
}

/// Grows the arrays for which the device waits, if any.
fn grow_awaited(state: &mut DeviceState) -> Result<()> {
    let word = match state.status.phase() {
        Phase::AwaitPairs => Tally::Pairs,
        Phase::AwaitCopies => Tally::ForeignCopies,
        _ => return Ok(()),
    };
    let needed = state.status.get(word);
    if needed > MOST_PAIRS {
        let why = format!("it has {needed} or more pairs of grains");
        return Err(state.gpu.device().too_large(&why));
    }
    state.grow(|capacity, tuning| match word {
        Tally::Pairs => capacity.pairs = tuning.with_headroom(needed),
        _ => capacity.foreign_copies = tuning.with_headroom(needed),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slower_gpu_gets_fewer_sweeps_in_a_submission() {
        let step = StepRecord {
            contact_updates: 3.1e8,
            ..StepRecord::default()
        };
        let sweeps = [0.1, 1.0, 100.0].map(|seconds| {
            let mut forecast = Forecast::new(10);
            forecast.note_time(
                std::slice::from_ref(&step),
                Duration::from_secs_f64(seconds),
            );
            forecast.most_sweeps(1_000_000, true)
        });
        // With the guard's 50% more, 103 sweeps take 0.05 s at the first speed.
        assert_eq!(sweeps, [103, 10, 1]);
    }
}
