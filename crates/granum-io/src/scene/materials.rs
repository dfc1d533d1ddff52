//! `[materials.NAME]`, and the keys elsewhere that name one.

use granum_model::{Material, MaterialId, Result, Scene};

use super::table::{Names, Table};
use super::tree::Place;
use crate::message::{excerpt, quoted, suggest};

const KEYS: Names = Names::only(&[
    "density",
    "friction",
    "restitution",
    "rolling_friction",
    "twisting_friction",
    "adhesion_energy",
]);

pub(super) fn read(mut materials: Table, scene: &mut Scene) -> Result<()> {
    for (name, node) in materials.entries() {
        let mut table = Table::open(node, format!("[materials.{}]", excerpt(name)))?;
        table.allow(&KEYS)?;
        table.allow_only_zero(&["rolling_friction", "twisting_friction", "adhesion_energy"])?;
        let material = Material::new(name, table.need("friction")?)
            .with_restitution(table.or("restitution", 0.0)?);
        let material = table.apply("density", material, Material::with_density)?;
        scene.add_material(material).map_err(|e| table.locate(e))?;
    }
    Ok(())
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
