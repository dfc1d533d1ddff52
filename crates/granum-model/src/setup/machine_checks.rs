//! Refuses bodies, joints, loads and motors that do not fit a scene's scales.

use std::f64::consts::TAU;

use glam::DVec3;
use granum_base::checks::too_large;
use granum_base::{Result, Units, is_in_range};

use super::body_properties::BodyProperties;
use super::coordinate::Coordinate;
use super::drive::{TargetSegment, top_pace};
use super::machine_scales::steps_per_second;
use super::ranges::{SIZE_RANGE, is_within, out_of_reach};
use super::scales::Scales;
use super::springs::Frequencies;
use super::wall_path::FASTEST_SWEEP;
use crate::{Joint, Motor, Scene};

/// Masses, efforts and stiffnesses stay under this many internal units, so that squares fit an f32.
const MAGNITUDE: f64 = 1e15;
/// A motor or spring may divide the longest step into at most this many, so that each has many
/// ticks.
const MOST_STEPS: f64 = 65_536.0;

/// Refuses bodies and joints that do not fit the rest of the scene.
pub(super) fn check_machines(scene: &Scene, scales: &Scales) -> Result<()> {
    let (units, bodies, radius) = (&scales.units, &scales.machines.bodies, scales.mean_radius());
    let step = scales.longest_step();
    check_places(scene, bodies, units)?;
    for (body, properties) in scene.bodies().iter().zip(bodies) {
        let what = format!("body {:?}", body.name());
        let (mass, thickness) = (properties.mass, properties.thickness);
        let mut moments = properties.inertia(units).to_array().into_iter();
        if !is_within(mass / units.mass, MAGNITUDE)
            || thickness / units.length < radius / SIZE_RANGE
            || !moments.all(|moment| is_within(moment, MAGNITUDE * MAGNITUDE))
        {
            return Err(too_large(
                format!(
                    "the {what} has a mass of {mass:.3e} kg, a half-thickness of {thickness:.3e} m and \
                     moments of {:?} kg m², too far from the scene's means",
                    properties.moments.to_array()
                ),
                "check their units; keep masses within a factor of 1e15 of the mean, and sizes above 1e-4 of it",
            ));
        }
        check_load(&what, [body.force, body.torque], units)?;
    }
    for joint in scene.joints() {
        let coordinate = Coordinate::of(joint, bodies, units);
        let [stiffness, damping] = coordinate.spring(joint, units);
        if stiffness > MAGNITUDE || damping > MAGNITUDE {
            return Err(too_large(
                format!(
                    "the stiffness or damping of the joint {:?} is out of all proportion to the scene's masses",
                    joint.name()
                ),
                "give them in SI units; for a rigid link, leave the spring out",
            ));
        }
        if scene.solver().time_step().is_none() {
            check_ringing(joint, bodies, units, step)?;
        }
        if let Some(motor) = joint.motor() {
            check_motor(joint, motor, &coordinate, units, step, radius)?;
        }
    }
    Ok(())
}

fn check_ringing(joint: &Joint, bodies: &[BodyProperties], units: &Units, step: f64) -> Result<()> {
    let frequency = Frequencies::of(joint, bodies).damped;
    let steps = steps_per_second(frequency) * units.time * step;
    if steps <= MOST_STEPS {
        return Ok(());
    }
    Err(too_large(
        format!(
            "the spring of the joint {:?} rings at {:.3e} Hz, too fast for any step to follow",
            joint.name(),
            frequency / TAU
        ),
        "lower its stiffness or add damping; for a rigid link, use a fixed or distance joint",
    ))
}

fn check_places(scene: &Scene, bodies: &[BodyProperties], units: &Units) -> Result<()> {
    // The farthest body is the one to blame: an outlier drags the centre away from all others.
    let extent = |properties: &BodyProperties| {
        units.point(properties.start.position).abs() + properties.reach / units.length
    };
    let extents = scene.bodies().iter().zip(bodies.iter().map(extent));
    let farthest = extents.max_by(|a, b| a.1.max_element().total_cmp(&b.1.max_element()));
    if let Some((body, _)) = farthest.filter(|&(_, extent)| !is_in_range(extent)) {
        return Err(out_of_reach(&format!("body {:?}", body.name()), units));
    }
    for joint in scene.joints() {
        let points = joint.points.map(|point| units.point(point));
        if !points.into_iter().all(is_in_range) {
            return Err(out_of_reach(&format!("joint {:?}", joint.name()), units));
        }
    }
    Ok(())
}

/// Refuses a load that is out of range. `what` names the body.
pub fn check_load(what: &str, load @ [force, torque]: [DVec3; 2], units: &Units) -> Result<()> {
    if internal_load(load, units)
        .iter()
        .all(|part| part.length() <= MAGNITUDE)
    {
        return Ok(());
    }
    let (force, torque) = (force.to_array(), torque.to_array());
    Err(too_large(
        format!(
            "{what} has a force of {force:?} and a torque of {torque:?}, out of all proportion to the scene's masses"
        ),
        "give them in N and N m",
    ))
}

/// Refuses a target that no step could follow. `step` is the longest and `radius` the mean, in
/// internal units.
pub fn check_motor(
    joint: &Joint,
    motor: &Motor,
    coordinate: &Coordinate,
    units: &Units,
    step: f64,
    radius: f64,
) -> Result<()> {
    let pace = top_pace(motor, coordinate);
    let mut drives = TargetSegment::all(motor).map(|stretch| stretch.drive(coordinate, units));
    if pace.speed / units.speed() * step <= FASTEST_SWEEP * radius
        && pace.step_rate * units.time * step <= MOST_STEPS
        && drives
            .all(|drive| drive.value.abs() + drive.slope.abs() + drive.amplitude.abs() <= MAGNITUDE)
    {
        return Ok(());
    }
    Err(too_large(
        format!(
            "the motor of the joint {:?} has a target too large or too fast for any step to follow",
            joint.name()
        ),
        "check its values, times and frequency, which are in SI units",
    ))
}

/// A force and a torque in internal units.
pub fn internal_load([force, torque]: [DVec3; 2], units: &Units) -> [DVec3; 2] {
    [
        force * units.length / units.energy(),
        torque / units.energy(),
    ]
}
