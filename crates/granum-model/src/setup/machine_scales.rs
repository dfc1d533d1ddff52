//! What bodies and joints add to a scene's scales.

use std::f64::consts::TAU;

use glam::DVec3;
use granum_base::Units;

use super::body_properties::{BodyProperties, geometric_mean};
use super::coordinate::Coordinate;
use super::drive::top_pace;
use super::springs::Frequencies;
use super::wall_path::{MotionBounds, STEPS_PER_PERIOD};
use crate::Scene;

/// Under gravity, a spring that is too damped to ring divides the step of a bed at rest into at
/// most this many.
const SPRING_STEPS: f64 = 16.0;

/// The sizes, speeds and frequencies of a scene's bodies and joints, in SI.
#[derive(Clone, Debug)]
pub struct MachineScales {
    pub bodies: Vec<BodyProperties>,
    /// The geometric mean of the bodies' half-thicknesses; 0 without bodies.
    pub thickness: f64,
    /// The bounds on the bodies' first velocities and on the motors' targets.
    pub pace: MotionBounds,
    /// The steps in a second that would follow every spring.
    springs: f64,
    /// The steps in a second that would follow every spring's damped oscillation.
    ringing: f64,
    is_weightless: bool,
}

impl MachineScales {
    pub fn of(scene: &Scene) -> Self {
        let bodies = BodyProperties::all(scene);
        let (mut springs, mut ringing) = (0.0f64, 0.0f64);
        let mut pace = MotionBounds::default();
        for (body, properties) in scene.bodies().iter().zip(&bodies) {
            let swing = body.angular_velocity.length() * properties.reach.max(properties.thickness);
            pace.speed = pace.speed.max(body.velocity.length() + swing);
        }
        for joint in scene.joints() {
            let frequencies = Frequencies::of(joint, &bodies);
            springs = springs.max(steps_per_second(frequencies.natural));
            ringing = ringing.max(steps_per_second(frequencies.damped));
            if let Some(motor) = joint.motor() {
                pace = pace.max(top_pace(motor, &Coordinate::of(joint, &bodies, &Units::SI)));
            }
        }
        // Without gravity the springs may be all that gives the scene a time.
        let is_weightless = scene.gravity() == DVec3::ZERO;
        if is_weightless {
            pace.step_rate = pace.step_rate.max(springs);
        }
        Self {
            thickness: geometric_mean(bodies.iter().map(|properties| properties.thickness))
                .unwrap_or(0.0),
            pace,
            springs,
            ringing,
            is_weightless,
            bodies,
        }
    }

    /// The mean centre, half-thickness and mass, if there are bodies.
    pub fn means(&self) -> Option<(DVec3, f64, f64)> {
        let count = self.bodies.len() as f64;
        let center: DVec3 = self.bodies.iter().map(|body| body.start.position).sum();
        let mass: f64 = self.bodies.iter().map(|properties| properties.mass).sum();
        (count > 0.0).then(|| (center / count, self.thickness, mass / count))
    }

    /// Opposite corners of a box around each body as it starts.
    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        (self.bodies.iter()).flat_map(|properties| {
            [-properties.reach, properties.reach].map(|by| properties.start.position + by)
        })
    }

    /// The steps in a second that the springs get, given the step of a bed at rest in s.
    pub fn spring_rate(&self, rest_step: f64) -> f64 {
        match self.is_weightless {
            true => self.springs,
            false => self.springs.min(SPRING_STEPS / rest_step).max(self.ringing),
        }
    }
}

/// The steps in a second that follow an oscillation of this angular frequency.
pub(super) fn steps_per_second(frequency: f64) -> f64 {
    STEPS_PER_PERIOD / TAU * frequency
}
