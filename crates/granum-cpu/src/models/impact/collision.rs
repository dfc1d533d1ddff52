//! An instant collision of a sphere with another or with a wall, and the path that it leaves.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use granum_base::lanes::TINY;
use granum_engine::params::{FULL_REVERSAL, HEAD_ON_REVERSAL};
use granum_engine::{Sphere, Surface};

use super::restitution::bounce_speed2;
use crate::control::Attempt;
use crate::rows::{spin_mobility, wear};

/// A grain's path since its last collision in this step.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Flight {
    /// The velocity as the solve counts it: with the whole step's gravity.
    pub velocity: DVec3,
    pub spin: DVec3,
    /// From the grain's centre at the start of the step to where this path would have begun.
    pub shift: DVec3,
    /// The time of the last collision, from the start of the step.
    pub time: f64,
    /// One more than the round of that collision; 0 if there was none.
    pub round: u64,
}

impl Flight {
    /// The mean velocity over the step.
    pub fn mean_velocity(&self, step: f64) -> DVec3 {
        self.velocity + self.shift / step
    }

    /// The velocity at the end of the step, less that mean.
    pub fn surplus(&self, step: f64) -> DVec3 {
        -self.shift / step
    }

    /// Bends the path by a collision at `time`, in this `round`.
    pub fn push(&mut self, sphere: &Sphere, kick: Kick, time: f64, round: u32) {
        let change = sphere.inverse_mass * kick.impulse;
        self.velocity += change;
        self.shift -= time * change;
        self.spin += spin_mobility(sphere) * (kick.moment + kick.torque / sphere.radius);
        (self.time, self.round) = (self.time.max(time), u64::from(round) + 1);
    }
}

/// What a collision gives one of its grains.
#[derive(Clone, Copy)]
pub struct Kick {
    pub impulse: DVec3,
    /// The moment of that impulse about the centre, over the radius.
    pub moment: DVec3,
    /// The angular impulse that other models add.
    pub torque: DVec3,
}

impl Kick {
    /// What the grain on this `side` gets: 1 for the owner, and −1 for the other.
    pub fn on_side(self, side: f64) -> Self {
        Self {
            impulse: side * self.impulse,
            torque: side * self.torque,
            ..self
        }
    }
}

/// Whether a contact with this smaller `radius` bounces at the `closing` speed.
pub fn bounces(surface: &Surface, closing: f64, radius: f64, attempt: &Attempt) -> bool {
    closing > 0.0 && closing * closing > bounce_speed2(attempt, radius) && surface.restitution > 0.0
}

/// The two sides of a collision, at the moment when they touch.
pub struct CollidingPair<'a> {
    /// The owner, and the other unless that is a wall.
    pub spheres: [Option<&'a Sphere>; 2],
    pub spins: [DVec3; 2],
    /// The angular velocity of a wall.
    pub wall_spin: DVec3,
    /// It points towards the owner.
    pub normal: DVec3,
    /// The velocity of the owner's centre against the other side.
    pub velocity: DVec3,
}

/// The impulse of a collision on its owner, and what it adds to a wall's map.
pub struct CollisionOutcome {
    pub normal_impulse: f64,
    pub impulse: DVec3,
    /// See [`Kick::moment`].
    pub moment: DVec3,
    /// See [`RowLoad`](crate::rows::RowLoad) for these two.
    pub energy: f64,
    pub wear: f64,
}

impl CollidingPair<'_> {
    /// The sum of `value` over the one or two spheres.
    pub fn sum(&self, value: impl Fn(&Sphere) -> f64) -> f64 {
        self.spheres.into_iter().flatten().map(value).sum()
    }

    /// Newton's restitution with Coulomb's friction, and the reversal of a slip that stops.
    pub fn collide(&self, surface: &Surface) -> CollisionOutcome {
        let (spins, normal, velocity) = (self.spins, self.normal, self.velocity);
        let closing = -velocity.dot(normal);
        let slip = (velocity - (spins[0] + spins[1]).cross(normal)).reject_from_normalized(normal);
        let inverse_mass = self.sum(|sphere| sphere.inverse_mass);
        let slip_mobility = inverse_mass + self.sum(spin_mobility);
        let normal_impulse = (1.0 + surface.restitution) * closing / inverse_mass;
        let (stopping, most) = (-slip / slip_mobility, surface.friction * normal_impulse);
        let reversal =
            surface.tangential_restitution * reversal_at(stopping.length() / most.max(TINY));
        let tangential = ((1.0 + reversal) * stopping).clamp_length_max(most);
        let slips = [slip, slip + slip_mobility * tangential];
        CollisionOutcome {
            normal_impulse,
            impulse: normal_impulse * normal + tangential,
            moment: tangential.cross(normal),
            energy: 0.5 * closing * closing / inverse_mass,
            wear: wear(normal_impulse, tangential, surface.friction, slips),
        }
    }
}

/// The share of the tangential restitution that holds if stopping the slip takes this `share` of
/// Coulomb's impulse.
fn reversal_at(share: f64) -> f64 {
    let x = (share / FULL_REVERSAL).min(1.0);
    HEAD_ON_REVERSAL + (1.0 - HEAD_ON_REVERSAL) * x * x * (3.0 - 2.0 * x)
}
