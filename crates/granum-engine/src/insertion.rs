//! The host task of bringing an inserter's batch into a backend, clear of all that is there.

use granum_base::Result;
use granum_base::checks::too_large;
use granum_geometry::Pose;
use granum_model::{Packing, most_grains, typical_radius};

use super::{Backend, HostState, Sphere};
use crate::share::Share;

/// Inserts the batch that is due of one inserter.
pub(super) fn insert(engine: &mut impl Backend, number: usize) -> Result<()> {
    let HostState {
        feeders,
        grain_table,
        timeline,
        ..
    } = engine.host_mut();
    let returned = std::mem::take(&mut grain_table.returned[number]);
    feeders[number].gather(returned, grain_table, timeline);
    let places = find_places(engine, number)?;
    let mut spheres = engine.host().spheres_at(number, &places)?;
    let Share {
        ranks, partition, ..
    } = engine.host().share.clone();
    let owns = |position| partition.rank_of(position) == ranks.rank();
    if !spheres.is_empty() {
        spheres.retain(|sphere| owns(sphere.position));
        ranks.agree(engine.add(&spheres))?;
        engine.host_mut().timeline.disturb();
    }
    let HostState {
        feeders,
        grain_table,
        timeline,
        newcomers,
        ..
    } = engine.host_mut();
    let placed =
        (feeders[number].waiting.iter().zip(&places)).filter_map(|(c, p)| Some((c, (*p)?)));
    for (candidate, place) in placed {
        let id = candidate.id.unwrap_or(grain_table.register.ids());
        grain_table.arrive((id, candidate.entry), Some(number), owns(place.position));
        newcomers.extend(candidate.id);
    }
    feeders[number].finish(&places, grain_table, timeline);
    Ok(())
}

fn find_places(engine: &mut impl Backend, number: usize) -> Result<Vec<Option<Pose>>> {
    let HostState {
        feeders,
        timeline,
        surroundings,
        units,
        grain_table,
        ..
    } = engine.host();
    let (feeder, cell) = (&feeders[number], surroundings.cell(timeline, units));
    let reaches = feeder
        .batch()
        .map(|g| g.reach(&grain_table.clumps) / units.length);
    let Some(reach) = reaches.reduce(f64::max) else {
        return Ok(Vec::new());
    };
    let room = feeder.room(units);
    let [low, high] = room.within(&cell).0.bounds();
    // A returned grain may be wider than the region.
    let margin = (reach - room.width() / 2.0).max(0.0);
    let near = engine.spheres_within(low - margin, high + margin);
    // Every rank works out the whole batch.
    let ranks = engine.host().ranks();
    let near = ranks.agree(near)?.into_iter();
    let spheres = ranks.gather(near.map(|s| (s.position, s.radius)).collect());
    let bodies = match engine.host().mechanics.parts.is_empty() {
        true => Vec::new(),
        false => engine.bodies()?,
    };

    let HostState {
        feeders,
        mechanics,
        timeline,
        surroundings,
        units,
        grain_table,
        ..
    } = engine.host();
    let feeder = &feeders[number];
    let members = feeder.batch().flat_map(|g| g.members(&grain_table.clumps));
    let radii = members.map(|(_, radius)| radius / units.length);
    let (typical, largest) = (
        typical_radius(radii.clone()),
        radii.clone().fold(0.0, f64::max),
    );
    let mut obstacles = surroundings.obstacles(timeline, units);
    obstacles.extend(mechanics.parts.obstacles(|body| bodies[body].pose()));
    let mut packing = Packing::new(
        room,
        cell,
        obstacles,
        &spheres,
        radii.count(),
        [typical, largest],
    );
    Ok(feeder.place(&mut packing, &grain_table.clumps, units))
}

impl HostState {
    /// The spheres of those of an inserter's batch that have `places`.
    fn spheres_at(&self, number: usize, places: &[Option<Pose>]) -> Result<Vec<Sphere>> {
        let (feeder, units) = (&self.feeders[number], &self.units);
        let (stock, cell) = (
            &feeder.inserter.spec,
            self.surroundings.cell(&self.timeline, units),
        );
        let most = most_grains(&self.grain_table.clumps);
        let mut new_ids = self.grain_table.register.ids()..most as u32;
        let placed =
            (feeder.waiting.iter().zip(places)).filter_map(|(c, place)| Some((c, (*place)?)));
        let mut spheres = Vec::new();
        for (candidate, place) in placed {
            let id = candidate.id.or_else(|| new_ids.next()).ok_or_else(|| {
                too_large(
                    format!(
                        "the inserter {:?} has used up the {most} ids of a run",
                        feeder.inserter.name()
                    ),
                    "return grains from a sink, which keeps their ids, or shorten the run",
                )
            })?;
            let mut grain = candidate
                .entry
                .grain(units.origin)
                .with_orientation(place.rotation)
                .with_velocity(stock.velocity);
            if !grain.has_locked_rotation() {
                grain = grain.with_angular_velocity(stock.angular_velocity);
            }
            (self.grain_table).split((id, &grain, place.position), units, &cell, &mut spheres);
        }
        Ok(spheres)
    }
}
