//! What `scene.resolved.toml` tells a picture or a report. The scene is not loaded, since the
//! files that it names may be large or gone. Frames that were copied without it get defaults.

use std::fs;
use std::path::Path;

use glam::DVec3;
use toml_edit::{DocumentMut, Item, Value};

pub(crate) struct SceneInfo {
    pub text: String,
    document: DocumentMut,
}

impl SceneInfo {
    pub fn read(folder: &Path) -> Self {
        let text = fs::read_to_string(folder.join("scene.resolved.toml")).unwrap_or_default();
        let document = text.parse().unwrap_or_default();
        Self { text, document }
    }

    /// The axis that points most nearly against gravity.
    pub fn up(&self) -> DVec3 {
        let gravity = self.document.get("gravity").and_then(Item::as_array);
        let along = |axis| gravity.and_then(|g| number(g.get(axis)?)).unwrap_or(0.0);
        let gravity = DVec3::from_array([0, 1, 2].map(along));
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

    /// The name and type of each joint.
    pub fn joints(&self) -> impl Iterator<Item = (&str, &str)> {
        let joints = (self.document.get("joints")).and_then(Item::as_array_of_tables);
        (joints.into_iter().flatten())
            .filter_map(|joint| joint.get("name")?.as_str().zip(joint.get("type")?.as_str()))
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|n| n as f64))
}
