//! The contacts of bodies with each other and with walls, which the host finds before every step.

use std::collections::{BTreeMap, VecDeque};

use glam::DVec3;
use granum_base::{BodyId, NONE, Result, Units, WallId};
use granum_geometry::narrow_phase::PosedShape;
use granum_geometry::{Pose, Shape};
use granum_model::setup::{BodyProperties, CollisionFilter, WallState};
use granum_model::{Body, BodyContact, Partner, Report, Scene, Sides, Wall};

use super::collision::{Collider, OptionalCollider};
use super::contact_finder::BodyContactFinder;
use super::pinned::PinnedContact;
use crate::data::{ContactHistory, Linkage, Mass, RigidContact, RigidState, impulse_in_si};
use crate::params::{SolverParams, Surface, surface_table};

#[derive(Clone, Debug)]
pub(crate) struct BodyContacts {
    filter: CollisionFilter,
    collider: OptionalCollider,
    /// For a body of each material, a row with an entry for a body or wall of each material.
    surfaces: Vec<Surface>,
    materials: usize,
    /// The contacts that the program supplied.
    supplied: Vec<PinnedContact>,
    /// The last step's contacts, each with the history that it left and with its point.
    pub last: Vec<(RigidContact, DVec3)>,
    /// The same for contacts that the backend found with a [`BodyContactFinder`].
    pub found_by_backend: Vec<(RigidContact, DVec3)>,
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
}

impl BodyContacts {
    pub fn new(
        scene: &Scene,
        bodies: &[BodyProperties],
        units: &Units,
        params: &SolverParams,
        filter: CollisionFilter,
    ) -> Result<Self> {
        let surfaces = surface_table(scene, Sides::BodyAndWall, units)?;
        let (materials, mut collider) = (scene.materials().len(), OptionalCollider(None));
        if filter.has_pairs() {
            let (bodies, walls) = colliding_shapes(scene, bodies, &filter);
            let plain = Collider::new(&bodies, &walls, units, materials, &surfaces)?;
            collider.0 = Some(plain.with_params(params));
        }
        Ok(Self {
            filter,
            collider,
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

    /// Whether the next step needs a linkage of its own, if only to end the last one's contacts.
    pub fn are_due(&self) -> bool {
        self.collider.0.is_some() || !self.supplied.is_empty() || !self.last.is_empty()
    }

    /// The speed of the fastest point of any body that can collide and bounds the step.
    pub(super) fn top_speed(
        &self,
        states: &[RigidState],
        masses: &[Mass],
        params: &SolverParams,
    ) -> f64 {
        let rebounds = self.collider.0.iter().flat_map(Collider::rebounds);
        let bodies = states.iter().zip(masses).zip(rebounds).enumerate();
        let speeds = bodies.map(|(body, ((state, mass), rebound))| {
            f64::from(self.filter.can_collide(body)) * mass.pace_speed(state, params.gravity)
                + rebound
        });
        speeds.fold(0.0, f64::max)
    }

    /// See [`Collider::find`].
    pub(super) fn find(
        &mut self,
        states: &[RigidState],
        walls: &[Option<(Pose, f64)>],
        gravity: f64,
        step: f64,
    ) -> (Vec<RigidContact>, Vec<f64>) {
        let may_touch = |a, b| self.filter.may_touch(a, b);
        match &mut self.collider.0 {
            Some(collider) => collider.find(states, walls, gravity, step, &may_touch),
            None => (Vec::new(), vec![f64::INFINITY; states.len()]),
        }
    }

    /// Appends the supplied contacts whose two sides exist, and returns their numbers.
    pub(super) fn add_supplied(
        &self,
        states: &[RigidState],
        walls: &[Option<(Pose, f64)>],
        units: &Units,
        contacts: &mut Vec<RigidContact>,
    ) -> Vec<usize> {
        let mut numbers = Vec::new();
        for (number, pinned) in self.supplied.iter().enumerate() {
            if let Some(contact) = pinned.follow(states, walls, units) {
                contacts.push(contact);
                numbers.push(number);
            }
        }
        numbers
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

    /// Takes the histories that a step left, and adds the contacts' impulses to its `report`.
    pub fn record_step(
        &mut self,
        links: &StepLinks,
        histories: &[ContactHistory],
        units: &Units,
        report: &mut Report,
    ) {
        let found = links.points.len() - links.supplied.len();
        let (of_found, of_supplied) = histories.split_at(found.min(histories.len()));
        if let Some(collider) = &mut self.collider.0 {
            collider.remember(of_found);
        }
        for (&number, &history) in links.supplied.iter().zip(of_supplied) {
            self.supplied[number].contact.history = history;
        }
        let contacts = links.linkage.contacts.iter().zip(histories);
        let contacts = contacts.map(|(&contact, &history)| RigidContact { history, ..contact });
        self.last.clear();
        self.last.extend(contacts.zip(links.points.iter().copied()));
        add_impulses(&self.last, &links.torque_centers, units, report);
    }

    /// Drops the list of the last step's contacts, but not their histories.
    pub fn forget_last(&mut self) {
        (self.last, self.found_by_backend) = Default::default();
    }

    /// The contacts that carried load in the last step, in SI. `force` converts an impulse of it.
    pub fn loaded(&self, units: &Units, force: impl Fn(DVec3) -> DVec3) -> Vec<BodyContact> {
        let last = self.last.iter().chain(&self.found_by_backend);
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
    pub fn take_finder(&mut self, walls: &[WallState], units: Units) -> BodyContactFinder {
        BodyContactFinder {
            collider: std::mem::take(&mut self.collider),
            filter: self.filter.clone(),
            shapes: walls.iter().map(|w| w.compiled.frame.inverse()).collect(),
            units,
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

/// Adds the impulses of `contacts` to those on the bodies and walls in `report`.
fn add_impulses(
    contacts: &[(RigidContact, DVec3)],
    torque_centers: &[DVec3],
    units: &Units,
    report: &mut Report,
) {
    let (on_bodies, on_walls) = (&mut report.body_impulses, &mut report.wall_impulses);
    on_walls.resize(torque_centers.len().max(on_walls.len()), [DVec3::ZERO; 2]);
    for (contact, point) in contacts {
        let ([body, other], history) = (contact.bodies, contact.history);
        let add = |sum: &mut [DVec3; 2], lever: DVec3, side: f64| {
            let moment = lever.cross(history.impulse) + history.torque;
            let [linear, angular] = impulse_in_si([history.impulse, moment], units);
            *sum = [sum[0] + side * linear, sum[1] + side * angular];
        };
        add(&mut on_bodies[body as usize], contact.levers[0], 1.0);
        if other == NONE {
            let wall = contact.wall as usize;
            add(&mut on_walls[wall], point - torque_centers[wall], -1.0);
        } else {
            add(&mut on_bodies[other as usize], contact.levers[1], -1.0);
        }
    }
}

granum_base::carried!(BodyContacts {
    values: supplied, last, found_by_backend;
    parts: collider;
    rebuilt: filter, surfaces, materials;
});
