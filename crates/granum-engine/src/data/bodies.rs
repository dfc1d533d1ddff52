//! Rigid bodies, as the backends hold them.
//!
//! A body's own axes are its principal axes, through its centre of mass. To a grain, each part of
//! a body is a wall.

use glam::{DQuat, DVec3};
use granum_geometry::Pose;
use granum_geometry::tolerances::MAX_TURN;
use granum_model::setup::Part;

use super::joints::Coupling;
use super::linkage::Linkage;
use crate::params::MAX_FALLEN_TURN;

/// What stays the same of all bodies and joints.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Machinery {
    /// Per body.
    pub masses: Vec<Mass>,
    /// Per body, at the start.
    pub states: Vec<RigidState>,
    /// The joints.
    pub couplings: Vec<Coupling>,
    /// In the order of their bodies. Every body has one, unless the scene never holds a grain.
    /// Among walls, part `n` has the number of the walls plus `n`.
    pub parts: Vec<Part>,
    /// For the first step.
    pub linkage: Linkage,
}

/// The mass properties and the size of a body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mass {
    /// One over its mass.
    pub inverse_mass: f64,
    /// Its principal moments.
    pub inertia: DVec3,
    /// From its centre to its farthest point; 0 if it can touch nothing.
    pub reach: f64,
    /// Where its position times gravity exceeds this, it has fallen far below all equipment.
    pub pit: Option<f64>,
}

impl Mass {
    /// A fallen body's speed grows without end, so it does not bound the step.
    pub fn has_fallen(&self, state: &RigidState, gravity: DVec3) -> bool {
        (self.pit).is_some_and(|pit| state.position.dot(gravity) > pit)
    }

    /// No point of it that can touch anything moves faster, at these velocities.
    pub fn speed(&self, linear: DVec3, angular: DVec3) -> f64 {
        linear.length() + self.reach * angular.length()
    }

    /// That speed in this state, as it bounds the step.
    pub fn pace_speed(&self, state: &RigidState, gravity: DVec3) -> f64 {
        let counts = self.reach > 0.0 && !self.has_fallen(state, gravity);
        f64::from(counts) * self.speed(state.velocity, state.spin)
    }

    /// The most that it is to turn in a step, in rad.
    pub fn most_turn(&self, state: &RigidState, gravity: DVec3) -> f64 {
        match self.has_fallen(state, gravity) {
            true => MAX_FALLEN_TURN,
            false => MAX_TURN,
        }
    }
}

/// Where a body is and how it moves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RigidState {
    /// Its centre of mass.
    pub position: DVec3,
    /// From its axes to the world's.
    pub orientation: DQuat,
    /// The mean over the last step.
    pub velocity: DVec3,
    /// Its angular momentum over its principal moments, in its own axes.
    pub spin: DVec3,
    /// As [`Sphere::lag`](crate::Sphere::lag). Gravity and the applied force act during it.
    pub lag: f64,
}

impl RigidState {
    /// The pose of its principal axes.
    pub(crate) fn pose(&self) -> Pose {
        Pose::new(self.position, self.orientation.normalize())
    }
}

// This is part of the checkpoint format.
granum_base::stored! {
    RigidState { position, orientation, velocity, spin, lag }
}
