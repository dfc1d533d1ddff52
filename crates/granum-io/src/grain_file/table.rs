//! Grain tables: CSV and its relatives, as spreadsheets and scripts write them.

use granum_model::{Error, Result};

use super::cells::{ends_in_quotes, split};
use super::columns::Columns;
use super::comments::{Rows, could_be_a_row};
use super::content::{GrainFile, Options};
use super::ending::Ending;
use super::heading;
use super::quantity::Quantity;
use super::stretch::Stretch;
use super::thousands::NumberMarks;
use super::unit_names::{split_unit, units_row};
use super::units::check_units;
use crate::message::quoted;
use crate::text::{Line, Lines};

/// The lines over which quoted cells may carry one row.
const MAX_ROW_LINES: usize = 16;
/// A cell that says one of these marks a row of statistics.
const TOTALS: [&str; 5] = ["total", "totals", "sum", "mean", "average"];

/// Every rank reads the `head`, which shows how the numbers are written. With a `stretch` it then
/// reads only that.
pub(super) fn read(
    lines: &mut Lines,
    head: &[Line],
    options: &Options,
    mut stretch: Option<Stretch>,
) -> Result<GrainFile> {
    let heading = heading::find(lines, head, &options.columns)?;
    let (names, place) = (&heading.names, lines.place(heading.line));
    let at_names = |error: Error| match options.columns.is_empty() {
        true => error.at(&place),
        false => error.for_key("columns"),
    };
    let mut file = GrainFile::new(Columns::new(names).map_err(at_names)?);
    let quantities = Quantity::of_header(names);
    let units = Vec::from_iter(names.iter().map(|name| split_unit(name).1));
    check_units(&quantities, &heading.units, options.scale).map_err(|error| error.at(&place))?;
    check_units(&quantities, &units, options.scale).map_err(at_names)?;

    let unknown = names.iter().zip(&quantities);
    let unknown = unknown.filter(|(name, quantity)| quantity.is_none() && !name.is_empty());
    let unknown: Vec<&String> = unknown.map(|(name, _)| name).collect();
    let silence = "columns = [...] beside `file` says what they are";
    if heading.is_assumed && file.has(Quantity::Radius) {
        let what = "with no header, the columns are read as x, y, z, radius";
        file.warnings.push(format!("{place}: {what}; {silence}"));
    } else if options.columns.is_empty() {
        file.warn_of_unknown(&place, &unknown, silence);
    }

    let rows = Rows {
        separator: heading.separator,
        quantities: &quantities,
        names: &options.names,
    };
    let (mut ending, mut marks, mut skipped) = (Ending::default(), NumberMarks::default(), None);
    let (mut first_row, head_end) = (heading.first_row, head.last().map_or(0, |line| line.number));
    while let Some(line) = next_row(lines, first_row, &rows, &mut skipped)? {
        if line.number > head_end
            && marks.is_settled
            && let Some(stretch) = stretch.take()
        {
            stretch.enter(lines)?;
            (first_row, file.common_rows) = (line.number, Some(file.lines.len()));
            continue;
        }
        let cells = split(rows.without_note(&line.text), heading.separator);
        if cells.iter().all(|cell| cell.is_empty()) {
            continue;
        }
        let unread = cells.iter().zip(&quantities);
        let mut unread =
            unread.filter(|(_, quantity)| matches!(quantity, None | Some(Quantity::Id)));
        let is_total = |cell: &str| TOTALS.iter().any(|word| cell.eq_ignore_ascii_case(word));
        let outcome = if let Some((cell, _)) = unread.find(|(cell, _)| is_total(cell)) {
            let message = format!("the row marked {} is not a grain", quoted(cell));
            Err(Error::input(message, "remove the row, or put # before it"))
        } else if file.lines.len() == 0
            && let Some(units) = units_row(&cells)
        {
            check_units(&quantities, &units, options.scale)
        } else {
            let are_read = quantities
                .iter()
                .map(|q| q.is_some_and(Quantity::is_measure));
            marks.note(cells.iter().map(AsRef::as_ref).zip(are_read), line.number);
            (ending.check(&line)).and_then(|()| file.push(&cells, line.number, &options.ranks))
        };
        outcome.map_err(|error| error.at(lines.place(line.number)))?;
    }
    marks.check(lines, heading.separator)?;
    // Nobody comments out every row, so these are rows such as `#1,…`.
    if let Some(line) = skipped.filter(|_| file.lines.len() == 0) {
        let cell = &split(&line.text, heading.separator)[0];
        return Err(could_be_a_row(cell).at(lines.place(line.number)));
    }
    Ok(file)
}

/// The next line from `first_row` on that is not a comment, with those that continue it. `skipped`
/// keeps the first comment that could have been a row.
fn next_row(
    lines: &mut Lines,
    first_row: u64,
    rows: &Rows,
    skipped: &mut Option<Line>,
) -> Result<Option<Line>> {
    while let Some(mut line) = lines.next()? {
        if line.number < first_row {
            continue;
        }
        let is_comment = rows.is_comment(&line.text);
        if is_comment.map_err(|error| error.at(lines.place(line.number)))? {
            if skipped.is_none() && rows.fits(&line.text) {
                *skipped = Some(line);
            }
            continue;
        }
        for _ in 0..MAX_ROW_LINES {
            let is_open = |text| ends_in_quotes(text, rows.separator);
            if !line.text.contains('"') || !is_open(rows.without_note(&line.text)) {
                return Ok(Some(line));
            }
            let Some(rest) = lines.next()? else { break };
            line.text = format!("{}\n{}", line.text, rest.text);
        }
        let message = format!("a quote is never closed in {}", quoted(&line.text));
        return Err(lines.refuse(line.number, message, "close the quote, or remove it"));
    }
    Ok(None)
}
