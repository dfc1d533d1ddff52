//! What a scene file holds once it is read, and where its errors come from.

use granum_model::{Error, ErrorKind, EventId, MaterialId, Result, Scene, Survey};
use std::collections::BTreeSet;
use std::path::Path;

use super::draft::Draft;
use super::output::Output;
use super::resolved;
use super::tree::Node;

/// A scene file, read and checked, with the grains and meshes of the files that it names.
#[derive(Clone, Debug)]
pub struct SceneFile {
    pub(super) draft: Draft,
    /// With overrides and defaults.
    pub(super) tree: Node,
    pub(super) duration: f64,
    pub(super) output: Output,
    pub(super) survey: Survey,
    /// Those of the first grains and of the inserters.
    pub(super) materials: BTreeSet<MaterialId>,
}

impl SceneFile {
    /// The scene, from which to make a world.
    pub fn scene(&self) -> &Scene {
        &self.draft.scene
    }

    /// The time to simulate, in s.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// The event that ends a run before its duration, if there is one.
    pub fn stop_at(&self) -> Option<EventId> {
        self.draft.stop_at
    }

    /// What the reader assumed or left unused, each with its file and line.
    pub fn warnings(&self) -> &[String] {
        &self.draft.warnings
    }

    /// Adds to an error from a world of this scene the file and line of its cause, if it has one.
    pub fn locate(&self, error: Error) -> Error {
        if error.place().is_some() {
            return error;
        }
        let origins = &self.draft.origins;
        let of_key = |key| {
            let within = |table| self.tree.get(table)?.get(key);
            self.tree
                .get(key)
                .or(within("solver"))
                .or(within("output"))
                .or(within("air"))
                .or(self.tree.get("air").filter(|_| key == "viscosity"))
        };
        let place = if !error.grains().is_empty() {
            origins.of_grains(error.grains())
        } else if let Some(entry) = self.body_named_in(error.message()) {
            let node = error.key().and_then(|key| entry.get(key));
            Some(node.unwrap_or(entry).place.to_string())
        } else if let Some(entry) = self.entry_named_in(error.message()) {
            Some(entry.place.to_string())
        } else if let Some(node) = error.key().and_then(of_key) {
            Some(node.place.to_string())
        } else if let Some(entry) = self.material_named_in(error.message()) {
            let node = error.key().and_then(|key| entry.get(key));
            Some(node.unwrap_or(entry).place.to_string())
        } else if error.kind() == ErrorKind::TooLarge {
            origins.largest_entry()
        } else {
            None
        };
        match place {
            Some(place) => error.at(place),
            None => error,
        }
    }

    fn body_named_in(&self, message: &str) -> Option<&Node> {
        let entries = self.tree.get("bodies")?.items();
        entries.get(self.draft.origins.of_body_named_in(message)?)
    }

    /// The material that a message calls `the material "ore"`, or the first in `the contacts of "ore" and "steel"`.
    fn material_named_in(&self, message: &str) -> Option<&Node> {
        let is_called = |name: &&str| {
            ["material", "contacts of"]
                .iter()
                .any(|kind| message.contains(&format!("{kind} {name:?}")))
        };
        let name = self
            .scene()
            .materials()
            .iter()
            .map(|material| material.name())
            .find(is_called)?;
        self.tree.get("materials")?.get(name)
    }

    /// The equipment that a message calls, say, `the wall "bin"`.
    fn entry_named_in(&self, message: &str) -> Option<&Node> {
        let kinds = ["wall", "inserter", "sink", "probe", "joint"];
        kinds.into_iter().find_map(|kind| {
            let is_called = |name| message.contains(&format!("{kind} {name:?}"));
            let mut entries = self.tree.get(&format!("{kind}s"))?.items().iter();
            entries.find(|entry| entry.name().is_some_and(is_called))
        })
    }
}

// For granum's own crates.
#[doc(hidden)]
impl SceneFile {
    pub fn survey(&self) -> &Survey {
        &self.survey
    }

    /// Frees the first grains, once a world has its own. The file can then start no other world.
    pub fn release_grains(&mut self) {
        self.draft.scene.release_grains();
    }

    /// In s.
    pub fn series_interval(&self) -> f64 {
        self.output.series_interval
    }

    /// In s, if contacts are to be listed.
    pub fn contact_interval(&self) -> Option<f64> {
        self.output.contact_interval
    }

    /// In s, if frames are to be written.
    pub fn frame_interval(&self) -> Option<f64> {
        self.output.frame_interval
    }

    /// Whether frames hold the contacts.
    pub fn frame_contacts(&self) -> bool {
        self.output.frame_contacts
    }

    /// Whether frames hold the maps of the walls that have one.
    pub fn frame_wall_maps(&self) -> bool {
        self.output.frame_wall_maps
    }

    /// Whether each frame is also written as a LAMMPS dump.
    pub fn frame_dump(&self) -> bool {
        self.output.frame_dump
    }

    /// Whether the frames hold the triangles of every convex grain.
    pub fn frame_solids(&self) -> bool {
        self.output.frame_solids
    }

    /// Whether `report.html` is to be written.
    pub fn has_report(&self) -> bool {
        self.output.report
    }

    /// In s, if the scene sets it. Zero asks for one only at the end and on a signal.
    pub fn checkpoint_interval(&self) -> Option<f64> {
        self.output.checkpoint_interval
    }

    /// The times at which a step's contact problem is to be saved, in s and rising.
    pub fn problem_times(&self) -> &[f64] {
        &self.output.problem_times
    }

    /// Refuses a file that asks for what only the CPU backend has.
    pub fn runs_on_gpu(&self) -> Result<()> {
        self.scene().solver().runs_on_gpu()?;
        match self.problem_times() {
            [] => Ok(()),
            _ => Err(granum_engine::problems_need_cpu()),
        }
    }

    /// Those of the first grains and of the inserters.
    pub fn grain_materials(&self) -> BTreeSet<MaterialId> {
        self.materials.clone()
    }

    /// The report's heading.
    pub fn title(&self) -> Option<&str> {
        self.draft.title.as_deref()
    }

    /// Each file that the resolved scene names: its path from the output folder, and its source.
    pub fn copies(&self) -> impl Iterator<Item = (String, Option<&Path>)> {
        self.draft.inputs.copies()
    }

    /// Collective: writes the resolved scene and its files into `folder`, and returns warnings.
    pub fn write_resolved(&self, folder: &Path) -> Result<Vec<String>> {
        (self.draft.inputs).write(folder, &self.resolved(), self.scene().ranks())
    }

    /// A `message` without the absolute folders of the scene's files and of the `results`.
    pub fn portable(&self, message: &str, results: &Path) -> String {
        self.draft.inputs.portable(message, results)
    }

    /// The text of `scene.resolved.toml`.
    pub fn resolved(&self) -> String {
        resolved::to_toml(&self.tree)
    }
}
