//! Contacts of bodies that the program supplies. Each is pinned to both sides, and follows them.

use glam::DVec3;
use granum_base::{NONE, Units};

use super::collision::WallPose;
use crate::data::{RigidContact, RigidState};

#[derive(Clone, Copy, Debug)]
pub(crate) struct PinnedContact {
    /// Its gap is as supplied, and it has no levers.
    pub contact: RigidContact,
    /// Its point as supplied, in the axes of each side and in internal units.
    pub pins: [DVec3; 2],
}

granum_base::stored! { PinnedContact { contact, pins } }

impl PinnedContact {
    /// The contact at these poses; none while its wall is absent.
    pub(super) fn follow(
        &self,
        states: &[RigidState],
        walls: &[WallPose],
        units: &Units,
    ) -> Option<RigidContact> {
        let (mut contact, [body, other]) = (self.contact, self.contact.bodies);
        let first = states[body as usize].pose();
        let second = match other {
            NONE => walls[contact.wall as usize]?.0.in_units(units),
            _ => states[other as usize].pose(),
        };
        let point = first.transform_point(self.pins[0]);
        contact.levers = [point - first.position, DVec3::ZERO];
        if other != NONE {
            contact.levers[1] = point - second.position;
        }
        contact.gap += (contact.normal).dot(point - second.transform_point(self.pins[1]));
        Some(contact)
    }
}
