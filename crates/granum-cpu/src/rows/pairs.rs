//! Candidate contacts, as `find_pairs` lists them.

use glam::DVec3;
use granum_base::Stored;
use granum_geometry::WallContact;

/// A candidate contact, stored with the grain that owns it.
#[derive(Clone, Copy)]
pub struct Pair {
    /// The index of the other grain, or `NONE`.
    pub other: u32,
    /// Names the other side from search to search: see `WALL_KEY`.
    pub key: u32,
    /// The contact's pack times `LANES`, plus its lane. While the tile is coloured, its colour.
    pub row: u32,
}

/// A contact that is given by a normal and a gap: with a wall or a body, or supplied by a program.
#[derive(Clone, Copy)]
pub struct PlanarContact {
    /// The index of the owner among all grains.
    pub owner: u32,
    /// The index of the other grain, or `NONE`.
    pub other: u32,
    /// The number of the wall, or `NONE`.
    pub wall: u32,
    /// Until `tile_contacts`, the index of its pair.
    pub row: u32,
    pub source: PlanarSource,
}

/// Where a planar contact has its normal and gap from.
#[derive(Clone, Copy)]
pub enum PlanarSource {
    /// A wall's geometry at the last search, in world axes.
    Wall(WallContact),
    /// The supplied contact with this index.
    Supplied(usize),
}

/// How well a grain's contacts with walls describe those walls, from best to worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum WallCoverage {
    /// The grain has no such contacts, or only with planes and the faces deep in a bin.
    #[default]
    Exact,
    /// The contacts keep it off the walls, but would hold it up past a rim.
    Safe,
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
    Pair { other, key, row }
    PlanarContact { owner, other, wall, row, source }
}

impl Stored for PlanarSource {
    fn put(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Wall(touch) => (false, touch).put(out),
            Self::Supplied(number) => (true, number).put(out),
        }
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        match bool::get(input)? {
            false => Stored::get(input).map(Self::Wall),
            true => Stored::get(input).map(Self::Supplied),
        }
    }
}

impl Stored for WallCoverage {
    fn put(&self, out: &mut Vec<u8>) {
        (*self as u8).put(out);
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        let all = [Self::Exact, Self::Safe, Self::Local, Self::Nipped];
        all.get(usize::from(u8::get(input)?)).copied()
    }
}
