//! The bodies and joints of a run, as the host keeps them.
//!
//! [`Machinery`] is what a backend gets of them at the start. After that each [`BoundaryConditions`] brings
//! the motors and applied loads, and `pairs` the contacts that the host finds.

mod contact_finder;
mod couplings;
mod drives;
mod graph;
mod pairs;
mod readings;
mod rigid;
mod supplied;

use glam::DVec3;
use granum_base::{BodyId, Error, JointId, Result, Units};
use granum_model::setup::{
    BodyProperties, BodyShapes, CollisionFilter, Coordinate, NEVER, Scales, Timeline, check_load,
    check_motor, internal_load,
};
use granum_model::{Joint, JointState, Motor, Scene, require_load};

use super::escape::{Fall, is_floor};
use super::{BoundaryConditions, Freedom, HostState, Machinery, Mass, Surface};
use crate::machinery::RigidState;
use drives::Running;
use pairs::Pairs;

pub use contact_finder::BodyContactFinder;

pub(super) use pairs::{Linked, link};

#[derive(Clone, Debug)]
pub(super) struct Mechanics {
    rigids: Vec<BodyProperties>,
    pub parts: BodyShapes,
    /// Per body, the force and torque for the next boundary conditions, in SI.
    loads: Vec<[DVec3; 2]>,
    /// Those of the boundary conditions in force.
    acting: Vec<[DVec3; 2]>,
    joints: Vec<LiveJoint>,
    pub pairs: Pairs,
    /// The steps that the springs ask of a second.
    spring_rate: f64,
    /// The distance by which a joint must be apart to count as not holding, in internal units.
    parting: f64,
    fall: Fall,
    /// The tick of the first keyframe after the boundary conditions in force began.
    pub landing: u64,
}

/// A joint during a run.
#[derive(Clone, Debug)]
struct LiveJoint {
    joint: Joint,
    coordinate: Coordinate,
    motor: Option<Running>,
    state: JointState,
    /// The same for all joints that bodies connect.
    mechanism: u32,
}

impl Mechanics {
    pub fn new(scene: &Scene, scales: &Scales, parts: BodyShapes, filter: CollisionFilter) -> Self {
        let (rigids, units) = (&scales.machines.bodies, &scales.units);
        let joints = scene.joints().iter().zip(graph::mechanisms(scene));
        let joints = joints.map(|(joint, mechanism)| LiveJoint {
            joint: joint.clone(),
            coordinate: Coordinate::of(joint, rigids, units),
            motor: joint.motor().map(|motor| Running::new(motor.clone(), 0)),
            state: JointState::new(joint.start(), 0.0),
            mechanism,
        });
        let loads: Vec<_> = scene.bodies().iter().map(|b| [b.force, b.torque]).collect();
        // A machine need not be as tight as the powder in which it works.
        let radius = scales
            .mean_radius()
            .max(scales.machines.thickness / units.length);
        Self {
            rigids: rigids.clone(),
            parts,
            acting: loads.clone(),
            loads,
            joints: joints.collect(),
            pairs: Pairs::new(filter),
            spring_rate: scales.machines.spring_rate(scales.rest_step),
            parting: scene.solver().max_overlap() * radius,
            fall: Fall::new(scales),
            landing: NEVER,
        }
    }

    /// Whether the scene has bodies and never holds a grain.
    pub fn is_alone(&self) -> bool {
        !self.rigids.is_empty() && self.parts.is_empty()
    }

    /// Writes the motors and loads from now on into `boundaries`, and says whether they vary in it.
    pub fn set_boundaries(
        &mut self,
        boundaries: &mut BoundaryConditions,
        timeline: &Timeline,
        units: &Units,
    ) -> bool {
        let (mut step_rate, mut varies) = (self.spring_rate, false);
        self.landing = NEVER;
        boundaries.drives = vec![Default::default(); self.joints.len()];
        for (live, drive) in self.joints.iter().zip(&mut boundaries.drives) {
            let Some(motor) = &live.motor else { continue };
            let (stretch, end) = motor.stretch(timeline);
            *drive = stretch.drive(&live.coordinate, units);
            varies |= drive.slope != 0.0 || drive.amplitude != 0.0;
            step_rate = step_rate.max(stretch.pace(&live.coordinate).step_rate);
            self.landing = self.landing.min(end);
        }
        boundaries.step_rate = boundaries.step_rate.max(step_rate * units.time);
        self.acting.clone_from(&self.loads);
        boundaries.loads = self
            .loads
            .iter()
            .map(|&load| internal_load(load, units))
            .collect();
        varies
    }
}

impl HostState {
    /// The bodies and joints as they start. It readies the search for their contacts.
    pub(super) fn first_machinery(
        &mut self,
        scene: &Scene,
        surfaces: &[Surface],
    ) -> Result<Machinery> {
        let pits = self.pits(scene);
        let Mechanics {
            rigids,
            pairs,
            parts,
            ..
        } = &mut self.mechanics;
        let units = &self.units;
        pairs.prepare(scene, rigids, units, &self.params, surfaces)?;
        let bodies = scene.bodies().iter().zip(&*rigids);
        let states: Vec<_> = bodies
            .map(|(body, rigid)| RigidState::at_start(rigid, body, units))
            .collect();
        let masses = rigids.iter().enumerate().map(|(body, rigid)| {
            let can_touch = parts.meets_grains(body) || pairs.filter.can_collide(body);
            Mass {
                pit: pits[body],
                ..Mass::of(rigid, units, can_touch)
            }
        });
        let (masses, parts) = (masses.collect(), parts.for_backend());
        pairs.masses.clone_from(&masses);
        let couplings = couplings::convert(scene, &self.mechanics.joints, &states, units);
        self.mechanics.pairs.couplings.clone_from(&couplings);
        Ok(Machinery {
            linkage: self.find_links(&states).linkage,
            masses,
            states,
            couplings,
            parts,
        })
    }

    /// Per body, see [`Mass::pit`].
    fn pits(&self, scene: &Scene) -> Vec<Option<f64>> {
        let (mechanics, bodies) = (&self.mechanics, scene.bodies().len());
        let (down, gravity) = self.params.gravity.normalize_and_length();
        if bodies == 0 || gravity == 0.0 {
            return vec![None; bodies];
        }
        let depth = (mechanics.fall).depth(scene, &self.surroundings.tracks, down);
        let pit = |body| {
            let mut walls = scene.walls().iter().zip(bodies..);
            let is_caught = walls.any(|(wall, number)| {
                is_floor(wall, down) && mechanics.pairs.filter.may_touch(body, number)
            });
            depth.filter(|_| !is_caught).map(|depth| depth * gravity)
        };
        (0..bodies).map(pit).collect()
    }

    pub(crate) fn set_motor(&mut self, joint: JointId, motor: Option<Motor>) -> Result<()> {
        let live = joint.among(&self.mechanics.joints)?;
        if let Some(motor) = &motor {
            live.joint.require_coordinate("a motor")?;
            if couplings::freedom(&live.joint) == Freedom::Rod {
                return Err(Error::input(
                    format!(
                        "the joint {:?} is a rod of fixed length, which takes no motor",
                        live.joint.name()
                    ),
                    "start it with a motor; one that holds its length acts as a rod",
                ));
            }
            motor.validate()?;
            let (step, radius) = (self.params.longest_step(), self.params.radius);
            check_motor(
                &live.joint,
                motor,
                &live.coordinate,
                &self.units,
                step,
                radius,
            )?;
        }
        let now = self.ticks();
        self.mechanics.joints[joint.index()].motor = motor.map(|motor| Running::new(motor, now));
        self.agenda.restate_soon();
        Ok(())
    }

    pub(crate) fn set_body_load(
        &mut self,
        body: BodyId,
        force: DVec3,
        torque: DVec3,
    ) -> Result<()> {
        body.among(&self.mechanics.loads)?;
        require_load(force, torque)?;
        check_load(&format!("body {}", body.0), [force, torque], &self.units)?;
        self.mechanics.loads[body.index()] = [force, torque];
        self.agenda.restate_soon();
        Ok(())
    }
}

granum_base::carried!(LiveJoint {
    values: motor, state;
    rebuilt: joint, coordinate, mechanism;
});
granum_base::carried!(Mechanics {
    values: landing;
    lists: loads, acting;
    parts: joints, pairs;
    rebuilt: rigids, parts, spring_rate, parting, fall;
});

impl Mechanics {
    /// Whether what a checkpoint restored could hold at the tick `now`, among this many walls.
    pub fn is_sound(&self, now: u64, walls: usize) -> bool {
        let mut motors = self.joints.iter().filter_map(|live| live.motor.as_ref());
        let mut pinned = self.pairs.supplied.iter().map(|pinned| pinned.contact);
        let is_body = |body: u32| (body as usize) < self.rigids.len();
        motors.all(|running| running.since <= now && running.motor.validate().is_ok())
            && pinned.all(|contact| match contact.bodies {
                [body, granum_base::NONE] => is_body(body) && (contact.wall as usize) < walls,
                [body, other] => is_body(body) && is_body(other) && body != other,
            })
    }
}
