//! How a body's contact bounces. Twin of `shaders/models/impact.wgsl`.
//!
//! The law is that of `stored.rs`. With its names and w = u₁ + max(u₀, e u₀), landing stores
//! S = −e p w, and the next step obeys p w = S.

use granum_base::NONE;
use granum_engine::params::{LANDING_SPEED, LEAST_STORED};
use granum_engine::{RigidContact, SolverParams};
use granum_model::RestitutionLaw;

use super::restitution::{bounce_speed2, early_rebound};
use crate::control::{Attempt, Pass};

/// A body's contact as a step begins.
pub struct BodyApproach {
    /// u₀.
    pub parting: f64,
    /// The rate at which its gap grew in the last step. That is more where shapes curve.
    pub opening: f64,
    /// The sum of the inverse masses of its whole bodies.
    pub inverse_mass: f64,
}

/// The law by which a body's contact bounces in this step.
#[derive(Clone, Copy)]
pub enum BodyImpact {
    /// The law above.
    Storing(BodyStoredImpact),
    /// A law that only sets the bias, with the rebound that it leaves if the step loads the
    /// contact.
    Linear(Option<f64>),
}

/// The energy that a body's contact has stored, and how it gives it back.
#[derive(Clone, Copy)]
pub struct BodyStoredImpact {
    /// S.
    stored: f64,
    /// w − u₁.
    offset: f64,
    opening: f64,
    restitution: f64,
    inverse_mass: f64,
    /// The least closing speed that bounces.
    bounce_speed: f64,
}

impl BodyImpact {
    /// Also returns the closing speed that the contact allows.
    pub fn new(
        contact: &RigidContact,
        approach: &BodyApproach,
        attempt: &Attempt,
        params: &SolverParams,
    ) -> (Self, f64) {
        if attempt.pass != Pass::Main || !params.bodies_store_impacts() {
            return Self::linear(contact, -approach.parting, attempt, params);
        }
        let rebound = contact.history.rebound.unwrap_or(0.0);
        let store = BodyStoredImpact {
            stored: rebound * rebound / approach.inverse_mass,
            offset: (contact.restitution * approach.parting).max(approach.parting)
                + weight_offset(contact, approach.parting, attempt),
            opening: approach.opening,
            restitution: contact.restitution,
            inverse_mass: approach.inverse_mass,
            bounce_speed: bounce_speed2(attempt, contact.thickness).sqrt(),
        };
        let bias = attempt.allowed_closing(contact.gap, contact.thickness);
        (Self::Storing(store), bias)
    }

    fn linear(
        contact: &RigidContact,
        closed: f64,
        attempt: &Attempt,
        params: &SolverParams,
    ) -> (Self, f64) {
        let RigidContact { gap, history, .. } = *contact;
        let fall = fall(contact, attempt);
        let approach = closed + fall * (attempt.span - attempt.step / 2.0);
        let impact2 = (approach * approach + 2.0 * fall * gap.max(0.0)).max(0.0);
        let bounce_speed = bounce_speed2(attempt, contact.thickness).sqrt();
        let bounces =
            approach > bounce_speed && params.restitution_law == RestitutionLaw::Automatic;
        let lands = closed > LANDING_SPEED * attempt.speed_scale && history.rebound.is_none();

        let mut bias = attempt.allowed_closing(gap, contact.thickness);
        let fast = closed > bounce_speed;
        let strikes = fast && contact.restitution > 0.0 && gap <= closed * attempt.step;
        if let Some(share) = early_rebound(attempt, params).filter(|_| strikes) {
            bias = -share * contact.restitution * closed;
        }
        let parts = |&rebound: &f64| rebound > 0.0 && !attempt.pass.is_extra();
        if let Some(rebound) = history.rebound.filter(parts) {
            bias = bias.min((fall * attempt.step / 2.0 - rebound).min(0.0));
        }
        let rebound = lands.then_some(f64::from(bounces) * impact2.sqrt() * contact.restitution);
        (Self::Linear(rebound), bias)
    }

    /// Raises a `trial` normal impulse to the p at which p w = S, if there is energy to give back.
    /// The contact has the normal impulse `before` and the `gain`, and `parting` gives its speed.
    #[inline]
    pub fn release(&self, trial: f64, [before, gain]: [f64; 2], parting: impl Fn() -> f64) -> f64 {
        match self {
            Self::Storing(store) if store.stored > 0.0 => {
                let stopping = before - gain * (parting() + store.offset);
                let root = (stopping * stopping + 4.0 * gain * store.stored).sqrt();
                trial.max((stopping + root) / 2.0)
            }
            _ => trial,
        }
    }

    /// The next step's rebound. This one ends with the `normal_impulse` p and the `parting` speed
    /// u₁, and its gap grows at the rate `opening`.
    pub fn rebound(&self, normal_impulse: f64, parting: f64, opening: f64) -> Option<f64> {
        let store = match *self {
            Self::Storing(store) => store,
            Self::Linear(rebound) => return rebound.filter(|_| normal_impulse > 0.0),
        };
        let left = store.restitution * (store.stored - normal_impulse * (parting + store.offset));
        let is_impact = store.stored > 0.0 || -opening.min(store.opening) > store.bounce_speed;
        (is_impact && left > LEAST_STORED * store.stored)
            .then(|| (left * store.inverse_mass).sqrt())
    }
}

/// Gravity closes a contact only if one side is held: two free bodies fall alike.
fn fall(contact: &RigidContact, attempt: &Attempt) -> f64 {
    -attempt.gravity.dot(contact.normal) * f64::from(contact.bodies[1] == NONE)
}

/// Under gravity the impulses of both steps also carry the weight. With this added to w, a drop
/// still rebounds to e² of its height, wherever in the step it lands.
fn weight_offset(contact: &RigidContact, parting: f64, attempt: &Attempt) -> f64 {
    let travel = (-parting * attempt.step).max(f64::MIN_POSITIVE);
    let flight = match contact.history.rebound {
        Some(_) => 1.0,
        None => (contact.gap / travel).clamp(0.0, 1.0),
    };
    (1.0 - contact.restitution) * fall(contact, attempt) * attempt.step * (flight - 0.5)
}
