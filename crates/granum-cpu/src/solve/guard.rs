//! The stage `guard`: finds how far a solve is from exact, and what overlap the step would leave.
//!
//! An active pair stays at least `gap + step × parting speed` apart all along its straight path.
//! Any other pair can only meet if a grain leaves its envelope, so only those grains are traced,
//! and those whose contacts with a curved wall hold only nearby.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::DVec3;
use granum_base::{NONE, POSITION_RANGE, Result};
use granum_engine::params::{
    MAX_CLUMP_TURN, MAX_SOLVED_TRAVEL, MAX_TRACED_CELLS, SHORT_TRAVEL, TURN_EXCESS,
};
use granum_engine::{SolverParams, diverged};
use rayon::prelude::*;

use super::check_contacts::check_contacts;
use super::check_convex::ConvexCheck;
use crate::broad_phase::Grid;
use crate::contacts::Contacts;
use crate::control::{Attempt, GuardFindings};
use crate::grains::{Grains, Role};
use crate::machines::{Estimate, Machines, check_links};
use crate::rows::{GrainMotion, WallCoverage};
use crate::setup::Setup;
use crate::tile::{Tile, WorstGrain};
use granum_base::lanes::{LANES, Real, TINY, Wide3, load, splat};

/// A travel under this share of an envelope in f32 is within it in f64 too.
const WITHIN_ROUNDING: f64 = 1.0 - 1e-6;

/// Collective. It fails if any motion is out of range.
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
        attempt,
        grains,
        grid,
        machines,
        solved,
    };
    let findings = contacts.tiles.par_iter_mut().map(|tile| {
        tracer.machines.load_body_motions(tile, Estimate::Solved);
        let mut findings = dispatch!(setup.level, simd => {
            let motions = tile.by_slot(solved);
            check_contacts(simd, (tile, &motions), attempt, params)
        });
        tile.deepest_traced = WorstGrain::default();
        for home in dispatch!(setup.level, simd => tracer.uncovered(simd, tile, step)) {
            let deepest = findings.overlap;
            tracer.check_grain(tile, home, step, &mut findings);
            if findings.overlap > deepest {
                (tile.deepest_traced).include(findings.overlap, tile.first + home);
            }
        }
        if grains.has_convex_shapes && !findings.diverged && !attempt.separating {
            let check = ConvexCheck {
                gives_relief: attempt.gives_relief,
                params,
                step,
                grains,
                machines: tracer.machines,
                solved,
            };
            check.check(tile, &mut findings);
        }
        findings
    });
    let findings: Vec<GuardFindings> = findings.collect();
    let of_machines = GuardFindings {
        missed_pair: machines.piston_overran(step, params.radius)
            || machines.part_overran(step, params.radius),
        ..check_links(params, step, machines)
    };
    let own = (findings.into_iter()).fold(GuardFindings::default(), GuardFindings::and);
    let all = setup.ranks.fold(own, GuardFindings::and).and(of_machines);
    (!all.diverged).then_some(all).ok_or_else(diverged)
}

/// Follows grains along their solved paths, to find the overlaps that no row accounts for.
struct PathTracer<'a, T> {
    params: &'a SolverParams,
    attempt: &'a Attempt,
    grains: &'a Grains,
    grid: &'a Grid,
    machines: &'a Machines,
    solved: &'a [GrainMotion<T>],
}

impl<T: Real> PathTracer<'_, T> {
    /// The slots of a tile's few grains whose rows alone may not bound their overlap, or whose motion
    /// may be out of range.
    #[inline(always)]
    fn uncovered<S: Simd>(&self, simd: S, tile: &Tile<T>, step: f64) -> Vec<usize> {
        let own = tile.first..tile.first + tile.homes;
        let (proxies, motions) = (&self.grains.proxies[own.clone()], &self.solved[own]);
        let needs_all = tile.farthest >= POSITION_RANGE || !self.grains.templates.is_empty();
        let farthest = T::from_f64(MAX_SOLVED_TRAVEL * self.params.radius);
        let mut slots = Vec::new();
        for first in (0..tile.homes).step_by(LANES) {
            let count = LANES.min(tile.homes - first);
            let mut rows = [splat::<S, T>(simd, 0.0); LANES];
            let (mut envelopes, mut is_local) = ([T::default(); LANES], 0);
            for lane in 0..LANES {
                let home = first + lane.min(count - 1);
                rows[lane] = load(simd, &motions[home].0);
                envelopes[lane] = T::from_f64(proxies[home].envelope.into());
                is_local |= u64::from(tile.coverages[home] == WallCoverage::Local) << lane;
            }
            let [x, y, z, _, spin_x, spin_y, spin_z, _] = T::transpose::<S>(rows);
            let travel = Wide3::<S, T>::new(x, y, z) * splat::<S, T>(simd, step);
            // This is NaN if the spin is not finite.
            let travel2 = (spin_x + spin_y + spin_z).mul_add(T::default(), travel.dot(travel));
            let bound = load(simd, &envelopes).min(farthest) * T::from_f64(WITHIN_ROUNDING);
            let stays = travel2.simd_lt(bound * bound).to_bitmask() * u64::from(!needs_all);
            let mut lanes = (!stays | is_local) & ((1 << count) - 1);
            while lanes != 0 {
                slots.push(first + lanes.trailing_zeros() as usize);
                lanes &= lanes - 1;
            }
        }
        slots.retain(|&home| proxies[home].role != Role::Gone);
        slots
    }

    fn check_grain(&self, tile: &Tile<T>, home: usize, step: f64, findings: &mut GuardFindings) {
        let grain = tile.first + home;
        let sphere = &self.grains.spheres[grain];
        let proxy = &self.grains.proxies[grain];
        let motion = &self.solved[grain];
        let travel = step * motion.velocity();
        let end = sphere.position + travel;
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
        let escaped = travel.length_squared() > f64::from(proxy.envelope).powi(2);
        if escaped {
            let excess = (end.distance(proxy.center) + sphere.radius - proxy.reach()).max(0.0);
            let cell = f64::from(self.grid.size(0));
            if 2.0 * excess > cell
                || 2.0 * sphere.radius + travel.length() > MAX_TRACED_CELLS * cell
            {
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
            self.trace_walls(grain, tile, step, findings);
        }
    }

    /// The deepest overlap of a grain with those that are not its active pairs. It ends `excess`
    /// beyond its skin.
    fn trace(&self, grain: usize, travel: DVec3, excess: f64, step: f64) -> f64 {
        let sphere = &self.grains.spheres[grain];
        let proxy = &self.grains.proxies[grain];
        let cell = self.machines.walls.cell();
        let mut overlap = 0.0f64;
        let mut meet = |index: u32| {
            let index = index as usize;
            let (near, other) = (&self.grains.proxies[index], &self.grains.spheres[index]);
            let offset = cell.shortest(sphere.position - other.position);
            let travel = travel - step * self.solved[index].velocity();
            let share = -offset.dot(travel) / travel.length_squared().max(TINY);
            let closest2 = (offset + share.clamp(0.0, 1.0) * travel).length_squared();
            let (pair, touch) = ([grain, index], sphere.radius + other.radius);
            let is_active = || {
                self.grains.searched_offset(pair, &cell).length() < proxy.reach() + near.reach()
                    && self.grains.envelopes_touch(pair, &cell)
            };
            if closest2 < touch * touch && near.role != Role::Gone && !is_active() {
                overlap = overlap.max((touch - closest2.sqrt()) / sphere.radius.min(other.radius));
            }
        };
        // Of two grains that both left their skins, the one that went farther finds the other.
        let (ends, reach) = (
            [sphere.position, sphere.position + travel],
            sphere.radius + excess,
        );
        let around = [ends[0].min(ends[1]) - reach, ends[0].max(ends[1]) + reach];
        for level in 0..=self.grid.top_level {
            for shift in self.grid.images(around, level, &cell) {
                let shifted = around.map(|corner| corner + shift);
                let visit = |grains: Range<u32>| grains.for_each(&mut meet);
                self.grid.visit(shifted, level, visit);
            }
        }
        overlap
    }

    /// How much of a grain's `overlap` with a wall its contacts with walls would take as elastic, in radii.
    fn elastic_overlap(&self, grain: usize, tile: &Tile<T>, overlap: f64) -> f64 {
        if overlap <= 0.0 || !tile.models.are_elastic() {
            return 0.0;
        }
        let own = tile.planar_of(grain as u32);
        own.map(|planar| {
            tile.models
                .elastic_overlap(&tile.rows, planar.row, overlap, self.attempt)
        })
        .fold(0.0, f64::max)
    }

    /// Follows a grain past the walls as they really are.
    fn trace_walls(&self, grain: usize, tile: &Tile<T>, step: f64, findings: &mut GuardFindings) {
        let sphere = &self.grains.spheres[grain];
        for &wall in &tile.near_walls {
            let (geometry, frame) = self.machines.walls.wall(wall);
            if sphere.inverse_mass == 0.0 && frame.body.is_none() {
                continue;
            }
            let unexpected = self.machines.unexpected_motion(frame, sphere.position);
            let travel = step * (self.solved[grain].velocity() - unexpected.linear);
            let start = frame.local(sphere.position);
            let end = frame.local_after(sphere.position, travel, frame.piston.speed);
            if end.distance_squared(start) < (SHORT_TRAVEL * sphere.radius).powi(2) {
                continue;
            }
            // Of a convex grain this follows the largest sphere within, which no wall may pass through.
            let radius = self.grains.solid_of(sphere).map_or(sphere.radius, |solid| {
                sphere.radius * solid.inradius / solid.reach
            });
            let overlap = geometry.overlap_along(start, end - start, radius);
            let added = overlap - self.elastic_overlap(grain, tile, overlap);
            findings.overlap = findings.overlap.max(added);
            let inherited = || geometry.overlap_along(start, DVec3::ZERO, radius);
            if added > self.params.overlap_limit + self.params.wall_tolerance()
                && overlap > inherited()
            {
                (findings.missed_pair, findings.missed_wall) = (true, true);
            }
        }
    }
}
