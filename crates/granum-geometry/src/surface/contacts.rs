//! A grain's contacts with one wall. Twin of `shaders/find_touches.wgsl`.
//!
//! A contact is a plane that the grain must stay above. One is made for each point of the wall
//! that is nearer than its surroundings, so seams between triangles make none. The search is
//! repeated along the grain's path, which finds the facets that a hollow surface turns towards it.
//!
//! A grain would lose speed at each of those facets, though a smooth wall does no work. So they give
//! way to a rise of the first plane, which lifts the grain along its own normal to where the wall is
//! at the end of the path. That is the rule of SHAKE, and it keeps the speed round a bend.

use std::cell::Cell;

use glam::DVec3;
use granum_base::stored;

use super::geometry::{Geometry, Nearest};
use super::tree::Node;
use crate::tolerances::{
    GAUGE, GAUGE_PLAY, GENTLE_BEND, GENTLE_CREASE, MAX_PROBES, MAX_TOUCHES, PROBE_SPACING,
    SAME_NORMAL, SHORT_TRAVEL, SMOOTH_BEND, SMOOTH_CREASE, TOUCH_REFINEMENTS,
};

/// A grain's expected motion in one step, in the wall's axes.
#[derive(Clone, Copy, Debug)]
pub struct Path {
    /// Its centre.
    pub start: DVec3,
    /// Where it would go if nothing stopped it.
    pub travel: DVec3,
    /// Its radius.
    pub radius: f64,
    /// How far it may go in any direction.
    pub envelope: f64,
    /// The overlap, in radii, that a contact may leave unseen.
    pub tolerance: f64,
}

/// A plane that the grain must stay above.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WallContact {
    /// Towards the grain.
    pub normal: DVec3,
    /// At the start of the path.
    pub gap: f64,
    /// How far a hollow wall lies above the plane at the end of the path.
    pub rise: f64,
    /// The number of the triangle.
    pub triangle: u32,
}

/// The planes found so far.
#[derive(Clone, Debug, Default)]
pub struct WallContacts {
    list: [WallContact; MAX_TOUCHES as usize],
    count: usize,
    /// Whether they keep the grain off the wall wherever it goes in its envelope, not only on its path.
    pub complete: bool,
    /// Whether they are the wall itself there, so that none would hold it up past a rim.
    pub exact: bool,
}

impl WallContacts {
    /// The planes.
    pub fn as_slice(&self) -> &[WallContact] {
        &self.list[..self.count]
    }

    fn is_full(&self) -> bool {
        self.count == self.list.len()
    }

    /// Drops the open planes that only continue an earlier one round a bend or over a crease. Those
    /// from the number `probed` on were found along the path.
    fn drop_continuations(&mut self, probed: usize, play: f64) {
        for number in 0..std::mem::take(&mut self.count) {
            let touch = self.list[number];
            let least = if number < probed {
                SMOOTH_CREASE
            } else {
                SMOOTH_BEND
            };
            let continues = |kept: &WallContact| kept.normal.dot(touch.normal) > least;
            let is_open = number >= probed || touch.gap > play;
            match is_open && self.as_slice().iter().any(continues) {
                true => self.complete = false,
                false => self.push(touch),
            }
        }
    }

    fn push(&mut self, touch: WallContact) {
        self.list[self.count] = touch;
        self.count += 1;
    }
}

/// Known planes, as they stand to a query point.
pub(super) struct Shields<'a> {
    planes: &'a [WallContact],
    /// From the start of the path to the query point.
    moved: DVec3,
    /// With the geometry's rounding.
    radius: f64,
    /// The radius less the tolerance.
    core: f64,
    envelope: f64,
    /// Set when something is hidden that a grain off its path might reach.
    doubt: Cell<bool>,
}

impl Shields<'_> {
    pub fn none() -> Self {
        Self {
            planes: &[],
            moved: DVec3::ZERO,
            radius: 0.0,
            core: 0.0,
            envelope: 0.0,
            doubt: Cell::new(false),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.planes.is_empty()
    }

    /// Whether a grain that keeps above some plane, and within its envelope, cannot reach a point.
    pub fn hide(&self, point: &Nearest) -> bool {
        self.planes.iter().any(|plane| {
            let depth = point.distance * point.normal.dot(plane.normal);
            self.out_of_reach(plane, depth, depth, point.distance * point.distance)
        })
    }

    /// The same for all of a box, whose nearest point is at the root of `distance2`.
    #[inline(always)]
    pub fn hide_box(&self, offset: DVec3, node: &Node, distance2: f64) -> bool {
        self.planes.iter().any(|plane| {
            let depth = offset.dot(plane.normal);
            let half = node.seen(plane.normal).abs().dot(node.size);
            self.out_of_reach(plane, depth - half, depth.abs() + half, distance2)
        })
    }

    /// The same for all of a triangle.
    #[inline(always)]
    pub fn hide_triangle(&self, offset: DVec3, node: &Node, distance2: f64) -> bool {
        self.planes.iter().any(|plane| {
            let slope = node.seen(plane.normal);
            let heights = DVec3::new(
                0.0,
                slope.x * node.size.x,
                slope.x * node.size.y + slope.y * node.size.z,
            );
            let depths = offset.dot(plane.normal) - heights;
            self.out_of_reach(
                plane,
                depths.min_element(),
                depths.abs().max_element(),
                distance2,
            )
        })
    }

    /// Whether the nearest point of a triangle is hidden, of which other parts are not.
    pub fn hide_in_part(&self, point: &Nearest) -> bool {
        let hidden = self.hide(point);
        self.doubt.set(self.doubt.get() || hidden);
        hidden
    }

    /// The depths are below the query point, along the plane's normal.
    #[inline(always)]
    fn out_of_reach(
        &self,
        plane: &WallContact,
        least_depth: f64,
        most_depth: f64,
        distance2: f64,
    ) -> bool {
        let below =
            (least_depth - plane.gap - plane.normal.dot(self.moved)).clamp(0.0, self.radius);
        let aside2 = (distance2 - most_depth * most_depth).max(0.0);
        // A gentle bend or crease is left to the probes along the path, and to the guard.
        let crease = if self.moved == DVec3::ZERO {
            GENTLE_CREASE * (self.radius - self.core)
        } else {
            0.0
        };
        let gentle = (self.core - below - crease) * (2.0 * GENTLE_BEND * self.radius) <= aside2;
        if below >= self.core || (gentle && self.doubt.get()) {
            return true;
        }
        let safe = below * below + (aside2.sqrt() - self.envelope).max(0.0).powi(2)
            >= self.core * self.core;
        self.doubt.set(self.doubt.get() || (gentle && !safe));
        safe || gentle
    }
}

impl Geometry {
    /// Finds the contacts of a grain on `path`.
    pub fn touches(&self, path: &Path, touches: &mut WallContacts) {
        self.search(path, touches);
        // In a corner the distances tie, so an order by them would hang on rounding.
        let height = |touch: &WallContact| touch.normal.dot(DVec3::new(0.31, 0.53, 0.79));
        touches.list[..touches.count].sort_by(|a, b| height(a).total_cmp(&height(b)));
    }

    fn search(&self, path: &Path, touches: &mut WallContacts) {
        (touches.count, touches.exact) = (0, matches!(self, Self::Plane));
        if let Some(planes) = self.bin().and_then(|bin| bin.touches(path)) {
            planes.for_each(|plane| touches.push(plane));
            (touches.complete, touches.exact) = (true, true);
            return;
        }
        touches.complete = self.probe(path, DVec3::ZERO, touches) || touches.count == 0;
        let length = path.travel.length() / path.radius;
        if length < SHORT_TRAVEL || matches!(self, Self::Plane) {
            return;
        }
        for touch in &mut touches.list[..touches.count] {
            let before = std::mem::replace(touch, self.at_impact(path, *touch));
            touches.complete &= touch.normal == before.normal;
        }
        let probed = touches.count;
        if !touches.complete {
            let probes = (length / PROBE_SPACING).ceil().min(MAX_PROBES.into());
            let mut moved = DVec3::ZERO;
            for _ in 0..probes as u32 {
                moved = slide(moved + path.travel / probes, touches);
                self.probe(path, moved, touches);
            }
        }
        touches.drop_continuations(probed, path.tolerance * path.radius);
        if !touches.complete {
            self.follow_bend(path, touches);
        }
    }

    /// Gives a plane its rise, if the planes alone would leave the grain in the wall.
    fn follow_bend(&self, path: &Path, touches: &mut WallContacts) {
        let (end, radius) = (slide(path.travel, touches), path.radius + self.rounding());
        let Some(near) = self.nearest_exposed(path.start + end, radius, &Shields::none()) else {
            return;
        };
        let cosine = |touch: &WallContact| touch.normal.dot(near.normal);
        let nearest = (touches.list[..touches.count].iter_mut())
            .max_by(|a, b| cosine(a).total_cmp(&cosine(b)));
        let is_bent = |touch: &&mut WallContact| {
            cosine(touch) > SMOOTH_BEND && touch.normal.distance(near.normal) > SAME_NORMAL
        };
        if let Some(touch) = nearest.filter(is_bent) {
            // The grain keeps the overlap with which it began.
            let depth = radius + touch.gap.min(0.0) - near.distance;
            let height = touch.gap.max(0.0) + touch.normal.dot(end);
            touch.rise = f64::from(depth > 0.0) * (height + depth / cosine(touch));
        }
    }

    /// Adds the planes that are needed where the grain has `moved` to, and says whether they leave
    /// no doubt.
    fn probe(&self, path: &Path, moved: DVec3, touches: &mut WallContacts) -> bool {
        let (point, radius) = (path.start + moved, path.radius + self.rounding());
        let envelope = (path.envelope - moved.length()).max(SHORT_TRAVEL * path.radius);
        let (gauge, play) = (GAUGE * path.radius, path.tolerance * path.radius);
        // A point that makes no contact still hides what is behind it, until this probe ends.
        let mut planes = touches.clone();
        while !planes.is_full() {
            let shields = Shields {
                planes: planes.as_slice(),
                moved,
                radius,
                core: radius - play,
                envelope,
                ..Shields::none()
            };
            let Some(nearest) = self.nearest_exposed(point, radius + envelope, &shields) else {
                return planes.count == touches.count
                    && !shields.doubt.get()
                    && !matches!(self.single(), Self::Revolved { .. });
            };
            let touch = plane_at(&nearest, moved, radius);
            let gauge_center = point - (nearest.distance - gauge) * nearest.normal;
            let fits = || {
                self.nearest_exposed(gauge_center, gauge * (1.0 - GAUGE_PLAY), &Shields::none())
                    .is_none()
            };
            // Round a bend, a plane could cut off the start of the path.
            let spares_start =
                || moved == DVec3::ZERO || touch.gap >= touches.list[0].gap.min(0.0) - play;
            if planes.count == 0 || (spares_start() && fits()) {
                touches.push(touch);
            }
            planes.push(touch);
        }
        false
    }

    /// Turns a plane to where the path really meets the wall, or passes it: Newton's method on the
    /// distance. Otherwise a rim would deflect a grain that misses it.
    fn at_impact(&self, path: &Path, mut touch: WallContact) -> WallContact {
        let radius = path.radius + self.rounding();
        let mut moved = DVec3::ZERO;
        for _ in 0..TOUCH_REFINEMENTS {
            let closing = -touch.normal.dot(path.travel);
            if touch.gap <= 0.0 || closing <= touch.gap {
                break;
            }
            let before = std::mem::replace(&mut moved, touch.gap / closing * path.travel);
            if moved.distance(before) < path.tolerance * path.radius {
                break;
            }
            // Looking from near the plane finds this part of the wall, not another that is closer.
            let lowered = (1.0 - GAUGE) * path.radius * touch.normal;
            let within = radius + path.envelope;
            let Some(near) =
                self.nearest_exposed(path.start + moved - lowered, within, &Shields::none())
            else {
                break;
            };
            let away = near.distance * near.normal + lowered;
            let mut normal = away.normalize_or(touch.normal);
            if normal.distance(touch.normal) < SAME_NORMAL {
                return WallContact {
                    triangle: near.triangle,
                    ..touch
                };
            }
            if normal.dot(path.travel) > 0.0 {
                // The path has passed the point, so the plane is that of their closest approach.
                normal = normal.reject_from(path.travel).normalize_or(touch.normal);
            }
            let gap = (away - moved).dot(normal) - radius;
            if gap < 0.0 {
                break;
            }
            touch = WallContact {
                normal,
                gap,
                rise: 0.0,
                triangle: near.triangle,
            };
        }
        touch
    }

    /// The deepest overlap, in radii, of a sphere anywhere on the way from `start` by `travel`.
    pub fn overlap_along(&self, start: DVec3, travel: DVec3, radius: f64) -> f64 {
        let mut overlap = 0.0f64;
        let (length, mut left) = (travel.length(), 0.0);
        // From the end backwards, by strides that cannot leap over the surface.
        for _ in 0..4 * MAX_PROBES {
            let point = start + travel * (1.0 - left / length.max(f64::MIN_POSITIVE));
            let within = radius + length - left;
            let distance = self
                .nearest(point, within)
                .map_or(within, |nearest| nearest.distance);
            overlap = overlap.max(1.0 - distance / radius);
            left += distance.max(PROBE_SPACING * radius);
            if left >= length {
                break;
            }
        }
        overlap
    }
}

fn plane_at(nearest: &Nearest, moved: DVec3, radius: f64) -> WallContact {
    WallContact {
        normal: nearest.normal,
        gap: nearest.distance - radius - nearest.normal.dot(moved),
        rise: 0.0,
        triangle: nearest.triangle,
    }
}

/// Lifts a displacement out of the planes.
fn slide(mut moved: DVec3, touches: &WallContacts) -> DVec3 {
    for _ in 0..3 {
        for touch in touches.as_slice() {
            moved -= (touch.gap.max(0.0) + touch.normal.dot(moved)).min(0.0) * touch.normal;
        }
    }
    moved
}

stored! { WallContact { normal, gap, rise, triangle } }
