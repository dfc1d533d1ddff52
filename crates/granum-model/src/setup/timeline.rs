//! The clock in ticks, and the moments of a scene on it as they become known.

use granum_base::EventId;

use crate::{Condition, Event, Moment, TimeWindow};

/// Ticks of the clock in the longest step. An f32 holds every such count exactly.
pub const TICKS_PER_STEP: u32 = 1 << 23;
/// A moment this few ticks ahead counts as reached, so that rounding never leaves a sliver of a step.
pub const SLACK: u64 = 16;
/// The tick of what is not yet known to happen.
pub const NEVER: u64 = u64::MAX;

/// The clock of a run, and the times at which its events fire.
#[derive(Clone, Debug)]
pub struct Timeline {
    pub now: u64,
    /// In s.
    pub tick: f64,
    events: Vec<Event>,
    /// Per event, when it fires or has fired, in s.
    firing_times: Vec<Option<f64>>,
    /// Per event, the last tick at which the grains were not at rest by its measure.
    last_moving: Vec<u64>,
}

/// A [`TimeWindow`] in ticks.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: u64,
    pub stop: u64,
}

impl Timeline {
    pub fn new(events: &[Event], tick: f64) -> Self {
        let mut timeline = Self {
            now: 0,
            tick,
            events: events.to_vec(),
            firing_times: vec![None; events.len()],
            last_moving: vec![0; events.len()],
        };
        timeline.watch(|_, _| false);
        timeline
    }

    pub fn ticks(&self, seconds: f64) -> u64 {
        (seconds / self.tick).round() as u64
    }

    pub fn seconds(&self, ticks: u64) -> f64 {
        ticks as f64 * self.tick
    }

    pub fn reached(&self, ticks: u64) -> bool {
        ticks <= self.now + SLACK
    }

    /// [`NEVER`] for an event whose time is not yet known.
    pub fn ticks_of(&self, moment: Moment) -> u64 {
        match moment {
            Moment::Time(seconds) => self.ticks(seconds),
            Moment::Event(id) => {
                self.firing_times[id.index()].map_or(NEVER, |firing_time| self.ticks(firing_time))
            }
        }
    }

    pub fn span(&self, window: TimeWindow) -> Span {
        Span {
            start: window.from.map_or(0, |from| self.ticks_of(from)),
            stop: window.until.map_or(NEVER, |until| self.ticks_of(until)),
        }
    }

    pub fn is_open(&self, window: TimeWindow) -> bool {
        let Span { start, stop } = self.span(window);
        self.reached(start) && !self.reached(stop)
    }

    /// The ticks for which a window has been open.
    pub fn elapsed(&self, window: TimeWindow) -> u64 {
        let Span { start, stop } = self.span(window);
        (if self.reached(stop) { stop } else { self.now }).saturating_sub(start)
    }

    /// The first of these that is still ahead.
    pub fn first_ahead(&self, ticks: impl IntoIterator<Item = u64>) -> u64 {
        let ahead = ticks.into_iter().filter(|&tick| !self.reached(tick));
        ahead.min().unwrap_or(NEVER)
    }

    /// When a window next opens or closes.
    pub fn next_edge(&self, window: TimeWindow) -> u64 {
        let Span { start, stop } = self.span(window);
        self.first_ahead([start, stop])
    }

    pub fn next_event(&self) -> u64 {
        let known = self.firing_times.iter().flatten();
        self.first_ahead(known.map(|&seconds| self.ticks(seconds)))
    }

    /// When an event fired, in s. None if it has not, or is of another scene.
    pub fn fired_at(&self, event: EventId) -> Option<f64> {
        (*self.firing_times.get(event.index())?)
            .filter(|&firing_time| self.reached(self.ticks(firing_time)))
    }

    /// The tick from which an event's condition is watched.
    fn armed_at(&self, event: &Event) -> u64 {
        event.after.map_or(0, |after| self.ticks_of(after.into()))
    }

    /// Whether some event waits for a state of the grains.
    pub fn is_watching(&self) -> bool {
        (self.events.iter().zip(&self.firing_times))
            .any(|(event, firing_time)| firing_time.is_none() && self.reached(self.armed_at(event)))
    }

    /// Notes that a grain has this speed; `slow` is the default limit of rest. Both are in m/s.
    pub fn note_speed(&mut self, speed: f64, slow: f64) {
        for (event, last_moving) in self.events.iter().zip(&mut self.last_moving) {
            if let Condition::AtRest { speed: limit, .. } = event.condition
                && speed > limit.unwrap_or(slow)
            {
                *last_moving = self.now;
            }
        }
    }

    /// Starts every wait for rest anew.
    pub fn disturb(&mut self) {
        self.last_moving.fill(self.now);
    }

    /// Gives a time to every event that can now have one, and says whether any did.
    /// `holds` judges a condition, given the seconds for which the grains have been at rest.
    pub fn watch(&mut self, holds: impl Fn(Condition, f64) -> bool) -> bool {
        let mut any = false;
        loop {
            let mut progress = false;
            for index in 0..self.events.len() {
                if self.firing_times[index].is_none() {
                    self.firing_times[index] = self.firing_time(index, &holds);
                    progress |= self.firing_times[index].is_some();
                }
            }
            if !progress {
                return any;
            }
            any = true;
        }
    }

    fn firing_time(&self, index: usize, holds: impl Fn(Condition, f64) -> bool) -> Option<f64> {
        let event = &self.events[index];
        if let Condition::Time(seconds) = event.condition {
            let after = event
                .after
                .map_or(Some(0.0), |id| self.firing_times[id.index()])?;
            return Some(seconds.max(after) + event.delay);
        }
        let armed = self.armed_at(event);
        let rested = self.seconds(self.now.saturating_sub(armed.max(self.last_moving[index])));
        (self.reached(armed) && holds(event.condition, rested))
            .then(|| self.seconds(self.now) + event.delay)
    }
}

granum_base::carried!(Timeline {
    values: now;
    lists: firing_times, last_moving;
    rebuilt: tick, events;
});
