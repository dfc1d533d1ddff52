//! What a backend holds between steps, in the form that both share. It is part of the format.

use glam::{DQuat, DVec3};
use granum_base::{NONE, POSITION_RANGE, stored};

use crate::compiled_scene::CompiledScene;
use crate::data::{RigidState, SolverHistory, Sphere, SuppliedContact};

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
    /// The warm start and step control.
    pub history: SolverHistory,
    /// The sums of the [`MeterLayout`](crate::MeterLayout), which have a section of their own.
    pub meters: Vec<f64>,
}

stored! { State { spheres, bodies, passed, maps, history; meters } }

impl State {
    fn has(&self, id: u32) -> bool {
        (self.spheres.binary_search_by_key(&id, |sphere| sphere.id)).is_ok()
    }

    pub(super) fn sort(&mut self) {
        self.spheres.sort_unstable_by_key(|sphere| sphere.id);
        (self.history.contacts).sort_by_key(|contact| contact.owner);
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
            && self.meters.len() == compiled.meters.sums()
            && self.maps.iter().map(Vec::len).eq(triangles)
            && self.history_fits(compiled)
    }

    fn history_fits(&self, compiled: &CompiledScene) -> bool {
        let (contacts, supplied) = (&self.history.contacts, &self.history.supplied);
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
            && self.history.joints.len() == compiled.machinery.couplings.len()
            && supplied.is_sorted_by_key(|contact| contact.grain)
            && supplied.iter().all(names_its_sides)
            && steps.contains(&self.history.step.previous_step)
    }
}
