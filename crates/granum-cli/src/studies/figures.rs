//! Numbers and tables for people to read.

use crate::console::brief;

/// Relative differences below this are the rounding of sums.
pub(super) const ROUNDING: f64 = 1e-9;

/// With at most this many significant digits, or a dash if it is no number.
pub(super) fn significant(number: f64, digits: usize) -> String {
    match format!("{number:.*e}", digits - 1).parse::<f64>() {
        Ok(rounded) if rounded.is_finite() => brief(rounded + 0.0),
        _ => "-".into(),
    }
}

/// A value with its error, which has two digits and decides where the value's digits end.
pub(super) fn with_error(value: f64, error: f64) -> String {
    if !value.is_finite() || !error.is_finite() {
        return significant(value, 4);
    }
    let error = if error < ROUNDING * value.abs() {
        0.0
    } else {
        error
    };
    let digits = 2.0 + value.abs().log10().floor() - error.log10().floor();
    let value = significant(value, (digits as usize).clamp(1, 6));
    format!("{value} ± {}", significant(error, 2))
}

/// The rows as lines, with their cells under each other.
pub(super) fn aligned<const N: usize>(header: [&str; N], rows: Vec<[String; N]>) -> String {
    let rows = Vec::from_iter([header.map(String::from)].into_iter().chain(rows));
    let widths: [usize; N] = std::array::from_fn(|column| {
        let lengths = rows.iter().map(|row| row[column].chars().count());
        lengths.max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells = (row.iter().zip(widths)).map(|(cell, width)| format!("{cell:width$}  "));
        String::from_iter(cells).trim_end().to_owned()
    };
    Vec::from_iter(rows.iter().map(line)).join("\n")
}
