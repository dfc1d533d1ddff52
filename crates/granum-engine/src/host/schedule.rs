//! When the host must interrupt a backend, and when events fire.
//!
//! These ticks depend only on the scene and its state, and a backend is never let past one. So
//! neither a caller's pauses nor the number of steps in one call change the motion.

use granum_model::Condition;
use granum_model::setup::{Drive, NEVER, SLACK, Scales, Timeline};

use super::changes::Changes;
use crate::data::{BoundaryConditions, Goal};
use crate::equipment::Equipment;
use crate::grains::{GrainTable, InserterState};
use crate::machines::{Bodies, Machines};

/// Events that wait for a state look at it after this many of the scene's time scales.
const POLL_INTERVAL: f64 = 8.0;
/// Rest lasts at least this many steps of a bed at rest, in which a loose grain shows by falling.
const LEAST_REST: f64 = 4.0;

/// When host tasks are due, in ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    /// A step must end exactly here, since something starts, stops or passes a keyframe.
    pub landing: u64,
    /// The first task is due here, and no step may start at or after it.
    pub next_task: u64,
    /// From here on the boundary conditions must be renewed.
    pub renewal: u64,
    /// The next look at events that wait for a state.
    next_poll: u64,
    poll_interval: u64,
}

impl Schedule {
    pub fn new(scales: &Scales, timeline: &Timeline) -> Self {
        Self {
            landing: NEVER,
            next_task: 0,
            renewal: NEVER,
            next_poll: 0,
            poll_interval: timeline.ticks(POLL_INTERVAL * scales.time_scale).max(1),
        }
    }

    /// Has the boundary conditions renewed before the next step.
    pub fn renew_soon(&mut self) {
        (self.next_task, self.renewal) = (0, 0);
    }

    /// Plans the end of `boundaries`, which `equipment` has put in force at the tick `now`.
    pub fn plan_renewal(
        &mut self,
        boundaries: &BoundaryConditions,
        equipment: &Equipment,
        now: u64,
    ) {
        let varies = |drive: &Drive| drive.slope != 0.0 || drive.amplitude != 0.0;
        let moves = boundaries.moves() || boundaries.drives.iter().any(varies);
        self.renewal = match moves || equipment.holds_stress() {
            true => now + equipment.most_boundary_ticks(),
            false => NEVER,
        };
    }

    pub fn needs_renewal(&self, timeline: &Timeline) -> bool {
        timeline.now >= self.renewal || timeline.reached(self.landing)
    }

    /// Notes that the events have been looked at `now`.
    pub fn note_poll(&mut self, now: u64) {
        if now >= self.next_poll {
            self.next_poll = now.saturating_add(self.poll_interval);
        }
    }

    /// Finds the next landing and the next task, once those that were due are done.
    pub fn plan(
        &mut self,
        timeline: &Timeline,
        inserters: &[InserterState],
        equipment: &Equipment,
        machines: &Machines,
        changes: &Changes,
    ) {
        let edges = (inserters.iter()).map(|inserter| timeline.next_edge(inserter.settings.window));
        let others = [
            timeline.next_event(),
            equipment.next_landing(timeline),
            machines.next_keyframe,
            changes.next(timeline),
        ];
        self.landing = timeline.first_ahead(edges.chain(others));
        let poll = match timeline.is_watching() {
            true => self.next_poll,
            false => NEVER,
        };
        let batches = inserters.iter().map(|inserter| inserter.due(timeline));
        self.next_task = batches.fold(poll.min(self.renewal).min(self.landing - SLACK), u64::min);
    }

    /// The part of `goal` that a backend may reach without the host.
    pub fn limit(&self, goal: Goal) -> Goal {
        Goal {
            pause: goal.pause.min(self.next_task),
            end: match self.landing.saturating_add(SLACK) < goal.end {
                true => self.landing,
                false => goal.end,
            },
        }
    }

    /// Whether a checkpoint could hold it.
    pub fn is_sound(&self) -> bool {
        self.landing >= SLACK && self.next_task <= self.landing
    }
}

/// Gives a time to each event whose condition now holds, and says whether there was any.
/// `rest_step` is that of a bed at rest, in s.
pub(crate) fn fire_events(
    timeline: &mut Timeline,
    grains: &GrainTable,
    inserters: &[InserterState],
    bodies: &Bodies,
    rest_step: f64,
) -> bool {
    // A scene that still waits for its grains is not at rest.
    if grains.free() == 0 && !bodies.are_alone() {
        timeline.disturb();
    }
    let least_rest = LEAST_REST * rest_step;
    timeline.watch(|condition, rested| match condition {
        Condition::Time(_) => false,
        Condition::AtRest { seconds, .. } => rested >= seconds.max(least_rest),
        Condition::Finished(inserter) => inserters[inserter.index()].is_finished(),
        Condition::Removed(sink, mass) => grains.tally(grains.by_sink[sink.index()]).mass >= mass,
        Condition::GrainsLeft(count) => {
            let was_filled = grains.peak > count as u64 || inserters.iter().all(|i| i.is_spent());
            was_filled && grains.free() <= count as u64
        }
    })
}

granum_base::carried!(Schedule {
    values: landing, next_task, renewal, next_poll;
    rebuilt: poll_interval;
});
