//! Files of spheres: tables, the data and dump files of LAMMPS and LIGGGHTS, XYZ, and VTK.
//!
//! A reader gives what the file says, in the file's units. The scene decides what that means.

mod cells;
mod columns;
mod comments;
mod data;
mod dump;
mod ending;
mod heading;
mod share;
mod table;
mod thousands;
mod units;
mod vtk;
mod xyz;

use std::io::{Chain, Cursor, Read};
use std::path::Path;

use glam::{DQuat, DVec3};
use granum_base::Ranks;
use granum_model::{Error, ErrorKind, MAX_GRAINS, Result};

use crate::memory::{HOST_BYTES_PER_GRAIN, require_memory};
use crate::message::{listed, quoted};
use crate::text::{self, Lines};
use columns::Columns;
pub(crate) use columns::Quantity;
pub(crate) use share::RowLines;

const MAX_MIB: u64 = 16 << 10;
/// The format, and a table's header, show within this many lines that are not blank.
const HEAD_LINES: usize = 200;
/// That of a VTK file shows within this many bytes.
const HEAD_BYTES: u64 = 1024;
/// The memory is checked each time that a rank has kept this many more rows.
const ROWS_PER_CHECK: usize = 1 << 16;
/// The different types, material names or clump names in one file.
const MAX_LABELS: usize = 1024;
const AS_TEXT: &str = "give plain text with one grain a line: unpack any archive but gzip, and \
                       save a workbook as CSV";

/// What the scene says about how to read a file.
#[derive(Debug, Default)]
pub(crate) struct Options {
    /// Names for a table's columns, in place of its header.
    pub columns: Vec<String>,
    /// The frame of a dump or an XYZ file, from 0; by default the last.
    pub frame: Option<u32>,
    /// The metres in a unit of the file, if the scene says.
    pub scale: Option<f64>,
    /// What a cell of text may stand for: the scene's materials and clumps, and the keys of `types`.
    pub names: Vec<String>,
    /// Those that share the rows.
    pub ranks: Ranks,
}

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

/// A type, or the name of a material or a clump; empty where the file has none.
#[derive(Debug)]
pub(crate) struct Label {
    pub text: String,
    /// Where it first appears.
    pub line: u64,
}

#[derive(Debug, Default)]
pub(crate) struct GrainFile {
    /// This rank's share, in order.
    pub rows: Vec<Row>,
    /// Of all rows.
    pub lines: RowLines,
    pub labels: Vec<Label>,
    pub clumps: Vec<Label>,
    pub warnings: Vec<String>,
    /// The name of the file's units, if its unit of time is not the second.
    pub other_time: Option<String>,
    columns: Columns,
    /// What the file gives outside its rows, as a data file does velocities.
    elsewhere: &'static [Quantity],
}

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
    let (file, reached) = match vtk::recognise(source.get_ref().0.get_ref()) {
        true => {
            let file = check_keys(path, options, Format::Vtk);
            (file.and_then(|()| vtk::read(path, source, options)), 0)
        }
        false => {
            let mut lines = Lines::new(path, source, AS_TEXT);
            (read_lines(&mut lines, path, options), lines.reached())
        }
    };
    let file = ranks.agree_on_least(file, |_| reached)?;
    let [fewest, most] = [usize::min, usize::max].map(|pick| ranks.fold(file.lines.len(), pick));
    if fewest != most {
        return Err(Error::input(
            format!(
                "{} has {fewest} grains on one rank and {most} on another",
                path.display()
            ),
            "give every machine the same file",
        ));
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

fn read_lines(lines: &mut Lines, path: &Path, options: &Options) -> Result<GrainFile> {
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
        _ => table::read(lines, &head, options),
    }
}

impl GrainFile {
    fn new(columns: Columns) -> Self {
        Self {
            columns,
            ..Self::default()
        }
    }

    pub fn has(&self, quantity: Quantity) -> bool {
        self.columns.has(quantity) || self.elsewhere.contains(&quantity)
    }

    pub fn has_sizes(&self) -> bool {
        self.has(Quantity::Radius) || self.has(Quantity::Diameter)
    }

    /// Adds the sphere that `cells`, on line `line`, describe. An error has no place yet.
    fn push(&mut self, cells: &[impl AsRef<str>], line: u64, ranks: &Ranks) -> Result<()> {
        self.push_if(
            self.lines.len() % ranks.count() == ranks.rank(),
            cells,
            line,
        )
    }

    /// A row that is not kept is still checked and counted.
    fn push_if(&mut self, is_kept: bool, cells: &[impl AsRef<str>], line: u64) -> Result<()> {
        require_count(self.lines.len() as u64 + 1)?;
        let (mut row, [material, clump]) = self.columns.row(cells, line)?;
        row.label = label(&mut self.labels, material, line, "types or materials")?;
        row.clump = label(&mut self.clumps, clump, line, "clumps")?;
        row.number = self.lines.len() as u32;
        self.lines.push(line);
        self.rows.extend(is_kept.then_some(row));
        let kept = self.rows.len();
        match is_kept && kept.is_multiple_of(ROWS_PER_CHECK) {
            true => require_memory(kept, kept as u64 * HOST_BYTES_PER_GRAIN),
            false => Ok(()),
        }
    }

    /// Warns that the `unknown` columns or arrays, which the file names at `place`, are not used.
    fn warn_of_unknown(&mut self, place: &str, unknown: &[impl AsRef<str>], way_out: &str) {
        if !unknown.is_empty() {
            let what = format!("unknown columns are not used ({})", listed(unknown));
            self.warnings.push(format!("{place}: {what}; {way_out}"));
        }
    }

    /// Takes this, the last of a file's `frames`, unless the scene asks for a later one. Its
    /// `label`, such as its timestep, stands at `place`.
    fn into_last_of(
        mut self,
        frames: u64,
        (place, label): (&str, &str),
        options: &Options,
    ) -> Result<Self> {
        let last = frames - 1;
        if let Some(wanted) = options.frame {
            let message = format!("frame is {wanted}, but the file has {frames} frames");
            let help = format!("give a frame from 0 to {last}");
            return Err(Error::input(message, help).for_key("frame"));
        }
        if frames > 1 {
            self.warnings.push(format!(
                "{place}: the last of {frames} frames is used{label}; frame = {last} says so, and \
                 frame = 0 takes the first"
            ));
        }
        Ok(self)
    }
}

/// The error for a file that ends within frame number `frame`.
fn frame_cut_short(lines: &Lines, frame: u64) -> Error {
    let help = match frame.checked_sub(1) {
        Some(whole) => format!("take the last whole one, with frame = {whole}"),
        None => text::COPY_OR_END.into(),
    };
    let message = format!("the file ends in the middle of frame {frame}");
    lines.refuse(lines.last_number(), message, &help)
}

/// The index of `text` among `labels`, to which it is added if it is new.
fn label(labels: &mut Vec<Label>, text: &str, line: u64, what: &str) -> Result<u16> {
    if let Some(index) = labels.iter().position(|label| label.text == text) {
        return Ok(index as u16);
    }
    if labels.len() == MAX_LABELS {
        return Err(Error::new(
            ErrorKind::TooLarge,
            format!("{} is past the limit of {MAX_LABELS} {what}", quoted(text)),
            format!("check that this column holds {what}"),
        ));
    }
    let text = text.to_owned();
    labels.push(Label { text, line });
    Ok(labels.len() as u16 - 1)
}

/// Reads the number of atoms that a header promises. Nothing is allocated on its word.
fn atom_count(text: &str) -> Result<usize> {
    let count = text.trim().parse().map_err(|_| {
        Error::input(
            format!("the number of atoms is {}", quoted(text.trim())),
            "give a whole number",
        )
    })?;
    require_count(count)?;
    Ok(count as usize)
}

fn require_count(count: u64) -> Result<()> {
    if count <= MAX_GRAINS as u64 {
        return Ok(());
    }
    let message = format!("the file has {count} grains, but a scene holds {MAX_GRAINS} at most");
    Err(Error::new(ErrorKind::TooLarge, message, "use fewer grains"))
}
