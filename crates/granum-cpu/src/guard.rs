//! Judges a solve: how far it is from exact, and what overlap the step would leave.
//!
//! A listed pair stays at least `gap + step × parting speed` apart all along its straight path.
//! Any other pair can only meet if a grain leaves its envelope, so only those grains are traced,
//! and those whose contacts with a curved wall hold only nearby.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::DVec3;
use granum_base::{NONE, POSITION_RANGE};
use granum_engine::SolverParams;
use granum_engine::params::{
    MAX_CLUMP_TURN, MAX_SOLVED_TRAVEL, SHORT_TRAVEL, TURN_EXCESS, YIELDING,
};
use rayon::prelude::*;

use crate::build_contacts::published_gain;
use crate::control::Attempt;
use crate::grid::Role;
use crate::incidents::Worst;
use crate::lanes::{Real, largest, load, splat, sum};
use crate::nips::{is_capped, is_nipped};
use crate::step::Simulation;
use crate::sweep::Contact;
use crate::tile::{Footing, Tile};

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
    /// Whether that is so of a wall.
    pub missed_wall: bool,
    /// Whether a body or clump would go farther than its contacts hold for.
    pub overshot: bool,
    pub diverged: bool,
    /// Whether the solver left no impulses that may be used.
    pub unsolved: bool,
    /// Whether any contact is wedged or nipped, or yields.
    pub nipped: bool,
    /// Whether a wedged contact yields, and would pass the limit.
    pub wedge_too_deep: bool,
    /// Whether the solve has no solution until the contacts that were just marked yield.
    pub found_wedge: bool,
    /// The contacts that carry load.
    pub loaded: u32,
    /// The sum of their normal impulses, without those of nips.
    pub load: f64,
    /// The same, each times the squared relative speed of the centres.
    pub load_slip: f64,
}

granum_base::stored! {
    Findings {
        residual, overlap, too_deep, missed_pair, missed_wall, overshot, diverged, unsolved, nipped, wedge_too_deep,
        found_wedge, loaded, load, load_slip
    }
}

impl Findings {
    pub fn and(self, other: Self) -> Self {
        Self {
            residual: self.residual.max(other.residual),
            overlap: self.overlap.max(other.overlap),
            too_deep: self.too_deep || other.too_deep,
            missed_pair: self.missed_pair || other.missed_pair,
            missed_wall: self.missed_wall || other.missed_wall,
            overshot: self.overshot || other.overshot,
            diverged: self.diverged || other.diverged,
            unsolved: self.unsolved || other.unsolved,
            nipped: self.nipped || other.nipped,
            wedge_too_deep: self.wedge_too_deep || other.wedge_too_deep,
            found_wedge: self.found_wedge || other.found_wedge,
            loaded: self.loaded + other.loaded,
            load: self.load + other.load,
            load_slip: self.load_slip + other.load_slip,
        }
    }
}

impl<T: Real> Simulation<T> {
    pub fn guard(&mut self, attempt: &Attempt) -> Findings {
        self.surroundings.show_pistons(&mut self.tiles, false);
        let mut tiles = std::mem::take(&mut self.tiles);
        let findings = tiles.par_iter_mut().map(|tile| {
            self.machinery.show_bodies(tile, false);
            tile.load_copies(&self.motions);
            let mut findings = dispatch!(self.level, simd => check_contacts(simd, tile, attempt.travel, &self.params));
            tile.deepest_traced = Worst::default();
            for home in 0..tile.footings.len() {
                let deepest = findings.overlap;
                self.check_grain(tile, home, attempt.travel, &mut findings);
                if findings.overlap > deepest {
                    tile.deepest_traced = Worst::new(findings.overlap, tile.first + home);
                }
            }
            findings
        });
        let findings: Vec<Findings> = findings.collect();
        self.tiles = tiles;
        let (radius, step) = (self.params.radius, attempt.travel);
        let machines = Findings {
            missed_pair: self.surroundings.piston_overran(step, radius)
                || self
                    .machinery
                    .part_overran(&self.surroundings, step, radius),
            ..self.machinery.check_links(step, &self.params)
        };
        let own = findings.into_iter().fold(machines, Findings::and);
        self.ranks().fold(own, Findings::and)
    }

    #[inline(always)]
    fn check_grain(&self, tile: &Tile<T>, home: usize, step: f64, findings: &mut Findings) {
        let grain = tile.first + home;
        let (sphere, place, motion) = (
            &self.spheres[grain],
            &self.places[grain],
            &self.motions[grain],
        );
        let travel = step * motion.velocity();
        let end = sphere.position + travel;
        let envelope = place.reach - sphere.radius;
        let sane = travel.length_squared() < (MAX_SOLVED_TRAVEL * self.params.radius).powi(2)
            && end.length_squared() < POSITION_RANGE * POSITION_RANGE
            && motion.spin().is_finite();
        if !sane {
            findings.diverged = true;
            return;
        }
        findings.overshot |= sphere.template != NONE
            && step * motion.spin().length() > TURN_EXCESS * MAX_CLUMP_TURN * sphere.radius;
        if step == 0.0 {
            return;
        }
        let escaped = end.distance_squared(place.center) > envelope * envelope;
        if escaped {
            let excess = end.distance(place.center) - envelope;
            // A long trace, or one among much smaller grains, costs more than a new search.
            if place.level > 0 || 2.0 * excess > self.grid.size(0).into() {
                findings.missed_pair = true;
                return;
            }
            let overlap = self.trace(grain, travel, excess, step);
            findings.overlap = findings.overlap.max(overlap);
            findings.missed_pair |= overlap > self.params.overlap_limit;
        }
        let footing = tile.footings[home];
        if footing == Footing::Local
            || (escaped && place.role == Role::Own && footing != Footing::Nipped)
        {
            self.trace_walls(grain, &tile.near_walls, step, findings);
        }
    }

    /// The deepest overlap with an unlisted grain, of one that ends `excess` beyond its envelope.
    fn trace(&self, grain: usize, travel: DVec3, excess: f64, step: f64) -> f64 {
        let (sphere, place, cell) = (
            &self.spheres[grain],
            &self.places[grain],
            self.surroundings.cell(),
        );
        let mut overlap = 0.0f64;
        let mut meet = |index: usize| {
            let (near, other) = (&self.places[index], &self.spheres[index]);
            if cell.shortest(place.center - near.center).length() >= place.reach + near.reach {
                let offset = cell.shortest(sphere.position - other.position);
                let travel = travel - step * self.motions[index].velocity();
                let share = -offset.dot(travel) / travel.length_squared().max(1e-30);
                let closest = (offset + share.clamp(0.0, 1.0) * travel).length();
                overlap = overlap.max(
                    (sphere.radius + other.radius - closest) / sphere.radius.min(other.radius),
                );
            }
        };
        // Of two grains that both left, the one that went farther finds the other.
        let around = [-1.0, 1.0].map(|side| place.center + side * (place.reach + 2.0 * excess));
        for level in 0..=self.grid.top_level {
            for shift in self.grid.images(around, level, &cell) {
                self.grid
                    .visit(around.map(|corner| corner + shift), level, |grains| {
                        grains.for_each(|index| meet(index as usize))
                    });
            }
        }
        overlap
    }

    /// Follows a grain past the walls as they really are.
    fn trace_walls(&self, grain: usize, walls: &[usize], step: f64, findings: &mut Findings) {
        let sphere = &self.spheres[grain];
        for &wall in walls {
            let (geometry, frame) = self.surroundings.wall(wall);
            if sphere.inverse_mass == 0.0 && frame.body.is_none() {
                continue;
            }
            let surprise = self.machinery.surprise(frame, sphere.position).linear;
            let travel = step * (self.motions[grain].velocity() - surprise);
            let start = frame.local(sphere.position);
            let end = frame.local_after(sphere.position, travel, frame.solved_speed());
            let searched = frame.local(self.places[grain].center);
            if end.distance(searched) < SHORT_TRAVEL * sphere.radius {
                continue;
            }
            let overlap = geometry.overlap_along(start, end - start, sphere.radius);
            findings.overlap = findings.overlap.max(overlap);
            let inherited = || geometry.overlap_along(start, DVec3::ZERO, sphere.radius);
            if overlap > self.params.overlap_limit + self.params.wall_tolerance()
                && overlap > inherited()
            {
                (findings.missed_pair, findings.missed_wall) = (true, true);
            }
        }
    }
}

#[inline(always)]
fn check_contacts<S: Simd, T: Real>(
    simd: S,
    tile: &Tile<T>,
    step: f64,
    params: &SolverParams,
) -> Findings {
    let (zero, one) = (splat::<S, T>(simd, 0.0), splat::<S, T>(simd, 1.0));
    let [
        mut residual2,
        mut overlap,
        mut breach,
        mut loaded,
        mut pressures,
        mut slips,
        mut nipped,
        mut sunk,
    ] = [zero; 8];
    for (number, (pack, detail)) in tile.packs.iter().zip(&tile.details).enumerate() {
        let relative = pack.gather(simd, &tile.copies, tile.drifts.get(number));
        let (normal, impulse) = (pack.normal.load(simd), pack.impulse.load(simd));
        let (gap, radius) = (load(simd, &detail.gap), load(simd, &detail.radius));
        let end_gap = relative
            .velocity
            .dot(normal)
            .mul_add(T::from_f64(step), gap);
        let allowed = gap.min(radius * T::from_f64(-params.overlap_limit));
        let (pressure, law) = (impulse.dot(normal), tile.acting_law(number));
        let (is_nipped, is_capped) = (is_nipped(simd, detail), is_capped(simd, detail));
        let mut yields = is_nipped;
        if let Some(law) = law {
            yields |= pressure.simd_gt(load(simd, &law.limit) * T::from_f64(YIELDING));
        }
        // More sweeps can hold a wedged contact only until it yields.
        sunk = sunk.max((yields & is_capped & !is_nipped).select(allowed - end_gap, zero));
        nipped = (yields | is_capped).select(one, nipped);
        overlap = overlap.max(yields.select(zero, -end_gap / radius));
        breach = breach.max(yields.select(zero, allowed - end_gap));

        let contact = Contact::of(simd, pack, relative.at_contact(normal));
        let gain = published_gain(simd, &relative);
        let error = impulse - contact.project(simd, impulse, [gain; 2], params.relaxed, law);
        let error = error * gain.max(T::from_f64(1e-30)).recip();
        if let Some(&(mut turning)) = tile.turnings.get(number) {
            residual2 = residual2.max(turning.update(simd, pack, &tile.copies, 0.0).1);
        }
        let along = error.dot(normal);
        residual2 = residual2.max((along * along).max(error.dot(error) - along * along));

        loaded += pressure.simd_gt(zero).select(one, zero);
        let pressure = (yields | is_capped).select(zero, pressure);
        pressures += pressure;
        slips += pressure * relative.velocity.dot(relative.velocity);
    }
    Findings {
        residual: largest::<S, T>(residual2).sqrt(),
        overlap: largest::<S, T>(overlap),
        too_deep: largest::<S, T>(breach) > 0.0,
        wedge_too_deep: largest::<S, T>(sunk) > 0.0,
        nipped: largest::<S, T>(nipped) > 0.0,
        loaded: sum::<S, T>(loaded) as u32,
        load: sum::<S, T>(pressures),
        load_slip: sum::<S, T>(slips).max(0.0),
        ..Findings::default()
    }
}
