//! Telling a table's comments from cells that have a comment's mark in them.

use granum_model::{Error, Result};

use super::cells::{ends_in_quotes, split};
use super::quantity::Quantity;
use crate::message::quoted;
use crate::number::number;

/// What spreadsheets put in a failed cell, which must not pass for a comment.
const SHEET_ERRORS: [&str; 9] = [
    "#N/A", "#DIV/", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#NV",
];
/// A line is searched for a note at no more than this many marks.
const MOST_MARKS: usize = 16;

/// The text after the mark, if `line` begins as a comment does.
pub(super) fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let is_failed_cell = SHEET_ERRORS.iter().any(|error| line.starts_with(error));
    let mut marks = ["#", "%", "//", "```"].into_iter();
    marks.find_map(|mark| line.strip_prefix(mark).filter(|_| !is_failed_cell))
}

/// Where a note at the end of `line` could begin: at a `#` after a space, outside quotes.
fn note_starts(line: &str, separator: u8) -> impl Iterator<Item = usize> {
    let marks = line.match_indices('#').take(MOST_MARKS);
    marks.map(|(index, _)| index).filter(move |&index| {
        let (before, note) = line.split_at(index);
        before.ends_with(char::is_whitespace)
            && comment(note).is_some()
            && !ends_in_quotes(before, separator)
    })
}

/// `line` up to the first place at which a note could begin. For lines of unknown columns.
pub(super) fn before_note(line: &str, separator: u8) -> &str {
    &line[..note_starts(line, separator).next().unwrap_or(line.len())]
}

/// What is known of a table's rows.
pub(super) struct Rows<'a> {
    pub separator: u8,
    pub quantities: &'a [Option<Quantity>],
    /// See `Options::names`.
    pub names: &'a [String],
}

impl Rows<'_> {
    fn is_name(&self, cell: &str) -> bool {
        let cell = cell.trim().to_lowercase();
        (self.names.iter()).any(|name| name.trim().to_lowercase() == cell)
    }

    /// Whether `line` would be a row if its mark belonged to its first cell.
    pub fn fits(&self, line: &str) -> bool {
        let cells = split(self.without_note(line), self.separator);
        let reads = |(cell, quantity): (&_, &Option<Quantity>)| {
            !quantity.is_some_and(Quantity::is_measure) || number(AsRef::as_ref(cell)).is_some()
        };
        cells.len() >= self.quantities.len() && cells.iter().zip(self.quantities).all(reads)
    }

    /// Whether `line` is a comment. An error, for one that could as well be a row, has no place yet.
    pub fn is_comment(&self, line: &str) -> Result<bool> {
        if comment(line).is_none() {
            return Ok(false);
        } else if !self.fits(line) {
            return Ok(true);
        }
        let cell = &split(line, self.separator)[0];
        let rest = comment(cell).unwrap_or_default();
        if self.is_name(cell) {
            return Ok(false);
        }
        let is_set_apart = rest.is_empty() || rest.starts_with(char::is_whitespace);
        if is_set_apart || self.is_name(rest) || number(rest).is_some() {
            return Ok(true);
        }
        Err(could_be_a_row(cell))
    }

    /// `line` without a note after its last cell.
    pub fn without_note<'l>(&self, line: &'l str) -> &'l str {
        let starts = Vec::from_iter(note_starts(line, self.separator).chain([line.len()]));
        let (width, last) = (self.quantities.len(), self.quantities.last());
        let ends_in_name = matches!(
            last,
            Some(Some(Quantity::Material | Quantity::Type | Quantity::Clump))
        );
        let is_note = |&&[start, next]: &&[usize; 2]| {
            let cells = split(&line[..start], self.separator);
            if cells.len() != width || !ends_in_name {
                return cells.len() >= width;
            }
            let longer = split(&line[..next], self.separator);
            let is_set_apart = line[start + 1..].starts_with(char::is_whitespace);
            // Between spaces, or after a number, no cell goes on.
            let has_ended = self.separator == b' ' || number(&cells[width - 1]).is_some();
            (is_set_apart || has_ended) && !self.is_name(&longer[width - 1..].join(" "))
        };
        let note = starts.array_windows().find(is_note);
        &line[..note.map_or(line.len(), |&[start, _]| start)]
    }
}

/// The error for a line whose first `cell` begins with a comment's mark.
pub(super) fn could_be_a_row(cell: &str) -> Error {
    let cell = quoted(cell);
    Error::input(
        format!("the line that begins with {cell} could be a row or a comment"),
        "put quotes around a cell that begins with #, or a space after the # of a comment",
    )
}
