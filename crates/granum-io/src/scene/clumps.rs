//! `[clumps.NAME]`, and the key and the column elsewhere that name a clump.

use glam::{DVec3, DVec4};
use granum_base::Ranks;
use granum_model::{Clump, ClumpId, Error, Grain, MaterialId, Result, Scene};

use super::draft::Draft;
use super::keys::*;
use super::rows;
use super::setting::Setting;
use super::table::Table;
use crate::message::{excerpt, undefined};

pub(super) const KEYS: Keys = keys! {
    "A rigid shape for grains: the union of spheres, given as spheres or as a file.";
    spheres: list(&list(&NUMBER).of_length(4, 4)).of_length(1, 64) =>
        "A list of [x, y, z, radius], in m unless there is a scale. The origin may be anywhere.";
    file: TEXT => "A grain file with sizes, relative to the scene file.";
    scale: POSITIVE.or("1") => "The metres in a unit of spheres or of the file.";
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
    let source = table.one_of(&["spheres", "file"])?;
    let source = source.ok_or_else(|| table.missing("spheres", "[[x, y, z, r], ..], or a file"))?;
    let spheres = match source {
        "file" => from_file(table, draft)?,
        _ => inline(table)?,
    };
    table.positive("scale", "give the metres in one unit of the spheres")?;
    let scale = table.or_default::<f64>("scale")?;
    let scaled = (spheres.into_iter()).map(|(center, radius)| (scale * center, scale * radius));
    let clump = Clump::new(name, scaled).map_err(|error| error.for_key(source))?;
    draft.scene.add_clump(clump)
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

/// The clump that the table's `clump` key names, if it has one.
pub(super) fn of(table: &Table, scene: &Scene) -> Result<Option<ClumpId>> {
    let name: Option<String> = table.get("clump")?;
    let id = name.map(|name| named(&name, scene)).transpose();
    id.map_err(|error| error.at(table.place_of("clump").to_string()))
}

/// Spaces around a name do not count, since a table's cells are trimmed. An error has no place yet.
pub(super) fn named(name: &str, scene: &Scene) -> Result<ClumpId> {
    let known: Vec<&str> = scene.clumps().iter().map(Clump::name).collect();
    let trimmed = || scene.clump_id(known.iter().find(|known| known.trim() == name)?);
    let id = scene.clump_id(name).or_else(trimmed);
    id.ok_or_else(|| undefined("clump", name, &known, "[clumps.NAME]"))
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
