//! How the contacts of grains lie in memory, before any contact model adds to them.
//!
//! A *pair* is a candidate contact as the search lists it. `tile_contacts` gives it a *row*, which
//! is one lane of a *pack* of eight contacts that share no grain.

mod motion;
mod pack;
mod pairs;
mod table;

pub use motion::{GrainMotion, RelativeMotion, SPIN_RATIO, sphere_mobility, spin_mobility};
pub use pack::{ContactPack, PackDetail, PackStart, lower_gain};
pub use pairs::{BodyContactRow, Pair, PlanarContact, PlanarSource, WallCoverage};
pub use table::{ContactRows, ContactSides, RowLoad, split, wear};
