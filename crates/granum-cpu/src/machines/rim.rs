//! A cylinder's rim that rolls on a face, as a settling coin does. Twin of `rim_sag` in
//! `shaders/machines/body_contacts.wgsl`.
//!
//! The flatter it lies, the faster its lowest point runs round it. The gap allows for where that
//! point is at the end of the step, or a thin disc would sink a little in each.

use glam::DVec3;
use granum_engine::{RigidContact, SolverParams};

use crate::rigid::BodyPair;

#[derive(Clone, Copy)]
pub struct RimContact {
    /// See `ContactShape::rim_roll`.
    roll: DVec3,
    /// The guard halves a step in which it sinks farther, so the sweeps need not follow it there.
    deepest: f64,
    step: f64,
}

impl RimContact {
    /// None for any other contact.
    pub fn new(contact: &RigidContact, step: f64, params: &SolverParams) -> Option<Self> {
        (contact.shape.rim_roll != DVec3::ZERO).then_some(Self {
            roll: contact.shape.rim_roll,
            deepest: contact.thickness * params.overlap_limit,
            step,
        })
    }

    /// The mean speed at which the gap closes in the step, as the lowest point runs round the rim.
    pub fn sag(&self, ends: &BodyPair<'_>, wall_spin: DVec3) -> f64 {
        let turn = self.step * (ends.motion().angular - wall_spin);
        turn.dot(self.roll).powi(2).min(self.deepest) / self.step
    }
}
