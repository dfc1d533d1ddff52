//! A `[[grains]]` entry with a `file`: how the scene's keys and the file's columns combine.

use std::path::Path;

use glam::{DQuat, DVec3};
use granum_model::{ClumpId, Error, Grain, Result, Scene};

use super::draft::Draft;
use super::keys::*;
use super::origins::Origin;
use super::setting::Setting;
use super::table::Table;
use super::{clumps, rows, sizes, types};
use crate::grain_file::{GrainFile, Quantity, Row};
use crate::message::quoted;

pub(super) const KEYS: Keys = keys! {
    file: TEXT =>
        "A table, or a data file or dump of LAMMPS or LIGGGHTS, relative to the scene file.";
    scale: POSITIVE.or("1") =>
        "The metres in the file's unit of length. It multiplies positions, sizes and velocities.";
    columns: list(&TEXT) =>
        "Names the columns of the file, in place of any header, as in [\"id\", \"x\", \"y\", \
         \"z\", \"r\"].";
    frame: COUNT => "The frame of a dump or an XYZ file, from 0. By default the last.";
    types: map(&TEXT) =>
        "Maps the file's types or material names to materials, as in { 1 = \"glass\" }.";
};

/// Densities within this share agree, which allows for the six digits of a dump.
const SAME_DENSITY: f64 = 1e-3;

pub(super) fn read(table: &mut Table, draft: &mut Draft) -> Result<Origin> {
    let ranks = draft.scene.ranks().clone();
    let (path, file) = rows::read(table, draft, &ranks)?;
    let scale = table.or_default::<f64>("scale")?;

    let shapes = shapes(table, &file, &path, draft)?;
    let radius = radius(table, &file, &path, shapes.contains(&None))?;
    let velocity = replacement(table, "velocity", file.has(Quantity::Vx), draft)?;
    let spin = replacement(table, "angular_velocity", file.has(Quantity::Wx), draft)?;
    require_seconds(table, &file, &path)?;
    let (locked, fixed) = (table.get("locked_rotation")?, table.get("fixed")?);
    let materials = types::materials(table, &file, &path, draft)?;
    let first = draft.scene.reserve_grains(file.lines.len())?;
    let (mut conflict, mut line) = (None, 0);
    let added = file.rows.iter().try_for_each(|row| {
        line = row.line;
        let clump = shapes[usize::from(row.clump)];
        let own = clumps::own_radius(clump, &draft.scene).filter(|_| !file.has_sizes());
        let radius = radius.or(own).unwrap_or(scale * row.radius);
        let is_locked = locked.unwrap_or(row.has_locked_rotation);
        let is_fixed = fixed.unwrap_or(row.is_fixed);
        // A settled bed that is made a rough floor still has its last traces of motion.
        let unless = |is_held, motion| if is_held { DVec3::ZERO } else { motion };
        // DEM-Engine writes zeros for a sphere, which needs none.
        let is_blank = clump.is_none() && row.orientation.length_squared() == 0.0;
        let orientation = if is_blank {
            DQuat::IDENTITY
        } else {
            row.orientation
        };
        let material = materials[usize::from(row.label)];
        let grain = clumps::grain(scale * row.position, radius, clump, material)
            .with_orientation(orientation)
            .with_velocity(velocity.unwrap_or(unless(is_fixed, scale * row.velocity)))
            .with_angular_velocity(spin.unwrap_or(unless(is_fixed || is_locked, row.spin)))
            .with_locked_rotation(is_locked)
            .with_fixed(is_fixed);
        let place = || file.lines.place(&path, row.line);
        let held = draft.scene.hold_grain(first + row.number as usize, grain);
        held.map_err(|error| match (error.key(), row.density) {
            (Some("material"), Some(density)) => {
                let help = format!("{}; {} has {density}", error.help(), place());
                Error::input(error.message(), help).for_key("material")
            }
            (Some(key), _) if table.has(key) => error,
            _ => error.at(place()),
        })?;
        if conflict.is_none() {
            conflict = density_conflict(row, &grain, &draft.scene).map(|what| (row.line, what));
        }
        Ok(())
    });
    ranks.agree_on_least(added, |_| line)?;
    if let Some((line, what)) = ranks.gather(Vec::from_iter(conflict)).into_iter().min() {
        (draft.warnings).push(format!("{}: {what}", file.lines.place(&path, line)));
    }
    Ok(Origin::File(path, file.lines))
}

/// The clump for each of the file's names of clumps: the entry's, else by name; none for a sphere.
fn shapes(
    table: &Table,
    file: &GrainFile,
    path: &Path,
    draft: &mut Draft,
) -> Result<Vec<Option<ClumpId>>> {
    for key in ["clump", "shape"] {
        replacement::<String>(table, key, file.has(Quantity::Clump), draft)?;
    }
    let given = clumps::of(table, &draft.scene)?;
    let shapes = file.clumps.iter().map(|label| {
        if given.is_some() || label.text.is_empty() {
            return Ok(given);
        }
        let id = clumps::named(&label.text, &draft.scene).map(Some);
        id.map_err(|error| error.at(file.lines.place(path, label.line)))
    });
    shapes.collect()
}

/// The radius of all grains in m, or `None` if the file or its clump gives each its own.
fn radius(table: &Table, file: &GrainFile, path: &Path, has_spheres: bool) -> Result<Option<f64>> {
    let has_sizes = file.has_sizes();
    match sizes::key(table)? {
        Some((key, _)) if has_sizes => Err(table.place_of(key).refuse(
            format!("{key} is given, but {} has sizes too", path.display()),
            format!("remove {key}; it serves a file without sizes"),
        )),
        None if !has_sizes && has_spheres => Err(table.place_of("file").refuse(
            format!("{} has no radius or diameter column", path.display()),
            "add radius, in metres, to this entry, or name the file's column radius or diameter",
        )),
        _ => sizes::radius(table),
    }
}

/// What `key` gives all grains, with a warning if the file has its own.
fn replacement<T: Setting>(
    table: &Table,
    key: &str,
    in_file: bool,
    draft: &mut Draft,
) -> Result<Option<T>> {
    if in_file && table.has(key) {
        let place = table.place_of(key);
        let warning = format!("{place}: {key} replaces the values in the grain file");
        draft.warnings.push(warning);
    }
    table.get(key)
}

/// Refuses the motion of a file that does not count time in s, unless the entry replaces it.
fn require_seconds(table: &Table, file: &GrainFile, path: &Path) -> Result<()> {
    let motions = [
        ("velocity", Quantity::Vx),
        ("angular_velocity", Quantity::Wx),
    ];
    let kept = (motions.into_iter()).find(|&(key, quantity)| file.has(quantity) && !table.has(key));
    match file.other_time.as_ref().zip(kept) {
        None => Ok(()),
        Some((units, (key, _))) => Err(table.place_of("file").refuse(
            format!(
                "{} has its {key} in the units {}, whose time is not in s",
                path.display(),
                quoted(units)
            ),
            format!("give this entry {key} = [0, 0, 0], or write the file in SI"),
        )),
    }
}

fn density_conflict(row: &Row, grain: &Grain, scene: &Scene) -> Option<String> {
    let material = scene.materials().get(grain.material().index())?;
    let (stated, used) = (row.density?, material.density()?);
    ((stated / used - 1.0).abs() > SAME_DENSITY).then(|| {
        format!(
            "the file gives a density of {}, but the material {} has {used} kg/m³, which is used; \
             change the material's density if the file is right",
            stated as f32,
            quoted(material.name())
        )
    })
}
