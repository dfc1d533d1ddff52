//! What a program reads from a world, converted from a backend's numbers. None of it changes a run.

use std::collections::HashSet;

use glam::DVec3;
use granum_base::{
    Error, EventId, GrainId, InserterId, ProbeId, Result, SinkId, Units, WallId, clamp_to_range,
};
use granum_geometry::Pose;
use granum_model::{
    Bulk, BulkGrain, ContactForce, Grain, MassBalance, Partner, Region, Tally, TriangleLoad,
    measured_region,
};

use super::{Backend, ContactLoad, HostState, Sphere, WALL_KEY};

/// One for each grain that has a sphere among these, in the order of their ids.
pub(super) fn converted(host: &HostState, mut spheres: Vec<Sphere>) -> Vec<Grain> {
    spheres.sort_unstable_by_key(|sphere| sphere.id);
    let HostState {
        grain_table, units, ..
    } = host;
    spheres.dedup_by_key(|sphere| grain_table.owner(sphere.id));
    let cell = host.surroundings.cell(&host.timeline, units);
    let grain = |sphere| grain_table.join(sphere, units, &cell, host.gravity);
    spheres.iter().map(grain).collect()
}

/// Collective: a reading that fails on all ranks or on none.
fn agreed<E: Backend, T>(engine: &mut E, read: impl FnOnce(&mut E) -> Result<T>) -> Result<T> {
    let outcome = read(engine);
    engine.host().ranks().agree(outcome)
}

pub(crate) fn grains(engine: &mut impl Backend) -> Result<Vec<Grain>> {
    let spheres = agreed(engine, Backend::spheres)?;
    Ok(converted(engine.host(), spheres))
}

/// The loaded contacts of grains that are still where the last step left them, each under its
/// lower id, in order. One between two ranks is given to both.
fn loads(engine: &mut impl Backend) -> Result<Vec<ContactLoad>> {
    if engine.host().span == 0.0 {
        return Ok(Vec::new());
    }
    let mut loads = agreed(engine, Backend::contact_loads)?;
    if let Some(halo) = engine.halo() {
        let lender = |load: &ContactLoad| halo.owner_of(load.grain).or(halo.owner_of(load.key));
        let shared = loads.iter().filter(|load| lender(load).is_some()).copied();
        let theirs = (halo.ranks()).route(shared.collect(), |load| lender(load).unwrap_or(0));
        loads.extend(theirs);
    }
    let HostState {
        grain_table,
        newcomers,
        ..
    } = engine.host();
    let newcomers: HashSet<u32> = newcomers.iter().copied().collect();
    let owner = |key: u32| {
        if key < WALL_KEY {
            grain_table.owner(key)
        } else {
            key
        }
    };
    let stayed = |key: u32| {
        key >= WALL_KEY || !(grain_table.has_left(owner(key)) || newcomers.contains(&owner(key)))
    };
    loads.retain(|load| stayed(load.grain) && stayed(load.key));
    for load in loads.iter_mut().filter(|load| load.key < load.grain) {
        (load.grain, load.key) = (load.key, load.grain);
        (load.normal, load.impulse) = (-load.normal, -load.impulse);
    }
    loads.sort_unstable_by_key(|l| {
        let normal = l.normal.to_array().map(f64::to_bits);
        (owner(l.grain), owner(l.key), l.grain, l.key, normal)
    });
    Ok(loads)
}

/// The position of a grain among `grains`, which are in the order of their ids.
pub(super) fn rank(grains: &[Grain], id: u32) -> Option<usize> {
    grains
        .binary_search_by_key(&Some(GrainId(id)), Grain::id)
        .ok()
}

pub(crate) fn contacts(engine: &mut impl Backend) -> Result<Vec<ContactForce>> {
    let (loads, grains) = (loads(engine)?, grains(engine)?);
    let host @ HostState { grain_table, .. } = engine.host();
    let contact = |load: &ContactLoad| {
        let grain = &grains[rank(&grains, grain_table.owner(load.grain))?];
        let (arm, radius) = grain_table.member(grain, load.grain);
        Some(ContactForce::new(
            grain.id()?,
            match load.key.checked_sub(WALL_KEY) {
                Some(wall) => host.wall_or_body(wall),
                None => Partner::Grain(GrainId(grain_table.owner(load.key))),
            },
            grain.position() + arm - radius * load.normal,
            load.normal,
            load.gap * host.units.length,
            host.force(load.impulse),
        ))
    };
    Ok(loads.iter().filter_map(contact).collect())
}

pub(crate) fn measure(engine: &mut impl Backend, region: &Region) -> Result<Bulk> {
    let HostState {
        surroundings,
        timeline,
        units,
        ..
    } = engine.host();
    let cell = surroundings.cell(timeline, &Units::SI);
    let room = measured_region(region, &cell)?;
    let [low, high] = room
        .bounds()
        .map(|corner| clamp_to_range(units.point(corner)));
    let spheres = agreed(engine, |engine| engine.spheres_within(low, high))?;
    let loads = loads(engine)?;
    let host @ HostState { grain_table, .. } = engine.host();
    let grains = converted(host, spheres);
    let member = |&grain: &Grain| BulkGrain::new(grain, grain_table.mass(&(&grain).into()));
    let mut members: Vec<BulkGrain> = grains.iter().map(member).collect();
    for load in &loads {
        for (sphere, side) in [(load.grain, 1.0), (load.key, -1.0)] {
            if sphere < WALL_KEY
                && let Some(rank) = rank(&grains, grain_table.owner(sphere))
            {
                let (arm, radius) = grain_table.member(&grains[rank], sphere);
                members[rank].touch(
                    side * radius * load.normal - arm,
                    side * host.force(load.impulse),
                );
            }
        }
    }
    Ok(Bulk::of(
        &members,
        &grain_table.clumps,
        &room,
        &cell,
        host.ranks(),
    ))
}

pub(crate) fn mass_through(engine: &mut impl Backend, probe: ProbeId) -> Result<f64> {
    let Some(gate) = *probe.among(&engine.host().gates)? else {
        let message = format!(
            "probe {} has a region, so nothing flows through it",
            probe.0
        );
        return Err(Error::input(message, "give its region to `measure`"));
    };
    let passed = agreed(engine, Backend::passed)?[gate];
    Ok(engine.host().ranks().sum(passed) * engine.host().units.mass)
}

pub(crate) fn triangle_loads(engine: &mut impl Backend, wall: WallId) -> Result<Vec<TriangleLoad>> {
    let track = wall.among(&engine.host().surroundings.tracks)?;
    let Some(mesh) = track.shape.to_mesh().filter(|_| track.is_mapped) else {
        let message = format!("wall {} has no map", wall.0);
        return Err(Error::input(message, "ask for one with `Wall::with_map`"));
    };
    let (exposure, units) = (track.exposure, engine.host().units);
    let pose = engine.host().wall_pose(wall)?;
    let mut sums = agreed(engine, |engine| engine.wall_map(wall.index()))?;
    engine.host().ranks().sum_each(sums.as_flattened_mut());
    let energy = units.impulse() * units.speed();
    let load = |(&corners @ [a, b, c], [impulse, impact, wear]): (&[DVec3; 3], [f64; 3])| {
        let area = (b - a).cross(c - a).length() / 2.0;
        let dose = area * exposure * units.time;
        TriangleLoad::new(
            corners.map(|corner| pose.transform_point(corner)),
            area,
            if dose > 0.0 {
                impulse * units.impulse() / dose
            } else {
                0.0
            },
            impact * energy,
            wear * energy,
        )
    };
    Ok(mesh.triangles().iter().zip(sums).map(load).collect())
}

impl HostState {
    /// The mean force in N of an impulse of the last step.
    pub(super) fn force(&self, impulse: DVec3) -> DVec3 {
        impulse * self.units.impulse() / (self.span * self.units.time)
    }

    pub(crate) fn wall_pose(&self, wall: WallId) -> Result<Pose> {
        Ok(wall
            .among(&self.surroundings.tracks)?
            .pose(&self.timeline, &self.units))
    }

    pub(crate) fn mass_balance(&self) -> MassBalance {
        self.grain_table.balance()
    }

    pub(crate) fn inserted_by(&self, inserter: InserterId) -> Result<Tally> {
        Ok(self
            .grain_table
            .tally(*inserter.among(&self.grain_table.by_inserter)?))
    }

    pub(crate) fn removed_by(&self, sink: SinkId) -> Result<Tally> {
        Ok(self
            .grain_table
            .tally(*sink.among(&self.grain_table.by_sink)?))
    }

    pub(crate) fn event_time(&self, event: EventId) -> Option<f64> {
        self.timeline.fired_at(event)
    }

    pub(crate) fn cell_corners(&self) -> Option<[DVec3; 2]> {
        let periodic = self.surroundings.periodic.as_ref()?;
        let grown =
            (self.surroundings.cell(&self.timeline, &Units::SI).size - periodic.size()) / 2.0;
        Some([periodic.min - grown, periodic.max + grown])
    }
}
