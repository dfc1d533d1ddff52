//! `[[walls]]`.

use glam::DVec3;
use granum_model::{Result, Scene, Shape, Wall};

use super::materials;
use super::table::{Names, Table};

const KEYS: Names = Names {
    known: &["name", "material", "shape", "torque_center"],
    planned: &[
        "motion",
        "position",
        "rotation",
        "surface_velocity",
        "from",
        "until",
    ],
};
const SHAPES: Names = Names {
    known: &["plane", "bin"],
    planned: &[
        "drum", "mesh", "orifice", "funnel", "box", "sphere", "cylinder", "capsule", "hull",
    ],
};

pub(super) fn read(mut table: Table, scene: &mut Scene) -> Result<()> {
    table.allow(&KEYS)?;
    let name: String = table.need("name")?;
    let material = materials::of(&table, scene)?;
    let wall = Wall::new(name, shape(table.table("shape")?)?, material)
        .with_torque_center(table.or("torque_center", DVec3::ZERO)?);
    scene.add_wall(wall).map_err(|e| table.locate(e))?;
    Ok(())
}

fn shape(mut table: Table) -> Result<Shape> {
    let kind = table.word("type", &SHAPES, None)?;
    let vectors = |first, second| -> Result<[DVec3; 2]> {
        table.allow(&Names::only(&["type", first, second]))?;
        Ok([table.need(first)?, table.need(second)?])
    };
    match kind {
        "plane" => vectors("point", "normal").map(|[point, normal]| Shape::plane(point, normal)),
        _ => vectors("min", "max").map(|[min, max]| Shape::bin(min, max)),
    }
}
