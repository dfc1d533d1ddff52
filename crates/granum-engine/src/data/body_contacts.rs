//! The contacts of bodies with each other and with walls, as the backends hold them.

use glam::DVec3;

use crate::params::Surface;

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

impl RigidContact {
    /// A contact between two materials, without its sides and geometry.
    pub(crate) fn of(surface: &Surface) -> Self {
        Self {
            friction: surface.friction,
            restitution: surface.restitution,
            ..Self::default()
        }
    }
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
    /// Along the normal, from the point of contact to the core of each side that is a ball or a
    /// capsule. Zeros in an orbit.
    pub centers: [f64; 2],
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
    /// If it landed in that step, a speed. If bodies [store impacts](crate::SolverParams::bodies_store_impacts),
    /// its square is twice the stored energy times the sum of the inverse masses. Otherwise the
    /// contact is to part at that speed.
    pub rebound: Option<f64>,
    /// The angular impulse against rolling and twisting, on the first body. It is only for reports:
    /// no step starts from it, and checkpoints leave it out.
    pub torque: DVec3,
}

// This is part of the checkpoint format.
granum_base::stored! {
    ContactHistory { impulse, rebound; torque }
    RigidContact {
        bodies, wall, levers, normal, gap, thickness, friction, restitution, history; shape
    }
}
