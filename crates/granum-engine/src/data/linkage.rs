//! The order in which links are swept. A link is a joint, or a contact of a body with another or
//! with a wall.

use super::body_contacts::RigidContact;
use crate::params::LINK_COLOURS;

/// The links of a step, and the order in which they are swept.
///
/// Links are split into tiles, and within a tile into colours that share no copy of a body. A body
/// with c copies has 1/c of its mass in each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linkage {
    /// The contacts.
    pub contacts: Vec<RigidContact>,
    /// Per body, how far any point of it may travel before `contacts` miss one. May be infinite.
    pub leeways: Vec<f64>,
    /// Every joint and contact once: tile by tile, and in a tile colour by colour.
    pub links: Vec<Link>,
    /// No tile is empty.
    pub tiles: Vec<LinkTile>,
    /// Tile by tile, the body of each copy.
    pub copies: Vec<u32>,
    /// The numbers of the copies, body by body and rising.
    pub copies_by_body: Vec<u32>,
    /// Where each body's copies start in that list, and last the list's length.
    pub copy_starts: Vec<u32>,
}

/// A joint or contact in its tile.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link {
    /// The number of the joint, or the number of all joints plus that of the contact.
    pub item: u32,
    /// Its bodies' copies, counted from the tile's first; `NONE` for the world or a wall.
    pub slots: [u32; 2],
}

/// The links that one thread or workgroup sweeps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LinkTile {
    /// In `Linkage::links`.
    pub first_link: u32,
    /// Where each colour's links end there. Colours past the last used one end where it does.
    pub colour_ends: [u32; LINK_COLOURS as usize],
    /// In `Linkage::copies`.
    pub first_copy: u32,
    /// At most [`LINK_SLOTS`](crate::params::LINK_SLOTS).
    pub copies: u32,
}
