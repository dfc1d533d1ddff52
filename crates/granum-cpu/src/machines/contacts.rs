//! The contacts of bodies with each other and with walls. Twin of
//! `shaders/machines/body_contacts.wgsl`.

use glam::DVec3;
use granum_engine::params::{MAX_ORBIT_TURN, TURN_EXCESS};
use granum_engine::{ContactHistory, RigidContact, SolverParams};

use super::bodies::RigidBody;
use super::orbit::DrumOrbit;
use super::rim::RimContact;
use super::wall_frame::{PistonMotion, WallFrame};
use crate::assembly::GeneralContact;
use crate::control::{Attempt, GuardFindings, Pass};
use crate::models::{BodyApproach, BodyContactModels, expanded};
use crate::rigid::{BodyPair, Twist, contact_gains};
use granum_base::cone::{OneContact, held_share, projected_normal};

/// What a sweep needs of a body's contact with another body or with a wall.
#[derive(Clone, Copy)]
pub struct RigidContactRows {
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
    /// The impulse on the first side, without what the models add.
    pub impulse: DVec3,
    previous: DVec3,
    models: BodyContactModels,
    orbit: Option<DrumOrbit>,
    rim: Option<RimContact>,
    pub piston: Option<PistonCopy>,
}

impl RigidContactRows {
    /// `ends` have the motion with which the step begins. `frames` are those of all walls.
    pub fn new(
        contact: &RigidContact,
        ends: &BodyPair<'_>,
        (bodies, frames): (&[RigidBody], &[WallFrame]),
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
            DrumOrbit {
                orbit,
                axis_speed: axis.dot(orbit.tangent),
                step: attempt.step,
            }
        });

        let piston = frame.map(|frame| frame.piston).unwrap_or_default();
        let piston_velocity = (piston.free_speed - piston.gained_speed) * piston.direction;
        let velocity = ends.motion().linear - drift.linear - piston_velocity;
        let rim = RimContact::new(contact, attempt.step, params).filter(|_| is_main);
        let first_sag = orbit.map_or(0.0, |orbit| orbit.sag(orbit.rate(ends, velocity, normal)))
            + rim.map_or(0.0, |rim| rim.sag(ends, drift.angular));
        let sides = contact.bodies.map(|number| bodies.get(number as usize));
        let approach = BodyApproach {
            parting: velocity.dot(normal),
            opening: velocity.dot(normal) + first_sag * (2.0 * attempt.span / attempt.step - 1.0),
            inverse_mass: sides.iter().flatten().map(|b| b.mass.inverse_mass).sum(),
        };
        let (models, bias) = BodyContactModels::new(contact, ends, &approach, (attempt, params));
        let impulse = attempt.carry * contact.history.impulse;
        let response = |push| ends.response(Twist::new(push, DVec3::ZERO)).linear;
        Self {
            normal,
            drift,
            bias,
            first_sag,
            gains: contact_gains(normal, response),
            friction: f64::from(!attempt.separating) * contact.friction,
            impulse,
            previous: impulse,
            models,
            orbit,
            rim,
            piston: PistonCopy::new(contact.wall as usize, &piston),
        }
    }

    /// The impulse on the first side, with the torque of the models.
    pub fn net_impulse(&self) -> Twist {
        Twist::new(self.impulse, self.models.torque())
    }

    pub fn add_momentum(&mut self, beta: f64) {
        let before = std::mem::replace(&mut self.previous, self.impulse);
        self.impulse += beta * (self.impulse - before);
        self.models.add_momentum(beta);
        if let Some(piston) = &mut self.piston {
            piston.speed = piston.predicted_speed;
        }
    }

    /// The velocity of the first side's surface against the second's.
    #[inline]
    fn velocity(&self, ends: &BodyPair<'_>) -> DVec3 {
        let velocity = ends.motion().linear - self.drift.linear;
        match &self.piston {
            Some(piston) => velocity - piston.speed * piston.direction,
            None => velocity,
        }
    }

    /// The speed at which a drum's curve or a rim's closes the gap, at that `velocity`.
    #[inline]
    fn sag(&self, ends: &BodyPair<'_>, velocity: DVec3) -> f64 {
        let in_drum = |orbit: &DrumOrbit| orbit.sag(orbit.rate(ends, velocity, self.normal));
        self.orbit.as_ref().map_or(0.0, in_drum)
            + (self.rim.as_ref()).map_or(0.0, |rim| rim.sag(ends, self.drift.angular))
    }

    /// Projects the impulse on its cone, and returns the squared change of the contact's speed.
    pub fn update(&mut self, ends: &mut BodyPair<'_>, relaxed: bool) -> f64 {
        let [gain, slip_gain] = match &self.piston {
            Some(piston) => self.gains.map(|gain| gain / (1.0 + gain * piston.mobility)),
            None => self.gains,
        };
        let (normal, velocity) = (self.normal, self.velocity(ends));
        let (before, parting) = (self.impulse.dot(normal), velocity.dot(normal));
        let trial = before - gain * (parting + self.bias - self.sag(ends, velocity));
        let trial = (self.models).normal_law(trial, [before, gain], || {
            parting - ends.precession().dot(normal)
        });
        let tangential = (self.impulse - slip_gain * velocity).reject_from_normalized(normal);
        let (size, friction) = (tangential.length().max(f64::MIN_POSITIVE), self.friction);
        let lift = relaxed.then(|| friction * gain / slip_gain);
        let normal_impulse = projected_normal(OneContact, [trial, size], friction, lift);
        let held = held_share(OneContact, [normal_impulse, size], friction);
        let impulse = normal_impulse * normal + held * tangential;
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        ends.apply(Twist::new(change, DVec3::ZERO));
        if let Some(piston) = &mut self.piston {
            piston.recoil(change);
        }
        let change2 = change.length_squared() / (gain * gain);
        (self.models).sweep(ends, [normal, self.drift.angular], normal_impulse, change2)
    }

    pub fn check(
        &self,
        contact: &RigidContact,
        ends: &BodyPair<'_>,
        step: f64,
        params: &SolverParams,
        findings: &mut GuardFindings,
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
    fn sinking(&self, contact: &RigidContact, ends: &BodyPair<'_>) -> f64 {
        let spins = [0, 1].map(|n| ends.ends[n].motion.angular);
        // The gap of a ball or a capsule follows its centre of curvature, however it spins.
        let inward = contact.shape.centers.map(|center| center * self.normal);
        let velocity = self.velocity(ends) + spins[0].cross(inward[0]) - spins[1].cross(inward[1]);
        // Either body may bear the face, which turns into the way of what passes over it.
        let axis = velocity.cross(self.normal);
        let digs = spins[0].dot(axis).max(spins[1].dot(axis));
        let [first, second] =
            [0, 1].map(|n| spins[n].cross(spins[n].cross(ends.levers[n] + inward[n])));
        // In a drum the sag has allowed for the arcs of both points.
        let arcs = f64::from(self.orbit.is_none()) * (second - first).dot(self.normal) / 2.0;
        let spin = spins[0] - spins[1] - self.drift.angular;
        let rims = (contact.shape.rims).map(|rim| spin.cross(rim).length_squared());
        digs.max(0.0) + arcs.max(0.0) + rims[0] + rims[1]
    }

    /// The steps per unit of time that it needs to follow a drum's curve.
    pub fn step_rate(&self, ends: &BodyPair<'_>) -> f64 {
        let orbit = self.orbit.as_ref().filter(|_| self.is_loaded());
        let rate = orbit.map(|orbit| orbit.rate(ends, self.velocity(ends), self.normal));
        rate.unwrap_or(0.0) / MAX_ORBIT_TURN
    }

    /// Ends the compression pass of Poisson's law.
    pub fn expand(&mut self, contact: &RigidContact, attempt: &Attempt) {
        let vectors = [self.impulse, contact.normal];
        self.impulse = expanded(vectors, self.gains[0], contact.restitution, attempt);
    }

    /// The mean rate at which its gap grows in the step.
    pub fn opening(&self, ends: &BodyPair<'_>) -> f64 {
        let velocity = self.velocity(ends);
        velocity.dot(self.normal) - self.sag(ends, velocity)
    }

    fn is_loaded(&self) -> bool {
        self.impulse.dot(self.normal) > 0.0
    }

    /// What the next step starts from, if this one is committed. `ends` have the solved motion.
    pub fn history(&self, ends: &BodyPair<'_>) -> ContactHistory {
        let parting = (self.velocity(ends) - ends.precession()).dot(self.normal);
        (self.models).history([self.impulse, self.normal], parting, self.opening(ends))
    }

    /// Its rows for the methods of `granum-ccp`. `velocity` is that of its two sides against each
    /// other, without any link.
    pub fn general(&self, velocity: DVec3) -> GeneralContact {
        GeneralContact {
            normal: self.normal,
            free_velocity: velocity - self.drift.linear,
            bias: self.bias - self.first_sag,
            friction: self.friction,
            impulse: self.impulse,
            torque: self.models.general_torque(self.drift.angular),
        }
    }

    /// Takes the impulse and the torque that a published method has found.
    pub fn adopt(&mut self, solved: Twist) {
        self.impulse = solved.linear;
        self.models.set_torque(solved.angular);
    }
}

/// The copy of a piston that a body's contact has to itself, with a part of its mass.
#[derive(Clone, Copy)]
pub struct PistonCopy {
    pub wall: usize,
    pub direction: DVec3,
    /// The copy's inverse mass.
    pub mobility: f64,
    pub speed: f64,
    /// The speed with momentum added, from which the next sweep starts.
    pub predicted_speed: f64,
}

impl PistonCopy {
    /// None unless the `piston` of this wall is free to move.
    fn new(wall: usize, piston: &PistonMotion) -> Option<Self> {
        piston.is_free().then_some(Self {
            wall,
            direction: piston.direction,
            mobility: piston.inverse_mass,
            speed: piston.free_speed,
            predicted_speed: piston.free_speed,
        })
    }

    /// Takes the speeds of the whole `piston`.
    pub fn follow(&mut self, piston: &PistonMotion) {
        (self.speed, self.predicted_speed) = (piston.speed, piston.predicted_speed);
        self.mobility = piston.copy_mobility();
    }

    /// Takes the opposite of this impulse on the body.
    pub fn recoil(&mut self, impulse: DVec3) {
        self.speed -= self.mobility * impulse.dot(self.direction);
    }
}
