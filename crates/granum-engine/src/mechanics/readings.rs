//! What steps did to bodies and joints, in SI.

use std::collections::BTreeSet;

use glam::DVec3;
use granum_base::{BodyId, JointId, NONE, Result, Units, WallId};
use granum_model::{BodyContact, BodyState, Conflict, JointState, Partner, Report};

use super::{Linked, LiveJoint, Mechanics};
use crate::{ContactHistory, HostState, JointRecord, RigidState, StepRecord};

/// The angle by which a joint must be apart to count as not holding, in rad.
const PARTING_ANGLE: f64 = 0.01;
/// A motor counts as not holding if it slips by this share of the parting in the step of a bed at rest.
const SLIP_SHARE: f64 = 0.1;

fn in_si([linear, angular]: [DVec3; 2], units: &Units) -> [DVec3; 2] {
    [
        linear * units.impulse(),
        angular * units.impulse() * units.length,
    ]
}

impl Mechanics {
    /// Notes the joints' coordinates after a step, and adds to its `report`.
    pub fn enter(
        &mut self,
        record: &StepRecord,
        rest_step: f64,
        units: &Units,
        report: &mut Report,
    ) {
        report.body_impulses = record
            .body_impulses
            .iter()
            .map(|&sum| in_si(sum, units))
            .collect();
        report
            .body_impulses
            .resize(self.rigids.len(), [DVec3::ZERO; 2]);
        for (live, joint) in self.joints.iter_mut().zip(&record.joints) {
            let unit = live.coordinate.unit;
            live.state = JointState::new(joint.position * unit, joint.speed * unit / units.time);
            report.joint_impulses.push(in_si(joint.impulse, units));
            report
                .motor_impulses
                .push(joint.effort * live.coordinate.effort * units.time);
            report.peak_joint_error = report.peak_joint_error.max(joint.error[0] * units.length);
        }
        report.conflict = self.conflict(&record.joints, rest_step);
    }

    fn conflict(&self, records: &[JointRecord], rest_step: f64) -> Conflict {
        let fails = |(live, record): &(&LiveJoint, &JointRecord)| {
            let parting = if live.coordinate.is_angle {
                PARTING_ANGLE
            } else {
                self.parting
            };
            record.error[0] > self.parting
                || record.error[1] > PARTING_ANGLE
                || record.slip.abs() * rest_step > SLIP_SHARE * parting
        };
        let failing: Vec<_> = self
            .joints
            .iter()
            .zip(records)
            .filter(fails)
            .map(|(live, _)| live)
            .collect();
        if failing.is_empty() {
            return Conflict::default();
        }
        let mechanisms: BTreeSet<u32> = failing.iter().map(|live| live.mechanism).collect();
        let forcing = self.joints.iter().filter(|live| {
            mechanisms.contains(&live.mechanism)
                && live
                    .motor
                    .as_ref()
                    .is_some_and(|running| running.motor.is_unyielding())
        });
        let name = |live: &LiveJoint| live.joint.name().to_owned();
        Conflict {
            steps: 1,
            motors: forcing.map(name).collect(),
            joints: failing.into_iter().map(name).collect(),
        }
    }
}

impl HostState {
    /// Takes what a step left of the host's contacts, and adds their impulses to its `report`.
    pub(crate) fn enter_contacts(
        &mut self,
        linked: &Linked,
        histories: &[ContactHistory],
        report: &mut Report,
    ) {
        self.mechanics.pairs.remember(linked, histories);
        let loads = linked.torque_centers.len().max(report.wall_impulses.len());
        report.wall_impulses.resize(loads, [DVec3::ZERO; 2]);
        for (contact, point) in &self.mechanics.pairs.last {
            let ([body, other], history) = (contact.bodies, contact.history);
            let add = |sum: &mut [DVec3; 2], lever: DVec3, side: f64| {
                let moment = lever.cross(history.impulse) + history.torque;
                let [linear, angular] = in_si([history.impulse, moment], &self.units);
                *sum = [sum[0] + side * linear, sum[1] + side * angular];
            };
            add(
                &mut report.body_impulses[body as usize],
                contact.levers[0],
                1.0,
            );
            if other == NONE {
                let wall = contact.wall as usize;
                let lever = point - linked.torque_centers[wall];
                add(&mut report.wall_impulses[wall], lever, -1.0);
            } else {
                add(
                    &mut report.body_impulses[other as usize],
                    contact.levers[1],
                    -1.0,
                );
            }
        }
    }

    pub(crate) fn body_states(&self, states: &[RigidState]) -> Vec<BodyState> {
        let Mechanics { rigids, acting, .. } = &self.mechanics;
        (rigids.iter().zip(states).zip(acting))
            .map(|((rigid, state), &[force, _])| {
                state.in_si(rigid, self.gravity, force, &self.units)
            })
            .collect()
    }

    pub(crate) fn joint_state(&self, joint: JointId) -> Result<JointState> {
        let live = joint.among(&self.mechanics.joints)?;
        live.joint.require_coordinate("a position and speed")?;
        Ok(live.state)
    }

    pub(crate) fn body_contacts(&self) -> Vec<BodyContact> {
        let pairs = &self.mechanics.pairs;
        let last = pairs.last.iter().chain(&pairs.scouted);
        let loaded = last.filter(|(contact, _)| contact.history.impulse != DVec3::ZERO);
        let contacts = loaded.map(|&(contact, point)| {
            let (body, partner, side) = match contact.bodies {
                [body, NONE] => (body, Partner::Wall(WallId(contact.wall)), 1.0),
                [body, other] if body < other => (body, Partner::Body(BodyId(other)), 1.0),
                [body, other] => (other, Partner::Body(BodyId(body)), -1.0),
            };
            BodyContact::new(
                BodyId(body),
                partner,
                self.units.metres(point),
                side * contact.normal,
                contact.gap * self.units.length,
                side * self.force(contact.history.impulse),
            )
        });
        let mut contacts: Vec<_> = contacts.collect();
        contacts.sort_by_key(|contact| (contact.body, contact.partner));
        contacts
    }

    /// The wall or body that has this number among walls.
    pub(crate) fn wall_or_body(&self, number: u32) -> Partner {
        let part = (number as usize).checked_sub(self.surroundings.tracks.len());
        match part.and_then(|part| self.mechanics.parts.body_of(part)) {
            Some(body) => Partner::Body(body),
            None => Partner::Wall(WallId(number)),
        }
    }
}
