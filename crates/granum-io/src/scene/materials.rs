//! `[materials.NAME]`, `[[material_pairs]]`, and the keys elsewhere that name a material.

use granum_model::{Material, MaterialId, MaterialPair, Result, Scene};

use super::table::{Names, Table};
use super::tree::Place;
use crate::message::{excerpt, quoted, suggest};

type With<T> = fn(T, f64) -> T;

/// The keys that a material and a pair may omit, and what each sets in them. The resolved scene
/// shows no default for these, since a wall's omission differs from 0.
const OPTIONAL: [(&str, With<Material>, With<MaterialPair>); 5] = [
    (
        "restitution",
        Material::with_restitution,
        MaterialPair::with_restitution,
    ),
    (
        "rolling_friction",
        Material::with_rolling_friction,
        MaterialPair::with_rolling_friction,
    ),
    (
        "twisting_friction",
        Material::with_twisting_friction,
        MaterialPair::with_twisting_friction,
    ),
    (
        "adhesion_energy",
        Material::with_adhesion_energy,
        MaterialPair::with_adhesion_energy,
    ),
    (
        "crushing_strength",
        Material::with_crushing_strength,
        MaterialPair::with_crushing_strength,
    ),
];

/// Whether a material may omit this contact property.
pub(super) fn is_optional(key: &str) -> bool {
    OPTIONAL.iter().any(|&(name, ..)| name == key)
}

/// Refuses all keys but `own` and the contact properties.
fn allow(table: &Table, own: &str) -> Result<()> {
    let keys = [&[own, "friction"][..], &OPTIONAL.map(|(key, ..)| key)].concat();
    table.allow(&Names::only(&keys))
}

pub(super) fn read(mut materials: Table, scene: &mut Scene) -> Result<()> {
    for (name, node) in materials.entries() {
        let table = Table::open(node, format!("[materials.{}]", excerpt(name)))?;
        allow(&table, "density")?;
        let mut material = Material::new(name, table.need("friction")?);
        for (key, with, _) in OPTIONAL {
            material = table.apply(key, material, with)?;
        }
        material = table.apply("density", material, Material::with_density)?;
        scene.add_material(material).map_err(|e| table.locate(e))?;
    }
    Ok(())
}

pub(super) fn read_pair(table: Table, scene: &mut Scene) -> Result<()> {
    allow(&table, "materials")?;
    let place = table.place_of("materials");
    let names: Vec<String> = table.values("materials", "a material")?;
    let [first, second] = &names[..] else {
        return Err(place.refuse(
            format!("materials has {} names, but a pair has 2", names.len()),
            "write it like [\"ore\", \"steel\"]",
        ));
    };
    let mut pair = MaterialPair::new(named(first, place, scene)?, named(second, place, scene)?);
    pair = table.apply("friction", pair, MaterialPair::with_friction)?;
    for (key, _, with) in OPTIONAL {
        pair = table.apply(key, pair, with)?;
    }
    scene.add_material_pair(pair).map_err(|e| table.locate(e))
}

/// The material that the table's `material` key names.
pub(super) fn of(table: &Table, scene: &Scene) -> Result<MaterialId> {
    let name: String = table.need("material")?;
    named(&name, table.place_of("material"), scene)
}

pub(super) fn named(name: &str, place: &Place, scene: &Scene) -> Result<MaterialId> {
    scene.material_id(name).ok_or_else(|| {
        let known: Vec<&str> = scene.materials().iter().map(Material::name).collect();
        let suggestion = suggest(name, &known, "materials");
        place.refuse(
            format!("unknown material {}", quoted(name)),
            format!("{suggestion}; [materials.NAME] defines one"),
        )
    })
}
