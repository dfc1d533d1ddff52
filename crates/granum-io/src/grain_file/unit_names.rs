//! Recognising units in a header.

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
pub(super) fn metres_in(unit: &str) -> Option<f64> {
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
pub(super) fn per_second(unit: &str) -> Option<&str> {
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
