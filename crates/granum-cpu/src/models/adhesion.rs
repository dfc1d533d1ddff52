//! Adhesion: a constant pull-off force that acts while the gap is within a short range.
//! Twin of `shaders/models/adhesion.wgsl`.
//!
//! Its impulse is known before the solve, so the warm start applies it once. The sweeps then find
//! the contact's own impulse, which comes on top.

use fearless_simd::prelude::*;
use granum_engine::params::ADHESION_RANGE;

use super::impact::Attraction;
use crate::control::Attempt;
use crate::rows::{ContactSides, PackDetail, PackStart};
use granum_base::lanes::{Lanes, Real, TINY, Wide, Wide3, load, splat};

/// The adhesion of a pack's eight contacts.
#[derive(Clone, Copy, Default)]
pub struct Adhesion<T> {
    /// The pull-off force.
    force: Lanes<T>,
    /// The impulse that draws the two sides together in this step.
    impulse: Lanes<T>,
}

granum_base::stored!(Adhesion<T> { force, impulse });

impl<T: Real> Adhesion<T> {
    /// The pull-off force is proportional to the reduced radius.
    pub fn set_surface(&mut self, lane: usize, sides: &ContactSides<'_>) {
        let [owner, other] = sides.curvatures();
        self.force[lane] = T::from_f64(sides.surface.adhesion / (owner + other));
    }

    /// Sets the impulse: the pull-off force, for as long as the gap stays in range at its parting
    /// speed.
    #[inline(always)]
    pub fn build<S: Simd>(
        &mut self,
        simd: S,
        detail: &PackDetail<T>,
        start: &PackStart<S, T>,
        attempt: &Attempt,
    ) -> Attraction<S, T> {
        let force = load(simd, &self.force);
        let range = load(simd, &detail.radius) * T::from_f64(ADHESION_RANGE);
        let impulse = force * time_within(simd, range, detail, start, attempt);
        self.impulse = impulse.to_array();
        Attraction {
            impulse,
            escape_speed2: (force + force) * range * start.inverse_mass,
        }
    }

    /// Adds the `impulse` of another attraction.
    #[inline(always)]
    pub fn strengthen<S: Simd>(
        &mut self,
        simd: S,
        attraction: &mut Attraction<S, T>,
        impulse: Wide<S, T>,
    ) {
        self.impulse = (load(simd, &self.impulse) + impulse).to_array();
        attraction.impulse += impulse;
    }

    /// Adds it to the `impulse` on the owners.
    #[inline(always)]
    pub fn add_to<S: Simd>(
        &self,
        simd: S,
        impulse: Wide3<S, T>,
        normal: Wide3<S, T>,
    ) -> Wide3<S, T> {
        impulse.plus(-load(simd, &self.impulse), normal)
    }

    /// The size of one lane's impulse.
    pub fn pull(&self, lane: usize) -> f64 {
        self.impulse[lane].into()
    }
}

/// The time for which a force of this `range` acts in a step, at the contacts' parting speeds.
#[inline(always)]
pub(super) fn time_within<S: Simd, T: Real>(
    simd: S,
    range: Wide<S, T>,
    detail: &PackDetail<T>,
    start: &PackStart<S, T>,
    attempt: &Attempt,
) -> Wide<S, T> {
    let left = (range - load(simd, &detail.gap)).max(splat::<S, T>(simd, 0.0));
    let travel = start.parting * T::from_f64(attempt.step);
    let travel = travel.max(left).max(T::from_f64(TINY));
    left / travel * T::from_f64(f64::from(!attempt.separating) * attempt.span)
}
