//! Finding a table's separator, its column names and its first row, below any title.

use granum_model::Result;

use super::cells::{SEPARATORS, split};
use super::columns::is_header;
use super::comments::{before_note, comment};
use super::quantity::Quantity;
use super::unit_names::{is_known, split_unit, units_row};
use crate::message::quoted;
use crate::number::number;
use crate::text::{Line, Lines};

const NAME_THEM: &str = "add a header such as x,y,z,radius, or name the columns beside \
                         `file`: columns = [\"id\", \"x\", \"y\", \"z\", \"radius\"]";

pub(super) struct Heading {
    pub separator: u8,
    pub names: Vec<String>,
    /// Those that the file states above its rows, which count under the scene's names too.
    pub units: Vec<String>,
    /// The line of the names, or of the first row if the file does not give them.
    pub line: u64,
    /// Rows start on this line, or after it.
    pub first_row: u64,
    /// Whether the names come from the number of columns alone.
    pub is_assumed: bool,
}

/// `head` is the start of the file, and `given` the scene's names for the columns, if any.
pub(super) fn find(lines: &Lines, head: &[Line], given: &[String]) -> Result<Heading> {
    let is_comment = |line: &Line| comment(&line.text).is_some();
    let is_row = |line: &Line, least| !is_comment(line) && most_numbers(line).0 >= least;
    let body = head
        .iter()
        .position(|line| is_row(line, 3) && !has_words_first(line));
    let above = &head[..body.unwrap_or(head.len())];
    let mut uncommented = above.iter().rev().filter(|line| !is_comment(line));
    if let Some((line, (separator, names))) =
        uncommented.find_map(|line| Some((line, header(&line.text)?)))
    {
        return Ok(Heading {
            separator,
            units: (names.iter().map(|name| split_unit(name).1.into())).collect(),
            names: if given.is_empty() {
                names
            } else {
                given.into()
            },
            line: line.number,
            first_row: line.number + 1,
            is_assumed: false,
        });
    }

    // Two numbers make a row here, so that a first row with a bad cell is not taken for a title.
    let Some(start) = head.iter().position(|line| is_row(line, 2)) else {
        let line = head.iter().find(|line| !is_comment(line));
        let line = line.unwrap_or(&head[0]);
        let text = quoted(&line.text);
        let message = format!("found no header with x, y and z, and no numbers, from {text} on");
        return Err(lines.refuse(line.number, message, NAME_THEM));
    };
    let (above, rows) = head.split_at(start);
    let separator = most_numbers(&rows[0]).1;
    let width = filled(&rows[0].text, separator).len();
    let mut heading = Heading {
        separator,
        names: given.into(),
        units: Vec::new(),
        line: rows[0].number,
        first_row: rows[0].number,
        is_assumed: false,
    };
    if !given.is_empty() {
        // Lines that begin with a mark may be rows too, which `Rows::is_comment` decides.
        let marked = above.iter().rev().take_while(|line| is_comment(line));
        heading.first_row = marked.last().map_or(heading.first_row, |line| line.number);
        let stated = |line: &Line| Some((line.number, stated_units(line, separator, width)?));
        if let Some(stated) = above.iter().rev().find_map(stated) {
            (heading.line, heading.units) = stated;
        }
        return Ok(heading);
    }
    for line in above.iter().rev() {
        // NumPy and gnuplot put the header in a comment.
        let names = comment(&line.text).and_then(header).map(|(_, names)| names);
        if let Some(names) = names.filter(|names| names.len() == width) {
            (heading.names, heading.line) = (names, line.number);
            return Ok(heading);
        }
        if !is_comment(line) && filled(&line.text, separator).len() == width {
            let message = format!("the header {} does not name x, y and z", quoted(&line.text));
            return Err(lines.refuse(line.number, message, NAME_THEM));
        }
    }
    let rows = rows.iter().filter(|line| !is_comment(line));
    let firsts = rows.filter_map(|line| split(&line.text, separator).first()?.parse().ok());
    let firsts: Vec<u64> = firsts.collect();
    let starts_with_ids =
        firsts.len() > 1 && firsts.iter().zip(firsts[0].min(1)..).all(|(a, b)| *a == b);
    if !(width == 3 || width == 4 && !starts_with_ids) {
        let message = format!("the table has {width} columns and no header to say what they are");
        return Err(lines.refuse(heading.line, message, NAME_THEM));
    }
    let usual = [Quantity::X, Quantity::Y, Quantity::Z, Quantity::Radius];
    heading.names = usual[..width].iter().map(|q| q.name().into()).collect();
    heading.is_assumed = true;
    Ok(heading)
}

/// The units of `width` columns, if `line` gives any, whatever it calls the columns.
fn stated_units(line: &Line, separator: u8, width: usize) -> Option<Vec<String>> {
    let text = comment(&line.text).unwrap_or(&line.text);
    let mut ways = [separator, b' '].into_iter().map(|way| filled(text, way));
    let cells = ways.find(|cells| cells.len() == width)?;
    let of_names = || cells.iter().map(|cell| split_unit(cell).1).collect();
    let units: Vec<&str> = units_row(&cells).unwrap_or_else(of_names);
    (units.iter().any(|unit| is_known(unit))).then(|| units.into_iter().map(Into::into).collect())
}

/// The separator and the names, if `text` names the coordinates.
fn header(text: &str) -> Option<(u8, Vec<String>)> {
    let mut ways = SEPARATORS.into_iter();
    ways.find_map(|separator| {
        let names = filled(text, separator);
        is_header(&names).then_some((separator, names))
    })
}

/// The cells up to the last that is not empty.
fn filled(text: &str, separator: u8) -> Vec<String> {
    let cells = split(before_note(text, separator), separator);
    let mut cells = Vec::from_iter(cells.into_iter().map(String::from));
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

/// How many numbers the line has, and with which separator it reads best.
fn most_numbers(line: &Line) -> (usize, u8) {
    let ways = SEPARATORS.into_iter().rev().map(|separator| {
        let cells = filled(&line.text, separator);
        let numbers = cells.iter().filter(|cell| number(cell).is_some()).count();
        let is_clean = numbers >= 3 && numbers == cells.len();
        // A title may have numbers in it, but mostly it has words.
        let is_title = 2 * numbers <= cells.len();
        (is_clean, if is_title { 0 } else { numbers }, separator)
    });
    let best = ways.max_by_key(|&(is_clean, numbers, _)| (is_clean, numbers));
    best.map_or((0, b','), |(_, numbers, separator)| (numbers, separator))
}

/// As in `box 0.1 0.1 0.4`, which may stand above a header.
fn has_words_first(line: &Line) -> bool {
    line.text.trim_start().starts_with(char::is_alphabetic)
}
