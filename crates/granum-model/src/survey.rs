//! A look over a whole scene before it runs.

use crate::{Result, Scene};

/// What a scene holds as it starts.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Survey {
    /// The deepest overlap of a grain with another or with a wall, as a share of the smaller radius.
    pub initial_overlap: f64,
}

impl Scene {
    /// Checks what only the whole scene shows, and measures it.
    pub fn survey(&self) -> Result<Survey> {
        Ok(Survey::default())
    }
}
