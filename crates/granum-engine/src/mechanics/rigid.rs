//! From a body in SI to a backend's, and back.

use glam::DVec3;
use granum_base::Units;
use granum_geometry::Pose;
use granum_model::setup::BodyProperties;
use granum_model::{Body, BodyState};

use crate::machinery::{Mass, RigidState};

impl Mass {
    pub(super) fn of(rigid: &BodyProperties, units: &Units, can_touch: bool) -> Self {
        Self {
            inverse_mass: units.mass / rigid.mass,
            inertia: rigid.inertia(units),
            reach: if can_touch {
                rigid.reach / units.length
            } else {
                0.0
            },
            pit: None,
        }
    }
}

impl RigidState {
    pub(super) fn at_start(rigid: &BodyProperties, body: &Body, units: &Units) -> Self {
        Self {
            position: units.point(rigid.start.position),
            orientation: rigid.start.rotation,
            velocity: body.velocity / units.speed(),
            spin: rigid.start.rotation.inverse() * body.angular_velocity * units.time,
            lag: 0.0,
        }
    }

    /// `gravity` and the applied `force` are in SI.
    pub(super) fn in_si(
        &self,
        rigid: &BodyProperties,
        gravity: DVec3,
        force: DVec3,
        units: &Units,
    ) -> BodyState {
        let principal = Pose::new(units.metres(self.position), self.orientation.normalize());
        let spin = self.spin / units.time;
        BodyState::new(
            principal.carry(rigid.frame),
            principal.position,
            self.velocity * units.speed() + (gravity + force / rigid.mass) * self.lag * units.time,
            principal.rotation * spin,
            principal.rotation * (rigid.moments * spin),
        )
    }

    /// Of the principal axes, in internal units.
    pub(crate) fn pose(&self) -> Pose {
        Pose::new(self.position, self.orientation.normalize())
    }
}
