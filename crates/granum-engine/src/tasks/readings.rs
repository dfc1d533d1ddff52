//! What a program reads from a world, converted from a backend's numbers. None of it changes a run.

use std::collections::HashSet;
use std::ops::Range;

use glam::DVec3;
use granum_base::{Error, GrainId, ProbeId, Result, Units, WallId, clamp_to_range};
use granum_model::setup::WallState;
use granum_model::{
    Bulk, BulkGrain, ContactForce, Grain, Mesh, Partner, Region, TriangleLoad, measured_region,
};

use crate::backend::Backend;
use crate::data::{ContactLoad, Sphere, WALL_KEY};
use crate::host::HostState;

/// The grains to which `spheres` belong, in SI and in the order of their ids.
pub(crate) fn to_grains(host: &HostState, mut spheres: Vec<Sphere>) -> Vec<Grain> {
    spheres.sort_unstable_by_key(|sphere| sphere.id);
    let (grain_table, units) = (&host.grain_table, &host.units);
    spheres.dedup_by_key(|sphere| grain_table.owner(sphere.id));
    let cell = host.cell();
    let grain = |sphere| grain_table.join(sphere, units, &cell, host.gravity);
    spheres.iter().map(grain).collect()
}

/// Collective: a reading that fails on all ranks or on none.
pub(super) fn agreed<E: Backend, T>(
    backend: &mut E,
    read: impl FnOnce(&mut E) -> Result<T>,
) -> Result<T> {
    let outcome = read(backend);
    backend.host().ranks().agree(outcome)
}

pub(crate) fn grains(backend: &mut impl Backend) -> Result<Vec<Grain>> {
    let spheres = agreed(backend, |backend| backend.spheres())?;
    Ok(to_grains(backend.host(), spheres))
}

/// Collective: shows `visit` each grain whose id is among `ids`, in any order.
pub(crate) fn visit_grains(
    backend: &impl Backend,
    ids: Range<u32>,
    visit: &mut dyn FnMut(&Grain),
) -> Result<()> {
    let host @ HostState { grain_table, .. } = backend.host();
    let cell = host.cell();
    let visited = backend.visit_spheres(&mut |sphere| {
        let id = grain_table.owner(sphere.id);
        // A clump is read from its first member.
        if sphere.id == id * grain_table.stride && ids.contains(&id) {
            visit(&grain_table.join(sphere, &host.units, &cell, host.gravity));
        }
    });
    host.ranks().agree(visited)
}

/// The loaded contacts of grains that are still where the last step left them, each under its
/// lower id, in order. One between two ranks is given to both.
fn loads(backend: &mut impl Backend) -> Result<Vec<ContactLoad>> {
    if backend.host().last_step.span == 0.0 {
        return Ok(Vec::new());
    }
    let mut loads = agreed(backend, Backend::contact_loads)?;
    if let Some(halo) = backend.halo() {
        let peer = |load: &ContactLoad| halo.owner_of(load.grain).or(halo.owner_of(load.key));
        let shared = loads.iter().filter(|load| peer(load).is_some()).copied();
        let theirs = (halo.ranks()).route(shared.collect(), |load| peer(load).unwrap_or(0));
        loads.extend(theirs);
    }
    let host @ HostState { grain_table, .. } = backend.host();
    let displaced: HashSet<u32> = host.last_step.displaced.iter().copied().collect();
    let owner = |key: u32| match key < WALL_KEY {
        true => grain_table.owner(key),
        false => key,
    };
    let is_gone = |id: u32| grain_table.entries.has_left(id) || displaced.contains(&id);
    let stayed = |key: u32| key >= WALL_KEY || !is_gone(owner(key));
    loads.retain(|load| stayed(load.grain) && stayed(load.key));
    for load in loads.iter_mut().filter(|load| load.key < load.grain) {
        (load.grain, load.key) = (load.key, load.grain);
        (load.normal, load.impulse) = (-load.normal, -load.impulse);
        load.shifts.reverse();
    }
    loads.sort_unstable_by_key(|l| {
        let normal = l.normal.to_array().map(f64::to_bits);
        (
            owner(l.grain),
            owner(l.key),
            l.grain,
            l.key,
            normal,
            l.shifts[0].map(f32::to_bits),
        )
    });
    Ok(loads)
}

/// The position of a grain among `grains`, which are in the order of their ids.
pub(super) fn index_of(grains: &[Grain], id: u32) -> Option<usize> {
    (grains.binary_search_by_key(&Some(GrainId(id)), Grain::id)).ok()
}

pub(crate) fn contacts(backend: &mut impl Backend) -> Result<Vec<ContactForce>> {
    let (loads, grains) = (loads(backend)?, grains(backend)?);
    let host @ HostState { grain_table, .. } = backend.host();
    let contact = |load: &ContactLoad| {
        let grain = &grains[index_of(&grains, grain_table.owner(load.grain))?];
        let (arm, radius) = grain_table.member(grain, load.grain);
        Some(ContactForce::new(
            grain.id()?,
            match load.key.checked_sub(WALL_KEY) {
                Some(wall) => (host.machines.bodies).wall_or_body(wall, host.equipment.walls.len()),
                None => Partner::Grain(GrainId(grain_table.owner(load.key))),
            },
            grain.position() + arm + load.arm(0, radius),
            load.normal,
            load.gap * host.units.length,
            host.last_step.force(load.impulse, &host.units),
        ))
    };
    Ok(loads.iter().filter_map(contact).collect())
}

pub(crate) fn measure(backend: &mut impl Backend, region: &Region) -> Result<Bulk> {
    let cell = (backend.host().equipment).cell(&backend.host().timeline, &Units::SI);
    let region = measured_region(region, &cell)?;
    let members = bulk_grains(backend, region.bounds())?;
    let host = backend.host();
    Ok(Bulk::of(
        &members,
        &host.grain_table.clumps,
        &region,
        &cell,
        host.ranks(),
    ))
}

/// Collective: the grains that reach into a box, whose corners are in m, with their contacts.
pub(super) fn bulk_grains(
    backend: &mut impl Backend,
    bounds: [DVec3; 2],
) -> Result<Vec<BulkGrain>> {
    let [low, high] = bounds.map(|corner| clamp_to_range(backend.host().units.point(corner)));
    let spheres = agreed(backend, |backend| backend.spheres_within(low, high))?;
    let loads = loads(backend)?;
    let host @ HostState { grain_table, .. } = backend.host();
    let grains = to_grains(host, spheres);
    let member = |&grain: &Grain| BulkGrain::new(grain, grain_table.mass(&(&grain).into()));
    let mut members: Vec<BulkGrain> = grains.iter().map(member).collect();
    for load in &loads {
        for (side, (sphere, sign)) in [(load.grain, 1.0), (load.key, -1.0)]
            .into_iter()
            .enumerate()
        {
            if sphere < WALL_KEY
                && let Some(index) = index_of(&grains, grain_table.owner(sphere))
            {
                let (arm, radius) = grain_table.member(&grains[index], sphere);
                let force = host.last_step.force(load.impulse, &host.units);
                members[index].touch(-load.arm(side, radius) - arm, sign * force);
            }
        }
    }
    Ok(members)
}

pub(crate) fn mass_through(backend: &mut impl Backend, probe: ProbeId) -> Result<f64> {
    let Some(gate) = *probe.among(&backend.host().equipment.gates)? else {
        let number = probe.0;
        let message = format!("probe {number} is no flow probe, so nothing flows through it");
        return Err(Error::input(
            message,
            "give the region of a region probe to `measure`",
        ));
    };
    let passed = agreed(backend, Backend::passed)?[gate];
    Ok(backend.host().ranks().sum(passed) * backend.host().units.mass)
}

pub(super) fn mapped_wall(host: &HostState, wall: WallId) -> Result<(&WallState, Mesh)> {
    let state = wall.among(&host.equipment.walls)?;
    let Some(mesh) = state.shape.to_mesh().filter(|_| state.is_mapped) else {
        let message = format!("wall {} has no map", wall.0);
        return Err(Error::input(message, "ask for one with `Wall::with_map`"));
    };
    Ok((state, mesh))
}

pub(crate) fn triangle_loads(
    backend: &mut impl Backend,
    wall: WallId,
) -> Result<Vec<TriangleLoad>> {
    let (state, mesh) = mapped_wall(backend.host(), wall)?;
    let (exposure, units) = (state.exposure, backend.host().units);
    let pose = state.pose(&backend.host().timeline, &units);
    let mut sums = agreed(backend, |backend| backend.wall_map(wall.index()))?;
    backend.host().ranks().sum_each(sums.as_flattened_mut());
    let energy = units.impulse() * units.speed();
    let load = |(&corners @ [a, b, c], [impulse, impact, wear]): (&[DVec3; 3], [f64; 3])| {
        let area = (b - a).cross(c - a).length() / 2.0;
        let dose = area * exposure * units.time;
        let pressure = match dose > 0.0 {
            true => impulse * units.impulse() / dose,
            false => 0.0,
        };
        let corners = corners.map(|corner| pose.transform_point(corner));
        TriangleLoad::new(corners, area, pressure, impact * energy, wear * energy)
    };
    Ok(mesh.triangles().iter().zip(sums).map(load).collect())
}
