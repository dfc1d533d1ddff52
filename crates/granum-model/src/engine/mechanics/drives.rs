//! A motor's target from one keyframe to the next, and the drive that tells a backend so.

use std::f64::consts::TAU;

use super::Coordinate;
use crate::Motor;
use crate::engine::params::MAX_TURN;
use crate::engine::plan::{Pace, STEPS_PER_PERIOD};
use crate::engine::timeline::{NEVER, SLACK, Timeline};
use crate::engine::{Command, Drive, Units};

/// A motor during a run.
#[derive(Clone, Debug)]
pub(super) struct Running {
    pub motor: Motor,
    /// The tick from which its times count.
    pub since: u64,
}

crate::stored! { Running { motor, since } }

/// A motor from some time up to its next keyframe, in SI.
pub(super) struct Stretch<'a> {
    motor: &'a Motor,
    time: f64,
    /// Without the sine, at `time` and at the end.
    values: [f64; 2],
    slope: f64,
}

impl Running {
    pub fn new(motor: Motor, since: u64) -> Self {
        Self { motor, since }
    }

    /// The stretch from now, and the tick at which it ends.
    pub fn stretch(&self, timeline: &Timeline) -> (Stretch<'_>, u64) {
        let (target, elapsed) = (&self.motor.target, timeline.now - self.since);
        // A keyframe within the slack counts as passed, as everywhere on the timeline.
        let horizon = timeline.seconds(elapsed + SLACK);
        let passed_after = |lap: f64| {
            (target.keyframes).partition_point(|key| timeline.ticks(lap + key.0) <= elapsed + SLACK)
        };
        let lap = target.period().map_or(0.0, |period| {
            let lap = (horizon / period).floor() * period;
            // Rounding to ticks can put the end of that lap behind us too.
            if passed_after(lap) == target.keyframes.len() {
                lap + period
            } else {
                lap
            }
        });
        let passed = passed_after(lap);
        let end = target.keyframes.get(passed).map_or(NEVER, |next| {
            self.since.saturating_add(timeline.ticks(lap + next.0))
        });
        (
            Stretch::new(&self.motor, timeline.seconds(elapsed) - lap, passed),
            end,
        )
    }
}

impl<'a> Stretch<'a> {
    fn new(motor: &'a Motor, time: f64, passed: usize) -> Self {
        let keyframes = &motor.target.keyframes;
        let (from, first) = keyframes[passed.saturating_sub(1)];
        let (to, last) = keyframes[passed.min(keyframes.len() - 1)];
        let slope = if to > from {
            (last - first) / (to - from)
        } else {
            0.0
        };
        Self {
            motor,
            time,
            values: [first + slope * (time - from), last],
            slope,
        }
    }

    /// Every stretch of a motor, each from its beginning.
    pub fn all(motor: &'a Motor) -> impl Iterator<Item = Self> {
        (motor.target.keyframes.iter().zip(1..))
            .map(|(key, passed)| Self::new(motor, key.0, passed))
    }

    pub fn drive(&self, coordinate: &Coordinate, units: &Units) -> Drive {
        let Motor {
            command,
            max_effort,
            ref target,
        } = *self.motor;
        let unit = match command {
            Command::Off | Command::Position => coordinate.unit,
            Command::Speed => coordinate.unit / units.time,
            Command::Effort => coordinate.effort,
        };
        let sine = target.sine.unwrap_or_default();
        Drive {
            command,
            value: self.values[0] / unit,
            slope: self.slope * units.time / unit,
            amplitude: sine.amplitude / unit,
            phase: (sine.phase + TAU * (sine.frequency * self.time).fract()).rem_euclid(TAU),
            rate: sine.rate() * units.time,
            max_effort: max_effort / coordinate.effort,
        }
    }

    pub fn pace(&self, coordinate: &Coordinate) -> Pace {
        let sine = self.motor.target.sine.unwrap_or_default();
        let rate = match self.motor.command {
            Command::Position => self.slope.abs() + sine.amplitude.abs() * sine.rate(),
            Command::Speed => self.values[0].abs().max(self.values[1].abs()) + sine.amplitude.abs(),
            Command::Off | Command::Effort => 0.0,
        };
        let turning = if coordinate.is_angle {
            rate / MAX_TURN
        } else {
            0.0
        };
        Pace {
            speed: rate * coordinate.lever,
            step_rate: turning.max(STEPS_PER_PERIOD * sine.frequency),
        }
    }
}

/// The most that any part of a motor's target asks.
pub(super) fn top_pace(motor: &Motor, coordinate: &Coordinate) -> Pace {
    let laps = Pace {
        speed: 0.0,
        step_rate: motor.target.period().map_or(0.0, f64::recip),
    };
    Stretch::all(motor)
        .map(|stretch| stretch.pace(coordinate))
        .fold(laps, Pace::max)
}
