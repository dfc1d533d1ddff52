//! The bodies and joints of a run, and the contacts of bodies, as the host keeps them.
//!
//! A backend gets a [`Machinery`] at the start. After that the [`BoundaryConditions`] bring the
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

use granum_base::{Result, Units};
use granum_model::Scene;
use granum_model::setup::{BodyShapes, CollisionFilter, NEVER, Scales, Timeline, WallState};

use crate::data::{BoundaryConditions, Linkage, Machinery, RigidContact, RigidState};
use crate::params::{MAX_TRAVEL, SolverParams};
use contacts::BodyContacts;
use joints::Joints;

pub(crate) use bodies::Bodies;
pub use contact_finder::BodyContactFinder;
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
            contacts: BodyContacts::new(scene, &bodies.properties, &scales.units, params, filter)?,
            bodies,
        })
    }

    /// What a backend starts from. It finds the contacts of the first step.
    pub fn compile(
        &mut self,
        scene: &Scene,
        walls: &[WallState],
        timeline: &Timeline,
        units: &Units,
        params: &SolverParams,
    ) -> Machinery {
        let states = self.bodies.initial_states(scene, units);
        Machinery {
            linkage: self
                .find_links(&states, walls, timeline, units, params)
                .linkage,
            masses: self.bodies.masses.clone(),
            states,
            couplings: self.joints.couplings.clone(),
            parts: self.bodies.shapes.for_backend(),
        }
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
        let speed = self.contacts.top_speed(states, &self.bodies.masses, params);
        let step = expected_step(speed, params);
        let presence = |wall: &WallState| {
            let (pose, own) = wall.presence(timeline, units)?;
            Some((pose, own + piston_speed(wall, speed, step, units, params)))
        };
        let poses: Vec<_> = walls.iter().map(presence).collect();
        let (mut contacts, leeways) =
            self.contacts
                .find(states, &poses, params.gravity.length(), step);
        let supplied = self
            .contacts
            .add_supplied(states, &poses, units, &mut contacts);
        let point = |contact: &RigidContact| {
            states[contact.bodies[0] as usize].position + contact.levers[0]
        };
        let torque_center = |wall: &WallState| units.point(wall.torque_center(timeline, units));
        StepLinks {
            points: contacts.iter().map(point).collect(),
            linkage: Linkage::new(states.len(), &self.joints.couplings, contacts, leeways),
            supplied,
            torque_centers: walls.iter().map(torque_center).collect(),
        }
    }

    /// Writes the motors and applied loads from now on into `boundaries`.
    pub fn begin_boundaries(
        &mut self,
        boundaries: &mut BoundaryConditions,
        timeline: &Timeline,
        units: &Units,
    ) {
        self.next_keyframe = self.joints.set_drives(boundaries, timeline, units);
        boundaries.loads = self.bodies.apply_loads(units);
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

/// The speed that a piston may reach in the `step`, if a body strikes it at `body_speed`. It is 0 for
/// another wall.
fn piston_speed(
    wall: &WallState,
    body_speed: f64,
    step: f64,
    units: &Units,
    params: &SolverParams,
) -> f64 {
    wall.path.motion.piston.map_or(0.0, |(force, mass)| {
        let driven = force.length() / mass * units.time / units.speed();
        wall.piston[1].abs() + step * (driven + params.gravity.length()) + body_speed
    })
}

granum_base::carried!(Machines {
    values: next_keyframe;
    parts: bodies, joints, contacts;
    rebuilt: ;
});
