//! The contacts of bodies with each other and with walls. Twin of `shaders/body_contacts.wgsl`.

use glam::DVec3;
use granum_engine::params::{MAX_ORBIT_TURN, TURN_EXCESS};
use granum_engine::{ContactHistory, RigidContact, SolverParams};

use super::Rigid;
use super::ends::Ends;
use super::impact::{Approach, Impact};
use super::orbit::Orbiting;
use super::piston::PistonCopy;
use super::rim::RollingRim;
use super::rolling::Rolling;
use crate::control::Attempt;
use crate::general::Contact;
use crate::guard::Findings;
use crate::scheme::Pass;
use crate::surroundings::Frame;
use crate::twist::Twist;

/// What a sweep needs of one.
#[derive(Clone, Copy)]
pub struct ContactRows {
    normal: DVec3,
    /// The velocity of a wall's surface, without a piston's, and its angular velocity.
    drift: Twist,
    /// The closing speed that is allowed.
    bias: f64,
    /// What curved shapes take from that, at the motion with which the step begins.
    first_sag: f64,
    /// The normal and the tangential impulse that an update adds for a unit of speed.
    gains: [f64; 2],
    friction: f64,
    impulse: DVec3,
    previous: DVec3,
    impact: Impact,
    orbit: Option<Orbiting>,
    rim: Option<RollingRim>,
    rolling: Option<Rolling>,
    pub piston: Option<PistonCopy>,
}

impl ContactRows {
    /// `ends` have the motion with which the step begins. `frames` are those of all walls.
    pub fn new(
        contact: &RigidContact,
        ends: &Ends<'_>,
        (bodies, frames): (&[Rigid], &[Frame]),
        attempt: &Attempt,
        params: &SolverParams,
    ) -> Self {
        let (normal, is_main) = (contact.normal, attempt.pass == Pass::Main);
        let point = bodies[contact.bodies[0] as usize].state.position + contact.levers[0];
        let frame = frames.get(contact.wall as usize);
        let mut drift = frame.map_or(Twist::default(), |frame| {
            Twist::new(frame.velocity_at(point, normal), frame.angular_velocity)
        });
        let orbit = contact.shape.orbit.filter(|_| is_main).map(|orbit| {
            // A drum's gap follows its axis, and not the chord that its surface travels.
            let axis = frame.map_or(DVec3::ZERO, |frame| {
                let lever = point + orbit.centers[1] * normal - frame.pivot;
                frame.motion().at(lever).linear - drift.linear
            });
            drift.linear += axis.dot(normal) * normal;
            Orbiting {
                orbit,
                axis_speed: axis.dot(orbit.tangent),
                step: attempt.step,
            }
        });

        let (piston, free_speed) = frame.map(Frame::free_piston).unwrap_or_default();
        let piston_velocity = (free_speed - attempt.span * piston.acceleration) * piston.direction;
        let velocity = ends.motion().linear - drift.linear - piston_velocity;
        let rim = RollingRim::new(contact, attempt.step, params).filter(|_| is_main);
        let first_sag = orbit.map_or(0.0, |orbit| orbit.sag(orbit.rate(ends, velocity, normal)))
            + rim.map_or(0.0, |rim| rim.sag(ends, drift.angular));
        let sides = contact
            .bodies
            .iter()
            .filter_map(|&n| bodies.get(n as usize));
        let approach = Approach {
            parting: velocity.dot(normal),
            opening: velocity.dot(normal) + first_sag * (2.0 * attempt.span / attempt.step - 1.0),
            inverse_mass: sides.map(|body| body.mass.inverse_mass).sum(),
        };
        let (impact, bias) = Impact::new(contact, &approach, attempt, params);
        let impulse = attempt.carry * contact.history.impulse;
        Self {
            normal,
            drift,
            bias,
            first_sag,
            gains: gains(normal, |push| {
                ends.response(Twist::new(push, DVec3::ZERO)).linear
            }),
            friction: f64::from(!attempt.separating) * contact.friction,
            impulse,
            previous: impulse,
            impact,
            orbit,
            rim,
            rolling: Rolling::new(contact, ends).filter(|_| is_main),
            piston: frame.and_then(|frame| PistonCopy::new(contact.wall as usize, frame)),
        }
    }

    pub fn impulse(&self) -> Twist {
        Twist::new(self.impulse, self.rolling.map_or(DVec3::ZERO, |r| r.torque))
    }

    pub fn add_momentum(&mut self, beta: f64) {
        let before = std::mem::replace(&mut self.previous, self.impulse);
        self.impulse += beta * (self.impulse - before);
        if let Some(rolling) = &mut self.rolling {
            rolling.add_momentum(beta);
        }
        if let Some(piston) = &mut self.piston {
            piston.speed = piston.predicted_speed;
        }
    }

    /// Of the first side's surface against the second's.
    #[inline]
    fn velocity(&self, ends: &Ends<'_>) -> DVec3 {
        let velocity = ends.motion().linear - self.drift.linear;
        match &self.piston {
            Some(piston) => velocity - piston.speed * piston.direction,
            None => velocity,
        }
    }

    /// The speed at which a drum's curve or a rim's closes the gap, at that `velocity`.
    #[inline]
    fn sag(&self, ends: &Ends<'_>, velocity: DVec3) -> f64 {
        let in_drum = |orbit: &Orbiting| orbit.sag(orbit.rate(ends, velocity, self.normal));
        self.orbit.as_ref().map_or(0.0, in_drum)
            + (self.rim.as_ref()).map_or(0.0, |rim| rim.sag(ends, self.drift.angular))
    }

    /// Projects the impulse on its cone, and returns the squared change of the contact's speed.
    pub fn update(&mut self, ends: &mut Ends<'_>, relaxed: bool) -> f64 {
        let [gain, slip_gain] = match &self.piston {
            Some(piston) => self.gains.map(|gain| gain / (1.0 + gain * piston.mobility)),
            None => self.gains,
        };
        let (normal, velocity) = (self.normal, self.velocity(ends));
        let (before, parting) = (self.impulse.dot(normal), velocity.dot(normal));
        let mut push = before - gain * (parting + self.bias - self.sag(ends, velocity));
        if let Some(store) = self.impact.charged() {
            push = push.max(store.pressure(before, parting - ends.precession().dot(normal), gain));
        }
        let drag = (self.impulse - slip_gain * velocity).reject_from_normalized(normal);
        let drag_size = drag.length().max(f64::MIN_POSITIVE);
        let mut pressure = push.max(0.0);
        if relaxed {
            let lift = self.friction * gain / slip_gain;
            pressure = pressure.max((lift * drag_size + push) / (lift * self.friction + 1.0));
        }
        let impulse = pressure * normal + (self.friction * pressure / drag_size).min(1.0) * drag;
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        ends.apply(Twist::new(change, DVec3::ZERO));
        if let Some(piston) = &mut self.piston {
            piston.recoil(change);
        }
        let change2 = change.length_squared() / (gain * gain);
        match &mut self.rolling {
            Some(rolling) => {
                change2.max(rolling.update(ends, self.drift.angular, normal, pressure))
            }
            None => change2,
        }
    }

    pub fn check(
        &self,
        contact: &RigidContact,
        ends: &Ends<'_>,
        step: f64,
        params: &SolverParams,
        findings: &mut Findings,
    ) {
        let end_gap = contact.gap + step * self.opening(ends);
        let allowed = contact.gap.min(-contact.thickness * params.overlap_limit);
        findings.overlap = findings.overlap.max(-end_gap / contact.thickness);
        findings.too_deep |= end_gap < allowed;
        // The tolerance shrinks with the step, or many short ones would add up to any overlap.
        let tolerance = contact.thickness * params.wall_tolerance() * step / params.rest_step;
        let unseen = step * step * self.sinking(contact, ends);
        findings.overshot |= unseen > (end_gap - allowed).max(tolerance);
        findings.overshot |= step * self.step_rate(ends) > TURN_EXCESS;
        findings.loaded += u32::from(self.is_loaded());
    }

    /// How far the two shapes may sink into each other as they turn, over the square of the time.
    fn sinking(&self, contact: &RigidContact, ends: &Ends<'_>) -> f64 {
        let spins = [0, 1].map(|n| ends.ends[n].motion.angular);
        // Either body may bear the face, which turns into the way of what slides on it.
        let axis = self.velocity(ends).cross(self.normal);
        let digs = spins[0].dot(axis).max(spins[1].dot(axis));
        let [first, second] = [0, 1].map(|n| spins[n].cross(spins[n].cross(ends.levers[n])));
        // In a drum the sag has allowed for the arcs of both points.
        let arcs = f64::from(self.orbit.is_none()) * (second - first).dot(self.normal) / 2.0;
        let spin = spins[0] - spins[1] - self.drift.angular;
        let rims = (contact.shape.rims).map(|rim| spin.cross(rim).length_squared());
        digs.max(0.0) + arcs.max(0.0) + rims[0] + rims[1]
    }

    /// The steps that a unit of time needs to follow it round a drum.
    pub fn step_rate(&self, ends: &Ends<'_>) -> f64 {
        let orbit = self.orbit.as_ref().filter(|_| self.is_loaded());
        orbit.map_or(0.0, |orbit| {
            orbit.rate(ends, self.velocity(ends), self.normal)
        }) / MAX_ORBIT_TURN
    }

    /// Adds `restitution` times the pressure, if that stopped more than the `least` speed.
    pub fn expand(&mut self, restitution: f64, least: f64) {
        let pressure = self.impulse.dot(self.normal);
        if pressure > least * self.gains[0] {
            self.impulse += restitution * pressure * self.normal;
        }
    }

    /// The mean rate at which its gap grows in the step.
    pub fn opening(&self, ends: &Ends<'_>) -> f64 {
        let velocity = self.velocity(ends);
        velocity.dot(self.normal) - self.sag(ends, velocity)
    }

    fn is_loaded(&self) -> bool {
        self.impulse.dot(self.normal) > 0.0
    }

    /// What the next step starts from, if this one is committed. `ends` have the solved motion.
    pub fn history(&self, ends: &Ends<'_>) -> ContactHistory {
        let parting = (self.velocity(ends) - ends.precession()).dot(self.normal);
        let pressure = self.impulse.dot(self.normal);
        ContactHistory {
            impulse: self.impulse,
            rebound: self.impact.rebound(pressure, parting, self.opening(ends)),
            torque: self.impulse().angular,
        }
    }
}

/// The gains along the `normal` and across it, for what has this `response` to a unit of impulse.
/// Off a body's centre a push also makes the contact slip, so both are lowered until neither can
/// overshoot.
pub fn gains(normal: DVec3, response: impl Fn(DVec3) -> DVec3) -> [f64; 2] {
    let (first, second) = normal.any_orthonormal_pair();
    let (pushed, dragged) = (response(normal), response(first));
    let [a, b, c] = [
        dragged.dot(first),
        response(second).dot(second),
        dragged.dot(second),
    ];
    let (pushing, slipping) = (pushed.dot(normal), (a + b) / 2.0 + c.hypot((a - b) / 2.0));
    let coupling = pushed.reject_from_normalized(normal).length() / (pushing * slipping).sqrt();
    [pushing, slipping].map(|mobility| 1.0 / (mobility * (1.0 + coupling)))
}

// For the methods of `granum-ccp`.
impl ContactRows {
    /// `velocity` is that of its two sides against each other, without any link.
    pub fn general(&self, velocity: DVec3) -> Contact {
        Contact {
            normal: self.normal,
            free_velocity: velocity - self.drift.linear,
            bias: self.bias - self.first_sag,
            friction: self.friction,
            impulse: self.impulse,
        }
    }

    pub fn adopt(&mut self, impulse: DVec3) {
        self.impulse = impulse;
    }
}
