//! Files of spheres: tables, the data and dump files of LAMMPS and LIGGGHTS, XYZ, and VTK.
//!
//! A reader gives what the file says, in the file's units. The scene decides what that means.

mod cells;
mod columns;
mod comments;
mod content;
mod data;
mod dump;
mod ending;
mod heading;
mod quantity;
mod share;
mod stretch;
mod table;
mod thousands;
mod unit_names;
mod units;
mod vtk;
mod xyz;

use std::io::{Chain, Cursor, Read};
use std::path::Path;

use granum_model::{Error, Result};

use crate::text::{self, Lines};
pub(crate) use columns::Row;
pub(crate) use content::{GrainFile, Options};
pub(crate) use quantity::Quantity;
pub(crate) use share::RowLines;
use stretch::Stretch;

const MAX_MIB: u64 = 16 << 10;
/// The format, and a table's header, show within this many lines that are not blank.
const HEAD_LINES: usize = 200;
/// That of a VTK file shows within this many bytes.
const HEAD_BYTES: u64 = 1024;
const AS_TEXT: &str = "give plain text with one grain a line: unpack any archive but gzip, and \
                       save a workbook as CSV";

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Table,
    Dump,
    Data,
    Xyz,
    Vtk,
}

/// Collective: reads a grain file, whose format is told from its content.
pub(crate) fn read(path: &Path, options: &Options) -> Result<GrainFile> {
    let ranks = &options.ranks;
    let source = ranks.agree(open(path))?;
    let stretch = Stretch::of(path, ranks)?;
    let (file, reached) = match vtk::recognise(source.get_ref().0.get_ref()) {
        true => {
            let file = check_keys(path, options, Format::Vtk);
            (file.and_then(|()| vtk::read(path, source, options)), 0)
        }
        false => {
            let mut lines = Lines::new(path, source, AS_TEXT);
            let file = read_lines(&mut lines, path, options, stretch);
            (file, lines.reached())
        }
    };
    let mut file = ranks.agree_on_least(file, |_| reached)?;
    if !ranks.any(file.common_rows.is_none()) {
        let joined = file.join_stretches(ranks);
        joined.map_err(|error| error.at(path.display().to_string()))?;
    }
    let [fewest, most] = [usize::min, usize::max].map(|pick| ranks.fold(file.lines.len(), pick));
    if fewest != most {
        let path = path.display();
        let message = format!("{path} has {fewest} grains on one rank and {most} on another");
        return Err(Error::input(message, "give every machine the same file"));
    }
    Ok(file)
}

/// A file's first bytes, and the rest.
type Source = Chain<Cursor<Vec<u8>>, Box<dyn Read>>;

fn open(path: &Path) -> Result<Source> {
    let mut rest = text::open_unpacked(path, MAX_MIB, "cut out the frame that you need")?;
    Ok(Cursor::new(text::take(path, &mut rest, HEAD_BYTES)?).chain(rest))
}

/// Refuses a key that the format has no use for.
fn check_keys(path: &Path, options: &Options, format: Format) -> Result<()> {
    let (key, needed) = match format {
        Format::Table | Format::Data | Format::Vtk if options.frame.is_some() => {
            ("frame", "a dump or XYZ")
        }
        _ if format != Format::Table && !options.columns.is_empty() => ("columns", "a table"),
        _ => return Ok(()),
    };
    let message = format!("{key} is given, but {} is not {needed}", path.display());
    Err(Error::input(message, format!("remove {key}")).for_key(key))
}

fn read_lines(
    lines: &mut Lines,
    path: &Path,
    options: &Options,
    stretch: Option<Stretch>,
) -> Result<GrainFile> {
    let head = lines.peek(HEAD_LINES)?;
    if head.is_empty() {
        return Err(Error::input(
            format!("{} is empty", path.display()),
            "export it again; a table without grains still has its header",
        ));
    }
    let format = if dump::recognise(&head) {
        Format::Dump
    } else if data::recognise(&head) {
        Format::Data
    } else if options.columns.is_empty() && xyz::recognise(&head) {
        Format::Xyz
    } else {
        Format::Table
    };
    check_keys(path, options, format)?;
    match format {
        Format::Dump => dump::read(lines, options),
        Format::Data => data::read(lines, options),
        Format::Xyz => xyz::read(lines, options),
        _ => table::read(lines, &head, options, stretch),
    }
}
