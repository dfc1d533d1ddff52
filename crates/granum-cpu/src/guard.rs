//! Judges a solve: how far it is from exact, and what overlap the step would leave.
//!
//! A listed pair stays at least `gap + step × parting speed` apart all along its straight path.
//! Any other pair can only meet if a grain leaves its envelope, so only those grains are traced.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::DVec3;
use granum_model::engine::recipe::MAX_SOLVED_TRAVEL;
use granum_model::engine::{POSITION_RANGE, Recipe};
use rayon::prelude::*;

use crate::control::Attempt;
use crate::lanes::{Real, largest, load, splat, sum};
use crate::step::Simulation;
use crate::sweep::{Cone, Contact};
use crate::tile::Tile;

#[derive(Clone, Copy, Default)]
pub struct Findings {
    /// The natural residual, as a speed.
    pub residual: f64,
    /// The deepest overlap, in radii.
    pub overlap: f64,
    /// Whether a listed contact would pass the limit, or deepen beyond it.
    pub too_deep: bool,
    /// Whether a pair that is not listed might pass the limit.
    pub missed_pair: bool,
    pub diverged: bool,
    /// The contacts that carry load.
    pub loaded: u32,
    /// The sum of their normal impulses.
    pub load: f64,
    /// The same, each times the squared relative speed of the centres.
    pub load_slip: f64,
}

impl Findings {
    fn and(self, other: Self) -> Self {
        Self {
            residual: self.residual.max(other.residual),
            overlap: self.overlap.max(other.overlap),
            too_deep: self.too_deep || other.too_deep,
            missed_pair: self.missed_pair || other.missed_pair,
            diverged: self.diverged || other.diverged,
            loaded: self.loaded + other.loaded,
            load: self.load + other.load,
            load_slip: self.load_slip + other.load_slip,
        }
    }
}

impl<T: Real> Simulation<T> {
    pub fn guard(&mut self, attempt: &Attempt) -> Findings {
        let mut tiles = std::mem::take(&mut self.tiles);
        let findings = tiles.par_iter_mut().map(|tile| {
            tile.load_copies(&self.motions);
            let mut findings =
                dispatch!(self.level, simd => check_contacts(simd, tile, attempt.step, &self.recipe));
            for grain in tile.first..tile.first + tile.pairs.len() {
                self.check_grain(grain, attempt.step, &mut findings);
            }
            findings
        });
        let findings: Vec<Findings> = findings.collect();
        self.tiles = tiles;
        findings
            .into_iter()
            .fold(Findings::default(), Findings::and)
    }

    #[inline(always)]
    fn check_grain(&self, grain: usize, step: f64, findings: &mut Findings) {
        let (body, place, motion) = (
            &self.bodies[grain],
            &self.places[grain],
            &self.motions[grain],
        );
        let travel = step * motion.velocity();
        let end = body.position + travel;
        let envelope = place.reach - body.radius;
        let sane = travel.length_squared() < (MAX_SOLVED_TRAVEL * self.recipe.radius).powi(2)
            && end.length_squared() < POSITION_RANGE * POSITION_RANGE
            && motion.spin().is_finite();
        if !sane {
            findings.diverged = true;
        } else if end.distance_squared(place.center) > envelope * envelope {
            let excess = end.distance(place.center) - envelope;
            // A long trace, or one among much smaller grains, costs more than a new search.
            if self.grid.level(place.reach) > 0 || 2.0 * excess > self.grid.size(0).into() {
                findings.missed_pair = true;
                return;
            }
            let overlap = self.trace(grain, travel, excess, step);
            findings.overlap = findings.overlap.max(overlap);
            findings.missed_pair |= overlap > self.recipe.overlap_limit;
        }
    }

    /// The deepest overlap with anything unlisted, of a grain that ends `excess` beyond its envelope.
    fn trace(&self, grain: usize, travel: DVec3, excess: f64, step: f64) -> f64 {
        let (body, place) = (&self.bodies[grain], &self.places[grain]);
        let mut overlap = 0.0f64;
        for level in 0..=self.grid.top_level {
            // Of two grains that both left, the one that went farther finds the other.
            self.grid.visit(
                place.center,
                place.reach + 2.0 * excess,
                level,
                |_, grains| {
                    for index in grains {
                        let near = &self.places[index];
                        if place.center.distance(near.center) < place.reach + near.reach {
                            continue;
                        }
                        let other = &self.bodies[index];
                        let offset = body.position - other.position;
                        let travel = travel - step * self.motions[index].velocity();
                        let share = -offset.dot(travel) / travel.length_squared().max(1e-30);
                        let closest = (offset + share.clamp(0.0, 1.0) * travel).length();
                        let depth = body.radius + other.radius - closest;
                        overlap = overlap.max(depth / body.radius.min(other.radius));
                    }
                },
            );
        }
        for face in &self.faces {
            let (distance, away) = face.distance(place.center);
            if distance >= place.reach {
                let end = distance + away.dot(body.position + travel - place.center);
                overlap = overlap.max(1.0 - end / body.radius);
            }
        }
        overlap
    }
}

#[inline(always)]
fn check_contacts<S: Simd, T: Real>(
    simd: S,
    tile: &Tile<T>,
    step: f64,
    recipe: &Recipe,
) -> Findings {
    let (zero, one) = (splat::<S, T>(simd, 0.0), splat::<S, T>(simd, 1.0));
    let cone = Cone {
        relaxed: recipe.relaxed,
        ratio: 1.0,
    };
    let [
        mut residual2,
        mut overlap,
        mut breach,
        mut loaded,
        mut pressures,
        mut slips,
    ] = [zero; 6];
    for (pack, detail) in tile.packs.iter().zip(&tile.details) {
        let relative = pack.gather(simd, &tile.copies);
        let (normal, impulse) = (pack.normal.load(simd), pack.impulse.load(simd));
        let (gap, radius) = (load(simd, &detail.gap), load(simd, &detail.radius));
        let end_gap = relative
            .velocity
            .dot(normal)
            .mul_add(T::from_f64(step), gap);
        let allowed = gap.min(radius * T::from_f64(-recipe.overlap_limit));
        overlap = overlap.max(-end_gap / radius);
        breach = breach.max(allowed - end_gap);

        let contact = Contact {
            normal,
            velocity: relative.at_contact(normal),
            bias: load(simd, &pack.bias),
            friction: load(simd, &pack.friction),
        };
        // The published gain, 3 over the trace of the contact's block.
        let stiffness = relative.inverse_mass * T::from_f64(8.0 / 3.0);
        let gain = stiffness.simd_gt(zero).select(stiffness.recip(), zero);
        let error = (impulse - cone.update(simd, impulse, &contact, gain)) * stiffness;
        let along = error.dot(normal);
        residual2 = residual2.max((along * along).max(error.dot(error) - along * along));

        let pressure = impulse.dot(normal);
        loaded += pressure.simd_gt(zero).select(one, zero);
        pressures += pressure;
        slips += pressure * relative.velocity.dot(relative.velocity);
    }
    Findings {
        residual: largest::<S, T>(residual2).sqrt(),
        overlap: largest::<S, T>(overlap),
        too_deep: largest::<S, T>(breach) > 0.0,
        loaded: sum::<S, T>(loaded) as u32,
        load: sum::<S, T>(pressures),
        load_slip: sum::<S, T>(slips).max(0.0),
        ..Findings::default()
    }
}
