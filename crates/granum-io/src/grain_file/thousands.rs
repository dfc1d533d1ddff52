//! Telling a decimal mark from a thousands mark, which `1,250` alone does not.

use granum_model::Result;

use crate::message::quoted;
use crate::number::number;
use crate::text::Lines;

/// What a table's cells have shown of its marks. The arrays are for the point and the comma.
#[derive(Default)]
pub(super) struct NumberMarks {
    /// Whether a number that is read has shown the decimal mark, which all such must share.
    pub is_settled: bool,
    /// Whether some other number has it as its decimal mark.
    is_decimal: [bool; 2],
    /// The first number that is read and in which it could mark thousands, and its line.
    doubtful: [Option<(String, u64)>; 2],
    has_whole_numbers: bool,
}

impl NumberMarks {
    /// Takes note of the cells of a `line`, each with whether it is read as a number.
    pub fn note<'a>(&mut self, cells: impl Iterator<Item = (&'a str, bool)>, line: u64) {
        if self.is_settled {
            return;
        }
        for (cell, is_read) in cells.filter(|(cell, _)| number(cell).is_some()) {
            let Some((whole, rest)) = cell.split_once(['.', ',']) else {
                self.has_whole_numbers |= is_read;
                continue;
            };
            let mark = usize::from(cell.contains(','));
            let whole = whole.trim_start_matches(['-', '+', '−']);
            let could_group = (1..=3).contains(&whole.len())
                && !whole.starts_with('0')
                && rest.len() == 3
                && rest.bytes().all(|digit| digit.is_ascii_digit());
            if !could_group {
                self.is_decimal[mark] = true;
                self.is_settled |= is_read;
            } else if is_read {
                self.doubtful[mark].get_or_insert_with(|| (cell.into(), line));
            }
        }
    }

    /// Refuses a table, with this `separator`, in which a mark more likely groups thousands.
    pub fn check(&self, lines: &Lines, separator: u8) -> Result<()> {
        // Semicolons go with decimal commas, and commas with decimal points.
        let is_unusual = [
            separator == b';' && self.has_whole_numbers,
            separator == b',' || self.has_whole_numbers,
        ];
        for mark in (0..2).filter(|_| !self.is_settled) {
            if let Some((cell, line)) = &self.doubtful[mark]
                && !self.is_decimal[mark]
                && (self.is_decimal[1 - mark] || is_unusual[mark])
            {
                let cell = quoted(cell);
                let message = format!("{cell} may have a thousands mark or a decimal one");
                let help = "save numbers without thousands marks; if it is a decimal one, add a 0 \
                            to the end of this number";
                return Err(lines.refuse(*line, message, help));
            }
        }
        Ok(())
    }
}
