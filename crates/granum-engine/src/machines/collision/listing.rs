//! Lists the pairs of shapes that may touch in many steps to come, for a backend that finds their
//! contacts itself. Twin of `shaders/machines/shape_pairs.wgsl`.
//!
//! An *owner* is a body, or a wall counted on from the bodies.

use std::ops::Range;

use glam::{DAffine3, DVec3};
use granum_base::NONE;
use granum_geometry::Pose;
use granum_geometry::narrow_phase::{CollisionShape, ShapeKind};
use granum_model::setup::CollisionFilter;

use super::broad_phase::{Reach, candidates};
use super::{Collider, Size};
use crate::data::{Coupling, Linkage};
use crate::params::{LINK_COLOURS, Surface};

/// A list is meant to last for so many steps of even motion.
const STEPS_AHEAD: f64 = 128.0;
/// A body's boxes leave room for this share of its reach all round, and for at most this many times
/// its reach ahead.
const ROOM_AROUND: f64 = 0.5;
const ROOM_AHEAD: f64 = 3.0;
/// A body that would have more links than this gets less room, since each takes a colour.
const MOST_LINKS: u32 = LINK_COLOURS / 2;
/// It is cut to this share, at most so many times.
const ROOM_CUT: f64 = 0.25;
const ROOM_CUTS: usize = 2;
/// Boxes also grow by this share of their size, for the rounding of a backend in f32.
const ROUNDING: f64 = 1e-5;

/// An owner as a step begins.
#[derive(Clone, Copy, Debug)]
pub struct OwnerMotion {
    /// A wall's is that of its geometry.
    pub pose: Pose,
    /// How far any of its points may go in the step.
    pub leeway: f64,
    /// How far its centre is expected to go.
    pub travel: DVec3,
}

/// The numbers of two owners, and where the pairs of their shapes lie in a list.
pub type OwnerPair = ([u32; 2], Range<u32>);

/// Holds for as long as every shape, with its leeway, stays within its reach.
#[derive(Clone, Debug)]
pub struct ShapeList {
    /// One for each shape.
    pub reaches: Vec<Reach>,
    /// The numbers of two shapes, in the order of their owners.
    pub pairs: Vec<[u32; 2]>,
    /// One for each two owners that have a pair.
    pub links: Vec<OwnerPair>,
    /// Its items after the joints are those links. It has no contacts and no leeways.
    pub linkage: Linkage,
}

/// The shapes that can collide.
#[derive(Clone, Debug)]
pub struct ShapeLister {
    /// Its walls' shapes are in the axes of their geometries.
    collider: Collider,
    filter: CollisionFilter,
    couplings: Vec<Coupling>,
}

impl ShapeLister {
    /// `wall_shapes` has, per wall, its shape's coordinates in the axes of its geometry, in m.
    pub(crate) fn new(
        collider: &Collider,
        wall_shapes: &[Pose],
        filter: &CollisionFilter,
        couplings: &[Coupling],
    ) -> Self {
        let mut collider = collider.clone();
        collider.cache = Vec::new();
        for part in &mut collider.parts {
            if let Some(wall) = part.owner.checked_sub(collider.sizes.len()) {
                let Pose { position, rotation } = wall_shapes[wall];
                let position = position / collider.units.length;
                part.frame = DAffine3::from_rotation_translation(rotation, position) * part.frame;
            }
        }
        Self {
            collider,
            filter: filter.clone(),
            couplings: couplings.to_vec(),
        }
    }

    /// In the order of their owners.
    pub fn shapes(&self) -> &[CollisionShape] {
        &self.collider.parts
    }

    /// Zeros for a wall, and for a body that collides with nothing.
    pub fn size_of(&self, owner: usize) -> Size {
        (self.collider.sizes.get(owner).copied().flatten()).unwrap_or_default()
    }

    /// How the materials of two shapes meet.
    pub fn surface(&self, pair: [u32; 2]) -> Surface {
        (self.collider).surface(pair.map(|number| &self.shapes()[number as usize]))
    }

    /// Replaces the contact properties, as [`Backend::set_surfaces`](crate::Backend::set_surfaces) does.
    pub fn set_surfaces(&mut self, surfaces: &[Surface]) {
        self.collider.surfaces = surfaces.to_vec();
    }

    /// The list for these `owners`.
    pub fn list(&self, owners: &[OwnerMotion]) -> ShapeList {
        let bodies = self.collider.sizes.len();
        let farthest = self.farthest_reach(owners);
        let (mut rooms, mut cuts) = (vec![1.0; owners.len()], 0);
        let (reaches, pairs, links) = loop {
            let reach = |shape: &CollisionShape| {
                self.reach(shape, &owners[shape.owner], rooms[shape.owner], farthest)
            };
            let reaches: Vec<Reach> = self.shapes().iter().map(reach).collect();
            let (pairs, links) = self.pairs_within(&reaches);
            let mut counts = vec![0; owners.len()];
            (links.iter().flat_map(|link| link.0)).for_each(|owner| counts[owner as usize] += 1);
            let crowded = Vec::from_iter((0..bodies).filter(|&body| counts[body] > MOST_LINKS));
            if crowded.is_empty() || cuts == ROOM_CUTS {
                break (reaches, pairs, links);
            }
            crowded.into_iter().for_each(|body| rooms[body] *= ROOM_CUT);
            cuts += 1;
        };
        let body = |owner: u32| {
            if (owner as usize) < bodies {
                owner
            } else {
                NONE
            }
        };
        let ends = links.iter().map(|link| link.0.map(body));
        ShapeList {
            linkage: Linkage::between(bodies, &self.couplings, ends),
            reaches,
            pairs,
            links,
        }
    }

    /// How far from the origin a body may touch something.
    fn farthest_reach(&self, owners: &[OwnerMotion]) -> f64 {
        let bodies = owners.iter().zip(&self.collider.sizes);
        let reach = |(own, size): (&OwnerMotion, &Option<Size>)| {
            size.map(|size| own.pose.position.length() + size.reach + own.leeway)
        };
        bodies.filter_map(reach).fold(0.0, f64::max)
    }

    /// `room` is the share that its owner gets of the usual. No body is beyond `farthest` from the origin.
    fn reach(
        &self,
        shape: &CollisionShape,
        owner: &OwnerMotion,
        room: f64,
        farthest: f64,
    ) -> Reach {
        let frame = DAffine3::from_rotation_translation(owner.pose.rotation, owner.pose.position);
        let (around, ahead) = match self.collider.sizes.get(shape.owner) {
            Some(&Some(Size { reach, .. })) => (
                room * ROOM_AROUND * reach,
                room * (STEPS_AHEAD * owner.travel).clamp_length_max(ROOM_AHEAD * reach),
            ),
            // A leeway is twice the travel, and a wall's is mostly along its own surface.
            _ => (STEPS_AHEAD / 4.0 * owner.leeway, DVec3::ZERO),
        };
        let arm = shape.frame.transform_point3(shape.bounds.center).length();
        let size = owner.pose.position.length()
            + arm
            + match shape.kind {
                ShapeKind::Plane => farthest,
                _ => shape.extent(),
            };
        match Reach::of(shape, &frame, 2.0 * owner.leeway + around + ROUNDING * size) {
            Reach::Box([low, high]) => Reach::Box([low.min(low + ahead), high.max(high + ahead)]),
            half_space => half_space,
        }
    }

    /// The `pairs` and `links` of a [`ShapeList`].
    fn pairs_within(&self, reaches: &[Reach]) -> (Vec<[u32; 2]>, Vec<OwnerPair>) {
        let (shapes, reaches) = (self.shapes(), reaches.iter().copied().map(Some));
        let may_touch = |a, b| self.filter.may_touch(a, b);
        let mut pairs = candidates(shapes, reaches, self.collider.sizes.len(), &may_touch);
        let owners = |pair: &[u32; 2]| pair.map(|number| shapes[number as usize].owner as u32);
        pairs.sort_by_key(owners);
        let mut end = 0;
        let links = pairs.chunk_by(|a, b| owners(a) == owners(b)).map(|own| {
            end += own.len() as u32;
            (owners(&own[0]), end - own.len() as u32..end)
        });
        let links = links.collect();
        (pairs, links)
    }
}
