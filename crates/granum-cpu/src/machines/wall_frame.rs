//! The motion of one wall, or of one part of a body, during a step.

use glam::{DMat3, DQuat, DVec3};
use granum_base::{Cell, StrainRate};
use granum_engine::Sphere;
use granum_geometry::Belt;
use granum_model::setup::{Part, WallMotion};

use super::bodies::RigidBody;
use crate::control::Attempt;
use crate::rigid::{Twist, rotation};

/// A piston during a solve. For any other wall all is zero. Speeds are along its direction.
#[derive(Clone, Copy, Default)]
pub struct PistonMotion {
    pub direction: DVec3,
    pub inverse_mass: f64,
    /// Its speed without contacts.
    pub free_speed: f64,
    /// What its acceleration has added to that speed in this step.
    pub gained_speed: f64,
    /// Its speed as `find_wall_contacts` takes it.
    pub expected_speed: f64,
    /// Its speed as solved so far.
    pub speed: f64,
    /// That speed with momentum added.
    pub predicted_speed: f64,
    /// The speed that the drifts of its contacts now hold.
    pub speed_in_drifts: f64,
    /// The number of its contacts, each of which has a copy of it.
    pub copies: f64,
}

impl PistonMotion {
    /// Whether the wall is a piston that impulses can move.
    pub fn is_free(&self) -> bool {
        self.inverse_mass > 0.0
    }

    /// The inverse mass of one contact's copy.
    pub fn copy_mobility(&self) -> f64 {
        self.copies * self.inverse_mass
    }
}

/// One wall's motion during a step.
#[derive(Clone, Copy, Default)]
pub struct WallFrame {
    step: f64,
    /// The centre of rotation at the start of the step.
    pub pivot: DVec3,
    /// The orientation at the start of the step.
    pub rotation: DQuat,
    /// From the pivot to the geometry's origin, in the geometry's axes.
    arm: DVec3,
    /// The pivot's displacement, without a piston's.
    shift: DVec3,
    /// The rotation that the step adds.
    turn: DMat3,
    /// From the world's axes to the geometry's, at the start of the step and at its end.
    pub to_local: [DMat3; 2],
    pub angular_velocity: DVec3,
    /// The motion of the surface along itself, in world axes.
    pub belt: Belt,
    /// The part of the world that repeats with the wall, if any.
    pub period: Cell,
    /// The cell's centre and its rate of strain, whose even flow carries the grains.
    flow: (DVec3, StrainRate),
    pub piston: PistonMotion,
    /// For a part, the number of its body.
    pub body: Option<u32>,
    /// For a part, the distance from its origin beyond which it has nothing.
    reach: f64,
}

impl WallFrame {
    /// The frame of a part, with the motion that the search expects of its `body`.
    pub fn of_part(
        part: &Part,
        body: &RigidBody,
        flow: (DVec3, StrainRate),
        attempt: &Attempt,
    ) -> Self {
        let (state, motion, step) = (&body.state, body.expected(attempt), attempt.step);
        let frame = Self {
            step,
            pivot: state.position,
            rotation: state.orientation * part.rotation,
            arm: part.rotation.conjugate() * part.origin,
            shift: step * motion.linear,
            angular_velocity: motion.angular,
            flow,
            body: Some(part.body),
            reach: part.reach,
            ..Self::default()
        };
        frame.turning_by(rotation(step * motion.angular))
    }

    /// The frame of a wall that follows `motion`, from `start` on. A piston has the given `travel`
    /// and `speed` then, and the last solve left it the speed `solved`.
    pub fn of_wall(
        motion: &WallMotion,
        start: f64,
        [travel, speed, solved]: [f64; 3],
        flow: (DVec3, StrainRate),
        attempt: &Attempt,
    ) -> Self {
        let (piston, rotation) = (motion.piston.unwrap_or_default(), motion.rotation_at(start));
        let frame = Self {
            step: attempt.step,
            pivot: motion.pivot_at(start) + travel * piston.direction,
            rotation,
            arm: motion.arm,
            ..Self::default()
        };
        let mut frame = frame.turning_by(DQuat::IDENTITY);
        // While grains are moved apart, nothing else moves.
        if attempt.separating {
            return frame;
        }
        (frame.belt, frame.flow) = (motion.belt.turned(rotation), flow);
        if motion.moves() {
            frame.follow(motion, start);
            let gained_speed = attempt.span * piston.acceleration;
            let free_speed = speed + gained_speed;
            let overran = attempt.widening && solved.abs() > free_speed.abs();
            frame.piston = PistonMotion {
                direction: piston.direction,
                inverse_mass: piston.inverse_mass,
                free_speed,
                gained_speed,
                expected_speed: if overran { solved } else { free_speed },
                ..PistonMotion::default()
            };
        }
        frame
    }

    /// This frame with the rotation that the step adds.
    fn turning_by(self, turn: DQuat) -> Self {
        let to_local =
            [self.rotation, turn * self.rotation].map(|own| DMat3::from_quat(own.conjugate()));
        Self {
            turn: DMat3::from_quat(turn),
            to_local,
            ..self
        }
    }

    /// The origin of the geometry, at the start of the step.
    pub fn origin(&self) -> DVec3 {
        self.pivot + self.rotation * self.arm
    }

    /// The motion of the pivot, without a piston's.
    pub fn motion(&self) -> Twist {
        Twist::new(self.shift / self.step, self.angular_velocity)
    }

    /// False only for a part that stays farther than `radius` from `point` in this step.
    pub fn may_meet(&self, point: DVec3, radius: f64) -> bool {
        self.body.is_none()
            || self.origin().distance(point)
                < self.reach + radius + self.travel_within(point, radius)
    }

    /// The mean velocity of the surface at `point`, where it has this `normal`.
    pub fn velocity_at(&self, point: DVec3, normal: DVec3) -> DVec3 {
        self.carried(point) / self.step + self.flow_at(point) + self.belt.velocity_at(normal)
    }

    /// The image of a sphere's centre by which it meets the wall along `normal`.
    #[inline(always)]
    pub fn center_of(&self, sphere: &Sphere, normal: DVec3) -> DVec3 {
        let met = sphere.position - sphere.radius * normal;
        sphere.position + (self.period.wrap(met) - met)
    }

    /// A point's nearest image, in the geometry's axes at the start of the step.
    #[inline(always)]
    pub fn local(&self, point: DVec3) -> DVec3 {
        self.to_local[0] * (self.period.wrap(point) - self.pivot) - self.arm
    }

    /// A direction in the geometry's axes at the start of the step, as it is in the world's.
    #[inline(always)]
    pub fn in_world_axes(&self, direction: DVec3) -> DVec3 {
        self.to_local[0].transpose_mul_vec3(direction)
    }

    /// A point in the geometry's axes at the end of the step, if it moves by `travel` and a piston
    /// has this `speed`.
    #[inline(always)]
    pub fn local_after(&self, point: DVec3, travel: DVec3, speed: f64) -> DVec3 {
        let point = self.period.wrap(point);
        let relative =
            travel + self.step * (self.flow_at(point) - speed * self.piston.direction) - self.shift;
        self.to_local[1] * (point - self.pivot + relative) - self.arm
    }

    #[inline(always)]
    fn flow_at(&self, point: DVec3) -> DVec3 {
        self.flow.1 * (point - self.flow.0)
    }

    /// How far the wall's material at `point` is carried, against the even flow and without a
    /// piston.
    #[inline(always)]
    fn carried(&self, point: DVec3) -> DVec3 {
        let lever = point - self.pivot;
        self.shift + (self.turn * lever - lever) - self.step * self.flow_at(point)
    }

    /// The farthest that the wall's material moves within `radius` of `point`.
    pub fn travel_within(&self, point: DVec3, radius: f64) -> f64 {
        let rates = self.angular_velocity.length() + self.flow.1.bound();
        self.travel_at(point) + self.step * rates * radius
    }

    /// How far the wall's material at `point` moves.
    #[inline(always)]
    pub fn travel_at(&self, point: DVec3) -> f64 {
        self.carried(self.period.wrap(point)).length()
            + self.step * self.piston.expected_speed.abs()
    }

    /// The velocity of the wall's surface under a grain whose own is expected to be `velocity`.
    #[inline(always)]
    pub fn drift(&self, sphere: &Sphere, normal: DVec3, velocity: DVec3) -> DVec3 {
        let carried = self.carried(self.center_of(sphere, normal)) * self.step.recip()
            + self.piston.free_speed * self.piston.direction;
        let surface =
            self.belt.velocity_at(normal) - sphere.radius * self.angular_velocity.cross(normal);
        // The impulse acts along the normal of the step's start, but the gap ends along the last.
        carried + surface - (self.turn * normal - normal).dot(velocity - carried) * normal
    }

    /// Whether the grains' impulses move it: a piston, or a part of a body.
    pub fn yields(&self) -> bool {
        self.body.is_some() || self.piston.is_free()
    }

    fn follow(&mut self, motion: &WallMotion, start: f64) {
        let end = start + self.step;
        self.shift = motion.pivot_at(end) - motion.pivot_at(start);
        let turn = motion.rotation_at(end) * self.rotation.conjugate();
        *self = self.turning_by(turn);
        // `to_scaled_axis` would round a slow turn to none.
        let sine = turn.xyz().length();
        self.angular_velocity =
            2.0 * sine.atan2(turn.w) / self.step * turn.xyz().normalize_or_zero();
    }
}
