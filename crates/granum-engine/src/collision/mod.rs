//! The contacts of bodies with each other and with walls, found on the host before each step.
//!
//! Contacts are speculative: they list the points that may touch within the step. The narrow phase of
//! `granum-geometry` finds them, `curvature` adds how the shapes bend there, and `memory` warms them.

mod curvature;

mod memory;

#[cfg(test)]
mod tests;

use glam::{DAffine3, DVec3};
use granum_base::{Error, NONE, Result, Units};
use granum_geometry::narrow_phase::{
    CollisionShape, ContactPoint, Manifold, PlacedShape, PosedShape, ShapeCache, ShapeKind,
    overlapping_boxes, reduce,
};
use granum_geometry::{Pose, farthest};

use super::{ContactHistory, RigidContact, RigidState, SolverParams, Surface};
use curvature::Meeting;
pub(crate) use memory::OptionalCollider;
use memory::Trace;

/// A leeway is this many times the travel that is expected in the step,
const TRAVEL_ALLOWANCE: f64 = 2.0;
/// and this many half-thicknesses, for a body that is pushed from rest.
const RESTING_LEEWAY: f64 = 0.04;
/// The share of the allowed overlap that is left to points without a contact.
const UNLISTED_SHARE: f64 = 1.0 / 3.0;
/// Two shapes are thin if both extend by more than this many half-thicknesses.
const THIN: f64 = 8.0;

/// The shapes of all bodies and walls, and their last contacts.
#[derive(Clone, Debug)]
pub(crate) struct Collider {
    /// In the order of their owners: bodies, then walls.
    figures: Vec<CollisionShape>,
    /// Per body. None if it has no geometry.
    sizes: Vec<Option<Size>>,
    units: Units,
    materials: usize,
    /// Per pair of materials.
    surfaces: Vec<Surface>,
    /// See [`SolverParams::overlap_limit`].
    overlap_limit: f64,
    /// See [`SolverParams::bodies_store_impacts`].
    stores_impacts: bool,
    /// Per contact that `find` last returned.
    traces: Vec<Trace>,
}

#[derive(Clone, Copy, Debug)]
struct Size {
    /// From the body's centre to its farthest point.
    reach: f64,
    /// Half that of its thinnest part.
    thickness: f64,
}

/// Where a body or wall is in this step.
#[derive(Clone, Copy)]
struct Stance {
    frame: DAffine3,
    leeway: f64,
    /// The part of a body's expected travel that is due to its turning.
    sway: f64,
}

impl Stance {
    /// None unless it is finite, so that no such number reaches parry.
    fn new(pose: Pose, leeway: f64, sway: f64) -> Option<Self> {
        let frame = DAffine3::from_rotation_translation(
            pose.rotation / pose.rotation.length(),
            pose.position,
        );
        (frame.is_finite() && leeway.is_finite()).then_some(Self {
            frame,
            leeway,
            sway,
        })
    }

    /// `gained` is the speed that gravity and rebounds may add in the step.
    fn of_body(state: &RigidState, size: Size, gained: f64, step: f64) -> Option<Self> {
        let sway = step * state.spin.length() * size.reach;
        let travel = sway + step * (state.velocity.length() + gained);
        let leeway = TRAVEL_ALLOWANCE * travel + RESTING_LEEWAY * size.thickness;
        Self::new(Pose::new(state.position, state.orientation), leeway, sway)
    }
}

impl Collider {
    /// `surfaces` has a row for each of the `materials`.
    pub fn new(
        bodies: &[Vec<PosedShape>],
        walls: &[PosedShape],
        units: &Units,
        materials: usize,
        surfaces: &[Surface],
    ) -> Result<Self> {
        let mut workshop = ShapeCache::new(bodies, units.length);
        let (mut figures, mut sizes) = (Vec::new(), Vec::new());
        for (body, solids) in bodies.iter().enumerate() {
            let first = figures.len();
            figures.extend(
                solids
                    .iter()
                    .filter_map(|solid| workshop.figure(solid, body, false)),
            );
            let own = &figures[first..];
            if own.iter().any(|figure| figure.thickness.is_infinite()) {
                let help = "make the plane or the endless plate a wall";
                return Err(Error::input("a body's shape is endless", help).for_key("shape"));
            }
            let thickness = own.iter().map(|figure| figure.thickness).reduce(f64::min);
            let reach = |solid: &PosedShape| farthest(&solid.shape, solid.pose.local(DVec3::ZERO));
            let reach = solids.iter().map(reach).fold(0.0, f64::max) / units.length;
            sizes.push(thickness.map(|thickness| Size { reach, thickness }));
        }
        let walls = walls.iter().zip(bodies.len()..);
        figures.extend(walls.filter_map(|(solid, owner)| workshop.figure(solid, owner, true)));
        Ok(Self {
            figures,
            sizes,
            units: *units,
            materials,
            surfaces: surfaces.to_vec(),
            overlap_limit: 0.01,
            stores_impacts: true,
            traces: Vec::new(),
        })
    }

    /// For a run with these settings.
    pub fn with_params(self, params: &SolverParams) -> Self {
        Self {
            overlap_limit: params.overlap_limit,
            stores_impacts: params.bodies_store_impacts(),
            ..self
        }
    }

    /// The contacts of the next step, which is at most `step` long, and each body's leeway.
    ///
    /// A wall that is present has the pose of its shape, in m, and a bound on its surface's speed.
    /// `may_touch` is given the numbers of a body and of a later one, where walls follow the bodies.
    pub fn find(
        &mut self,
        states: &[RigidState],
        walls: &[Option<(Pose, f64)>],
        gravity: f64,
        step: f64,
        may_touch: &dyn Fn(usize, usize) -> bool,
    ) -> (Vec<RigidContact>, Vec<f64>) {
        let bodies = states.iter().zip(&self.sizes).zip(self.rebounds());
        let bodies = bodies.map(|((state, size), rebound)| {
            Stance::of_body(
                state,
                (*size)?,
                gravity * (state.lag + step) + rebound,
                step,
            )
        });
        let walls = walls.iter().map(|wall| {
            let (pose, speed) = (*wall)?;
            let pose = Pose::new(self.units.point(pose.position), pose.rotation);
            Stance::new(pose, TRAVEL_ALLOWANCE * step * speed, 0.0)
        });
        let stances: Vec<Option<Stance>> = bodies.chain(walls).collect();
        let leeway = |stance: &Option<Stance>| stance.map_or(f64::INFINITY, |stance| stance.leeway);
        let leeways = stances.iter().take(states.len()).map(leeway).collect();

        let mut contacts = Vec::with_capacity(self.traces.len());
        let mut traces = Vec::with_capacity(self.traces.len());
        let mut remembered = self.traces.as_slice();
        let (mut manifold, mut last, mut chosen) = (Manifold::default(), Vec::new(), Vec::new());
        for numbers in self.candidates(&stances, may_touch) {
            let figures = numbers.map(|number| &self.figures[number as usize]);
            let [Some(own), Some(other)] = figures.map(|figure| stances[figure.owner]) else {
                continue;
            };
            let old = memory::take(&mut remembered, numbers);
            last.clear();
            last.extend(
                old.iter()
                    .map(|trace| trace.spot.turned(&own.frame.matrix3)),
            );
            let shapes = collide(figures, [own, other], &last, &mut manifold);
            let overlap_limit = self.overlap_limit * manifold.thickness;
            let tolerance = UNLISTED_SHARE * overlap_limit;
            let meeting = Meeting {
                shapes,
                is_on_wall: figures[1].owner >= self.sizes.len(),
                surface: self.surfaces[figures[0].material * self.materials + figures[1].material],
                overlap_limit,
                tipping: reduce(&mut manifold, &last, tolerance, &mut chosen),
            };

            let (first, back) = (contacts.len(), own.frame.matrix3.transpose());
            let offset = other.frame.translation - own.frame.translation;
            for spot in &chosen {
                contacts.push(self.contact(&meeting, offset, spot));
                let history = ContactHistory::default();
                traces.push(Trace {
                    figures: numbers,
                    spot: spot.turned(&back),
                    history,
                });
            }
            self.hand_down(old, &traces[first..], &mut contacts[first..]);
        }
        // Should `find` be called again before a step is taken, the histories still hold.
        (traces.iter_mut().zip(&contacts))
            .for_each(|(trace, contact)| trace.history = contact.history);
        self.traces = traces;
        (contacts, leeways)
    }

    /// Takes what the step left of the contacts that `find` last returned.
    pub fn remember(&mut self, histories: &[ContactHistory]) {
        for (trace, history) in self.traces.iter_mut().zip(histories) {
            trace.history = *history;
        }
    }

    /// The pairs of figures that may touch, sorted. The first of each is a body's.
    fn candidates(
        &self,
        stances: &[Option<Stance>],
        may_touch: &dyn Fn(usize, usize) -> bool,
    ) -> Vec<[u32; 2]> {
        let count = self.figures.len();
        let (mut numbers, mut boxes) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut planes = Vec::new();
        for (number, figure) in self.figures.iter().enumerate() {
            let Some(&Some(Stance { frame, leeway, .. })) = stances.get(figure.owner) else {
                continue;
            };
            let frame = frame * figure.frame;
            if let ShapeKind::Plane = figure.kind {
                planes.push((
                    number,
                    frame.z_axis,
                    frame.translation.dot(frame.z_axis) + leeway,
                ));
            } else {
                numbers.push(number);
                boxes.push(figure.bounds.placed(&frame).aligned(leeway));
            }
        }
        let mut pairs = Vec::new();
        let mut consider = |first: usize, second: usize| {
            let [a, b] = [first, second].map(|number| self.figures[number].owner);
            if a != b && a < self.sizes.len() && may_touch(a, b) {
                pairs.push([first as u32, second as u32]);
            }
        };
        overlapping_boxes(&boxes, |a, b| consider(numbers[a], numbers[b]));
        for (plane, normal, ceiling) in planes {
            for (&number, &[low, high]) in numbers.iter().zip(&boxes) {
                if (low * normal).min(high * normal).element_sum() <= ceiling {
                    consider(number, plane);
                }
            }
        }
        pairs.sort_unstable();
        pairs
    }

    /// `offset` leads from the first owner's centre to the second's.
    fn contact(&self, meeting: &Meeting<'_>, offset: DVec3, spot: &ContactPoint) -> RigidContact {
        let ([first, second], surface) = (meeting.shapes.map(|s| s.figure), meeting.surface);
        let middle = spot.point - spot.gap / 2.0 * spot.normal;
        let (other, wall, levers) = match second.owner.checked_sub(self.sizes.len()) {
            Some(wall) => (NONE, wall as u32, [spot.point, DVec3::ZERO]),
            None => (second.owner as u32, NONE, [middle, middle - offset]),
        };
        RigidContact {
            bodies: [first.owner as u32, other],
            wall,
            levers,
            normal: spot.normal,
            gap: spot.gap,
            thickness: first.thickness.min(second.thickness),
            friction: surface.friction,
            restitution: surface.restitution,
            shape: meeting.shape_at(spot, levers[0]),
            history: ContactHistory::default(),
        }
    }
}

/// Fills `manifold` with the spots of two figures, measured from the first one's body for precision.
/// Returns the figures as they lie from there.
fn collide<'a>(
    figures: [&'a CollisionShape; 2],
    stances: [Stance; 2],
    last: &[ContactPoint],
    manifold: &mut Manifold,
) -> [PlacedShape<'a>; 2] {
    manifold.margin = stances[0].leeway + stances[1].leeway;
    manifold.thickness = figures[0].thickness.min(figures[1].thickness);
    manifold.sway = stances[0].sway + stances[1].sway;
    manifold.is_thin = (figures.iter())
        .all(|figure| figure.is_faceted() && figure.extent() > THIN * manifold.thickness);
    manifold.points.clear();
    let shapes = [0, 1].map(|n| {
        let mut frame = stances[n].frame;
        frame.translation -= stances[0].frame.translation;
        PlacedShape {
            figure: figures[n],
            frame: frame * figures[n].frame,
        }
    });
    manifold.add_shapes(shapes, last);
    let margin = manifold.margin;
    (manifold.points)
        .retain(|spot| spot.gap <= margin && (spot.point + spot.gap * spot.normal).is_finite());
    shapes
}
