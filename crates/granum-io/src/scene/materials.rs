//! `[materials.NAME]`, `[[material_pairs]]`, and the keys elsewhere that name a material.

use granum_model::{Material, MaterialId, MaterialPair, Result, Scene};

use super::table::{Names, Table};
use super::tree::Place;
use crate::message::{excerpt, quoted, suggest};

/// What holds at a contact, which a material or a pair gives.
const PROPERTIES: [&str; 5] = [
    "friction",
    "restitution",
    "rolling_friction",
    "twisting_friction",
    "adhesion_energy",
];

pub(super) fn read(mut materials: Table, scene: &mut Scene) -> Result<()> {
    for (name, node) in materials.entries() {
        let mut table = Table::open(node, format!("[materials.{}]", excerpt(name)))?;
        table.allow(&Names::only(&[&["density"][..], &PROPERTIES].concat()))?;
        let material = Material::new(name, table.need("friction")?)
            .with_restitution(table.or("restitution", 0.0)?)
            .with_rolling_friction(table.or("rolling_friction", 0.0)?)
            .with_twisting_friction(table.or("twisting_friction", 0.0)?)
            .with_adhesion_energy(table.or("adhesion_energy", 0.0)?);
        let material = table.apply("density", material, Material::with_density)?;
        scene.add_material(material).map_err(|e| table.locate(e))?;
    }
    Ok(())
}

pub(super) fn read_pair(table: Table, scene: &mut Scene) -> Result<()> {
    table.allow(&Names::only(&[&["materials"][..], &PROPERTIES].concat()))?;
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
    pair = table.apply("restitution", pair, MaterialPair::with_restitution)?;
    pair = table.apply(
        "rolling_friction",
        pair,
        MaterialPair::with_rolling_friction,
    )?;
    pair = table.apply(
        "twisting_friction",
        pair,
        MaterialPair::with_twisting_friction,
    )?;
    pair = table.apply("adhesion_energy", pair, MaterialPair::with_adhesion_energy)?;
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
