//! `[shapes.NAME]`: the shapes of convex grains.

use glam::DVec3;
use granum_model::{Clump, ClumpId, Mesh, Result, Shape};

use super::draft::Draft;
use super::keys::*;
use super::space;
use super::table::Table;
use crate::mesh_file;
use crate::message::excerpt;

pub(super) const SHAPE: Rule =
    typed(SHAPES).described("A convex solid for grains. Its origin may be anywhere.");
const SHAPES: &[Keys] = types! {
    tag("box") => "A box." { space::CORNERS; }
    tag("sphere") => "A sphere." { space::SPHERE; }
    tag("cylinder") => "A cylinder with flat ends." { space::CYLINDER; }
    tag("capsule") => "A cylinder with half a ball added to each end." { space::CYLINDER; }
    tag("hull") => "The convex hull of some points." {
        points: list(&VECTOR).required() => "The points, in m.";
        VERTEX_COUNT;
    }
    tag("mesh") => "The convex hull of a mesh." {
        file: TEXT.required() => "An STL, OBJ, PLY or Gmsh file, relative to the scene file.";
        scale: POSITIVE.or("1") => "The metres in the file's unit: 0.001 for mm.";
        VERTEX_COUNT;
    }
};
const VERTEX_COUNT: Keys = keys! {
    vertex_count: COUNT.at_least(4.0).at_most(64.0) =>
        "Simplifies the hull to so many vertices, and keeps its volume. One of over 64 needs it.";
};

pub(super) fn read(mut shapes: Table, draft: &mut Draft) -> Result<()> {
    for (name, node) in shapes.entries() {
        let mut table = Table::open(node, format!("[shapes.{}]", excerpt(name)))?;
        define(name, &mut table, draft).map_err(|error| table.locate(error))?;
    }
    Ok(())
}

fn define(name: &str, table: &mut Table, draft: &mut Draft) -> Result<ClumpId> {
    let shape = match table.allow_typed(SHAPES)? {
        "box" => space::cuboid(table, Shape::cuboid),
        "sphere" => space::sphere(table, Shape::sphere),
        "cylinder" => space::cylinder(table, Shape::cylinder),
        "capsule" => space::cylinder(table, Shape::capsule),
        "hull" => hull(table.values("points", "a point")?, table),
        _ => hull(points_of_mesh(table, draft)?, table),
    };
    draft.scene.add_clump(Clump::convex(name, shape?)?)
}

fn hull(points: Vec<DVec3>, table: &Table) -> Result<Shape> {
    match table.get::<u32>("vertex_count")? {
        Some(count) => Shape::simplified_hull(points, count as usize),
        None => Shape::hull(points),
    }
}

fn points_of_mesh(table: &mut Table, draft: &mut Draft) -> Result<Vec<DVec3>> {
    table.positive(
        "scale",
        "give the metres in one unit of the file: 0.001 for mm",
    )?;
    let mesh = mesh_file::read(&draft.input(table)?).and_then(Mesh::new);
    let mesh = mesh.map_err(|error| error.for_key("file"))?;
    Ok(mesh.scaled(table.or_default("scale")?)?.points().collect())
}
