//! What a backend holds between steps, in the form that both share. It is part of the format.

use glam::{DQuat, DVec3};
use granum_base::{NONE, POSITION_RANGE, Ranks, stored};

use crate::{CompiledScene, LocalGrains, RigidState, Sphere, SuppliedContact};

/// What a backend keeps besides its grains, bodies and meters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SolverHistory {
    /// The grains' contacts that carried load or landed, by rising owner.
    pub contacts: Vec<ContactMemory>,
    /// One for each joint.
    pub joints: Vec<JointMemory>,
    /// Of step control.
    pub step: StepHistory,
    /// The program's contacts, with their gaps as they are now.
    pub supplied: Vec<SuppliedContact>,
}

/// What a grain's contact keeps across a search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContactMemory {
    /// The id of the sphere that owns it.
    pub owner: u32,
    /// See [`WALL_KEY`](crate::WALL_KEY).
    pub key: u32,
    /// Towards the owner.
    pub normal: [f32; 3],
    /// On the owner, as is the next.
    pub impulse: [f32; 3],
    /// Against rolling and twisting.
    pub torque: [f32; 3],
    /// If it landed in the last step, the speed at which it is to part; otherwise negative.
    pub rebound: f32,
}

/// What a joint keeps from one step to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct JointMemory {
    /// On the first body, and its moment, in the joint's axes.
    pub impulse: [DVec3; 2],
    /// The impulses of spring, motor and limits.
    pub actuation: DVec3,
    /// An angle counts its turns from here.
    pub coordinate: f64,
}

/// What the next step's length and sweeps follow from. `control.rs` on the CPU explains the fields.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "they are those of step control")]
pub struct StepHistory {
    pub wanted: f64,
    pub previous_step: f64,
    pub impulse_span: f64,
    pub load_depth: f64,
    pub flow_speed: f64,
    pub pace_speed: f64,
    pub turn_rate: f64,
    pub jammed: bool,
}

/// All that either backend needs to go on after a new search for pairs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// By id.
    pub spheres: Vec<Sphere>,
    /// By id.
    pub bodies: Vec<RigidState>,
    /// Per gate, the net mass.
    pub passed: Vec<f64>,
    /// Per wall, its map; empty unless it has one.
    pub maps: Vec<Vec<[f64; 3]>>,
    /// The rest.
    pub history: SolverHistory,
}

stored! {
    ContactMemory { owner, key, normal, impulse, torque, rebound }
    JointMemory { impulse, actuation, coordinate }
    StepHistory {
        wanted, previous_step, impulse_span, load_depth, flow_speed, pace_speed, turn_rate, jammed
    }
    SolverHistory { contacts, joints, step, supplied }
    State { spheres, bodies, passed, maps, history }
}

impl State {
    fn has(&self, id: u32) -> bool {
        (self.spheres.binary_search_by_key(&id, |sphere| sphere.id)).is_ok()
    }

    pub(super) fn sort(&mut self) {
        self.spheres.sort_unstable_by_key(|sphere| sphere.id);
        (self.history.contacts).sort_by_key(|contact| contact.owner);
    }

    /// Collective: gives the contacts that ghosts own to this rank's grains, and sums the meters.
    pub(super) fn share(&mut self, ranks: &Ranks) {
        let mut held = LocalGrains {
            spheres: std::mem::take(&mut self.spheres),
            contacts: std::mem::take(&mut self.history.contacts),
            ..LocalGrains::default()
        };
        held.tidy();
        (self.spheres, self.history.contacts) = (held.spheres, held.contacts);
        ranks.sum_each(&mut self.passed);
        (self.maps.iter_mut()).for_each(|map| ranks.sum_each(map.as_flattened_mut()));
    }

    /// Puts what a backend gave in order, and drops the contacts of grains that have left.
    pub(super) fn tidy(&mut self) {
        self.sort();
        let mut kept = std::mem::take(&mut self.history);
        kept.contacts.retain(|contact| self.has(contact.owner));
        (kept.supplied).retain(|c| self.has(c.grain) && (c.other == NONE || self.has(c.other)));
        self.history = kept;
    }

    /// Whether a backend of `compiled`, whose host state has been restored, can start from it.
    pub(super) fn fits(&self, compiled: &CompiledScene) -> bool {
        let (machinery, step) = (&compiled.machinery, compiled.params.longest_step());
        let is_in_range = |vector: DVec3| vector.abs().cmple(DVec3::splat(POSITION_RANGE)).all();
        let is_rotation = |turn: DQuat| (turn.length() - 1.0).abs() < 0.01;
        let is_tame = |position, orientation, velocity: DVec3, spin: DVec3, lag: f64| {
            is_in_range(position)
                && is_rotation(orientation)
                && is_in_range(velocity * step)
                && spin.is_finite()
                && lag.is_finite()
        };
        let spheres_fit = self.spheres.iter().all(|s| {
            is_tame(s.position, s.orientation, s.velocity, s.spin, s.lag)
                && (f64::MIN_POSITIVE..POSITION_RANGE / 4.0).contains(&s.radius)
                && (0.0..f64::INFINITY).contains(&s.inverse_mass)
        });
        let bodies_fit = self.bodies.len() == machinery.states.len()
            && (self.bodies.iter())
                .all(|b| is_tame(b.position, b.orientation, b.velocity, b.spin, b.lag));
        let triangles = compiled.walls.iter().map(|wall| wall.mapped_triangles());
        let kinds = self.spheres.iter().map(|s| [s.id, s.template, s.material]);
        spheres_fit
            && bodies_fit
            && kinds.eq(compiled.host.grain_table.present_spheres())
            && self.passed.len() == compiled.gates.len()
            && self.maps.iter().map(Vec::len).eq(triangles)
            && self.recollection_fits(compiled)
    }

    fn recollection_fits(&self, compiled: &CompiledScene) -> bool {
        let SolverHistory {
            contacts,
            joints,
            step,
            supplied,
        } = &self.history;
        let walls = compiled.walls.len() + compiled.machinery.parts.len();
        let names_its_sides = |contact: &SuppliedContact| {
            self.has(contact.grain)
                && (contact.material as usize) < compiled.materials
                && match contact.other {
                    NONE => (contact.wall as usize) < walls,
                    other => self.has(other) && contact.wall == NONE,
                }
        };
        // The GPU rounds a step to f32.
        let steps = 0.0..=1.001 * compiled.params.longest_step();
        contacts.is_sorted_by_key(|contact| contact.owner)
            && contacts.iter().all(|contact| self.has(contact.owner))
            && joints.len() == compiled.machinery.couplings.len()
            && supplied.is_sorted_by_key(|contact| contact.grain)
            && supplied.iter().all(names_its_sides)
            && steps.contains(&step.previous_step)
    }
}
