//! The points of a VTK file, with the arrays on them: legacy `.vtk`, `.vtp`, `.vtu` and `.vti`.

mod array;
mod encoding;
mod legacy;
mod scalar;
mod xml;

use std::fmt::Write;
use std::io::Read;
use std::path::Path;

use granum_base::Ranks;
use granum_model::{Error, ErrorKind, Result};

use super::columns::{Columns, component_names};
use super::content::{GrainFile, Options};
use super::quantity::Quantity;
use super::unit_names::split_unit;
use super::units::check_units;
use crate::frames::FormatError;
use crate::message::quoted;
use crate::text::{self, begins_with, find, plainly_spaced};
use array::{Array, Piece, is_wanted};

/// The file is held in memory as a whole.
const MAX_MIB: u64 = 4 << 10;
const AGAIN: &str = "copy the file again if it was cut short, or else save it again from ParaView";
/// What granum's own frames hold besides the state.
const RESULTS: [&str; 1] = ["contact_force"];

/// Whether a file that begins with `start` is VTK.
pub(super) fn recognise(start: &[u8]) -> bool {
    begins_with(&plainly_spaced(start), "# vtk DataFile")
        || begins_with(start, "<") && find(start, "<VTKFile").is_some()
}

pub(super) fn read(path: &Path, source: impl Read, options: &Options) -> Result<GrainFile> {
    let bytes = text::take(path, source, (MAX_MIB << 20) + 1)?;
    if bytes.len() as u64 > MAX_MIB << 20 {
        let message = format!("{} has more than {MAX_MIB} MiB", path.display());
        let help = "save it as a table";
        return Err(Error::new(ErrorKind::TooLarge, message, help));
    }
    let pieces = match begins_with(&bytes, "<") {
        true => xml::read(&bytes),
        false => legacy::read(bytes.trim_ascii_start()),
    };
    drop(bytes);
    let place = path.display().to_string();
    let refuse =
        |flaw| Error::input(format!("the file is not whole VTK points: {flaw}"), AGAIN).at(&place);
    let mut pieces = pieces.map_err(refuse)?;
    let mut unknown = Vec::new();
    for piece in &mut pieces {
        require_spheres(piece).map_err(|error| error.at(&place))?;
        unknown = take_unwanted(piece);
    }
    let first = (pieces.first()).ok_or_else(|| refuse("it has no points".into()))?;
    let names = names_of(first);
    let units = Vec::from_iter(names.iter().map(|name| split_unit(name).1));
    check_units(&Quantity::of_header(&names), &units, options.scale)
        .map_err(|error| error.at(&place))?;

    let mut file = GrainFile::new(Columns::new(&names).map_err(|error| error.at(&place))?);
    file.lines.are_points = true;
    file.warn_of_unknown(&place, &unknown, "rename an array if it is meant");
    for piece in &pieces {
        check(piece, &names).map_err(refuse)?;
        push_rows(piece, &mut file, &options.ranks, path)?;
    }
    Ok(file)
}

/// Removes the arrays that are of no use, and returns the names of those that are unknown.
fn take_unwanted(piece: &mut Piece) -> Vec<String> {
    let unwanted = piece.extract_if(1.., |array| !is_wanted(&array.name, array.width));
    let names = unwanted.map(|array| array.name);
    names
        .filter(|name| !RESULTS.contains(&name.as_str()))
        .collect()
}

fn names_of(piece: &Piece) -> Vec<String> {
    let is = |array: &Array, quantity| Quantity::named(&array.name) == Some(quantity);
    let has_types = piece.iter().any(|array| is(array, Quantity::Type));
    // A material that is only a number is a type.
    let names = |array: &Array| match is(array, Quantity::Material) && array.labels.is_empty() {
        true if has_types => vec![String::new()],
        true => vec!["type".into()],
        false => component_names(&array.name, array.width),
    };
    piece.iter().flat_map(names).collect()
}

fn check(piece: &Piece, names: &[String]) -> Result<(), FormatError> {
    let points = piece[0].values.len() / 3;
    if let Some(array) = (piece.iter()).find(|array| array.values.len() != points * array.width) {
        let (name, found) = (quoted(&array.name), array.values.len());
        return Err(format!("{name} has {found} numbers for {points} points"));
    }
    match names_of(piece) == names {
        true => Ok(()),
        false => Err("its pieces have different arrays".into()),
    }
}

/// Refuses a frame of granum's that has convex grains, or clumps, whose spheres share an id.
fn require_spheres(piece: &Piece) -> Result<()> {
    let named = |name| piece.iter().find(|array| array.name == name);
    let ids = named("spin")
        .and(named("id"))
        .map_or(&[][..], |ids| &ids.values);
    let help = "load the run's final.csv, or start from its checkpoint with --from";
    if !ids.is_empty() && named("shape").and(named("rotation")).is_some() {
        let message = "the frame is of a run with convex grains, and does not name their shapes";
        return Err(Error::input(message, help));
    }
    match ids.array_windows().find(|[id, next]| id == next) {
        None => Ok(()),
        Some([id, _]) => Err(Error::input(
            format!("grain {id} is a clump, of which a frame has only the loose spheres"),
            help,
        )),
    }
}

fn push_rows(piece: &Piece, file: &mut GrainFile, ranks: &Ranks, path: &Path) -> Result<()> {
    let mut cells = vec![String::new(); piece.iter().map(|array| array.width).sum()];
    for point in 0..piece[0].values.len() / 3 {
        let values = piece.iter().flat_map(|array| {
            let own = &array.values[point * array.width..][..array.width];
            own.iter().map(move |&value| (array, value))
        });
        for (cell, (array, value)) in cells.iter_mut().zip(values) {
            cell.clear();
            let written = match array.labels.get(value as usize) {
                Some(label) => cell.write_str(label.trim()),
                None if array.is_single => write!(cell, "{}", value as f32),
                None => write!(cell, "{value}"),
            };
            written.ok();
        }
        let number = file.lines.len() as u64;
        let pushed = file.push(&cells, number, ranks);
        pushed.map_err(|error| error.at(file.lines.place(path, number)))?;
    }
    Ok(())
}
