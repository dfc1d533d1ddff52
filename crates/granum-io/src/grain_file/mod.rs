//! Files of spheres: tables, and the data and dump files of LAMMPS and LIGGGHTS.
//!
//! A reader gives what the file says, in the file's units. The scene decides what that means.

mod cells;
mod columns;
mod data;
mod dump;
mod heading;
mod table;

use std::path::Path;

use glam::{DQuat, DVec3};
use granum_model::engine::MAX_GRAINS;
use granum_model::{Error, ErrorKind, Result};

use crate::message::quoted;
use crate::text::{self, Lines};
use columns::Columns;
pub(crate) use columns::Quantity;

const MAX_MIB: u64 = 16 << 10;
/// The format, and a table's header, show within this many lines that are not blank.
const HEAD_LINES: usize = 200;
/// The different types or material names in one file.
const MAX_LABELS: usize = 1024;
const AS_TEXT: &str = "give plain text with one grain a line: unpack a compressed file, and save a \
                       workbook as CSV";

/// What the scene says about how to read a file.
#[derive(Debug, Default)]
pub(crate) struct Options {
    /// Names for a table's columns, in place of its header.
    pub columns: Vec<String>,
    /// The frame of a dump, from 0; by default the last.
    pub frame: Option<u32>,
    /// Whether the scene gives a `scale`, without which lengths must be in metres.
    pub is_scaled: bool,
}

/// One sphere. What the file lacks is zero, or no rotation.
#[derive(Clone, Debug)]
pub(crate) struct Row {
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
    pub label: usize,
}

/// A type or a material name; empty in a file that has neither.
#[derive(Debug)]
pub(crate) struct Label {
    pub text: String,
    /// Where it first appears.
    pub line: u64,
}

#[derive(Debug, Default)]
pub(crate) struct GrainFile {
    pub rows: Vec<Row>,
    pub labels: Vec<Label>,
    pub warnings: Vec<String>,
    columns: Columns,
    /// What the file gives outside its rows, as a data file does velocities.
    elsewhere: &'static [Quantity],
}

/// Reads a grain file, whose format is told from its content.
pub(crate) fn read(path: &Path, options: &Options) -> Result<GrainFile> {
    let source = text::open(path, MAX_MIB, "cut out the frame that you need")?;
    let mut lines = Lines::new(path, source, AS_TEXT);
    let head = lines.peek(HEAD_LINES)?;
    if head.is_empty() {
        return Err(Error::input(
            format!("{} is empty", path.display()),
            "export it again; a table without grains still has its header",
        ));
    }
    let (is_dump, is_data) = (dump::recognise(&head), data::recognise(&head));
    let misplaced = |key: &'static str, format: &str| {
        let message = format!("{key} is given, but {} is not {format}", path.display());
        Err(Error::input(message, format!("remove {key}")).for_key(key))
    };
    if options.frame.is_some() && !is_dump {
        misplaced("frame", "a dump")
    } else if !options.columns.is_empty() && (is_dump || is_data) {
        misplaced("columns", "a table")
    } else if is_dump {
        dump::read(&mut lines, options)
    } else if is_data {
        data::read(&mut lines)
    } else {
        table::read(&mut lines, &head, options)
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

    /// Adds the sphere that `cells`, on line `line`, describe. An error has no place yet.
    fn push(&mut self, cells: &[impl AsRef<str>], line: u64) -> Result<()> {
        require_count(self.rows.len() as u64 + 1)?;
        let (mut row, text) = self.columns.row(cells, line)?;
        row.label = match self.labels.iter().position(|label| label.text == text) {
            Some(index) => index,
            None if self.labels.len() < MAX_LABELS => {
                let text = text.to_owned();
                self.labels.push(Label { text, line });
                self.labels.len() - 1
            }
            None => {
                let text = quoted(text);
                return Err(Error::new(
                    ErrorKind::TooLarge,
                    format!("{text} is past the limit of {MAX_LABELS} types or materials"),
                    "check that this column holds types or materials",
                ));
            }
        };
        self.rows.push(row);
        Ok(())
    }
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
