//! Scenes as the engine compiles and steps them.

mod clumps;
mod common;
mod host;
mod mass;
mod validation;
