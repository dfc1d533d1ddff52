//! The host task of replacing broken grains by their fragments, right after the step that broke them.

use std::collections::BTreeSet;

use glam::DVec3;
use granum_base::checks::too_large;
use granum_base::{Cell, Result, UNLIMITED, random};
use granum_geometry::convex::PlacedSolid;
use granum_model::setup::Obstacle;
use granum_model::{FRAGMENT_REACH, Grid, Surroundings, most_grains, most_ids};

use super::insertion::obstacles_now;
use crate::backend::Backend;
use crate::data::{Incident, IncidentKind, Sphere};
use crate::grains::GrainEntry;
use crate::host::HostState;

/// A grain that breaks.
#[derive(Clone, Copy)]
pub(super) struct Break {
    sphere: u32,
    entry: GrainEntry,
    /// As its step began.
    position: DVec3,
    /// A crushed grain that finds no room is crushed again in the next step.
    is_crushed: bool,
}

granum_base::stored! { Break { sphere, entry, position, is_crushed } }

/// Collective: the grains that a step's `incidents` break, by id. Being crushed is no cause for a
/// warning if the grain can break, so those incidents go too.
pub(super) fn take_breaks(host: &HostState, incidents: &mut Vec<Incident>) -> Vec<Break> {
    if !host.params.has_breakage {
        return Vec::new();
    }
    let (table, units) = (&host.grain_table, &host.units);
    let is_crush = |incident: &Incident| incident.kind == IncidentKind::Crush;
    let can_break = |&sphere: &u32| {
        let entry = table
            .holds_sphere(sphere)
            .then(|| table.entries.entry(table.owner(sphere)));
        entry.is_some_and(|entry| {
            table.breakages[entry.material.index()]
                .is_some_and(|own| 2.0 * entry.radius >= own.least_parent())
        })
    };
    let crushed = incidents
        .iter()
        .filter(|own| is_crush(own))
        .map(|own| own.sphere);
    let breakable = BTreeSet::from_iter(host.ranks().gather(crushed.filter(can_break).collect()));
    incidents.retain(|own| !(is_crush(own) && breakable.contains(&own.sphere)));
    let mut blows =
        Vec::from_iter(incidents.extract_if(.., |incident| incident.kind == IncidentKind::Break));
    blows.retain(|blow| table.holds_sphere(blow.sphere));
    blows.sort_by(|a, b| a.sphere.cmp(&b.sphere).then(b.size.total_cmp(&a.size)));
    let breaks = blows
        .chunk_by(|a, b| a.sphere == b.sphere)
        .filter_map(|own| {
            let Incident {
                sphere,
                position,
                size,
                ..
            } = own[0];
            let (entry, is_crushed) = (table.entries.entry(table.owner(sphere)), size >= UNLIMITED);
            let breakage = table.breakages[entry.material.index()]?;
            let survival = |blow: &Incident| {
                1.0 - breakage.probability(blow.size * units.length * units.speed().powi(2))
            };
            let is_struck =
                random::uniform(stream_of(host, sphere), 0) >= own.iter().map(survival).product();
            (is_crushed || is_struck).then_some(Break {
                sphere,
                entry,
                position,
                is_crushed,
            })
        });
    let mut breaks = host.ranks().gather(breaks.collect());
    breaks.sort_by_key(|own| own.sphere);
    breaks
}

/// Random numbers that depend only on the time and the grain.
fn stream_of(host: &HostState, sphere: u32) -> u64 {
    random::bits(random::bits(host.ticks(), 0), sphere.into())
}

/// Collective: replaces the grains that break. Returns how many that were struck found no room.
pub(super) fn break_grains(backend: &mut impl Backend, breaks: &[Break]) -> Result<u64> {
    let host = backend.host();
    // The grains have moved by up to the mean radius, and a fragment reaches beyond its centre.
    let largest = breaks
        .iter()
        .map(|own| own.entry.grain(DVec3::ZERO).reach(&host.grain_table.clumps))
        .fold(0.0, f64::max)
        / host.units.length;
    let margin = (FRAGMENT_REACH + 1.0) * largest + 2.0 * host.params.radius;
    let [low, high] = granum_geometry::bounds(breaks.iter().map(|own| own.position));
    let (within, ranks) = ([low - margin, high + margin], host.ranks().clone());
    let mut near = Neighbourhoods::new(breaks, margin, host.cell());
    near.extend(ranks.gather(ranks.agree(backend.spheres_within(within[0], within[1]))?));
    let obstacles = obstacles_now(backend)?;

    let host = backend.host_mut();
    let (mut parents, mut fragments, mut unbroken) = (Vec::new(), Vec::new(), 0);
    for (number, broken) in breaks.iter().enumerate() {
        // A sink may have taken it in the same step.
        let Some((parent, others)) = near.take(number, broken.sphere) else {
            continue;
        };
        let Some((entries, spheres)) =
            fragments_of(host, (&parent, broken.entry), &others, &obstacles)
        else {
            near.extend([parent]);
            unbroken += u64::from(!broken.is_crushed);
            continue;
        };
        require_room(host, entries.len())?;
        let (table, arrivals) = (&mut host.grain_table, &mut host.measures.arrivals);
        let (id, is_owned) = (table.owner(parent.id), table.holds_sphere(parent.id));
        arrivals.note(table.entries.ids, false, arrivals.time_of(id));
        table.fragment((id, broken.entry), &entries, is_owned);
        host.last_step.displaced.push(id);
        host.timeline.disturb();
        if is_owned {
            parents.push(parent.id);
            fragments.extend_from_slice(&spheres);
        }
        near.extend(spheres);
    }
    if ranks.any(!parents.is_empty()) {
        ranks.agree(backend.replace(&parents, within, &fragments))?;
    }
    Ok(unbroken)
}

/// The spheres around each of a step's breaks.
struct Neighbourhoods {
    breaks: Grid,
    /// None once it is taken.
    spheres: Vec<Option<Sphere>>,
    /// For each break, places in that list.
    lists: Vec<Vec<usize>>,
}

impl Neighbourhoods {
    fn new(breaks: &[Break], radius: f64, cell: Cell) -> Self {
        let mut grid = Grid::new([radius; 2], breaks.len(), cell);
        for (own, number) in breaks.iter().zip(0..) {
            grid.insert(number, own.position, radius);
        }
        Self {
            breaks: grid,
            spheres: Vec::new(),
            lists: vec![Vec::new(); breaks.len()],
        }
    }

    fn extend(&mut self, spheres: impl IntoIterator<Item = Sphere>) {
        let mut found = Vec::new();
        for sphere in spheres {
            self.breaks
                .search(sphere.position, sphere.radius, &mut found);
            for &number in &found {
                self.lists[number as usize].push(self.spheres.len());
            }
            self.spheres
                .extend((!found.is_empty()).then_some(Some(sphere)));
        }
    }

    /// Removes the sphere with this `id`, and returns it with the others around the break of this `number`.
    fn take(&mut self, number: usize, id: u32) -> Option<(Sphere, Vec<Sphere>)> {
        let list = &self.lists[number];
        let parent = list
            .iter()
            .find_map(|&place| self.spheres[place].take_if(|sphere| sphere.id == id))?;
        Some((
            parent,
            list.iter()
                .filter_map(|&place| self.spheres[place])
                .collect(),
        ))
    }
}

/// The fragments of a `parent`, with the next ids and its motion, unless they find no room.
fn fragments_of(
    host: &HostState,
    (parent, entry): (&Sphere, GrainEntry),
    near: &[Sphere],
    obstacles: &[Obstacle],
) -> Option<(Vec<GrainEntry>, Vec<Sphere>)> {
    let (table, cell) = (&host.grain_table, host.cell());
    let shares = table.breakages[entry.material.index()]?.fragments(2.0 * entry.radius);
    let surface = |sphere: &Sphere| {
        let clump = table.clumps.get(sphere.template as usize);
        sphere.surface(clump.and_then(|clump| clump.template().solid.as_deref()))
    };
    let neighbours = near
        .iter()
        .map(|other| surface(other).moved(cell.shortest(other.position - parent.position)));
    let is_near = |other: &PlacedSolid<'_>| {
        other.center.length() < (FRAGMENT_REACH + 1.0) * parent.radius + other.reach()
    };
    let surroundings = Surroundings {
        parent: surface(parent).moved(cell.wrap(parent.position)),
        neighbours: neighbours.filter(is_near).collect(),
        obstacles,
        gravity: host.params.gravity,
    };
    let offsets = surroundings.place(&shares, random::bits(stream_of(host, parent.id), 1))?;
    let fragments =
        shares
            .iter()
            .zip(offsets)
            .zip(table.entries.ids..)
            .map(|((share, offset), id)| {
                let entry = GrainEntry {
                    radius: share * entry.radius,
                    ..entry
                };
                let sphere = Sphere {
                    id: id * table.stride,
                    radius: share * parent.radius,
                    inverse_mass: host.units.mass / table.mass(&entry),
                    position: cell.wrap(parent.position + offset),
                    velocity: parent.velocity - cell.strain_rate() * offset,
                    spin: share * parent.spin,
                    ..*parent
                };
                (entry, sphere)
            });
    Some(fragments.unzip())
}

fn require_room(host: &HostState, more: usize) -> Result<()> {
    let table = &host.grain_table;
    let (ids, grains) = (
        most_ids(&table.clumps),
        most_grains(&table.clumps, host.ranks()),
    );
    if table.entries.ids as usize + more <= ids && table.present().grains as usize + more <= grains
    {
        return Ok(());
    }
    let message =
        format!("fragments would bring the run beyond {grains} grains at a time, or {ids} in all");
    Err(too_large(message, "raise smallest_diameter"))
}
