//! Places the fragments of a broken grain in its place and in the voids around it.

use glam::DVec3;
use granum_base::random;
use granum_geometry::convex::{PlacedSolid, Separation, separation};

use super::packing::CLEARANCE;
use crate::setup::Obstacle;

/// A fragment's centre lies within this many of its parent's radii from the parent's.
pub const FRAGMENT_REACH: f64 = 6.0;
/// The places that a fragment tries, farther and farther out.
const TRIES: u32 = 4000;
/// The steps in which the way to a place must be seen to be clear of walls.
const WAY_STEPS: u32 = 32;

/// A broken grain and what is around it.
pub struct Surroundings<'a> {
    /// The grain.
    pub parent: PlacedSolid<'a>,
    /// The spheres and convex grains nearby, with their centres measured from its own.
    pub neighbours: Vec<PlacedSolid<'a>>,
    /// The walls and bodies.
    pub obstacles: &'a [Obstacle],
    /// Its direction is all that matters.
    pub gravity: DVec3,
}

impl Surroundings<'_> {
    /// The offset of a copy of the grain for each of these `shares` of its size, unless one finds no room. None
    /// overlaps anything or lies behind a wall, and their centre of mass is no higher than the grain's was.
    pub fn place(mut self, shares: &[f64], stream: u64) -> Option<Vec<DVec3>> {
        // The sum of volume times depth, which a later fragment may spend on lying higher.
        let (mut sunk, mut offsets) = (0.0, Vec::new());
        for (&share, number) in shares.iter().zip(0..) {
            let radius = share * self.parent.size;
            let fragment = |center| PlacedSolid {
                center,
                size: radius,
                ..self.parent
            };
            let sinking = |offset: &DVec3| radius.powi(3) * offset.dot(self.gravity);
            let candidate = |attempt: u32| {
                let (inside, stream) = (self.parent.size - radius, random::bits(stream, number));
                let reach = inside
                    + (FRAGMENT_REACH * self.parent.size - inside)
                        * (f64::from(attempt) / f64::from(TRIES)).powi(2);
                // On the rim of the hole a fragment leaves the most room for the next.
                let depth = random::uniform(stream, attempt.into()).powi(2);
                random::rotation(random::bits(stream, attempt.into()))
                    * DVec3::X
                    * reach
                    * (1.0 - depth)
            };
            let offset = (0..TRIES)
                .map(candidate)
                .find(|offset| sunk + sinking(offset) >= 0.0 && self.is_free(&fragment(*offset)))?;
            sunk += sinking(&offset);
            self.neighbours.push(fragment(offset));
            offsets.push(offset);
        }
        Some(offsets)
    }

    fn is_free(&self, fragment: &PlacedSolid<'_>) -> bool {
        let own = PlacedSolid {
            size: fragment.size * (1.0 + CLEARANCE),
            ..*fragment
        };
        let in_world = own.moved(self.parent.center);
        // The fragments so far come last, and are the likeliest to be in the way.
        self.neighbours
            .iter()
            .rev()
            .all(|other| are_apart(&own, other))
            && self
                .obstacles
                .iter()
                .all(|obstacle| obstacle.clears(&in_world))
            && self.can_reach(own.center, own.size * own.solid.inradius)
    }

    /// The distance from the nearest wall or body, up to `within`.
    fn clearance(&self, offset: DVec3, within: f64) -> f64 {
        let distances = self
            .obstacles
            .iter()
            .filter_map(|obstacle| obstacle.distance(self.parent.center + offset, within));
        distances.fold(within, |least, (distance, _)| least.min(distance))
    }

    /// Whether no wall lies between the centre and a place that has this `clearance`.
    fn can_reach(&self, offset: DVec3, clearance: f64) -> bool {
        let (length, mut gone) = (offset.length(), 0.0);
        (0..WAY_STEPS).any(|_| {
            gone += self
                .clearance(offset.normalize_or_zero() * gone, length)
                .max(0.0);
            gone >= length - clearance
        })
    }
}

fn are_apart(first: &PlacedSolid<'_>, second: &PlacedSolid<'_>) -> bool {
    let (direction, distance) = (first.center - second.center).normalize_and_length();
    let inradii = first.size * first.solid.inradius + second.size * second.solid.inradius;
    distance >= first.reach() + second.reach()
        || (distance > inradii
            && separation([first, second], &Separation::along(direction), 0.0).gap > 0.0)
}
