//! One step: its length, the attempts at it, and its commit.

use granum_base::{ErrorKind, Result};
use granum_engine::params::TURN_EXCESS;
use granum_engine::{Departure, StepRecord};
use granum_model::LemkeVariant;

use super::Stepper;
use super::scheme::Outcome;
use crate::control::{Attempt, Verdict};
use crate::guard::Findings;
use crate::scheme::Pass;

impl Stepper {
    /// Makes one step, `remaining` ticks before a time to land on.
    /// On an error nothing has moved in it.
    pub fn step(&mut self, remaining: u64) -> Result<StepRecord> {
        self.control.wall_speed = self.surroundings.top_speed();
        self.control.step_rate = self.surroundings.boundaries.step_rate;
        self.control.begin_step(remaining);
        self.control.begin_pass(Pass::Main);
        let mut record = StepRecord::default();
        if self.overlapping {
            let time = self.surroundings.time;
            self.movers = self.project(self.movers.clone(), time, &mut record)?.movers;
            self.overlapping = false;
        }
        loop {
            let attempt = self.begin_attempt();
            let outcome = match self.params.lemke_variant {
                LemkeVariant::AnitescuPotra => self.anitescu_potra(&attempt, &mut record),
                _ => self.stewart_trinkle(&attempt, &mut record),
            };
            let (findings, converged) = match &outcome {
                Ok(outcome) => (
                    self.examine(outcome, &attempt),
                    outcome.residual <= self.params.tolerance,
                ),
                // A shorter step has fewer contacts and smaller errors, so its pivots may succeed.
                Err(error) if error.kind() == ErrorKind::Diverged => {
                    let findings = Findings {
                        unsolved: true,
                        ..Findings::default()
                    };
                    (findings, false)
                }
                Err(error) => return Err(error.clone()),
            };
            if self.control.judge(&findings, converged) == Verdict::Commit {
                (record.converged, record.overlap) = (converged, findings.overlap);
                self.commit(outcome?, &attempt, &findings, &mut record);
                return Ok(record);
            }
            record.redos += 1;
        }
    }

    /// Limits and the positions of motors are met in one step, as gaps are.
    fn begin_attempt(&mut self) -> Attempt {
        let mut attempt = self.control.begin_attempt();
        attempt.follow_rate = 1.0 / attempt.step;
        attempt.gaps.recovery_rate = attempt.follow_rate;
        self.surroundings.frame_walls(&attempt);
        attempt
    }

    fn examine(&self, outcome: &Outcome, attempt: &Attempt) -> Findings {
        let Outcome { end, totals, .. } = outcome;
        let times = [self.surroundings.time, end.time];
        let on_the_way = self.overlap_on_the_way([&self.movers, &end.movers], times);
        let overlap = end.overlap().max(on_the_way);
        Findings {
            overlap,
            too_deep: overlap > self.params.overlap_limit,
            overshot: attempt.step * totals.turn_rate > TURN_EXCESS,
            ..Findings::default()
        }
    }

    fn commit(
        &mut self,
        outcome: Outcome,
        attempt: &Attempt,
        findings: &Findings,
        record: &mut StepRecord,
    ) {
        self.fill_record(&outcome, attempt, record);
        self.control.end_pass(findings, outcome.totals);
        self.coordinates = record.joints.iter().map(|joint| joint.position).collect();
        self.loaded = outcome.solved.loaded;
        self.residual_history = outcome.solved.history;
        let before = std::mem::replace(&mut self.movers, outcome.end.movers);

        let meters = &mut self.meters;
        let grains = before.spheres.iter().zip(&self.movers.spheres);
        for (from, to) in grains.filter(|(from, _)| from.inverse_mass > 0.0) {
            for (gate, passed) in meters.gates.iter().zip(&mut meters.passed) {
                let places = [from.position, to.position];
                *passed += gate.passage(places, &Default::default()) / from.inverse_mass;
            }
        }
        self.movers.spheres.retain(|sphere| {
            let sink = self.surroundings.sink_at(sphere.position, attempt);
            let (id, sink) = (sphere.id, sink.filter(|_| sphere.inverse_mass > 0.0));
            (meters.departures).extend(sink.map(|sink| Departure { id, sink }));
            sink.is_none()
        });
        record.pistons = self.surroundings.advance(attempt);
    }
}
