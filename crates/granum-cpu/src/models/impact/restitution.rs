//! The rules of restitution that grains and bodies share.

use glam::DVec3;
use granum_engine::SolverParams;
use granum_engine::params::BOUNCE_SPEED;
use granum_model::RestitutionLaw;

use crate::control::{Attempt, Pass};

/// The square of the least speed at which a contact with this smaller `radius` bounces.
#[inline]
pub fn bounce_speed2(attempt: &Attempt, radius: f64) -> f64 {
    (attempt.bounce_acceleration * radius).max(attempt.least_bounce * attempt.least_bounce)
}

/// The share of its restitution at which a contact parts in the solve before it would collide.
/// None under a law whose impacts land first.
#[inline]
pub fn early_rebound(attempt: &Attempt, params: &SolverParams) -> Option<f64> {
    match (attempt.pass, params.restitution_law) {
        (Pass::Main, RestitutionLaw::Newton) => Some(1.0),
        (Pass::Compression, _) => Some(0.0),
        _ => None,
    }
}

/// Poisson's law: the impulse of compression plus `restitution` times its normal part. An impulse
/// that stopped only a creep, at this `gain`, stays as it is.
pub fn expanded(
    [impulse, normal]: [DVec3; 2],
    gain: f64,
    restitution: f64,
    attempt: &Attempt,
) -> DVec3 {
    let normal_impulse = impulse.dot(normal);
    match normal_impulse > BOUNCE_SPEED * attempt.speed_scale * gain {
        true => impulse + restitution * normal_impulse * normal,
        false => impulse,
    }
}
