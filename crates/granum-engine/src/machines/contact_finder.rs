//! The search for the contacts of bodies. The host runs it before each step, unless a backend that
//! needs contacts at trial poses has taken it.

use granum_base::Units;
use granum_geometry::Pose;
use granum_model::setup::CollisionFilter;

use super::collision::{OptionalCollider, WallPose};
use crate::data::{BoundaryConditions, RigidContact, RigidState};
use crate::params::Surface;

/// Finds the contacts of bodies with each other and with walls, at any poses.
#[derive(Clone, Debug)]
pub struct BodyContactFinder {
    pub(super) collider: OptionalCollider,
    pub(super) filter: CollisionFilter,
    /// Per wall, its shape's coordinates in the axes of its geometry, in m.
    pub(super) shapes: Vec<Pose>,
    pub(super) units: Units,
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
        let walls = boundaries.wall_motions.iter().zip(&self.shapes);
        let walls = walls.map(|(wall_motion, &shape)| {
            let Pose { position, rotation } = wall_motion.pose_at(time);
            let pose = Pose::new(self.units.metres(position), rotation).carry(shape);
            wall_motion.present.then_some((pose, boundaries.top_speed))
        });
        self.find(states, &walls.collect::<Vec<_>>(), 0.0, step).0
    }

    /// Replaces the contact properties, as [`Backend::set_surfaces`](crate::Backend::set_surfaces) does.
    pub fn set_surfaces(&mut self, surfaces: &[Surface]) {
        (self.collider.0.iter_mut()).for_each(|collider| collider.surfaces = surfaces.to_vec());
    }

    /// See [`Collider::find`](super::collision::Collider::find).
    pub(super) fn find(
        &mut self,
        states: &[RigidState],
        walls: &[WallPose],
        gravity: f64,
        step: f64,
    ) -> (Vec<RigidContact>, Vec<f64>) {
        let may_touch = |a, b| self.filter.may_touch(a, b);
        match &mut self.collider.0 {
            Some(collider) => collider.find(states, walls, gravity, step, &may_touch),
            None => (Vec::new(), vec![f64::INFINITY; states.len()]),
        }
    }
}

granum_base::carried!(BodyContactFinder {
    parts: collider;
    rebuilt: filter, shapes, units;
});
