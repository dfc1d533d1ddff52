//! The pairs of materials that can touch, and what holds between them.

use std::collections::BTreeSet;

use granum_io::{SceneFile, contact_properties};
use granum_model::{Body, BodyPart, ContactProperties, MaterialId, Wall};
use serde_json::{Value, json};

struct Pair<'a> {
    names: [&'a str; 2],
    /// What the two are made into, if they also meet in another way with other properties.
    between: Option<&'static str>,
    contact: ContactProperties,
}

pub(super) fn as_json(file: &SceneFile) -> Value {
    let object = |pair: Pair| {
        let mut object = json!({ "materials": pair.names });
        if let Some(between) = pair.between {
            object["between"] = between.into();
        }
        for (key, value) in contact_properties(&pair.contact) {
            object[key] = value.into();
        }
        object
    };
    pairs(file).into_iter().map(object).collect()
}

pub(super) fn as_rows(file: &SceneFile) -> impl Iterator<Item = (&'static str, String)> {
    pairs(file).into_iter().map(|pair| {
        let shown = contact_properties(&pair.contact)
            .into_iter()
            .filter(|&(key, value)| value != 0.0 || key == "friction");
        let shown: Vec<String> = shown.map(|(key, value)| format!("{key} {value}")).collect();
        let [first, second] = pair.names;
        let mut text = format!("{first} on {second}");
        if let Some(between) = pair.between {
            text += &format!(", between {between}");
        }
        ("material pair", format!("{text}: {}", shown.join(", ")))
    })
}

fn pairs(file: &SceneFile) -> Vec<Pair<'_>> {
    let scene = file.scene();
    let grains = file.grain_materials();
    let parts = scene.bodies().iter().flat_map(Body::parts);
    let bodies: BTreeSet<MaterialId> = parts.map(BodyPart::material).collect();
    let mut equipment = bodies.clone();
    equipment.extend(scene.walls().iter().map(Wall::material));
    let names = |ids: [MaterialId; 2]| ids.map(|id| scene.materials()[id.index()].name());

    let (used, mut pairs) = (&grains | &equipment, Vec::new());
    let from_each = |&a| used.range(a..).map(move |&b| (a, b));
    for (a, b) in used.iter().flat_map(from_each) {
        let mut ways = Vec::new();
        if grains.contains(&a) && grains.contains(&b) {
            ways.push(([a, b], "grains", scene.contact_properties(a, b)));
        }
        for [grain, wall] in [[a, b], [b, a]] {
            if grains.contains(&grain) && equipment.contains(&wall) {
                let contact = scene.wall_contact_properties(grain, wall);
                ways.push(([grain, wall], "a grain and a wall or body", contact));
            }
        }
        if [a, b].iter().all(|id| equipment.contains(id))
            && [a, b].iter().any(|id| bodies.contains(id))
        {
            let contact = scene.body_contact_properties(a, b);
            ways.push(([a, b], "a body and a wall or body", contact));
        }
        let is_uniform = ways.iter().all(|(.., contact)| *contact == ways[0].2);
        ways.truncate(if is_uniform { 1 } else { ways.len() });
        pairs.extend(ways.into_iter().filter_map(|(ids, between, contact)| {
            Some(Pair {
                names: names(if is_uniform { [a, b] } else { ids }),
                between: (!is_uniform).then_some(between),
                contact: contact.ok()?,
            })
        }));
    }
    pairs
}
