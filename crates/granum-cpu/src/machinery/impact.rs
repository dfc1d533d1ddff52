//! How a body's contact bounces. Twin of `shaders/body_impacts.wgsl`.
//!
//! The law is that of `contact_law.rs`. With its names and w = u₁ + max(u₀, e u₀), landing stores
//! S = −e p w, and the next step obeys p w = S.

use granum_base::NONE;
use granum_engine::params::{LANDING_SPEED, LEAST_STORED};
use granum_engine::{RigidContact, SolverParams};
use granum_model::RestitutionLaw;

use crate::control::Attempt;
use crate::scheme::Pass;

/// A contact as a step begins.
pub struct Approach {
    /// u₀.
    pub parting: f64,
    /// The rate at which its gap grew in the last step. That is more where shapes curve.
    pub opening: f64,
    /// The sum of its whole bodies'.
    pub inverse_mass: f64,
}

#[derive(Clone, Copy)]
pub enum Impact {
    /// The law above.
    Storing(Store),
    /// A law that only sets the bias, with the rebound that it leaves if the step loads the contact.
    Linear(Option<f64>),
}

#[derive(Clone, Copy)]
pub struct Store {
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

impl Impact {
    /// Also returns the closing speed that the contact allows.
    pub fn new(
        contact: &RigidContact,
        approach: &Approach,
        attempt: &Attempt,
        params: &SolverParams,
    ) -> (Self, f64) {
        if attempt.pass != Pass::Main || !params.bodies_store_impacts() {
            return Self::linear(contact, -approach.parting, attempt, params);
        }
        let rebound = contact.history.rebound.unwrap_or(0.0);
        let store = Store {
            stored: rebound * rebound / approach.inverse_mass,
            offset: (contact.restitution * approach.parting).max(approach.parting)
                + weight_offset(contact, approach.parting, attempt),
            opening: approach.opening,
            restitution: contact.restitution,
            inverse_mass: approach.inverse_mass,
            bounce_speed: attempt.bounce_speed2(contact.thickness).sqrt(),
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
        let impact = (approach * approach + 2.0 * fall * gap.max(0.0))
            .max(0.0)
            .sqrt();
        let bounce_speed = attempt.bounce_speed2(contact.thickness).sqrt();
        let bounces =
            approach > bounce_speed && params.restitution_law == RestitutionLaw::Automatic;
        let lands = closed > LANDING_SPEED * attempt.speed_scale && history.rebound.is_none();

        let mut bias = attempt.allowed_closing(gap, contact.thickness);
        let fast = closed > bounce_speed;
        let strikes = fast && contact.restitution > 0.0 && gap <= closed * attempt.step;
        if let Some(share) = attempt.early_rebound(params).filter(|_| strikes) {
            bias = -share * contact.restitution * closed;
        }
        let parts = |&rebound: &f64| rebound > 0.0 && !attempt.pass.is_extra();
        if let Some(rebound) = history.rebound.filter(parts) {
            bias = bias.min((fall * attempt.step / 2.0 - rebound).min(0.0));
        }
        let rebound = lands.then_some(f64::from(bounces) * impact * contact.restitution);
        (Self::Linear(rebound), bias)
    }

    /// Some if it has energy to give back in this step.
    pub fn charged(&self) -> Option<&Store> {
        match self {
            Self::Storing(store) if store.stored > 0.0 => Some(store),
            _ => None,
        }
    }

    /// What the next step starts from. This one ends with the `pressure` p and the `parting` speed
    /// u₁, and its gap grows at the rate `opening`.
    pub fn rebound(&self, pressure: f64, parting: f64, opening: f64) -> Option<f64> {
        let store = match *self {
            Self::Storing(store) => store,
            Self::Linear(rebound) => return rebound.filter(|_| pressure > 0.0),
        };
        let left = store.restitution * (store.stored - pressure * (parting + store.offset));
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

impl Store {
    /// The pressure at which p w = S, for a contact that has this `pressure`, `parting` speed and `gain`.
    pub fn pressure(&self, pressure: f64, parting: f64, gain: f64) -> f64 {
        let stopping = pressure - gain * (parting + self.offset);
        (stopping + (stopping * stopping + 4.0 * gain * self.stored).sqrt()) / 2.0
    }
}
