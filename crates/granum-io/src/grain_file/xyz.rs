//! XYZ, and extended XYZ as OVITO and ASE write it. Each frame is a count, a title, and its rows.

use granum_model::{Error, Result};

use super::cells::split;
use super::columns::{Columns, component_names, is_header};
use super::content::{GrainFile, Options, atom_count, frame_cut_short};
use super::ending::Ending;
use super::quantity::Quantity;
use crate::message::quoted;
use crate::number::number;
use crate::text::{Line, Lines};

const KEY: &str = "properties";
/// Those of a title that gives none.
const USUAL: &str = "species:S:1:pos:R:3";
/// No line is long enough for more columns.
const MOST_WIDTH: usize = 1 << 10;

pub(super) fn recognise(head: &[Line]) -> bool {
    let [count, rest @ ..] = head else {
        return false;
    };
    let (titles, rows) =
        rest.split_at(rest.partition_point(|line| line.number == count.number + 1));
    let is_plain_row = |row: &Line| {
        let words = row.text.split_whitespace();
        (words.map(|word| number(word).is_some())).eq([false, true, true, true])
    };
    let names_columns = |title: &Line| is_header(&split(&title.text, b' '));
    let is_plain = || rows.first().is_some_and(is_plain_row) && !titles.iter().any(names_columns);
    let is_extended = (rest.first()).is_some_and(|title| properties(&title.text).is_some());
    count.text.trim().parse::<u64>().is_ok() && (is_extended || is_plain())
}

/// The value of the title's key `Properties`.
fn properties(title: &str) -> Option<&str> {
    let start = title.to_ascii_lowercase().find(KEY)? + KEY.len();
    let value = title[start..].trim_start().strip_prefix('=')?.trim_start();
    match value.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => value.split_whitespace().next(),
    }
}

pub(super) fn read(lines: &mut Lines, options: &Options) -> Result<GrainFile> {
    let (mut last, mut frames) = ((GrainFile::default(), String::new()), 0);
    while let Some(line) = lines.next()? {
        let place = lines.place(line.number);
        let count = atom_count(&line.text).map_err(|error| error.at(&place))?;
        // A blank title is no line here.
        let is_title =
            |next: &Line| next.number == line.number + 1 || properties(&next.text).is_some();
        let has_title = lines.peek(1)?.first().is_some_and(is_title);
        let title = has_title.then(|| lines.next()).transpose()?.flatten();
        let listing = title.as_ref().and_then(|title| properties(&title.text));
        let title_place = lines.place(title.as_ref().unwrap_or(&line).number);
        let mut file = begin(listing.unwrap_or(USUAL), &title_place)?;

        let is_wanted = options.frame.is_none_or(|n| u64::from(n) == frames);
        let mut ending = Ending::default();
        for _ in 0..count {
            let row = lines
                .next()?
                .ok_or_else(|| frame_cut_short(lines, frames))?;
            if is_wanted {
                let words = row.text.split_whitespace();
                let cells = Vec::from_iter(words.map(|word| word.trim_matches('"')));
                let pushed = (ending.check(&row))
                    .and_then(|()| file.push(&cells, row.number, &options.ranks));
                pushed.map_err(|error| error.at(lines.place(row.number)))?;
            }
        }
        if is_wanted && options.frame.is_some() {
            return Ok(file);
        }
        (last, frames) = ((file, place), frames + 1);
    }
    last.0.into_last_of(frames, (&last.1, ""), options)
}

/// A file without rows, with the columns of a `listing` of properties that stands at `place`.
fn begin(listing: &str, place: &str) -> Result<GrainFile> {
    let refuse = |message: String, help: &str| Error::input(message, help).at(place);
    let parts = Vec::from_iter(listing.split(':'));
    let (arrays, rest) = parts.as_chunks::<3>();
    let is_named =
        |quantity| (arrays.iter()).any(|[name, ..]| Quantity::named(name) == Some(quantity));
    let (mut names, mut unknown) = (Vec::new(), Vec::new());
    for &[name, _kind, width] in arrays {
        let fits = |width: &usize| rest.is_empty() && (1..MOST_WIDTH - names.len()).contains(width);
        let Some(width) = width.parse().ok().filter(fits) else {
            let help = "give each array as name:type:columns, as in pos:R:3:radius:R:1";
            return Err(refuse(format!("Properties is {}", quoted(listing)), help));
        };
        let is_species = name.eq_ignore_ascii_case("species");
        let is_type = is_species && !is_named(Quantity::Type);
        let own = component_names(if is_type { "type" } else { name }, width);
        if !is_species && Quantity::named(&own[0]).is_none() {
            unknown.push(name);
        }
        names.extend(own);
    }
    let mut file = GrainFile::new(Columns::new(&names).map_err(|error| error.at(place))?);
    if unknown.contains(&"momenta") && !file.has(Quantity::Vx) {
        let help = "write the velocities as an array named velo, or leave the momenta out";
        let message = "the file has momenta in place of velocities";
        return Err(refuse(message.into(), help));
    }
    file.warn_of_unknown(place, &unknown, "rename one in Properties if it is meant");
    Ok(file)
}
