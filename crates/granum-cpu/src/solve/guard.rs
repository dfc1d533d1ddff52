//! The stage `guard`: finds how far a solve is from exact, and what overlap the step would leave.
//!
//! A listed pair stays at least `gap + step × parting speed` apart all along its straight path.
//! Any other pair can only meet if a grain leaves its skin, so only those grains are traced,
//! and those whose contacts with a curved wall hold only nearby.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::DVec3;
use granum_base::{NONE, POSITION_RANGE, Result};
use granum_engine::params::{MAX_CLUMP_TURN, MAX_SOLVED_TRAVEL, SHORT_TRAVEL, TURN_EXCESS};
use granum_engine::{SolverParams, diverged};
use rayon::prelude::*;

use super::sweep::ConeUpdate;
use crate::broad_phase::Grid;
use crate::contacts::Contacts;
use crate::control::{Attempt, GuardFindings};
use crate::grains::{Grains, Role};
use crate::lanes::{Real, TINY, Wide, largest, load, splat, sum};
use crate::machines::{Estimate, Machines, check_links};
use crate::models::{is_capped, is_nipped};
use crate::rows::{GrainMotion, RelativeMotion, WallCoverage};
use crate::setup::Setup;
use crate::tile::{Tile, WorstGrain};

/// Collective. It fails if any motion is out of range, and leaves the solved motions in all copies.
pub fn guard<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    grains: &Grains,
    grid: &Grid,
    machines: &mut Machines,
    contacts: &mut Contacts<T>,
) -> Result<GuardFindings> {
    let (params, step, solved) = (&setup.params, attempt.travel, &contacts.motions.solved);
    machines.load_piston_speeds(&mut contacts.tiles, Estimate::Solved);
    let tracer = PathTracer {
        params,
        grains,
        grid,
        machines,
        solved,
    };
    let findings = contacts.tiles.par_iter_mut().map(|tile| {
        tracer.machines.load_body_motions(tile, Estimate::Solved);
        tile.load_copies(solved);
        let mut findings = dispatch!(setup.level, simd => check_contacts(simd, tile, step, params));
        tile.deepest_traced = WorstGrain::default();
        for home in 0..tile.coverages.len() {
            let deepest = findings.overlap;
            tracer.check_grain(tile, home, step, &mut findings);
            if findings.overlap > deepest {
                (tile.deepest_traced).include(findings.overlap, tile.first + home);
            }
        }
        findings
    });
    let findings: Vec<GuardFindings> = findings.collect();
    let of_machines = GuardFindings {
        missed_pair: machines.piston_overran(step, params.radius)
            || machines.part_overran(step, params.radius),
        ..check_links(params, step, machines)
    };
    let own = findings.into_iter().fold(of_machines, GuardFindings::and);
    let all = setup.ranks.fold(own, GuardFindings::and);
    (!all.diverged).then_some(all).ok_or_else(diverged)
}

/// Follows grains along their solved paths, to find the overlaps that no row accounts for.
struct PathTracer<'a, T> {
    params: &'a SolverParams,
    grains: &'a Grains,
    grid: &'a Grid,
    machines: &'a Machines,
    solved: &'a [GrainMotion<T>],
}

impl<T: Real> PathTracer<'_, T> {
    #[inline(always)]
    fn check_grain(&self, tile: &Tile<T>, home: usize, step: f64, findings: &mut GuardFindings) {
        let grain = tile.first + home;
        let sphere = &self.grains.spheres[grain];
        let proxy = &self.grains.proxies[grain];
        let motion = &self.solved[grain];
        let travel = step * motion.velocity();
        let end = sphere.position + travel;
        let skin = proxy.reach - sphere.radius;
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
        let escaped = end.distance_squared(proxy.center) > skin * skin;
        if escaped {
            let excess = end.distance(proxy.center) - skin;
            // A long trace, or one among much smaller grains, costs more than a new search.
            if proxy.level > 0 || 2.0 * excess > self.grid.size(0).into() {
                findings.missed_pair = true;
                return;
            }
            let overlap = self.trace(grain, travel, excess, step);
            findings.overlap = findings.overlap.max(overlap);
            findings.missed_pair |= overlap > self.params.overlap_limit;
        }
        let coverage = tile.coverages[home];
        if coverage == WallCoverage::Local
            || (escaped && proxy.role == Role::Own && coverage != WallCoverage::Nipped)
        {
            self.trace_walls(grain, &tile.near_walls, step, findings);
        }
    }

    /// The deepest overlap with an unlisted grain, of one that ends `excess` beyond its skin.
    fn trace(&self, grain: usize, travel: DVec3, excess: f64, step: f64) -> f64 {
        let sphere = &self.grains.spheres[grain];
        let proxy = &self.grains.proxies[grain];
        let cell = self.machines.walls.cell();
        let mut overlap = 0.0f64;
        let mut meet = |index: u32| {
            let index = index as usize;
            let (near, other) = (&self.grains.proxies[index], &self.grains.spheres[index]);
            if cell.shortest(proxy.center - near.center).length() >= proxy.reach + near.reach {
                let offset = cell.shortest(sphere.position - other.position);
                let travel = travel - step * self.solved[index].velocity();
                let share = -offset.dot(travel) / travel.length_squared().max(TINY);
                let closest = (offset + share.clamp(0.0, 1.0) * travel).length();
                let depth = sphere.radius + other.radius - closest;
                overlap = overlap.max(depth / sphere.radius.min(other.radius));
            }
        };
        // Of two grains that both left, the one that went farther finds the other.
        let around = [-1.0, 1.0].map(|side| proxy.center + side * (proxy.reach + 2.0 * excess));
        for level in 0..=self.grid.top_level {
            for shift in self.grid.images(around, level, &cell) {
                let shifted = around.map(|corner| corner + shift);
                let visit = |grains: Range<u32>| grains.for_each(&mut meet);
                self.grid.visit(shifted, level, visit);
            }
        }
        overlap
    }

    /// Follows a grain past the walls as they really are.
    fn trace_walls(&self, grain: usize, walls: &[usize], step: f64, findings: &mut GuardFindings) {
        let sphere = &self.grains.spheres[grain];
        for &wall in walls {
            let (geometry, frame) = self.machines.walls.wall(wall);
            if sphere.inverse_mass == 0.0 && frame.body.is_none() {
                continue;
            }
            let unexpected = self.machines.unexpected_motion(frame, sphere.position);
            let travel = step * (self.solved[grain].velocity() - unexpected.linear);
            let start = frame.local(sphere.position);
            let end = frame.local_after(sphere.position, travel, frame.piston.speed);
            let searched = frame.local(self.grains.proxies[grain].center);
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

/// The gain of the published natural residual: 3 over the trace of a contact's block. It is 0 in an
/// unused lane.
#[inline(always)]
fn published_gain<S: Simd, T: Real>(simd: S, whole: &RelativeMotion<S, T>) -> Wide<S, T> {
    let zero = splat::<S, T>(simd, 0.0);
    let two_thirds = T::from_f64(2.0 / 3.0);
    let mean = whole.spin_mobility.mul_add(two_thirds, whole.inverse_mass);
    mean.simd_gt(zero).select(mean.recip(), zero)
}

#[inline(always)]
fn check_contacts<S: Simd, T: Real>(
    simd: S,
    tile: &Tile<T>,
    step: f64,
    params: &SolverParams,
) -> GuardFindings {
    let (zero, one) = (splat::<S, T>(simd, 0.0), splat::<S, T>(simd, 1.0));
    // The largest values over all contacts, and then the sums.
    let [mut residual2, mut overlap, mut breach, mut sunk, mut nipped] = [zero; 5];
    let [mut loaded, mut normal_impulses, mut slips] = [zero; 3];
    for (number, (pack, detail)) in tile.rows.packs.iter().zip(&tile.rows.details).enumerate() {
        let relative = pack.gather(simd, &tile.rows.copies, tile.rows.drifts.get(number));
        let (normal, impulse) = (pack.normal.load(simd), pack.impulse.load(simd));
        let (gap, radius) = (load(simd, &detail.gap), load(simd, &detail.radius));
        let parting = relative.velocity.dot(normal);
        let end_gap = parting.mul_add(T::from_f64(step), gap);
        let allowed = gap.min(radius * T::from_f64(-params.overlap_limit));
        let (normal_impulse, law) = (impulse.dot(normal), tile.models.normal_law(number));
        let (is_nipped, is_capped) = (is_nipped(simd, detail), is_capped(simd, detail));
        let mut yields = is_nipped;
        if let Some(law) = law {
            yields |= law.yields(simd, normal_impulse);
        }
        // More sweeps can hold a wedged contact only until it yields.
        sunk = sunk.max((yields & is_capped & !is_nipped).select(allowed - end_gap, zero));
        nipped = (yields | is_capped).select(one, nipped);
        overlap = overlap.max(yields.select(zero, -end_gap / radius));
        breach = breach.max(yields.select(zero, allowed - end_gap));

        let contact = ConeUpdate::of(simd, pack, relative.at_contact(normal));
        let gain = published_gain(simd, &relative);
        let error = impulse - contact.project(simd, impulse, [gain; 2], params.relaxed, law);
        let error = error * gain.max(T::from_f64(TINY)).recip();
        residual2 = (tile.models).residual(simd, (number, pack), &tile.rows.copies, residual2);
        let along = error.dot(normal);
        residual2 = residual2.max((along * along).max(error.dot(error) - along * along));

        loaded += normal_impulse.simd_gt(zero).select(one, zero);
        let normal_impulse = (yields | is_capped).select(zero, normal_impulse);
        normal_impulses += normal_impulse;
        slips += normal_impulse * relative.velocity.dot(relative.velocity);
    }
    GuardFindings {
        residual: largest::<S, T>(residual2).sqrt(),
        overlap: largest::<S, T>(overlap),
        too_deep: largest::<S, T>(breach) > 0.0,
        wedge_too_deep: largest::<S, T>(sunk) > 0.0,
        nipped: largest::<S, T>(nipped) > 0.0,
        loaded: sum::<S, T>(loaded) as u32,
        load: sum::<S, T>(normal_impulses),
        load_slip: sum::<S, T>(slips).max(0.0),
        ..GuardFindings::default()
    }
}
