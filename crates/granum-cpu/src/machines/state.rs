//! Everything besides grains that takes part in a solve.

use granum_engine::CompiledScene;
use granum_model::setup::Part;

use super::bodies::{RigidBody, bodies_of};
use super::links::Links;
use super::walls::Walls;
use crate::control::Attempt;

/// The walls, the bodies and the links between them.
pub struct Machines {
    pub walls: Walls,
    pub bodies: Vec<RigidBody>,
    /// The shapes of the bodies, which the grains meet as walls.
    pub parts: Vec<Part>,
    pub links: Links,
}

// The bodies are in the portable state.
granum_base::carried!(Machines {
    parts: walls, links;
    rebuilt: bodies, parts;
});

/// Which motion of a piston or a body the grains' contacts are given.
#[derive(Clone, Copy)]
pub enum Estimate {
    /// The motion as solved so far.
    Solved,
    /// That motion with momentum added, from which the next sweep starts.
    Predicted,
}

impl Machines {
    /// Takes the walls and the machinery out of `compiled`.
    pub fn new(compiled: &mut CompiledScene) -> Self {
        let (walls, bodies) = (Walls::new(compiled), bodies_of(compiled));
        let machinery = std::mem::take(&mut compiled.machinery);
        Self {
            walls,
            bodies,
            parts: machinery.parts,
            links: Links::new(machinery.couplings, machinery.linkage),
        }
    }

    /// Works out the motion of each wall and part during `attempt`. In a redo the links start from
    /// the impulses of the attempt that was rejected.
    pub fn begin_attempt(&mut self, attempt: &Attempt) {
        if attempt.is_redo {
            self.links.keep_impulses(attempt, false);
        }
        (self.walls).place_parts(&self.parts, &self.bodies, attempt);
        self.walls.place_walls(attempt);
    }
}
