//! The things that the pivoting stepper moves, and what holds them.

use std::collections::BTreeSet;

use granum_engine::SolverParams;

use super::contacts::{SideId, TrialContact, TrialContactFinder};
use super::joints::Joints;
use super::movers::Movers;
use crate::control::Attempt;
use crate::machines::Walls;
use crate::rigid::Twist;

/// The grains and bodies, with their walls and joints.
pub struct Mechanism {
    pub params: SolverParams,
    pub walls: Walls,
    pub finder: TrialContactFinder,
    pub joints: Joints,
    pub movers: Movers,
}

granum_base::carried!(Mechanism {
    parts: walls, finder, movers;
    rebuilt: params, joints;
});

impl Mechanism {
    /// The speed of the fastest point of any mover with these `motions`.
    pub fn top_speed(&self, motions: &[Twist]) -> f64 {
        (self.movers).top_speed(motions.iter().copied(), &self.params)
    }

    /// The speed that closes a gap of the size that counts as none. Rounding in gaps is far less.
    pub fn least_speed(&self, attempt: &Attempt) -> f64 {
        self.params.slop * self.params.radius / attempt.step
    }
}

/// A pose q̂ at which the geometry is evaluated.
pub struct Trial {
    pub movers: Movers,
    /// The time of the walls, since their boundary conditions began.
    pub time: f64,
    pub contacts: Vec<TrialContact>,
}

impl Trial {
    pub fn overlap(&self) -> f64 {
        (self.contacts.iter().map(TrialContact::overlap)).fold(0.0, f64::max)
    }

    /// Adds the violated pairs to `active`, and says whether any was new.
    pub fn activate(&self, active: &mut BTreeSet<[SideId; 2]>) -> bool {
        let known = active.len();
        active.extend(self.contacts.iter().filter(|c| c.gap < 0.0).map(|c| c.pair));
        active.len() > known
    }
}
