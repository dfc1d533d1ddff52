//! The search for pairs. Each grain has a *skin* around it, within which it may move before the
//! pairs must be searched again.

mod find_pairs;
mod ghosts;
mod grid;
mod sort_grains;

pub use find_pairs::find_pairs;
pub use grid::Grid;
pub use sort_grains::sort_grains;
