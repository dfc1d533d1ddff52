//! `[air]`.

use glam::DVec3;
use granum_base::Ranks;
use granum_model::{Air, Error, Result, VelocityField};

use super::draft::Draft;
use super::keys::*;
use super::rows;
use super::table::Table;
use crate::grain_file::Quantity;

pub(super) const KEYS: Keys = keys! {
    "Air that drags and buoys the grains. Without this table there is none.";
    density: NON_NEGATIVE.or("1.2") => "In kg/m³.";
    viscosity: POSITIVE.or("1.8e-5") => "The dynamic viscosity, in Pa s.";
    velocity: VECTOR.or("[0, 0, 0]") => "The wind, in m/s. With a file it holds outside that grid.";
    file: TEXT => "A table or VTK file with velocities on an even grid, relative to the scene file.";
    scale: POSITIVE.or("1") => "The metres in a unit of the file's positions, and of its velocities.";
    columns: list(&TEXT) => "Names the columns of the file, in place of any header.";
};

pub(super) fn read(mut table: Table, draft: &mut Draft) -> Result<()> {
    table.allow(KEYS)?;
    let mut air = (Air::new().with_density(table.or_default("density")?))
        .with_viscosity(table.or_default("viscosity")?)
        .with_velocity(table.or_default::<DVec3>("velocity")?);
    if table.has("file") {
        air = air.with_field(field(&mut table, draft).map_err(|error| table.locate(error))?);
    } else if table.has("columns") || table.has("scale") {
        return Err(table.missing(
            "file",
            "the path of the grid that columns and scale describe",
        ));
    }
    draft
        .scene
        .set_air(air)
        .map_err(|error| table.locate(error))
}

fn field(table: &mut Table, draft: &mut Draft) -> Result<VelocityField> {
    // A solver's output has many arrays besides the velocity, which need no warning.
    let warnings = draft.warnings.len();
    let (path, file) = rows::read(table, draft, &Ranks::default())?;
    draft.warnings.truncate(warnings);
    if !file.has(Quantity::Vx) {
        let message = format!("{} has no velocities at its points", path.display());
        let help = "name the columns vx, vy and vz, or the array of point data velocity or U";
        return Err(Error::input(message, help).for_key("file"));
    }
    let scale: f64 = table.or_default("scale")?;
    let points = Vec::from_iter(
        file.rows
            .iter()
            .map(|row| (scale * row.position, scale * row.velocity)),
    );
    VelocityField::new(&points).map_err(|error| {
        Error::input(
            format!("in {}, {}", path.display(), error.message()),
            error.help(),
        )
        .for_key("file")
    })
}
