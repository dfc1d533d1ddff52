//! The direction of a run: the host's host tasks between a backend's steps.
//!
//! Host tasks are due at ticks that depend only on the scene and its state, and a backend is never
//! let past one. So neither a caller's pauses nor the steps that one call makes change the motion.

use granum_base::checks::require_positive;
use granum_base::{Error, EventId, Result, WallId, is_in_range};
use granum_geometry::Pose;
use granum_model::setup::{FASTEST_SWEEP, NEVER, SLACK, TICKS_PER_STEP, out_of_reach};
use granum_model::{Condition, Report};

use super::insertion::insert;
use super::mechanics::{Linked, link};
use super::{BOUNDARIES_STEPS, Backend, BoundaryConditions, Goal, HostState, StepRecord};
use crate::share::rebalance;

/// Events that wait for a state look at it after this many beats.
const POLL_BEATS: f64 = 8.0;
/// Rest lasts at least this many steps of a bed at rest, in which a loose grain shows by falling.
const LEAST_REST: f64 = 4.0;

/// When host tasks are due, in ticks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Agenda {
    /// A step must end exactly here.
    landing: u64,
    /// No step may start at or after this.
    host_tasks: u64,
    restating: u64,
    polling: u64,
}

impl Agenda {
    pub const START: Self = Self {
        landing: NEVER,
        host_tasks: 0,
        restating: NEVER,
        polling: 0,
    };

    /// Whether a checkpoint could hold it.
    pub fn is_sound(&self) -> bool {
        self.landing >= SLACK && self.host_tasks <= self.landing
    }

    /// Has the boundary conditions restated before the next step.
    pub fn restate_soon(&mut self) {
        (self.host_tasks, self.restating) = (0, 0);
    }
}

/// Steps until `goal.pause`, or until the event `stop` has fired.
pub(crate) fn run_to(
    engine: &mut impl Backend,
    goal: Goal,
    stop: Option<EventId>,
) -> Result<Report> {
    let mut report = engine.host().empty_report();
    let stepped = step_to(engine, goal, stop, &mut report);
    stepped.and(drain(engine))?;
    engine.host_mut().add_notices(&mut report);
    Ok(report)
}

fn step_to(
    engine: &mut impl Backend,
    goal: Goal,
    stop: Option<EventId>,
    report: &mut Report,
) -> Result<()> {
    let (mut records, mut linked) = (Vec::new(), None);
    loop {
        if engine.host().ticks() >= engine.host().agenda.host_tasks {
            do_host_tasks(engine)?;
        }
        let HostState {
            timeline,
            agenda,
            surroundings,
            mechanics,
            share,
            ..
        } = engine.host();
        if timeline.now >= goal.pause || stop.is_some_and(|e| timeline.fired_at(e).is_some()) {
            return Ok(());
        }
        surroundings.check_strain(timeline)?;
        // This loses the last step's contacts, so it waits until the next is sure to follow.
        if timeline.now >= share.due {
            drain(engine)?;
            rebalance(engine)?;
            continue;
        }
        let mut leg = Goal {
            pause: goal.pause.min(agenda.host_tasks).min(share.due),
            end: if agenda.landing.saturating_add(SLACK) < goal.end {
                agenda.landing
            } else {
                goal.end
            },
        };
        if mechanics.pairs.are_due() {
            leg.pause = timeline.now + 1;
            // A backend may take several calls for one step.
            if linked.is_none() {
                linked = Some(link(engine)?);
            }
        }
        let outcome = engine.run(leg, &mut records);
        for record in records.drain(..) {
            enter(engine, &record, linked.take(), report)?;
        }
        outcome?;
    }
}

/// Books a committed step, with the contacts that the host gave it.
fn enter(
    engine: &mut impl Backend,
    record: &StepRecord,
    linked: Option<Linked>,
    report: &mut Report,
) -> Result<()> {
    let mut step = engine.host_mut().enter(record);
    if let Some(linked) = linked {
        let histories = engine.contact_histories()?;
        engine
            .host_mut()
            .enter_contacts(&linked, &histories, &mut step);
    }
    engine.host().locate_at_bodies(&mut step);
    report.merge(&step);
    Ok(())
}

fn do_host_tasks(engine: &mut impl Backend) -> Result<()> {
    drain(engine)?;
    // An event can start an inserter, whose end can fire another event.
    loop {
        engine.host_mut().watch_events();
        let HostState {
            timeline, feeders, ..
        } = engine.host();
        match feeders
            .iter()
            .position(|feeder| feeder.due(timeline) <= timeline.now)
        {
            Some(feeder) => insert(engine, feeder)?,
            None => break,
        }
    }
    let host = engine.host_mut();
    let now = host.ticks();
    if now >= host.agenda.polling {
        host.agenda.polling =
            now.saturating_add(host.timeline.ticks(POLL_BEATS * host.beat).max(1));
    }
    if now >= host.agenda.restating || host.timeline.reached(host.agenda.landing) {
        return set_boundaries(engine);
    }
    host.plan_host_tasks();
    Ok(())
}

/// Books the grains that sinks have removed. Nothing acts on that before the next host tasks.
fn drain(engine: &mut impl Backend) -> Result<()> {
    let departures = engine.departures();
    let HostState {
        grain_table,
        surroundings,
        share,
        newcomers,
        ..
    } = engine.host_mut();
    let departures = share.ranks.agree(departures)?.into_iter().map(|departure| {
        let id = grain_table.owner(departure.id);
        ((id, grain_table.register.entry(id)), departure.sink)
    });
    for (grain, sink) in share.ranks.gather(departures.collect()) {
        grain_table.depart(grain, surroundings.zone_sinks[sink as usize]);
        newcomers.extend(share.ranks.are_several().then_some(grain.0));
    }
    Ok(())
}

/// Departures must have been drained, since they name the sinks of the boundary conditions in force.
fn set_boundaries(engine: &mut impl Backend) -> Result<()> {
    let boundaries = engine.host_mut().next_boundaries();
    let outcome = engine.set_boundaries(&boundaries);
    let host = engine.host_mut();
    let outcome = host.ranks().agree(outcome);
    if outcome.is_err() {
        host.agenda.restating = 0;
    }
    host.plan_host_tasks();
    outcome
}

/// Replaces a wall's motion by a sweep to `pose`, or with no `seconds` by a jump.
pub(crate) fn move_wall(
    engine: &mut impl Backend,
    wall: WallId,
    pose: Pose,
    seconds: Option<f64>,
) -> Result<()> {
    pose.validate()?;
    if let Some(seconds) = seconds {
        require_positive("seconds", seconds, "to jump at once, use `teleport_wall`")?;
    }
    drain(engine)?;
    let HostState {
        timeline,
        surroundings,
        units,
        params,
        ..
    } = engine.host_mut();
    let track = wall.among(&surroundings.tracks)?;
    if !is_in_range(units.point(pose.transform_point(track.compiled.frame.position)) / 2.0) {
        return Err(out_of_reach(&format!("pose of wall {}", wall.0), units));
    }
    let plan = track.plan_to(pose, seconds, timeline, units);
    let speed = plan.top_pace().speed;
    if speed / units.speed() * params.longest_step() > FASTEST_SWEEP * params.radius {
        return Err(Error::input(
            format!(
                "wall {} would move at {speed:.1e} m/s, which no step can follow",
                wall.0
            ),
            "allow more seconds, or use `teleport_wall`",
        ));
    }
    surroundings.tracks[wall.index()].path = plan;
    set_boundaries(engine)
}

impl HostState {
    /// Begins the boundary conditions that holds from now.
    pub(super) fn next_boundaries(&mut self) -> BoundaryConditions {
        let mut boundaries =
            (self.surroundings).set_boundaries(&self.timeline, &self.units, self.gravity);
        let varies = (self.mechanics).set_boundaries(&mut boundaries, &self.timeline, &self.units);
        boundaries.is_driven |= (boundaries.drives.iter())
            .any(|drive| drive.follows_target() && drive.max_effort.is_infinite());
        let moves = varies || boundaries.moves();
        let longest = u64::from(BOUNDARIES_STEPS) * u64::from(TICKS_PER_STEP);
        self.agenda.restating = if moves { self.ticks() + longest } else { NEVER };
        boundaries
    }

    fn plan_host_tasks(&mut self) {
        let Self {
            timeline,
            feeders,
            agenda,
            ..
        } = self;
        let edges = feeders
            .iter()
            .map(|feeder| timeline.next_edge(feeder.inserter.window));
        let others = [
            timeline.next_event(),
            self.surroundings.next_landing(timeline),
            self.mechanics.landing,
        ];
        agenda.landing = timeline.first_ahead(edges.chain(others));
        let polling = if timeline.is_watching() {
            agenda.polling
        } else {
            NEVER
        };
        let batches = feeders.iter().map(|feeder| feeder.due(timeline));
        agenda.host_tasks = batches.fold(
            polling.min(agenda.restating).min(agenda.landing - SLACK),
            u64::min,
        );
    }

    fn watch_events(&mut self) {
        let Self {
            timeline,
            feeders,
            grain_table,
            ..
        } = self;
        if grain_table.free() == 0 && !self.mechanics.is_alone() {
            timeline.disturb();
        }
        let least_rest = LEAST_REST * self.params.rest_step * self.units.time;
        let fired = timeline.watch(|condition, rested| match condition {
            Condition::Time(_) => false,
            Condition::AtRest { seconds, .. } => rested >= seconds.max(least_rest),
            Condition::Finished(inserter) => feeders[inserter.index()].is_finished(),
            Condition::Removed(sink, mass) => {
                grain_table.tally(grain_table.by_sink[sink.index()]).mass >= mass
            }
            Condition::GrainsLeft(count) => {
                let was_filled =
                    grain_table.peak > count as u64 || feeders.iter().all(|f| f.is_spent());
                was_filled && grain_table.free() <= count as u64
            }
        });
        if fired {
            self.agenda.restating = 0;
        }
    }
}

granum_base::stored! { Agenda { landing, host_tasks, restating, polling } }
