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
/// A checkpoint lacks these two if its scene has no use for them.
pub const MEASURES: &str = "measures";
pub const CONTROL: &str = "control";

/// The most grains in a piece.
pub const PIECE: usize = 4096;
