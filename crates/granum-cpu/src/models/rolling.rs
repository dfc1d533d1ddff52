//! Rolling and twisting friction: a torque against the relative rotation of a contact's two sides,
//! bounded by the normal impulse as sliding friction is. Twin of `shaders/models/rolling.wgsl`.
//!
//! It acts in the solve of grains, in their instant collisions, and at the contacts of bodies.

use fearless_simd::prelude::*;
use glam::DVec3;
use granum_engine::{RigidContact, Surface};

use super::impact::{CollidingPair, CollisionOutcome};
use crate::assembly::GeneralTorque;
use crate::control::Attempt;
use crate::rigid::{BodyPair, Twist, contact_gains};
use crate::rows::{ContactPack, ContactSides, GrainMotion, lower_gain, push, spin_mobility};
use granum_base::cone::{EightContacts, held_share};
use granum_base::lanes::{Lanes, Real, TINY, Vectors, Wide, Wide3, load, splat};

/// The rolling and twisting friction of a pack's eight contacts.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct RollingFriction<T> {
    /// The angular impulse on the owner, in world axes.
    pub torque: Vectors<T>,
    /// The torque before the last sweep.
    previous: Vectors<T>,
    /// The angular velocity of a wall or body on the other side.
    pub wall_spin: Vectors<T>,
    /// One over the radius of the owner, and of the other; 0 for a wall.
    curvatures: [Lanes<T>; 2],
    /// The largest torques for a unit of normal impulse.
    rolling: Lanes<T>,
    twisting: Lanes<T>,
    /// The torque that one sweep adds for a unit of angular velocity.
    gain: Lanes<T>,
}

granum_base::stored! {
    RollingFriction<T> { torque, previous, wall_spin, curvatures, rolling, twisting, gain }
}

impl<T: Real> RollingFriction<T> {
    pub fn set_surface(&mut self, lane: usize, sides: &ContactSides<'_>) {
        let ([owner, other], surface) = (sides.curvatures(), sides.surface);
        self.wall_spin.set(lane, DVec3::ZERO);
        self.curvatures[0][lane] = T::from_f64(owner);
        self.curvatures[1][lane] = T::from_f64(other);
        self.rolling[lane] = T::from_f64(surface.rolling_friction * sides.reduced_radius());
        self.twisting[lane] = T::from_f64(surface.twisting_friction * sides.reduced_radius());
    }

    /// Allows for the angular `mobility` of a body on the other side of a lane.
    pub fn add_mobility(&mut self, lane: usize, mobility: f64) {
        lower_gain(&mut self.gain[lane], mobility);
    }

    /// A built lane as rows of a published method, if a torque can act there.
    pub fn general(&self, lane: usize) -> Option<GeneralTorque> {
        let [rolling, twisting, gain, own, other]: [f64; 5] = [
            &self.rolling,
            &self.twisting,
            &self.gain,
            &self.curvatures[0],
            &self.curvatures[1],
        ]
        .map(|lanes| lanes[lane].into());
        (gain > 0.0 && rolling + twisting > 0.0).then(|| GeneralTorque {
            wall_spin: self.wall_spin.get(lane),
            rolling,
            twisting,
            length: own.max(other).recip(),
            torque: self.torque.get(lane),
        })
    }

    /// The relative angular velocity, and its change for a unit of torque.
    #[inline(always)]
    fn gather<S: Simd>(
        &self,
        simd: S,
        pack: &ContactPack<T>,
        copies: &[GrainMotion<T>],
    ) -> (Wide3<S, T>, Wide<S, T>) {
        let zero = splat::<S, T>(simd, 0.0);
        let mut spin = self.wall_spin.load(simd) * splat::<S, T>(simd, -1.0);
        let mut mobility = zero;
        let sides = pack.sides(simd, copies);
        for (side, sign) in [(0, 1.0), (1, -1.0)] {
            let [.., x, y, z, spin_mobility] = sides[side];
            let curvature = load(simd, &self.curvatures[side]);
            spin = spin.plus(curvature * T::from_f64(sign), Wide3::new(x, y, z));
            mobility += spin_mobility * curvature * curvature;
        }
        (spin, mobility)
    }

    #[inline(always)]
    pub fn build<S: Simd>(
        &mut self,
        simd: S,
        pack: &ContactPack<T>,
        copies: &[GrainMotion<T>],
        attempt: &Attempt,
    ) {
        let (zero, mobility) = (splat::<S, T>(simd, 0.0), self.gather(simd, pack, copies).1);
        let share = if attempt.separating { 0.0 } else { 1.0 };
        let gain = mobility.recip() * T::from_f64(share);
        self.gain = mobility.simd_gt(zero).select(gain, zero).to_array();
        let torque = self.torque.load(simd) * splat::<S, T>(simd, attempt.carry);
        self.torque.store(torque);
        self.previous = self.torque;
    }

    /// Updates the torque. Returns the change that the copies are still to get, and the square of
    /// the surface speed that this change stands for.
    #[inline(always)]
    pub fn update<S: Simd>(
        &mut self,
        simd: S,
        pack: &ContactPack<T>,
        copies: &[GrainMotion<T>],
        beta: f64,
    ) -> (Wide3<S, T>, Wide<S, T>) {
        let current = self.torque.load(simd);
        let normal = pack.normal.load(simd);
        let gain = load(simd, &self.gain);
        let (zero, tiny) = (splat::<S, T>(simd, 0.0), T::from_f64(TINY));
        let start = current.ahead(simd, self.previous.load(simd), beta);
        let trial = start.plus(-gain, self.gather(simd, pack, copies).0);
        let normal_impulse = pack.impulse.load(simd).dot(normal).max(zero);
        let roll = trial.plus(-trial.dot(normal), normal);
        let parts = [normal_impulse, roll.dot(roll).max(tiny).sqrt()];
        let numbers = EightContacts::<S, T>::new(simd);
        let hold = held_share(numbers, parts, load(simd, &self.rolling));
        let most_twist = load(simd, &self.twisting) * normal_impulse;
        let projected =
            (roll * hold).plus(trial.dot(normal).min(most_twist).max(-most_twist), normal);
        let change = projected - start;
        self.previous.store(current);
        self.torque.store(start + change);
        let curvature = load(simd, &self.curvatures[0]).max(load(simd, &self.curvatures[1]));
        let speed = change * (gain * curvature).max(tiny).recip();
        (change, speed.dot(speed))
    }

    /// Applies `torque` to the owners and its opposite to the others.
    #[inline(always)]
    pub fn apply<S: Simd>(
        &self,
        simd: S,
        pack: &ContactPack<T>,
        torque: Wide3<S, T>,
        copies: &mut [GrainMotion<T>],
    ) {
        let zero = splat::<S, T>(simd, 0.0);
        let rows = T::transpose::<S>([zero, zero, zero, zero, torque.x, torque.y, torque.z, zero]);
        pack.slots.change(
            simd,
            copies,
            #[inline(always)]
            |lane, side, motion| {
                let curvature = self.curvatures[side][lane];
                push(
                    simd,
                    rows[lane]
                        * if side == 0 {
                            curvature
                        } else {
                            T::default() - curvature
                        },
                    motion,
                );
            },
        );
    }
}

/// The torque on the owner in a collision with this `outcome`. It stops the relative rotation if it
/// can.
pub fn collision_torque(
    pair: &CollidingPair<'_>,
    outcome: &CollisionOutcome,
    surface: &Surface,
) -> DVec3 {
    let angular_velocity = |side: usize| {
        let sphere = pair.spheres[side]?;
        Some((pair.spins[side] + spin_mobility(sphere) * outcome.moment) / sphere.radius)
    };
    let rotation =
        angular_velocity(0).unwrap_or_default() - angular_velocity(1).unwrap_or(pair.wall_spin);
    let mobility = pair.sum(|sphere| spin_mobility(sphere) / sphere.radius.powi(2));
    let hold = -rotation / mobility.max(f64::MIN_POSITIVE.sqrt()) * f64::from(mobility > 0.0);
    let most = outcome.normal_impulse / pair.sum(|sphere| sphere.radius.recip());
    let roll = hold.reject_from_normalized(pair.normal);
    let twist = hold.project_onto_normalized(pair.normal);
    roll.clamp_length_max(surface.rolling_friction * most)
        + twist.clamp_length_max(surface.twisting_friction * most)
}

/// The rolling and twisting friction of a body's contact.
#[derive(Clone, Copy)]
pub struct BodyRollingFriction {
    /// The angular impulse on the first body. Each solve starts it from zero.
    pub torque: DVec3,
    previous: DVec3,
    /// The largest torques for a unit of normal impulse.
    rolling: f64,
    twisting: f64,
    /// The torque that an update adds for a unit of angular velocity.
    gain: f64,
    /// Turns an angular velocity into a speed.
    thickness: f64,
}

impl BodyRollingFriction {
    /// None for a contact that resists neither.
    pub fn new(contact: &RigidContact, ends: &BodyPair<'_>) -> Option<Self> {
        let (rolling, twisting) = (contact.shape.rolling, contact.shape.twisting);
        (rolling + twisting > 0.0).then(|| {
            let response = |torque| ends.response(Twist::new(DVec3::ZERO, torque)).angular;
            let [along, across] = contact_gains(contact.normal, response);
            Self {
                torque: DVec3::ZERO,
                previous: DVec3::ZERO,
                rolling,
                twisting,
                gain: along.min(across),
                thickness: contact.thickness,
            }
        })
    }

    /// As rows of a published method.
    pub fn general(&self, wall_spin: DVec3) -> GeneralTorque {
        GeneralTorque {
            wall_spin,
            rolling: self.rolling,
            twisting: self.twisting,
            length: self.thickness,
            torque: self.torque,
        }
    }

    pub fn add_momentum(&mut self, beta: f64) {
        let before = std::mem::replace(&mut self.previous, self.torque);
        self.torque += beta * (self.torque - before);
    }

    /// Steps the torque against the rotation and bounds it. Returns the squared speed that the
    /// change stands for.
    pub fn update(
        &mut self,
        ends: &mut BodyPair<'_>,
        wall_spin: DVec3,
        normal: DVec3,
        normal_impulse: f64,
    ) -> f64 {
        let trial = self.torque - self.gain * (ends.motion().angular - wall_spin);
        let roll =
            (trial.reject_from_normalized(normal)).clamp_length_max(self.rolling * normal_impulse);
        let most_twist = self.twisting * normal_impulse;
        let torque = roll + trial.dot(normal).min(most_twist).max(-most_twist) * normal;
        let change = torque - std::mem::replace(&mut self.torque, torque);
        ends.apply(Twist::new(DVec3::ZERO, change));
        (change * (self.thickness / self.gain)).length_squared()
    }
}
