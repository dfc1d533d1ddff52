//! Takes the measures that gather over a run, and reads them. None of it changes a run, and all of it
//! is collective.

use std::ops::Range;

use granum_base::{Error, MaterialId, ProbeId, Result, Units, WallId};
use granum_model::{FieldCell, ImpactBin, WallBand, WallTractions};

use super::readings::{agreed, bulk_grains, contacts, mapped_wall, triangle_loads};
use crate::backend::Backend;
use crate::data::MeterLayout;
use crate::host::HostState;
use crate::measures::{Sampler, Subject, TractionHistory};
use crate::params::IMPACT_BINS;

/// Some of the sums of [`MeterLayout`], over all ranks.
pub(crate) fn meter_sums(backend: &mut impl Backend, numbers: Range<usize>) -> Result<Vec<f64>> {
    let mut sums = agreed(backend, |backend| backend.meter_sums(numbers))?;
    backend.host().ranks().sum_each(&mut sums);
    Ok(sums)
}

/// Does all that is [due](crate::measures::Measures::due).
pub(super) fn take_measures(backend: &mut impl Backend) -> Result<()> {
    let now = backend.host().ticks();
    if backend.host().measures.since.is_none() {
        return begin_averages(backend);
    }
    if backend.host().measures.peak_due() <= now {
        end_window(backend)?;
    }
    for number in 0..backend.host().measures.samplers.len() {
        if backend.host().measures.samplers[number].due() <= now {
            sample(backend, number)?;
        }
    }
    Ok(())
}

fn mapped_walls(host: &HostState) -> Vec<usize> {
    let walls = host.equipment.walls.iter().enumerate();
    walls
        .filter(|(_, wall)| wall.is_mapped)
        .map(|(number, _)| number)
        .collect()
}

fn begin_averages(backend: &mut impl Backend) -> Result<()> {
    for wall in mapped_walls(backend.host()) {
        let wear = total_wear(backend, WallId(wall as u32))?;
        let host = backend.host_mut();
        let history = &mut host.measures.tractions[wall];
        *history = TractionHistory::new(host.measures.layout.triangles[wall].len());
        (history.earlier_wear, host.equipment.walls[wall].exposure) = (wear, 0.0);
    }
    agreed(backend, Backend::restart_meters)?;
    let host = backend.host_mut();
    host.measures.begin(&host.timeline);
    Ok(())
}

fn end_window(backend: &mut impl Backend) -> Result<()> {
    for wall in mapped_walls(backend.host()) {
        let impulses = meter_sums(backend, backend.host().measures.layout.impulses(wall))?;
        let measures = &mut backend.host_mut().measures;
        measures.tractions[wall].end_window(&impulses, measures.peak_span);
    }
    let host = backend.host_mut();
    host.measures.begin_window(host.timeline.now);
    Ok(())
}

/// Adds the state now to the sampler of this `number`.
fn sample(backend: &mut impl Backend, number: usize) -> Result<()> {
    let (grains, contacts) = match &backend.host().measures.samplers[number].subject {
        Subject::Grains(grid) => (bulk_grains(backend, grid.bounds)?, Vec::new()),
        Subject::Wall(_) => (Vec::new(), contacts(backend)?),
    };
    let host = backend.host_mut();
    let (timeline, sampler) = (&host.timeline, &mut host.measures.samplers[number]);
    let weight = sampler.pass(timeline.now);
    sampler.weight += weight;
    match &mut sampler.subject {
        Subject::Grains(grid) => {
            let cell = host.equipment.cell(timeline, &Units::SI);
            grid.add(
                &grains,
                &host.grain_table.clumps,
                &cell,
                weight,
                &mut sampler.sums,
            );
        }
        Subject::Wall(profile) => {
            profile.add_forces(&contacts, weight, &mut sampler.sums);
            let presence =
                host.equipment.walls[profile.wall.index()].presence(timeline, &host.units);
            if let Some((pose, _)) = presence.filter(|_| host.share.ranks.is_first()) {
                profile.add_areas(pose, weight, &mut sampler.sums);
            }
        }
    }
    Ok(())
}

/// The sampler of `probe` if it has one, and its sums over all ranks.
fn samples(host: &HostState, probe: ProbeId) -> Result<Option<(&Sampler, Vec<f64>)>> {
    probe.among(&host.measures.spectra)?;
    let sampler = (host.measures.samplers.iter()).find(|sampler| sampler.probe == probe.index());
    Ok(sampler.map(|sampler| {
        let mut sums = sampler.sums.clone();
        host.ranks().sum_each(&mut sums);
        (sampler, sums)
    }))
}

fn wrong_probe(probe: ProbeId, kind: &str, maker: &str) -> Error {
    let message = format!("probe {} is no {kind}", probe.0);
    Error::input(
        message,
        format!("give the id of one made by `Probe::{maker}`"),
    )
}

pub(crate) fn field(host: &HostState, probe: ProbeId) -> Result<Vec<FieldCell>> {
    match samples(host, probe)? {
        Some((
            Sampler {
                subject: Subject::Grains(grid),
                weight,
                ..
            },
            sums,
        )) => Ok(grid.means(&sums, *weight)),
        _ => Err(wrong_probe(
            probe,
            "field or profile of the grains",
            "field` or `Probe::profile",
        )),
    }
}

pub(crate) fn wall_profile(host: &HostState, probe: ProbeId) -> Result<Vec<WallBand>> {
    match samples(host, probe)? {
        Some((
            Sampler {
                subject: Subject::Wall(profile),
                weight,
                ..
            },
            sums,
        )) => Ok(profile.means(&sums, *weight)),
        _ => Err(wrong_probe(probe, "profile of a wall", "wall_profile")),
    }
}

pub(crate) fn impacts(backend: &mut impl Backend, probe: ProbeId) -> Result<Vec<ImpactBin>> {
    let measures = &backend.host().measures;
    let number = probe.among(&measures.spectra)?;
    let number = number.ok_or_else(|| wrong_probe(probe, "probe of impacts", "impacts"))?;
    if measures.since.is_none() {
        return Ok(Vec::new());
    }
    let sums = meter_sums(backend, measures.layout.spectrum(number))?;
    let (layout, joules) = (
        &backend.host().measures.layout,
        backend.host().units.energy(),
    );
    let materials = layout.materials as u32;
    let pairs = (0..materials).flat_map(|low| (low..materials).map(move |high| [low, high]));
    let bins = pairs.flat_map(|pair| (0..IMPACT_BINS).map(move |bin| (pair, bin)));
    let filled = bins.filter_map(|(pair, bin)| {
        let (entry, edge) = (layout.entry(pair, bin), |bin| layout.edge(bin) * joules);
        let range = match bin {
            0 => [0.0, edge(1)],
            _ if bin == IMPACT_BINS - 1 => [edge(bin), f64::INFINITY],
            _ => [edge(bin), edge(bin + 1)],
        };
        let (count, energy) = (sums[entry] as u64, sums[entry + 1] * edge(bin));
        (count > 0).then(|| ImpactBin::new(pair.map(MaterialId), range, count, energy))
    });
    Ok(filled.collect())
}

pub(crate) fn wall_tractions(backend: &mut impl Backend, wall: WallId) -> Result<WallTractions> {
    mapped_wall(backend.host(), wall)?;
    let (wall, layout) = (wall.index(), &backend.host().measures.layout);
    let numbers = [layout.impulses(wall), layout.centers(wall)];
    let [impulses, centers] = numbers.map(|numbers| meter_sums(backend, numbers));
    let host @ HostState { measures, .. } = backend.host();
    let (impulses, centers) = (impulses?, centers?);
    let (sums, state) = ([&impulses[..], &centers[..]], &host.equipment.walls[wall]);
    Ok(measures.tractions[wall].tractions(sums, state, &host.timeline, &host.units))
}

/// The wear load on a mapped wall since the start, in N m.
pub(crate) fn total_wear(backend: &mut impl Backend, wall: WallId) -> Result<f64> {
    let later: f64 = triangle_loads(backend, wall)?
        .iter()
        .map(|load| load.wear_load)
        .sum();
    Ok(backend.host().measures.tractions[wall.index()].earlier_wear + later)
}

/// The integrals since the start of the cell's stress times its volume, in J s.
pub(crate) fn cell_virial(backend: &mut impl Backend) -> Result<[f64; 4]> {
    let sums = meter_sums(backend, MeterLayout::VIRIAL)?;
    let units = &backend.host().units;
    Ok(std::array::from_fn(|n| {
        sums[n] * units.energy() * units.time
    }))
}
