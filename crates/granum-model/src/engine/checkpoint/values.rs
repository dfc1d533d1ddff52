//! How the model's plain values are stored. A type with private fields says so in its own file.

use super::Stored;
use crate::engine::geometry::WallContact;
use crate::engine::{
    Belt, BoundaryConditions, Cell, Command, ContactHistory, ContactLoad, Drive, Piston,
    Repetition, RigidContact, RigidState, Sphere, Supplied, Turning, Units, WallMotion, Wave, Zone,
};
use crate::event::Window;
use crate::motor::Sine;
use crate::report::Conflict;
use crate::{
    EventId, GrainId, JointState, Keyframe, MaterialId, Moment, Motion, Motor, Oscillation, Pose,
    Report, Tally, Target, stored,
};

// These are part of the format.
stored! {
    EventId { 0 }
    GrainId { 0 }
    MaterialId { 0 }
    Units { origin, length, time, mass }
    Pose { position, rotation }
    Window { from, until }
    Oscillation { amplitude, frequency, phase }
    Keyframe { time, displacement, rotation }
    Motion {
        velocity, angular_velocity, center, oscillation, angular_oscillation, keyframes, piston,
        window
    }
    Sine { amplitude, frequency, phase }
    Target { keyframes, repeats, sine }
    Motor { command, target, max_effort }
    JointState { position, speed }
    Sphere {
        id, template, material, radius, inverse_mass, turns, position, orientation, velocity, spin,
        lag
    }
    RigidState { position, orientation, velocity, spin, lag }
    Supplied { grain, other, wall, material, normal, gap }
    ContactHistory { impulse, rebound; torque }
    RigidContact {
        bodies, wall, levers, normal, gap, thickness, friction, restitution, history; shape
    }
    Tally { grains, mass }
    Conflict { steps, motors, joints }
    Report {
        seconds, steps, iterations, residual, peak_overlap, contacts, kinetic_energy, max_overlap,
        initial_overlap, overlapping_steps, unconverged_steps, impulse_seconds, wall_impulses,
        body_impulses, joint_impulses, motor_impulses, peak_joint_error, conflict, escaped,
        shortfalls, inexact_resume; notes
    }
}

impl Stored for Moment {
    fn put(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Time(seconds) => (false, seconds).put(out),
            Self::Event(event) => (true, event).put(out),
        }
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        match bool::get(input)? {
            false => f64::get(input).map(Self::Time),
            true => EventId::get(input).map(Self::Event),
        }
    }
}

impl Stored for Command {
    fn put(&self, out: &mut Vec<u8>) {
        (*self as u8).put(out);
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        Self::ALL.get(usize::from(u8::get(input)?)).copied()
    }
}

// These are only in exact sections or between ranks, and may change freely.
stored! {
    BoundaryConditions { wall_motions, drives, loads, sinks, has_escape, is_driven, cell, top_speed, step_rate }
    WallMotion {
        present, pivot, arm, velocity, sway, keyed, rock, steady, belt, repetition, torque_center,
        piston
    }
    Belt { velocity, bends, top }
    Repetition { axes, outreaches, middle }
    Wave { amplitude, rate, phase }
    Turning { start, spin }
    Piston { direction, acceleration, inverse_mass, speed }
    Cell { periodic, center, size, growth }
    Drive { command, value, slope, amplitude, phase, rate, max_effort }
    WallContact { normal, gap, rise, triangle }
    ContactLoad { grain, key, normal, gap, impulse }
}

impl Stored for Zone {
    fn put(&self, out: &mut Vec<u8>) {
        let (kind, points, radius) = match *self {
            Self::Cuboid(low, high) => (0u8, [low, high], 0.0),
            Self::Outside(low, high) => (1, [low, high], 0.0),
            Self::Cylinder(from, to, radius) => (2, [from, to], radius),
            Self::Sphere(center, radius) => (3, [center; 2], radius),
            Self::HalfSpace(point, normal) => (4, [point, normal], 0.0),
        };
        (kind, (points, radius)).put(out);
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        let (kind, ([first, second], radius)) = <(u8, ([_; 2], f64))>::get(input)?;
        match kind {
            0 => Some(Self::Cuboid(first, second)),
            1 => Some(Self::Outside(first, second)),
            2 => Some(Self::Cylinder(first, second, radius)),
            3 => Some(Self::Sphere(first, radius)),
            4 => Some(Self::HalfSpace(first, second)),
            _ => None,
        }
    }
}
