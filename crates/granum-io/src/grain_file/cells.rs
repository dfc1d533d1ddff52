//! Splitting a line into cells.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, ReaderBuilder};

/// In the order tried. The comma comes late, since it may be a decimal mark; a space stands for
/// any run of white space.
pub(super) const SEPARATORS: [u8; 5] = *b";\t|, ";

/// The trimmed cells of `line`.
pub(super) fn split(line: &str, separator: u8) -> Vec<Cow<'_, str>> {
    if line.contains('"') && separator != b' ' {
        return split_quoted(line, separator);
    }
    if separator != b' ' {
        let cells = line.split(char::from(separator));
        return cells.map(|cell| cell.trim().into()).collect();
    }
    let mut cells: Vec<Cow<str>> = Vec::new();
    for word in line.split_whitespace().map(|word| word.trim_matches('"')) {
        // A unit belongs to the name before it, as in `x [mm]`.
        match cells.last_mut() {
            Some(name) if word.starts_with(['[', '(']) && !name.ends_with([']', ')']) => {
                name.to_mut().push_str(word);
            }
            _ => cells.push(word.into()),
        }
    }
    cells
}

fn split_quoted(line: &str, separator: u8) -> Vec<Cow<'static, str>> {
    let mut reader = ReaderBuilder::new().delimiter(separator).build();
    let (mut input, mut cells) = (line.as_bytes(), Vec::new());
    let (mut output, mut length) = (vec![0; line.len() + 1], 0);
    loop {
        if length == 0 {
            // A quote counts only at the very start of a cell.
            input = &input[input.iter().take_while(|&&byte| byte == b' ').count()..];
        }
        let (result, used, written) = reader.read_field(input, &mut output[length..]);
        (input, length) = (&input[used..], length + written);
        match result {
            ReadFieldResult::InputEmpty => {}
            ReadFieldResult::Field { .. } => {
                let cell = String::from_utf8_lossy(&output[..std::mem::take(&mut length)]);
                cells.push(cell.trim().to_owned().into());
            }
            ReadFieldResult::OutputFull | ReadFieldResult::End => return cells,
        }
    }
}

/// Whether `line` ends inside a quoted cell. A quote within a cell, as in `2" pipe`, opens none.
pub(super) fn ends_in_quotes(line: &str, separator: u8) -> bool {
    let (mut is_open, mut may_open) = (false, true);
    for byte in line.bytes() {
        if byte == b'"' && (is_open || may_open) {
            (is_open, may_open) = (!is_open, true);
        } else {
            may_open = byte == separator || (may_open && byte == b' ');
        }
    }
    is_open
}
