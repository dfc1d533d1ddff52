//! The contacts of bodies with each other and with walls, as the host finds them before a step.
//! Twin of `shaders/machines/find_body_contacts.wgsl`.
//!
//! Contacts are speculative: they list the points that may touch within the step. The narrow phase of
//! `granum-geometry` finds them, `curvature` adds how the shapes bend there, and `cache` gives them the
//! impulses of the last step.

mod broad_phase;
mod cache;
mod curvature;
mod listing;
#[cfg(test)]
mod tests;

use glam::{DAffine3, DMat3, DVec3};
use granum_base::{Carried, Error, NONE, Result, Stored, Units};
use granum_geometry::narrow_phase::{
    CollisionShape, ContactPoint, Manifold, PlacedShape, PosedShape, ShapeCache, reduce,
};
use granum_geometry::{Pose, farthest};

use crate::data::{ContactHistory, RigidContact, RigidState};
use crate::params::{
    RESTING_LEEWAY, SolverParams, Surface, THIN, TRAVEL_ALLOWANCE, UNLISTED_SHARE,
};
use broad_phase::candidates;
use cache::{combined_rebound, inherit_histories, take_pair};
use curvature::ShapePair;

pub use broad_phase::Reach;
pub use cache::CachedContact;
pub use listing::{OwnerMotion, ShapeList, ShapeLister};

/// If a wall is present, the pose of its shape in m, and a bound on the speed of its surface.
pub(super) type WallPose = Option<(Pose, f64)>;

/// The shapes of all bodies and walls, and their last contacts.
#[derive(Clone, Debug)]
pub(crate) struct Collider {
    /// In the order of their owners: bodies, then walls.
    parts: Vec<CollisionShape>,
    /// Per body. None if it has no geometry.
    sizes: Vec<Option<Size>>,
    units: Units,
    materials: usize,
    /// Per pair of materials.
    pub surfaces: Vec<Surface>,
    /// See [`SolverParams::overlap_limit`].
    overlap_limit: f64,
    /// See [`SolverParams::bodies_store_impacts`].
    stores_impacts: bool,
    /// One for each contact that `find` last returned.
    cache: Vec<CachedContact>,
}

/// Of a body that has shapes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    /// From the body's centre to its farthest point.
    pub reach: f64,
    /// Half that of its thinnest part.
    pub thickness: f64,
}

/// Where a body or wall is as a step begins, and how far it may travel in it.
#[derive(Clone, Copy)]
struct Placement {
    frame: DAffine3,
    leeway: f64,
    /// The part of a body's expected travel that is due to its turning.
    sway: f64,
}

impl Placement {
    /// None unless it is finite, so that no such number reaches parry.
    fn new(pose: Pose, leeway: f64, sway: f64) -> Option<Self> {
        let rotation = pose.rotation / pose.rotation.length();
        let frame = DAffine3::from_rotation_translation(rotation, pose.position);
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
        let mut shape_cache = ShapeCache::new(bodies, units.length);
        let (mut parts, mut sizes) = (Vec::new(), Vec::new());
        for (body, solids) in bodies.iter().enumerate() {
            let first = parts.len();
            let compile = |solid| shape_cache.figure(solid, body, false);
            parts.extend(solids.iter().filter_map(compile));
            let own = &parts[first..];
            if own.iter().any(|part| part.thickness.is_infinite()) {
                let help = "make the plane or the endless plate a wall";
                return Err(Error::input("a body's shape is endless", help).for_key("shape"));
            }
            let thickness = own.iter().map(|part| part.thickness).reduce(f64::min);
            let reach = |solid: &PosedShape| farthest(&solid.shape, solid.pose.local(DVec3::ZERO));
            let reach = solids.iter().map(reach).fold(0.0, f64::max) / units.length;
            sizes.push(thickness.map(|thickness| Size { reach, thickness }));
        }
        let walls = walls.iter().zip(bodies.len()..);
        parts.extend(walls.filter_map(|(solid, owner)| shape_cache.figure(solid, owner, true)));
        Ok(Self {
            parts,
            sizes,
            units: *units,
            materials,
            surfaces: surfaces.to_vec(),
            overlap_limit: 0.01,
            stores_impacts: true,
            cache: Vec::new(),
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
    /// `may_touch` is given the numbers of a body and of a later one, where walls follow the bodies.
    pub fn find(
        &mut self,
        states: &[RigidState],
        walls: &[WallPose],
        gravity: f64,
        step: f64,
        may_touch: &dyn Fn(usize, usize) -> bool,
    ) -> (Vec<RigidContact>, Vec<f64>) {
        let bodies = states.iter().zip(&self.sizes).zip(self.rebounds());
        let bodies = bodies.map(|((state, size), rebound)| {
            let gained = gravity * (state.lag + step) + rebound;
            Placement::of_body(state, (*size)?, gained, step)
        });
        let walls = walls.iter().map(|wall| {
            let (pose, speed) = (*wall)?;
            let pose = Pose::new(self.units.point(pose.position), pose.rotation);
            Placement::new(pose, TRAVEL_ALLOWANCE * step * speed, 0.0)
        });
        let placements: Vec<Option<Placement>> = bodies.chain(walls).collect();
        let leeway = |placement: &Option<Placement>| {
            placement.map_or(f64::INFINITY, |placement| placement.leeway)
        };
        let leeways = placements.iter().take(states.len()).map(leeway).collect();

        let mut contacts = Vec::with_capacity(self.cache.len());
        let mut cache = Vec::with_capacity(self.cache.len());
        let mut remembered = self.cache.as_slice();
        let (mut manifold, mut last, mut chosen) = (Manifold::default(), Vec::new(), Vec::new());
        let reach = |part: &CollisionShape| {
            let Placement { frame, leeway, .. } = (*placements.get(part.owner)?)?;
            Some(Reach::of(part, &frame, leeway))
        };
        let reaches = self.parts.iter().map(reach);
        for numbers in candidates(&self.parts, reaches, self.sizes.len(), may_touch) {
            let parts = numbers.map(|number| &self.parts[number as usize]);
            let [Some(own), Some(other)] = parts.map(|part| placements[part.owner]) else {
                continue;
            };
            let old = take_pair(&mut remembered, numbers);
            last.clear();
            last.extend(old.iter().map(|c| c.spot.turned(&own.frame.matrix3)));
            let shapes = collide(parts, [own, other], &last, &mut manifold);
            let overlap_limit = self.overlap_limit * manifold.thickness;
            let tolerance = UNLISTED_SHARE * overlap_limit;
            let pair = ShapePair {
                shapes,
                is_on_wall: parts[1].owner >= self.sizes.len(),
                surface: self.surface(parts),
                overlap_limit,
                tipping: reduce(&mut manifold, &last, tolerance, &mut chosen),
            };

            let (first, back) = (contacts.len(), own.frame.matrix3.transpose());
            let offset = other.frame.translation - own.frame.translation;
            for spot in &chosen {
                let mut contact = self.contact(parts, offset, spot);
                contact.shape = pair.shape_at(spot, contact.levers[0]);
                contacts.push(contact);
                cache.push(CachedContact {
                    parts: numbers,
                    spot: spot.turned(&back),
                    history: ContactHistory::default(),
                });
            }
            let (new, found) = (&cache[first..], &mut contacts[first..]);
            inherit_histories(old, new, found, self.stores_impacts);
        }
        // Should `find` be called again before a step is taken, the histories still hold.
        (cache.iter_mut().zip(&contacts))
            .for_each(|(cached, contact)| cached.history = contact.history);
        self.cache = cache;
        (contacts, leeways)
    }

    /// Takes what the step left of the contacts that `find` last returned.
    pub fn remember(&mut self, histories: &[ContactHistory]) {
        for (cached, history) in self.cache.iter_mut().zip(histories) {
            cached.history = *history;
        }
    }

    /// Per body, about the speed that its contacts which have just landed will give it.
    pub fn rebounds(&self) -> Vec<f64> {
        let mut speeds = vec![0.0; self.sizes.len()];
        for cached in &self.cache {
            let Some(rebound) = cached.history.rebound else {
                continue;
            };
            let parts = (cached.parts.iter()).filter_map(|&n| self.parts.get(n as usize));
            for part in parts {
                if let Some(speed) = speeds.get_mut(part.owner) {
                    *speed = combined_rebound(*speed, rebound, self.stores_impacts);
                }
            }
        }
        speeds
    }

    /// What the last step left of its contacts.
    pub fn memories(&self) -> &[CachedContact] {
        &self.cache
    }

    /// Takes the `memories` of a backend that has found the contacts itself.
    pub fn set_memories(&mut self, memories: Vec<CachedContact>) {
        self.cache = memories;
    }

    /// The contact that a memory is of, and its point. The step began with the owners at these `poses`.
    pub fn remembered(&self, memory: &CachedContact, poses: &[Pose]) -> (RigidContact, DVec3) {
        let parts = memory.parts.map(|number| &self.parts[number as usize]);
        let [own, other] = parts.map(|part| poses[part.owner]);
        let spot = memory.spot.turned(&DMat3::from_quat(own.rotation));
        let mut contact = self.contact(parts, other.position - own.position, &spot);
        contact.history = memory.history;
        (contact, own.position + contact.levers[0])
    }

    fn surface(&self, [first, second]: [&CollisionShape; 2]) -> Surface {
        self.surfaces[first.material * self.materials + second.material]
    }

    /// Without its shape. `offset` leads from the first owner's centre to the second's.
    fn contact(
        &self,
        parts: [&CollisionShape; 2],
        offset: DVec3,
        spot: &ContactPoint,
    ) -> RigidContact {
        let ([first, second], surface) = (parts, self.surface(parts));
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
            ..RigidContact::of(&surface)
        }
    }
}

/// Fills `manifold` with the contact points of two shapes, measured from the first one's body for precision.
/// Returns the shapes as they lie from there.
fn collide<'a>(
    parts: [&'a CollisionShape; 2],
    placements: [Placement; 2],
    last: &[ContactPoint],
    manifold: &mut Manifold,
) -> [PlacedShape<'a>; 2] {
    manifold.margin = placements[0].leeway + placements[1].leeway;
    manifold.thickness = parts[0].thickness.min(parts[1].thickness);
    manifold.sway = placements[0].sway + placements[1].sway;
    manifold.is_thin =
        (parts.iter()).all(|part| part.is_faceted() && part.extent() > THIN * manifold.thickness);
    manifold.points.clear();
    let shapes = [0, 1].map(|n| {
        let mut frame = placements[n].frame;
        frame.translation -= placements[0].frame.translation;
        PlacedShape {
            figure: parts[n],
            frame: frame * parts[n].frame,
        }
    });
    manifold.add_shapes(shapes, last);
    let margin = manifold.margin;
    (manifold.points)
        .retain(|spot| spot.gap <= margin && (spot.point + spot.gap * spot.normal).is_finite());
    shapes
}

/// None if no body can collide.
#[derive(Clone, Debug, Default)]
pub(crate) struct OptionalCollider(pub Option<Collider>);

/// The cache is stored whether or not there is a collider, since a backend may have taken it.
impl Carried for OptionalCollider {
    fn save(&self, out: &mut impl granum_base::Output) {
        let cache = self.0.as_ref().map(|collider| &collider.cache);
        cache.unwrap_or(&Vec::new()).put(out);
    }

    fn restore(&mut self, input: &mut &[u8]) -> Option<()> {
        let cache = Stored::get(input)?;
        if let Some(collider) = &mut self.0 {
            collider.cache = cache;
        }
        Some(())
    }
}
