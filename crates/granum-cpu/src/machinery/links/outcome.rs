//! What a solve leaves of the links. The guard has left the solved motion in the copies.

use granum_engine::JointRecord;

use crate::control::Attempt;
use crate::machinery::Machinery;
use crate::scheme::Pass;

impl Machinery {
    /// Keeps the main solve's impulses as the warm start of the next. If the solve `commits`, the
    /// contacts' gaps follow it.
    pub fn remember_links(&mut self, attempt: &Attempt, commits: bool) {
        let is_main = attempt.pass == Pass::Main;
        for crew in &mut self.crews {
            for (site, joint) in crew.joints.iter().filter(|_| is_main) {
                self.joint_histories[site.number] = joint.history();
            }
            for (site, rows) in &crew.contacts {
                let ends = site.ends(&mut crew.copies);
                let (contact, after) =
                    (&mut self.linkage.contacts[site.number], rows.history(&ends));
                match (is_main, commits) {
                    (true, true) => contact.history = after,
                    (true, false) => contact.history.impulse = after.impulse,
                    _ if attempt.pass.is_instant() => self.impacts[site.number] += after.impulse,
                    _ => {}
                }
                if commits {
                    contact.gap += attempt.travel * rows.opening(&ends);
                }
            }
        }
    }

    /// Poisson's law for the contacts whose impulses stopped more than the `least` speed.
    pub fn expand_contacts(&mut self, least: f64) {
        for (site, rows) in self.crews.iter_mut().flat_map(|crew| &mut crew.contacts) {
            rows.expand(self.linkage.contacts[site.number].restitution, least);
        }
    }

    /// Adds what each joint did to its record. Returns the steps that a unit of time needs to
    /// follow the links.
    pub fn record_joints(&mut self, attempt: &Attempt, records: &mut Vec<JointRecord>) -> f64 {
        records.resize(self.couplings.len(), JointRecord::default());
        // A solve that takes no time adds its impulses to those of the step.
        let span = if attempt.span > 0.0 {
            attempt.span
        } else {
            attempt.step
        };
        let mut rate = 0.0f64;
        for crew in &mut self.crews {
            for (site, joint) in &crew.joints {
                let (ends, record) = (site.ends(&mut crew.copies), &mut records[site.number]);
                *record = joint.record(&ends, attempt.travel, record);
                rate = rate.max(joint.step_rate(&ends, record.impulse[0] / span));
            }
            for (site, rows) in &crew.contacts {
                rate = rate.max(rows.step_rate(&site.ends(&mut crew.copies)));
            }
        }
        rate
    }
}
