//! The joints of a run: their form for a backend, their motors, and what each step did to them.

use std::collections::BTreeSet;
use std::f64::consts::FRAC_PI_2;

use glam::DQuat;
use granum_base::{BodyId, Error, JointId, NONE, POSITION_RANGE, Result, Units};
use granum_geometry::{Pose, turn_z_to};
use granum_model::setup::{Coordinate, NEVER, Scales, Timeline, check_motor};
use granum_model::{Conflict, Joint, JointKind, JointState, Motor, Report, Scene};

use super::graph::{loops, mechanisms};
use super::motor::ActiveMotor;
use crate::data::{BoundaryConditions, Coupling, Freedom, JointRecord, RigidState, impulse_in_si};
use crate::params::SolverParams;

/// The angle by which a joint must be apart to count as not holding, in rad.
const PARTING_ANGLE: f64 = 0.01;
/// A motor counts as not holding if it slips by this share of the parting distance or angle in the
/// step of a bed at rest.
const SLIP_SHARE: f64 = 0.1;

#[derive(Clone, Debug)]
pub(crate) struct Joints {
    /// By id.
    list: Vec<LiveJoint>,
    /// The same as a backend holds them.
    pub couplings: Vec<Coupling>,
    /// The steps that the springs need in a second.
    spring_rate: f64,
    /// The distance by which a joint must be apart to count as not holding, in internal units.
    parting: f64,
}

/// A joint during a run.
#[derive(Clone, Debug)]
struct LiveJoint {
    joint: Joint,
    coordinate: Coordinate,
    motor: Option<ActiveMotor>,
    state: JointState,
    /// The same number for all joints that bodies connect.
    mechanism: u32,
}

impl Joints {
    /// `states` are those of the bodies at the start.
    pub fn new(scene: &Scene, scales: &Scales, states: &[RigidState]) -> Self {
        let (bodies, units) = (&scales.machines.bodies, &scales.units);
        let list = scene.joints().iter().zip(mechanisms(scene));
        let list = list.map(|(joint, mechanism)| LiveJoint {
            joint: joint.clone(),
            coordinate: Coordinate::of(joint, bodies, units),
            motor: (joint.motor().cloned()).map(|motor| ActiveMotor { motor, since: 0 }),
            state: JointState::new(joint.start(), 0.0),
            mechanism,
        });
        let list: Vec<_> = list.collect();
        // A machine need not be as tight as the powder in which it works.
        let radius = (scales.mean_radius()).max(scales.machines.thickness / units.length);
        Self {
            couplings: couplings(&list, states, units),
            list,
            spring_rate: scales.machines.spring_rate(scales.rest_step),
            parting: scene.solver().max_overlap() * radius,
        }
    }

    pub fn state(&self, joint: JointId) -> Result<JointState> {
        let live = joint.among(&self.list)?;
        live.joint.require_coordinate("a position and speed")?;
        Ok(live.state)
    }

    /// Replaces a joint's motor, whose times then count from the tick `since`.
    pub fn set_motor(
        &mut self,
        id: JointId,
        motor: Option<Motor>,
        since: u64,
        units: &Units,
        params: &SolverParams,
    ) -> Result<()> {
        let live @ LiveJoint { joint, .. } = id.among(&self.list)?;
        if let Some(motor) = &motor {
            joint.require_coordinate("a motor")?;
            if freedom(joint) == Freedom::Rod {
                let name = joint.name();
                return Err(Error::input(
                    format!("the joint {name:?} is a rod of fixed length, which takes no motor"),
                    "start it with a motor; one that holds its length acts as a rod",
                ));
            }
            motor.validate()?;
            let (step, radius) = (params.longest_step(), params.radius);
            check_motor(joint, motor, &live.coordinate, units, step, radius)?;
        }
        self.list[id.index()].motor = motor.map(|motor| ActiveMotor { motor, since });
        Ok(())
    }

    /// Writes the motors from now on into `boundaries`, and returns the tick of their next keyframe.
    pub fn set_drives(
        &self,
        boundaries: &mut BoundaryConditions,
        timeline: &Timeline,
        units: &Units,
    ) -> u64 {
        let (mut step_rate, mut next_keyframe) = (self.spring_rate, NEVER);
        boundaries.drives = vec![Default::default(); self.list.len()];
        for (live, drive) in self.list.iter().zip(&mut boundaries.drives) {
            let Some(motor) = &live.motor else { continue };
            let (segment, end) = motor.segment(timeline);
            *drive = segment.drive(&live.coordinate, units);
            boundaries.is_driven |= drive.follows_target() && drive.max_effort.is_infinite();
            step_rate = step_rate.max(segment.pace(&live.coordinate).step_rate);
            next_keyframe = next_keyframe.min(end);
        }
        boundaries.step_rate = boundaries.step_rate.max(step_rate * units.time);
        next_keyframe
    }

    /// Takes the joints' coordinates after a step, and adds their loads and errors to its `report`.
    pub fn record_step(
        &mut self,
        records: &[JointRecord],
        rest_step: f64,
        units: &Units,
        report: &mut Report,
    ) {
        for (live, joint) in self.list.iter_mut().zip(records) {
            let Coordinate { unit, effort, .. } = live.coordinate;
            let before = live.state.speed;
            live.state = JointState::new(joint.position * unit, joint.speed * unit / units.time);
            // The impulse changes the speed from the last step's to this one's.
            report.work[1]
                .push(joint.effort * effort * units.time * before.midpoint(live.state.speed));
            (report.joint_impulses).push(impulse_in_si(joint.impulse, units));
            (report.motor_impulses).push(joint.effort * effort * units.time);
            report.peak_joint_error = report.peak_joint_error.max(joint.error[0] * units.length);
        }
        report.conflict = self.conflict(records, rest_step);
    }

    /// The joints that did not hold in a step, and the unlimited motors of their mechanisms.
    fn conflict(&self, records: &[JointRecord], rest_step: f64) -> Conflict {
        let fails = |(live, record): &(&LiveJoint, &JointRecord)| {
            let parting = match live.coordinate.is_angle {
                true => PARTING_ANGLE,
                false => self.parting,
            };
            record.error[0] > self.parting
                || record.error[1] > PARTING_ANGLE
                || record.slip.abs() * rest_step > SLIP_SHARE * parting
        };
        let failing = self.list.iter().zip(records).filter(fails);
        let failing: Vec<_> = failing.map(|(live, _)| live).collect();
        if failing.is_empty() {
            return Conflict::default();
        }
        let mechanisms: BTreeSet<u32> = failing.iter().map(|live| live.mechanism).collect();
        let forcing = self.list.iter().filter(|live| {
            mechanisms.contains(&live.mechanism)
                && (live.motor.as_ref()).is_some_and(|active| active.motor.is_unyielding())
        });
        let name = |live: &LiveJoint| live.joint.name().to_owned();
        Conflict {
            steps: 1,
            motors: forcing.map(name).collect(),
            joints: failing.into_iter().map(name).collect(),
        }
    }

    /// Whether the motors that a checkpoint restored could be running at the tick `now`.
    pub fn is_sound(&self, now: u64) -> bool {
        let mut motors = self.list.iter().filter_map(|live| live.motor.as_ref());
        motors.all(|active| active.since <= now && active.motor.validate().is_ok())
    }
}

fn freedom(joint: &Joint) -> Freedom {
    let is_plain = joint.limits.is_none() && joint.motor().is_none() && joint.spring.is_none();
    match joint.kind {
        JointKind::Ball => Freedom::Ball,
        JointKind::Revolute => Freedom::Revolute,
        JointKind::Prismatic => Freedom::Prismatic,
        JointKind::Fixed => Freedom::Fixed,
        JointKind::Distance if is_plain => Freedom::Rod,
        JointKind::Distance | JointKind::Spring => Freedom::Tether,
    }
}

/// The joints as a backend holds them, for bodies that start in these `states`.
fn couplings(joints: &[LiveJoint], states: &[RigidState], units: &Units) -> Vec<Coupling> {
    let world = states.len();
    let nodes = |live: &LiveJoint| {
        let (body, other) = live.joint.bodies();
        [body.index(), other.map_or(world, BodyId::index)]
    };
    let binding = (joints.iter()).filter(|live| freedom(&live.joint) != Freedom::Tether);
    let loops = loops(world + 1, binding.map(nodes));
    let coupling = |live: &LiveJoint| {
        let (joint, coordinate, ends) = (&live.joint, &live.coordinate, nodes(live));
        let poses = ends.map(|node| states.get(node).map_or(Pose::default(), RigidState::pose));
        let x_to_axis = turn_z_to(joint.axis.normalize()) * DQuat::from_rotation_y(-FRAC_PI_2);
        let internal =
            |value: f64| (value / coordinate.unit).clamp(-POSITION_RANGE, POSITION_RANGE);
        let [stiffness, damping] = coordinate.spring(joint, units);
        let limits = joint.limits.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        let rest = joint.spring.and_then(|spring| spring.rest);
        Coupling {
            freedom: freedom(joint),
            bodies: ends.map(|node| if node == world { NONE } else { node as u32 }),
            anchors: [0, 1].map(|end| poses[end].local(units.point(joint.points[end]))),
            frames: poses.map(|pose| pose.rotation.inverse() * x_to_axis),
            limits: limits.map(internal),
            stiffness,
            damping,
            rest: internal(rest.unwrap_or(joint.start())),
            in_loop: loops[ends[0]] == loops[ends[1]],
        }
    };
    joints.iter().map(coupling).collect()
}

granum_base::carried!(LiveJoint {
    values: motor, state;
    rebuilt: joint, coordinate, mechanism;
});
granum_base::carried!(Joints {
    parts: list;
    rebuilt: couplings, spring_rate, parting;
});
