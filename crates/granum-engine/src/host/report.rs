//! From a backend's record of a step to the host's state after it, and to a report in SI.

use glam::DVec3;
use granum_base::GrainId;
use granum_model::{Passage, Report};

use super::locations::{add_deepest_contact, add_incidents};
use super::state::HostState;
use crate::data::{ContactHistory, Crossing, StepRecord, impulse_in_si};
use crate::machines::StepLinks;

/// Unless an event gives a speed, grains are at rest below this share of the least scale of speeds.
const REST_SPEED: f64 = 0.1;
/// A nip goes on if its grain is pinched again within this many steps of a bed at rest.
const NIP_PAUSE: f64 = 8.0;

/// Moves the host on by one committed step, and reports that step.
pub(crate) fn record_step(host: &mut HostState, record: &StepRecord) -> Report {
    let (units, params, timeline) = (&host.units, &host.params, &mut host.timeline);
    let (last_step, equipment) = (&mut host.last_step, &mut host.equipment);
    let (profile, machines, notices) = (&mut host.profile, &mut host.machines, &mut host.notices);
    let start = timeline.seconds(timeline.now);
    timeline.now += u64::from(record.ticks);
    let slow = REST_SPEED * params.rest_speed * units.speed();
    timeline.note_speed(record.top_speed * units.speed(), slow);
    last_step.displaced.clear();
    (last_step.span, last_step.end) = (record.span, timeline.seconds(timeline.now));
    profile.steps += 1;
    profile.searches += u64::from(record.searches);
    profile.redos += u64::from(record.redos);
    profile.contact_updates += record.contact_updates;
    equipment.record_step(record, units);
    host.measures.peak_span += record.span;

    let on_bodies = record.body_impulses.iter();
    let mut report = Report {
        seconds: timeline.seconds(record.ticks.into()),
        steps: 1,
        iterations: record.sweeps.into(),
        residual: record.residual,
        peak_overlap: record.overlap,
        contacts: record.contacts as usize,
        kinetic_energy: record.kinetic_energy * units.impulse() * units.speed(),
        max_overlap: params.max_overlap,
        initial_overlap: notices.initial_overlap.take(),
        overlapping_steps: (record.overlap > params.max_overlap).into(),
        unconverged_steps: (!record.converged).into(),
        impulse_seconds: record.span * units.time,
        wall_impulses: equipment.reported_impulses(&record.wall_impulses, units),
        body_impulses: on_bodies.map(|&sum| impulse_in_si(sum, units)).collect(),
        work: [
            record
                .surface_work
                .iter()
                .map(|work| work * units.energy())
                .collect(),
            Vec::new(),
        ],
        ..Report::default()
    };
    (report.body_impulses).resize(machines.bodies.properties.len(), [DVec3::ZERO; 2]);
    (machines.joints).record_step(&record.joints, params.rest_step, units, &mut report);

    report.notes.initial = report.initial_overlap.and(notices.initial_location.take());
    report.notes.nips.pause = NIP_PAUSE * params.rest_step * units.time;
    add_incidents(host, start, &record.incidents, &mut report);
    if host.measures.layout.crossings_per_grain > 0 {
        log_passages(host, &record.crossings);
    }
    report
}

/// Collective: gives every rank the `crossings` of the step that has just ended, in SI and in order.
fn log_passages(host: &mut HostState, crossings: &[Crossing]) {
    let (table, units, cell, time) = (
        &host.grain_table,
        &host.units,
        host.cell(),
        host.last_step.end,
    );
    let passages = crossings.iter().filter_map(|crossing| {
        let (id, position) = (table.owner(crossing.sphere), cell.wrap(crossing.position));
        let (entry, sign) = (
            table.entries.entry(id),
            if crossing.is_backwards { -1.0 } else { 1.0 },
        );
        Some(Passage::new(
            host.equipment.logger(crossing.zone)?,
            time,
            GrainId(id),
            entry.material,
            entry.radius,
            sign * table.mass(&entry),
            time - host.measures.arrivals.time_of(id),
            units.metres(position),
            (crossing.velocity + cell.strain_rate() * (position - cell.center)) * units.speed(),
        ))
    });
    let mut passages = host.ranks().gather(passages.collect());
    passages.sort_by_key(|passage| (passage.logger, passage.grain));
    host.measures.passages.extend(passages);
}

/// Adds to a step's `report` the work of the walls, from their [`HostState::wall_velocities`].
pub(crate) fn add_wall_work(velocities: &[(usize, [DVec3; 2])], report: &mut Report) {
    for &(wall, [linear, angular]) in velocities {
        let ([impulse, moment], work) = (report.wall_impulses[wall], &mut report.work[0]);
        work.resize(work.len().max(wall + 1), 0.0);
        work[wall] -= impulse.dot(linear) + moment.dot(angular);
    }
}

/// Takes the `histories` that the last step left of the host's contacts, and adds to its `report`.
pub(crate) fn record_body_contacts(
    host: &mut HostState,
    links: &StepLinks,
    histories: &[ContactHistory],
    report: &mut Report,
) {
    (host.machines.contacts).record_step(links, histories, report);
    add_deepest_contact(host, report);
}
