//! The bodies and joints of a scene.

use std::collections::BTreeMap;

use granum_base::{BodyId, JointId, Result};

use crate::scene::push;
use crate::{Body, Joint, MassProperties, Scene};

/// Bodies, joints and their parts are numbered in 32 bits, beside walls and contacts.
const MAX_BODIES: usize = 1 << 24;
const MAX_JOINTS: usize = 1 << 24;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Assembly {
    bodies: Vec<Body>,
    /// One for each body.
    pub masses: Vec<MassProperties>,
    joints: Vec<Joint>,
    // A scene may have tens of thousands, too many to search for each new name.
    body_ids: BTreeMap<String, BodyId>,
    joint_ids: BTreeMap<String, JointId>,
}

impl Assembly {
    /// The kind of thing here that has this name.
    pub fn holder(&self, name: &str) -> Option<&'static str> {
        (self.body_ids.get(name).map(|_| "body")).or(self.joint_ids.get(name).map(|_| "joint"))
    }
}

impl Scene {
    /// Adds a rigid body, and works out its mass properties.
    pub fn add_body(&mut self, body: Body) -> Result<BodyId> {
        self.check_unique("body", body.name())?;
        body.validate(self.materials())?;
        let mass = MassProperties::of(&body, self.materials())?;
        let (assembly, name) = (&mut self.assembly, body.name().to_owned());
        let id = BodyId(push(&mut assembly.bodies, body, MAX_BODIES, "bodies")?);
        assembly.masses.push(mass);
        assembly.body_ids.insert(name, id);
        Ok(id)
    }

    /// Adds a joint between bodies that the scene has.
    pub fn add_joint(&mut self, joint: Joint) -> Result<JointId> {
        self.check_unique("joint", joint.name())?;
        joint.validate(self.bodies())?;
        let (assembly, name) = (&mut self.assembly, joint.name().to_owned());
        let id = JointId(push(&mut assembly.joints, joint, MAX_JOINTS, "joints")?);
        assembly.joint_ids.insert(name, id);
        Ok(id)
    }

    /// The bodies as they start, in the order of their ids.
    pub fn bodies(&self) -> &[Body] {
        &self.assembly.bodies
    }

    /// The joints, in the order of their ids.
    pub fn joints(&self) -> &[Joint] {
        &self.assembly.joints
    }

    /// The body of this name.
    pub fn body_id(&self, name: &str) -> Option<BodyId> {
        self.assembly.body_ids.get(name).copied()
    }

    /// The joint of this name.
    pub fn joint_id(&self, name: &str) -> Option<JointId> {
        self.assembly.joint_ids.get(name).copied()
    }

    /// Those of all bodies, in the order of their ids. For granum's own crates.
    #[doc(hidden)]
    pub fn body_masses(&self) -> &[MassProperties] {
        &self.assembly.masses
    }

    /// A body's mass, centre of mass and inertia, as given or computed.
    pub fn mass_properties(&self, body: BodyId) -> Result<MassProperties> {
        body.among(&self.assembly.masses).copied()
    }
}
