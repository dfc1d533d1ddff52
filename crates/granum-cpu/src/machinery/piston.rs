//! The contacts of bodies with pistons. Twin of what `shaders/body_contacts.wgsl` has of them.
//!
//! As with a grain, each such contact has a copy of the piston to itself, with a part of its mass.
//! After a sweep the piston takes the impulses of grains and bodies together.

use glam::DVec3;

use crate::lanes::Real;
use crate::step::Simulation;
use crate::surroundings::Frame;

#[derive(Clone, Copy)]
pub struct PistonCopy {
    pub wall: usize,
    pub direction: DVec3,
    /// The copy's inverse mass.
    pub mobility: f64,
    pub speed: f64,
    /// With momentum added, as the next sweep is to take it.
    pub predicted_speed: f64,
}

impl PistonCopy {
    /// None unless the wall of this number and `frame` is a piston that is free to move.
    pub fn new(wall: usize, frame: &Frame) -> Option<Self> {
        let (piston, speed) = frame.free_piston();
        (piston.inverse_mass > 0.0).then_some(Self {
            wall,
            direction: piston.direction,
            mobility: piston.inverse_mass,
            speed,
            predicted_speed: speed,
        })
    }

    pub fn follow(&mut self, frame: &Frame) {
        self.speed = frame.solved_speed();
        (self.mobility, self.predicted_speed) = frame.piston_copy();
    }

    /// Takes the opposite of this impulse on the body.
    pub fn recoil(&mut self, impulse: DVec3) {
        self.speed -= self.mobility * impulse.dot(self.direction);
    }
}

impl<T: Real> Simulation<T> {
    /// Ends a sweep or a warm start for the pistons, and predicts the next with momentum `beta`.
    pub fn push_pistons(&mut self, beta: f64) {
        (self.surroundings).reconcile_pistons(&self.tiles, &self.machinery, beta);
        self.machinery.follow_pistons(&self.surroundings.frames);
    }
}
