//! A joint's `motor`, and the target that it follows.

use granum_model::{Motor, Result, Target};

use super::keys::*;
use super::motion::{DEGREE, PHASE, RPM};
use super::setting::{Setting, TimedValue};
use super::table::Table;
use super::tree::Value;

pub(super) const ROTARY_KEYS: Keys = keys! {
    "Drives the angle to one target.";
    position: TARGET => "The angle in rad: a number, { keyframes } or { amplitude, frequency }.";
    position_deg: TARGET =>
        "The angle in degrees: a number, { keyframes } or { amplitude, frequency }.";
    speed: TARGET => "The speed in rad/s: a number, { keyframes } or { amplitude, frequency }.";
    rpm: TARGET =>
        "The speed in turns a minute: a number, { keyframes } or { amplitude, frequency }.";
    torque: TARGET => "The torque in N m: a number, { keyframes } or { amplitude, frequency }.";
    max_torque: NON_NEGATIVE =>
        "The most torque with which it follows a position or a speed, in N m. By default there is \
         no limit.";
};
pub(super) const LINEAR: Rule = table(LINEAR_KEYS).named("linear_motor");
const LINEAR_KEYS: Keys = keys! {
    "Drives the travel or the distance to one target.";
    position: TARGET =>
        "The travel or distance in m: a number, { keyframes } or { amplitude, frequency }.";
    speed: TARGET => "The speed in m/s: a number, { keyframes } or { amplitude, frequency }.";
    force: TARGET => "The force in N: a number, { keyframes } or { amplitude, frequency }.";
    max_force: NON_NEGATIVE =>
        "The most force with which it follows a position or a speed, in N. By default there is no \
         limit.";
};
const TARGET: Rule = either(&[NUMBER, table(SCHEDULE_KEYS)])
    .described("A constant, keyframes, or a sine.")
    .named("target");
const SCHEDULE_KEYS: Keys = keys! {
    "Keyframes, or a sine: mean + amplitude × sin(2π × frequency × t + phase).";
    KEYFRAME_KEYS; SINE_KEYS;
};
const KEYFRAME_KEYS: Keys = keys! {
    keyframes: list(&list(&NUMBER).of_length(2, 2)) =>
        "Pairs of a time in s and a value in the target's unit. Linear between them, and held \
         beyond them.";
    repeat: FLAG.or("false") => "With keyframes: time starts again from 0 at the last.";
};
const SINE_KEYS: Keys = keys! {
    amplitude: NUMBER => "Of the sine, in the target's unit.";
    frequency: NUMBER => "In Hz.";
    mean: NUMBER.or("0") => "Of the sine, in the target's unit.";
    PHASE;
};

/// What a motor drives, which decides its keys.
#[derive(Clone, Copy)]
pub(super) enum Coordinate {
    Angle,
    Length,
}

pub(super) fn read(mut table: Table, coordinate: Coordinate) -> Result<Motor> {
    let (keys, limit) = match coordinate {
        Coordinate::Angle => (ROTARY_KEYS, "max_torque"),
        Coordinate::Length => (LINEAR_KEYS, "max_force"),
    };
    table.allow(keys)?;
    let mut targets = keys.names();
    targets.retain(|&key| key != limit);
    let key = table.need_one_of(&targets, "motor has no target")?;
    let (make, unit): (fn(Target) -> Motor, _) = match key {
        "position" => (Motor::position, 1.0),
        "position_deg" => (Motor::position, DEGREE),
        "speed" => (Motor::speed, 1.0),
        "rpm" => (Motor::speed, RPM),
        _ => (Motor::effort, 1.0),
    };
    let motor = make(target(&mut table, key, unit)?);
    let help = "it holds in both directions; leave it out for no limit";
    let most = table.non_negative(limit, help)?;
    Ok(most.into_iter().fold(motor, Motor::with_max_effort))
}

/// `unit` is that of the target's values, in SI.
fn target(motor: &mut Table, key: &str, unit: f64) -> Result<Target> {
    match motor.node(key).map(|node| &node.value) {
        Some(Value::Table(_)) => {}
        Some(list @ Value::List(_)) => {
            return Err(motor.place_of(key).refuse(
                format!("{key} is {list}, but it must be a number or a table"),
                "write it like 0.5, { keyframes = [[0, 0], [2, 0.5]] } or \
                 { amplitude = 0.5, frequency = 2 }; the joint's axis gives the direction",
            ));
        }
        _ => return Ok((motor.need::<f64>(key)? * unit).into()),
    }
    let mut table = motor.table(key)?;
    table.allow(SCHEDULE_KEYS)?;
    match table.has("keyframes") {
        true => keyframes(&mut table, unit),
        false => sine(&mut table, unit),
    }
}

fn keyframes(table: &mut Table, unit: f64) -> Result<Target> {
    table.allow(KEYFRAME_KEYS)?;
    let frame = |node| TimedValue::read(node, "a keyframe").map(|f| (f.time, f.value * unit));
    let frames = table.list("keyframes")?.iter().map(frame);
    let frames: Vec<_> = frames.collect::<Result<_>>()?;
    Ok(match table.or_default("repeat")? {
        true => Target::repeating(frames),
        false => Target::keyframes(frames),
    })
}

fn sine(table: &mut Table, unit: f64) -> Result<Target> {
    if !table.has("amplitude") {
        return Err(table.missing("amplitude", "a number, or give keyframes"));
    }
    table.allow(SINE_KEYS)?;
    let phase = table.in_either_unit("phase", ("phase_deg", DEGREE))?;
    Ok(Target::sine(
        table.or_default::<f64>("mean")? * unit,
        table.need::<f64>("amplitude")? * unit,
        table.need("frequency")?,
        phase.unwrap_or(0.0),
    ))
}
