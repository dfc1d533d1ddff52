//! A wall's `motion`, and the `rotation` of a pose or a keyframe.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3};
use granum_model::{Keyframe, Motion, Oscillation, Result, Scene};

use super::references;
use super::table::{Names, Table};
use super::tree::Value;

const KEYS: Names = Names::only(&[
    "velocity",
    "angular_velocity",
    "rpm",
    "center",
    "oscillation",
    "angular_oscillation",
    "keyframes",
    "piston",
    "from",
    "until",
]);
pub(super) const DEGREE: f64 = PI / 180.0;
pub(super) const RPM: f64 = TAU / 60.0;

/// An axis, and an angle in rad.
type Turn = (DVec3, f64);

/// The motion, and the direction of a piston's force.
pub(super) fn read(mut table: Table, scene: &Scene) -> Result<(Motion, Option<DVec3>)> {
    table.allow(&KEYS)?;
    let spin: Option<DVec3> = table.in_either_unit("angular_velocity", ("rpm", RPM))?;
    let keyframes = table.sections("keyframes")?.into_iter().map(keyframe);
    let keyframes = Keyframe::through(keyframes.collect::<Result<Vec<_>>>()?);
    let keyframes = keyframes.map_err(|error| table.locate(error))?;
    let mut motion = Motion::new()
        .with_velocity(table.get::<DVec3>("velocity")?.unwrap_or_default())
        .with_angular_velocity(spin.unwrap_or_default())
        .with_keyframes(keyframes);
    motion = table.apply::<_, DVec3>("center", motion, Motion::with_center)?;
    if let Some(shaking) = table.optional("oscillation", |t| oscillation(&t, &[]))? {
        motion = motion.with_oscillation(shaking);
    }
    let angular = |table: Table| oscillation(&table, &["amplitude_deg"]);
    if let Some(rocking) = table.optional("angular_oscillation", angular)? {
        motion = motion.with_angular_oscillation(rocking);
    }
    let piston = table.optional("piston", piston)?;
    if let Some((force, mass)) = piston {
        motion = motion.with_piston(force, mass);
    }
    motion = references::window(
        &table,
        scene,
        motion,
        [Motion::with_from, Motion::with_until],
    )?;
    Ok((motion, piston.and_then(|(force, _)| force.try_normalize())))
}

fn oscillation(table: &Table, more_keys: &[&str]) -> Result<Oscillation> {
    let keys = [&["amplitude", "frequency", "phase", "phase_deg"], more_keys].concat();
    table.allow(&Names::only(&keys))?;
    let amplitude: DVec3 = (table.in_either_unit("amplitude", ("amplitude_deg", DEGREE))?)
        .ok_or_else(|| table.missing("amplitude", "three numbers"))?;
    let phase = table.in_either_unit("phase", ("phase_deg", DEGREE))?;
    Ok(Oscillation::new(amplitude, table.need("frequency")?).with_phase(phase.unwrap_or(0.0)))
}

fn keyframe(mut table: Table) -> Result<(f64, DVec3, Vec<Turn>)> {
    table.allow(&Names::only(&["time", "displacement", "rotation"]))?;
    let displacement = table.or("displacement", DVec3::ZERO)?;
    Ok((table.need("time")?, displacement, turns(&mut table)?))
}

fn piston(table: Table) -> Result<(DVec3, f64)> {
    table.allow(&Names::only(&["force", "mass"]))?;
    Ok((table.need("force")?, table.need("mass")?))
}

/// The `rotation` of `entry`: none, one turn, or a list of turns about the world's axes in order.
pub(super) fn rotation(entry: &mut Table) -> Result<DQuat> {
    let turns = turns(entry)?.into_iter();
    let rotations = turns.map(|(axis, angle)| DQuat::from_axis_angle(axis.normalize(), angle));
    Ok(rotations.fold(DQuat::IDENTITY, |so_far, next| next * so_far))
}

fn turns(entry: &mut Table) -> Result<Vec<Turn>> {
    let is_table = |value: &Value| matches!(value, Value::Table(_));
    match entry.node("rotation").map(|node| &node.value) {
        None => Ok(Vec::new()),
        Some(Value::Table(_)) => Ok(vec![turn(&entry.table("rotation")?)?]),
        Some(Value::List(items)) if items.iter().all(|item| is_table(&item.value)) => {
            entry.sections("rotation")?.iter().map(turn).collect()
        }
        // Three numbers could be Euler angles in any of twelve orders, or a rotation vector.
        Some(other) => Err(entry.place_of("rotation").refuse(
            format!("rotation is {other}, but it must be an axis and an angle"),
            "write it like { axis = [1, 0, 0], angle_deg = 90 }, or as a list of such turns",
        )),
    }
}

fn turn(table: &Table) -> Result<Turn> {
    table.allow(&Names::only(&["axis", "angle", "angle_deg"]))?;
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
