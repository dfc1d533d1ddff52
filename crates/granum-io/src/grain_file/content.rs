//! What a reader of any format is given, and the rows that it collects.

use granum_base::Ranks;
use granum_model::{Error, ErrorKind, MAX_GRAINS, Result, most_spheres};

use super::columns::{Columns, Row};
use super::quantity::Quantity;
use super::share::RowLines;
use crate::memory::{HOST_BYTES_PER_GRAIN, require_memory};
use crate::message::{listed, quoted};
use crate::text::{self, Lines};

/// The memory is checked each time that a rank has kept this many more rows.
const ROWS_PER_CHECK: usize = 1 << 16;

/// The different types, material names or clump names in one file.
const MAX_LABELS: usize = 1024;
/// What errors call those two kinds of label.
const MATERIALS: &str = "types or materials";
const CLUMPS: &str = "clumps";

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
    pub(super) columns: Columns,
    /// The rows that every rank has read, if this one has then gone on with a stretch of its own.
    pub(super) common_rows: Option<usize>,
    /// What the file gives outside its rows, as a data file does velocities.
    pub(super) elsewhere: &'static [Quantity],
}

impl GrainFile {
    pub(super) fn new(columns: Columns) -> Self {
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
    pub(super) fn push(
        &mut self,
        cells: &[impl AsRef<str>],
        line: u64,
        ranks: &Ranks,
    ) -> Result<()> {
        let is_in_turn = self.lines.len() % ranks.count() == ranks.rank();
        self.push_if(is_in_turn || self.common_rows.is_some(), cells, line)
    }

    /// Collective: numbers the rows and the labels of all ranks' stretches as one reader would have.
    pub(super) fn join_stretches(&mut self, ranks: &Ranks) -> Result<()> {
        let common = self.common_rows.unwrap_or(0);
        let [before, later] = ranks.before_and_total(self.lines.len() - common);
        require_count((common + later) as u64, most_spheres(ranks))?;
        self.lines.join_from(common, before, ranks);
        let labels = join_labels(&mut self.labels, MATERIALS, ranks)?;
        let clumps = join_labels(&mut self.clumps, CLUMPS, ranks)?;
        for row in &mut self.rows {
            if row.number as usize >= common {
                row.number += before as u32;
            }
            (row.label, row.clump) = (
                labels[usize::from(row.label)],
                clumps[usize::from(row.clump)],
            );
        }
        Ok(())
    }

    /// A row that is not kept is still checked and counted.
    pub(super) fn push_if(
        &mut self,
        is_kept: bool,
        cells: &[impl AsRef<str>],
        line: u64,
    ) -> Result<()> {
        require_count(self.lines.len() as u64 + 1, MAX_GRAINS)?;
        let (mut row, [material, clump]) = self.columns.row(cells, line)?;
        row.label = label(&mut self.labels, material, line, MATERIALS)?;
        row.clump = label(&mut self.clumps, clump, line, CLUMPS)?;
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
    pub(super) fn warn_of_unknown(
        &mut self,
        place: &str,
        unknown: &[impl AsRef<str>],
        way_out: &str,
    ) {
        if !unknown.is_empty() {
            let what = format!("unknown columns are not used ({})", listed(unknown));
            self.warnings.push(format!("{place}: {what}; {way_out}"));
        }
    }

    /// Takes this, the last of a file's `frames`, unless the scene asks for a later one. Its
    /// `label`, such as its timestep, stands at `place`.
    pub(super) fn into_last_of(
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
pub(super) fn frame_cut_short(lines: &Lines, frame: u64) -> Error {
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

/// Collective: replaces `labels` by those of all ranks, and returns the new index of each old one.
fn join_labels(labels: &mut Vec<Label>, what: &str, ranks: &Ranks) -> Result<Vec<u16>> {
    let own = Vec::from_iter(labels.drain(..).map(|label| (label.text, label.line)));
    for (text, line) in ranks.gather(own.clone()) {
        label(labels, &text, line, what)?;
    }
    (own.iter()
        .map(|(text, line)| label(labels, text, *line, what)))
    .collect()
}

/// Reads the number of atoms that a header promises. Nothing is allocated on its word.
pub(super) fn atom_count(text: &str) -> Result<usize> {
    let count = text.trim().parse().map_err(|_| {
        Error::input(
            format!("the number of atoms is {}", quoted(text.trim())),
            "give a whole number",
        )
    })?;
    require_count(count, MAX_GRAINS)?;
    Ok(count as usize)
}

fn require_count(count: u64, most: usize) -> Result<()> {
    if count <= most as u64 {
        return Ok(());
    }
    let message = format!("the file has {count} grains, but a scene holds {most} at most");
    Err(Error::new(ErrorKind::TooLarge, message, "use fewer grains"))
}
