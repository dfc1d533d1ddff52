//! What `scene.resolved.toml` tells a picture or a report. The scene is not loaded, since the
//! files that it names may be large or gone. Frames that were copied without it get defaults.

use std::fs;
use std::path::{Path, PathBuf};

use glam::DVec3;
use toml_edit::{DocumentMut, Item, Value};

pub(crate) struct SceneInfo {
    pub text: String,
    document: DocumentMut,
}

/// A table of the scene, such as one probe.
#[derive(Clone, Copy)]
pub(crate) struct SceneEntry<'a>(&'a Item);

impl SceneInfo {
    pub fn read(folder: &Path) -> Self {
        let text = fs::read_to_string(folder.join("scene.resolved.toml")).unwrap_or_default();
        let document = text.parse().unwrap_or_default();
        Self { text, document }
    }

    /// The axis that points most nearly against gravity.
    pub fn up(&self) -> DVec3 {
        let gravity = SceneEntry(self.document.as_item()).vector("gravity");
        let axis = gravity.abs().max_position();
        match gravity == DVec3::ZERO {
            true => DVec3::Z,
            false => DVec3::AXES[axis] * -gravity[axis].signum(),
        }
    }

    /// The name of the material of this index.
    pub fn material(&self, index: usize) -> String {
        let materials = self.document.get("materials").and_then(Item::as_table_like);
        let name = materials.and_then(|table| Some(table.iter().nth(index)?.0.to_owned()));
        name.unwrap_or_else(|| format!("material {index}"))
    }

    /// The number under this path of keys.
    pub fn number(&self, keys: &[&str]) -> Option<f64> {
        let item = (keys.iter()).try_fold(self.document.as_item(), |item, key| item.get(key));
        number(item?.as_value()?)
    }

    /// The entries of a list such as `[[probes]]`.
    pub fn entries(&self, list: &str) -> impl Iterator<Item = SceneEntry<'_>> + use<'_> {
        let list = self.document.get(list);
        (0..).map_while(move |index| list?.get(index).map(SceneEntry))
    }
}

impl<'a> SceneEntry<'a> {
    /// As the results have it, without the spaces before it.
    pub fn name(self) -> &'a str {
        self.text("name").trim_start()
    }

    /// Empty if the key is missing.
    pub fn text(self, key: &str) -> &'a str {
        self.0.get(key).and_then(Item::as_str).unwrap_or_default()
    }

    pub fn is_set(self, key: &str) -> bool {
        self.0.get(key).and_then(Item::as_bool) == Some(true)
    }

    /// Zero where the key is missing.
    pub fn vector(self, key: &str) -> DVec3 {
        let numbers = self.0.get(key).and_then(Item::as_array);
        let along = |axis| numbers.and_then(|n| number(n.get(axis)?)).unwrap_or(0.0);
        DVec3::from_array([0, 1, 2].map(along))
    }

    /// The file in `folder` that has its name and this ending.
    pub fn file(self, folder: &Path, ending: &str) -> PathBuf {
        folder.join(format!("{}.{ending}", self.text("name")))
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|n| n as f64))
}
