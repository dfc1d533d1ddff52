//! Checks the contacts that a program supplies, and gives those of grains to the backend and those
//! of bodies to the host.

use glam::DVec3;
use granum_base::checks::{require, require_direction, require_finite, unknown};
use granum_base::{BodyId, Error, GrainId, NONE, POSITION_RANGE, Result, Units, is_in_range};
use granum_model::{Contact, ContactOwner, Partner};

use super::readings::{grains, index_of};
use crate::backend::Backend;
use crate::data::{RigidContact, RigidState, SuppliedContact};
use crate::host::HostState;
use crate::machines::PinnedContact;

/// See [`World::set_contacts`](crate::World::set_contacts). A refusal changes nothing.
pub(crate) fn set_contacts(backend: &mut impl Backend, contacts: &[Contact]) -> Result<()> {
    let at = |index: usize| move |error: Error| error.at(format!("contact {index}"));
    let (mut of_grains, mut of_bodies) = (Vec::new(), Vec::new());
    for (index, contact) in contacts.iter().enumerate() {
        if let ContactOwner::Grain(grain) = contact.owner {
            of_grains.push(grain_contact(backend.host(), grain, contact).map_err(at(index))?);
        }
    }
    of_grains.sort_by_key(|contact| contact.grain);
    assign_to_members(backend, &mut of_grains)?;

    let states = match of_grains.len() < contacts.len() {
        true => backend.bodies()?,
        false => Vec::new(),
    };
    for (index, contact) in contacts.iter().enumerate() {
        if let ContactOwner::Body(body, point) = contact.owner {
            let pinned = body_contact(backend.host(), body, point, contact, &states);
            of_bodies.push(pinned.map_err(at(index))?);
        }
    }
    backend.supply(of_grains)?;
    (backend.host_mut().machines.contacts).replace_supplied(of_bodies);
    Ok(())
}

fn grain_contact(host: &HostState, owner: GrainId, contact: &Contact) -> Result<SuppliedContact> {
    if host.ranks().are_several() {
        return Err(Error::input(
            "several ranks cannot share the contacts that a program supplies",
            "run the scene in one process",
        ));
    }
    let entries = &host.grain_table.entries;
    let known = |id: GrainId| match entries.holds(id.0) {
        true if host.grain_table.is_convex(id.0) => Err(Error::input(
            format!(
                "grain {} is convex, so a normal does not tell where it touches",
                id.0
            ),
            "supply contacts only for spheres and clumps",
        )),
        true => Ok(id.0),
        false if id.0 >= entries.ids => Err(unknown("grain", id.0)),
        false => Err(Error::input(
            format!("grain {} has left this world", id.0),
            "use the ids of the grains that `grains` now returns",
        )),
    };
    let (grain, walls, bodies) = (known(owner)?, &host.equipment.walls, &host.machines.bodies);
    let (other, wall, material) = match contact.partner {
        Partner::Grain(other) if other != owner => (known(other)?, NONE, 0),
        // To a grain, a body is the wall that its first part makes.
        Partner::Body(body) => {
            let material = body.among(&bodies.properties)?.material;
            let part = bodies.shapes.first_of(body.index());
            (NONE, (walls.len() + part) as u32, material)
        }
        Partner::Wall(wall) => (NONE, wall.0, wall.among(walls)?.material),
        _ => {
            let message = format!("grain {grain} is in contact with itself");
            return Err(Error::input(message, "name two different grains"));
        }
    };
    let (normal, gap) = normal_and_gap(contact, &host.units)?;
    Ok(SuppliedContact {
        grain,
        other,
        wall,
        material,
        normal,
        gap,
    })
}

/// Moves contacts from grains to spheres, and keeps them sorted. Of a clump, the member that now
/// reaches farthest towards the partner takes the contact.
fn assign_to_members(backend: &mut impl Backend, contacts: &mut [SuppliedContact]) -> Result<()> {
    if backend.host().grain_table.stride == 1 || contacts.is_empty() {
        return Ok(());
    }
    let (grains, table) = (grains(backend)?, &backend.host().grain_table);
    let foremost = |id: u32, towards: DVec3| {
        let grain = &grains[index_of(&grains, id)?];
        let reaches = (grain.members(&table.clumps)).map(|(arm, r)| arm.dot(towards) + r);
        let (_, number) = reaches.zip(0..).max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(id * table.stride + number)
    };
    for contact in contacts.iter_mut() {
        contact.grain = foremost(contact.grain, -contact.normal).unwrap_or(NONE);
        contact.other = foremost(contact.other, contact.normal).unwrap_or(NONE);
    }
    contacts.sort_by_key(|contact| contact.grain);
    Ok(())
}

/// `point` is in m, and `states` are those of all bodies now.
fn body_contact(
    host: &HostState,
    body: BodyId,
    point: DVec3,
    contact: &Contact,
    states: &[RigidState],
) -> Result<PinnedContact> {
    let (bodies, units) = (&host.machines.bodies.properties, &host.units);
    let own = body.among(bodies)?;
    let (other, wall, pose, material, thickness) = match contact.partner {
        Partner::Body(other) if other != body => {
            let (theirs, pose) = (other.among(bodies)?, other.among(states)?.pose());
            (other.0, NONE, pose, theirs.material, theirs.thickness)
        }
        Partner::Wall(id) => {
            let wall = id.among(&host.equipment.walls)?;
            let pose = wall.pose(&host.timeline, units).in_units(units);
            (NONE, id.0, pose, wall.material, f64::INFINITY)
        }
        _ => {
            let message = format!("body {} is in contact with itself", body.0);
            return Err(Error::input(message, "name two different bodies"));
        }
    };
    require_finite("point", point, ", in metres")?;
    if !is_in_range(units.point(point)) {
        let message = format!("point is {:?}, far outside the scene", point.to_array());
        return Err(Error::input(message, "give it in metres").for_key("point"));
    }
    let (normal, gap) = normal_and_gap(contact, units)?;
    Ok(PinnedContact {
        contact: RigidContact {
            bodies: [body.0, other],
            wall,
            normal,
            gap,
            thickness: own.thickness.min(thickness) / units.length,
            ..RigidContact::of(&host.machines.contacts.surface(own.material, material))
        },
        pins: [body.among(states)?.pose(), pose].map(|pose| pose.local(units.point(point))),
    })
}

/// A supplied contact's unit normal, and its gap in internal units.
fn normal_and_gap(contact: &Contact, units: &Units) -> Result<(DVec3, f64)> {
    require_direction("normal", contact.normal)?;
    let gap = contact.gap / units.length;
    let (needed, help) = ("finite and within the scene", "give it in metres");
    let is_within = gap.abs() <= POSITION_RANGE;
    require("gap", contact.gap, is_within, needed, help)?;
    Ok((contact.normal.normalize(), gap))
}
