//! The closing speed that a contact of grains allows. Twin of `shaders/contacts/bias.wgsl`.
//!
//! An open gap may close within the step. An overlap is undone by a parting speed, which the solve
//! cannot tell from a load: in a bed that cannot swell it would become stress, and friction would
//! lock that in. So overlap within `max_overlap` is undone only while two grains pass each other.

use fearless_simd::prelude::*;
use granum_engine::params::RECOVERY_SLOPE;

use crate::control::Attempt;
use crate::models::{is_held, is_nipped};
use crate::rows::{PackDetail, PackStart};
use granum_base::lanes::{Real, Wide, load, splat};

/// The closing speed that the gaps of eight contacts allow, before the contact models change it.
#[inline(always)]
pub fn gap_bias<S: Simd, T: Real>(
    simd: S,
    (detail, gap): (&PackDetail<T>, Wide<S, T>),
    start: &PackStart<S, T>,
    attempt: &Attempt,
) -> Wide<S, T> {
    let (zero, gaps) = (splat::<S, T>(simd, 0.0), attempt.gaps);
    let radius = load(simd, &detail.radius);
    let open = gap * T::from_f64(1.0 / attempt.step) + T::from_f64(gaps.clearance);
    let is_open = gap.simd_gt(radius * T::from_f64(gaps.closed));

    // Any other contact has a closing speed of at most 0, which undoes its overlap.
    let rate = T::from_f64(gaps.recovery_rate);
    let excess = (gap + radius * T::from_f64(gaps.slop)).min(zero);
    let depth = excess.max(radius * T::from_f64(-gaps.recovery_depth));
    let quick = (depth * rate).max(T::from_f64(-gaps.recovery_speed));
    let urgent = (gap + radius * T::from_f64(gaps.tolerated)) * rate;
    let slow = urgent.min(start.passing * T::from_f64(-RECOVERY_SLOPE));
    let usual = is_nipped(simd, detail).select(quick, quick.max(slow));
    let recovery = is_held(simd, detail, start, attempt).select(zero, usual);
    is_open.select(open, recovery) - start.lift
}
