//! The statistics of a calibration. It knows no scenes: each key runs from 0 to 1.

mod minimum;
mod posterior;
mod spread;
mod surface;
#[cfg(test)]
mod tests;

pub(super) use posterior::{Goal, Posterior, space_filling};
pub(super) use spread::{Pinning, Spread, trade_offs};
pub(super) use surface::Surface;

/// A value of each key.
pub(super) type Point = Vec<f64>;
