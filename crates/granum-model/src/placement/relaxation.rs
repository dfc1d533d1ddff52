//! Placing many spheres at once, so that ranks can share the work.
//!
//! All start at random, clear of walls and earlier grains. In each round every overlap then pushes
//! both its spheres. Pushes are summed as whole numbers, so the result does not depend on which rank
//! holds what.

use glam::{BVec3, DVec3, I64Vec3};
use granum_base::ranks::Ball;
use granum_base::{Cell, Halo, NONE, Ranks, random, stored};
use granum_geometry::BoundedRegion;

use super::packing::{CLEARANCE, OVERSHOOT, SHARE, TRIES};
use crate::grains::grid::Grid;
use crate::grains::sizes::SizeTable;
use crate::setup::Obstacle;

/// The unit in which pushes are summed, in typical radii.
const QUANTUM: f64 = 1.0 / (1u64 << 24) as f64;
/// Pushing has stalled when this many rounds leave this share of the overlap.
const STALL_TEST: (u32, f64) = (24, 0.85);
/// Stuck spheres start again elsewhere, as long as their number falls to this share each time.
const STUCK: f64 = 0.8;
/// When only a few are stuck, they may start again this many more times.
const SPARE_STARTS: u32 = 8;
/// The region is blocked if earlier grains leave fewer than one of this many places free.
const BLOCKED: usize = 1000;

/// A fill's spheres and what they must keep clear of, in m.
pub(crate) struct Relaxation<'a> {
    pub ranks: &'a Ranks,
    pub region: BoundedRegion,
    /// The axes on which the region spans the periodic cell.
    pub endless: BVec3,
    pub cell: Cell,
    pub obstacles: Vec<Obstacle>,
    /// This rank's share of the earlier spheres near the region, each with its grain's id.
    pub earlier: &'a [(u32, (DVec3, f64))],
    pub sizes: &'a SizeTable,
    pub seed: u64,
    /// The [typical](crate::typical_radius) radius.
    pub typical: f64,
}

#[derive(Clone, Copy)]
struct TrialSphere {
    /// Its number among the new spheres; `NONE` for an earlier one, which never moves.
    number: u32,
    /// Which of that sphere's places this was, of those tried at once.
    choice: u32,
    center: DVec3,
    /// The radius, widened by the clearance.
    radius: f64,
}

stored! { TrialSphere { number, choice, center, radius } }

impl TrialSphere {
    fn is_new(&self) -> bool {
        self.number != NONE
    }
}

/// The spheres of one part of space, and then the ghosts around it.
struct LocalSpheres {
    spheres: Vec<TrialSphere>,
    own: usize,
    halo: Halo,
    grid: Grid,
}

/// What acts on a sphere in one round: a move in units of `QUANTUM`, and the number of its
/// overlaps.
type Push = [i64; 4];

impl Relaxation<'_> {
    /// Collective: the number and centre of this rank's share of `count` spheres, by number.
    /// None if they do not fit.
    pub fn place(&self, count: usize) -> Option<Vec<(u32, DVec3)>> {
        let ranks = self.ranks;
        let own = (ranks.rank()..count).step_by(ranks.count());
        let mut waiting: Vec<u32> = own.map(|number| number as u32).collect();
        let (mut placed, mut draws) = (Vec::new(), 0);
        let (mut stuck_before, mut spare) = (count, SPARE_STARTS);
        loop {
            placed.extend(self.start(waiting, count, &mut draws)?);
            let stuck;
            (placed, stuck) = self.push_apart(placed);
            let stuck = self.return_to_owners(stuck);
            waiting = stuck.into_iter().map(|sphere| sphere.number).collect();
            match ranks.total(waiting.len()) {
                0 => break,
                left if left as f64 <= STUCK * stuck_before as f64 => stuck_before = left,
                left if left * BLOCKED <= count.max(BLOCKED) && spare > 0 => spare -= 1,
                _ => return None,
            }
        }
        let place = |sphere: TrialSphere| (sphere.number, self.cell.wrap(sphere.center));
        let placed = self.return_to_owners(placed);
        Some(placed.into_iter().map(place).collect())
    }

    /// Collective: gives each sphere to the rank that draws its places, in order.
    fn return_to_owners(&self, spheres: Vec<TrialSphere>) -> Vec<TrialSphere> {
        let home = |sphere: &TrialSphere| sphere.number as usize % self.ranks.count();
        let mut spheres = self.ranks.route(spheres, home);
        spheres.sort_unstable_by_key(|sphere| (sphere.number, sphere.choice));
        spheres
    }

    /// Collective: finds the `waiting` spheres places clear of all but other new ones. `draws`
    /// counts the batches of random places, so that none is tried twice.
    fn start(
        &self,
        mut waiting: Vec<u32>,
        count: usize,
        draws: &mut u64,
    ) -> Option<Vec<TrialSphere>> {
        let (ranks, mut started) = (self.ranks, Vec::new());
        let earlier = ranks.total(self.earlier.len());
        // Trying this many places costs about as much as distributing the earlier grains.
        let capacity = (self.region.volume() / self.sizes.mean_volume) as usize;
        let batch = earlier.min(capacity).max(count).max(2 * BLOCKED);
        while let left @ 1.. = ranks.total(waiting.len()) {
            let choices = if earlier == 0 { 1 } else { batch / left };
            *draws += 1;
            let stream = random::bits(self.seed, u64::MAX - *draws);
            let tries = (waiting.iter()).flat_map(|&n| (0..choices as u32).map(move |c| (n, c)));
            let spheres: Option<Vec<_>> = tries.map(|pair| self.draw(pair, stream)).collect();
            let spheres = (!ranks.any(spheres.is_none())).then_some(spheres)??;
            if earlier == 0 {
                return Some(spheres);
            }
            let mut free = self.return_to_owners(self.clear_of_earlier(spheres));
            if ranks.total(free.len()) * BLOCKED < left * choices {
                return None;
            }
            free.dedup_by_key(|sphere| sphere.number);
            waiting.retain(|n| {
                free.binary_search_by_key(n, |sphere| sphere.number)
                    .is_err()
            });
            started.extend(free);
        }
        Some(started)
    }

    /// A random place clear of walls.
    fn draw(&self, (number, choice): (u32, u32), stream: u64) -> Option<TrialSphere> {
        let radius = self.sizes.radius(self.seed, number.into()) * (1.0 + CLEARANCE);
        let stream = random::bits(random::bits(stream, number.into()), choice.into());
        let inset = self.region.inset(radius, self.endless);
        let spheres = (0..TRIES).map(|attempt| TrialSphere {
            number,
            choice,
            center: inset.point(random::in_cube(stream, attempt)),
            radius,
        });
        { spheres }.find(|sphere| self.wall_overlaps(sphere).next().is_none())
    }

    /// The depth of each overlap with a wall, and the direction out of it.
    fn wall_overlaps(&self, sphere: &TrialSphere) -> impl Iterator<Item = (f64, DVec3)> {
        let (center, radius) = (self.cell.wrap(sphere.center), sphere.radius);
        let near = (self.obstacles.iter()).filter_map(move |wall| wall.distance(center, radius));
        near.filter_map(move |(distance, away)| {
            (distance < radius).then_some((radius - distance, away))
        })
    }

    /// Collective: those of `spheres` that overlap no earlier sphere, on any rank.
    fn clear_of_earlier(&self, spheres: Vec<TrialSphere>) -> Vec<TrialSphere> {
        let local = self.distribute(spheres, |sphere| !sphere.is_new());
        let mut found = Vec::new();
        let overlaps = |sphere: &TrialSphere| {
            found.clear();
            if sphere.is_new() {
                local.grid.search(sphere.center, sphere.radius, &mut found);
            }
            [found.len() as u64]
        };
        let mut overlaps: Vec<_> = local.spheres.iter().map(overlaps).collect();
        local.halo.sum(&mut overlaps, |count| count);
        let own = local.spheres.into_iter().zip(overlaps).take(local.own);
        let free = own.filter(|(sphere, [overlaps])| sphere.is_new() && *overlaps == 0);
        free.map(|(sphere, _)| sphere).collect()
    }

    /// Collective: distributes the new `spheres` and the earlier ones by position. The ghosts stay
    /// valid until a sphere has moved by the typical radius.
    fn distribute(
        &self,
        mut spheres: Vec<TrialSphere>,
        is_sought: impl Fn(&TrialSphere) -> bool,
    ) -> LocalSpheres {
        spheres.extend(
            self.earlier
                .iter()
                .map(|&(_, (center, radius))| TrialSphere {
                    number: NONE,
                    choice: 0,
                    center,
                    radius,
                }),
        );
        let ball = |sphere: &TrialSphere| Ball {
            center: self.cell.wrap(sphere.center),
            reach: sphere.radius + self.typical,
        };
        let mut spheres = self.ranks.distribute_by_position(spheres, ball);
        let own = spheres.len();
        let halo = self.ranks.append_ghosts(&mut spheres, ball, &self.cell);
        let radii = [self.typical, self.sizes.largest].map(|r| r * (1.0 + 2.0 * CLEARANCE));
        let mut grid = Grid::new(radii, spheres.len(), self.cell);
        for (sphere, index) in spheres.iter().zip(0..) {
            if is_sought(sphere) {
                grid.insert(index, sphere.center, sphere.radius);
            }
        }
        LocalSpheres {
            spheres,
            own,
            halo,
            grid,
        }
    }

    /// Collective: moves the spheres until none overlaps, or that stalls. Returns those that are
    /// clear, and those that are stuck.
    fn push_apart(&self, mut spheres: Vec<TrialSphere>) -> (Vec<TrialSphere>, Vec<TrialSphere>) {
        let (mut rounds, mut depth_before) = (0, u128::MAX);
        loop {
            let mut local = self.distribute(spheres, |_| true);
            let mut pushes = vec![Push::default(); local.spheres.len()];
            let mut active: Vec<bool> = local.spheres.iter().map(TrialSphere::is_new).collect();
            let mut is_stale = false;
            while !is_stale {
                let depth = self.add_overlaps(&local, &active, &mut pushes);
                local.halo.sum(&mut pushes, |push| push);
                let depth = self.ranks.fold(depth, |a, b| a + b);
                let mut is_over = depth == 0;
                if rounds % STALL_TEST.0 == 0 {
                    is_over |= depth as f64 > STALL_TEST.1 * depth_before as f64;
                    depth_before = depth;
                }
                rounds += 1;
                if is_over {
                    let (mut clear, mut stuck) = (Vec::new(), Vec::new());
                    for (sphere, push) in local.moved().zip(&pushes).filter(|(s, _)| s.is_new()) {
                        if push[3] == 0 { &mut clear } else { &mut stuck }.push(sphere);
                    }
                    return (clear, stuck);
                }
                let farthest = self.shift(&mut local, &mut active, &mut pushes);
                is_stale = self.ranks.are_several() && self.ranks.any(farthest > self.typical);
            }
            spheres = local.moved().filter(TrialSphere::is_new).collect();
        }
    }

    /// Adds this rank's overlaps to `pushes`, and returns the sum of their depths in units of
    /// `QUANTUM`. Only an `active` sphere can have a new overlap.
    fn add_overlaps(&self, local: &LocalSpheres, active: &[bool], pushes: &mut [Push]) -> u128 {
        let (quantum, mut depths, mut found) = (QUANTUM * self.typical, 0, Vec::new());
        let mut add = |index: usize, depth: f64, by: DVec3| {
            let by = (by / quantum).as_i64vec3().extend(1).to_array();
            (pushes[index].iter_mut().zip(by)).for_each(|(sum, part)| *sum += part);
            depths += 1 + u128::from((depth / quantum) as u64);
        };
        for index in (0..active.len()).filter(|&index| active[index]) {
            let sphere = local.sphere(index);
            for (depth, away) in self.wall_overlaps(&sphere).filter(|_| index < local.own) {
                add(index, depth, (depth + OVERSHOOT * sphere.radius) * away);
            }
            local.grid.search(sphere.center, sphere.radius, &mut found);
            let is_ours =
                |&other: &usize| index.min(other) < local.own && (other > index || !active[other]);
            for other in found.iter().map(|&other| other as usize).filter(is_ours) {
                let neighbour = local.sphere(other);
                for (at, own, other) in [(index, &sphere, &neighbour), (other, &neighbour, &sphere)]
                {
                    if own.is_new() {
                        let (depth, by) = self.parting(own, other);
                        add(at, depth, by);
                    }
                }
            }
        }
        depths
    }

    /// How deep a new sphere is in another, and its move to get out.
    fn parting(&self, own: &TrialSphere, other: &TrialSphere) -> (f64, DVec3) {
        let offset = self.cell.shortest(own.center - other.center);
        let depth = own.radius + other.radius - offset.length();
        // Two spheres may have been confined to the same corner, and then part by their numbers.
        let side = if own.number < other.number { 1.0 } else { -1.0 };
        let part = match other.is_new() {
            // The smaller gives way.
            true => 2.0 * SHARE / (1.0 + (own.radius / other.radius).powi(3)),
            false => 1.0,
        };
        let length = part * (depth + OVERSHOOT * own.radius.min(other.radius));
        (depth, length * offset.normalize_or(side * DVec3::ONE))
    }

    /// Applies and clears the `pushes`. Returns the farthest that a sphere has moved since it was
    /// distributed.
    fn shift(&self, local: &mut LocalSpheres, active: &mut [bool], pushes: &mut [Push]) -> f64 {
        let mut farthest = 0.0f64;
        for (index, (push, is_active)) in pushes.iter_mut().zip(active).enumerate() {
            *is_active = push[3] > 0;
            if *is_active {
                let by = I64Vec3::from_slice(&std::mem::take(push)).as_dvec3();
                let TrialSphere { center, radius, .. } = local.sphere(index);
                let inset = self.region.inset(radius, self.endless);
                let moved = inset.confine(center + QUANTUM * self.typical * by, self.endless);
                local.grid.relocate(index as u32, moved);
                farthest = farthest.max(moved.distance(local.spheres[index].center));
            }
        }
        farthest
    }
}

impl LocalSpheres {
    /// A sphere at its present centre. `spheres` keep the centres with which they were distributed.
    fn sphere(&self, index: usize) -> TrialSphere {
        TrialSphere {
            center: self.grid.sphere(index as u32).0,
            ..self.spheres[index]
        }
    }

    /// Those that this rank owns, where they are now.
    fn moved(&self) -> impl Iterator<Item = TrialSphere> {
        (0..self.own).map(|index| self.sphere(index))
    }
}
