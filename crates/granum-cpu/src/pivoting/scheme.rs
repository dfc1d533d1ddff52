//! The schemes of Stewart and Trinkle (1996) and of Anitescu and Potra (1997), for one step.

use std::collections::BTreeSet;

use granum_base::{POSITION_RANGE, Result};
use granum_engine::params::MAX_SOLVED_TRAVEL;
use granum_engine::{StepRecord, diverged};
use granum_model::LemkeVariant;

use super::Stepper;
use super::contacts::{Contact, Side};
use super::movers::Movers;
use super::rows::Solved;
use crate::control::Attempt;
use crate::integrate::Totals;
use crate::twist::Twist;

/// The fixed point gives up after this many solves with one active set,
const MAX_ROUNDS: u32 = 60;
/// or after this many that come no nearer to it. Where friction allows many motions it may cycle.
const MAX_IDLE_ROUNDS: u32 = 4;
/// The most linearisations of one projection.
const MAX_PROJECTIONS: u32 = 16;

/// A pose q̂ at which the geometry is evaluated.
pub struct Trial {
    pub movers: Movers,
    /// That of the walls, since their boundary conditions began.
    pub time: f64,
    pub contacts: Vec<Contact>,
}

impl Trial {
    pub fn overlap(&self) -> f64 {
        (self.contacts.iter().map(Contact::overlap)).fold(0.0, f64::max)
    }

    /// Adds the violated pairs to `active`, and says whether any was new.
    fn activate(&self, active: &mut BTreeSet<[Side; 2]>) -> bool {
        let known = active.len();
        active.extend(self.contacts.iter().filter(|c| c.gap < 0.0).map(|c| c.pair));
        active.len() > known
    }
}

/// An attempt that may be committed.
pub struct Outcome {
    pub solved: Solved,
    /// q⁺, with v⁺.
    pub end: Trial,
    pub totals: Totals,
    /// That of the last solve, or the relative change of speed in the last round if that is more.
    pub residual: f64,
}

impl Stepper {
    /// Solves with the geometry at q̂ = Λ(q, v̂, h), until no contact joins the active set and, in the
    /// nonlinear version, until v⁺ = v̂.
    pub(super) fn stewart_trinkle(
        &mut self,
        attempt: &Attempt,
        record: &mut StepRecord,
    ) -> Result<Outcome> {
        let free = (self.movers).apply_loads(&self.surroundings.boundaries.loads, attempt);
        let is_linear = self.params.lemke_variant == LemkeVariant::Linear;
        let mut guess = self.movers.motions();
        let mut speed =
            (self.top_speed(&free).max(self.top_speed(&guess))).max(self.least_speed(attempt));
        let mut trial = self.predict(&guess, speed, attempt, record)?.0;
        let mut active = self.last_active();
        trial.activate(&mut active);
        let (mut rounds, mut idle_rounds, mut least_change) = (0, 0, f64::INFINITY);
        loop {
            trial.contacts.retain(|c| active.contains(&c.pair));
            let solved = self.solve_at(&trial, Some(&guess), &free, attempt, record)?;
            speed = speed.max(self.top_speed(&solved.motions));
            let (end, totals) = self.predict(&solved.motions, speed, attempt, record)?;

            let changes = solved.motions.iter().zip(&guess).map(|(&a, &b)| a - b);
            let change = match is_linear {
                true => 0.0,
                false => self.movers.top_speed(changes, &self.params) / speed,
            };
            rounds += 1;
            idle_rounds += u32::from(change >= least_change);
            least_change = least_change.min(change);
            if end.activate(&mut active) {
                (rounds, idle_rounds, least_change) = (0, 0, f64::INFINITY);
            } else if change <= self.params.tolerance
                || rounds == MAX_ROUNDS
                || idle_rounds == MAX_IDLE_ROUNDS
            {
                return Ok(Outcome {
                    residual: solved.residual.max(change),
                    solved,
                    end,
                    totals,
                });
            }
            if is_linear {
                trial = self.predict(&guess, speed, attempt, record)?.0;
            } else {
                (guess, trial) = (solved.motions, end);
            }
        }
    }

    /// Solves for velocities alone with the contacts that touch at q, and then projects q⁺.
    pub(super) fn anitescu_potra(
        &mut self,
        attempt: &Attempt,
        record: &mut StepRecord,
    ) -> Result<Outcome> {
        let free = (self.movers).apply_loads(&self.surroundings.boundaries.loads, attempt);
        let time = self.surroundings.time;
        let mut start = self.look(self.movers.clone(), time, 0.0, record);
        (start.contacts).retain(|contact| contact.gap <= self.params.slop * contact.thickness);
        let solved = self.solve_at(&start, None, &free, attempt, record)?;
        let (moved, totals) = self.advance(&solved.motions, attempt)?;
        Ok(Outcome {
            end: self.project(moved, time + attempt.step, record)?,
            residual: solved.residual,
            solved,
            totals,
        })
    }

    /// Removes overlaps and the errors of joints by the least displacement, weighted by mass.
    pub(super) fn project(
        &mut self,
        movers: Movers,
        time: f64,
        record: &mut StepRecord,
    ) -> Result<Trial> {
        let mut trial = self.look(movers, time, 0.0, record);
        for _ in 0..MAX_PROJECTIONS {
            if trial.overlap().max(self.joint_error(&trial.movers)) <= self.params.tolerance {
                break;
            }
            let shifts = self.solve_displacement(&trial, record)?;
            trial.movers.displace(&shifts);
            // What this pushed into an overlap may push back at once.
            let reach = self.top_speed(&shifts);
            trial = self.look(trial.movers, time, reach, record);
        }
        Ok(trial)
    }

    /// Λ(q, motions, h), with the contacts that movers of this `speed` could close.
    fn predict(
        &mut self,
        motions: &[Twist],
        speed: f64,
        attempt: &Attempt,
        record: &mut StepRecord,
    ) -> Result<(Trial, Totals)> {
        let (moved, totals) = self.advance(motions, attempt)?;
        let time = self.surroundings.time + attempt.step;
        let reach = attempt.step * speed.max(self.surroundings.top_speed());
        Ok((self.look(moved, time, reach, record), totals))
    }

    fn advance(&self, motions: &[Twist], attempt: &Attempt) -> Result<(Movers, Totals)> {
        let (moved, totals) = self.movers.after(motions, attempt, &self.params);
        let travel = attempt.step * self.top_speed(motions);
        let is_sane = travel < MAX_SOLVED_TRAVEL * self.params.radius
            && moved.centers().all(|c| c.length() < POSITION_RANGE);
        is_sane.then_some((moved, totals)).ok_or_else(diverged)
    }

    fn look(&mut self, movers: Movers, time: f64, reach: f64, record: &mut StepRecord) -> Trial {
        record.searches += 1;
        Trial {
            contacts: self.contacts_at(&movers, time, reach),
            movers,
            time,
        }
    }

    pub(super) fn top_speed(&self, motions: &[Twist]) -> f64 {
        (self.movers).top_speed(motions.iter().copied(), &self.params)
    }
}
