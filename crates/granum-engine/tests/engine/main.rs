//! Scenes as the engine compiles and steps them.

mod clumps;
mod host;
mod mass;
mod validation;
