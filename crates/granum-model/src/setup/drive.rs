//! A motor's target from one keyframe to the next, in SI and as the backends take it.

use std::f64::consts::TAU;

use granum_base::{Units, stored};
use granum_geometry::tolerances::MAX_TURN;

use super::coordinate::Coordinate;
use super::wall_path::{MotionBounds, STEPS_PER_PERIOD};
use crate::{Command, Motor};

/// A motor while one set of boundary conditions holds, in internal units. Its target is `value +
/// slope t + amplitude sin(phase + rate t)`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Drive {
    pub command: Command,
    pub value: f64,
    pub slope: f64,
    pub amplitude: f64,
    /// From 0 to 2π.
    pub phase: f64,
    pub rate: f64,
    /// Infinite for no limit.
    pub max_effort: f64,
}

impl Drive {
    /// Whether it is to keep a position or a speed.
    #[inline]
    pub fn follows_target(&self) -> bool {
        matches!(self.command, Command::Position | Command::Speed)
    }
}

// This is only in exact sections, and may change freely.
stored! { Drive { command, value, slope, amplitude, phase, rate, max_effort } }

/// A motor from some time up to its next keyframe, in SI.
pub struct TargetSegment<'a> {
    motor: &'a Motor,
    time: f64,
    /// The target without the sine, at `time` and at the end.
    values: [f64; 2],
    slope: f64,
}

impl<'a> TargetSegment<'a> {
    pub fn new(motor: &'a Motor, time: f64, passed: usize) -> Self {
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

    /// Every segment of a motor's target, each from its beginning.
    pub fn all(motor: &'a Motor) -> impl Iterator<Item = Self> {
        (motor.target.keyframes.iter().zip(1..))
            .map(|(key, passed)| Self::new(motor, key.0, passed))
    }

    pub fn drive(&self, coordinate: &Coordinate, units: &Units) -> Drive {
        let command = self.motor.command;
        let unit = match command {
            Command::Off | Command::Position => coordinate.unit,
            Command::Speed => coordinate.unit / units.time,
            Command::Effort => coordinate.effort,
        };
        let sine = self.motor.target.sine.unwrap_or_default();
        Drive {
            command,
            value: self.values[0] / unit,
            slope: self.slope * units.time / unit,
            amplitude: sine.amplitude / unit,
            phase: (sine.phase + TAU * (sine.frequency * self.time).fract()).rem_euclid(TAU),
            rate: sine.rate() * units.time,
            max_effort: self.motor.max_effort / coordinate.effort,
        }
    }

    pub fn pace(&self, coordinate: &Coordinate) -> MotionBounds {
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
        MotionBounds {
            speed: rate * coordinate.lever,
            step_rate: turning.max(STEPS_PER_PERIOD * sine.frequency),
        }
    }
}

/// The highest speed and step rate of any segment of a motor's target.
pub fn top_pace(motor: &Motor, coordinate: &Coordinate) -> MotionBounds {
    let laps = MotionBounds {
        speed: 0.0,
        step_rate: motor.target.period().map_or(0.0, f64::recip),
    };
    TargetSegment::all(motor)
        .map(|stretch| stretch.pace(coordinate))
        .fold(laps, MotionBounds::max)
}
