//! Bodies, links and clumps on their way to the device and back.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{DVec3, Quat, Vec3};
use granum_base::{NONE, Result};
use granum_engine as engine;
use granum_engine::params::{MAX_MEMBERS, NOT_LANDED};
use granum_engine::{
    BoundaryConditions, ContactHistory, Linkage, Machinery, Mass, RigidState, SolverParams,
    StepRecord,
};
use granum_geometry::Geometry;

use crate::arrays::{Array, Room};
use crate::layout::{
    Berth, Body, BodyContact, BodyImpulse, Control, Coupling, Drive, JointRecord, Link, LinkTile,
    Member, Part, Template, Twist, split,
};
use crate::machine::Machine;
use crate::program::Fixed;
use crate::protocol::{LOG_LENGTH, UNBOUNDED};
use crate::upload::Outline;

/// The parts, and each geometry among them once, in the order of its nodes.
pub fn reserve_parts<'a>(
    machinery: &'a Machinery,
    room: &mut Room,
) -> (Vec<Part>, Vec<&'a Geometry>) {
    let (mut outlines, mut geometries) = (HashMap::new(), Vec::new());
    let parts = machinery.parts.iter().map(|part| {
        let outline = outlines
            .entry(Arc::as_ptr(&part.geometry))
            .or_insert_with(|| {
                geometries.push(&*part.geometry);
                Outline::reserve(&part.geometry, room)
            });
        Part {
            origin: part.origin.as_vec3(),
            body: part.body,
            rotation: part.rotation.as_quat().to_array(),
            shape: outline.shape as u32,
            first_node: outline.nodes.start,
            nodes: outline.nodes.len() as u32,
            rounding: outline.rounding,
            material: part.material,
            reach: part.reach as f32,
            spare: [0; 2],
        }
    });
    (parts.collect(), geometries)
}

impl Machine {
    pub fn load_machinery(
        &mut self,
        machinery: &Machinery,
        parts: Vec<Part>,
        params: &SolverParams,
    ) -> Result<()> {
        let bodies = machinery.masses.iter().zip(&machinery.states);
        // Their speed bounds the first step.
        let speeds = (bodies.clone()).map(|(mass, state)| mass.pace_speed(state, params.gravity));
        let control = Control {
            pace_speed: speeds.fold(0.0, f64::max) as f32,
            ..Control::zeroed()
        };
        self.write(Fixed::Control, bytemuck::bytes_of(&control));
        self.arrays.upload(Array::Body, 0, bodies.map(Body::from))?;
        self.arrays.upload(Array::Part, 0, parts)?;
        self.arrays.upload(
            Array::Coupling,
            0,
            machinery.couplings.iter().map(Coupling::from),
        )?;
        self.link(&machinery.linkage)
    }

    pub fn load_templates(&self, templates: &[granum_model::Template]) -> Result<()> {
        for (template, number) in templates.iter().zip(0..) {
            let (inertia, members) = (template.inertia.as_vec3(), template.members.len() as u32);
            self.arrays
                .upload(Array::Template, number, [Template { inertia, members }])?;
            let members = template.members.iter().map(|member| Member {
                center: member.center.as_vec3(),
                radius: member.radius as f32,
                mass_share: member.mass_share as f32,
                ..Member::zeroed()
            });
            self.arrays
                .upload(Array::Member, number * u64::from(MAX_MEMBERS), members)?;
        }
        Ok(())
    }

    pub fn restate_machinery(&self, boundaries: &BoundaryConditions) -> Result<()> {
        self.arrays
            .upload(Array::Drive, 0, boundaries.drives.iter().map(Drive::from))?;
        let loads = boundaries.loads.iter().map(|load| Twist {
            linear: load[0].as_vec3().extend(0.0).to_array(),
            angular: load[1].as_vec3().extend(0.0).to_array(),
        });
        self.arrays.upload(Array::Applied, 0, loads)
    }

    pub fn link(&mut self, linkage: &Linkage) -> Result<()> {
        let mut room = self.room;
        for (count, needed) in [
            (&mut room.body_contacts, linkage.contacts.len()),
            (&mut room.link_tiles, linkage.tiles.len()),
            (&mut room.body_copies, linkage.copies.len()),
        ] {
            if needed > *count as usize {
                // Growing means binding all arrays again, and the contacts change in every step.
                *count = needed.next_power_of_two() as u32;
            }
        }
        self.resize(room)?;
        self.uniforms.body_contacts = linkage.contacts.len() as u32;
        self.uniforms.link_tiles = linkage.tiles.len() as u32;

        let (arrays, contacts, tiles) =
            (&self.arrays, linkage.contacts.iter(), linkage.tiles.iter());
        let berths =
            linkage
                .copy_starts
                .windows(2)
                .zip(&linkage.leeways)
                .map(|(copies, &leeway)| Berth {
                    first: copies[0],
                    end: copies[1],
                    leeway: leeway.min(UNBOUNDED) as f32,
                });
        let links = linkage.links.iter().map(|link| Link {
            item: link.item,
            first_slot: link.slots[0],
            second_slot: link.slots[1],
        });
        arrays.upload(
            Array::BodyContact,
            0,
            contacts.clone().map(BodyContact::from),
        )?;
        arrays.upload(
            Array::BodyImpulse,
            0,
            contacts.map(|contact| BodyImpulse::from(contact.history)),
        )?;
        arrays.upload(Array::Berth, 0, berths)?;
        arrays.upload(Array::Link, 0, links)?;
        arrays.upload(Array::LinkTile, 0, tiles.clone().map(LinkTile::from))?;
        arrays.upload(
            Array::LinkColourEnd,
            0,
            tiles.flat_map(|tile| tile.colour_ends),
        )?;
        arrays.upload(Array::CopyBody, 0, linkage.copies.iter().copied())?;
        arrays.upload(Array::CopyByBody, 0, linkage.copies_by_body.iter().copied())
    }

    pub fn bodies(&self) -> Result<Vec<RigidState>> {
        let bodies: Vec<Body> = self
            .arrays
            .download(Array::Body, 0..self.uniforms.bodies.into())?;
        let states = bodies.iter().map(|body| RigidState {
            position: body.anchor.as_dvec3() + body.offset.as_dvec3(),
            orientation: Quat::from_array(body.orientation).as_dquat().normalize(),
            velocity: body.velocity.as_dvec3(),
            spin: body.spin.as_dvec3(),
            lag: body.lag.into(),
        });
        Ok(states.collect())
    }

    pub fn contact_histories(&self) -> Result<Vec<ContactHistory>> {
        let impulses: Vec<BodyImpulse> = self
            .arrays
            .download(Array::BodyImpulse, 0..self.uniforms.body_contacts.into())?;
        let histories = impulses.iter().map(|impulse| ContactHistory {
            impulse: impulse.current.as_dvec3(),
            rebound: (impulse.rebound >= 0.0).then_some(impulse.rebound.into()),
            torque: impulse.torque.as_dvec3(),
        });
        Ok(histories.collect())
    }

    /// Adds what bodies and joints did to the `records` of the steps from number `first` on.
    pub fn read_machinery(&self, first: u32, records: &mut [StepRecord]) -> Result<()> {
        let (bodies, joints) = (self.uniforms.bodies as usize, self.uniforms.joints as usize);
        let pushes: Vec<Twist> = self.read_ring(Array::BodyLog, first, records.len(), bodies)?;
        let actions: Vec<JointRecord> =
            self.read_ring(Array::JointLog, first, records.len(), joints)?;
        let vector = |parts: [f32; 4]| Vec3::from_slice(&parts).as_dvec3();
        for (step, record) in records.iter_mut().enumerate() {
            let pushes = pushes.iter().skip(step * bodies).take(bodies);
            record.body_impulses = pushes
                .map(|push| [push.linear, push.angular].map(vector))
                .collect();
            record.body_impulses.resize(bodies, [DVec3::ZERO; 2]);
            let actions = actions.iter().skip(step * joints).take(joints);
            record.joints = actions.map(engine::JointRecord::from).collect();
        }
        Ok(())
    }

    /// So many `steps` of a log that has `width` elements for each.
    fn read_ring<T: bytemuck::Pod>(
        &self,
        log: Array,
        first: u32,
        steps: usize,
        width: usize,
    ) -> Result<Vec<T>> {
        let (start, length, width) = (
            u64::from(first % LOG_LENGTH),
            u64::from(LOG_LENGTH),
            width as u64,
        );
        let end = start + steps as u64;
        let mut elements = self
            .arrays
            .download(log, start * width..end.min(length) * width)?;
        elements.extend(
            self.arrays
                .download::<T>(log, 0..end.saturating_sub(length) * width)?,
        );
        Ok(elements)
    }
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
            restitution: contact.restitution as f32,
            wall: contact.wall,
            first_rim: shape.rims[0].as_vec3(),
            rolling: shape.rolling as f32,
            second_rim: shape.rims[1].as_vec3(),
            twisting: shape.twisting as f32,
            rim_roll: shape.rim_roll.as_vec3(),
            tangent: orbit.tangent.as_vec3(),
            orbit_radius: orbit.radius as f32,
            centers: orbit.centers.map(|center| center as f32),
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

impl From<&JointRecord> for engine::JointRecord {
    fn from(record: &JointRecord) -> Self {
        Self {
            impulse: [record.impulse.as_dvec3(), record.moment.as_dvec3()],
            effort: record.effort.into(),
            position: record.position.into(),
            speed: record.speed.into(),
            error: record.error.map(f64::from),
            slip: record.slip.into(),
        }
    }
}
