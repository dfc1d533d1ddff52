//! Text and numbers as the cells of a CSV file.

use std::io::{self, Write};

/// A user's text as a CSV cell that stays text.
pub fn text_cell(text: &str) -> String {
    let guard = if needs_guard(text) { "'" } else { "" };
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-.".contains(letter);
    match guard.is_empty() && text.chars().all(is_plain) {
        true => text.to_owned(),
        false => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
    }
}

/// Whether a spreadsheet might run `text` as a formula. An apostrophe counts too, so that
/// guarding can be undone.
fn needs_guard(text: &str) -> bool {
    text.starts_with(|first: char| first.is_whitespace() || "=+-@'".contains(first))
}

/// A trimmed cell without the apostrophe that may have been put before it to keep it text.
pub fn unguard(cell: &str) -> &str {
    let inner = cell.strip_prefix('\'');
    (inner.filter(|inner| inner.is_empty() || needs_guard(inner))).map_or(cell, str::trim_start)
}

/// Writes each number after a comma.
pub(super) fn write_numbers(out: &mut impl Write, numbers: &[f64]) -> io::Result<()> {
    numbers.iter().try_for_each(|n| write!(out, ",{n:?}"))
}
