//! The search for contacts, on two levels.
//!
//! A grain's *envelope* is how far it may move in one step, and its *skin* how far it may move
//! until the pairs must be searched again. A search lists the pairs whose skins touch. Each step
//! then activates those whose envelopes touch, and finds the contacts with walls anew.

mod envelopes;
mod find_convex_contacts;
mod find_pairs;
mod find_wall_contacts;
mod ghosts;
mod grid;
mod sort_grains;
mod wall_screen;

pub use envelopes::size_envelopes;
pub use find_pairs::find_pairs;
pub use find_wall_contacts::find_wall_contacts;
pub use grid::Grid;
pub use sort_grains::sort_grains;
