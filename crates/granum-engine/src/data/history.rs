//! What a backend carries from step to step, in the form that checkpoints and other ranks take.

use glam::{DVec3, Vec3};
use granum_base::{Output, Stored};
use granum_model::MODEL_BUILD;

use super::grains::{Sphere, SuppliedContact, WALL_KEY};
use crate::params::MARK_TILT;

/// Names the sources of this crate. `MODEL_BUILD` names those of the crates below it.
pub(crate) const BUILD: &str = env!("GRANUM_SOURCES");

/// The warm start and the other state that a backend keeps besides its grains, bodies and meters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SolverHistory {
    /// The grains' contacts that carried load or landed, by rising owner.
    pub contacts: Vec<ContactMemory>,
    /// One for each joint.
    pub joints: Vec<JointMemory>,
    /// The state of step control.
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
    /// Towards the owner. It is zero between two grains that have not just landed. A convex grain's contact has
    /// a mark here that tells it from the others of its pair: see [`mark`](Self::mark).
    pub normal: [f32; 3],
    /// On the owner.
    pub impulse: [f32; 3],
    /// The angular impulse on the owner.
    pub torque: [f32; 3],
    /// If it landed in the last step, the speed at which it is to part; otherwise negative.
    pub rebound: f32,
    /// 0 unless it has a liquid bridge or has been consolidated: see `TOUCHED`.
    pub bond: f32,
}

impl ContactMemory {
    /// The unit vector that tells a convex grain's contact from the others with its key, from its normal and its
    /// [shifts](crate::ContactLoad::shifts). It is the opposite for the other grain.
    #[inline]
    pub fn mark(normal: Vec3, [own, other]: [Vec3; 2]) -> Vec3 {
        (normal + MARK_TILT as f32 * (own + other).cross(normal)).normalize()
    }

    /// As the other grain would keep it.
    fn flipped(&self) -> Self {
        let opposite = |vector: [f32; 3]| vector.map(|part| -part);
        Self {
            owner: self.key,
            key: self.owner,
            normal: opposite(self.normal),
            impulse: opposite(self.impulse),
            torque: opposite(self.torque),
            ..*self
        }
    }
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

/// What the length and the sweeps of the next step follow from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StepHistory {
    /// The last step before it was fitted to a time to land on. The next may grow from it.
    pub wanted: f64,
    /// The last step as it was made; 0 before the first.
    pub previous_step: f64,
    /// The time over which the stored impulses acted; 0 if they are no use as a warm start.
    pub impulse_span: f64,
    /// The layers of grains through which load passes.
    pub load_depth: f64,
    /// The root mean square slip speed of the contacts, weighted by load.
    pub flow_speed: f64,
    /// The highest speed of a grain or body, as it limits the step.
    pub pace_speed: f64,
    /// The steps that the turning of bodies and clumps needs in a unit of time.
    pub turn_rate: f64,
    /// Whether the last step was committed with too deep an overlap.
    pub jammed: bool,
}

/// The grains that a backend holds for a rank, and their history.
#[derive(Clone, Debug, Default)]
pub struct LocalGrains {
    /// By id, when they move in.
    pub spheres: Vec<Sphere>,
    /// The ids of those that are ghosts, rising. None move out.
    pub ghosts: Vec<u32>,
    /// By rising owner, when they move in. A ghost may be an owner.
    pub contacts: Vec<ContactMemory>,
}

impl LocalGrains {
    /// Sorts what has moved out, and gives each contact that a ghost owned to its other grain.
    /// The contacts of convex grains `are_marked` by their normals.
    pub(crate) fn tidy(&mut self, are_marked: bool) {
        self.spheres.sort_unstable_by_key(|sphere| sphere.id);
        let is_here = |id: u32| self.spheres.binary_search_by_key(&id, |s| s.id).is_ok();
        self.contacts.retain_mut(|contact| {
            if !is_here(contact.owner) && contact.key < WALL_KEY {
                *contact = contact.flipped();
            }
            // Only some backends keep this normal, and a checkpoint must not depend on which.
            if contact.key < WALL_KEY && contact.rebound < 0.0 && !are_marked {
                contact.normal = [0.0; 3];
            }
            is_here(contact.owner)
        });
        self.contacts.sort_by_key(|contact| contact.owner);
    }
}

/// A backend's own part of a checkpoint.
#[derive(Clone, Debug, Default)]
pub struct BackendCheckpoint {
    /// Without the grains' contacts.
    pub history: SolverHistory,
    /// Which backend can read its exact section.
    pub layout: Layout,
}

/// Which backend can read an exact section.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub(crate) backend: String,
    digest: u32,
}

impl Layout {
    /// `sources` are the texts that fix what the backend's arrays mean.
    pub fn new<'a>(backend: &str, sources: impl IntoIterator<Item = &'a str>) -> Self {
        let mut hasher = crc32fast::Hasher::new();
        for text in sources.into_iter().chain([MODEL_BUILD, BUILD]) {
            hasher.update(text.as_bytes());
        }
        Self {
            backend: backend.into(),
            digest: hasher.finalize(),
        }
    }
}

/// Set in a stored owner, whose id has 31 bits, if a bond follows the other fields.
const HAS_BOND: u32 = 1 << 31;

// This is part of the checkpoint format.
impl Stored for ContactMemory {
    fn put(&self, out: &mut impl Output) {
        let Self {
            owner,
            key,
            normal,
            impulse,
            torque,
            rebound,
            bond,
        } = *self;
        (owner | if bond > 0.0 { HAS_BOND } else { 0 }, key).put(out);
        ([normal, impulse, torque], rebound).put(out);
        if bond > 0.0 {
            bond.put(out);
        }
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        let (owner, key): (u32, u32) = Stored::get(input)?;
        let ([normal, impulse, torque], rebound) = Stored::get(input)?;
        let bond = if owner & HAS_BOND == 0 {
            0.0
        } else {
            f32::get(input)?
        };
        Some(Self {
            owner: owner & !HAS_BOND,
            key,
            normal,
            impulse,
            torque,
            rebound,
            bond,
        })
    }
}

// This is part of the checkpoint format.
granum_base::stored! {

    JointMemory { impulse, actuation, coordinate }
    StepHistory {
        wanted, previous_step, impulse_span, load_depth, flow_speed, pace_speed, turn_rate, jammed
    }
    SolverHistory { contacts, joints, step, supplied }
    Layout { backend, digest }
}
