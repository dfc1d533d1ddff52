//! The units that a file states. They are checked against the scene's `scale`, and never applied.

use granum_model::{Error, Result};

use super::columns::Quantity::{self, *};
use crate::message::quoted;
use crate::number::number;

/// The name and the unit of a header cell such as `x [mm]`, `x (mm)`, `x_mm`, `x/mm` or `x in mm`.
pub(super) fn split_unit(cell: &str) -> (&str, &str) {
    if let Some((name, unit)) = cell.split_once(['[', '(']) {
        return (name, unit.trim_end_matches([']', ')']).trim());
    }
    let mut ways = cell.match_indices(['_', '/', ' ', ',']).map(|(index, _)| {
        let unit = cell[index + 1..].trim_start();
        (&cell[..index], unit.strip_prefix("in ").unwrap_or(unit))
    });
    ways.find(|(_, unit)| is_known(unit)).unwrap_or((cell, ""))
}

/// The metres in a unit of length.
fn metres_in(unit: &str) -> Option<f64> {
    match unit.to_lowercase().as_str() {
        "m" => Some(1.0),
        "dm" => Some(0.1),
        "cm" => Some(0.01),
        "mm" => Some(0.001),
        "um" | "µm" | "μm" => Some(1e-6),
        "in" | "inch" => Some(0.0254),
        "ft" => Some(0.3048),
        _ => None,
    }
}

/// What goes by in a second at a unit such as `mm/s`.
fn per_second(unit: &str) -> Option<&str> {
    let mut endings = ["/s", "_s", " s-1", " s^-1", "_per_s"].into_iter().rev();
    endings.find_map(|ending| unit.strip_suffix(ending))
}

/// Whether `unit` is one of length, speed or spin.
pub(super) fn is_known(unit: &str) -> bool {
    let amount = per_second(unit);
    metres_in(amount.unwrap_or(unit)).is_some()
        || amount.is_some_and(|amount| ["rad", "deg", "°", "1"].contains(&amount))
        || ["rpm", "km/h"].contains(&unit)
}

/// The units, if `cells` are a row of them such as `mm,mm,mm` or `[m] [m] [m]`. A dash is none.
pub(super) fn units_row(cells: &[impl AsRef<str>]) -> Option<Vec<&str>> {
    let bare = |cell| str::trim_matches(cell, ['[', ']', '(', ')', '-']);
    let units: Vec<&str> = cells.iter().map(|cell| bare(cell.as_ref())).collect();
    let has_length = units.iter().any(|unit| metres_in(unit).is_some());
    let is_blank = units.iter().all(|unit| unit.is_empty());
    ((has_length || is_blank) && units.iter().all(|unit| number(unit).is_none())).then_some(units)
}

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
            return Err(Error::input(
                what,
                format!("use one unit of length: {other}"),
            ));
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
    let (name, what) = (
        name.to_lowercase(),
        format!("the file's units are {}", quoted(name)),
    );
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
