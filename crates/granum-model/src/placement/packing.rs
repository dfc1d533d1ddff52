//! Placing grains at random in a region, clear of each other, of earlier ones and of walls.
//!
//! Random tries alone jam near a solid fraction of 0.3. So a grain takes the place with the least
//! overlap that it tried, and it and its neighbours are then moved apart. A grain is given as its
//! members: their offsets from its centre, and their radii. It is moved, but never turned.

use std::collections::VecDeque;
use std::ops::Range;

use glam::{BVec3, DVec3};
use granum_base::{Cell, random};
use granum_geometry::BoundedRegion;

use crate::grains::clump::reach;
use crate::grains::grid::Grid;
use crate::setup::Obstacle;

/// Places that a grain compares, among those clear of walls and earlier grains.
const CHOICES: u32 = 12;
/// Places that a grain tries before the region counts as blocked.
pub(crate) const TRIES: u64 = 20_000;
/// Moves allowed in all, besides `MOVES_PER_GRAIN` for each grain. So a fill that cannot succeed
/// ends in linear time.
const SPARE_MOVES: u64 = 100_000;
const MOVES_PER_GRAIN: u64 = 40;
/// The gap left around a grain, in its radii, so that rounding cannot make an overlap.
pub(crate) const CLEARANCE: f64 = 1e-6;
/// A move overshoots by this many radii, so that overlaps end rather than just shrink.
pub(crate) const OVERSHOOT: f64 = 0.03;
/// Each of two new grains moves by this share of their overlap. More than a half converges sooner.
pub(crate) const SHARE: f64 = 0.75;

/// The radius of the mean volume. Cells of about this size make a search cost as much as the
/// volume searched, whatever the spread of sizes.
pub fn typical_radius(radii: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = radii.clone().fold(0.0, f64::max);
    let (sum, count) = radii.fold((0.0, 0.0), |(sum, count), r| {
        (sum + (r / largest).powi(3), count + 1.0)
    });
    largest * (sum / count).cbrt()
}

/// Grains being placed, in any unit of length.
#[doc(hidden)]
pub struct Packing {
    region: BoundedRegion,
    /// The axes on which the region spans the periodic cell.
    endless: BVec3,
    cell: Cell,
    obstacles: Vec<Obstacle>,
    /// Earlier grains near the region, then the new ones.
    grid: Grid,
    /// How many of the spheres are earlier grains, which never move.
    fixed: u32,
    /// How many spheres there are.
    count: u32,
    /// The number of spheres in each new grain.
    members: u32,
    /// If the new grains are clumps, each one's centre and reach.
    clumps: Vec<(DVec3, f64)>,
    moves_left: u64,
    /// The numbers, among the new grains, of those that may overlap something, each at most once.
    queue: VecDeque<u32>,
    is_queued: Vec<bool>,
    /// The spheres that the last `add_overlaps` found.
    touching: Vec<u32>,
    /// The moves that would take other new grains out of the overlaps last found.
    neighbour_moves: Vec<(u32, DVec3)>,
}

/// What a grain overlaps.
#[derive(Default)]
struct Overlaps {
    /// The sum of the depths.
    depth: f64,
    overlaps: u32,
    /// A move that relieves them.
    relief: DVec3,
    /// Whether a wall or an earlier grain is among them.
    blocked: bool,
}

impl Packing {
    /// For at most `count` new spheres beside the `earlier` ones. `radii` are the
    /// [typical](typical_radius) and the largest of the new.
    pub fn new(
        region: BoundedRegion,
        cell: Cell,
        mut obstacles: Vec<Obstacle>,
        earlier: &[(DVec3, f64)],
        count: usize,
        radii: [f64; 2],
    ) -> Self {
        let (region, endless) = region.within(&cell);
        Obstacle::open_around(&mut obstacles, &region);
        let mut grid = Grid::new(radii, earlier.len() + count, cell);
        for (&(center, radius), index) in earlier.iter().zip(0..) {
            grid.insert(index, center, radius);
        }
        Self {
            region,
            endless,
            cell,
            obstacles,
            grid,
            fixed: earlier.len() as u32,
            count: earlier.len() as u32,
            members: 1,
            clumps: Vec::new(),
            moves_left: SPARE_MOVES,
            queue: VecDeque::new(),
            is_queued: Vec::new(),
            touching: Vec::new(),
            neighbour_moves: Vec::new(),
        }
    }

    /// The centres of the new grains, in the order of adding.
    pub fn centers(&self) -> impl Iterator<Item = DVec3> {
        let grains = 0..(self.count - self.fixed) / self.members;
        grains.map(|grain| self.cell.wrap(self.bounding_sphere(grain).0))
    }

    /// Adds a grain at the first free place among `tries` of the random `stream`, if any.
    pub fn scatter(&mut self, members: &[(DVec3, f64)], stream: u64, tries: u64) -> Option<DVec3> {
        let inset = self.region.inset(reach(members), self.endless);
        let mut places = (0..tries).map(|attempt| inset.point(random::in_cube(stream, attempt)));
        let center = places.find(|&center| self.overlaps_at(members, center).depth == 0.0)?;
        self.insert(members, center);
        Some(self.cell.wrap(center))
    }

    /// Adds a grain, moving other new ones if need be, and says whether it fitted. If not, the
    /// packing is of no more use. All new grains must have the same number of members.
    pub fn insert_and_relax(&mut self, members: &[(DVec3, f64)], stream: u64) -> bool {
        self.members = members.len() as u32;
        let Some(center) = self.least_overlapping_place(members, stream) else {
            return false;
        };
        self.insert(members, center);
        if self.members > 1 {
            self.clumps.push((center, reach(members)));
        }
        self.moves_left += MOVES_PER_GRAIN;
        self.queue.push_back(self.is_queued.len() as u32);
        self.is_queued.push(true);
        self.remove_overlaps()
    }

    fn insert(&mut self, members: &[(DVec3, f64)], center: DVec3) {
        for &(arm, radius) in members {
            self.grid.insert(self.count, center + arm, radius);
            self.count += 1;
        }
    }

    fn spheres_of(&self, grain: u32) -> Range<u32> {
        let first = self.fixed + grain * self.members;
        first..first + self.members
    }

    /// A new grain's centre and reach.
    fn bounding_sphere(&self, grain: u32) -> (DVec3, f64) {
        let clump = self.clumps.get(grain as usize).copied();
        clump.unwrap_or_else(|| self.grid.sphere(self.fixed + grain))
    }

    fn least_overlapping_place(&mut self, members: &[(DVec3, f64)], stream: u64) -> Option<DVec3> {
        let inset = self.region.inset(reach(members), self.endless);
        let (mut best, mut least_depth, mut choices) = (None, f64::INFINITY, 0);
        for attempt in 0..TRIES {
            let center = inset.point(random::in_cube(stream, attempt));
            let found = self.overlaps_at(members, center);
            if found.blocked {
                continue;
            }
            if found.depth < least_depth {
                (best, least_depth) = (Some(center), found.depth);
            }
            choices += 1;
            if least_depth == 0.0 || choices == CHOICES {
                break;
            }
        }
        best
    }

    /// Moves new grains until none overlaps anything, and says whether that came about.
    fn remove_overlaps(&mut self) -> bool {
        while let Some(grain) = self.queue.pop_front() {
            self.is_queued[grain as usize] = false;
            let mut found = Overlaps::default();
            self.neighbour_moves.clear();
            for index in self.spheres_of(grain) {
                self.add_overlaps(self.grid.sphere(index), self.spheres_of(grain), &mut found);
            }
            if found.depth == 0.0 {
                continue;
            }
            if self.moves_left == 0 {
                return false;
            }
            self.moves_left -= 1;
            // Two clumps overlap in many places at once, and one move relieves them all.
            let part = match self.members {
                1 => 1.0,
                _ => 1.0 / f64::from(found.overlaps),
            };
            while let Some((other, by)) = self.neighbour_moves.pop() {
                self.shift(other, part * by);
            }
            self.shift(grain, part * found.relief);
        }
        true
    }

    fn shift(&mut self, grain: u32, by: DVec3) {
        let (center, reach) = self.bounding_sphere(grain);
        let inset = self.region.inset(reach, self.endless);
        let moved = inset.confine(center + by, self.endless);
        for index in self.spheres_of(grain) {
            let arm = self.grid.sphere(index).0 - center;
            self.grid.relocate(index, moved + arm);
        }
        if let Some(clump) = self.clumps.get_mut(grain as usize) {
            clump.0 = moved;
        }
        if !std::mem::replace(&mut self.is_queued[grain as usize], true) {
            self.queue.push_back(grain);
        }
    }

    /// What a grain would overlap with its centre here.
    fn overlaps_at(&mut self, members: &[(DVec3, f64)], center: DVec3) -> Overlaps {
        let mut found = Overlaps::default();
        self.neighbour_moves.clear();
        for &(arm, radius) in members {
            self.add_overlaps((center + arm, radius), 0..0, &mut found);
        }
        found
    }

    /// Adds a sphere's overlaps to `found`, except those with the spheres of its `own` grain.
    fn add_overlaps(
        &mut self,
        (center, radius): (DVec3, f64),
        own: Range<u32>,
        found: &mut Overlaps,
    ) {
        let reach = radius * (1.0 + CLEARANCE);
        self.grid.search(center, reach, &mut self.touching);
        self.touching.retain(|other| !own.contains(other));
        let spheres = self.touching.iter().map(|&other| {
            let (other_center, other_radius) = self.grid.sphere(other);
            let away = self.cell.shortest(center - other_center);
            let movable =
                (other.checked_sub(self.fixed)).map(|new| (new / self.members, other_radius));
            let distance = away.length() - other_radius;
            (distance, away.normalize_or(DVec3::Z), movable)
        });
        let walls = self.obstacles.iter().filter_map(|obstacle| {
            let (distance, away) = obstacle.distance(self.cell.wrap(center), reach)?;
            Some((distance, away, None))
        });
        for (distance, away, movable) in spheres.chain(walls).filter(|&(gap, ..)| gap < reach) {
            let depth = reach - distance;
            found.depth += depth;
            found.overlaps += 1;
            if let Some((other, other_radius)) = movable {
                let parting = 2.0 * SHARE * (depth + OVERSHOOT * radius.min(other_radius)) * away;
                // The smaller gives way, or a large sphere would be tossed about by many small ones.
                let own_part = 1.0 / (1.0 + (radius / other_radius).powi(3));
                found.relief += own_part * parting;
                self.neighbour_moves
                    .push((other, (own_part - 1.0) * parting));
            } else {
                found.relief += (depth + OVERSHOOT * radius) * away;
                found.blocked = true;
            }
        }
    }
}
