//! Resistance to rolling and twisting at a body's contact: a torque against the relative rotation,
//! bounded by the pressure. Twin of `update_body_torque` in `shaders/body_contacts.wgsl`.

use glam::DVec3;
use granum_engine::{ContactShape, RigidContact};

use super::contacts::gains;
use super::ends::Ends;
use crate::twist::Twist;

#[derive(Clone, Copy)]
pub struct Rolling {
    /// The angular impulse on the first body. Each solve starts it from nothing.
    pub torque: DVec3,
    previous: DVec3,
    /// The most torque for a unit of pressure, as is the next.
    rolling: f64,
    twisting: f64,
    /// The torque that an update adds for a unit of angular velocity.
    gain: f64,
    /// Turns an angular velocity into a speed.
    thickness: f64,
}

impl Rolling {
    /// None for a contact that resists neither.
    pub fn new(contact: &RigidContact, ends: &Ends<'_>) -> Option<Self> {
        let ContactShape {
            rolling, twisting, ..
        } = contact.shape;
        (rolling + twisting > 0.0).then(|| {
            let response = |torque| ends.response(Twist::new(DVec3::ZERO, torque)).angular;
            let [along, across] = gains(contact.normal, response);
            Self {
                torque: DVec3::ZERO,
                previous: DVec3::ZERO,
                rolling,
                twisting,
                gain: along.min(across),
                thickness: contact.thickness,
            }
        })
    }

    pub fn add_momentum(&mut self, beta: f64) {
        let before = std::mem::replace(&mut self.previous, self.torque);
        self.torque += beta * (self.torque - before);
    }

    /// Steps the torque against the rotation and bounds it. Returns the squared speed that the
    /// change stands for.
    pub fn update(
        &mut self,
        ends: &mut Ends<'_>,
        wall_spin: DVec3,
        normal: DVec3,
        pressure: f64,
    ) -> f64 {
        let trial = self.torque - self.gain * (ends.motion().angular - wall_spin);
        let roll = (trial.reject_from_normalized(normal)).clamp_length_max(self.rolling * pressure);
        let most_twist = self.twisting * pressure;
        let torque = roll + trial.dot(normal).min(most_twist).max(-most_twist) * normal;
        let change = torque - std::mem::replace(&mut self.torque, torque);
        ends.apply(Twist::new(DVec3::ZERO, change));
        (change * (self.thickness / self.gain)).length_squared()
    }
}
