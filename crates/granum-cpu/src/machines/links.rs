//! The links of a step, and what they keep from one solve to the next.

use glam::DVec3;
use granum_engine::{ContactHistory, Coupling, JointMemory, JointRecord, Linkage};

use super::link_batch::LinkBatch;
use super::wall_frame::WallFrame;
use crate::control::{Attempt, Pass};

/// The joints, and the contacts of bodies with each other and with walls.
pub struct Links {
    /// One for each joint, as is the next.
    pub couplings: Vec<Coupling>,
    pub joint_histories: Vec<JointMemory>,
    /// The contacts and the tiling, as the host gave them. The contacts' histories follow the
    /// solves.
    pub linkage: Linkage,
    /// For each contact, its impulses in the passes of this step that take no time.
    instant_impulses: Vec<DVec3>,
    /// One for each tile of the linkage.
    pub batches: Vec<LinkBatch>,
}

// The host gives a new linkage before a step.
granum_base::carried!(Links {
    lists: joint_histories;
    rebuilt: couplings, linkage, instant_impulses, batches;
});

impl Links {
    pub fn new(couplings: Vec<Coupling>, linkage: Linkage) -> Self {
        Self {
            joint_histories: vec![JointMemory::default(); couplings.len()],
            couplings,
            linkage,
            instant_impulses: Vec::new(),
            batches: Vec::new(),
        }
    }

    pub fn link(&mut self, linkage: &Linkage) {
        self.linkage.clone_from(linkage);
        self.instant_impulses = vec![DVec3::ZERO; linkage.contacts.len()];
    }

    pub fn contact_histories(&self) -> Vec<ContactHistory> {
        let contacts = self.linkage.contacts.iter().zip(&self.instant_impulses);
        let histories = contacts.map(|(contact, instant)| ContactHistory {
            impulse: contact.history.impulse + instant,
            ..contact.history
        });
        histories.collect()
    }

    /// The number of batches that hold a copy of a body.
    pub fn copies_of(&self, body: usize) -> f64 {
        let starts = &self.linkage.copy_starts;
        f64::from(starts[body + 1] - starts[body])
    }

    /// For each contact of a body with this piston, the impulse on the body along its direction.
    pub fn piston_pushes(&self, wall: usize) -> impl Iterator<Item = f64> {
        let batches = self.batches.iter();
        let rows = batches.flat_map(|batch| batch.on_pistons.iter().map(|&n| &batch.contacts[n].1));
        rows.filter_map(move |rows| {
            let piston = rows.piston.filter(|piston| piston.wall == wall)?;
            Some(rows.impulse.dot(piston.direction))
        })
    }

    /// Gives those contacts' copies the speeds of the whole pistons.
    pub fn follow_pistons(&mut self, frames: &[WallFrame]) {
        for batch in &mut self.batches {
            for &n in &batch.on_pistons {
                if let Some(piston) = &mut batch.contacts[n].1.piston {
                    piston.follow(&frames[piston.wall].piston);
                }
            }
        }
    }
}

// What a solve leaves. The guard has left the solved motion in the copies.
impl Links {
    /// Keeps the main solve's impulses as the warm start of the next. If the solve `commits`, the
    /// contacts' gaps follow it.
    pub fn keep_impulses(&mut self, attempt: &Attempt, commits: bool) {
        let is_main = attempt.pass == Pass::Main;
        for batch in &mut self.batches {
            for (site, joint) in batch.joints.iter().filter(|_| is_main) {
                self.joint_histories[site.number] = joint.history();
            }
            for (site, rows) in &batch.contacts {
                let ends = site.ends(&mut batch.copies);
                let contact = &mut self.linkage.contacts[site.number];
                let after = rows.history(&ends);
                match (is_main, commits) {
                    (true, true) => contact.history = after,
                    (true, false) => contact.history.impulse = after.impulse,
                    _ if attempt.pass.is_instant() => {
                        self.instant_impulses[site.number] += after.impulse
                    }
                    _ => {}
                }
                if commits {
                    contact.gap += attempt.travel * rows.opening(&ends);
                }
            }
        }
    }

    /// Ends the compression pass of Poisson's law.
    pub fn expand(&mut self, attempt: &Attempt) {
        for batch in &mut self.batches {
            for (site, rows) in &mut batch.contacts {
                rows.expand(&self.linkage.contacts[site.number], attempt);
            }
        }
    }

    /// Adds what each joint did to its record. Returns the steps per unit of time that the
    /// links need.
    pub fn record_joints(&mut self, attempt: &Attempt, records: &mut Vec<JointRecord>) -> f64 {
        records.resize(self.couplings.len(), JointRecord::default());
        // A solve that takes no time adds its impulses to those of the step.
        let Attempt { span, step, .. } = *attempt;
        let span = if span > 0.0 { span } else { step };
        let mut rate = 0.0f64;
        for batch in &mut self.batches {
            for (site, joint) in &batch.joints {
                let (ends, record) = (site.ends(&mut batch.copies), &mut records[site.number]);
                *record = joint.record(&ends, attempt.travel, record);
                rate = rate.max(joint.step_rate(&ends, record.impulse[0] / span));
            }
            for (site, rows) in &batch.contacts {
                rate = rate.max(rows.step_rate(&site.ends(&mut batch.copies)));
            }
        }
        rate
    }
}
