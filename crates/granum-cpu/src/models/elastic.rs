//! Elastic contacts after Hertz and Mindlin, as a compliance in the solve. Twin of
//! `shaders/models/elastic.wgsl`.
//!
//! A contact's impulse is that of the overlap with which it ends the step, so no stiffness limits the
//! step. The normal spring is overdamped, which leaves every rebound to the impact law. The
//! tangential spring goes on from the last step's impulse.

use fearless_simd::prelude::*;
use granum_base::lanes::{LANES, Lanes, Real, SMALL, TINY, Vectors, Wide, Wide3, load, splat};
use granum_engine::SolverParams;
use granum_engine::params::{
    DAMPING_STEPS, DEEPEST_ELASTIC, ELASTIC_RANGE, ELASTIC_SLOP, LEAST_DEPTH, SOFT_TIME,
    TYPICAL_DEPTH,
};

use crate::control::Attempt;
use crate::rows::{ContactPack, ContactSides, PackDetail, PackStart};

/// The springs of a pack's eight contacts. All is 0 for a rigid one.
#[derive(Clone, Copy, Default)]
pub struct Springs<T> {
    /// Hertz's force over the overlap to the power of 3/2.
    hertz: Lanes<T>,
    /// Mindlin's stiffness over the root of the overlap.
    mindlin: Lanes<T>,
    /// The overlap up to which all is elastic, whatever the force.
    range: Lanes<T>,
    /// The elastic part of the overlap as the step begins.
    pub overlap: Lanes<T>,
    /// The closing speed that a normal impulse allows, over that impulse to the power of 2/3.
    softness: Lanes<T>,
    /// That speed at the warm start.
    pub spring_speed: Lanes<T>,
    /// The slip that a unit of tangential impulse beyond `held` allows.
    slip_softness: Lanes<T>,
    /// The tangential impulse of the spring as the step begins.
    held: Vectors<T>,
}

granum_base::stored!(Springs<T> { hertz, mindlin, range, overlap, softness, spring_speed, slip_softness, held });

impl<T: Real> Springs<T> {
    pub fn set_surface(&mut self, lane: usize, sides: &ContactSides<'_>) {
        let (surface, root) = (sides.surface, sides.reduced_radius().sqrt());
        [self.hertz[lane], self.mindlin[lane]] = match surface.is_elastic() {
            true => [
                4.0 / 3.0 / surface.compliance,
                8.0 / surface.shear_compliance,
            ]
            .map(|modulus| T::from_f64(modulus * root)),
            false => [T::default(); 2],
        };
    }

    /// Sets the springs for a step, from the warm start in `pack`. Returns the speeds at which their
    /// overlaps would part them without any force.
    #[inline(always)]
    pub fn build<S: Simd>(
        &mut self,
        simd: S,
        (pack, detail): (&ContactPack<T>, &PackDetail<T>),
        start: &PackStart<S, T>,
        (attempt, params): (&Attempt, &SolverParams),
    ) -> Wide<S, T> {
        if !attempt.is_rescaled {
            self.held.store(
                pack.impulse
                    .load(simd)
                    .plus(-start.normal_impulse, pack.normal.load(simd)),
            );
        }
        let (impulses, inverse_masses) = (
            start.normal_impulse.to_array(),
            start.positive_inverse_mass(simd).to_array(),
        );
        let mut parting = [T::default(); LANES];
        for lane in 0..LANES {
            let [hertz, mindlin, radius, gap, impulse, inverse_mass]: [f64; 6] = [
                self.hertz,
                self.mindlin,
                detail.radius,
                detail.gap,
                impulses,
                inverse_masses,
            ]
            .map(|lanes| lanes[lane].into());
            if hertz == 0.0 || attempt.separating {
                [
                    self.range[lane],
                    self.overlap[lane],
                    self.softness[lane],
                    self.spring_speed[lane],
                    self.slip_softness[lane],
                ] = Default::default();
                continue;
            }
            let damping_time =
                |depth: f64| 2.0 / (1.5 * hertz * depth.sqrt() * inverse_mass).sqrt();
            let is_soft = damping_time(TYPICAL_DEPTH * radius) > SOFT_TIME * params.rest_step;
            let usual = ELASTIC_RANGE * two_thirds_power(attempt.usual_force / hertz) / radius;
            let least = if is_soft {
                DEEPEST_ELASTIC
            } else {
                ELASTIC_SLOP
            };
            self.range[lane] = T::from_f64(radius * usual.clamp(least, DEEPEST_ELASTIC));
            let overlap = self.elastic_part(lane, [-gap, radius], impulse / attempt.span);
            let depth = overlap.max(
                radius
                    * if impulse > 0.0 {
                        LEAST_DEPTH
                    } else {
                        TYPICAL_DEPTH
                    },
            );
            let rate = 1.0 / ((1.0 + DAMPING_STEPS) * attempt.step + damping_time(depth));
            self.overlap[lane] = T::from_f64(overlap);
            self.softness[lane] = T::from_f64(rate / two_thirds_power(hertz * attempt.span));
            self.slip_softness[lane] =
                T::from_f64(1.0 / (mindlin * depth.sqrt() * attempt.span * attempt.step));
            self.spring_speed[lane] =
                T::from_f64(rate * two_thirds_power(impulse.max(0.0) / (hertz * attempt.span)));
            parting[lane] = T::from_f64(overlap * rate);
        }
        load(simd, &parting)
    }

    /// How much of an `overlap` is elastic, in a contact of this `radius` that carries this `force`.
    pub fn elastic_part(&self, lane: usize, [overlap, radius]: [f64; 2], force: f64) -> f64 {
        let (hertz, range): (f64, f64) = (self.hertz[lane].into(), self.range[lane].into());
        if overlap <= range || range == 0.0 {
            return overlap.clamp(0.0, range);
        }
        let explained = two_thirds_power(force.max(0.0) / hertz);
        let part = if overlap <= ELASTIC_RANGE * explained {
            overlap
        } else {
            explained
        };
        part.min(DEEPEST_ELASTIC * radius)
    }

    /// The normal impulse of the springs, from the one that would keep `rigid` gaps at this `gain`.
    ///
    /// It is the p for which p + a p^(2/3) = rigid. With y = p^(1/3) / a that reads y³ + y² = t.
    #[inline(always)]
    pub fn normal_impulse<S: Simd>(
        &self,
        simd: S,
        rigid: Wide<S, T>,
        gain: Wide<S, T>,
    ) -> Wide<S, T> {
        let number = |value: f64| splat::<S, T>(simd, value);
        let (a, one) = (gain * load(simd, &self.softness), number(1.0));
        let t = (rigid / (a * a * a).max(rigid.mul_add(number(1e-15), number(TINY))))
            .max(number(SMALL));
        // The root lies near √t / (1 + t)^(1/6). Square roots give the power 5/32.
        let eighth = (one + t).sqrt().sqrt().sqrt();
        let mut y = t.sqrt() / (eighth * eighth.sqrt().sqrt());
        for _ in 0..3 {
            y -= (y * y).mul_add(y + one, -t) / (y * y.mul_add(number(3.0), number(2.0)));
        }
        a.simd_gt(number(0.0)).select(rigid * y / (y + one), rigid)
    }

    /// The tangential impulse of the springs, from the one that would stop `rigid` slip at this `gain`.
    #[inline(always)]
    pub fn tangential_impulse<S: Simd>(
        &self,
        simd: S,
        rigid: Wide3<S, T>,
        gain: Wide<S, T>,
    ) -> Wide3<S, T> {
        let weight = gain * load(simd, &self.slip_softness);
        rigid.plus(weight, self.held.load(simd)) * (weight + T::from_f64(1.0)).recip()
    }
}

/// In single precision, since the cube root in double takes a seventh of an elastic bed's time.
#[inline(always)]
fn two_thirds_power(value: f64) -> f64 {
    f64::from((value as f32).cbrt()).powi(2)
}
