//! The guard's check of convex grains where they end the step. Twin of `shaders/convex/check.wgsl`.
//!
//! Their rows are linear in the turn, and leave out the corners that were not expected to come near.

use glam::{DMat3, DVec3};
use granum_base::lanes::Real;
use granum_engine::params::{CHECKED_SWAY, CHECKED_TRAVEL, MOST_RELIEVED, RELIEF_DEPTH};
use granum_engine::{SolverParams, WALL_KEY};
use granum_geometry::convex::{ContactPatch, PlacedSolid, separation};

use crate::control::GuardFindings;
use crate::grains::{Grains, Role};
use crate::machines::Machines;
use crate::rigid::rotation;
use crate::rows::{GrainMotion, PlanarContact, split, widened};
use crate::tile::Tile;

/// What the check reads.
pub(super) struct ConvexCheck<'a, T> {
    pub params: &'a SolverParams,
    pub step: f64,
    pub gives_relief: bool,
    pub grains: &'a Grains,
    pub machines: &'a Machines,
    pub solved: &'a [GrainMotion<T>],
}

/// An overlap beyond the guard's limit at the end of the step, which was not there at its start.
struct TrueOverlap {
    owner: usize,
    key: u32,
    /// In radii.
    depth: f64,
    /// Whether either grain leaves its envelope.
    escapes: bool,
}

/// How a grain moves in the step.
struct Move {
    travel: DVec3,
    /// The farthest that its turning moves a point of its surface.
    sway: f64,
    /// Whether it leaves its envelope.
    escapes: bool,
    size: f64,
}

impl<T: Real> ConvexCheck<'_, T> {
    /// Adds to the `findings` the overlaps that a tile's grains would end with, and gives relief for them.
    pub fn check(&self, tile: &mut Tile<T>, findings: &mut GuardFindings) {
        let mut overlaps = Vec::new();
        self.check_pairs(tile, &mut overlaps);
        self.check_walls(tile, &mut overlaps);
        let SolverParams {
            overlap_limit,
            max_overlap,
            ..
        } = *self.params;
        for overlap in overlaps {
            let (nips, own) = (
                tile.nips(),
                tile.planar_between(overlap.owner as u32, overlap.key),
            );
            let yielding =
                Vec::from_iter(own.map(|planar| planar.row).filter(|&row| nips.yields(row)));
            if !yielding.is_empty() {
                findings.wedge_too_deep |= yielding.iter().all(|&row| nips.is_wedged(row));
                continue;
            }
            findings.overlap = findings.overlap.max(overlap.depth);
            tile.deepest_traced.include(overlap.depth, overlap.owner);
            if overlap.depth <= overlap_limit.midpoint(max_overlap) {
                continue;
            }
            let is_small = self.gives_relief && overlap.depth < MOST_RELIEVED * overlap_limit;
            let is_relieved = is_small && self.give_relief(tile, &overlap);
            findings.too_deep |= is_relieved;
            findings.overshot |= !is_relieved && !overlap.escapes;
            findings.missed_pair |= !is_relieved && overlap.escapes;
            findings.missed_wall |= !is_relieved && overlap.escapes && overlap.key >= WALL_KEY;
        }
    }

    /// Asks the rows of an `overlap` to end higher than the lowest of them now does. Returns whether it has any.
    fn give_relief(&self, tile: &mut Tile<T>, overlap: &TrueOverlap) -> bool {
        let own = Vec::from_iter(
            tile.planar_between(overlap.owner as u32, overlap.key)
                .copied(),
        );
        let end_gap = |planar: &PlanarContact| {
            let grains = [planar.owner, planar.other]
                .map(|grain| self.solved.get(grain as usize).copied().unwrap_or_default());
            tile.rows.gap(planar.row)
                + self.step * tile.rows.parting_of(planar.row, grains.each_ref())
        };
        let Some(lowest) = own.iter().map(end_gap).reduce(f64::min) else {
            return false;
        };
        let rise = overlap.depth - (1.0 - RELIEF_DEPTH) * self.params.overlap_limit;
        for PlanarContact { row, .. } in own {
            let allowed = (tile.rows.gap(row) - lowest - rise * tile.rows.radius(row)) / self.step;
            let (pack, lane) = split(row);
            let bias = &mut tile.rows.packs[pack].bias[lane];
            *bias = T::from_f64(allowed.min((*bias).into()));
        }
        true
    }

    fn move_of(&self, grain: usize) -> Move {
        let (motion, is_convex) = (
            &self.solved[grain],
            self.grains.solid_of(&self.grains.spheres[grain]).is_some(),
        );
        let travel = self.step * motion.velocity();
        Move {
            travel,
            size: self.grains.size_of(&self.grains.spheres[grain]),
            sway: f64::from(is_convex) * self.step * motion.spin().length(),
            escapes: travel.length() > self.grains.proxies[grain].envelope.into(),
        }
    }

    /// A grain's surface after its turn, with its centre at the origin.
    fn turned(&self, grain: usize) -> PlacedSolid<'_> {
        let (sphere, spin) = (&self.grains.spheres[grain], self.solved[grain].spin());
        let axes =
            DMat3::from_quat(rotation(self.step / sphere.radius * spin) * sphere.orientation);
        PlacedSolid {
            axes,
            ..self.grains.surface_of(sphere)
        }
    }

    fn check_pairs(&self, tile: &Tile<T>, overlaps: &mut Vec<TrueOverlap>) {
        let (cell, limit, most) = (
            self.machines.walls.cell(),
            self.params.overlap_limit,
            self.params.max_overlap,
        );
        if tile.convex_pairs.is_empty() {
            return;
        }
        let moves = Vec::from_iter(tile.grains().map(|grain| self.move_of(grain)));
        let smallest = moves.iter().map(|own| own.size).fold(f64::MAX, f64::min);
        let is_calm = |own: &Move| {
            !own.escapes
                && own.sway + CHECKED_TRAVEL * own.travel.length()
                    < CHECKED_SWAY * limit * smallest / 2.0
        };
        if !cell.strains() && moves.iter().all(is_calm) {
            return;
        }
        let turned = Vec::from_iter(tile.grains().map(|grain| self.turned(grain)));
        for known in tile
            .convex_pairs
            .iter()
            .filter(|known| known.gap < f32::MAX)
        {
            let pair @ [owner, other] = known.pair.slots().map(|slot| tile.grain_in(slot));
            let (spheres, [a, b]) = (
                pair.map(|grain| &self.grains.spheres[grain]),
                known.pair.slots().map(|slot| &moves[slot]),
            );
            let size = a.size.min(b.size);
            let offset = cell.shortest(spheres[0].position - spheres[1].position);
            let travel = a.travel - b.travel + self.step * (cell.strain_rate() * offset);
            let (gap, sway, escapes) = (
                f64::from(known.gap),
                a.sway + b.sway,
                a.escapes || b.escapes,
            );
            let moves =
                escapes || sway + CHECKED_TRAVEL * travel.length() > CHECKED_SWAY * limit * size;
            // An overlap that was there before is left to the rows.
            if !moves
                || gap < -most * size
                || gap + travel.dot(widened(known.normal)) - sway > -limit * size
            {
                continue;
            }
            let [own, theirs] = known.pair.slots().map(|slot| &turned[slot]);
            let depth = -separation(
                [&own.moved(offset + travel), theirs],
                &known.guess(offset),
                -limit * size,
            )
            .gap / size;
            if depth > limit {
                overlaps.push(TrueOverlap {
                    owner,
                    key: self.grains.proxies[other].id,
                    depth,
                    escapes,
                });
            }
        }
    }

    fn check_walls(&self, tile: &Tile<T>, overlaps: &mut Vec<TrueOverlap>) {
        let (mut patch, most) = (ContactPatch::default(), self.params.max_overlap);
        for grain in (tile.first..tile.first + tile.homes).filter(|_| !tile.near_walls.is_empty()) {
            let (sphere, own) = (&self.grains.spheres[grain], self.move_of(grain));
            if self.grains.solid_of(sphere).is_none()
                || self.grains.proxies[grain].role != Role::Own
            {
                continue;
            }
            for &wall in &tile.near_walls {
                let (geometry, frame) = self.machines.walls.wall(wall);
                let unexpected = self.machines.unexpected_motion(frame, sphere.position);
                let start = frame.local(sphere.position);
                let end = frame.local_after(
                    sphere.position,
                    own.travel - self.step * unexpected.linear,
                    frame.piston.speed,
                );
                let moves = own.escapes
                    || own.sway + CHECKED_TRAVEL * end.distance(start)
                        > CHECKED_SWAY * self.params.overlap_limit * self.grains.size_of(sphere);
                if !moves
                    || (sphere.inverse_mass == 0.0 && frame.body.is_none())
                    || !geometry.may_reach(end, sphere.radius)
                {
                    continue;
                }
                let mut overlap_at = |center: DVec3, to_local: DMat3, solid: PlacedSolid<'_>| {
                    patch.overlap_with_wall(
                        &PlacedSolid {
                            center,
                            axes: to_local * solid.axes,
                            ..solid
                        },
                        geometry,
                    )
                };
                let depth = overlap_at(end, frame.to_local[1], self.turned(grain));
                if depth > self.params.overlap_limit
                    && overlap_at(start, frame.to_local[0], self.grains.surface_of(sphere)) <= most
                {
                    overlaps.push(TrueOverlap {
                        owner: grain,
                        key: WALL_KEY + wall as u32,
                        depth,
                        escapes: own.escapes,
                    });
                }
            }
        }
    }
}
