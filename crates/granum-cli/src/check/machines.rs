//! What `granum check` says of bodies and joints.

use granum_io::shape_name;
use granum_model::{Body, Joint, MassProperties, Scene};
use serde_json::{Value, json};

use crate::console::{brief, triple};

/// A longer list would bury the other rows. The JSON has all.
const MOST_ROWS: usize = 32;

pub(super) fn bodies_as_json(scene: &Scene) -> Value {
    let object = |(body, properties): (&Body, MassProperties)| {
        json!({
            "name": body.name(),
            "shapes": Value::from_iter(body.parts().iter().map(|part| shape_name(part.shape()))),
            "mass": properties.mass,
            "center_of_mass": properties.center_of_mass.to_array(),
            "inertia": properties.inertia.to_cols_array_2d(),
        })
    };
    weighed(scene).map(object).collect()
}

pub(super) fn joints_as_json(scene: &Scene) -> Value {
    let object = |joint: &Joint| {
        json!({
            "name": joint.name(),
            "type": joint.type_name(),
            "bodies": joined(joint, scene),
            "motor": joint.motor().is_some(),
        })
    };
    scene.joints().iter().map(object).collect()
}

pub(super) fn as_rows(scene: &Scene) -> Vec<(&'static str, String)> {
    if scene.bodies().is_empty() {
        return Vec::new();
    }
    let bodies = weighed(scene).map(|(body, properties)| body_as_text(body, &properties));
    let joints = scene.joints().iter().map(|j| joint_as_text(j, scene));
    let mut rows = abridged("body", bodies.collect());
    rows.extend(abridged("joint", joints.collect()));
    let pairs = match scene.has_host_pairs() {
        true => "a mesh can touch another mesh or a drum, so a GPU reads back in every step",
        false => "none, so a GPU finds all contacts itself",
    };
    rows.push(("host pairs", pairs.into()));
    rows
}

fn abridged(label: &'static str, mut texts: Vec<String>) -> Vec<(&'static str, String)> {
    if texts.len() > MOST_ROWS {
        let more = texts.split_off(MOST_ROWS - 1).len();
        texts.push(format!("and {more} more, which --json lists"));
    }
    texts.into_iter().map(|text| (label, text)).collect()
}

fn weighed(scene: &Scene) -> impl Iterator<Item = (&Body, MassProperties)> {
    let properties = |body: &Body| scene.mass_properties(scene.body_id(body.name())?).ok();
    (scene.bodies().iter()).filter_map(move |body| Some((body, properties(body)?)))
}

fn body_as_text(body: &Body, properties: &MassProperties) -> String {
    let shape = match body.parts() {
        [only] => shape_name(only.shape()).into(),
        parts => format!("{} parts", parts.len()),
    };
    let moments = [0, 1, 2].map(|axis| properties.inertia.col(axis)[axis]);
    format!(
        "{} ({shape}): {} kg, inertia about its axes {} kg m²",
        body.name(),
        brief(properties.mass),
        triple(moments.into())
    )
}

fn joint_as_text(joint: &Joint, scene: &Scene) -> String {
    let names = joined(joint, scene);
    format!(
        "{} ({}{}): {} to {}",
        joint.name(),
        joint.type_name(),
        joint.motor().map_or("", |_| ", with a motor"),
        names[0],
        names.get(1).unwrap_or(&"the world")
    )
}

/// The names of its one or two bodies.
fn joined<'a>(joint: &Joint, scene: &'a Scene) -> Vec<&'a str> {
    let (body, other) = joint.bodies();
    let ids = [body].into_iter().chain(other);
    ids.map(|id| scene.bodies()[id.index()].name()).collect()
}
