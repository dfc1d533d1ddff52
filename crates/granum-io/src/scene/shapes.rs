//! The `shape` of a wall or a body.

use glam::DVec3;
use granum_model::{Mesh, Result, Shape};

use super::draft::Draft;
use super::mesh_scale::Unscaled;
use super::space;
use super::table::{Names, Table};
use crate::mesh_file;

const SHAPES: Names = Names::only(&[
    "plane", "bin", "mesh", "drum", "orifice", "funnel", "box", "sphere", "cylinder", "capsule",
    "hull",
]);

pub(super) fn read(table: &mut Table, draft: &mut Draft) -> Result<Shape> {
    match table.word("type", &SHAPES, None)? {
        "plane" => space::plane(table, Shape::plane),
        "bin" => space::cuboid(table, Shape::bin),
        "mesh" => mesh(table, draft),
        "drum" => space::cylinder(table, Shape::drum),
        "orifice" => orifice(table),
        "funnel" => funnel(table),
        "box" => space::cuboid(table, Shape::cuboid),
        "sphere" => space::sphere(table, Shape::sphere),
        "cylinder" => space::cylinder(table, Shape::cylinder),
        "capsule" => space::cylinder(table, Shape::capsule),
        _ => {
            table.allow_typed(&["points"])?;
            Shape::hull(table.values::<DVec3>("points", "a point")?).map_err(|e| table.locate(e))
        }
    }
}

/// The word that a scene file has for this shape's `type`.
pub fn shape_name(shape: &Shape) -> &'static str {
    match shape {
        Shape::Plane { .. } => "plane",
        Shape::Bin { .. } => "bin",
        Shape::Mesh { .. } => "mesh",
        Shape::Drum { .. } => "drum",
        Shape::Orifice { .. } => "orifice",
        Shape::Funnel { .. } => "funnel",
        Shape::Cuboid { .. } => "box",
        Shape::Sphere { .. } => "sphere",
        Shape::Cylinder { .. } => "cylinder",
        Shape::Capsule { .. } => "capsule",
        Shape::Hull { .. } => "hull",
        _ => "external",
    }
}

fn mesh(table: &mut Table, draft: &mut Draft) -> Result<Shape> {
    // The wall or body reads the last two.
    table.allow_typed(&["file", "scale", "position", "rotation"])?;
    let given = table.positive(
        "scale",
        "give the metres in one unit of the file: 0.001 for mm",
    )?;
    let (path, scale) = (draft.input(table)?, table.or("scale", 1.0)?);
    let file = mesh_file::read(&path).map_err(|error| table.locate(error.for_key("file")))?;
    let scaled = file.triangles.into_iter().map(|t| t.map(|c| c * scale));
    let mesh = Mesh::new(scaled).map_err(|error| table.locate(error))?;
    if given.is_none() {
        let place = table.place_of("file").clone();
        draft.unscaled.push(Unscaled::new(&mesh, path, place));
    }
    Ok(Shape::mesh(mesh))
}

fn orifice(table: &Table) -> Result<Shape> {
    table.allow_typed(&["center", "normal", "hole_diameter", "outer_diameter"])?;
    Ok(Shape::orifice(
        table.need::<DVec3>("center")?,
        table.need::<DVec3>("normal")?,
        table.length("hole_diameter")?,
        table.get("outer_diameter")?,
    ))
}

fn funnel(table: &mut Table) -> Result<Shape> {
    let sizes = [
        "outlet_diameter",
        "top_diameter",
        "height",
        "straight_height",
    ];
    table.allow_typed(&[&["center", "axis"][..], &sizes].concat())?;
    Ok(Shape::funnel(
        table.need::<DVec3>("center")?,
        table.need::<DVec3>("axis")?,
        table.length("outlet_diameter")?,
        table.length("top_diameter")?,
        table.length("height")?,
        table.or("straight_height", 0.0)?,
    ))
}
