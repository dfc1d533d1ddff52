//! From a scene's joints to a backend's.

use std::f64::consts::FRAC_PI_2;

use glam::DQuat;
use granum_base::{BodyId, NONE, POSITION_RANGE, Units};
use granum_geometry::{Pose, turn_z_to};
use granum_model::{Joint, JointKind, Scene};

use super::{LiveJoint, graph};
use crate::{Coupling, Freedom, RigidState};

pub(super) fn freedom(joint: &Joint) -> Freedom {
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
