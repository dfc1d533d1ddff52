//! The scene while it is being read.

use granum_model::{EventId, Grain, MaterialId, Result, Scene};
use std::collections::BTreeSet;
use std::path::PathBuf;

use super::inputs::Inputs;
use super::mesh_scale::UnscaledMesh;
use super::origins::Origins;
use super::program::GrainArrays;
use super::table::Table;
use crate::text;

/// What the tables have given so far.
#[derive(Clone, Debug, Default)]
pub(super) struct Draft {
    pub scene: Scene,
    /// The folder of the scene file.
    pub folder: PathBuf,
    pub stop_at: Option<EventId>,
    /// The material of each inserter.
    pub fed: Vec<MaterialId>,
    pub title: Option<String>,
    pub origins: Origins,
    pub inputs: Inputs,
    pub unscaled: Vec<UnscaledMesh>,
    pub warnings: Vec<String>,
    /// What a program gave for the entries of `[[grains]]` that are still to be read.
    pub arrays: Vec<GrainArrays>,
}

impl Draft {
    /// Collective: those of the first grains and of the inserters.
    pub fn grain_materials(&self) -> BTreeSet<MaterialId> {
        let mut own = BTreeSet::from_iter(self.fed.iter().copied());
        own.extend(self.scene.grains().iter().map(Grain::material));
        BTreeSet::from_iter(self.scene.ranks().gather(own.into_iter().collect()))
    }

    /// The path that the table's `file` key gives, which is noted as an input.
    pub fn input(&mut self, table: &mut Table) -> Result<PathBuf> {
        self.input_at(table, "file")
    }

    /// The same for another `key`.
    pub fn input_at(&mut self, table: &mut Table, key: &'static str) -> Result<PathBuf> {
        let path = self.folder.join(table.need::<String>(key)?);
        let copy = (self.inputs.add(&path))
            .map_err(|cause| table.locate(text::unreadable(&path, &cause).for_key(key)))?;
        table.resolve(key, &copy);
        Ok(path)
    }
}
