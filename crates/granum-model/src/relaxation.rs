//! Placing many spheres at once, so that ranks can share the work.
//!
//! All start at random, clear of walls and earlier grains. In each round every overlap then pushes
//! both its spheres. Pushes are summed as whole numbers, so the result does not depend on which rank
//! holds what.

use glam::{BVec3, DVec3, I64Vec3};
use granum_base::ranks::Ball;
use granum_base::{Cell, Halo, NONE, Ranks, random, stored};
use granum_geometry::BoundedRegion;

use crate::grid::Grid;
use crate::packing::{CLEARANCE, OVERSHOOT, SHARE, TRIES};
use crate::setup::Obstacle;
use crate::sizes::SizeTable;

/// The unit in which pushes are summed, in typical radii.
const QUANTUM: f64 = 1.0 / (1u64 << 24) as f64;
/// Pushing has stalled when this many rounds leave this share of the overlap.
const PATIENCE: (u32, f64) = (24, 0.85);
/// Spheres that are stuck then start again elsewhere, while they fall to this share each time.
const STUCK: f64 = 0.8;
/// A few may be unlucky this many times.
const SPARE_STARTS: u32 = 8;
/// The room is blocked if earlier grains leave fewer than one of this many places free.
const BLOCKED: usize = 1000;

/// A fill's spheres and what they must keep clear of, in m.
pub(crate) struct Relaxation<'a> {
    pub ranks: &'a Ranks,
    pub region: BoundedRegion,
    /// The axes on which the room spans the periodic cell.
    pub endless: BVec3,
    pub cell: Cell,
    pub obstacles: Vec<Obstacle>,
    /// This rank's share of the earlier spheres near the room, each with its grain's id.
    pub earlier: &'a [(u32, (DVec3, f64))],
    pub sizes: &'a SizeTable,
    pub seed: u64,
    /// The [typical](crate::packing::typical_radius) radius.
    pub typical: f64,
}

#[derive(Clone, Copy)]
struct Spot {
    /// Among the new spheres; `NONE` for an earlier one, which never moves.
    number: u32,
    /// Which of that sphere's places this was, of those tried at once.
    choice: u32,
    center: DVec3,
    /// With the clearance.
    radius: f64,
}

stored!(Spot {
    number,
    choice,
    center,
    radius
});

impl Spot {
    fn is_new(&self) -> bool {
        self.number != NONE
    }
}

/// The spheres of one part of space, and then the ghosts around it.
struct Crowd {
    spots: Vec<Spot>,
    own: usize,
    halo: Halo,
    grid: Grid,
}

/// On a sphere in one round: a move in quanta, and the number of its overlaps.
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
            waiting = self.send_home(stuck).iter().map(|s| s.number).collect();
            match ranks.total(waiting.len()) {
                0 => break,
                left if left as f64 <= STUCK * stuck_before as f64 => stuck_before = left,
                left if left * BLOCKED <= count.max(BLOCKED) && spare > 0 => spare -= 1,
                _ => return None,
            }
        }
        let place = |spot: Spot| (spot.number, self.cell.wrap(spot.center));
        Some(self.send_home(placed).into_iter().map(place).collect())
    }

    /// Collective: gives each sphere to the rank that draws its places, in order.
    fn send_home(&self, spots: Vec<Spot>) -> Vec<Spot> {
        let home = |spot: &Spot| spot.number as usize % self.ranks.count();
        let mut spots = self.ranks.route(spots, home);
        spots.sort_unstable_by_key(|spot| (spot.number, spot.choice));
        spots
    }

    /// Collective: finds the `waiting` spheres places clear of all but other new ones. `draws`
    /// counts the batches of random places, so that none is tried twice.
    fn start(&self, mut waiting: Vec<u32>, count: usize, draws: &mut u64) -> Option<Vec<Spot>> {
        let (ranks, mut started) = (self.ranks, Vec::new());
        let earlier = ranks.total(self.earlier.len());
        // Trying this many places costs about as much as dealing out the earlier grains.
        let capacity = (self.region.volume() / self.sizes.mean_volume) as usize;
        let batch = earlier.min(capacity).max(count).max(2 * BLOCKED);
        while let left @ 1.. = ranks.total(waiting.len()) {
            let choices = if earlier == 0 { 1 } else { batch / left };
            *draws += 1;
            let stream = random::bits(self.seed, u64::MAX - *draws);
            let tries = (waiting.iter()).flat_map(|&n| (0..choices as u32).map(move |c| (n, c)));
            let spots: Option<Vec<_>> = tries.map(|pair| self.draw(pair, stream)).collect();
            let spots = (!ranks.any(spots.is_none())).then_some(spots)??;
            if earlier == 0 {
                return Some(spots);
            }
            let mut free = self.send_home(self.clear_of_earlier(spots));
            if ranks.total(free.len()) * BLOCKED < left * choices {
                return None;
            }
            free.dedup_by_key(|spot| spot.number);
            waiting.retain(|n| free.binary_search_by_key(n, |spot| spot.number).is_err());
            started.extend(free);
        }
        Some(started)
    }

    /// A random place clear of walls.
    fn draw(&self, (number, choice): (u32, u32), stream: u64) -> Option<Spot> {
        let radius = self.sizes.radius(self.seed, number.into()) * (1.0 + CLEARANCE);
        let stream = random::bits(random::bits(stream, number.into()), choice.into());
        let inset = self.region.inset(radius, self.endless);
        let spots = (0..TRIES).map(|attempt| Spot {
            number,
            choice,
            center: inset.point(random::in_cube(stream, attempt)),
            radius,
        });
        { spots }.find(|spot| self.wall_overlaps(spot).next().is_none())
    }

    /// The depth of each, and the way out.
    fn wall_overlaps(&self, spot: &Spot) -> impl Iterator<Item = (f64, DVec3)> {
        let (center, radius) = (self.cell.wrap(spot.center), spot.radius);
        let near = (self.obstacles.iter()).filter_map(move |wall| wall.distance(center, radius));
        near.filter_map(move |(distance, away)| {
            (distance < radius).then_some((radius - distance, away))
        })
    }

    /// Collective: those of `spots` that overlap no earlier sphere, on any rank.
    fn clear_of_earlier(&self, spots: Vec<Spot>) -> Vec<Spot> {
        let crowd = self.crowd(spots, |spot| !spot.is_new());
        let mut found = Vec::new();
        let overlaps = |spot: &Spot| {
            found.clear();
            if spot.is_new() {
                crowd.grid.search(spot.center, spot.radius, &mut found);
            }
            [found.len() as u64]
        };
        let mut overlaps: Vec<_> = crowd.spots.iter().map(overlaps).collect();
        crowd.halo.sum(&mut overlaps, |count| count);
        let own = crowd.spots.into_iter().zip(overlaps).take(crowd.own);
        let free = own.filter(|(spot, [overlaps])| spot.is_new() && *overlaps == 0);
        free.map(|(spot, _)| spot).collect()
    }

    /// Collective: deals out the new `spots` and the earlier ones. The ghosts serve until a sphere
    /// has moved by the typical radius.
    fn crowd(&self, mut spots: Vec<Spot>, is_sought: impl Fn(&Spot) -> bool) -> Crowd {
        spots.extend(self.earlier.iter().map(|&(_, (center, radius))| Spot {
            number: NONE,
            choice: 0,
            center,
            radius,
        }));
        let ball = |spot: &Spot| Ball {
            center: self.cell.wrap(spot.center),
            reach: spot.radius + self.typical,
        };
        let mut spots = self.ranks.deal_by_place(spots, ball);
        let own = spots.len();
        let halo = self.ranks.borrow_ghosts(&mut spots, ball, &self.cell);
        let radii = [self.typical, self.sizes.largest].map(|r| r * (1.0 + 2.0 * CLEARANCE));
        let mut grid = Grid::new(radii, spots.len(), self.cell);
        for (spot, index) in spots.iter().zip(0..).filter(|(spot, _)| is_sought(spot)) {
            grid.insert(index, spot.center, spot.radius);
        }
        Crowd {
            spots,
            own,
            halo,
            grid,
        }
    }

    /// Collective: moves the spheres until none overlaps, or that stalls. Returns those that are
    /// clear, and those that are stuck.
    fn push_apart(&self, mut spots: Vec<Spot>) -> (Vec<Spot>, Vec<Spot>) {
        let (mut rounds, mut depth_before) = (0, u128::MAX);
        loop {
            let mut crowd = self.crowd(spots, |_| true);
            let mut pushes = vec![Push::default(); crowd.spots.len()];
            let mut restless: Vec<bool> = crowd.spots.iter().map(Spot::is_new).collect();
            let mut is_stale = false;
            while !is_stale {
                let depth = self.press(&crowd, &restless, &mut pushes);
                crowd.halo.sum(&mut pushes, |push| push);
                let depth = self.ranks.fold(depth, |a, b| a + b);
                let mut is_over = depth == 0;
                if rounds % PATIENCE.0 == 0 {
                    is_over |= depth as f64 > PATIENCE.1 * depth_before as f64;
                    depth_before = depth;
                }
                rounds += 1;
                if is_over {
                    let (mut clear, mut stuck) = (Vec::new(), Vec::new());
                    for (spot, push) in crowd.moved().zip(&pushes).filter(|(s, _)| s.is_new()) {
                        if push[3] == 0 { &mut clear } else { &mut stuck }.push(spot);
                    }
                    return (clear, stuck);
                }
                let farthest = self.shift(&mut crowd, &mut restless, &mut pushes);
                is_stale = self.ranks.are_several() && self.ranks.any(farthest > self.typical);
            }
            spots = crowd.moved().filter(Spot::is_new).collect();
        }
    }

    /// Adds this rank's overlaps to `pushes`, and returns the sum of their depths in quanta. Only
    /// a `restless` sphere can have made one.
    fn press(&self, crowd: &Crowd, restless: &[bool], pushes: &mut [Push]) -> u128 {
        let (quantum, mut depths, mut found) = (QUANTUM * self.typical, 0, Vec::new());
        let mut add = |index: usize, depth: f64, by: DVec3| {
            let by = (by / quantum).as_i64vec3().extend(1).to_array();
            (pushes[index].iter_mut().zip(by)).for_each(|(sum, part)| *sum += part);
            depths += 1 + u128::from((depth / quantum) as u64);
        };
        for index in (0..restless.len()).filter(|&index| restless[index]) {
            let spot = crowd.spot(index);
            for (depth, away) in self.wall_overlaps(&spot).filter(|_| index < crowd.own) {
                add(index, depth, (depth + OVERSHOOT * spot.radius) * away);
            }
            crowd.grid.search(spot.center, spot.radius, &mut found);
            let is_ours = |&other: &usize| {
                index.min(other) < crowd.own && (other > index || !restless[other])
            };
            for other in found.iter().map(|&other| other as usize).filter(is_ours) {
                let neighbour = crowd.spot(other);
                for (at, own, other) in [(index, &spot, &neighbour), (other, &neighbour, &spot)] {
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
    fn parting(&self, own: &Spot, other: &Spot) -> (f64, DVec3) {
        let offset = self.cell.shortest(own.center - other.center);
        let depth = own.radius + other.radius - offset.length();
        // Two may have been confined to one corner.
        let side = if own.number < other.number { 1.0 } else { -1.0 };
        let part = match other.is_new() {
            // The smaller gives way.
            true => 2.0 * SHARE / (1.0 + (own.radius / other.radius).powi(3)),
            false => 1.0,
        };
        let length = part * (depth + OVERSHOOT * own.radius.min(other.radius));
        (depth, length * offset.normalize_or(side * DVec3::ONE))
    }

    /// Uses up the `pushes`. Returns the farthest that a sphere now is from where it was dealt.
    fn shift(&self, crowd: &mut Crowd, restless: &mut [bool], pushes: &mut [Push]) -> f64 {
        let mut farthest = 0.0f64;
        for (index, (push, is_restless)) in pushes.iter_mut().zip(restless).enumerate() {
            *is_restless = push[3] > 0;
            if *is_restless {
                let by = I64Vec3::from_slice(&std::mem::take(push)).as_dvec3();
                let Spot { center, radius, .. } = crowd.spot(index);
                let inset = self.region.inset(radius, self.endless);
                let moved = inset.confine(center + QUANTUM * self.typical * by, self.endless);
                crowd.grid.relocate(index as u32, moved);
                farthest = farthest.max(moved.distance(crowd.spots[index].center));
            }
        }
        farthest
    }
}

impl Crowd {
    /// Where it is now. `spots` stay as they were dealt.
    fn spot(&self, index: usize) -> Spot {
        Spot {
            center: self.grid.sphere(index as u32).0,
            ..self.spots[index]
        }
    }

    /// Those that this rank owns, where they are now.
    fn moved(&self) -> impl Iterator<Item = Spot> {
        (0..self.own).map(|index| self.spot(index))
    }
}
