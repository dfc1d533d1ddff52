//! Whether a region for new grains reaches through the wall of the vessel that it is meant to fill.
//!
//! Walls have two sides, so a point counts as inside a vessel if the wall blocks all horizontal
//! rays from it.

use std::cell::LazyCell;
use std::f64::consts::TAU;

use glam::{BVec3, DVec3};
use granum_base::{Error, Result, Units, random};
use granum_geometry::{BoundedRegion, Shape, corners, extent};

use crate::setup::{Obstacle, ObstacleOwner, first_cell, obstacles_at_start};
use crate::{Motion, Scene};

/// The number of horizontal rays from a place.
const RAYS: usize = 8;
/// The number of random places in the region that tell how much of it a vessel holds.
const SAMPLES: u64 = 64;
/// A mesh that holds less of the region than this may be a hollow tool within a bed.
const LEAST_SHARE: f64 = 0.125;
/// A path that is still beside a wall after this many strides counts as blocked.
const MOST_STRIDES: u32 = 4096;

/// A region, the walls around it, and the `reach` of its grains from their centres.
pub(crate) struct VesselCheck<'a> {
    pub scene: &'a Scene,
    pub obstacles: &'a [Obstacle],
    pub region: BoundedRegion,
    /// The axes on which the region spans the periodic cell.
    pub endless: BVec3,
    pub reach: f64,
}

impl VesselCheck<'_> {
    /// Refuses a region that has room for a grain both within one of the `vessels` and behind its
    /// wall. These are numbers of walls. `subject` is what the message calls the region.
    pub fn require_one_side(&self, subject: &str, vessels: impl Fn(usize) -> bool) -> Result<()> {
        let is_near = |obstacle: &&Obstacle| {
            (obstacle.distance(self.region.center(), diagonal(&self.region) / 2.0)).is_some()
        };
        let places = LazyCell::new(|| self.free_places());
        for obstacle in self.obstacles.iter().filter(is_near) {
            let ObstacleOwner::Wall(number) = obstacle.owner else {
                continue;
            };
            let wall = &self.scene.walls()[number];
            let is_mesh = match wall.shape() {
                Shape::Bin { .. } | Shape::Drum { .. } | Shape::Funnel { .. } => false,
                Shape::Mesh { .. } => true,
                _ => continue,
            };
            if vessels(number)
                && let Some(place) = self.place_behind(obstacle, is_mesh, &places)
            {
                let (name, place) = (wall.name(), place.as_vec3().to_array());
                return Err(Error::input(
                    format!("{subject} reaches outside the vessel {name:?}, as at {place:?}, where grains would be lost"),
                    "shrink the region to fit inside, perhaps as a cylinder; to put grains on both sides of the wall, give each side an entry of its own",
                )
                .for_key("region"));
            }
        }
        Ok(())
    }

    /// Places at which a grain fits: some at random, and the region's extremes.
    fn free_places(&self) -> [Vec<DVec3>; 2] {
        let inset = self.region.inset(self.reach, self.endless);
        let is_free = |place: &DVec3| {
            let mut obstacles = self.obstacles.iter();
            obstacles.all(|obstacle| obstacle.distance(*place, 0.99 * self.reach).is_none())
        };
        let random = (0..SAMPLES).map(|sample| inset.point(random::in_cube(0, sample)));
        [
            random.filter(is_free).collect(),
            extremes(&inset).filter(is_free).collect(),
        ]
    }

    /// One of the free places that is outside `vessel`, if the region is meant to lie inside.
    fn place_behind(
        &self,
        vessel: &Obstacle,
        is_mesh: bool,
        [places, extremes]: &[Vec<DVec3>; 2],
    ) -> Option<DVec3> {
        let (all, &first) = (places.iter().chain(extremes).copied(), places.first()?);
        if !all.clone().any(|place| self.blocks(vessel, first, place)) {
            return None;
        }
        let far_corners = (self.scene.walls().iter())
            .filter_map(|wall| extent(wall.shape(), wall.pose()))
            .flatten();
        let distances = far_corners.map(|corner| corner.distance(self.region.center()));
        let length = distances.fold(0.0, f64::max) + 4.0 * diagonal(&self.region);
        let enclosure = |place: DVec3| self.blocked_rays(place, length, [vessel].into_iter());
        let inside = Vec::from_iter(places.iter().filter(|&&place| enclosure(place) == RAYS));
        let share = inside.len() as f64 / places.len() as f64;
        if inside.is_empty() || is_mesh && share < LEAST_SHARE {
            return None;
        }

        // Above an open top is not behind the wall: it can be seen from inside.
        let is_behind = |&place: &DVec3| {
            enclosure(place) <= RAYS / 2
                && inside.iter().all(|&&from| self.blocks(vessel, from, place))
        };
        // A vessel that takes up less than half may stand in a bed, which other walls hold.
        let is_lost = |&place: &DVec3| {
            let others = (self.obstacles.iter()).filter(|other| !std::ptr::eq(*other, vessel));
            share > 0.5
                || !self.endless.any() && self.blocked_rays(place, length, others) <= RAYS / 2
        };
        all.filter(is_behind).find(is_lost)
    }

    /// The number of horizontal directions in which `walls` stop a grain within `length` of
    /// `place`.
    fn blocked_rays<'o>(
        &self,
        place: DVec3,
        length: f64,
        walls: impl Iterator<Item = &'o Obstacle> + Clone,
    ) -> usize {
        let down = self.scene.gravity().normalize_or(DVec3::Z);
        let (u, v) = down.any_orthonormal_pair();
        let is_blocked = |&ray: &usize| {
            // The rays are offset by half their spacing, so that none runs along a wall that
            // follows the axes.
            let (sin, cos) = ((ray as f64 + 0.5) * TAU / RAYS as f64).sin_cos();
            let end = place + length * (cos * u + sin * v);
            walls.clone().any(|wall| self.blocks(wall, place, end))
        };
        (0..RAYS).filter(is_blocked).count()
    }

    /// Whether `wall` stops a grain of half the size on the line between two places.
    fn blocks(&self, wall: &Obstacle, from: DVec3, to: DVec3) -> bool {
        let ((direction, length), mut gone) = ((to - from).normalize_and_length(), 0.0);
        for _ in 0..MOST_STRIDES {
            match wall.distance_without_images(from + gone * direction, length - gone) {
                None => return false,
                Some(distance) if distance < self.reach / 2.0 => return true,
                Some(distance) => gone += distance,
            }
        }
        true
    }
}

fn diagonal(region: &BoundedRegion) -> f64 {
    let [low, high] = region.bounds();
    low.distance(high)
}

/// The places of a region that are the first to leave a vessel: its corners, or points of its rim.
fn extremes(region: &BoundedRegion) -> impl Iterator<Item = DVec3> {
    let turns = (0..16).map(|turn| f64::from(turn) / 16.0);
    let rim = turns
        .flat_map(|turn| [0.0, 0.25, 0.5, 0.75, 1.0].map(|level| DVec3::new(1.0, turn, level)));
    let shares = match region {
        BoundedRegion::Cuboid { .. } => corners([DVec3::ZERO, DVec3::ONE]).to_vec(),
        _ => rim.collect(),
    };
    shares.into_iter().map(|shares| region.point(shares))
}

/// Refuses an inserter whose region reaches outside a vessel that stays as it is at the start.
pub(crate) fn require_inserters_inside(scene: &Scene) -> Result<()> {
    if scene.inserters().is_empty() {
        return Ok(());
    }
    let (obstacles, cell) = (obstacles_at_start(scene), first_cell(scene, &Units::SI));
    scene.inserters().iter().try_for_each(|inserter| {
        let spec = inserter.spec.resolve(scene.materials(), scene.clumps())?;
        let (region, endless) = spec.region.within(&cell);
        let reach = (inserter.spec.grain(DVec3::ZERO, spec.sizes.largest)).reach(scene.clumps());
        let is_there = |number: usize| {
            let wall = &scene.walls()[number];
            inserter.window.from.is_none()
                || wall.motion == Motion::new() && wall.window.until.is_none()
        };
        let subject = format!("the region of the inserter {:?}", inserter.name());
        let check = VesselCheck {
            scene,
            obstacles: &obstacles,
            region,
            endless,
            reach,
        };
        check.require_one_side(&subject, is_there)
    })
}
