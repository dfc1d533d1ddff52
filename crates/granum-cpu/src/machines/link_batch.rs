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
        let [first, second] = self.slots;
        let (low, high) = copies.split_at_mut(first.max(second));
        let ends = match first < second {
            true => [&mut low[first], &mut high[0]],
            false => [&mut high[0], &mut low[second]],
        };
        BodyPair {
            ends,
            levers: self.levers,
        }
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
            site.ends(&mut self.copies).apply(joint.impulse());
        }
        for (site, contact) in &self.contacts {
            site.ends(&mut self.copies).apply(contact.impulse());
        }
    }

    /// Returns the largest change of a link's speed in the last pass, as the stopping rule counts
    /// it.
    pub fn sweep(&mut self, beta: f64, early: f64, params: &SolverParams) -> f64 {
        for (site, joint) in &mut self.joints {
            joint.add_momentum(beta);
            joint.follow_curve(&site.ends(&mut self.copies));
        }
        self.contacts
            .iter_mut()
            .for_each(|(_, contact)| contact.add_momentum(beta));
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
        let probe = |site: &LinkSite, update: &mut dyn FnMut(&mut BodyPair<'_>) -> f64| {
            let [mut first, mut second] = site.slots.map(|slot| self.copies[slot]);
            update(&mut BodyPair {
                ends: [&mut first, &mut second],
                levers: site.levers,
            })
        };
        let mut residual2 = 0.0f64;
        for &(site, mut joint) in &self.joints {
            residual2 = residual2.max(probe(&site, &mut |ends| joint.update(ends)));
        }
        for &(site, mut contact) in &self.contacts {
            let update = &mut |ends: &mut BodyPair<'_>| contact.update(ends, params.relaxed);
            residual2 = residual2.max(probe(&site, update));
        }
        residual2.sqrt()
    }
}
