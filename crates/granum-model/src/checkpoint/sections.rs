//! The names of the sections of a checkpoint.

pub const TIME: &str = "time";
pub const SCENE: &str = "scene";
pub const SCALES: &str = "scales";
pub const HOST: &str = "ledger";
pub const STATE: &str = "state";
pub const GRAINS: &str = "grains";
pub const REGISTER: &str = "register";
pub const LAYOUT: &str = "layout";
pub const EXACT: &str = "exact";

/// The most grains in a piece.
pub const PIECE: usize = 4096;
