//! A joint as rows of the solve. Twin of `shaders/machines/joints.wgsl`.
//!
//! The rows are made orthogonal in the metric of the two masses, so one pass over them solves the
//! joint exactly, however long its levers.

use glam::{DMat3, DVec3};
use granum_engine::params::{LOOP_SOFTNESS, MAX_SWING_PHASE, MAX_TURN};
use granum_engine::{Coupling, Freedom, JointMemory, JointRecord, SolverParams};
use granum_model::setup::Drive;

use super::actuator::{Actuator, Coordinate};
use super::curve::{Span, curve};
use super::joint_pose::{JointPose, directions_of};
use crate::assembly::ScalarRow;
use crate::control::{Attempt, Pass};
use crate::rigid::{BodyPair, Twist};

#[derive(Clone, Copy, Default)]
struct Row {
    /// The impulse that it applies, and the motion that it measures.
    direction: Twist,
    gain: f64,
}

/// What a sweep needs of one joint.
#[derive(Clone, Copy)]
pub struct JointRows {
    /// The rows that hold, then the row of the coordinate if there is one.
    rows: [Row; 6],
    held: usize,
    actuator: Option<Actuator>,
    freedom: Freedom,
    /// The motion that undoes a share of its error, negated.
    recovery: Twist,
    /// The time for which it allows for the bodies' curved paths.
    step: f64,
    /// Those two together, which are added to the bodies' motion against each other.
    bias: Twist,
    /// The factors on the impulse and on its moment, which are added to that motion too.
    softness: [f64; 2],
    /// The whole impulse on the first body.
    pub impulse: Twist,
    actuation: DVec3,
    previous: (Twist, DVec3),
    axes: DMat3,
    /// The coordinate as the step begins.
    coordinate: f64,
    error: [f64; 2],
    swing: f64,
}

impl JointRows {
    /// `ends` have the motion with which the step begins.
    pub fn new(
        coupling: &Coupling,
        pose: &JointPose,
        ends: &BodyPair<'_>,
        history: &JointMemory,
        attempt: &Attempt,
    ) -> Self {
        let to_world = |vector| attempt.carry * (pose.axes * vector);
        let impulse = Twist::new(to_world(history.impulse[0]), to_world(history.impulse[1]));
        let actuation = attempt.carry * history.actuation;
        let (held, free) = directions_of(coupling.freedom);
        let softness = f64::from(coupling.in_loop) * LOOP_SOFTNESS * ends.inverse_mass();
        let size2: f64 = pose.levers.iter().map(|lever| lever.length_squared()).sum();
        let mobilities = ends.ends.iter().map(|end| end.mobility.most_angular());
        let angular: f64 = mobilities.sum();

        let mut joint = Self {
            rows: Default::default(),
            held: held.len(),
            actuator: None,
            freedom: coupling.freedom,
            recovery: pose.error_beyond_play() * attempt.gaps.recovery_rate,
            step: f64::from(attempt.pass == Pass::Main) * attempt.step,
            bias: Twist::default(),
            softness: [softness, softness / (size2 + ends.inverse_mass() / angular)],
            impulse,
            actuation,
            previous: (impulse, actuation),
            axes: pose.axes,
            coordinate: pose.coordinate,
            error: pose.apart(coupling),
            swing: pose.swing,
        };
        joint.follow_curve(ends);
        let mut responses = [Twist::default(); 6];
        for (n, &number) in held.iter().chain(&free).enumerate() {
            let mut direction = pose.direction(number);
            for (row, response) in joint.rows[..n].iter().zip(responses) {
                direction += row.direction * (-row.gain * response.dot(direction));
            }
            responses[n] = ends.response(direction) + joint.give(direction);
            let gain = 1.0 / responses[n].dot(direction);
            joint.rows[n] = Row { direction, gain };
        }
        joint
    }

    /// Adds what acts along the coordinate. `time` counts from the start of the drive's boundary
    /// conditions.
    pub fn actuate(
        &mut self,
        (coupling, drive): (&Coupling, &Drive),
        pose: &JointPose,
        ends: &BodyPair<'_>,
        time: f64,
        attempt: &Attempt,
        params: &SolverParams,
    ) {
        self.actuator = directions_of(coupling.freedom).1.map(|number| {
            let last_motion = ends.motion() + self.curve(ends, attempt.step - 2.0 * attempt.span);
            let now = Coordinate {
                position: pose.coordinate,
                speed: pose.direction(number).dot(last_motion),
                gain: self.rows[self.held].gain,
            };
            Actuator::new(coupling, drive, now, time, attempt, params)
        });
    }

    fn curve(&self, ends: &BodyPair<'_>, step: f64) -> Twist {
        let span = matches!(self.freedom, Freedom::Rod | Freedom::Tether).then_some(Span {
            along: self.axes.x_axis,
            length: self.coordinate,
        });
        curve(ends, span, step)
    }

    /// Allows for the paths that the `ends` take at their present motion.
    pub fn follow_curve(&mut self, ends: &BodyPair<'_>) {
        self.bias = self.recovery + self.curve(ends, self.step);
    }

    /// The steps per unit of time that it needs while it carries this `force`.
    pub fn step_rate(&self, ends: &BodyPair<'_>, force: DVec3) -> f64 {
        let is_driven = (self.actuator).is_some_and(|motor| motor.has_spare(self.actuation.y));
        let freedom = match self.freedom {
            Freedom::Revolute if is_driven => Freedom::Fixed,
            freedom => freedom,
        };
        let frequency = self.swing_frequency(freedom, ends, force);
        (self.swing / MAX_TURN).max(frequency / MAX_SWING_PHASE)
    }

    /// An upper estimate of the angular frequency at which a `force` swings the two bodies.
    ///
    /// A pull on a lever acts as a spring against turning. Its direction is fixed within a step, so
    /// a light link under a heavy load needs steps that follow that spring.
    fn swing_frequency(&self, freedom: Freedom, ends: &BodyPair<'_>, force: DVec3) -> f64 {
        // The axis of a hinge, and the length of a rod or tether.
        let (axis, length) = (self.axes.x_axis, self.coordinate.max(1.0));
        let squares = ends.ends.iter().zip(ends.levers).map(|(end, lever)| {
            let about_lever = || {
                let across = end.mobility.most_at(lever) - end.mobility.linear;
                force.dot(lever).abs() * across / lever.length_squared().max(f64::MIN_POSITIVE)
            };
            match freedom {
                Freedom::Fixed | Freedom::Prismatic => 0.0,
                Freedom::Revolute => {
                    let stiffness = force.dot(lever.reject_from_normalized(axis)).abs();
                    stiffness * axis.dot(end.mobility.angular * axis)
                }
                Freedom::Ball => about_lever(),
                // In a string of beads each is pulled aside by two.
                Freedom::Rod | Freedom::Tether => {
                    about_lever() + 2.0 * force.length() * end.mobility.most_at(lever) / length
                }
            }
        });
        squares.sum::<f64>().max(0.0).sqrt()
    }

    /// How fast a joint in a loop yields to an impulse.
    fn give(&self, impulse: Twist) -> Twist {
        let [linear, angular] = self.softness;
        Twist::new(linear * impulse.linear, angular * impulse.angular)
    }

    pub fn add_momentum(&mut self, beta: f64) {
        let before = std::mem::replace(&mut self.previous, (self.impulse, self.actuation));
        self.impulse = self.impulse.ahead(before.0, beta);
        self.actuation += beta * (self.actuation - before.1);
    }

    /// Solves the joint, and returns the squared speed that the change stands for.
    pub fn update(&mut self, ends: &mut BodyPair<'_>) -> f64 {
        // The rows are orthogonal, so each can start from the same motion.
        let (mut change, mut twice_energy) = (Twist::default(), 0.0);
        let mut add = |row: &Row, size: f64| {
            change += row.direction * size;
            twice_energy += size * size / row.gain;
        };
        let motion = ends.motion() + self.bias + self.give(self.impulse);
        for row in &self.rows[..self.held] {
            add(row, -row.gain * row.direction.dot(motion));
        }
        if let Some(actuator) = &self.actuator {
            let row = &self.rows[self.held];
            let after = actuator.update(self.actuation, row.direction.dot(motion), row.gain);
            add(row, (after - self.actuation).element_sum());
            self.actuation = after;
        }
        self.impulse += change;
        ends.apply(change);
        twice_energy * ends.inverse_mass()
    }

    pub fn history(&self) -> JointMemory {
        let to_own = self.axes.transpose();
        JointMemory {
            impulse: [to_own * self.impulse.linear, to_own * self.impulse.angular],
            actuation: self.actuation,
            coordinate: self.coordinate,
        }
    }

    /// Adds to the `earlier` solves of the step. `ends` have the solved motion.
    pub fn record(&self, ends: &BodyPair<'_>, step: f64, earlier: &JointRecord) -> JointRecord {
        let (speed, slip) = self.actuator.map_or((0.0, 0.0), |actuator| {
            let along = self.rows[self.held].direction;
            let speed = along.dot(ends.motion() + self.bias);
            (speed, actuator.slip(self.actuation.y, speed))
        });
        let [linear, angular] = earlier.impulse;
        JointRecord {
            impulse: [linear + self.impulse.linear, angular + self.impulse.angular],
            effort: earlier.effort + self.actuation.y,
            position: self.coordinate + step * speed,
            speed,
            error: self.error,
            slip,
        }
    }
}

// For the methods of `granum-ccp`.
impl JointRows {
    /// The rows that hold, then those of the actuator.
    pub fn scalars(&self, ends: &BodyPair<'_>) -> impl Iterator<Item = ScalarRow> {
        let scalar = |row: &Row| {
            let give = self.give(row.direction);
            ScalarRow {
                direction: row.direction,
                // So that a row about an axis also measures a speed, as in `update`.
                length: (row.gain * ends.inverse_mass()).sqrt(),
                bias: row.direction.dot(self.bias),
                // Only the diagonal of the softness, which bounds redundant impulses just as well.
                compliance: row.direction.dot(give),
                bounds: ScalarRow::UNBOUNDED,
                impulse: row.gain * (ends.response(row.direction) + give).dot(self.impulse),
            }
        };
        let actuation = (self.actuator)
            .map(|actuator| actuator.scalars(scalar(&self.rows[self.held]), self.actuation));
        (self.rows[..self.held].iter().map(scalar)).chain(actuation.into_iter().flatten())
    }

    /// Takes the impulses of those rows.
    pub fn adopt(&mut self, impulses: &mut impl Iterator<Item = f64>) {
        let held = self.rows[..self.held].iter().zip(&mut *impulses);
        self.impulse = held.map(|(row, size)| row.direction * size).sum();
        if self.actuator.is_some() {
            self.actuation = Actuator::actuation(impulses);
            self.impulse += self.rows[self.held].direction * self.actuation.element_sum();
        }
    }
}
