//! How the contacts of grains lie in memory, before any contact model adds to them.
//!
//! A *pair* is a candidate contact as the search lists it. While it is active it has a *row*, which
//! is one lane of a *pack* of eight contacts that share no grain.

mod colours;
mod convex;
mod motion;
mod pack;
mod pairs;
mod slots;
mod table;

pub use colours::RUN;
pub use convex::{ConvexContact, PackShifts, widened};
pub use motion::{
    GrainMotion, RelativeMotion, SPIN_RATIO, push, sphere_mobility, spin_mobility, with_mass_split,
};
pub use pack::{ContactPack, PackDetail, PackStart, lower_gain};
pub use pairs::{
    BodyContactRow, ConvexPair, Held, Holder, MAX_HOMES, Pair, PlanarContact, PlanarSource,
    SuppliedEntry, WallCoverage,
};
pub use table::{ContactRows, ContactSides, RowHistory, RowLoad, split, wear};
