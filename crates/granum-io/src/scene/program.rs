//! The keys of a scene file as a program gives them: without lines, and with arrays of grains.

use glam::{DQuat, DVec3};
use granum_model::Result;

use super::tree::{Node, Place, Value};

/// The grains of one entry of `[[grains]]`. A list that is empty, or too short, leaves its value to
/// the entry's key. For granum's own crates.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct GrainArrays {
    /// The entry's index. It must have the key `positions`, whose value is not read.
    pub entry: usize,
    pub positions: Vec<DVec3>,
    pub radii: Vec<f64>,
    pub velocities: Vec<DVec3>,
    pub angular_velocities: Vec<DVec3>,
    pub orientations: Vec<DQuat>,
}

/// `path` is that of the whole text within a scene.
pub(super) fn parse(text: String, path: &str) -> Result<Node> {
    let mut tree = Node::parse(&Place::whole(WHOLE.into(), text))?;
    place_by_path(&mut tree, path);
    Ok(tree)
}

/// The place of what no key holds.
const WHOLE: &str = "scene";

/// Places each value by its keys, as `--set` names it: `walls.bin.shape.max`.
fn place_by_path(node: &mut Node, path: &str) {
    let name = if path.is_empty() { WHOLE } else { path };
    node.place = Place::whole(name.into(), String::new());
    let within = |key: &str| match path {
        "" => key.to_owned(),
        _ => format!("{path}.{key}"),
    };
    match &mut node.value {
        Value::Table(entries) => {
            for (key, inner) in entries {
                place_by_path(inner, &within(key));
            }
        }
        Value::List(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let key = item.name().map_or(index.to_string(), str::to_owned);
                place_by_path(item, &within(&key));
            }
        }
        _ => {}
    }
}
