//! The hooks through which a body's contact with another body or with a wall reaches the contact
//! models. Twin of the end of `shaders/models/hooks.wgsl`.

use glam::DVec3;
use granum_engine::{ContactHistory, RigidContact, SolverParams};

use super::impact::{BodyApproach, BodyImpact};
use super::rolling::BodyRollingFriction;
use crate::assembly::GeneralTorque;
use crate::control::{Attempt, Pass};
use crate::rigid::BodyPair;

/// The models' state for a body's contact with another body or with a wall.
#[derive(Clone, Copy)]
pub struct BodyContactModels {
    impact: BodyImpact,
    rolling: Option<BodyRollingFriction>,
}

impl BodyContactModels {
    /// Also returns the closing speed that the contact allows.
    pub fn new(
        contact: &RigidContact,
        ends: &BodyPair<'_>,
        approach: &BodyApproach,
        (attempt, params): (&Attempt, &SolverParams),
    ) -> (Self, f64) {
        let (impact, bias) = BodyImpact::new(contact, approach, attempt, params);
        let rolling =
            BodyRollingFriction::new(contact, ends).filter(|_| attempt.pass == Pass::Main);
        (Self { impact, rolling }, bias)
    }

    /// The angular impulse on the first body.
    pub fn torque(&self) -> DVec3 {
        self.rolling.map_or(DVec3::ZERO, |rolling| rolling.torque)
    }

    /// The same as rows of a published method, if it can have one.
    pub fn general_torque(&self, wall_spin: DVec3) -> Option<GeneralTorque> {
        self.rolling.map(|rolling| rolling.general(wall_spin))
    }

    pub fn set_torque(&mut self, torque: DVec3) {
        if let Some(rolling) = &mut self.rolling {
            rolling.torque = torque;
        }
    }

    pub fn add_momentum(&mut self, beta: f64) {
        if let Some(rolling) = &mut self.rolling {
            rolling.add_momentum(beta);
        }
    }

    /// Changes the `trial` normal impulse of an update. The contact has the normal impulse `before`
    /// and the `gain`, and `parting` gives its speed.
    #[inline]
    pub fn normal_law(
        &self,
        trial: f64,
        [before, gain]: [f64; 2],
        parting: impl Fn() -> f64,
    ) -> f64 {
        self.impact.release(trial, [before, gain], parting)
    }

    /// Updates the models' own unknowns, once the contact has this `normal_impulse`. Returns
    /// `change2`, raised to the squared speed that any change stands for.
    #[inline]
    pub fn sweep(
        &mut self,
        ends: &mut BodyPair<'_>,
        [normal, wall_spin]: [DVec3; 2],
        normal_impulse: f64,
        change2: f64,
    ) -> f64 {
        match &mut self.rolling {
            Some(rolling) => change2.max(rolling.update(ends, wall_spin, normal, normal_impulse)),
            None => change2,
        }
    }

    /// What the next step starts from. This one ends with the `impulse` and the `parting` speed,
    /// and its gap grows at the rate `opening`.
    pub fn history(
        &self,
        [impulse, normal]: [DVec3; 2],
        parting: f64,
        opening: f64,
    ) -> ContactHistory {
        ContactHistory {
            impulse,
            rebound: self.impact.rebound(impulse.dot(normal), parting, opening),
            torque: self.torque(),
        }
    }
}
