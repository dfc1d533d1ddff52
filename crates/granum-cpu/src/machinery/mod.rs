//! Rigid bodies and their links in the solve.
//!
//! A sweep first updates the grains' contacts, those with bodies too. Then the bodies take the
//! grains' push, and the links are swept on them.

pub mod actuator;
mod bodies;
mod contacts;
mod curve;
mod ends;
mod grips;
mod impact;
mod joints;
mod links;
mod orbit;
mod piston;
pub mod posture;
mod rim;
mod rolling;
mod swing;

use glam::DVec3;
use granum_engine as engine;
use granum_engine::{ContactHistory, Coupling, JointMemory, Linkage, RigidState};
use granum_model::setup::Part;

pub use bodies::{Rigid, pace_speed};
pub use grips::Grip;
use joints::JointHistory;
use links::Crew;

pub struct Machinery {
    pub bodies: Vec<Rigid>,
    pub parts: Vec<Part>,
    couplings: Vec<Coupling>,
    joint_histories: Vec<JointHistory>,
    /// Its contacts' histories follow the solves.
    linkage: Linkage,
    /// Per contact, its impulses in the solves of this step that take no time.
    impacts: Vec<DVec3>,
    /// One for each tile of links.
    crews: Vec<Crew>,
}

impl Machinery {
    pub fn new(machinery: engine::Machinery) -> Self {
        let bodies = machinery.masses.iter().zip(&machinery.states);
        Self {
            bodies: bodies
                .map(|(&mass, &state)| Rigid::new(mass, state))
                .collect(),
            parts: machinery.parts,
            joint_histories: vec![JointHistory::default(); machinery.couplings.len()],
            couplings: machinery.couplings,
            linkage: machinery.linkage,
            impacts: Vec::new(),
            crews: Vec::new(),
        }
    }

    pub fn states(&self) -> Vec<RigidState> {
        self.bodies.iter().map(|body| body.state).collect()
    }

    pub fn joint_memories(&self) -> Vec<JointMemory> {
        self.joint_histories.iter().map(Into::into).collect()
    }

    pub fn recall_joints(&mut self, memories: &[JointMemory]) {
        self.joint_histories = memories.iter().map(Into::into).collect();
    }

    pub fn link(&mut self, linkage: &Linkage) {
        self.linkage.clone_from(linkage);
        self.impacts.clear();
        self.impacts.resize(linkage.contacts.len(), DVec3::ZERO);
    }

    pub fn contact_histories(&self) -> Vec<ContactHistory> {
        let contacts = self.linkage.contacts.iter().zip(&self.impacts);
        let histories = contacts.map(|(contact, impact)| ContactHistory {
            impulse: contact.history.impulse + impact,
            ..contact.history
        });
        histories.collect()
    }
}

// The bodies are in the portable state, and the host links them anew before a step.
granum_base::carried!(Machinery {
    lists: joint_histories;
    rebuilt: bodies, parts, couplings, linkage, impacts, crews;
});
