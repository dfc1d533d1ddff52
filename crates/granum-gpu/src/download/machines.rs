//! Fetches the bodies, and what their contacts and joints keep from step to step.

use glam::{Mat3, Quat, Vec3};
use granum_base::Result;
use granum_engine::{ContactHistory, JointMemory, RigidState};

use crate::protocol::Array;
use crate::protocol::structs::{Body, BodyImpulse, Joint, JointImpulse, xyz};
use crate::state::Buffers;

pub fn bodies(buffers: &Buffers, count: u32) -> Result<Vec<RigidState>> {
    let bodies: Vec<Body> = buffers.download_first(Array::Body, count)?;
    let states = bodies.iter().map(|body| RigidState {
        position: body.anchor.as_dvec3() + body.offset.as_dvec3(),
        orientation: Quat::from_array(body.orientation).as_dquat().normalize(),
        velocity: body.velocity.as_dvec3(),
        spin: body.spin.as_dvec3(),
        lag: body.lag.into(),
    });
    Ok(states.collect())
}

pub fn contact_histories(buffers: &Buffers, count: u32) -> Result<Vec<ContactHistory>> {
    let impulses: Vec<BodyImpulse> = buffers.download_first(Array::BodyImpulse, count)?;
    let histories = impulses.iter().map(|impulse| ContactHistory {
        impulse: impulse.current.as_dvec3(),
        rebound: (impulse.rebound >= 0.0).then_some(impulse.rebound.into()),
        torque: impulse.torque.as_dvec3(),
    });
    Ok(histories.collect())
}

pub fn joint_memories(buffers: &Buffers, count: u32) -> Result<Vec<JointMemory>> {
    let joints: Vec<Joint> = buffers.download_first(Array::Joint, count)?;
    let impulses: Vec<JointImpulse> = buffers.download_first(Array::JointImpulse, count)?;
    let memories = joints.iter().zip(impulses).map(|(joint, impulse)| {
        let [x, y, z] = joint.axes.map(|axis| Vec3::from_slice(&axis));
        let in_axes = |v: [f32; 4]| Mat3::from_cols(x, y, z).transpose() * Vec3::from_slice(&v);
        JointMemory {
            impulse: [impulse.current.linear, impulse.current.angular]
                .map(|vector| in_axes(vector).as_dvec3()),
            actuation: xyz(impulse.actuation),
            coordinate: joint.coordinate.into(),
        }
    });
    Ok(memories.collect())
}
