//! The device's part of a checkpoint.

pub mod exact;
pub mod portable;
