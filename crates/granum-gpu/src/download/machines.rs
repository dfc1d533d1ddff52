//! Fetches the bodies, and what their contacts and joints keep from step to step.

use glam::{DMat3, DQuat, Mat3, Quat, Vec3};
use granum_base::Result;
use granum_engine::{
    CachedContact, ContactHistory, FoundContacts, JointMemory, OwnerMotion, RigidState,
};
use granum_geometry::Pose;
use granum_geometry::narrow_phase::ContactPoint;

use crate::device::decode;
use crate::protocol::Array;
use crate::protocol::structs::{
    Body, BodyImpulse, BodyMemory, Joint, JointImpulse, Placement, ShapePair, xyz,
};
use crate::state::{Buffers, DeviceState};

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
    let histories = impulses
        .iter()
        .map(|own| history_of(own.current, own.rebound, own.torque));
    Ok(histories.collect())
}

/// The bodies and walls as one of the two arrays of `placements` has them, and the listed pairs of
/// their shapes, in one readback. There are no owners before the device has placed any there.
pub fn owners_and_pairs(
    state: &DeviceState,
    placements: Array,
) -> Result<(Vec<OwnerMotion>, Vec<ShapePair>)> {
    let (buffers, uniforms) = (&state.buffers, &state.uniforms);
    let owners = u64::from(uniforms.bodies + uniforms.walls);
    let mut spans = buffers.spans(placements, &(0..owners));
    spans.extend(buffers.spans(Array::ShapePair, &(0..uniforms.shape_pairs.into())));
    let bytes = buffers.device.download(&spans)?;
    let (owners, pairs) = bytes.split_at((owners * placements.stride()) as usize);
    let owners = decode(owners).take_while(|own: &Placement| own.axes[0] != [0.0; 4]);
    let owners = owners.map(|own| {
        let [x, y, z] = own.axes.map(xyz);
        let rotation = DQuat::from_mat3(&DMat3::from_cols(x, y, z)).normalize();
        OwnerMotion {
            pose: Pose::new(own.anchor.as_dvec3() + own.offset.as_dvec3(), rotation),
            leeway: own.leeway.into(),
            travel: own.travel.as_dvec3(),
        }
    });
    Ok((owners.collect(), decode(pairs).collect()))
}

/// None unless the device has found the contacts of the last step.
pub fn found_contacts(state: &DeviceState) -> Result<Option<FoundContacts>> {
    if state.uniforms.finds_body_contacts == 0 {
        return Ok(None);
    }
    let (owners, mut pairs) = owners_and_pairs(state, Array::LastPlacement)?;
    pairs.sort_unstable_by_key(|pair| [pair.first, pair.second]);
    let count = pairs.iter().map(|pair| pair.memories[1]).max().unwrap_or(0);
    let stored: Vec<BodyMemory> = state.buffers.download_first(Array::BodyMemory, count)?;
    let memories = pairs.iter().flat_map(|pair| {
        let own = stored.get(pair.memories[0] as usize..pair.memories[1] as usize);
        own.into_iter().flatten().map(|memory| CachedContact {
            parts: [pair.first, pair.second],
            spot: ContactPoint {
                point: memory.point.as_dvec3(),
                normal: memory.normal.as_dvec3(),
                gap: memory.gap.into(),
            },
            history: history_of(memory.impulse, memory.rebound, Vec3::ZERO),
        })
    });
    Ok((!owners.is_empty()).then(|| FoundContacts {
        memories: memories.collect(),
        poses: owners.iter().map(|owner| owner.pose).collect(),
    }))
}

fn history_of(impulse: Vec3, rebound: f32, torque: Vec3) -> ContactHistory {
    ContactHistory {
        impulse: impulse.as_dvec3(),
        rebound: (rebound >= 0.0).then_some(rebound.into()),
        torque: torque.as_dvec3(),
    }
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
