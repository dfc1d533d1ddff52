//! Scenes as the engine compiles and steps them.

mod clumps;
mod direction;
mod mass;
mod validation;
