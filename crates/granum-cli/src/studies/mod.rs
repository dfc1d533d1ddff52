//! The commands that make several runs and judge them together. `docs/studies.md` describes them.

pub(crate) mod calibrate;
mod columns;
mod figures;
mod runs;
pub(crate) mod sweep;
pub(crate) mod verify;
