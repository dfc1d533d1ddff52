//! Joints, as the backends hold them.

use glam::{DQuat, DVec3};

/// What a joint allows. All but `Ball` and `Fixed` have one coordinate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Freedom {
    /// Nothing.
    #[default]
    Fixed,
    /// Any rotation.
    Ball,
    /// The first body's rotation about x, against the second, from 0 at the start.
    Revolute,
    /// Its travel along x likewise.
    Prismatic,
    /// Everything but a change of the distance between the anchors from `Coupling::rest`.
    Rod,
    /// Everything. The coordinate is the distance between the anchors.
    Tether,
}

impl Freedom {
    /// In the order of their numbers.
    pub const ALL: [Self; 6] = [
        Self::Fixed,
        Self::Ball,
        Self::Revolute,
        Self::Prismatic,
        Self::Rod,
        Self::Tether,
    ];
}

/// What stays the same of a joint.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Coupling {
    /// What it allows.
    pub freedom: Freedom,
    /// The second is `NONE` for the world.
    pub bodies: [u32; 2],
    /// In each body's axes; in the world's for the world.
    pub anchors: [DVec3; 2],
    /// From the joint's axes to each body's. At the start both give the same in the world.
    pub frames: [DQuat; 2],
    /// The coordinate's lowest and highest value; ±`POSITION_RANGE` for none.
    pub limits: [f64; 2],
    /// Of a spring on the coordinate.
    pub stiffness: f64,
    /// Of a damper on it.
    pub damping: f64,
    /// The coordinate at which the spring is slack.
    pub rest: f64,
    /// Whether joints other than tethers join its bodies in a closed loop, also through the world.
    /// Its rows may then be redundant.
    pub in_loop: bool,
}

/// What a joint did in one step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct JointRecord {
    /// Its whole impulse on the first body, and the moment about that body's anchor, in world axes.
    pub impulse: [DVec3; 2],
    /// The motor's part of that, along the coordinate.
    pub effort: f64,
    /// The coordinate afterwards.
    pub position: f64,
    /// Its mean rate in the step.
    pub speed: f64,
    /// The distance and the angle by which the joint was apart, or past a limit, as the step began.
    pub error: [f64; 2],
    /// By how much the coordinate's rate missed what a motor within its effort asked for.
    pub slip: f64,
}
