//! Chooses what a batch records, from what the latest steps took. A wrong forecast only costs time:
//! what is recorded in vain is idle, and a step that needs more goes on in the next round.

use std::collections::VecDeque;
use std::time::Duration;

use granum_engine::StepRecord;
use granum_engine::params::{LINK_COST, TICKS_PER_STEP};

use super::batch::Batch;
use super::stages::{Repeats, launches_in};
use crate::protocol::structs::LoggedStep;
use crate::protocol::{LOG_LENGTH, Phase, Status, Tally};
use crate::state::DeviceState;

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
const MOST_CHECKS_PER_ROUND: u32 = 4;
/// The next solves are expected to be like those of so many steps, and the searches as frequent as in
/// so many.
const SOLVES_FOLLOWED: usize = 4;
const SEARCHES_FOLLOWED: usize = 32;
/// About the dispatches of a round, without its sweeps and its search.
const OTHER_DISPATCHES: u32 = 13;

/// What the next steps are expected to take.
pub struct Forecast {
    ticks: u32,
    /// Those of a whole step.
    sweeps: u32,
    /// Those before the guard first looks.
    first_sweeps: u32,
    /// The latest comes first.
    steps: VecDeque<LoggedStep>,
    /// Contact-updates in a second.
    update_rate: f64,
}

impl Forecast {
    pub fn new(sweeps: u32) -> Self {
        Self {
            ticks: TICKS_PER_STEP,
            sweeps,
            first_sweeps: sweeps,
            steps: VecDeque::new(),
            update_rate: FIRST_UPDATE_RATE,
        }
    }

    /// The length of the next steps.
    pub fn step_ticks(&self) -> u32 {
        self.ticks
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
        // A round records up to half as many sweeps again, for the guard.
        let budget = match is_hardware {
            true => self.update_rate * ROUND_SECONDS / 1.5,
            false => SOFTWARE_UPDATES_PER_ROUND,
        };
        (budget as u64 / updates).clamp(1, MOST_SWEEPS_PER_ROUND)
    }

    /// Follows the new `steps`, or a solve that has outlasted its batch.
    pub fn update(&mut self, steps: &[LoggedStep], status: &Status) {
        steps.iter().for_each(|&step| self.steps.push_front(step));
        self.steps.truncate(SEARCHES_FOLLOWED);
        if let Some(last) = steps.last() {
            let sweeps: u64 = self.solves().map(|step| u64::from(step.sweeps)).sum();
            (self.ticks, self.sweeps) =
                (last.ticks, (sweeps / self.solves().count() as u64) as u32);
            self.first_sweeps = self
                .solves()
                .map(|step| step.first_sweeps)
                .fold(0, u32::max);
        } else if status.phase() == Phase::Sweep {
            self.sweeps = self.sweeps.max(status.get(Tally::Sweeps));
            self.first_sweeps = self.first_sweeps.max(self.sweeps);
        }
    }

    fn solves(&self) -> impl Iterator<Item = &LoggedStep> {
        self.steps.iter().take(SOLVES_FOLLOWED)
    }

    /// The sweeps and the checks of a round, which has room for about `most` sweeps.
    fn sweeps_and_checks(&self, passes: u32, most: u32) -> (u32, u32, u32) {
        // Falling short wastes a whole round, and a sweep too many only one dispatch.
        let first = self
            .first_sweeps
            .saturating_add(self.first_sweeps.div_ceil(8));
        let checks = |step: &LoggedStep| step.checks.div_ceil(passes + step.redos);
        let checks = self
            .solves()
            .map(checks)
            .fold(1, u32::max)
            .min(MOST_CHECKS_PER_ROUND);
        let later = |step: &LoggedStep| {
            (step.sweeps.saturating_sub(step.first_sweeps)).div_ceil(step.checks.max(2) - 1)
        };
        let later = self.solves().map(later).fold(0, u32::max);
        (first.min(most), checks, later.min(most / checks).max(1))
    }

    /// Of how many rounds one records the search, if each has so many `sweeps`. That weighs its idle
    /// dispatches against the rounds for which a step that needs it must wait.
    fn search_period(&self, sweeps: u32) -> u32 {
        // Until steps have shown otherwise, one more search is assumed.
        let searches = self.steps.iter().map(|step| step.searches).sum::<u32>() + 1;
        let rate = f64::from(searches) / self.steps.len().max(1) as f64;
        let phases = [Phase::SizeSkins, Phase::SortGrains];
        let of_search: usize = phases
            .map(|phase| launches_in(phase).len() + 1)
            .iter()
            .sum();
        let period =
            (2.0 * of_search as f64 / (rate * f64::from(OTHER_DISPATCHES + sweeps))).sqrt();
        (period.round() as u32).max(1)
    }

    /// The batch that is to cover so many `ticks`.
    pub fn batch(&self, state: &DeviceState, ticks: u64) -> Batch {
        let (uniforms, has) = (&state.uniforms, state.buffers.capacity.features);
        let contacts = state.status.get(Tally::Contacts).max(state.stored_grains());
        let links = uniforms.joints
            + uniforms
                .body_contacts
                .max(state.status.get(Tally::BodyContacts));
        let updates = (u64::from(contacts) + u64::from(LINK_COST) * u64::from(links)).max(1);
        let most_sweeps = self.most_sweeps(updates, state.gpu.adapter().is_hardware());
        let passes = uniforms.passes();
        let (sweeps, checks, later_sweeps) = self.sweeps_and_checks(passes, most_sweeps as u32);

        // Poisson's law applies the impulses of compression again, in a round of their own.
        let least_rounds = u64::from(passes + uniforms.poisson);
        let rounds_per_step = (u64::from(self.sweeps).div_ceil(most_sweeps)).max(least_rounds);
        let affordable = UPDATES_PER_BATCH / (updates * u64::from(sweeps.max(1)) * rounds_per_step);
        let most_steps = affordable.clamp(LEAST_STEPS_PER_BATCH, (LOG_LENGTH / 2).into());
        let steps = ticks.div_ceil(self.ticks.into()).min(most_steps);
        let rounds = (steps * rounds_per_step).min(MOST_ROUNDS) as u32;
        let (rounds, sweeps) = state.tuning.batch.unwrap_or((rounds, sweeps));
        let collision_rounds = 2 * (state.status.get(Tally::CollisionRounds) + 1);
        Batch {
            rounds: rounds.max(1),
            search_period: self.search_period(sweeps),
            repeats: Repeats {
                collision_rounds: u32::from(has.collisions) * collision_rounds,
                warm_starts: 1 + uniforms.rescales * u32::from(!has.sweep_rescales()),
                sweeps: sweeps.max(1),
                checks,
                later_sweeps,
            },
        }
    }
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

    #[test]
    fn the_search_is_recorded_more_seldom_where_steps_need_it_more_seldom() {
        let periods = [1, 8, 64].map(|steps_apart| {
            let step = |number: u32| LoggedStep {
                searches: (number % steps_apart == steps_apart - 1).into(),
                ..bytemuck::Zeroable::zeroed()
            };
            let mut forecast = Forecast::new(8);
            forecast.update(&Vec::from_iter((0..32).map(step)), &Status::decode(&[]));
            forecast.search_period(8)
        });
        assert_eq!(periods, [1, 2, 5]);
    }
}
