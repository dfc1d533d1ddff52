//! Contacts of bodies that the program supplies. Each is pinned to both sides, and follows them.

use std::collections::{BTreeMap, VecDeque};

use glam::DVec3;
use granum_base::checks::require_finite;
use granum_base::{BodyId, Error, NONE, Result, Units, is_in_range};
use granum_geometry::Pose;
use granum_model::{Contact, ContactOwner, Partner};

use crate::{HostState, RigidContact, RigidState};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pinned {
    /// Its gap is as supplied, and it has no levers.
    pub(super) contact: RigidContact,
    /// Its point as supplied, in the axes of each side and in internal units.
    pins: [DVec3; 2],
}

granum_base::stored! { Pinned { contact, pins } }

impl Pinned {
    /// The contact at these poses; none while its wall is absent.
    pub(super) fn follow(
        &self,
        states: &[RigidState],
        walls: &[Option<(Pose, f64)>],
        units: &Units,
    ) -> Option<RigidContact> {
        let RigidContact {
            bodies: [body, other],
            wall,
            normal,
            gap,
            ..
        } = self.contact;
        let first = states[body as usize].pose();
        let second = match other {
            NONE => walls[wall as usize]?.0.in_units(units),
            _ => states[other as usize].pose(),
        };
        let point = first.transform_point(self.pins[0]);
        let far_lever = if other == NONE {
            DVec3::ZERO
        } else {
            point - second.position
        };
        Some(RigidContact {
            levers: [point - first.position, far_lever],
            gap: gap + normal.dot(point - second.transform_point(self.pins[1])),
            ..self.contact
        })
    }
}

impl HostState {
    /// Checks and converts those of a program's contacts in which no grain takes part.
    pub(crate) fn pinned(
        &self,
        contacts: &[Contact],
        states: &[RigidState],
    ) -> Result<Vec<Pinned>> {
        let pinned = contacts.iter().enumerate().filter_map(|(index, contact)| {
            let ContactOwner::Body(body, point) = contact.owner else {
                return None;
            };
            Some(
                self.pin(contact, body, point, states)
                    .map_err(|error| error.at(format!("contact {index}"))),
            )
        });
        pinned.collect()
    }

    fn pin(
        &self,
        contact: &Contact,
        body: BodyId,
        point: DVec3,
        states: &[RigidState],
    ) -> Result<Pinned> {
        let (rigids, units) = (&self.mechanics.rigids, &self.units);
        let rigid = body.among(rigids)?;
        let (other, wall, pose, material, thickness) = match contact.partner {
            Partner::Body(other) if other != body => {
                let theirs = other.among(rigids)?;
                (
                    other.0,
                    NONE,
                    other.among(states)?.pose(),
                    theirs.material,
                    theirs.thickness,
                )
            }
            Partner::Wall(wall) => {
                let track = wall.among(&self.surroundings.tracks)?;
                let pose = track.pose(&self.timeline, units).in_units(units);
                (NONE, wall.0, pose, track.material, f64::INFINITY)
            }
            _ => {
                let message = format!("body {} is in contact with itself", body.0);
                return Err(Error::input(message, "name two different bodies"));
            }
        };
        require_finite("point", point, ", in metres")?;
        if !is_in_range(units.point(point)) {
            let message = format!("point is {:?}, far outside the scene", point.to_array());
            return Err(Error::input(message, "give it in metres").for_key("point"));
        }
        let (normal, gap) = self.normal_and_gap(contact)?;
        let surface = self.mechanics.pairs.surface(rigid.material, material);
        Ok(Pinned {
            contact: RigidContact {
                bodies: [body.0, other],
                wall,
                normal,
                gap,
                thickness: rigid.thickness.min(thickness) / units.length,
                friction: surface.friction,
                restitution: surface.restitution,
                ..RigidContact::default()
            },
            pins: [body.among(states)?.pose(), pose].map(|pose| pose.local(units.point(point))),
        })
    }

    /// Replaces the pinned contacts. The nth between two sides continues the nth of before.
    pub(crate) fn replace_pinned(&mut self, mut pinned: Vec<Pinned>) {
        let supplied = &mut self.mechanics.pairs.supplied;
        let mut histories: BTreeMap<_, VecDeque<_>> = BTreeMap::new();
        for Pinned { contact, .. } in &*supplied {
            histories
                .entry((contact.bodies, contact.wall))
                .or_default()
                .push_back(contact.history);
        }
        for Pinned { contact, .. } in &mut pinned {
            let earlier = histories.get_mut(&(contact.bodies, contact.wall));
            contact.history = earlier.and_then(VecDeque::pop_front).unwrap_or_default();
        }
        *supplied = pinned;
    }

    /// The number among walls, and the material, by which a grain's supplied contact names a body.
    pub(crate) fn as_wall(&self, body: BodyId) -> Result<(u32, u32)> {
        let material = body.among(&self.mechanics.rigids)?.material;
        let part = self.mechanics.parts.first_of(body.index());
        Ok(((self.surroundings.tracks.len() + part) as u32, material))
    }
}
