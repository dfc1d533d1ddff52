//! The units that a file states. They are checked against the scene's `scale`, and never applied.

use granum_model::{Error, Result};

use super::quantity::Quantity::{self, *};
use super::unit_names::{metres_in, per_second};
use crate::message::quoted;

/// Refuses the `units` of these columns unless `scale` makes them all SI. An error has no place yet.
pub(super) fn check_units(
    quantities: &[Option<Quantity>],
    units: &[impl AsRef<str>],
    scale: Option<f64>,
) -> Result<()> {
    let (mut first, mut has_bare_length) = (None, false);
    for (column, quantity) in quantities.iter().enumerate() {
        let unit = units.get(column).map_or("", AsRef::as_ref);
        let (name, metres) = match quantity {
            Some(X | Y | Z | Radius | Diameter) if unit.is_empty() => {
                has_bare_length = true;
                continue;
            }
            _ if unit.is_empty() => continue,
            Some(Wx | Wy | Wz) if matches!(per_second(unit), Some("rad" | "1")) => continue,
            Some(spin @ (Wx | Wy | Wz)) => (spin.name(), None),
            Some(speed @ (Vx | Vy | Vz)) => (speed.name(), per_second(unit).and_then(metres_in)),
            Some(length @ (X | Y | Z | Radius | Diameter)) => (length.name(), metres_in(unit)),
            _ => continue,
        };
        let what = format!("{name} is in {}", quoted(unit));
        let Some(metres) = metres else {
            let help = "convert it to SI, or remove the unit if it is SI already";
            return Err(Error::input(what, help));
        };
        let (other, expected) = first.get_or_insert((what.clone(), metres));
        if metres != *expected {
            let help = format!("use one unit of length: {other}");
            return Err(Error::input(what, help));
        }
    }
    match first {
        None => Ok(()),
        // The others may well be in m.
        Some((what, metres)) if metres != 1.0 && has_bare_length && scale.is_some() => {
            Err(Error::input(
                format!("{what}, but other lengths have no unit"),
                "give all lengths the same unit, since scale multiplies them all",
            ))
        }
        Some((what, metres)) => check_scale(&what, metres, scale),
    }
}

/// Refuses a `scale` other than the `metres` of a unit. `what` says where the file has that.
fn check_scale(what: &str, metres: f64, scale: Option<f64>) -> Result<()> {
    match scale {
        _ if (scale.unwrap_or(1.0) / metres - 1.0).abs() < 1e-9 => Ok(()),
        None => Err(Error::input(
            what,
            format!("add scale = {metres:?} to the entry that names this file"),
        )),
        Some(scale) => Err(Error::input(
            format!("{what}, but scale is {scale:?}"),
            format!(
                "write scale = {metres:?}, or remove the units from the file if they are not meant"
            ),
        )),
    }
}

/// Checks `scale` against a system of LAMMPS's, and returns its name if it does not count time in s.
/// An error has no place yet.
pub(super) fn check_lammps_units(name: &str, scale: Option<f64>) -> Result<Option<String>> {
    let what = format!("the file's units are {}", quoted(name));
    let name = name.to_lowercase();
    match name.as_str() {
        "si" => check_scale(&what, 1.0, scale)?,
        "cgs" => check_scale(&what, 0.01, scale)?,
        "micro" => check_scale(&what, 1e-6, scale)?,
        // A packing of atoms may be borrowed at any size.
        _ if scale.is_some() => {}
        _ => {
            let help = "give the entry a scale in metres a unit: scale = 1 if the numbers are SI";
            return Err(Error::input(format!("{what}, not SI"), help));
        }
    }
    // Reduced units mean what their user says.
    Ok((!["si", "cgs", "lj"].contains(&name.as_str())).then_some(name))
}
