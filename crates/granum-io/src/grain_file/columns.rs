//! What a column's name means, and how a row of cells becomes a sphere.

use std::f64::consts::PI;

use glam::{DQuat, DVec3};
use granum_model::{Error, Result};

use super::Row;
use super::units::split_unit;
use crate::message::{listed, quoted};
use crate::number::{Numbers, number};
use crate::results::unguard;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub(crate) enum Quantity {
    X, Y, Z, Radius, Diameter,
    Vx, Vy, Vz, Wx, Wy, Wz, Qw, Qx, Qy, Qz,
    Density, Mass, Material, Type, Clump, Id, LockedRotation, Fixed,
}

use Quantity::*;

/// The names of each quantity, in lower case and without spaces or punctuation.
#[rustfmt::skip]
const NAMES: [(Quantity, &[&str]); 23] = [
    (X, &["x", "posx", "positionx", "points0", "pos0", "positions0", "px"]),
    (Y, &["y", "posy", "positiony", "points1", "pos1", "positions1", "py"]),
    (Z, &["z", "posz", "positionz", "points2", "pos2", "positions2", "pz"]),
    (Radius, &["radius", "r", "rad", "radii"]),
    (Diameter, &["diameter", "d", "diam", "dia", "diameters"]),
    (Vx, &["vx", "velx", "velocityx", "velocity0", "velocities0", "velo0", "vel0", "v0"]),
    (Vy, &["vy", "vely", "velocityy", "velocity1", "velocities1", "velo1", "vel1", "v1"]),
    (Vz, &["vz", "velz", "velocityz", "velocity2", "velocities2", "velo2", "vel2", "v2"]),
    (Wx, &["wx", "omegax", "omega0", "spin0", "angularvelocityx", "angularvelocity0"]),
    (Wy, &["wy", "omegay", "omega1", "spin1", "angularvelocityy", "angularvelocity1"]),
    (Wz, &["wz", "omegaz", "omega2", "spin2", "angularvelocityz", "angularvelocity2"]),
    (Qw, &["qw", "quatw"]),
    (Qx, &["qx", "quati"]),
    (Qy, &["qy", "quatj"]),
    (Qz, &["qz", "quatk"]),
    (Density, &["density"]),
    (Mass, &["mass"]),
    (Material, &["material"]),
    (Type, &["type"]),
    (Clump, &["clump"]),
    (Id, &["id"]),
    (LockedRotation, &["lockedrotation"]),
    (Fixed, &["fixed"]),
];
const POSITION: [Quantity; 3] = [X, Y, Z];
const VELOCITY: [Quantity; 3] = [Vx, Vy, Vz];
const SPIN: [Quantity; 3] = [Wx, Wy, Wz];
const ORIENTATION: [Quantity; 4] = [Qx, Qy, Qz, Qw];

impl Quantity {
    /// The quantity that a header cell names, with or without a unit in brackets.
    pub(super) fn named(cell: &str) -> Option<Self> {
        let name = plain(cell);
        let entry = NAMES.iter().find(|(_, names)| names.contains(&&*name));
        entry.map(|&(quantity, _)| quantity)
    }

    /// That of each of a header's `cells`. Beside `x`, `p_x` is a momentum and not Lethe's position.
    pub(super) fn of_header(cells: &[impl AsRef<str>]) -> Vec<Option<Self>> {
        let is_momentum = |cell: &str| ["px", "py", "pz"].contains(&plain(cell).as_str());
        let cells = || cells.iter().map(AsRef::as_ref);
        let has_x = cells().any(|cell| Self::named(cell) == Some(X) && !is_momentum(cell));
        let named = |cell| Self::named(cell).filter(|_| !(has_x && is_momentum(cell)));
        cells().map(named).collect()
    }

    /// Whether its cells are numbers that granum uses.
    pub(super) fn is_measure(self) -> bool {
        (self as usize) < Material as usize
    }

    pub(super) fn name(self) -> &'static str {
        NAMES[self as usize].1[0]
    }
}

/// A header cell's name in lower case, without its unit, spaces or punctuation.
fn plain(cell: &str) -> String {
    let letters = split_unit(cell).0.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

/// The names of the columns of an array with `width` numbers for each grain, as ParaView has them.
pub(super) fn component_names(array: &str, width: usize) -> Vec<String> {
    match (plain(array).as_str(), width) {
        (_, 1) => vec![array.into()],
        // As OVITO orders it.
        ("orientation", 4) => ORIENTATION.map(|part| part.name().into()).into(),
        _ => {
            let (name, unit) = split_unit(array);
            let unit = if unit.is_empty() {
                String::new()
            } else {
                format!(" [{unit}]")
            };
            (0..width)
                .map(|part| format!("{name}:{part}{unit}"))
                .collect()
        }
    }
}

/// Whether these cells name the three coordinates.
pub(super) fn is_header(cells: &[impl AsRef<str>]) -> bool {
    let names = |axis| (cells.iter()).any(|cell| Quantity::named(cell.as_ref()) == Some(axis));
    POSITION.into_iter().all(names)
}

/// Which cell of a row holds each quantity.
#[derive(Debug, Default)]
pub(super) struct Columns {
    cell_of: [Option<usize>; NAMES.len()],
    width: usize,
    numbers: Numbers,
}

impl Columns {
    /// Unknown names are passed over. An error has no place yet.
    pub fn new(names: &[impl AsRef<str>]) -> Result<Self> {
        let mut columns = Self {
            width: names.len(),
            ..Self::default()
        };
        let refuse = |what: String, help| {
            let message = format!("the columns {} have {what}", listed(names));
            Err(Error::input(message, help))
        };
        for (index, quantity) in Quantity::of_header(names).into_iter().enumerate() {
            if let Some(quantity) = quantity
                && columns.cell_of[quantity as usize].replace(index).is_some()
            {
                let what = format!("{} twice", quantity.name());
                return refuse(what, "rename or remove one of the two");
            }
        }
        for group in [&POSITION[..], &VELOCITY, &SPIN, &ORIENTATION] {
            if (group == POSITION || group.iter().any(|&part| columns.has(part)))
                && let Some(absent) = group.iter().find(|&&part| !columns.has(part))
            {
                let help = "give all of x, y and z, and all or none of another vector's parts";
                return refuse(format!("no {}", absent.name()), help);
            }
        }
        Ok(columns)
    }

    pub fn has(&self, quantity: Quantity) -> bool {
        self.cell_of[quantity as usize].is_some()
    }

    /// The sphere in `cells`, without its labels, and their texts: its material or type, and its clump.
    pub fn row<'a>(
        &mut self,
        cells: &'a [impl AsRef<str>],
        line: u64,
    ) -> Result<(Row, [&'a str; 2])> {
        let is_filled = |cell: &_| !AsRef::<str>::as_ref(cell).is_empty();
        if cells.len() < self.width || cells[self.width..].iter().any(is_filled) {
            return Err(Error::input(
                format!(
                    "the row has {} values for {} columns: {}",
                    cells.len(),
                    self.width,
                    listed(cells)
                ),
                "give one value a column, with one separator throughout; decimal commas need \
                 another separator, and a note needs # before it",
            ));
        }
        let cell = |quantity: Quantity| self.cell_of[quantity as usize].map(|i| cells[i].as_ref());
        let mut values = [0.0; Material as usize];
        values[Qw as usize] = 1.0;
        for (value, &(quantity, _)) in values.iter_mut().zip(&NAMES) {
            if let Some(text) = cell(quantity) {
                *value = self.numbers.read(quantity.name(), text)?;
                if matches!(quantity, Radius | Diameter) && *value <= 0.0 {
                    let name = quantity.name();
                    return Err(Error::input(
                        format!("{name} is {text}, but it must be positive"),
                        "correct the value, or remove the row",
                    ));
                }
            }
        }
        let value = |quantity: Quantity| values[quantity as usize];
        let given = |quantity| self.has(quantity).then(|| value(quantity));
        let radius = given(Radius).unwrap_or(value(Diameter) / 2.0);
        if let Some(diameter) = given(Diameter).filter(|d| (d / radius - 2.0).abs() > 1e-3) {
            return Err(Error::input(
                format!("radius is {radius:?}, but diameter is {diameter:?}"),
                "remove or rename the column that is not the grain's size",
            ));
        }
        let by_mass = given(Mass).filter(|_| radius > 0.0);
        let row = Row {
            number: 0,
            line,
            position: DVec3::from_array(POSITION.map(value)),
            radius,
            velocity: DVec3::from_array(VELOCITY.map(value)),
            spin: DVec3::from_array(SPIN.map(value)),
            orientation: DQuat::from_array(ORIENTATION.map(value)),
            density: given(Density).or(by_mass.map(|m| m / (4.0 / 3.0 * PI * radius.powi(3)))),
            has_locked_rotation: flag("locked_rotation", cell(LockedRotation))?,
            is_fixed: flag("fixed", cell(Fixed))?,
            label: 0,
            clump: 0,
        };
        let labels = [cell(Material).or(cell(Type)), cell(Clump)];
        Ok((row, labels.map(|text| text.map_or("", unguard))))
    }
}

/// Whether a cell says yes. An empty or absent one does not.
fn flag(name: &str, cell: Option<&str>) -> Result<bool> {
    let cell = cell.unwrap_or_default();
    match (number(cell), cell.to_lowercase().as_str()) {
        (Some(1.0), _) | (_, "true" | "yes") => Ok(true),
        (Some(0.0), _) | (_, "false" | "no" | "") => Ok(false),
        _ => Err(Error::input(
            format!("{name} is {}, but it must be 0 or 1", quoted(cell)),
            "correct the value, or rename the column if it means something else",
        )),
    }
}
