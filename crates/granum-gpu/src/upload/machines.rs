//! Puts bodies, links and the templates of clumps on the device.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::DVec3;
use granum_base::{NONE, Result};
use granum_engine as engine;
use granum_engine::params::{MAX_MEMBERS, NOT_LANDED};
use granum_engine::{
    ContactHistory, JointMemory, Linkage, Machinery, Mass, RigidState, SolverParams,
};
use granum_geometry::Geometry;

use super::shapes::StoredGeometry;
use crate::protocol::structs::{
    Body, BodyContact, BodyCopies, BodyImpulse, ClumpMember, Coupling, Drive, Joint, JointImpulse,
    Link, LinkTile, Part, StepControl, split, vec4,
};
use crate::protocol::{Array, Capacity, SmallBuffer, UNBOUNDED, models};
use crate::state::{Buffers, DeviceState};

/// The parts, and each geometry among them once, in the order of its nodes.
pub fn reserve_parts<'a>(
    machinery: &'a Machinery,
    capacity: &mut Capacity,
) -> (Vec<Part>, Vec<&'a Geometry>) {
    let (mut known, mut geometries) = (HashMap::new(), Vec::new());
    let parts = machinery.parts.iter().map(|part| {
        let stored = known.entry(Arc::as_ptr(&part.geometry)).or_insert_with(|| {
            geometries.push(&*part.geometry);
            StoredGeometry::reserve(&part.geometry, capacity)
        });
        Part {
            origin: part.origin.as_vec3(),
            body: part.body,
            rotation: part.rotation.as_quat().to_array(),
            shape: stored.shape as u32,
            first_node: stored.nodes.start,
            nodes: stored.nodes.len() as u32,
            rounding: stored.rounding,
            material: part.material,
            reach: part.reach as f32,
            spare: [0; 2],
        }
    });
    (parts.collect(), geometries)
}

pub fn load_machinery(
    state: &mut DeviceState,
    machinery: &Machinery,
    params: &SolverParams,
) -> Result<()> {
    let (buffers, couplings) = (&state.buffers, machinery.couplings.iter());
    let bodies = machinery.masses.iter().zip(&machinery.states);
    // Their speed bounds the first step.
    let speeds = (bodies.clone()).map(|(mass, state)| mass.pace_speed(state, params.gravity));
    let control = StepControl {
        pace_speed: speeds.fold(0.0, f64::max) as f32,
        ..StepControl::zeroed()
    };
    buffers.write_small(SmallBuffer::Control, &[control]);
    buffers.fill(Array::Body, bodies.map(Body::from))?;
    buffers.fill(Array::Coupling, couplings.map(Coupling::from))?;
    link(state, &machinery.linkage)
}

pub fn load_members(buffers: &Buffers, templates: &[granum_model::Template]) -> Result<()> {
    for (template, number) in templates.iter().zip(0..) {
        let members = template.members.iter().map(|member| ClumpMember {
            center: member.center.as_vec3(),
            radius: member.radius as f32,
            mass_share: member.mass_share as f32,
            ..ClumpMember::zeroed()
        });
        buffers.upload(Array::Member, number * u64::from(MAX_MEMBERS), members)?;
    }
    Ok(())
}

/// Gives the device the contacts that the host has found for the bodies, and the tiles of all links.
pub fn link(state: &mut DeviceState, linkage: &Linkage) -> Result<()> {
    let contacts = &linkage.contacts;
    state.grow(|capacity, _| make_room(&mut capacity.body_contacts, contacts.len()))?;
    (
        state.uniforms.finds_body_contacts,
        state.uniforms.body_contacts,
    ) = (0, contacts.len() as u32);
    let (buffers, histories) = (
        &state.buffers,
        contacts.iter().map(|contact| contact.history),
    );
    buffers.fill(Array::BodyContact, contacts.iter().map(BodyContact::from))?;
    buffers.fill(Array::BodyImpulse, histories.map(BodyImpulse::from))?;
    set_link_order(state, linkage, |item| [item, item + 1])
}

/// Growing means binding all arrays again, and the links may change in every step.
fn make_room(capacity: &mut u32, needed: usize) {
    if needed > *capacity as usize {
        *capacity = needed.next_power_of_two() as u32;
    }
}

/// Replaces the tiles of all links. `items` gives where the device's items for one of the linkage
/// start and end.
pub(super) fn set_link_order(
    state: &mut DeviceState,
    linkage: &Linkage,
    items: impl Fn(u32) -> [u32; 2],
) -> Result<()> {
    state.grow(|capacity, _| {
        make_room(&mut capacity.link_tiles, linkage.tiles.len());
        make_room(&mut capacity.body_copies, linkage.copies.len());
    })?;
    state.uniforms.link_tiles = linkage.tiles.len() as u32;

    let (buffers, tiles) = (&state.buffers, &linkage.tiles);
    let leeways = linkage.leeways.iter().chain(std::iter::repeat(&UNBOUNDED));
    let copies = linkage.copy_starts.windows(2).zip(leeways);
    let copies = copies.map(|(ends, &leeway)| BodyCopies {
        first: ends[0],
        end: ends[1],
        leeway: leeway.min(UNBOUNDED) as f32,
        used: ends[1] - ends[0],
    });
    let links = linkage.links.iter().map(|link| {
        let ([item, end_item], [first_slot, second_slot]) = (items(link.item), link.slots);
        Link {
            item,
            end_item,
            first_slot,
            second_slot,
        }
    });
    let colour_ends = tiles.iter().flat_map(|tile| tile.colour_ends);
    buffers.fill(Array::BodyCopies, copies)?;
    buffers.fill(Array::Link, links)?;
    buffers.fill(Array::LinkTile, tiles.iter().map(LinkTile::from))?;
    buffers.fill(Array::LinkColourEnd, colour_ends)?;
    buffers.fill(Array::CopyBody, linkage.copies.iter().copied())?;
    buffers.fill(Array::CopyByBody, linkage.copies_by_body.iter().copied())
}

/// A memory is in its joint's axes. Each joint gets the world's axes as its last, so that its first
/// step turns the impulse into world axes.
pub fn set_joint_memories(buffers: &Buffers, memories: &[JointMemory]) -> Result<()> {
    let joints = memories.iter().map(|memory| Joint {
        axes: DVec3::AXES.map(|axis| vec4(axis, 0.0)),
        coordinate: memory.coordinate as f32,
        ..Joint::zeroed()
    });
    let impulses = memories.iter().map(|memory| JointImpulse {
        current: memory.impulse.into(),
        actuation: vec4(memory.actuation, 0.0),
        ..JointImpulse::zeroed()
    });
    buffers.fill(Array::Joint, joints)?;
    buffers.fill(Array::JointImpulse, impulses)
}

impl From<(&Mass, &RigidState)> for Body {
    fn from((mass, state): (&Mass, &RigidState)) -> Self {
        let (anchor, offset) = split(state.position);
        Self {
            anchor,
            inverse_mass: mass.inverse_mass as f32,
            offset,
            reach: mass.reach as f32,
            orientation: state.orientation.as_quat().to_array(),
            velocity: state.velocity.as_vec3(),
            lag: state.lag as f32,
            spin: state.spin.as_vec3(),
            pit: mass.pit.unwrap_or(UNBOUNDED) as f32,
            inertia: mass.inertia.as_vec3(),
            ..Self::zeroed()
        }
    }
}

impl From<&engine::Coupling> for Coupling {
    fn from(coupling: &engine::Coupling) -> Self {
        let (world_anchor, second_anchor) = match coupling.bodies[1] {
            NONE => split(coupling.anchors[1]),
            _ => (Default::default(), coupling.anchors[1].as_vec3()),
        };
        let [first_frame, second_frame] = coupling.frames.map(|frame| frame.as_quat().to_array());
        Self {
            first_anchor: coupling.anchors[0].as_vec3(),
            first_body: coupling.bodies[0],
            second_anchor,
            second_body: coupling.bodies[1],
            first_frame,
            second_frame,
            world_anchor,
            freedom: coupling.freedom as u32,
            limits: coupling.limits.map(|limit| limit as f32),
            stiffness: coupling.stiffness as f32,
            damping: coupling.damping as f32,
            rest: coupling.rest as f32,
            in_loop: coupling.in_loop.into(),
            spare: [0; 2],
        }
    }
}

impl From<&granum_model::setup::Drive> for Drive {
    fn from(drive: &granum_model::setup::Drive) -> Self {
        Self {
            command: drive.command as u32,
            value: drive.value as f32,
            slope: drive.slope as f32,
            amplitude: drive.amplitude as f32,
            phase: drive.phase as f32,
            rate: drive.rate as f32,
            max_effort: drive.max_effort.min(UNBOUNDED) as f32,
        }
    }
}

impl From<&engine::RigidContact> for BodyContact {
    fn from(contact: &engine::RigidContact) -> Self {
        let (shape, orbit) = (&contact.shape, contact.shape.orbit.unwrap_or_default());
        Self {
            first_lever: contact.levers[0].as_vec3(),
            first_body: contact.bodies[0],
            second_lever: contact.levers[1].as_vec3(),
            second_body: contact.bodies[1],
            normal: contact.normal.as_vec3(),
            gap: contact.gap as f32,
            thickness: contact.thickness as f32,
            friction: contact.friction as f32,
            model_parameters: models::body_contact_parameters(contact),
            wall: contact.wall,
            first_rim: shape.rims[0].as_vec3(),
            second_rim: shape.rims[1].as_vec3(),
            rim_roll: shape.rim_roll.as_vec3(),
            tangent: orbit.tangent.as_vec3(),
            orbit_radius: orbit.radius as f32,
            centers: (shape.orbit.map_or(shape.centers, |orbit| orbit.centers))
                .map(|center| center as f32),
            ..Self::zeroed()
        }
    }
}

impl From<ContactHistory> for BodyImpulse {
    fn from(history: ContactHistory) -> Self {
        Self {
            current: history.impulse.as_vec3(),
            rebound: history.rebound.unwrap_or(NOT_LANDED) as f32,
            ..Self::zeroed()
        }
    }
}

impl From<&engine::LinkTile> for LinkTile {
    fn from(tile: &engine::LinkTile) -> Self {
        let [.., last] = tile.colour_ends;
        Self {
            first_link: tile.first_link,
            first_copy: tile.first_copy,
            copies: tile.copies,
            colours: tile.colour_ends.partition_point(|&end| end < last) as u32 + 1,
        }
    }
}
