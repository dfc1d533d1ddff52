//! From a scene's joints to a backend's, and the units of their coordinates.

use std::f64::consts::FRAC_PI_2;

use glam::DQuat;

use super::{LiveJoint, Rigid, graph};
use crate::engine::form::turn_z_to;
use crate::engine::{Coupling, Freedom, NONE, POSITION_RANGE, RigidState, Units};
use crate::joint::Kind;
use crate::{BodyId, Joint, Pose, Scene};

/// What a joint's coordinate measures.
#[derive(Clone, Copy, Debug)]
pub(super) struct Coordinate {
    pub is_angle: bool,
    /// Its internal unit, in rad or m.
    pub unit: f64,
    /// The internal unit of effort along it, in N m or N.
    pub effort: f64,
    /// About how far the lighter body's points move for a unit of it, in m.
    pub lever: f64,
}

impl Coordinate {
    pub fn of(joint: &Joint, rigids: &[Rigid], units: &Units) -> Self {
        let is_angle = joint.kind == Kind::Revolute;
        let unit = if is_angle { 1.0 } else { units.length };
        let light = lighter(joint, rigids);
        let arm = (light.start.position - joint.points[0]).cross(joint.axis.normalize());
        Self {
            is_angle,
            unit,
            effort: units.energy() / unit,
            lever: if is_angle {
                arm.length() + light.reach.max(light.thickness)
            } else {
                1.0
            },
        }
    }

    /// A joint's stiffness and damping, in internal units.
    pub fn spring(&self, joint: &Joint, units: &Units) -> [f64; 2] {
        let given = joint
            .spring
            .map_or([0.0; 2], |s| [s.stiffness, s.damping / units.time]);
        given.map(|value| value * self.unit / self.effort)
    }
}

fn lighter<'a>(joint: &Joint, rigids: &'a [Rigid]) -> &'a Rigid {
    let (body, other) = joint.bodies();
    let [first, second] = [body, other.unwrap_or(body)].map(|id| &rigids[id.index()]);
    if second.mass < first.mass {
        second
    } else {
        first
    }
}

pub(super) fn freedom(joint: &Joint) -> Freedom {
    let is_plain = joint.limits.is_none() && joint.motor().is_none() && joint.spring.is_none();
    match joint.kind {
        Kind::Ball => Freedom::Ball,
        Kind::Revolute => Freedom::Revolute,
        Kind::Prismatic => Freedom::Prismatic,
        Kind::Fixed => Freedom::Fixed,
        Kind::Distance if is_plain => Freedom::Rod,
        Kind::Distance | Kind::Spring => Freedom::Tether,
    }
}

/// `states` are those of the start.
pub(super) fn convert(
    scene: &Scene,
    joints: &[LiveJoint],
    states: &[RigidState],
    units: &Units,
) -> Vec<Coupling> {
    let world = states.len();
    let nodes = |joint: &Joint| {
        let (body, other) = joint.bodies();
        [body.index(), other.map_or(world, BodyId::index)]
    };
    let binding = scene
        .joints()
        .iter()
        .filter(|joint| freedom(joint) != Freedom::Tether);
    let loops = graph::loops(world + 1, binding.map(nodes));
    let coupling = |LiveJoint {
                        joint, coordinate, ..
                    }: &LiveJoint| {
        let ends = nodes(joint);
        let poses = ends.map(|node| states.get(node).map_or(Pose::default(), RigidState::pose));
        let x_to_axis = turn_z_to(joint.axis.normalize()) * DQuat::from_rotation_y(-FRAC_PI_2);
        let internal =
            |value: f64| (value / coordinate.unit).clamp(-POSITION_RANGE, POSITION_RANGE);
        let [stiffness, damping] = coordinate.spring(joint, units);
        Coupling {
            freedom: freedom(joint),
            bodies: ends.map(|node| if node == world { NONE } else { node as u32 }),
            anchors: [0, 1].map(|end| poses[end].local(units.point(joint.points[end]))),
            frames: poses.map(|pose| pose.rotation.inverse() * x_to_axis),
            limits: joint
                .limits
                .unwrap_or([f64::NEG_INFINITY, f64::INFINITY])
                .map(internal),
            stiffness,
            damping,
            rest: internal(
                joint
                    .spring
                    .and_then(|spring| spring.rest)
                    .unwrap_or(joint.start()),
            ),
            in_loop: loops[ends[0]] == loops[ends[1]],
        }
    };
    joints.iter().map(coupling).collect()
}
