//! Telling a file that was cut within its last number from one that only lacks a last line end.

use granum_model::{Error, Result};

use crate::message::quoted;
use crate::text::{COPY_OR_END, Line};

/// So many rows that end alike were written by a program, in a fixed format.
const TELLING_ROWS: usize = 8;

/// How the rows so far end.
#[derive(Default)]
pub(super) struct Ending {
    rows: usize,
    /// The characters after the last decimal mark, while all rows agree.
    decimals: Option<usize>,
}

impl Ending {
    /// Refuses a last row whose last number is shorter than all above it. An error has no place yet.
    pub fn check(&mut self, row: &Line) -> Result<()> {
        let is_digit = |letter: char| letter.is_ascii_digit() || "eE+-".contains(letter);
        let text = row.text.trim_end();
        let before = text.trim_end_matches(is_digit);
        let decimals = before.ends_with('.').then(|| text.len() - before.len());
        if row.may_be_cut() && self.rows >= TELLING_ROWS && decimals < self.decimals {
            return Err(cut_within(row));
        }
        self.decimals = decimals.filter(|_| self.rows == 0 || decimals == self.decimals);
        self.rows += 1;
        Ok(())
    }
}

pub(super) fn cut_within(line: &Line) -> Error {
    let text = quoted(line.text.trim());
    let message = format!("the file ends within the line {text}, so it seems cut short");
    Error::input(message, COPY_OR_END)
}
