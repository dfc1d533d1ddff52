//! Attractions that need a contact to have touched: liquid bridges, and the cohesion that pressing
//! leaves. Twin of `shaders/models/bonds.wgsl`.

use fearless_simd::prelude::*;
use granum_base::lanes::{LANES, Lanes, Real, Wide, load, splat};
use granum_engine::SolverParams;
use granum_engine::params::{ADHESION_RANGE, CONSOLIDATION_RATE, NOT_LANDED, TOUCHED};

use super::adhesion::{Adhesion, time_within};
use crate::control::Attempt;
use crate::rows::{ContactSides, PackDetail, PackStart};

/// The bonds of a pack's eight contacts.
#[derive(Clone, Copy, Default)]
pub struct Bonds<T> {
    /// 0 for no bond, else `TOUCHED` or the force that has consolidated it. It is kept from step to step.
    pub history: Lanes<T>,
    /// The pull of a bridge at no gap.
    capillary_force: Lanes<T>,
    /// √(R / V), for the harmonic mean radius R and the bridge's volume V.
    slenderness: Lanes<T>,
    /// The gap at which the bridge breaks.
    rupture: Lanes<T>,
    /// The pull-off force over the consolidating one.
    cohesion: Lanes<T>,
}

granum_base::stored!(Bonds<T> { history, capillary_force, slenderness, rupture, cohesion });

impl<T: Real> Bonds<T> {
    pub fn set_surface(&mut self, lane: usize, sides: &ContactSides<'_>) {
        let (surface, reduced) = (sides.surface, sides.reduced_radius());
        let volume = surface.bridge_volume * sides.radius.powi(3);
        let slenderness = if volume > 0.0 {
            (2.0 * reduced / volume).sqrt()
        } else {
            0.0
        };
        self.capillary_force[lane] = T::from_f64(surface.capillarity * reduced);
        self.slenderness[lane] = T::from_f64(slenderness);
        self.rupture[lane] = T::from_f64(surface.rupture * sides.radius);
        self.cohesion[lane] = T::from_f64(surface.cohesion);
    }

    /// Forms and breaks the bonds by their gaps, and returns the impulse with which they pull.
    #[inline(always)]
    pub fn build<S: Simd>(
        &mut self,
        simd: S,
        detail: &PackDetail<T>,
        start: &PackStart<S, T>,
        (attempt, params): (&Attempt, &SolverParams),
    ) -> Wide<S, T> {
        let number = |value: f64| splat::<S, T>(simd, value);
        let (zero, touched) = (number(0.0), number(TOUCHED));
        let (gap, radius) = (
            load(simd, &detail.gap).max(zero),
            load(simd, &detail.radius),
        );
        let (rupture, cohesion) = (load(simd, &self.rupture), load(simd, &self.cohesion));
        let range = radius * number(ADHESION_RANGE);
        let mut history = load(simd, &self.history);
        history = gap
            .simd_le(radius * number(params.slop))
            .select(history.max(touched), history);
        history = gap.simd_gt(range).select(history.min(touched), history);
        let holds = gap.simd_le(range.max(rupture)) & (rupture + cohesion).simd_gt(zero);
        history = holds.select(history, zero);
        self.history = history.to_array();

        // Willett, Adams, Johnson and Seville (2000).
        let stretch = gap * load(simd, &self.slenderness);
        let weakening = stretch.mul_add(stretch.mul_add(number(2.5), number(1.05)), number(1.0));
        let bridge = load(simd, &self.capillary_force) / weakening
            * time_within(simd, rupture, detail, start, attempt);
        let pressed = cohesion * history * time_within(simd, range, detail, start, attempt);
        history.simd_gt(zero).select(bridge + pressed, zero)
    }

    /// Lets the contacts that carried these `normal_impulses` bond. Those whose new `states` show no
    /// impact and no nip are consolidated by what exceeds their `pulls`.
    pub fn end_step(
        &mut self,
        [normal_impulses, states]: [&Lanes<T>; 2],
        pulls: &Adhesion<T>,
        attempt: &Attempt,
    ) {
        for lane in (0..LANES).filter(|&lane| normal_impulses[lane] > T::default()) {
            let history = self.history[lane].into().max(TOUCHED);
            let force = (normal_impulses[lane].into() - pulls.pull(lane)) / attempt.span;
            let is_pressed = states[lane].into() == NOT_LANDED && force > history;
            let gain = if is_pressed {
                CONSOLIDATION_RATE * (force - history)
            } else {
                0.0
            };
            self.history[lane] = T::from_f64(history + gain);
        }
    }
}
