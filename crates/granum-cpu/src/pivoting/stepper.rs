//! One step by pivoting: its length, the attempts at it, and its commit.

use std::collections::BTreeSet;

use glam::DVec3;
use granum_base::{ErrorKind, NONE, Result};
use granum_engine::params::TURN_EXCESS;
use granum_engine::{
    CompiledScene, ContactHistory, ContactLoad, Departure, RigidContact, Sphere, StepRecord,
    WALL_KEY, diverged,
};
use granum_model::setup::pivoting::{check_size, lacks};

use super::contacts::{SideId, TrialContact, TrialContactFinder};
use super::joints::Joints;
use super::mechanism::Mechanism;
use super::movers::Movers;
use super::record::fill_record;
use super::scheme::StepOutcome;
use crate::control::{Attempt, GuardFindings, Pass, StepControl};
use crate::machines::{Walls, bodies_of, pace_speed};
use crate::measure::{Meters, Track};

/// A world that is stepped by pivoting.
pub struct PivotingStepper {
    pub control: StepControl,
    pub mechanism: Mechanism,
    pub meters: Meters,
    /// Whether the input is still to be moved apart.
    pub overlapping: bool,
    /// The contacts that carried load in the last step, and their impulses.
    pub loaded: Vec<(TrialContact, DVec3)>,
    /// The residual after each pivot of the last step's last solve.
    pub residual_history: Vec<f64>,
}

impl PivotingStepper {
    /// It takes the search for the contacts of bodies over from the host.
    pub fn new(compiled: &mut CompiledScene) -> Result<Self> {
        let (params, bodies) = (compiled.params, bodies_of(compiled));
        let mut control = StepControl::new(params, false);
        control.admit(pace_speed(&bodies, &params));
        let mut stepper = Self {
            control,
            meters: Meters::new(compiled),
            mechanism: Mechanism {
                params,
                walls: Walls::new(compiled),
                finder: TrialContactFinder::new(compiled),
                joints: Joints::new(compiled.machinery.couplings.clone()),
                movers: Movers {
                    bodies,
                    spheres: Vec::new(),
                },
            },
            overlapping: compiled.overlapping,
            loaded: Vec::new(),
            residual_history: Vec::new(),
        };
        stepper.add(&compiled.spheres)?;
        Ok(stepper)
    }

    pub fn add(&mut self, spheres: &[Sphere]) -> Result<()> {
        let Mechanism { params, movers, .. } = &mut self.mechanism;
        let all = movers.spheres.iter().chain(spheres);
        let free = all.filter(|sphere| sphere.inverse_mass > 0.0);
        check_size(free.count() + movers.bodies.len())?;
        for sphere in spheres {
            let speed = sphere.velocity.length();
            (self.control).admit(params.pace_speed(speed, sphere.radius));
        }
        movers.spheres.extend(spheres);
        Ok(())
    }

    /// A supplied contact says nothing of the geometry at a trial pose.
    pub fn refuse_supplied<T>(contacts: &[T]) -> Result<()> {
        match contacts {
            [] => Ok(()),
            _ => Err(lacks("contacts that a program supplies")),
        }
    }

    /// Makes one step, `remaining` ticks before a time that the steps must land on.
    /// On an error nothing has moved in it.
    pub fn step(&mut self, remaining: u64) -> Result<StepRecord> {
        let (control, mechanism) = (&mut self.control, &mut self.mechanism);
        let walls = &mechanism.walls;
        control.follow_walls(walls.top_speed(), walls.boundaries.step_rate);
        control.begin_step(remaining);
        let mut record = StepRecord::default();
        if self.overlapping {
            let (movers, time) = (mechanism.movers.clone(), mechanism.walls.time);
            let apart = mechanism.project(movers, time, control.step(), &mut record)?;
            mechanism.movers = apart.movers;
            self.overlapping = false;
        }
        let active = BTreeSet::from_iter(self.loaded.iter().map(|(contact, _)| contact.pair));
        let mut outcome = Err(diverged());
        let (attempt, findings) =
            control.until_accepted(Pass::Main, &mut record, |_, attempt, record| {
                outcome = mechanism.solve(attempt, active.clone(), record);
                let tolerance = mechanism.params.tolerance;
                record.converged =
                    (outcome.as_ref()).is_ok_and(|outcome| outcome.residual <= tolerance);
                match &outcome {
                    Ok(outcome) => Ok(examine(mechanism, outcome, attempt)),
                    // A shorter step has fewer contacts and smaller errors, so its pivots may
                    // succeed.
                    Err(error) if error.kind() == ErrorKind::Diverged => {
                        Ok(GuardFindings::unsolved())
                    }
                    Err(error) => Err(error.clone()),
                }
            })?;
        record.overlap = findings.overlap;
        self.commit(outcome?, &attempt, &findings, &mut record);
        Ok(record)
    }

    fn commit(
        &mut self,
        outcome: StepOutcome,
        attempt: &Attempt,
        findings: &GuardFindings,
        record: &mut StepRecord,
    ) {
        fill_record(&self.mechanism, &outcome, attempt, record);
        let Mechanism { walls, movers, .. } = &mut self.mechanism;
        self.control.end_pass(findings, outcome.totals);
        self.loaded = outcome.solved.loaded;
        self.residual_history = outcome.solved.history;
        let before = std::mem::replace(movers, outcome.end.movers);

        let meters = &mut self.meters;
        let track = |sphere: &Sphere| Track {
            sphere: sphere.id,
            position: sphere.position,
            velocity: sphere.velocity + sphere.lag * attempt.gravity,
            inverse_mass: sphere.inverse_mass,
        };
        let grains = before.spheres.iter().zip(&movers.spheres);
        for (from, to) in grains.filter(|(from, _)| from.inverse_mass > 0.0) {
            meters.count_passage(from.position, &track(to), &Default::default());
        }
        movers.spheres.retain(|sphere| {
            let sink = walls.sink_at(sphere.position, attempt);
            let (id, sink) = (sphere.id, sink.filter(|_| sphere.inverse_mass > 0.0));
            (meters.departures).extend(sink.map(|sink| Departure { id, sink }));
            if let Some(sink) = sink.filter(|&sink| walls.boundaries.sink_logs[sink as usize]) {
                meters.log_departure(&track(sphere), sink);
            }
            sink.is_none()
        });
        record.crossings.append(&mut meters.crossings);
        record.pistons = walls.advance(attempt);
        let coordinates = record.joints.iter().map(|joint| joint.position);
        self.mechanism.joints.coordinates = coordinates.collect();
    }

    pub fn spheres(&self) -> &[Sphere] {
        &self.mechanism.movers.spheres
    }

    pub fn spheres_within(&self, low: DVec3, high: DVec3) -> Vec<Sphere> {
        let meets = |sphere: &&Sphere| {
            let (center, radius) = (sphere.position, sphere.radius);
            (center + radius).cmpge(low).all() && (center - radius).cmple(high).all()
        };
        self.spheres().iter().filter(meets).copied().collect()
    }

    /// The loaded contacts of grains.
    pub fn contact_loads(&self) -> Vec<ContactLoad> {
        let load = |&(contact, impulse): &(TrialContact, DVec3)| {
            let (grain, key) = match contact.pair {
                [SideId::Grain(grain), SideId::Grain(other)] => (grain, other),
                [SideId::Grain(grain), SideId::Wall(wall)] => (grain, WALL_KEY + wall),
                _ => return None,
            };
            Some(ContactLoad {
                shifts: Default::default(),
                grain,
                key,
                normal: contact.normal,
                gap: contact.gap,
                impulse,
            })
        };
        self.loaded.iter().filter_map(load).collect()
    }

    /// The other loaded contacts, and their points.
    pub fn body_contacts(&self) -> Vec<(RigidContact, DVec3)> {
        let convert = |&(contact, impulse): &(TrialContact, DVec3)| {
            let (bodies, wall) = match contact.pair {
                [SideId::Body(body), SideId::Body(other)] => ([body, other], NONE),
                [SideId::Body(body), SideId::Wall(wall)] => ([body, NONE], wall),
                _ => return None,
            };
            let rigid = RigidContact {
                bodies,
                wall,
                levers: contact.site.levers,
                normal: contact.normal,
                gap: contact.gap,
                history: ContactHistory {
                    impulse,
                    ..ContactHistory::default()
                },
                ..RigidContact::default()
            };
            Some((rigid, contact.point))
        };
        self.loaded.iter().filter_map(convert).collect()
    }
}

/// What the guard would find of an `outcome`.
fn examine(mechanism: &Mechanism, outcome: &StepOutcome, attempt: &Attempt) -> GuardFindings {
    let Mechanism { walls, finder, .. } = mechanism;
    let StepOutcome { end, totals, .. } = outcome;
    let (ends, times) = ([&mechanism.movers, &end.movers], [walls.time, end.time]);
    let on_the_way = finder.overlap_on_the_way(walls, ends, times);
    let overlap = end.overlap().max(on_the_way);
    GuardFindings {
        overlap,
        too_deep: overlap > mechanism.params.overlap_limit,
        overshot: attempt.step * totals.turn_rate > TURN_EXCESS,
        ..GuardFindings::default()
    }
}
