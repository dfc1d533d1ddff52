//! The schemes of Stewart and Trinkle (1996) and of Anitescu and Potra (1997), for one step.

use std::collections::BTreeSet;

use granum_base::{POSITION_RANGE, Result};
use granum_engine::params::MAX_SOLVED_TRAVEL;
use granum_engine::{StepRecord, diverged};
use granum_model::LemkeVariant;

use super::contacts::SideId;
use super::mechanism::{Mechanism, Trial};
use super::movers::Movers;
use super::rows::Solved;
use crate::control::{Attempt, MotionTotals};
use crate::rigid::Twist;

/// The fixed point gives up after this many solves with one active set,
const MAX_ROUNDS: u32 = 60;
/// or after this many that come no nearer to it. Where friction allows many motions it may cycle.
const MAX_IDLE_ROUNDS: u32 = 4;
/// The most linearisations of one projection.
const MAX_PROJECTIONS: u32 = 16;

/// An attempt that may be committed.
pub struct StepOutcome {
    pub solved: Solved,
    /// q⁺, with v⁺.
    pub end: Trial,
    pub totals: MotionTotals,
    /// The residual of the last solve, or the relative change of speed in the last round if that is
    /// more.
    pub residual: f64,
}

impl Mechanism {
    /// Solves an attempt by the variant that the scene chose. The pairs in `active` carried load in
    /// the last step.
    pub fn solve(
        &mut self,
        attempt: &Attempt,
        active: BTreeSet<[SideId; 2]>,
        record: &mut StepRecord,
    ) -> Result<StepOutcome> {
        // Limits and the positions of motors are met in one step, as gaps are.
        let mut attempt = *attempt;
        attempt.follow_rate = 1.0 / attempt.step;
        attempt.gaps.recovery_rate = attempt.follow_rate;
        self.walls.place_walls(&attempt);
        match self.params.lemke_variant {
            LemkeVariant::AnitescuPotra => self.anitescu_potra(&attempt, record),
            _ => self.stewart_trinkle(&attempt, active, record),
        }
    }

    /// Solves with the geometry at q̂ = Λ(q, v̂, h), until no contact joins the active set and, in
    /// the nonlinear version, until v⁺ = v̂.
    fn stewart_trinkle(
        &mut self,
        attempt: &Attempt,
        mut active: BTreeSet<[SideId; 2]>,
        record: &mut StepRecord,
    ) -> Result<StepOutcome> {
        let free = (self.movers).apply_loads(&self.walls.boundaries.loads, attempt);
        let is_linear = self.params.lemke_variant == LemkeVariant::Linear;
        let mut guess = self.movers.motions();
        let mut speed =
            (self.top_speed(&free).max(self.top_speed(&guess))).max(self.least_speed(attempt));
        let mut trial = self.predict(&guess, speed, attempt, record)?.0;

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
                return Ok(StepOutcome {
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
    fn anitescu_potra(
        &mut self,
        attempt: &Attempt,
        record: &mut StepRecord,
    ) -> Result<StepOutcome> {
        let free = (self.movers).apply_loads(&self.walls.boundaries.loads, attempt);
        let time = self.walls.time;
        let mut start = self.search(self.movers.clone(), time, [0.0, attempt.step], record);
        (start.contacts).retain(|contact| contact.gap <= self.params.slop * contact.thickness);
        let solved = self.solve_at(&start, None, &free, attempt, record)?;
        let (moved, totals) = self.advance(&solved.motions, attempt)?;
        Ok(StepOutcome {
            end: self.project(moved, time + attempt.step, attempt.step, record)?,
            residual: solved.residual,
            solved,
            totals,
        })
    }

    /// Removes overlaps and the errors of joints by the least displacement, weighted by mass.
    pub fn project(
        &mut self,
        movers: Movers,
        time: f64,
        step: f64,
        record: &mut StepRecord,
    ) -> Result<Trial> {
        let mut trial = self.search(movers, time, [0.0, step], record);
        for _ in 0..MAX_PROJECTIONS {
            let joint_error = (self.joints).largest_error(&trial.movers, self.params.radius);
            if trial.overlap().max(joint_error) <= self.params.tolerance {
                break;
            }
            let shifts = self.solve_displacement(&trial, record)?;
            trial.movers.displace(&shifts);
            // What this pushed into an overlap may push back at once.
            let reach = self.top_speed(&shifts);
            trial = self.search(trial.movers, time, [reach, step], record);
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
    ) -> Result<(Trial, MotionTotals)> {
        let (moved, totals) = self.advance(motions, attempt)?;
        let time = self.walls.time + attempt.step;
        let reach = attempt.step * speed.max(self.walls.top_speed());
        let trial = self.search(moved, time, [reach, attempt.step], record);
        Ok((trial, totals))
    }

    fn advance(&self, motions: &[Twist], attempt: &Attempt) -> Result<(Movers, MotionTotals)> {
        let (moved, totals) = self.movers.after(motions, attempt, &self.params);
        let travel = attempt.step * self.top_speed(motions);
        let is_sane = travel < MAX_SOLVED_TRAVEL * self.params.radius
            && moved.centers().all(|c| c.length() < POSITION_RANGE);
        is_sane.then_some((moved, totals)).ok_or_else(diverged)
    }

    /// See `TrialContactFinder::contacts_at` for the `margin`.
    fn search(
        &mut self,
        movers: Movers,
        time: f64,
        margin: [f64; 2],
        record: &mut StepRecord,
    ) -> Trial {
        record.searches += 1;
        Trial {
            contacts: self.finder.contacts_at(&self.walls, &movers, time, margin),
            movers,
            time,
        }
    }
}
