//! The host task of bringing an inserter's batch into a backend, clear of all that is there.

use granum_base::Result;
use granum_base::checks::too_large;
use granum_geometry::Pose;
use granum_model::setup::Obstacle;
use granum_model::{Packing, most_grains, most_ids, typical_radius};

use crate::backend::Backend;
use crate::data::Sphere;
use crate::grains::InserterState;
use crate::host::HostState;

/// Collective: inserts the batch that is due of the inserter with this `number`.
pub(super) fn insert_batch(backend: &mut impl Backend, number: usize) -> Result<()> {
    let host = backend.host_mut();
    let returned = std::mem::take(&mut host.grain_table.returned[number]);
    host.inserters[number].gather(returned, &host.grain_table, &host.timeline);
    let places = find_places(backend, number)?;

    let host = backend.host();
    let spheres = spheres_at(host, &host.inserters[number], &places)?;
    let share = host.share.clone();
    if places.iter().any(Option::is_some) {
        share.ranks.agree(backend.add(&spheres))?;
        backend.host_mut().timeline.disturb();
    }

    let host = backend.host_mut();
    let (inserter, grains) = (&mut host.inserters[number], &mut host.grain_table);
    let now = host.timeline.seconds(host.timeline.now);
    for (candidate, place) in inserter.placed(&places) {
        let id = candidate.id.unwrap_or(grains.entries.ids);
        let is_owned = share.owns(place.position);
        grains.arrive((id, candidate.entry), Some(number), is_owned);
        host.last_step.displaced.extend(candidate.id);
        (host.measures.arrivals).note(id, candidate.id.is_some(), now);
    }
    inserter.finish(&places, grains, &host.timeline);
    Ok(())
}

/// Collective: a place for each waiting grain that finds one. Every rank works out the whole batch.
fn find_places(backend: &mut impl Backend, number: usize) -> Result<Vec<Option<Pose>>> {
    let host @ HostState { units, .. } = backend.host();
    let (inserter, clumps) = (&host.inserters[number], &host.grain_table.clumps);
    let reaches = inserter.batch().map(|g| g.reach(clumps) / units.length);
    let Some(reach) = reaches.reduce(f64::max) else {
        return Ok(Vec::new());
    };
    let (region, cell) = (inserter.region(units), host.cell());
    let [low, high] = region.within(&cell).0.bounds();
    // A returned grain may be wider than the region.
    let margin = (reach - region.width() / 2.0).max(0.0);
    let near = backend.spheres_within(low - margin, high + margin);
    let ranks = backend.host().ranks();
    let near = ranks.agree(near)?.into_iter();
    let spheres = ranks.gather(near.map(|s| (s.position, s.radius)).collect());
    let obstacles = obstacles_now(backend)?;

    let host @ HostState { units, .. } = backend.host();
    let (inserter, clumps) = (&host.inserters[number], &host.grain_table.clumps);
    let members = inserter.batch().flat_map(|g| g.members(clumps));
    let radii = members.map(|(_, radius)| radius / units.length);
    let sizes = [
        typical_radius(radii.clone()),
        radii.clone().fold(0.0, f64::max),
    ];
    let mut packing = Packing::new(region, cell, obstacles, &spheres, radii.count(), sizes);
    Ok(inserter.place(&mut packing, clumps, units))
}

/// The walls and the parts of bodies, where they are now.
pub(super) fn obstacles_now(backend: &mut impl Backend) -> Result<Vec<Obstacle>> {
    let bodies = match backend.host().machines.bodies.shapes.is_empty() {
        true => Vec::new(),
        false => backend.bodies()?,
    };
    let host = backend.host();
    let mut obstacles = host.equipment.obstacles(&host.timeline, &host.units);
    obstacles.extend((host.machines.bodies.shapes).obstacles(|body| bodies[body].pose()));
    Ok(obstacles)
}

/// The spheres of those grains of an inserter's batch that have `places` on this rank.
fn spheres_at(
    host: &HostState,
    inserter: &InserterState,
    places: &[Option<Pose>],
) -> Result<Vec<Sphere>> {
    let (grains, units, cell) = (&host.grain_table, &host.units, host.cell());
    let (name, spec) = (inserter.settings.name(), &inserter.settings.spec);
    let (most, room) = (
        most_ids(&grains.clumps),
        most_grains(&grains.clumps, host.ranks()),
    );
    if grains.present().grains as usize + inserter.placed(places).count() > room {
        return Err(too_large(
            format!(
                "the inserter {name:?} would bring the run beyond the {room} grains that it holds at a time"
            ),
            "remove grains with a sink, or use more ranks",
        ));
    }
    let (mut new_ids, mut spheres) = (grains.entries.ids..most as u32, Vec::new());
    for (candidate, place) in inserter.placed(places) {
        let id = candidate.id.or_else(|| new_ids.next()).ok_or_else(|| {
            too_large(
                format!("the inserter {name:?} has used up the {most} ids of a run"),
                "return grains from a sink, which keeps their ids, or shorten the run",
            )
        })?;
        if !host.share.owns(place.position) {
            continue;
        }
        let mut grain = (candidate.entry.grain(units.origin))
            .with_orientation(place.rotation)
            .with_velocity(spec.velocity);
        if !grain.has_locked_rotation() {
            grain = grain.with_angular_velocity(spec.angular_velocity);
        }
        grains.split((id, &grain, place.position), units, &cell, &mut spheres);
    }
    Ok(spheres)
}
