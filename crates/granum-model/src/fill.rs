//! Placing grains at random in a region, clear of each other, of earlier grains and of walls.
//!
//! Random tries alone jam near a solid fraction of 0.3, so a grain that finds no hole takes the
//! roomiest place it saw and its neighbours make way.

use std::collections::VecDeque;
use std::f64::consts::PI;

use glam::DVec3;

use crate::engine::{Face, MAX_GRAINS, Units};
use crate::error::{require, require_positive};
use crate::grid::Grid;
use crate::wall::require_box;
use crate::{Error, ErrorKind, Grain, GrainId, MaterialId, Result, Scene, random};

/// Places that a grain compares, among those clear of walls and earlier grains.
const CHOICES: u32 = 12;
/// Places that a grain tries before the region counts as blocked.
const TRIES: u64 = 20_000;
/// Moves allowed in all, besides `MOVES_PER_GRAIN`: together they keep a hopeless fill linear.
const SPARE_MOVES: u64 = 100_000;
const MOVES_PER_GRAIN: u64 = 40;
/// The gap left around a grain, in its radii, so that rounding cannot make an overlap.
const CLEARANCE: f64 = 1e-6;
/// A move overshoots by this many radii, so that overlaps end rather than just shrink.
const OVERSHOOT: f64 = 0.03;
/// Each of two new grains moves by this share of their overlap; above a half it ends sooner.
const SHARE: f64 = 0.75;

/// A part of space, in metres.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    min: DVec3,
    max: DVec3,
}

impl Region {
    /// A box along the axes, from its lowest and highest corners.
    pub fn cuboid(min: impl Into<DVec3>, max: impl Into<DVec3>) -> Self {
        Self {
            min: min.into(),
            max: max.into(),
        }
    }
}

/// A distribution of grain sizes.
#[derive(Clone, Debug, PartialEq)]
pub struct Sizes {
    smallest: f64,
    largest: f64,
}

impl Sizes {
    /// One radius for all, in m.
    pub fn radius(radius: f64) -> Self {
        Self::uniform_radius(radius, radius)
    }

    /// Radii between these two, in m, uniform by count.
    pub fn uniform_radius(smallest: f64, largest: f64) -> Self {
        Self { smallest, largest }
    }
}

/// Grains for [`Scene::fill`] to place.
#[derive(Clone, Debug, PartialEq)]
pub struct Fill {
    count: usize,
    region: Region,
    sizes: Sizes,
    material: MaterialId,
    seed: u64,
    velocity: DVec3,
    angular_velocity: DVec3,
}

impl Fill {
    /// `count` grains at rest, each wholly inside `region`.
    pub fn count(count: usize, region: Region, sizes: Sizes, material: MaterialId) -> Self {
        Self {
            count,
            region,
            sizes,
            material,
            seed: 1,
            velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
        }
    }

    /// Chooses another arrangement. The default is 1.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Sets every grain's velocity in m/s.
    #[must_use]
    pub fn with_velocity(mut self, velocity: impl Into<DVec3>) -> Self {
        self.velocity = velocity.into();
        self
    }

    /// Sets every grain's spin in rad/s.
    #[must_use]
    pub fn with_angular_velocity(mut self, angular_velocity: impl Into<DVec3>) -> Self {
        self.angular_velocity = angular_velocity.into();
        self
    }

    fn grain(&self, center: DVec3, radius: f64) -> Grain {
        Grain::sphere(center, radius, self.material)
            .with_velocity(self.velocity)
            .with_angular_velocity(self.angular_velocity)
    }

    /// Refuses all that `add_grain` would, so that a scene never gets part of a fill.
    fn validate(&self, scene: &Scene) -> Result<()> {
        let Sizes { smallest, largest } = self.sizes;
        require_box(self.region.min, self.region.max)?;
        require_positive("radius", smallest, "give the radius in metres")?;
        let rule = format!("at least the smallest radius, {smallest:?}");
        let help = "give the smaller size first";
        require("radius", largest, largest >= smallest, &rule, help)?;
        let width = (self.region.max - self.region.min).min_element();
        let rule = format!("at most half the region's width of {width:?} m");
        let help = "widen the region, and give both in metres";
        require("radius", largest, 2.0 * largest <= width, &rule, help)?;
        let mut trial = Scene::new();
        for material in scene.materials() {
            trial.add_material(material.clone())?;
        }
        trial.add_grain(self.grain(self.region.min, smallest))?;
        trial.add_grain(self.grain(self.region.max, largest))?;
        if self.count > MAX_GRAINS - scene.grains().len() {
            let count = self.count;
            let message =
                format!("count is {count}, but a scene holds {MAX_GRAINS} grains at most");
            return Err(
                Error::new(ErrorKind::TooLarge, message, "use fewer grains").for_key("count")
            );
        }
        Ok(())
    }
}

impl Scene {
    /// Adds grains at random places where they overlap no grain and no wall added so far.
    ///
    /// The same scene and fill give the same grains. Solid fractions up to about 0.5 are reached.
    /// If not all fit, the error says how many do, and the scene is unchanged.
    pub fn fill(&mut self, fill: &Fill) -> Result<Vec<GrainId>> {
        fill.validate(self)?;
        let mut packing = Packing::new(self, fill);
        if let Some(placed) = (0..fill.count).find(|&number| !packing.add(number as u64)) {
            return Err(Error::input(
                format!("count is {}, but only {placed} grains fit", fill.count),
                format!("enlarge the region, use smaller grains, or lower count to {placed}"),
            )
            .for_key("count"));
        }
        (packing.fixed..packing.capacity)
            .map(|index| packing.grid.sphere(index))
            .map(|(center, radius)| self.add_grain(fill.grain(center, radius)))
            .collect()
    }
}

/// A fill in progress. It never depends on the count asked for, so a count that fitted on the
/// way to a shortfall fits when asked for.
struct Packing<'a> {
    fill: &'a Fill,
    /// In metres.
    faces: Vec<Face>,
    /// Earlier grains that reach into the region, then the new ones.
    grid: Grid,
    /// How many of the spheres are earlier grains, which never move.
    fixed: u32,
    /// `fixed` plus the count, or plus as many as have the region's volume if those are fewer.
    capacity: u32,
    moves_left: u64,
    /// Spheres that may overlap something, each at most once.
    restless: VecDeque<u32>,
    is_restless: Vec<bool>,
    /// The spheres that the last `press` found.
    touching: Vec<u32>,
    /// The moves by which the new grains among them would make way.
    nudges: Vec<(u32, DVec3)>,
}

/// What a sphere overlaps.
#[derive(Default)]
struct Pressure {
    /// The sum of the depths.
    depth: f64,
    /// A move that relieves them.
    relief: DVec3,
    /// Whether a wall or an earlier grain is among them.
    blocked: bool,
}

impl<'a> Packing<'a> {
    fn new(scene: &Scene, fill: &'a Fill) -> Self {
        let Region { min, max } = fill.region;
        let spheres: Vec<(DVec3, f64)> = (scene.grains().iter())
            .map(|grain| (grain.position(), grain.radius()))
            .filter(|&(center, radius)| center.distance(center.clamp(min, max)) <= radius)
            .collect();
        let room = (max - min).element_product() / (4.0 / 3.0 * PI * fill.sizes.smallest.powi(3));
        let capacity = spheres.len() + fill.count.min(room as usize);
        let mut grid = Grid::new(fill.sizes.largest, capacity);
        for (&(center, radius), index) in spheres.iter().zip(0..) {
            grid.insert(index, center, radius);
        }
        let metres = Units {
            origin: DVec3::ZERO,
            length: 1.0,
            time: 1.0,
            mass: 1.0,
        };
        Self {
            fill,
            faces: Face::of(scene, &metres),
            fixed: spheres.len() as u32,
            capacity: capacity as u32,
            grid,
            moves_left: SPARE_MOVES,
            restless: VecDeque::new(),
            is_restless: vec![false; capacity],
            touching: Vec::new(),
            nudges: Vec::new(),
        }
    }

    /// Adds the fill's grain of this number, and says whether it fitted.
    fn add(&mut self, number: u64) -> bool {
        let stream = random::bits(self.fill.seed, number);
        let Sizes { smallest, largest } = self.fill.sizes;
        let radius = smallest + (largest - smallest) * random::uniform(stream, 0);
        let index = self.fixed + number as u32;
        if index == self.capacity {
            return false;
        }
        let Some(center) = self.roomiest_place(index, radius, stream) else {
            return false;
        };
        self.grid.insert(index, center, radius);
        self.moves_left += MOVES_PER_GRAIN;
        self.wake(index);
        self.make_way()
    }

    fn roomiest_place(&mut self, index: u32, radius: f64, stream: u64) -> Option<DVec3> {
        let (low, high) = (self.fill.region.min + radius, self.fill.region.max - radius);
        let (mut best, mut least_depth, mut choices) = (None, f64::INFINITY, 0);
        for attempt in 0..TRIES {
            let shares = [1, 2, 3].map(|axis| random::uniform(stream, 3 * attempt + axis));
            let center = low + (high - low) * DVec3::from(shares);
            let pressure = self.press(index, center, radius);
            if pressure.blocked {
                continue;
            }
            if pressure.depth < least_depth {
                (best, least_depth) = (Some(center), pressure.depth);
            }
            choices += 1;
            if least_depth == 0.0 || choices == CHOICES {
                break;
            }
        }
        best
    }

    /// Moves new grains until none overlaps anything, and says whether that came about.
    fn make_way(&mut self) -> bool {
        while let Some(index) = self.restless.pop_front() {
            self.is_restless[index as usize] = false;
            let (center, radius) = self.grid.sphere(index);
            let pressure = self.press(index, center, radius);
            if pressure.depth == 0.0 {
                continue;
            }
            if self.moves_left == 0 {
                return false;
            }
            self.moves_left -= 1;
            while let Some((other, nudge)) = self.nudges.pop() {
                self.shift(other, nudge);
            }
            self.shift(index, pressure.relief);
        }
        true
    }

    fn shift(&mut self, index: u32, by: DVec3) {
        let Region { min, max } = self.fill.region;
        let (center, radius) = self.grid.sphere(index);
        let moved = (center + by).max(min + radius).min(max - radius);
        self.grid.relocate(index, moved);
        self.wake(index);
    }

    fn wake(&mut self, index: u32) {
        if !self.is_restless[index as usize] {
            self.is_restless[index as usize] = true;
            self.restless.push_back(index);
        }
    }

    fn press(&mut self, index: u32, center: DVec3, radius: f64) -> Pressure {
        let reach = radius * (1.0 + CLEARANCE);
        self.grid.search(center, reach, &mut self.touching);
        self.touching.retain(|&other| other != index);
        let spheres = self.touching.iter().map(|&other| {
            let (other_center, other_radius) = self.grid.sphere(other);
            let away = center - other_center;
            let movable = (other >= self.fixed).then_some(other);
            (
                away.length() - other_radius,
                away.normalize_or(DVec3::Z),
                movable,
            )
        });
        let faces = self.faces.iter().map(|face| {
            let (distance, away) = face.distance(center);
            (distance, away, None)
        });
        let mut pressure = Pressure::default();
        self.nudges.clear();
        for (distance, away, movable) in spheres.chain(faces).filter(|&(gap, ..)| gap < reach) {
            let parting = (reach - distance + OVERSHOOT * radius) * away;
            pressure.depth += reach - distance;
            if let Some(other) = movable {
                pressure.relief += SHARE * parting;
                self.nudges.push((other, -SHARE * parting));
            } else {
                pressure.relief += parting;
                pressure.blocked = true;
            }
        }
        pressure
    }
}
