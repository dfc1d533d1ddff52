//! Rigid bodies, joints and their contacts, as the backends hold them.
//!
//! A body's own axes are its principal axes, through its centre of mass. A link is a joint, or a
//! contact of a body with another or with a wall. To a grain, each part of a body is a wall.

use glam::{DQuat, DVec3};
use granum_geometry::tolerances::MAX_TURN;
use granum_model::setup::Part;
use granum_model::{Method, RestitutionLaw};

use super::params::{LINK_COLOURS, MAX_FALLEN_TURN, SolverParams};

/// What stays the same of all bodies and joints.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Machinery {
    /// By id, as are the next two.
    pub masses: Vec<Mass>,
    /// At the start.
    pub states: Vec<RigidState>,
    /// The joints.
    pub couplings: Vec<Coupling>,
    /// In the order of their bodies. Every body has one, unless the scene never holds a grain.
    /// Among walls, part `n` has the number of the walls plus `n`.
    pub parts: Vec<Part>,
    /// For the first step.
    pub linkage: Linkage,
}

/// How a body resists motion.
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

impl SolverParams {
    /// Whether a body's contact that lands stores energy for the next step. That law is not linear,
    /// so the published methods store a parting speed.
    pub fn bodies_store_impacts(&self) -> bool {
        self.method == Method::Auto && self.restitution_law == RestitutionLaw::Automatic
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
    /// As [`Sphere::lag`](super::Sphere::lag). Gravity and the applied force act during it.
    pub lag: f64,
}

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

/// A joint.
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

/// A point at which a body may touch another or a wall in the next step. Vectors are in world axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RigidContact {
    /// The second is `NONE` for a wall.
    pub bodies: [u32; 2],
    /// The number of the wall, or `NONE`.
    pub wall: u32,
    /// From each body's centre to the one point of contact.
    pub levers: [DVec3; 2],
    /// Towards the first body.
    pub normal: DVec3,
    /// Along the normal, now.
    pub gap: f64,
    /// The smaller half-thickness, against which overlap is measured.
    pub thickness: f64,
    /// The Coulomb coefficient.
    pub friction: f64,
    /// The ratio of rebound speed to impact speed.
    pub restitution: f64,
    /// All zeros for a supplied contact. Checkpoints leave it out, since each step finds it anew.
    pub shape: ContactShape,
    /// From the contact that it continues, if any.
    pub history: ContactHistory,
}

/// What follows from how two shapes are curved around their contact.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ContactShape {
    /// The most torque against rolling, over the normal force: a length.
    pub rolling: f64,
    /// The same about the normal.
    pub twisting: f64,
    /// If one side lies on the inside of a drum's shell.
    pub orbit: Option<Orbit>,
    /// For each side. If the two turn against each other by the angle θ, a point of that side that
    /// has no contact may sink by |θ × rim|² more than this one.
    pub rims: [DVec3; 2],
    /// If it is the lowest point of a rim that leans on a face. The same turn then moves that point
    /// round the rim, and closes the gap by (θ · rim_roll)².
    pub rim_roll: DVec3,
}

/// The circle on which the centre of curvature of something that slides in a drum goes round.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Orbit {
    /// A unit vector.
    pub tangent: DVec3,
    /// The drum's, less that of what slides.
    pub radius: f64,
    /// Along the normal, from the point of contact to each side's centre of curvature.
    pub centers: [f64; 2],
}

/// What a body's contact keeps from one step to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ContactHistory {
    /// On the first body.
    pub impulse: DVec3,
    /// If it landed in that step, a speed. Where [`SolverParams::bodies_store_impacts`], its square is
    /// twice the stored energy times the sum of the inverse masses. Elsewhere it is to part at that.
    pub rebound: Option<f64>,
    /// The angular impulse against rolling and twisting, on the first body. It is only for reports:
    /// no step starts from it, and checkpoints leave it out.
    pub torque: DVec3,
}

/// The links of a step, and the order in which they are swept.
///
/// Links are split into tiles, and within a tile into colours that share no copy of a body. A body
/// with c copies has 1/c of its mass in each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linkage {
    /// The contacts.
    pub contacts: Vec<RigidContact>,
    /// Per body, how far any point of it may travel before `contacts` miss one. May be infinite.
    pub leeways: Vec<f64>,
    /// Every joint and contact once: tile by tile, and in a tile colour by colour.
    pub links: Vec<Link>,
    /// None is empty.
    pub tiles: Vec<LinkTile>,
    /// Tile by tile, the body of each copy.
    pub copies: Vec<u32>,
    /// The numbers of the copies, body by body and rising.
    pub copies_by_body: Vec<u32>,
    /// Where each body's start in that list, and then its length.
    pub copy_starts: Vec<u32>,
}

/// A joint or contact in its tile.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link {
    /// The number of the joint, or the number of all joints plus that of the contact.
    pub item: u32,
    /// Its bodies' copies, counted from the tile's first; `NONE` for the world or a wall.
    pub slots: [u32; 2],
}

/// The links that one thread or workgroup sweeps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LinkTile {
    /// In `Linkage::links`.
    pub first_link: u32,
    /// Where each colour's links end there. Colours past the last used one end where it does.
    pub colour_ends: [u32; LINK_COLOURS as usize],
    /// In `Linkage::copies`.
    pub first_copy: u32,
    /// At most [`LINK_SLOTS`](super::params::LINK_SLOTS).
    pub copies: u32,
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
