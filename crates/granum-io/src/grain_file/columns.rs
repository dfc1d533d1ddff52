//! How a row of cells becomes a sphere.

use std::f64::consts::PI;

use glam::{DQuat, DVec3};
use granum_model::{Error, Result};

use super::quantity::Quantity::{self, *};
use super::quantity::{NAMES, plain};
use super::unit_names::split_unit;
use crate::message::{listed, quoted};
use crate::number::{Numbers, number};
use crate::results::unguard;

const POSITION: [Quantity; 3] = [X, Y, Z];
const VELOCITY: [Quantity; 3] = [Vx, Vy, Vz];
const SPIN: [Quantity; 3] = [Wx, Wy, Wz];
const ORIENTATION: [Quantity; 4] = [Qx, Qy, Qz, Qw];

/// One sphere. What the file lacks is zero, or no rotation.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    /// Among all rows of the file, from 0.
    pub number: u32,
    /// In a VTK file, the number of the point.
    pub line: u64,
    pub position: DVec3,
    pub radius: f64,
    pub velocity: DVec3,
    pub spin: DVec3,
    pub orientation: DQuat,
    pub density: Option<f64>,
    pub has_locked_rotation: bool,
    pub is_fixed: bool,
    /// An index into [`GrainFile::labels`].
    pub label: u16,
    /// An index into [`GrainFile::clumps`].
    pub clump: u16,
}

/// The names of the columns of an array with `width` numbers for each grain, as ParaView has them.
pub(super) fn component_names(array: &str, width: usize) -> Vec<String> {
    match (plain(array).as_str(), width) {
        (_, 1) => vec![array.into()],
        // As OVITO orders it.
        ("orientation", 4) => ORIENTATION.map(|part| part.name().into()).into(),
        _ => {
            let column = |part| match split_unit(array) {
                (name, "") => format!("{name}:{part}"),
                (name, unit) => format!("{name}:{part} [{unit}]"),
            };
            (0..width).map(column).collect()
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
            let (count, width, cells) = (cells.len(), self.width, listed(cells));
            return Err(Error::input(
                format!("the row has {count} values for {width} columns: {cells}"),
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
