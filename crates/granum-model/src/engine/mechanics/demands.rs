//! What bodies and joints ask of a scene's scales, and the refusal of those that do not fit them.

use std::f64::consts::TAU;

use glam::DVec3;

use super::drives::{Stretch, top_pace};
use super::rigid::geometric_mean;
use super::springs::Frequencies;
use super::{Coordinate, LiveJoint, Mechanics, Rigid, internal_load};
use crate::engine::direction::FASTEST_SWEEP;
use crate::engine::plan::{Pace, STEPS_PER_PERIOD};
use crate::engine::scales::{SIZE_RANGE, is_within, too_large};
use crate::engine::surroundings::out_of_reach;
use crate::engine::{Scales, SolverParams, Units};
use crate::region::is_near;
use crate::{Joint, Motor, Result, Scene};

/// Under gravity, a spring that is too damped to ring gets at most this many steps in one of a bed
/// at rest.
const SPRING_STEPS: f64 = 16.0;
/// Masses, efforts and stiffnesses stay under this many internal units, so that squares fit an f32.
const MAGNITUDE: f64 = 1e15;
/// A motor or spring asks for at most this many steps in the longest, so that each has many ticks.
const MOST_STEPS: f64 = 65_536.0;

/// In SI.
#[derive(Clone, Debug)]
pub(crate) struct Demands {
    pub rigids: Vec<Rigid>,
    /// The geometric mean of the bodies' half-thicknesses; 0 without bodies.
    pub thickness: f64,
    /// Of their starts and motors.
    pub(in crate::engine) pace: Pace,
    /// The steps in a second that would follow every spring.
    springs: f64,
    /// Those that follow the ringing that the dampers leave.
    ringing: f64,
    is_weightless: bool,
}

impl Demands {
    pub fn of(scene: &Scene) -> Self {
        let rigids = Rigid::all(scene);
        let frequencies = scene
            .joints()
            .iter()
            .map(|joint| Frequencies::of(joint, &rigids));
        let [springs, ringing] = frequencies
            .fold([0.0; 2], |[natural, damped], own| {
                [own.natural.max(natural), own.damped.max(damped)]
            })
            .map(steps_per_second);
        let starts = scene
            .bodies()
            .iter()
            .zip(&rigids)
            .map(|(body, rigid)| Pace {
                speed: body.velocity.length()
                    + body.angular_velocity.length() * rigid.reach.max(rigid.thickness),
                step_rate: 0.0,
            });
        let motors = scene.joints().iter().filter_map(|joint| {
            Some(top_pace(
                joint.motor()?,
                &Coordinate::of(joint, &rigids, &Units::SI),
            ))
        });
        // Without gravity the springs may be all that gives the scene a time.
        let is_weightless = scene.gravity() == DVec3::ZERO;
        let swinging = Pace {
            speed: 0.0,
            step_rate: if is_weightless { springs } else { 0.0 },
        };
        Self {
            thickness: geometric_mean(rigids.iter().map(|rigid| rigid.thickness)).unwrap_or(0.0),
            pace: starts.chain(motors).fold(swinging, Pace::max),
            springs,
            ringing,
            is_weightless,
            rigids,
        }
    }

    /// The mean centre, half-thickness and mass, if there are bodies.
    pub fn means(&self) -> Option<(DVec3, f64, f64)> {
        let count = self.rigids.len() as f64;
        let center: DVec3 = self.rigids.iter().map(|rigid| rigid.start.position).sum();
        let mass: f64 = self.rigids.iter().map(|rigid| rigid.mass).sum();
        (count > 0.0).then(|| (center / count, self.thickness, mass / count))
    }

    /// Opposite corners of a box around each body as it starts.
    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        (self.rigids.iter())
            .flat_map(|rigid| [-rigid.reach, rigid.reach].map(|by| rigid.start.position + by))
    }

    /// The steps in a second that the springs get, given the step of a bed at rest in s.
    pub fn spring_rate(&self, rest_step: f64) -> f64 {
        match self.is_weightless {
            true => self.springs,
            false => self.springs.min(SPRING_STEPS / rest_step).max(self.ringing),
        }
    }
}

/// Those that follow an oscillation of this angular frequency.
fn steps_per_second(frequency: f64) -> f64 {
    STEPS_PER_PERIOD / TAU * frequency
}

pub(super) fn check(scene: &Scene, mechanics: &Mechanics, scales: &Scales) -> Result<()> {
    let Scales { units, params, .. } = scales;
    check_places(scene, &mechanics.rigids, units)?;
    for (body, rigid) in scene.bodies().iter().zip(&mechanics.rigids) {
        let what = format!("body {:?}", body.name());
        let Rigid {
            mass, thickness, ..
        } = *rigid;
        let inertia = rigid.in_units(units, false).inertia;
        if !is_within(mass / units.mass, MAGNITUDE)
            || thickness / units.length < params.radius / SIZE_RANGE
            || !inertia
                .to_array()
                .into_iter()
                .all(|moment| is_within(moment, MAGNITUDE * MAGNITUDE))
        {
            return Err(too_large(
                format!(
                    "the {what} has a mass of {mass:.3e} kg, a half-thickness of {thickness:.3e} m and \
                     moments of {:?} kg m², too far from the scene's means",
                    rigid.moments.to_array()
                ),
                "check their units; keep masses within a factor of 1e15 of the mean, and sizes above 1e-4 of it",
            ));
        }
        check_load(&what, [body.force, body.torque], units)?;
    }
    for live in &mechanics.joints {
        if live
            .coordinate
            .spring(&live.joint, units)
            .iter()
            .any(|&value| value > MAGNITUDE)
        {
            return Err(too_large(
                format!(
                    "the stiffness or damping of the joint {:?} is out of all proportion to the scene's masses",
                    live.joint.name()
                ),
                "give them in SI units; for a rigid link, leave the spring out",
            ));
        }
        check_ringing(&live.joint, &mechanics.rigids, units, params)?;
        if let Some(motor) = live.joint.motor() {
            check_motor(live, motor, units, params)?;
        }
    }
    Ok(())
}

fn check_ringing(
    joint: &Joint,
    rigids: &[Rigid],
    units: &Units,
    params: &SolverParams,
) -> Result<()> {
    let frequency = Frequencies::of(joint, rigids).damped;
    let steps = steps_per_second(frequency) * units.time * params.longest_step();
    if params.fixed_step || steps <= MOST_STEPS {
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

fn check_places(scene: &Scene, rigids: &[Rigid], units: &Units) -> Result<()> {
    // The farthest body is the one to blame: an outlier drags the centre away from all others.
    let extent =
        |rigid: &Rigid| units.point(rigid.start.position).abs() + rigid.reach / units.length;
    let bodies = scene.bodies().iter().zip(rigids.iter().map(extent));
    let farthest = bodies.max_by(|a, b| a.1.max_element().total_cmp(&b.1.max_element()));
    if let Some((body, _)) = farthest.filter(|&(_, extent)| !is_near(extent)) {
        return Err(out_of_reach(&format!("body {:?}", body.name()), units));
    }
    let mut joints = scene.joints().iter();
    match joints.find(|joint| {
        !joint
            .points
            .iter()
            .all(|&point| is_near(units.point(point)))
    }) {
        Some(joint) => Err(out_of_reach(&format!("joint {:?}", joint.name()), units)),
        None => Ok(()),
    }
}

/// `what` names the body.
pub(super) fn check_load(
    what: &str,
    load @ [force, torque]: [DVec3; 2],
    units: &Units,
) -> Result<()> {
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

pub(super) fn check_motor(
    live: &LiveJoint,
    motor: &Motor,
    units: &Units,
    params: &SolverParams,
) -> Result<()> {
    let (pace, step) = (top_pace(motor, &live.coordinate), params.longest_step());
    let mut drives = Stretch::all(motor).map(|stretch| stretch.drive(&live.coordinate, units));
    if pace.speed / units.speed() * step <= FASTEST_SWEEP * params.radius
        && pace.step_rate * units.time * step <= MOST_STEPS
        && drives
            .all(|drive| drive.value.abs() + drive.slope.abs() + drive.amplitude.abs() <= MAGNITUDE)
    {
        return Ok(());
    }
    Err(too_large(
        format!(
            "the motor of the joint {:?} has a target too large or too fast for any step to follow",
            live.joint.name()
        ),
        "check its values, times and frequency, which are in SI units",
    ))
}
