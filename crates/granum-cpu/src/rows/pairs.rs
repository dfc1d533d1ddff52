//! Candidate contacts, as the search for pairs and the search of the walls list them.

use glam::DVec3;
use granum_base::{NONE, Stored};
use granum_engine::{SUPPLIED_KEY, Sphere, WALL_KEY};
use granum_geometry::WallContact;
use granum_geometry::convex::Separation;

use super::convex::{ConvexContact, widened};

/// The most grains that a tile has of its own.
pub const MAX_HOMES: usize = 1024;

/// Two grains whose skins touch. It has a row only while their envelopes touch too.
#[derive(Clone, Copy)]
pub struct Pair {
    /// The owner's slot, plus `MAX_HOMES` times the other's.
    slots: u32,
    /// Its pack times `LANES`, plus its lane; or `NONE`.
    pub row: u32,
}

impl Pair {
    /// A pair that is not active.
    pub fn new([owner, other]: [u32; 2]) -> Self {
        Self {
            slots: owner + other * MAX_HOMES as u32,
            row: NONE,
        }
    }

    /// The slots of the owner and of the other grain.
    #[inline(always)]
    pub fn slots(self) -> [usize; 2] {
        let slots = self.slots as usize;
        [slots % MAX_HOMES, slots / MAX_HOMES]
    }
}

/// A contact that is given by a normal and a gap: with a wall or a body, of a convex grain, or supplied by a program.
#[derive(Clone, Copy)]
pub struct PlanarContact {
    /// The index of the owner among all grains.
    pub owner: u32,
    /// The index of the other grain, or `NONE`.
    pub other: u32,
    /// The number of the wall, or `NONE`.
    pub wall: u32,
    /// `NONE` until `activate_contacts`.
    pub row: u32,
    pub source: PlanarSource,
}

impl PlanarContact {
    /// Names the other side from step to step: see [`WALL_KEY`].
    pub fn key(&self) -> u32 {
        match self.source {
            PlanarSource::Wall(_) => WALL_KEY + self.wall,
            PlanarSource::Supplied(entry) => SUPPLIED_KEY + entry.rank,
            PlanarSource::Convex(contact) => contact.key,
        }
    }

    #[inline(always)]
    pub fn convex(&self) -> Option<&ConvexContact> {
        match &self.source {
            PlanarSource::Convex(contact) => Some(contact),
            _ => None,
        }
    }

    /// What the search has found, if the other side is a wall or a body.
    pub fn on_wall(&self) -> Option<WallContact> {
        match self.source {
            PlanarSource::Wall(contact) => Some(contact),
            PlanarSource::Convex(own) if self.other == NONE => Some(WallContact {
                normal: widened(own.normal),
                gap: own.gap.into(),
                rise: 0.0,
                triangle: own.place,
            }),
            _ => None,
        }
    }

    /// The `sphere` of one side, as it is shifted to touch here. Side 0 is the owner.
    #[inline(always)]
    pub fn shifted(&self, side: usize, sphere: &Sphere) -> Sphere {
        let Some(shift) = self.convex().map(|contact| widened(contact.shifts[side])) else {
            return *sphere;
        };
        Sphere {
            position: sphere.position + sphere.radius * shift,
            velocity: sphere.velocity + sphere.spin.cross(shift),
            ..*sphere
        }
    }
}

/// Where a planar contact has its normal and gap from.
#[derive(Clone, Copy)]
pub enum PlanarSource {
    /// A wall's geometry, in world axes.
    Wall(WallContact),
    Supplied(SuppliedEntry),
    Convex(ConvexContact),
}

/// Where a supplied contact and its other grain are found.
#[derive(Clone, Copy)]
pub struct SuppliedEntry {
    /// Its index among all supplied contacts.
    pub number: usize,
    /// Its place among those of its owner.
    pub rank: u32,
    /// The slot of the other grain, or `NONE`.
    pub slot: u32,
}

/// The contact that has a row, in one word.
#[derive(Clone, Copy, PartialEq)]
pub struct Holder(u32);

/// A contact, by its number among a tile's pairs or among its planar contacts.
pub enum Held {
    Pair(usize),
    Planar(usize),
}

impl Holder {
    /// That of an unused row.
    pub const NONE: Self = Self(NONE);
    const PLANAR: u32 = 1 << 31;

    pub fn of_pair(number: u32) -> Self {
        Self(number)
    }

    pub fn of_planar(number: usize) -> Self {
        Self(Self::PLANAR + number as u32)
    }

    #[inline(always)]
    pub fn held(self) -> Held {
        match self.0.checked_sub(Self::PLANAR) {
            Some(number) => Held::Planar(number as usize),
            None => Held::Pair(self.0 as usize),
        }
    }
}

/// How well a grain's contacts with walls describe those walls, from best to worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum WallCoverage {
    /// The contacts, if any, keep it off the walls anywhere in its envelope.
    #[default]
    Complete,
    /// The contacts hold only near the path that was expected.
    Local,
    /// The grain lies deep in the walls, and its contacts yield.
    Nipped,
}

/// A grain's row whose other side is a body.
pub struct BodyContactRow {
    pub row: u32,
    pub body: usize,
    /// From the body's centre to the point of contact.
    pub lever: DVec3,
    /// What the body's rotation during the step adds to the velocity of that point.
    pub bend: DVec3,
}

granum_base::stored! {
    Pair { slots, row }
    Holder { 0 }
    PlanarContact { owner, other, wall, row, source }
    SuppliedEntry { number, rank, slot }
}

impl Stored for PlanarSource {
    fn put(&self, out: &mut impl granum_base::Output) {
        match *self {
            Self::Wall(touch) => (0u8, touch).put(out),
            Self::Supplied(entry) => (1u8, entry).put(out),
            Self::Convex(contact) => (2u8, contact).put(out),
        }
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        match u8::get(input)? {
            0 => Stored::get(input).map(Self::Wall),
            1 => Stored::get(input).map(Self::Supplied),
            2 => Stored::get(input).map(Self::Convex),
            _ => None,
        }
    }
}

/// Two grains whose skins touch, of which at least one is convex.
#[derive(Clone, Copy)]
pub struct ConvexPair {
    /// It never has a row itself.
    pub pair: Pair,
    /// The normal that parted them in the last step, or zero.
    pub normal: [f32; 3],
    /// See [`Separation::vertices`].
    pub vertices: Option<[[u8; 2]; 3]>,
    /// Their gap at the start of this step or less, or `f32::MAX` if their envelopes do not touch.
    pub gap: f32,
}

granum_base::stored! { ConvexPair { pair, normal, vertices, gap } }

impl ConvexPair {
    /// Their last separation, or else one along the `offset` of their centres.
    #[inline]
    pub fn guess(&self, offset: DVec3) -> Separation {
        let normal = if self.normal == [0.0; 3] {
            offset
        } else {
            widened(self.normal)
        };
        Separation {
            vertices: self.vertices,
            ..Separation::along(normal.normalize_or(DVec3::Z))
        }
    }
}
