//! `[clumps.NAME]`, and the key and the column elsewhere that name a clump.

use glam::{DVec3, DVec4};
use granum_base::Ranks;
use granum_model::{Clump, ClumpId, Error, Grain, MaterialId, Mesh, Result, Scene};

use super::draft::Draft;
use super::keys::*;
use super::rows;
use super::setting::Setting;
use super::table::Table;
use crate::mesh_file;
use crate::message::{excerpt, undefined};

pub(super) const KEYS: Keys = keys! {
    "A rigid shape for grains: the union of spheres, given as spheres, as a file or by a mesh.";
    spheres: list(&list(&NUMBER).of_length(4, 4)).of_length(1, 64) =>
        "A list of [x, y, z, radius], in m unless there is a scale. The origin may be anywhere.";
    file: TEXT => "A grain file with sizes, relative to the scene file.";
    mesh: TEXT => "A closed mesh to which spheres are fitted, relative to the scene file.";
    sphere_count: COUNT.at_least(1.0).at_most(64.0) => "With mesh: the number of those spheres.";
    scale: POSITIVE.or("1") => "The metres in a unit of spheres, of the file or of the mesh.";
    columns: list(&TEXT) =>
        "Names the columns of the file, in place of any header, as in [\"id\", \"x\", \"y\", \
         \"z\", \"r\"].";
};

pub(super) fn read(mut clumps: Table, draft: &mut Draft) -> Result<()> {
    for (name, node) in clumps.entries() {
        let mut table = Table::open(node, format!("[clumps.{}]", excerpt(name)))?;
        define(name, &mut table, draft).map_err(|error| table.locate(error))?;
    }
    Ok(())
}

fn define(name: &str, table: &mut Table, draft: &mut Draft) -> Result<ClumpId> {
    table.allow(KEYS)?;
    let source = table.one_of(&["spheres", "file", "mesh"])?;
    let source =
        source.ok_or_else(|| table.missing("spheres", "[[x, y, z, r], ..], a file or a mesh"))?;
    table.one_of(&["spheres", "file", "sphere_count"])?;
    table.positive(
        "scale",
        "give the metres in one unit of the spheres or the mesh",
    )?;
    let spheres = match source {
        "file" => from_file(table, draft)?,
        "mesh" => return from_mesh(name, table, draft),
        _ => inline(table)?,
    };

    let scale = table.or_default::<f64>("scale")?;
    let scaled = (spheres.into_iter()).map(|(center, radius)| (scale * center, scale * radius));
    let clump = Clump::new(name, scaled).map_err(|error| error.for_key(source))?;
    draft.scene.add_clump(clump)
}

fn from_mesh(name: &str, table: &mut Table, draft: &mut Draft) -> Result<ClumpId> {
    table.one_of(&["mesh", "columns"])?;
    let count: u32 = (table.get("sphere_count")?)
        .ok_or_else(|| table.missing("sphere_count", "a whole number from 1 to 64"))?;
    let triangles = mesh_file::read(&draft.input_at(table, "mesh")?);
    let mesh = triangles
        .and_then(Mesh::new)
        .map_err(|error| error.for_key("mesh"))?;
    let mesh = mesh.scaled(table.or_default("scale")?)?;
    draft
        .scene
        .add_clump(Clump::from_mesh(name, &mesh, count as usize)?)
}

fn inline(table: &Table) -> Result<Vec<(DVec3, f64)>> {
    table.one_of(&["spheres", "columns"])?;
    let spheres = table.list("spheres")?.iter().map(|node| {
        let sphere = DVec4::read(node, "a sphere")?;
        if sphere.w <= 0.0 {
            let message = format!("the radius is {:?}, but it must be positive", sphere.w);
            let help = "give x, y, z and then the radius";
            return Err(node.place.refuse(message, help));
        }
        Ok((sphere.truncate(), sphere.w))
    });
    spheres.collect()
}

fn from_file(table: &mut Table, draft: &mut Draft) -> Result<Vec<(DVec3, f64)>> {
    let (path, file) = rows::read(table, draft, &Ranks::default())?;
    if file.rows.is_empty() || !file.has_sizes() {
        let lack = match file.rows.is_empty() {
            true => "rows",
            false => "radius or diameter column",
        };
        let message = format!("{} has no {lack}", path.display());
        let help = "give each sphere of a clump a row with x, y, z and radius";
        return Err(Error::input(message, help).for_key("file"));
    }
    let spheres = file.rows.iter().map(|row| (row.position, row.radius));
    Ok(spheres.collect())
}

/// The clump that the table's `clump` or `shape` key names, if it has one.
pub(super) fn of(table: &Table, scene: &Scene) -> Result<Option<ClumpId>> {
    let Some(key) = table.one_of(&["clump", "shape"])? else {
        return Ok(None);
    };
    let name: String = table.need(key)?;
    let id = find(&name, scene, key, |clump| {
        clump.is_convex() == (key == "shape")
    });
    let id = id.map_err(|error| match scene.clump_id(&name) {
        Some(_) => {
            let other = if key == "shape" { "clump" } else { "shape" };
            Error::input(
                format!("{name:?} is a {other}, not a {key}"),
                format!("write {other} = {name:?}"),
            )
        }
        None => error,
    });
    id.map(Some)
        .map_err(|error| error.at(table.place_of(key).to_string()))
}

/// The clump or convex shape that a cell of a file names. An error has no place yet.
pub(super) fn named(name: &str, scene: &Scene) -> Result<ClumpId> {
    find(name, scene, "clump", |_| true)
}

/// Spaces around a name do not count, since a table's cells are trimmed.
fn find(
    name: &str,
    scene: &Scene,
    kind: &str,
    is_of_kind: impl Fn(&&Clump) -> bool,
) -> Result<ClumpId> {
    let known = Vec::from_iter(scene.clumps().iter().filter(is_of_kind).map(Clump::name));
    let found = (known.iter().find(|&&known| known == name))
        .or_else(|| known.iter().find(|known| known.trim() == name));
    let id = found.and_then(|known| scene.clump_id(known));
    id.ok_or_else(|| undefined(kind, name, &known, &format!("[{kind}s.NAME]")))
}

/// The radius in m at which a clump keeps the size that it was given.
pub(super) fn own_radius(clump: Option<ClumpId>, scene: &Scene) -> Option<f64> {
    scene.clumps().get(clump?.index()).map(Clump::radius)
}

/// A clump if one is given, and otherwise a sphere.
pub(super) fn grain(
    position: DVec3,
    radius: f64,
    clump: Option<ClumpId>,
    material: MaterialId,
) -> Grain {
    match clump {
        Some(clump) => Grain::clump(position, radius, clump, material),
        None => Grain::sphere(position, radius, material),
    }
}
