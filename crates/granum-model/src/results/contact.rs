//! Contacts that a program finds with its own collision code, and those that it reads back.

use glam::DVec3;
use granum_base::{BodyId, GrainId, WallId};

/// A contact supplied through `World::set_contacts`.
///
/// It acts with the friction and restitution of the two materials, of which a body's is that of its
/// first part. A grain's contact acts at the point of its surface opposite to the normal. On a
/// clump it stays with the sphere that reaches farthest towards the partner when the contact is set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact {
    #[doc(hidden)]
    pub owner: ContactOwner,
    #[doc(hidden)]
    pub partner: Partner,
    #[doc(hidden)]
    pub normal: DVec3,
    #[doc(hidden)]
    pub gap: f64,
}

/// The side of a contact towards which its normal points.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub enum ContactOwner {
    Grain(GrainId),
    /// With the point of contact, in m.
    Body(BodyId, DVec3),
}

/// What a grain or body touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Partner {
    /// A grain.
    Grain(GrainId),
    /// A wall.
    Wall(WallId),
    /// A rigid body.
    Body(BodyId),
}

/// A contact that carried load in the last step, from `World::contacts`.
/// Clumps have one for each pair of spheres that touch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ContactForce {
    /// Of two grains, the one with the lower id.
    pub grain: GrainId,
    /// What it touches.
    pub partner: Partner,
    /// Where, on the surface of `grain`, in m.
    pub point: DVec3,
    /// A unit vector from `partner` to `grain`.
    pub normal: DVec3,
    /// In m; negative for an overlap.
    pub gap: f64,
    /// The mean force on `grain` over the step, friction and adhesion included, in N.
    pub force: DVec3,
}

/// A contact of a body with another or with a wall that carried load in the last step, from
/// `World::body_contacts`. Its geometry is as that step began.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BodyContact {
    /// Of two bodies, the one with the lower id.
    pub body: BodyId,
    /// What it touches.
    pub partner: Partner,
    /// Where, in m.
    pub point: DVec3,
    /// A unit vector from `partner` to `body`.
    pub normal: DVec3,
    /// In m; negative for an overlap.
    pub gap: f64,
    /// The mean force on `body` over the step, friction included, in N.
    pub force: DVec3,
}

impl Contact {
    fn new(owner: ContactOwner, partner: Partner, normal: impl Into<DVec3>, gap: f64) -> Self {
        Self {
            owner,
            partner,
            normal: normal.into(),
            gap,
        }
    }

    /// `grain` may approach `other` by `gap` metres. `normal` points from `other` to `grain`.
    pub fn between(grain: GrainId, other: GrainId, normal: impl Into<DVec3>, gap: f64) -> Self {
        let partner = Partner::Grain(other);
        Self::new(ContactOwner::Grain(grain), partner, normal, gap)
    }

    /// `grain` may approach `wall` by `gap` metres. `normal` points from the wall to the grain.
    pub fn against(grain: GrainId, wall: WallId, normal: impl Into<DVec3>, gap: f64) -> Self {
        Self::new(ContactOwner::Grain(grain), Partner::Wall(wall), normal, gap)
    }

    /// `grain` may approach `body` by `gap` metres. `normal` points from the body to the grain.
    pub fn against_body(grain: GrainId, body: BodyId, normal: impl Into<DVec3>, gap: f64) -> Self {
        Self::new(ContactOwner::Grain(grain), Partner::Body(body), normal, gap)
    }

    /// At `point`, in m, `body` may approach `other` by `gap` metres. `normal` points from `other`
    /// to `body`. The point moves on with `body`.
    pub fn between_bodies(
        body: BodyId,
        other: BodyId,
        point: impl Into<DVec3>,
        normal: impl Into<DVec3>,
        gap: f64,
    ) -> Self {
        let owner = ContactOwner::Body(body, point.into());
        Self::new(owner, Partner::Body(other), normal, gap)
    }

    /// At `point`, in m, `body` may approach `wall` by `gap` metres. `normal` points from the wall
    /// to the body. The point moves on with the body.
    pub fn body_against(
        body: BodyId,
        wall: WallId,
        point: impl Into<DVec3>,
        normal: impl Into<DVec3>,
        gap: f64,
    ) -> Self {
        let owner = ContactOwner::Body(body, point.into());
        Self::new(owner, Partner::Wall(wall), normal, gap)
    }
}
