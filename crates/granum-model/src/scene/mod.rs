//! The description from which a world starts.

mod edit;
mod read;

use std::collections::BTreeMap;
use std::ops::Range;

use glam::DVec3;
use granum_base::{BodyId, JointId, MaterialId, Ranks};

use crate::grains::index::GrainIndex;
use crate::{
    Air, Body, Change, Checkpoint, Clump, Event, Grain, Inserter, Joint, MassProperties, Material,
    MaterialPair, Moment, Periodic, Probe, Sink, Solver, Wall,
};

/// Materials, grains, equipment, gravity and solver settings. Each is checked as it is added.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    gravity: DVec3,
    solver: Solver,
    materials: Vec<Material>,
    clumps: Vec<Clump>,
    /// By id. One of several ranks holds only its share.
    grains: Vec<Grain>,
    pub(crate) grain_index: GrainIndex,
    /// The number of grains on all ranks.
    grain_count: usize,
    ranks: Ranks,
    walls: Vec<Wall>,
    #[doc(hidden)]
    pub fixed_groups: Vec<FixedGroup>,
    assembly: Assembly,
    /// By the two materials, the lower id first.
    pub(crate) pairs: BTreeMap<[MaterialId; 2], MaterialPair>,
    inserters: Vec<Inserter>,
    sinks: Vec<Sink>,
    probes: Vec<Probe>,
    events: Vec<Event>,
    domain: Option<[DVec3; 2]>,
    periodic: Option<Periodic>,
    air: Option<Air>,
    changes: Vec<Change>,
    #[doc(hidden)]
    pub averaging: Averaging,
    /// Where its worlds start, if not at time 0.
    #[doc(hidden)]
    pub checkpoint: Option<Checkpoint>,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            gravity: DVec3::new(0.0, 0.0, -9.81),
            solver: Solver::default(),
            materials: Vec::new(),
            clumps: Vec::new(),
            grains: Vec::new(),
            grain_index: GrainIndex::default(),
            grain_count: 0,
            ranks: Ranks::default(),
            walls: Vec::new(),
            fixed_groups: Vec::new(),
            assembly: Assembly::default(),
            pairs: BTreeMap::new(),
            inserters: Vec::new(),
            sinks: Vec::new(),
            probes: Vec::new(),
            events: Vec::new(),
            domain: None,
            periodic: None,
            air: None,
            changes: Vec::new(),
            averaging: Averaging::default(),
            checkpoint: None,
        }
    }
}

/// How wall maps, profiles, fields and spectra are averaged.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(hidden)]
pub struct Averaging {
    pub from: Option<Moment>,
    /// In s.
    pub peak_window: Option<f64>,
}

/// The fixed grains with ids in a range, except those that an earlier group has.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct FixedGroup {
    name: String,
    pub ids: Range<u32>,
}

/// The bodies and joints.
#[derive(Clone, Debug, Default, PartialEq)]
struct Assembly {
    bodies: Vec<Body>,
    /// One for each body.
    masses: Vec<MassProperties>,
    joints: Vec<Joint>,
    // The names are indexed, since a scene may have tens of thousands of bodies.
    body_ids: BTreeMap<String, BodyId>,
    joint_ids: BTreeMap<String, JointId>,
}

impl Assembly {
    /// The kind of thing here that has this name.
    fn holder(&self, name: &str) -> Option<&'static str> {
        (self.body_ids.get(name).map(|_| "body")).or(self.joint_ids.get(name).map(|_| "joint"))
    }
}
