//! The contacts of bodies with each other and with walls, which the host finds before every step
//! unless the backend does.

use std::collections::{BTreeMap, VecDeque};

use glam::DVec3;
use granum_base::{BodyId, NONE, Result, Units, WallId};
use granum_geometry::narrow_phase::PosedShape;
use granum_geometry::{Belt, Pose, Shape};
use granum_model::setup::{BodyProperties, CollisionFilter, Scales, WallState};
use granum_model::{Body, BodyContact, Partner, Report, Scene, Sides, Wall};

use super::collision::{CachedContact, Collider, OptionalCollider, ShapeLister};
use super::contact_finder::BodyContactFinder;
use super::pinned::PinnedContact;
use crate::data::{
    ContactHistory, Coupling, Linkage, Mass, RigidContact, RigidState, impulse_in_si,
};
use crate::params::{SolverParams, Surface, surface_table};

#[derive(Clone, Debug)]
pub(crate) struct BodyContacts {
    pub(super) finder: BodyContactFinder,
    /// For a body of each material, a row with an entry for a body or wall of each material.
    surfaces: Vec<Surface>,
    materials: usize,
    /// The contacts that the program supplied.
    pub(super) supplied: Vec<PinnedContact>,
    /// The last step's contacts, each with the history that it left and with its point.
    pub last: Vec<(RigidContact, DVec3)>,
    /// The same for contacts that the backend found with a [`BodyContactFinder`].
    pub found_by_backend: Vec<(RigidContact, DVec3)>,
    /// Whether the scene has pairs of shapes that only the host can collide.
    has_sheet_pairs: bool,
    /// Whether the backend has a [`ShapeLister`], and so finds the contacts while none is supplied.
    is_listed: bool,
}

/// What the last step left of the contacts that a backend has found from a [`ShapeLister`]'s lists.
#[derive(Clone, Debug)]
pub struct FoundContacts {
    /// Sorted by their shapes.
    pub memories: Vec<CachedContact>,
    /// Of the bodies and then the walls, as that step began.
    pub poses: Vec<Pose>,
}

/// The links of a step that is under way. Points are in internal coordinates, as it began.
pub(crate) struct StepLinks {
    pub linkage: Linkage,
    /// One for each contact of `linkage`.
    pub(super) points: Vec<DVec3>,
    /// The contacts of `linkage` end with the supplied ones that have these numbers.
    pub(super) supplied: Vec<usize>,
    /// Per wall, the point about which its torque is reported.
    pub(super) torque_centers: Vec<DVec3>,
    pub(super) belts: Vec<Belt>,
}

impl BodyContacts {
    pub fn new(
        scene: &Scene,
        scales: &Scales,
        params: &SolverParams,
        walls: &[WallState],
        filter: CollisionFilter,
    ) -> Result<Self> {
        let (bodies, units) = (&scales.machines.bodies, &scales.units);
        let surfaces = surface_table(scene, Sides::BodyAndWall, units)?;
        let (materials, mut collider) = (scene.materials().len(), OptionalCollider(None));
        if filter.has_pairs() {
            let (bodies, walls) = colliding_shapes(scene, bodies, &filter);
            let plain = Collider::new(&bodies, &walls, units, materials, &surfaces)?;
            collider.0 = Some(plain.with_params(params));
        }
        Ok(Self {
            has_sheet_pairs: filter.has_sheet_pairs(scene),
            is_listed: false,
            finder: BodyContactFinder {
                collider,
                filter,
                shapes: walls.iter().map(|w| w.compiled.frame.inverse()).collect(),
                units: *units,
            },
            surfaces,
            materials,
            supplied: Vec::new(),
            last: Vec::new(),
            found_by_backend: Vec::new(),
        })
    }

    pub fn surface(&self, first: u32, second: u32) -> Surface {
        self.surfaces[first as usize * self.materials + second as usize]
    }

    pub fn set_surfaces(&mut self, surfaces: &[Surface]) {
        self.surfaces = surfaces.to_vec();
        self.finder.set_surfaces(surfaces);
    }

    /// Whether the next step needs a linkage of its own, if only to end the last one's contacts.
    pub fn are_due(&self) -> bool {
        let has_own = self.finder.collider.0.is_some() || !self.last.is_empty();
        !self.supplied.is_empty() || (has_own && !self.is_listed)
    }

    /// Leaves the search to the backend, if there is one to make and a list can serve it.
    pub fn take_lister(&mut self, couplings: &[Coupling]) -> Option<ShapeLister> {
        let BodyContactFinder {
            collider,
            shapes,
            filter,
            ..
        } = &self.finder;
        let collider = collider.0.as_ref().filter(|_| !self.has_sheet_pairs)?;
        self.is_listed = true;
        Some(ShapeLister::new(collider, shapes, filter, couplings))
    }

    /// What the host last knew of the contacts that were found.
    pub fn memories(&self) -> &[CachedContact] {
        (self.finder.collider.0.as_ref()).map_or(&[], Collider::memories)
    }

    /// Takes over from a backend, as if the host had found the last step's contacts.
    pub fn take_found(&mut self, found: FoundContacts) {
        self.last = self.contacts_of(&found);
        if let Some(collider) = &mut self.finder.collider.0 {
            collider.set_memories(found.memories);
        }
    }

    fn contacts_of(&self, found: &FoundContacts) -> Vec<(RigidContact, DVec3)> {
        let memories = (self.finder.collider.0.iter()).flat_map(|collider| {
            (found.memories.iter()).map(|memory| collider.remembered(memory, &found.poses))
        });
        memories.collect()
    }

    /// The speed of the fastest point of any body that can collide and bounds the step.
    pub(super) fn top_speed(&self, states: &[RigidState], masses: &[Mass], gravity: DVec3) -> f64 {
        let rebounds = self.finder.collider.0.iter().flat_map(Collider::rebounds);
        let bodies = states.iter().zip(masses).zip(rebounds).enumerate();
        let speeds = bodies.map(|(body, ((state, mass), rebound))| {
            let can_collide = self.finder.filter.can_collide(body);
            f64::from(can_collide) * mass.pace_speed(state, gravity) + rebound
        });
        speeds.fold(0.0, f64::max)
    }

    /// Replaces the supplied contacts. The nth between two sides takes the history of the nth before.
    pub fn replace_supplied(&mut self, mut supplied: Vec<PinnedContact>) {
        let mut histories: BTreeMap<_, VecDeque<_>> = BTreeMap::new();
        for PinnedContact { contact, .. } in &self.supplied {
            let same_sides = histories.entry((contact.bodies, contact.wall)).or_default();
            same_sides.push_back(contact.history);
        }
        for PinnedContact { contact, .. } in &mut supplied {
            let earlier = histories.get_mut(&(contact.bodies, contact.wall));
            contact.history = earlier.and_then(VecDeque::pop_front).unwrap_or_default();
        }
        self.supplied = supplied;
    }

    /// Takes the histories that a step `kept`, and adds the contacts' impulses to its `report`.
    pub fn record_step(&mut self, links: &StepLinks, kept: &[ContactHistory], report: &mut Report) {
        let found = links.points.len() - links.supplied.len();
        let (of_found, of_supplied) = kept.split_at(found.min(kept.len()));
        if let Some(collider) = &mut self.finder.collider.0 {
            collider.remember(of_found);
        }
        for (&number, &history) in links.supplied.iter().zip(of_supplied) {
            self.supplied[number].contact.history = history;
        }
        let contacts = links.linkage.contacts.iter().zip(kept);
        let contacts = contacts.map(|(&contact, &history)| RigidContact { history, ..contact });
        self.last.clear();
        (self.last).extend(contacts.zip(links.points.iter().copied()));
        self.add_impulses(links, report);
    }

    /// Adds the impulses of the last contacts to those on the bodies and walls in `report`.
    fn add_impulses(&self, links: &StepLinks, report: &mut Report) {
        let (torque_centers, work) = (&links.torque_centers, &mut report.work[0]);
        work.resize(torque_centers.len(), 0.0);
        let (on_bodies, on_walls) = (&mut report.body_impulses, &mut report.wall_impulses);
        on_walls.resize(torque_centers.len().max(on_walls.len()), [DVec3::ZERO; 2]);
        for (contact, point) in &self.last {
            let ([body, other], history) = (contact.bodies, contact.history);
            let add = |sum: &mut [DVec3; 2], lever: DVec3, side: f64| {
                let moment = lever.cross(history.impulse) + history.torque;
                let [linear, angular] =
                    impulse_in_si([history.impulse, moment], &self.finder.units);
                *sum = [sum[0] + side * linear, sum[1] + side * angular];
            };
            add(&mut on_bodies[body as usize], contact.levers[0], 1.0);
            if other == NONE {
                let wall = contact.wall as usize;
                add(&mut on_walls[wall], point - torque_centers[wall], -1.0);
                let belt = links.belts[wall].velocity_at(contact.normal);
                work[wall] += history.impulse.dot(belt) * self.finder.units.energy();
            } else {
                add(&mut on_bodies[other as usize], contact.levers[1], -1.0);
            }
        }
    }

    /// Drops the list of the last step's contacts, but not their histories.
    pub fn forget_last(&mut self) {
        (self.last, self.found_by_backend) = Default::default();
    }

    /// The contacts that carried load in the last step, in SI. The backend may have `found` them.
    /// `force` converts an impulse of that step.
    pub fn loaded(
        &self,
        found: Option<FoundContacts>,
        units: &Units,
        force: impl Fn(DVec3) -> DVec3,
    ) -> Vec<BodyContact> {
        let found = found.map(|found| self.contacts_of(&found));
        let last = (found.as_ref().unwrap_or(&self.last).iter()).chain(&self.found_by_backend);
        let loaded = last.filter(|(contact, _)| contact.history.impulse != DVec3::ZERO);
        let contacts = loaded.map(|&(contact, point)| {
            let (body, partner, side) = match contact.bodies {
                [body, NONE] => (body, Partner::Wall(WallId(contact.wall)), 1.0),
                [body, other] if body < other => (body, Partner::Body(BodyId(other)), 1.0),
                [body, other] => (other, Partner::Body(BodyId(body)), -1.0),
            };
            BodyContact::new(
                BodyId(body),
                partner,
                units.metres(point),
                side * contact.normal,
                contact.gap * units.length,
                side * force(contact.history.impulse),
            )
        });
        let mut contacts: Vec<_> = contacts.collect();
        contacts.sort_by_key(|contact| (contact.body, contact.partner));
        contacts
    }

    /// Hands the search over, after which the host finds no contacts.
    pub fn take_finder(&mut self) -> BodyContactFinder {
        BodyContactFinder {
            collider: std::mem::take(&mut self.finder.collider),
            ..self.finder.clone()
        }
    }

    /// Whether the supplied contacts that a checkpoint restored fit this many bodies and walls.
    pub fn is_sound(&self, bodies: usize, walls: usize) -> bool {
        let is_body = |body: u32| (body as usize) < bodies;
        (self.supplied.iter()).all(|PinnedContact { contact, .. }| match contact.bodies {
            [body, NONE] => is_body(body) && (contact.wall as usize) < walls,
            [body, other] => is_body(body) && is_body(other) && body != other,
        })
    }
}

/// The shapes of each body, and of each wall. Preparing one for collision can take long, so those
/// that can meet nothing are left out.
fn colliding_shapes(
    scene: &Scene,
    bodies: &[BodyProperties],
    filter: &CollisionFilter,
) -> (Vec<Vec<PosedShape>>, Vec<PosedShape>) {
    let of_body = |(number, (body, properties)): (usize, (&Body, &BodyProperties))| {
        let parts = (body.parts().iter())
            .filter(|part| filter.can_collide(number) && !matches!(part.shape(), Shape::External));
        let shapes = parts.map(|part| PosedShape {
            shape: part.shape().clone(),
            pose: properties.place(part),
            material: part.material().0,
        });
        shapes.collect()
    };
    let of_wall = |(wall, number): (&Wall, usize)| PosedShape {
        shape: match filter.can_collide(number) {
            true => wall.shape().clone(),
            false => Shape::External,
        },
        pose: Pose::default(),
        material: wall.material().0,
    };
    let walls = scene.walls().iter().zip(bodies.len()..);
    let bodies = scene.bodies().iter().zip(bodies).enumerate();
    (bodies.map(of_body).collect(), walls.map(of_wall).collect())
}

granum_base::carried!(BodyContacts {
    values: supplied, last, found_by_backend;
    parts: finder;
    rebuilt: surfaces, materials, has_sheet_pairs, is_listed;
});
