//! Grains that driven walls pinch. Twin of `shaders/models/nips.wgsl`.
//!
//! Rigid grains between driven walls may have no solution: some impulses grow with every sweep, and
//! cancel each other, so that nothing moves differently. Those contacts are marked as a wedge, and
//! yield at a limit of their force.
//!
//! In a bed most wedges come free within `max_overlap`, and their force is a load like any other.
//! One that does not is a nip, as is a grain that two walls hold at once. A nip may overlap by any
//! amount. Its limit is the crushing force if the material has one. Otherwise it is just enough to
//! keep the grain between the walls, and counts in no load.

use fearless_simd::prelude::*;
use granum_base::NONE;
use granum_engine::SolverParams;
use granum_engine::params::{
    CRUSH_HARDENING, CRUSH_SHAPE, NEWLY_NIPPED, NIP_FORCE, NIP_HARDENING, NIP_SPRINGBACK, NIPPED,
    OPPOSED_WALLS, PINCHED, SUPPORT_DEPTH, SUPPORT_HARDENING, UNLIMITED, WEDGE_HARDENING,
    WEDGE_RELEASE, WEDGED, YIELDING,
};

use crate::control::{Attempt, Pass};
use crate::rows::{ContactRows, ContactSides, PackDetail, PackStart, PlanarContact, split};
use granum_base::lanes::{LANES, Lanes, Mask, Real, Wide, load, splat};

/// The limits on the normal impulses of a pack's eight contacts.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct ForceLimit<T> {
    /// The largest normal impulse, or `UNLIMITED`.
    limit: Lanes<T>,
    /// The force that crushes the smaller grain, or `UNLIMITED`.
    crushing_force: Lanes<T>,
    /// The factor on a nip's limit: see `SUPPORT_DEPTH`. Written by [`spread_nip`].
    support: Lanes<T>,
    /// The row's part of the crushing force.
    pub share: Lanes<T>,
}

granum_base::stored!(ForceLimit<T> { limit, crushing_force, support, share });

impl<T: Real> Default for ForceLimit<T> {
    /// No limit.
    fn default() -> Self {
        let [one, unlimited] = [1.0, UNLIMITED].map(|value| [T::from_f64(value); LANES]);
        Self {
            limit: unlimited,
            crushing_force: unlimited,
            support: one,
            share: one,
        }
    }
}

impl<T: Real> ForceLimit<T> {
    #[inline(always)]
    pub fn set_surface(&mut self, lane: usize, sides: &ContactSides<'_>) {
        let force = match sides.surface.crushes() {
            true => sides.surface.crushing_strength * (2.0 * sides.radius).powi(2) / CRUSH_SHAPE,
            false => UNLIMITED,
        };
        self.crushing_force[lane] = T::from_f64(force.min(UNLIMITED));
        self.support[lane] = T::from_f64(1.0);
        self.share[lane] = T::from_f64(1.0);
    }

    /// Sets the limits for this step, and returns the factor on the warm start.
    #[inline(always)]
    pub fn build<S: Simd>(
        &mut self,
        simd: S,
        detail: &mut PackDetail<T>,
        start: &PackStart<S, T>,
        attempt: &Attempt,
        params: &SolverParams,
    ) -> Wide<S, T> {
        let normal_impulse = start.normal_impulse;
        let inverse_mass = start.positive_inverse_mass(simd);
        let number = |value: f64| splat::<S, T>(simd, value);
        let (state, crushing) = (load(simd, &detail.state), load(simd, &self.crushing_force));
        let (is_nipped, crushes) = (is_nipped(simd, detail), crushing.simd_lt(number(UNLIMITED)));
        let is_capped = is_capped(simd, detail);
        if attempt.pass != Pass::Main || !(is_capped | crushes).any_true() {
            self.limit = is_nipped.select(number(0.0), number(UNLIMITED)).to_array();
            return number(1.0);
        }
        // The limit rises with the depth, so that the contacts of a nip yield by equal amounts.
        let overlap = -load(simd, &detail.gap) / load(simd, &detail.radius);
        let depth = overlap.max(number(0.0)).min(number(1.0));
        let crushed =
            crushing * depth.mul_add(number(CRUSH_HARDENING), number(1.0 - CRUSH_HARDENING));
        let centring = centring_impulse::<S, T>(simd, inverse_mass, attempt);
        let nipping = centring * depth.mul_add(number(NIP_HARDENING), number(1.0));
        let uncrushed = is_nipped.select(nipping, number(UNLIMITED));
        let limit = crushes.select(
            crushed * load(simd, &self.share) * number(attempt.span),
            uncrushed,
        );
        let limit = limit * is_nipped.select(load(simd, &self.support), number(1.0));
        let hardening = number(WEDGE_HARDENING / params.overlap_limit);
        let wedging =
            centring * number(params.wedge_force()) * depth.mul_add(hardening, number(1.0));
        let limit = (is_capped & !is_nipped).select(wedging.min(limit), limit);
        self.limit = limit.to_array();

        // The sweeps would take thousands of rounds to wind such impulses up or down.
        let sunk = overlap - (number(NIPPED) - state);
        let is_new = state.simd_le(number(NEWLY_NIPPED));
        let closes = is_new | (is_nipped & sunk.simd_gt(number(NIP_SPRINGBACK)));
        let opens = is_nipped & !is_new & sunk.simd_lt(number(-NIP_SPRINGBACK));
        detail.state = closes.select(number(NIPPED) - depth, state).to_array();
        let otherwise = opens.select(number(0.0), number(1.0));
        (closes & normal_impulse.simd_gt(number(0.0))).select(limit / normal_impulse, otherwise)
    }

    /// Whether any lane has a limit.
    #[inline(always)]
    pub fn acts<S: Simd>(&self, simd: S) -> bool {
        let is_limited = load(simd, &self.limit).simd_lt(T::from_f64(UNLIMITED));
        is_limited.any_true()
    }

    #[inline(always)]
    pub fn cap<S: Simd>(&self, simd: S, normal_impulse: Wide<S, T>) -> Wide<S, T> {
        normal_impulse.min(load(simd, &self.limit))
    }

    #[inline(always)]
    pub fn yields<S: Simd>(&self, simd: S, normal_impulse: Wide<S, T>) -> Mask<S, T> {
        normal_impulse.simd_gt(load(simd, &self.limit) * T::from_f64(YIELDING))
    }
}

#[inline(always)]
pub fn is_nipped<S: Simd, T: Real>(simd: S, detail: &PackDetail<T>) -> Mask<S, T> {
    load(simd, &detail.state).simd_le(T::from_f64(NIPPED))
}

/// Whether a contact is wedged or nipped.
#[inline(always)]
pub fn is_capped<S: Simd, T: Real>(simd: S, detail: &PackDetail<T>) -> Mask<S, T> {
    load(simd, &detail.state).simd_le(T::from_f64(WEDGED))
}

/// Whether any contact of a pack is wedged or nipped.
#[inline]
pub fn any_capped<T: Real>(detail: &PackDetail<T>) -> bool {
    (detail.state.iter()).fold(false, |any, &state| any | (state <= T::from_f64(WEDGED)))
}

/// The impulse at which the contact of a rigid grain yields in a nip, before it is deep.
#[inline(always)]
fn centring_impulse<S: Simd, T: Real>(
    simd: S,
    inverse_mass: Wide<S, T>,
    attempt: &Attempt,
) -> Wide<S, T> {
    let weight = splat::<S, T>(simd, attempt.acceleration_scale) / inverse_mass;
    weight.max(T::from_f64(attempt.usual_force)) * T::from_f64(NIP_FORCE * attempt.span)
}

/// Whether a nip still presses on a contact. Its overlap is undone only once it does not.
#[inline(always)]
pub fn is_held<S: Simd, T: Real>(
    simd: S,
    detail: &PackDetail<T>,
    start: &PackStart<S, T>,
    attempt: &Attempt,
) -> Mask<S, T> {
    let is_nipped = is_nipped(simd, detail);
    if !is_nipped.any_true() {
        return is_nipped;
    }
    let centring = centring_impulse::<S, T>(simd, start.positive_inverse_mass(simd), attempt);
    is_nipped & (start.normal_impulse).simd_ge(centring * T::from_f64(PINCHED / 2.0))
}

/// A view of a tile's rows that says which are wedged, nipped or crushed.
pub struct NipRows<'a, T> {
    pub rows: &'a ContactRows<T>,
    /// Empty if no limit acts in the current solve.
    pub limits: &'a [ForceLimit<T>],
}

impl<T: Real> NipRows<'_, T> {
    pub fn is_nipped(&self, row: u32) -> bool {
        self.rows.state(row) <= NIPPED
    }

    pub fn is_wedged(&self, row: u32) -> bool {
        self.rows.state(row) == WEDGED
    }

    /// Whether a row carries more than this share of its limit.
    fn carries(&self, row: u32, share: f64) -> bool {
        let (pack, lane) = split(row);
        self.limits.get(pack).is_some_and(|limits| {
            self.rows.impulse(row).dot(self.rows.normal(row)) > share * limits.limit[lane].into()
        })
    }

    /// Whether a row may overlap by more than the guard's limit.
    pub fn yields(&self, row: u32) -> bool {
        self.is_nipped(row) || self.carries(row, YIELDING)
    }

    /// Whether a row carries much of its limit, in a nip or as it is crushed.
    pub fn is_pinched(&self, row: u32) -> bool {
        let is_nipped = self.is_nipped(row);
        let share = if is_nipped { PINCHED } else { YIELDING };
        !self.is_wedged(row) && self.carries(row, share)
    }

    /// Whether a row's force is that of a nip which no crushing strength defines.
    pub fn is_undefined(&self, row: u32) -> bool {
        let (pack, lane) = split(row);
        self.is_pinched(row) && self.limits[pack].crushing_force[lane] >= T::from_f64(UNLIMITED)
    }

    /// A row's state after a `step`, if it is then wedged or nipped. A nip lasts while it is
    /// pinched, and then while it is deep.
    pub fn next_state(
        &self,
        row: u32,
        wedge_breaks: bool,
        step: f64,
        params: &SolverParams,
    ) -> Option<f64> {
        let rows = self.rows;
        if self.is_wedged(row) {
            // A chain carries only the limit of its shallowest contact, and must stay whole.
            let depth = (-rows.gap(row) / rows.radius(row)).clamp(0.0, 1.0);
            let hardening = 1.0 + WEDGE_HARDENING * depth / params.overlap_limit;
            let stays = self.carries(row, WEDGE_RELEASE / hardening);
            return (wedge_breaks.then_some(NEWLY_NIPPED)).or(stays.then_some(WEDGED));
        }
        let is_deep = || rows.end_gap(row, step) < -params.nip_release();
        let state = NIPPED.min(rows.state(row));
        (self.is_pinched(row) || (self.is_nipped(row) && is_deep())).then_some(state)
    }
}

/// Two convex grains that are nipped lie deep in each other, so the contacts that they gain are nipped too.
fn spread_within_pairs<T: Real>(
    rows: &mut ContactRows<T>,
    own: &[PlanarContact],
    overlap_limit: f64,
) {
    for pair in own
        .chunk_by(|a, b| a.key() == b.key())
        .filter(|pair| pair[0].other != NONE)
    {
        if pair.iter().all(|planar| rows.state(planar.row) > NIPPED) {
            continue;
        }
        for (row, contact) in pair
            .iter()
            .filter_map(|planar| Some((planar.row, planar.convex()?)))
        {
            if f64::from(-contact.gap) > overlap_limit * rows.radius(row) {
                rows.set_state(row, NIPPED.min(rows.state(row)));
            }
        }
    }
}

/// Turns a wedge into a nip if two walls hold the grain whose planar contacts are `own`. A nipped
/// grain lies deep in its walls, so the contacts that it gains with them are nipped too. Returns
/// whether the grain is nipped.
pub fn spread_nip<T: Real>(
    rows: &mut ContactRows<T>,
    limits: &mut [ForceLimit<T>],
    own: &[PlanarContact],
    overlap_limit: f64,
) -> bool {
    spread_within_pairs(rows, own, overlap_limit);
    let with_walls = || {
        own.iter()
            .filter_map(|planar| Some((planar, planar.on_wall()?)))
    };
    let are_opposed = |counts: &dyn Fn([&PlanarContact; 2]) -> bool| {
        with_walls().any(|(first, a)| {
            with_walls().any(|(second, b)| {
                a.normal.dot(b.normal) < OPPOSED_WALLS && counts([first, second])
            })
        })
    };
    // One rigid wall cannot close on a grain, however it holds it.
    let is_held = are_opposed(&|pair| {
        pair[0].wall != pair[1].wall && pair.iter().all(|planar| rows.state(planar.row) == WEDGED)
    });
    if !is_held && !with_walls().any(|(planar, _)| rows.state(planar.row) <= NIPPED) {
        return false;
    }
    let is_pressed_in = !are_opposed(&|_| true);
    for (&PlanarContact { row, .. }, contact) in with_walls() {
        let ((pack, lane), depth) = (split(row), -contact.gap / rows.radius(row));
        if let Some(limit) = limits.get_mut(pack) {
            let excess = f64::from(is_pressed_in) * (depth - SUPPORT_DEPTH).max(0.0);
            let support = 1.0 + SUPPORT_HARDENING * excess;
            limit.support[lane] = T::from_f64(support);
        }
        if rows.state(row) == WEDGED {
            rows.set_state(row, NEWLY_NIPPED);
        } else if depth > overlap_limit && rows.state(row) > NIPPED {
            rows.set_state(row, NIPPED);
        }
    }
    true
}

/// Marks as a wedge the rows whose normal impulse the last sweep raised by more than `least`.
pub fn mark_wedge<T: Real>(rows: &mut ContactRows<T>, least: f64) {
    for row in 0..(rows.packs.len() * LANES) as u32 {
        if rows.last_change(row).dot(rows.normal(row)) > least {
            rows.set_state(row, WEDGED.min(rows.state(row)));
        }
    }
}
