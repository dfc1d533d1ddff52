//! The arguments that name a scene.

use clap::Args;
use granum_io::SceneFile;
use granum_model::Result;
use std::path::PathBuf;

use crate::{console, ranks};

#[derive(Args)]
pub(crate) struct SceneOptions {
    /// The scene file (TOML)
    pub scene: PathBuf,
    /// Override a key, as in solver.max_overlap=0.002; lists go by name or zero-based index
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

impl SceneOptions {
    /// Loads the scene and shows its warnings.
    pub fn load(&self) -> Result<SceneFile> {
        let file = SceneFile::load_shared(&self.scene, &self.set, &ranks::current())?;
        file.warnings().iter().for_each(console::warn);
        Ok(file)
    }
}
