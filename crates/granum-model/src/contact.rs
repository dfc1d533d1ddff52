//! Contacts that a program finds with its own collision code.

use glam::DVec3;

use crate::{GrainId, WallId};

/// A contact supplied through [`World::set_contacts`](crate::World::set_contacts).
///
/// It acts at the point of the grain's surface opposite to its normal, with the friction and
/// restitution of the two materials.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact {
    pub(crate) grain: GrainId,
    pub(crate) partner: Partner,
    pub(crate) normal: DVec3,
    pub(crate) gap: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Partner {
    Grain(GrainId),
    Wall(WallId),
}

impl Contact {
    /// `grain` may approach `other` by `gap` metres. `normal` points from `other` to `grain`.
    pub fn between(grain: GrainId, other: GrainId, normal: impl Into<DVec3>, gap: f64) -> Self {
        Self {
            grain,
            partner: Partner::Grain(other),
            normal: normal.into(),
            gap,
        }
    }

    /// `grain` may approach `wall` by `gap` metres. `normal` points from the wall to the grain.
    pub fn against(grain: GrainId, wall: WallId, normal: impl Into<DVec3>, gap: f64) -> Self {
        Self {
            grain,
            partner: Partner::Wall(wall),
            normal: normal.into(),
            gap,
        }
    }
}
