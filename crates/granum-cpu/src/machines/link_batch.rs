//! A batch of links that one thread sweeps, on its own copies of their bodies.

use glam::DVec3;
use granum_engine::SolverParams;
use granum_engine::params::{CONTACT_TIGHTNESS, JOINT_TIGHTNESS, LINK_PASSES};

use super::bodies::RigidBody;
use super::contacts::RigidContactRows;
use super::joints::JointRows;
use crate::rigid::{BodyCopy, BodyPair, Twist};

/// Where a link acts.
#[derive(Clone, Copy)]
pub struct LinkSite {
    /// The number of the joint or of the contact.
    pub number: usize,
    /// The slots of its two bodies among the batch's copies.
    pub slots: [usize; 2],
    pub levers: [DVec3; 2],
}

impl LinkSite {
    pub fn ends<'a>(&self, copies: &'a mut [BodyCopy]) -> BodyPair<'a> {
        let ends = copies.get_disjoint_mut(self.slots);
        BodyPair {
            ends: ends.expect("a link joins two different copies"),
            levers: self.levers,
        }
    }

    /// Calls `act` on clones of its ends, so that the `copies` stay as they are.
    pub fn probe<R>(&self, copies: &[BodyCopy], act: impl FnOnce(&mut BodyPair<'_>) -> R) -> R {
        act(&mut BodyPair {
            ends: self.slots.map(|slot| copies[slot]).each_mut(),
            levers: self.levers,
        })
    }
}

/// A link's index in one of its batch's two lists.
#[derive(Clone, Copy)]
pub enum LinkIndex {
    Joint(usize),
    Contact(usize),
}

/// The links of one tile, and copies of the bodies that they act on.
#[derive(Default)]
pub struct LinkBatch {
    /// The body of each copy.
    pub bodies: Vec<usize>,
    /// Those copies, then one that stands still.
    pub copies: Vec<BodyCopy>,
    /// The order of a sweep.
    pub order: Vec<LinkIndex>,
    pub joints: Vec<(LinkSite, JointRows)>,
    pub contacts: Vec<(LinkSite, RigidContactRows)>,
    /// The indices of the contacts with pistons.
    pub on_pistons: Vec<usize>,
}

impl LinkBatch {
    pub fn load_copies(&mut self, bodies: &[RigidBody], motion: impl Fn(&RigidBody) -> Twist) {
        for (copy, &body) in self.copies.iter_mut().zip(&self.bodies) {
            (copy.motion, copy.precession) = (motion(&bodies[body]), bodies[body].precession);
        }
    }

    pub fn apply_stored(&mut self) {
        for (site, joint) in &self.joints {
            site.ends(&mut self.copies).apply(joint.impulse);
        }
        for (site, contact) in &self.contacts {
            site.ends(&mut self.copies).apply(contact.net_impulse());
        }
    }

    /// Returns the largest change of a link's speed in the last pass, as the stopping rule counts
    /// it.
    pub fn sweep(&mut self, beta: f64, early: f64, params: &SolverParams) -> f64 {
        for (site, joint) in &mut self.joints {
            joint.add_momentum(beta);
            joint.follow_curve(&site.ends(&mut self.copies));
        }
        for (_, contact) in &mut self.contacts {
            contact.add_momentum(beta);
        }
        let (mut joints2, mut contacts2) = (0.0f64, 0.0f64);
        for _ in 0..LINK_PASSES {
            (joints2, contacts2) = (0.0, 0.0);
            for &turn in &self.order {
                match turn {
                    LinkIndex::Joint(n) => {
                        let (site, joint) = &mut self.joints[n];
                        joints2 = joints2.max(joint.update(&mut site.ends(&mut self.copies)));
                    }
                    LinkIndex::Contact(n) => {
                        let (site, contact) = &mut self.contacts[n];
                        let ends = &mut site.ends(&mut self.copies);
                        contacts2 = contacts2.max(contact.update(ends, params.relaxed));
                    }
                }
            }
        }
        match params.tolerance > 0.0 {
            true => joints2.max(contacts2).sqrt(),
            false => ((JOINT_TIGHTNESS + early) * joints2.sqrt())
                .max((CONTACT_TIGHTNESS + early) * contacts2.sqrt()),
        }
    }

    /// The largest change of speed that updating any one link would make.
    pub fn residual(&self, params: &SolverParams) -> f64 {
        let mut residual2 = 0.0f64;
        for &(site, mut joint) in &self.joints {
            residual2 = residual2.max(site.probe(&self.copies, |ends| joint.update(ends)));
        }
        for &(site, mut contact) in &self.contacts {
            let change2 = site.probe(&self.copies, |ends| contact.update(ends, params.relaxed));
            residual2 = residual2.max(change2);
        }
        residual2.sqrt()
    }
}
