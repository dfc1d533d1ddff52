//! A wall's `motion`, and the `rotation` of a pose or a keyframe.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3};
use granum_model::{Keyframe, Motion, Oscillation, Result, Scene};

use super::keys::*;
use super::references;
use super::table::Table;
use super::tree::Value;

pub(super) const KEYS: Keys = keys! {
    "How the wall moves, in world axes. The keys combine.";
    CHANGED_KEYS;
    from: MOMENT =>
        "When the motion and its clock start, by default as the wall appears: a time in s, or the \
         name of an event.";
};
/// The motion that a change gives starts with that change.
pub(super) const CHANGED_KEYS: Keys = keys! {
    velocity: VECTOR.or(ZERO) => "In m/s.";
    angular_velocity: VECTOR.or(ZERO) => "A vector along the axis, in rad/s.";
    rpm: VECTOR.or(ZERO) =>
        "In place of angular_velocity: a vector along the axis, in turns a minute.";
    center: VECTOR =>
        "The centre of rotation, in m. By default the shape's center, the middle of a box, or else \
         the wall's position.";
    oscillation: table(OSCILLATION_KEYS) =>
        "A displacement of amplitude × sin(2π × frequency × t + phase).";
    angular_oscillation: table(ANGULAR_OSCILLATION_KEYS) =>
        "A turn of amplitude × sin(2π × frequency × t + phase).";
    keyframes: list(&table(KEYFRAME_KEYS)) =>
        "Poses measured from the starting one. The wall moves evenly between them, turns by the \
         difference of their angles, and holds the last.";
    piston: table(PISTON_KEYS) =>
        "The wall slides along the line of a force, driven by it, by grains and bodies and by its \
         own weight.";
    until: MOMENT =>
        "When the wall stops where it is: a time in s, or the name of an event. By default never.";
};
const OSCILLATION_KEYS: Keys = keys! {
    amplitude: VECTOR.required() => "The largest displacement, in m.";
    FREQUENCY; PHASE;
};
const ANGULAR_OSCILLATION_KEYS: Keys = keys! {
    amplitude: VECTOR => "A vector along the axis, whose length is the largest angle in rad.";
    FREQUENCY; PHASE;
    amplitude_deg: VECTOR => "In place of amplitude: the same in degrees.";
};
const FREQUENCY: Keys = keys! {
    frequency: NUMBER.required() => "In Hz.";
};
pub(super) const PHASE: Keys = keys! {
    phase: NUMBER.or("0") => "The phase at the start, in rad.";
    phase_deg: NUMBER.or("0") => "In place of phase: the phase in degrees.";
};
const PISTON_KEYS: Keys = keys! {
    force: VECTOR => "In N.";
    pressure: POSITIVE =>
        "In place of force, for a plane: the pressure that it holds on the area that other walls \
         enclose, in Pa.";
    mass: POSITIVE.required() => "The wall's mass, in kg.";
};
const KEYFRAME_KEYS: Keys = keys! {
    "A pose of the wall at one time.";
    time: NUMBER.required() => "In s, from the start of the motion.";
    displacement: VECTOR.or(ZERO) => "From the starting pose, in m.";
    rotation: ROTATION =>
        "The turn from the starting pose: { axis, angle or angle_deg }, or a list of such turns.";
};
pub(super) const ROTATION: Rule = either(&[TURN, list(&TURN)])
    .described("One turn, or a list of turns about the world's axes, applied in order.")
    .named("rotation");
const TURN: Rule = table(TURN_KEYS).named("turn");
const TURN_KEYS: Keys = keys! {
    "A right-handed turn about an axis.";
    axis: VECTOR.required() => "The direction of the axis.";
    angle: NUMBER => "The angle, in rad.";
    angle_deg: NUMBER => "In place of angle: the angle in degrees.";
};

pub(super) const DEGREE: f64 = PI / 180.0;
pub(super) const RPM: f64 = TAU / 60.0;

/// An axis, and an angle in rad.
type Turn = (DVec3, f64);

pub(super) fn read(mut table: Table, scene: &Scene) -> Result<Motion> {
    table.allow(KEYS)?;
    let spin: Option<DVec3> = table.in_either_unit("angular_velocity", ("rpm", RPM))?;
    let keyframes = table.sections("keyframes")?.into_iter().map(keyframe);
    let keyframes = Keyframe::through(keyframes.collect::<Result<Vec<_>>>()?);
    let keyframes = keyframes.map_err(|error| table.locate(error))?;
    let mut motion = Motion::new()
        .with_velocity(table.get::<DVec3>("velocity")?.unwrap_or_default())
        .with_angular_velocity(spin.unwrap_or_default())
        .with_keyframes(keyframes);
    motion = table.apply::<_, DVec3>("center", motion, Motion::with_center)?;
    if let Some(shaking) = table.optional("oscillation", |t| oscillation(t, OSCILLATION_KEYS))? {
        motion = motion.with_oscillation(shaking);
    }
    let angular = |table: Table| oscillation(table, ANGULAR_OSCILLATION_KEYS);
    if let Some(rocking) = table.optional("angular_oscillation", angular)? {
        motion = motion.with_angular_oscillation(rocking);
    }
    if table.has("piston") {
        motion = with_piston(motion, table.table("piston")?)?;
    }
    let methods = [Motion::with_from, Motion::with_until];
    references::window(&table, scene, motion, methods)
}

fn oscillation(mut table: Table, keys: Keys) -> Result<Oscillation> {
    table.allow(keys)?;
    let amplitude: DVec3 = (table.in_either_unit("amplitude", ("amplitude_deg", DEGREE))?)
        .ok_or_else(|| table.missing("amplitude", "three numbers"))?;
    let phase = table.in_either_unit("phase", ("phase_deg", DEGREE))?;
    Ok(Oscillation::new(amplitude, table.need("frequency")?).with_phase(phase.unwrap_or(0.0)))
}

fn keyframe(mut table: Table) -> Result<(f64, DVec3, Vec<Turn>)> {
    table.allow(KEYFRAME_KEYS)?;
    let displacement = table.or_default::<DVec3>("displacement")?;
    Ok((table.need("time")?, displacement, turns(&mut table)?))
}

fn with_piston(motion: Motion, mut table: Table) -> Result<Motion> {
    table.allow(PISTON_KEYS)?;
    Ok(
        match table.need_one_of(&["force", "pressure"], "piston has no force")? {
            "force" => motion.with_piston(table.need::<DVec3>("force")?, table.need("mass")?),
            _ => motion.with_pressure(table.need("pressure")?, table.need("mass")?),
        },
    )
}

/// The `rotation` of `entry`: none, one turn, or a list of turns about the world's axes in order.
pub(super) fn rotation(entry: &mut Table) -> Result<DQuat> {
    let turns = turns(entry)?.into_iter();
    let rotations = turns.map(|(axis, angle)| DQuat::from_axis_angle(axis.normalize(), angle));
    Ok(rotations.fold(DQuat::IDENTITY, |so_far, next| next * so_far))
}

fn turns(entry: &mut Table) -> Result<Vec<Turn>> {
    match entry.node("rotation").map(|node| &node.value) {
        None => Ok(Vec::new()),
        Some(Value::Table(_)) => Ok(vec![turn(entry.table("rotation")?)?]),
        Some(Value::List(items)) if items.iter().all(|item| item.entries().is_some()) => {
            entry.sections("rotation")?.into_iter().map(turn).collect()
        }
        // Three numbers could be Euler angles in any of twelve orders, or a rotation vector.
        Some(other) => Err(entry.place_of("rotation").refuse(
            format!("rotation is {other}, but it must be an axis and an angle"),
            "write it like { axis = [1, 0, 0], angle_deg = 90 }, or as a list of such turns",
        )),
    }
}

fn turn(mut table: Table) -> Result<Turn> {
    table.allow(TURN_KEYS)?;
    let angle = (table.in_either_unit("angle", ("angle_deg", DEGREE))?)
        .ok_or_else(|| table.missing("angle", "radians, or angle_deg"))?;
    let axis: DVec3 = table.need("axis")?;
    if axis.try_normalize().is_none() {
        return Err(table.place_of("axis").refuse(
            format!("axis is {axis}, which has no direction"),
            "give a vector that is not zero, such as [0, 0, 1]",
        ));
    }
    Ok((axis, angle))
}
