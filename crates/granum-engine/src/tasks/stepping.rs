//! The loop that runs a backend, and stops it for each host task that the schedule has.

use granum_base::checks::{require, require_positive};
use granum_base::{EventId, Halo, Result, WallId};
use granum_geometry::Pose;
use granum_model::setup::Timeline;
use granum_model::{ChangeKind, Report};

use super::breaking::{break_grains, take_breaks};
use super::insertion::insert_batch;
use super::measuring::{cell_virial, take_measures};
use super::readings::agreed;
use crate::backend::Backend;
use crate::data::{Goal, Lookahead};
use crate::host::{HostState, add_wall_work, fire_events, record_body_contacts, record_step};
use crate::machines::StepLinks;

/// Converts the times of [`World::advance_toward`](crate::World::advance_toward) to ticks, and
/// refuses those that cannot be reached from the time `now`. All are in s.
pub(crate) fn goal(timeline: &Timeline, now: f64, end: f64, pause: f64) -> Result<Goal> {
    let latest = timeline.seconds(u64::MAX / 2);
    require(
        "duration",
        end,
        (now..=latest).contains(&end),
        &format!("a time from now, {now} s, to {latest:.1e} s"),
        "give a time in seconds that is ahead and takes fewer than 1e12 steps",
    )?;
    let help = "give it in seconds";
    require("pause", pause.min(end), !pause.is_nan(), "a time", help)?;
    let end = timeline.ticks(end).max(timeline.now);
    Ok(Goal {
        pause: timeline.ticks(pause).max(timeline.now + 1).min(end),
        end,
    })
}

/// Steps towards the time `end` until the time `pause`, both in s, or until `stop` has fired.
pub(crate) fn advance(
    backend: &mut impl Backend,
    end: f64,
    pause: f64,
    stop: Option<EventId>,
) -> Result<Report> {
    let host = backend.host();
    let goal = goal(&host.timeline, host.last_step.end, end, pause)?;
    let report = run_to(backend, goal, stop)?;
    if backend.host().ticks() >= goal.end {
        backend.host_mut().last_step.end = end;
    }
    Ok(report)
}

/// Steps until `goal.pause`, or until the event `stop` has fired.
pub(crate) fn run_to(
    backend: &mut impl Backend,
    goal: Goal,
    stop: Option<EventId>,
) -> Result<Report> {
    let mut report = Report {
        max_overlap: backend.host().params.max_overlap,
        ..Report::default()
    };
    let stepped = step_to(backend, goal, stop, &mut report);
    stepped.and(record_departures(backend))?;
    let host = backend.host_mut();
    (host.notices).add_to(&mut report, &host.grain_table, &mut host.inserters);
    Ok(report)
}

fn step_to(
    backend: &mut impl Backend,
    goal: Goal,
    stop: Option<EventId>,
    report: &mut Report,
) -> Result<()> {
    let (mut records, mut links) = (Vec::new(), None);
    loop {
        if backend.host().ticks() >= backend.host().next_measure() {
            take_measures(backend)?;
        }
        if backend.host().ticks() >= backend.host().schedule.next_task {
            do_host_tasks(backend)?;
        }
        // An event may have begun the averages.
        if backend.host().ticks() >= backend.host().next_measure() {
            continue;
        }
        let host @ HostState { timeline, .. } = backend.host();
        if timeline.now >= goal.pause || stop.is_some_and(|e| timeline.fired_at(e).is_some()) {
            return Ok(());
        }
        host.equipment.check_strain(timeline)?;
        // Rebalancing loses the last step's contacts, so it waits until the next is sure to follow.
        if timeline.now >= host.share.due {
            record_departures(backend)?;
            rebalance(backend)?;
            continue;
        }
        let mut leg = host.schedule.limit(goal);
        leg.pause = leg.pause.min(host.share.due).min(host.next_measure());
        let mut lookahead = lookahead_within(host, leg);
        if host.params.has_breakage {
            (leg.pause, lookahead) = (timeline.now + 1, Lookahead::default());
        }
        if host.machines.contacts.are_due() {
            (leg.pause, lookahead) = (timeline.now + 1, Lookahead::default());
            // A backend may take several calls for one step.
            if links.is_none() {
                links = Some(link(backend)?);
            }
        }
        let outcome = backend.run_ahead(leg, &lookahead, &mut records);
        for mut record in records.drain(..) {
            let breaks = take_breaks(backend.host(), &mut record.incidents);
            let velocities = backend.host().wall_velocities(&record);
            let mut step = record_step(backend.host_mut(), &record);
            if let Some(links) = links.take() {
                let histories = backend.contact_histories()?;
                record_body_contacts(backend.host_mut(), &links, &histories, &mut step);
            }
            add_wall_work(&velocities, &mut step);
            if !breaks.is_empty() && outcome.is_ok() {
                step.unbroken = break_grains(backend, &breaks)?;
            }
            report.merge(&step);
        }
        outcome?;
    }
}

/// As much of the caller's look-ahead as ends by the next host task or measure. Ranks take every step together.
fn lookahead_within(host: &HostState, leg: Goal) -> Lookahead {
    if host.ranks().are_several() {
        return Lookahead::default();
    }
    Lookahead {
        until: (host.lookahead.until.min(host.schedule.next_task))
            .min(host.next_measure())
            .min(leg.end),
        readings: host.lookahead.readings.clone(),
    }
}

/// Gives the backend the joints and the contacts of bodies for its next step.
fn link(backend: &mut impl Backend) -> Result<StepLinks> {
    fetch_body_contacts(backend)?;
    let states = backend.bodies()?;
    let host = backend.host_mut();
    let (walls, timeline) = (&host.equipment.walls, &host.timeline);
    let links = (host.machines).find_links(&states, walls, timeline, &host.units, &host.params);
    backend.link(&links.linkage)?;
    Ok(links)
}

/// Brings the host's contacts of bodies up to date, if the backend has been finding them.
pub(crate) fn fetch_body_contacts(backend: &mut impl Backend) -> Result<()> {
    if let Some(found) = backend.found_body_contacts()? {
        backend.host_mut().machines.contacts.take_found(found);
    }
    Ok(())
}

fn do_host_tasks(backend: &mut impl Backend) -> Result<()> {
    record_departures(backend)?;
    // An event can start an inserter, whose end can fire another event.
    loop {
        let host = backend.host_mut();
        let (timeline, grains) = (&mut host.timeline, &host.grain_table);
        let (inserters, bodies) = (&host.inserters, &host.machines.bodies);
        let rest_step = host.params.rest_step * host.units.time;
        if fire_events(timeline, grains, inserters, bodies, rest_step) {
            host.schedule.renewal = 0;
        }
        match (inserters.iter()).position(|inserter| inserter.due(timeline) <= timeline.now) {
            Some(number) => insert_batch(backend, number)?,
            None => break,
        }
    }
    make_changes(backend)?;
    let host = backend.host_mut();
    host.schedule.note_poll(host.timeline.now);
    if host.schedule.needs_renewal(&host.timeline) {
        return renew_boundaries(backend);
    }
    plan_tasks(host);
    Ok(())
}

/// Collective: makes the scene's changes whose moment has come.
fn make_changes(backend: &mut impl Backend) -> Result<()> {
    loop {
        let host = backend.host_mut();
        let Some(change) = host.changes.take_due(&host.timeline) else {
            return Ok(());
        };
        host.schedule.renewal = 0;
        match change {
            ChangeKind::Motion(wall, motion) => {
                host.equipment.walls[wall.index()].change_motion(
                    &motion,
                    &host.timeline,
                    &host.units,
                );
            }
            ChangeKind::Friction(..) => {
                let [of_grains, of_bodies] = host.renew_surfaces()?;
                agreed(backend, |backend| {
                    backend.set_surfaces(&of_grains, &of_bodies)
                })?;
            }
        }
    }
}

fn plan_tasks(host: &mut HostState) {
    let (timeline, inserters) = (&host.timeline, &host.inserters);
    (host.schedule).plan(
        timeline,
        inserters,
        &host.equipment,
        &host.machines,
        &host.changes,
    );
}

/// Collective: takes the grains that sinks have removed out of the table. Nothing acts on that
/// before the next host tasks.
fn record_departures(backend: &mut impl Backend) -> Result<()> {
    let departures = backend.departures();
    let host = backend.host_mut();
    let (grains, ranks) = (&mut host.grain_table, &host.share.ranks);
    let departures = ranks.agree(departures)?.into_iter().map(|departure| {
        let id = grains.owner(departure.id);
        ((id, grains.entries.entry(id)), departure.sink)
    });
    for (grain, sink) in ranks.gather(departures.collect()) {
        grains.depart(grain, host.equipment.zone_sinks[sink as usize]);
        (host.last_step.displaced).extend(ranks.are_several().then_some(grain.0));
    }
    Ok(())
}

/// Collective. Departures must have been recorded, since they name the sinks of the old conditions.
fn renew_boundaries(backend: &mut impl Backend) -> Result<()> {
    if backend.host().equipment.holds_stress() {
        let virial = cell_virial(backend)?;
        let host = backend.host_mut();
        host.equipment.steer_cell(virial, &host.timeline);
    }
    let boundaries = backend.host_mut().begin_boundaries();
    let outcome = backend.set_boundaries(&boundaries);
    let host = backend.host_mut();
    let outcome = host.ranks().agree(outcome);
    if outcome.is_err() {
        host.schedule.renewal = 0;
    }
    plan_tasks(host);
    outcome
}

/// Collective: deals the grains out to the ranks anew, if their shares have become uneven or mixed.
fn rebalance(backend: &mut impl Backend) -> Result<()> {
    let ghosts = backend.halo().map_or(0, Halo::ghosts);
    let host = backend.host_mut();
    let spheres = host.grain_table.spheres_in_share();
    if host.share.check_balance(spheres, ghosts, host.timeline.now) {
        return Ok(());
    }
    let ranks = host.ranks().clone();
    let leaving = ranks.agree(backend.move_out())?;
    let host = backend.host_mut();
    let (cell, params) = (host.cell(), &host.params);
    let step = params.rest_step.min(host.last_step.span.max(0.0) * 2.0);
    let mut grains = (host.share).migrate(leaving, &mut host.grain_table, &cell);
    (host.share).add_ghosts(
        &mut grains,
        &host.grain_table,
        &cell,
        [step, params.envelope_margin, params.radius],
    );
    host.profile.rebalances += 1;
    ranks.agree(backend.move_in(grains))
}

/// Replaces a wall's motion by a sweep to `pose`, or with no `seconds` by a jump.
pub(crate) fn move_wall(
    backend: &mut impl Backend,
    wall: WallId,
    pose: Pose,
    seconds: Option<f64>,
) -> Result<()> {
    pose.validate()?;
    if let Some(seconds) = seconds {
        require_positive("seconds", seconds, "to jump at once, use `teleport_wall`")?;
    }
    record_departures(backend)?;
    let host = backend.host_mut();
    let (timeline, units) = (&host.timeline, &host.units);
    (host.equipment).move_wall(wall, pose, seconds, timeline, units, &host.params)?;
    renew_boundaries(backend)
}
