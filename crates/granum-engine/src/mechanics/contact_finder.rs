//! The search for the contacts of bodies, handed to a backend that needs them at trial poses.

use glam::DVec3;
use granum_base::Units;
use granum_geometry::Pose;
use granum_model::setup::CollisionFilter;

use crate::collision::OptionalCollider;
use crate::{BoundaryConditions, HostState, RigidContact, RigidState};

/// Finds the contacts of bodies with each other and with walls, at any poses.
#[derive(Clone, Debug)]
pub struct BodyContactFinder {
    /// None if nothing can collide.
    collider: OptionalCollider,
    filter: CollisionFilter,
    /// Per wall, its shape's coordinates in the axes of its geometry, in m.
    shapes: Vec<Pose>,
    units: Units,
}

impl BodyContactFinder {
    /// The points that may touch if the bodies keep the speeds in `states` for a `step`, with the
    /// walls where `boundaries` has them at `time`.
    pub fn contacts(
        &mut self,
        states: &[RigidState],
        boundaries: &BoundaryConditions,
        time: f64,
        step: f64,
    ) -> Vec<RigidContact> {
        let Some(collider) = &mut self.collider.0 else {
            return Vec::new();
        };
        let walls = boundaries.wall_motions.iter().zip(&self.shapes);
        let walls = walls.map(|(wall_motion, &shape)| {
            let Pose { position, rotation } = wall_motion.pose_at(time);
            let pose = Pose::new(self.units.metres(position), rotation).carry(shape);
            wall_motion.present.then_some((pose, boundaries.top_speed))
        });
        let (walls, may_touch): (Vec<_>, _) = (walls.collect(), |a, b| self.filter.may_touch(a, b));
        collider.find(states, &walls, 0.0, step, &may_touch).0
    }
}

impl HostState {
    /// Leaves the search to the backend. That then counts the impulses of these contacts in its
    /// step records, and hands the contacts to [`HostState::set_found_contacts`].
    pub fn take_contact_finder(&mut self) -> BodyContactFinder {
        let (pairs, tracks) = (&mut self.mechanics.pairs, &self.surroundings.tracks);
        BodyContactFinder {
            collider: std::mem::take(&mut pairs.collider),
            filter: pairs.filter.clone(),
            shapes: tracks.iter().map(|t| t.compiled.frame.inverse()).collect(),
            units: self.units,
        }
    }

    /// Takes the last step's contacts of bodies, with their impulses and points.
    pub fn set_found_contacts(&mut self, contacts: Vec<(RigidContact, DVec3)>) {
        self.mechanics.pairs.scouted = contacts;
    }
}

granum_base::carried!(BodyContactFinder {
    parts: collider;
    rebuilt: filter, shapes, units;
});
