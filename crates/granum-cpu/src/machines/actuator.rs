//! What acts along a joint's coordinate: a spring, a motor and the limits.
//! Twin of `shaders/machines/actuator.wgsl`.

use glam::DVec3;
use granum_base::POSITION_RANGE;
use granum_engine::params::{CATCH_UP, MAX_TRAVEL, MAX_TURN};
use granum_engine::{Coupling, Freedom, SolverParams};
use granum_model::Command;
use granum_model::setup::Drive;

use crate::assembly::ScalarRow;
use crate::control::Attempt;

/// The spring, the motor and the limits of a joint during one step.
#[derive(Clone, Copy, Default)]
pub struct Actuator {
    /// The spring's impulse is minus the first, less the second times the coordinate's speed.
    pub spring: [f64; 2],
    /// The speed that the motor asks for.
    pub target: f64,
    /// The least and the most impulse that it may give.
    pub efforts: [f64; 2],
    /// The lowest and the highest speed that the limits allow.
    pub speeds: [f64; 2],
}

/// A joint's coordinate as a step begins.
#[derive(Clone, Copy)]
pub struct Coordinate {
    pub position: f64,
    /// Its mean speed over the last step.
    pub speed: f64,
    /// The impulse that changes that speed by one unit.
    pub gain: f64,
}

impl Actuator {
    /// `time` counts from the start of the drive's boundary conditions.
    pub fn new(
        coupling: &Coupling,
        drive: &Drive,
        now: Coordinate,
        time: f64,
        attempt: &Attempt,
        params: &SolverParams,
    ) -> Self {
        let Attempt { step, span, .. } = *attempt;
        let closing = |gap: f64| match gap {
            // That is no limit, and as a row its speed would swamp the residual of a saved problem.
            _ if gap > POSITION_RANGE / 2.0 => f64::INFINITY,
            _ if gap > 0.0 => gap / step,
            _ => gap * attempt.gaps.recovery_rate,
        };
        let [low, high] = coupling.limits;
        let speeds = [-closing(now.position - low), closing(high - now.position)];

        let wave = |time: f64| drive.amplitude * (drive.phase + drive.rate * time).sin();
        let value = |time: f64| drive.value + drive.slope * time + wave(time);
        let most = if drive.max_effort.is_finite() {
            span * drive.max_effort
        } else {
            f64::INFINITY
        };
        let (mut target, efforts) = match drive.command {
            Command::Off => (0.0, [0.0; 2]),
            Command::Effort => (0.0, [(span * value(time)).max(-most).min(most); 2]),
            _ if attempt.separating => (0.0, [-most, most]),
            Command::Speed => (value(time + step / 2.0), [-most, most]),
            Command::Position => {
                let stride = match coupling.freedom {
                    Freedom::Revolute => MAX_TURN,
                    _ => MAX_TRAVEL * params.radius,
                };
                let fastest = CATCH_UP * stride / params.rest_step;
                let behind = attempt.follow_rate * (value(time) - now.position);
                let rate = (value(time + step) - value(time)) / step;
                (rate + behind.clamp(-fastest, fastest), [-most, most])
            }
        };
        // No limit could stop a motor of unbounded effort, so it stops itself.
        if most.is_infinite() {
            target = target.max(speeds[0]).min(speeds[1]);
        }
        Self {
            spring: spring(coupling, now, attempt),
            target,
            efforts,
            speeds,
        }
    }

    /// Updates the impulses of spring, motor and limits in turn, for a coordinate of this `speed`.
    pub fn update(&self, impulses: DVec3, speed: f64, gain: f64) -> DVec3 {
        // The impulse that would stop the coordinate.
        let stop = impulses.element_sum() - gain * speed;
        let [preload, damper] = self.spring;
        let spring = (damper * (stop - impulses.y - impulses.z) - gain * preload) / (gain + damper);
        let motor = (stop + gain * self.target - spring - impulses.z)
            .max(self.efforts[0])
            .min(self.efforts[1]);
        let impulse_for = |speed: f64| stop + gain * speed - spring - motor;
        let [lowest, highest] = self.speeds.map(impulse_for);
        DVec3::new(spring, motor, lowest.max(0.0) + highest.min(0.0))
    }

    /// By how much a motor that has effort to spare misses its speed.
    pub fn slip(&self, effort: f64, speed: f64) -> f64 {
        f64::from(self.has_spare(effort)) * (speed - self.target).abs()
    }

    /// Whether the motor could give more than this, either way, and so holds the coordinate.
    pub fn has_spare(&self, effort: f64) -> bool {
        self.efforts[0] < effort && effort < self.efforts[1]
    }
}

/// Newmark's mean of three positions keeps a spring's energy at any stiffness. The damper takes the
/// mean of two speeds, or more of the later where that would ring.
fn spring(coupling: &Coupling, now: Coordinate, attempt: &Attempt) -> [f64; 2] {
    let (stiffness, damping, rest) = (coupling.stiffness, coupling.damping, coupling.rest);
    let Attempt { step, span, .. } = *attempt;
    let earlier = (span * damping / 2.0).min(now.gain);
    let stretch = now.position - rest - (2.0 * span - step) * now.speed / 4.0;
    [
        span * stiffness * stretch + earlier * now.speed,
        span * (stiffness * step / 4.0 + damping) - earlier,
    ]
}

// For the methods of `granum-ccp`.
impl Actuator {
    /// The spring's preload and damper, the motor, and the two limits, as variants of the row of
    /// the `coordinate`. They start from these `impulses` of spring, motor and limits.
    pub fn scalars(&self, coordinate: ScalarRow, impulses: DVec3) -> [ScalarRow; 5] {
        let [preload, damper] = self.spring;
        let given = |impulse: f64| ScalarRow {
            bounds: [impulse; 2],
            ..coordinate
        };
        let damping = ScalarRow {
            compliance: 1.0 / damper,
            impulse: impulses.x + preload,
            ..coordinate
        };
        let motor = ScalarRow {
            bias: coordinate.bias - self.target,
            bounds: self.efforts,
            impulse: impulses.y,
            ..coordinate
        };
        let limit = |sign: f64, speed: f64| match speed.is_finite() {
            true => ScalarRow {
                direction: coordinate.direction * sign,
                bias: sign * (coordinate.bias - speed),
                bounds: ScalarRow::PUSHING,
                impulse: sign * impulses.z,
                ..coordinate
            },
            false => given(0.0),
        };
        [
            given(-preload),
            if damper > 0.0 { damping } else { given(0.0) },
            motor,
            limit(1.0, self.speeds[0]),
            limit(-1.0, self.speeds[1]),
        ]
    }

    /// The impulses of spring, motor and limits, from those of the rows.
    pub fn actuation(impulses: &mut impl Iterator<Item = f64>) -> DVec3 {
        let [preload, damper, motor, low, high] = [(); 5].map(|()| impulses.next().unwrap_or(0.0));
        DVec3::new(preload + damper, motor, low - high)
    }
}
