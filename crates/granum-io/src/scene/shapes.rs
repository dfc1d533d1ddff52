//! The `shape` of a wall or a body.

use glam::DVec3;
use granum_model::{Mesh, Result, Shape};

use super::draft::Draft;
use super::keys::*;
use super::mesh_scale::UnscaledMesh;
use super::table::Table;
use super::{motion, space};
use crate::mesh_file;

pub(super) const SHAPE: Rule = typed(SHAPES)
    .described("A sheet, which has two sides and no thickness, or a solid.")
    .named("shape");
const SHAPES: &[Keys] = types! {
    tag("plane") => "An endless solid below a plane. Only for walls." {
        space::PLANE_POINT;
        normal: VECTOR.required() => "Points to the grains.";
    }
    tag("bin") =>
        "A sheet: a floor at the z of min, and four sides up to the z of max." { space::CORNERS; }
    tag("mesh") => "A sheet of triangles from a file." {
        file: TEXT.required() => "An STL, OBJ, PLY or Gmsh file, relative to the scene file.";
        scale: POSITIVE.or("1") => "The metres in the file's unit: 0.001 for mm.";
        position: VECTOR.or(ZERO) => "Where the mesh's origin goes, in m.";
        rotation: motion::ROTATION =>
            "Turns the mesh about its origin: { axis, angle or angle_deg }, or a list of such \
             turns.";
    }
    tag("drum") => "A sheet: a hollow cylinder with flat ends." { space::CYLINDER; }
    tag("orifice") => "A sheet: a plate with a round hole." {
        center: VECTOR.required() => "The centre of the hole, in m.";
        normal: VECTOR.required() => "The direction across the plate.";
        hole_diameter: POSITIVE.required() => "The diameter of the hole, in m.";
        outer_diameter: POSITIVE => "The diameter of the plate, in m. By default it is endless.";
    }
    tag("funnel") => "A sheet: an open cone, which a tube may continue." {
        center: VECTOR.required() => "The centre of the outlet, in m.";
        axis: VECTOR.required() => "The direction from the outlet to the top.";
        outlet_diameter: POSITIVE.required() => "The diameter of the outlet, in m.";
        top_diameter: POSITIVE.required() => "The diameter at the cone's top, in m.";
        height: POSITIVE.required() => "The height of the cone, in m.";
        straight_height: NON_NEGATIVE.or("0") => "The height of the tube above the cone, in m.";
    }
    tag("box") => "A solid box." { space::CORNERS; }
    tag("sphere") => "A solid sphere." { space::SPHERE; }
    tag("cylinder") => "A solid cylinder with flat ends." { space::CYLINDER; }
    tag("capsule") => "A solid cylinder with half a ball added to each end." { space::CYLINDER; }
    tag("hull") => "The solid convex hull of some points." {
        points: list(&VECTOR).required() => "The points, in m.";
    }
};

pub(super) fn read(table: &mut Table, draft: &mut Draft) -> Result<Shape> {
    match table.allow_typed(SHAPES)? {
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
        _ => Shape::hull(table.values::<DVec3>("points", "a point")?).map_err(|e| table.locate(e)),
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
    // The wall or body reads `position` and `rotation`.
    let help = "give the metres in one unit of the file: 0.001 for mm";
    let given = table.positive("scale", help)?;
    let (path, scale) = (draft.input(table)?, table.or_default::<f64>("scale")?);
    let triangles = mesh_file::read(&path).map_err(|error| table.locate(error.for_key("file")))?;
    let scaled = triangles.into_iter().map(|t| t.map(|c| c * scale));
    let mesh = Mesh::new(scaled).map_err(|error| table.locate(error))?;
    if given.is_none() {
        let place = table.place_of("file").clone();
        draft.unscaled.push(UnscaledMesh::new(&mesh, path, place));
    }
    Ok(Shape::mesh(mesh))
}

fn orifice(table: &Table) -> Result<Shape> {
    Ok(Shape::orifice(
        table.need::<DVec3>("center")?,
        table.need::<DVec3>("normal")?,
        table.length("hole_diameter")?,
        table.get("outer_diameter")?,
    ))
}

fn funnel(table: &mut Table) -> Result<Shape> {
    Ok(Shape::funnel(
        table.need::<DVec3>("center")?,
        table.need::<DVec3>("axis")?,
        table.length("outlet_diameter")?,
        table.length("top_diameter")?,
        table.length("height")?,
        table.or_default::<f64>("straight_height")?,
    ))
}
