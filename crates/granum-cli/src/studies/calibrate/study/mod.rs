//! The study file of a calibration.

mod content;
mod read;
mod section;

pub(super) use content::{Key, Rig, Study, Target};
pub(super) use read::read;
