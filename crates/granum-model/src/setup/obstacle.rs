//! Walls and bodies as obstacles to new grains.

use glam::{DMat3, DVec3};
use granum_base::random;
use granum_geometry::convex::{ContactPatch, PlacedSolid};
use granum_geometry::{BoundedRegion, CompiledShape, Pose};

use crate::Scene;

/// The points of a region that tell whether most of it lies in a mesh.
const SAMPLES: u64 = 64;

/// The number of a wall or body.
#[derive(Clone, Copy, Debug)]
pub enum ObstacleOwner {
    Wall(usize),
    Body(usize),
}

impl ObstacleOwner {
    pub(crate) fn is_body(self) -> bool {
        matches!(self, Self::Body(_))
    }

    pub(crate) fn name(self, scene: &Scene) -> &str {
        match self {
            Self::Body(body) => scene.bodies()[body].name(),
            Self::Wall(wall) => scene.walls()[wall].name(),
        }
    }
}

/// A wall, or a part of a body, where it stands at one time, in internal units.
#[derive(Clone)]
pub struct Obstacle {
    pub owner: ObstacleOwner,
    pub compiled: CompiledShape,
    /// The pose of the geometry.
    pub pose: Pose,
    /// From the geometry's origin to its farthest point. It may be infinite.
    pub reach: f64,
}

impl Obstacle {
    /// Opens each of `obstacles` that holds most of `region`, since the region is then meant to
    /// fill it.
    pub fn open_around(obstacles: &mut [Self], region: &BoundedRegion) {
        for obstacle in obstacles {
            if obstacle.compiled.may_be_hollow && obstacle.holds_most_of(region) {
                obstacle.compiled.open();
            }
        }
    }

    /// Whether more than half of `region` lies in the solid.
    pub fn holds_most_of(&self, region: &BoundedRegion) -> bool {
        let shares = |sample| DVec3::from([0, 1, 2].map(|axis| random::uniform(sample, axis)));
        let points = (0..SAMPLES).map(|sample| region.point(shares(sample)));
        let inside = points.filter(|&point| self.distance(point, 0.0).is_some());
        2 * inside.count() as u64 > SAMPLES
    }

    /// The distance of `point` from the surface, negative in a solid, and the way out.
    /// None if it is not less than `within`.
    pub fn distance(&self, point: DVec3, within: f64) -> Option<(f64, DVec3)> {
        if point.distance_squared(self.pose.position) >= (self.reach + within).powi(2) {
            return None;
        }
        let (point, lattice) = (self.pose.local(point), self.compiled.lattice.as_ref());
        let (distance, away) = match lattice {
            None => self.compiled.distance(point, within, self.reach)?,
            Some(lattice) => {
                let seen = |(number, image): (usize, DVec3)| {
                    let (distance, away) = self.compiled.distance(image, within, self.reach)?;
                    (number == 0 || lattice.repeats(image - distance * away))
                        .then_some((distance, away))
                };
                let images = lattice.images(point, within).enumerate();
                images.filter_map(seen).min_by(|a, b| a.0.total_cmp(&b.0))?
            }
        };
        Some((distance, self.pose.rotation * away))
    }

    /// The overlap of a convex `grain` with it, as a share of the grain's size.
    pub(crate) fn overlap_of(&self, grain: &PlacedSolid<'_>) -> f64 {
        let axes = DMat3::from_quat(self.pose.rotation.conjugate()) * grain.axes;
        let grain = PlacedSolid {
            center: self.pose.local(grain.center),
            axes,
            ..*grain
        };
        ContactPatch::default().overlap_with_wall(&grain, &self.compiled.geometry)
    }

    /// Whether a `grain` lies wholly outside it. A wall that repeats must clear the sphere around the grain.
    pub(crate) fn clears(&self, grain: &PlacedSolid<'_>) -> bool {
        self.distance(grain.center, grain.reach())
            .is_none_or(|(distance, away)| {
                // The search alone is made for shallow overlaps, and may miss a deep one.
                distance >= grain.extent(-away)
                    && self.compiled.lattice.is_none()
                    && self.overlap_of(grain) <= 0.0
            })
    }

    /// That distance alone, to the wall itself and not to its periodic images.
    pub fn distance_without_images(&self, point: DVec3, within: f64) -> Option<f64> {
        let point = self.pose.local(point);
        Some(self.compiled.distance(point, within, self.reach)?.0)
    }
}
