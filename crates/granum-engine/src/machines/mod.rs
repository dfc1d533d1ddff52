//! The bodies and joints of a run, and the contacts of bodies, as the host keeps them.
//!
//! A backend gets a [`Machinery`](crate::Machinery) at the start. After that the boundary conditions bring the
//! motors and applied loads, and a [`Linkage`](crate::Linkage) brings each step's contacts.

mod bodies;
mod collision;
mod contact_finder;
mod contacts;
mod graph;
mod joints;
mod motor;
mod pinned;
mod tiling;

use glam::DVec3;
use granum_base::{Result, Units};
use granum_model::Scene;
use granum_model::setup::{BodyShapes, CollisionFilter, NEVER, Scales, Timeline, WallState};

use crate::data::{Linkage, RigidContact, RigidState};
use crate::params::{MAX_TRAVEL, SolverParams};
use contacts::BodyContacts;
use joints::Joints;

pub(crate) use bodies::Bodies;
pub use collision::{CachedContact, OwnerMotion, Reach, ShapeList, ShapeLister, Size};
pub use contact_finder::BodyContactFinder;
pub use contacts::FoundContacts;
pub(crate) use contacts::StepLinks;
pub(crate) use pinned::PinnedContact;

#[derive(Clone, Debug)]
pub(crate) struct Machines {
    /// The tick of the motors' first keyframe after the boundary conditions in force began.
    pub next_keyframe: u64,
    pub bodies: Bodies,
    pub joints: Joints,
    pub contacts: BodyContacts,
}

impl Machines {
    pub fn new(
        scene: &Scene,
        scales: &Scales,
        params: &SolverParams,
        walls: &[WallState],
        shapes: BodyShapes,
        filter: CollisionFilter,
    ) -> Result<Self> {
        let bodies = Bodies::new(scene, scales, params, walls, shapes, &filter);
        Ok(Self {
            next_keyframe: NEVER,
            joints: Joints::new(scene, scales, &bodies.initial_states(scene, &scales.units)),
            contacts: BodyContacts::new(scene, scales, params, walls, filter)?,
            bodies,
        })
    }

    /// The joints and contacts of the next step, for bodies in these `states`.
    pub fn find_links(
        &mut self,
        states: &[RigidState],
        walls: &[WallState],
        timeline: &Timeline,
        units: &Units,
        params: &SolverParams,
    ) -> StepLinks {
        let speed = (self.contacts).top_speed(states, &self.bodies.masses, params.gravity);
        let (step, gravity) = (expected_step(speed, params), params.gravity.length());
        let presence = |wall: &WallState| {
            let (pose, own) = wall.presence(timeline, units)?;
            // A piston also gains speed from its force, from gravity, and if a body strikes it.
            let as_piston = wall.path.motion.piston.map_or(0.0, |_| {
                let driven = wall.piston_acceleration(DVec3::ZERO) * units.time / units.speed();
                wall.piston[1].abs() + step * (driven + gravity) + speed
            });
            Some((pose, own + as_piston))
        };
        let poses: Vec<_> = walls.iter().map(presence).collect();
        let (mut contacts, leeways) = self.contacts.finder.find(states, &poses, gravity, step);
        let mut supplied = Vec::new();
        for (number, pinned) in self.contacts.supplied.iter().enumerate() {
            if let Some(contact) = pinned.follow(states, &poses, units) {
                contacts.push(contact);
                supplied.push(number);
            }
        }
        let point = |c: &RigidContact| states[c.bodies[0] as usize].position + c.levers[0];
        let torque_center = |wall: &WallState| units.point(wall.torque_center(timeline, units));
        StepLinks {
            points: contacts.iter().map(point).collect(),
            linkage: Linkage::new(states.len(), &self.joints.couplings, contacts, leeways),
            supplied,
            torque_centers: walls.iter().map(torque_center).collect(),
            belts: walls
                .iter()
                .map(|wall| wall.belt(timeline, units))
                .collect(),
        }
    }

    /// Whether what a checkpoint restored could hold at the tick `now`, among this many walls.
    pub fn is_sound(&self, now: u64, walls: usize) -> bool {
        self.joints.is_sound(now) && self.contacts.is_sound(self.bodies.properties.len(), walls)
    }
}

/// The longest that a backend will make the next step, with bodies of up to this `speed`. Without
/// gravity that is far below the longest step of the run, in which every body could reach every other.
fn expected_step(speed: f64, params: &SolverParams) -> f64 {
    match params.fixed_step {
        true => params.longest_step(),
        false => (MAX_TRAVEL * params.radius / speed).min(params.longest_step()),
    }
}

granum_base::carried!(Machines {
    values: next_keyframe;
    parts: bodies, joints, contacts;
    rebuilt: ;
});
