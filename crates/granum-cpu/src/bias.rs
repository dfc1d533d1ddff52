//! The closing speed that a contact of grains allows. Twin of `shaders/common/bias.wgsl`.
//!
//! An open gap may close within the step. An overlap is undone by a parting speed, which the solve
//! cannot tell from a load: in a bed that cannot swell it would become stress, and friction would
//! lock that in. So overlap within `max_overlap` is undone only while two grains pass each other.

use fearless_simd::prelude::*;
use granum_engine::SolverParams;
use granum_engine::params::{LANDING_SPEED, NOT_LANDED, RECOVERY_SLOPE};

use crate::control::Attempt;
use crate::lanes::{Mask, Real, Wide, load, splat};
use crate::nips::is_nipped;
use crate::scheme::Pass;
use crate::tile::Detail;

/// How eight contacts would move without impulses.
pub struct Closing<S: Simd, T: Real> {
    /// Along the normal.
    pub speed: Wide<S, T>,
    /// The acceleration that has added to that speed in this step.
    pub fall: Wide<S, T>,
    /// The speed of the centres across the normal, without gravity's.
    pub passing: Wide<S, T>,
    /// Whether either grain has collided in this step.
    pub has_collided: Mask<S, T>,
    /// Whether it is held in a nip.
    pub is_held: Mask<S, T>,
    /// Whether a `Law` gives back its impacts.
    pub has_law: bool,
}

/// Also notes how each contact would rebound in the next step.
#[inline(always)]
pub fn bias<S: Simd, T: Real>(
    simd: S,
    detail: &mut Detail<T>,
    closing: &Closing<S, T>,
    attempt: &Attempt,
    params: &SolverParams,
) -> Wide<S, T> {
    let number = |value: f64| splat::<S, T>(simd, value);
    let (zero, step) = (number(0.0), T::from_f64(attempt.step));
    let (gap, radius) = (load(simd, &detail.gap), load(simd, &detail.radius));
    let lift = load(simd, &detail.rise) * T::from_f64(1.0 / attempt.step);
    let open = gap * T::from_f64(1.0 / attempt.step) + T::from_f64(attempt.gaps.clearance);
    let is_open = gap.simd_gt(radius * T::from_f64(attempt.gaps.closed));
    let mut bias = is_open.select(open, recovery(simd, detail, closing, attempt)) - lift;

    // The last step's speed tells an impact from a contact at rest, which gravity also closes.
    let before = closing.speed - closing.fall * T::from_f64(attempt.span);
    let bounce_speed = (radius * T::from_f64(attempt.bounce_acceleration))
        .sqrt()
        .max(number(attempt.least_bounce));
    let (restitution, rebound) = (load(simd, &detail.restitution), load(simd, &detail.rebound));
    let bounces = (before - lift).simd_gt(bounce_speed) & restitution.simd_gt(zero);
    if let Some(share) = attempt.early_rebound(params) {
        let strikes = bounces & gap.simd_le(before * step);
        bias = strikes.select(before * restitution * T::from_f64(-share), bias);
    }
    if attempt.pass.is_extra() {
        detail.next_rebound = number(NOT_LANDED).to_array();
        // What is about to bounce needs its speed in the next step.
        let waits = attempt.pass == Pass::Rattle && params.has_impacts;
        let unhindered = number(if waits { attempt.gaps.clearance } else { 0.0 });
        let is_left = (bounces | rebound.simd_gt(zero)) & unhindered.simd_gt(zero);
        return is_left.select(bias.max(unhindered), bias);
    }

    // An impact within the solve lands without bouncing, and parts in the next step. Without a law
    // it does so at the speed noted here. The terms in `fall` turn mid-step velocities into those at
    // the moment of touching.
    let half_step_fall = closing.fall * T::from_f64(attempt.step / 2.0);
    let approach = closing.speed - half_step_fall;
    let impact = (approach * approach + (closing.fall + closing.fall) * gap.max(zero))
        .max(zero)
        .sqrt();
    let parts =
        (approach - lift).simd_gt(bounce_speed) & number((!closing.has_law).into()).simd_gt(zero);
    let parting = parts.select(impact * load(simd, &detail.solved_restitution), zero);
    let lands = (before - lift).simd_gt(T::from_f64(LANDING_SPEED * attempt.speed_scale))
        & rebound.simd_eq(number(NOT_LANDED))
        & !closing.has_collided;
    detail.next_rebound = lands.select(parting, number(NOT_LANDED)).to_array();
    if closing.has_law {
        return bias;
    }
    (rebound.simd_gt(zero)).select(bias.min((half_step_fall - rebound).min(zero)), bias)
}

/// The closing speed, at most 0, that undoes an overlap.
#[inline(always)]
fn recovery<S: Simd, T: Real>(
    simd: S,
    detail: &Detail<T>,
    closing: &Closing<S, T>,
    attempt: &Attempt,
) -> Wide<S, T> {
    let (zero, gaps) = (splat::<S, T>(simd, 0.0), attempt.gaps);
    let (gap, radius) = (load(simd, &detail.gap), load(simd, &detail.radius));
    let rate = T::from_f64(gaps.recovery_rate);
    let excess = (gap + radius * T::from_f64(gaps.slop)).min(zero);
    let depth = excess.max(radius * T::from_f64(-gaps.recovery_depth));
    let quick = (depth * rate).max(T::from_f64(-gaps.recovery_speed));
    let urgent = (gap + radius * T::from_f64(gaps.tolerated)) * rate;
    let slow = urgent.min(closing.passing * T::from_f64(-RECOVERY_SLOPE));
    let usual = is_nipped(simd, detail).select(quick, quick.max(slow));
    closing.is_held.select(zero, usual)
}
