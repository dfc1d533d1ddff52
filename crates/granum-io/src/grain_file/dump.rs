//! Text dumps of LAMMPS and LIGGGHTS, in the `custom` and `atom` styles.

use glam::DVec3;
use granum_base::Ranks;
use granum_model::Result;

use super::columns::Columns;
use super::content::{GrainFile, Options, atom_count, frame_cut_short};
use super::units::check_lammps_units;
use crate::message::quoted;
use crate::number::Numbers;
use crate::text::{Line, Lines};

/// The endings of the names of coordinates, best first, and whether they are shares of the box.
const COORDINATES: [(&str, bool); 4] = [("", false), ("u", false), ("s", true), ("su", true)];
const WHOLE_DUMP: &str = "give a dump as `dump custom` writes it";

pub(super) fn recognise(head: &[Line]) -> bool {
    let first = head.iter().find(|line| !is_comment(line));
    first.is_some_and(|line| item(line).is_some())
}

/// What the items before a frame's atoms have said.
#[derive(Default)]
struct Frame {
    timestep: String,
    atoms: Option<usize>,
    /// The lowest and highest corner, unless the box is tilted.
    bounds: Option<[DVec3; 2]>,
}

pub(super) fn read(lines: &mut Lines, options: &Options) -> Result<GrainFile> {
    let (mut frame, mut frames) = (Frame::default(), 0u64);
    // The last whole frame, its timestep, and the line of its column names.
    let mut last: Option<(GrainFile, String, u64)> = None;
    let (mut is_whole, mut other_time) = (true, None);
    while let Some(line) = next(lines)? {
        let Some(words) = item(&line) else {
            let message = format!("expected an ITEM line, but found {}", quoted(&line.text));
            let help = "check that the number of atoms matches the rows";
            return Err(lines.refuse(line.number, message, help));
        };
        is_whole = false;
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["timestep"] => frame.timestep = value(lines, frames)?.text.trim().into(),
            ["time"] => drop(value(lines, frames)?),
            ["units"] => {
                let line = value(lines, frames)?;
                let checked = check_lammps_units(line.text.trim(), options.scale);
                other_time = checked.map_err(|error| error.at(lines.place(line.number)))?;
            }
            ["number", "of", "atoms"] => {
                let line = value(lines, frames)?;
                let count = atom_count(&line.text).map_err(|e| e.at(lines.place(line.number)));
                frame.atoms = Some(count?);
            }
            ["box", "bounds", ref flags @ ..] => {
                let is_tilted = flags.contains(&"xy") || flags.contains(&"abc");
                frame.bounds = Some(bounds(lines, frames)?).filter(|_| !is_tilted);
            }
            ["atoms", ref names @ ..] => {
                let frame = std::mem::take(&mut frame);
                let is_wanted = options.frame.is_none_or(|n| u64::from(n) == frames);
                let sharers = is_wanted.then_some(&options.ranks);
                let mut file = atoms(lines, line.number, names, &frame, frames, sharers)?;
                file.other_time.clone_from(&other_time);
                if is_wanted && options.frame.is_some() {
                    return Ok(file);
                }
                (last, is_whole) = (Some((file, frame.timestep, line.number)), true);
                frames += 1;
            }
            _ => {
                let message = format!("{} is not part of a dump of atoms", quoted(&line.text));
                return Err(lines.refuse(line.number, message, WHOLE_DUMP));
            }
        }
    }
    let Some((file, timestep, line)) = last.filter(|_| is_whole) else {
        return Err(frame_cut_short(lines, frames));
    };
    let label = format!(", of timestep {}", quoted(&timestep));
    file.into_last_of(frames, (&lines.place(line), &label), options)
}

/// Reads the rows of frame number `index`, whose columns `names` stand on line `line`. Without
/// `sharers` it passes over them.
fn atoms(
    lines: &mut Lines,
    line: u64,
    names: &[&str],
    frame: &Frame,
    index: u64,
    sharers: Option<&Ranks>,
) -> Result<GrainFile> {
    let Some(count) = frame.atoms else {
        return Err(lines.refuse(line, "the frame has no NUMBER OF ATOMS", WHOLE_DUMP));
    };
    let has = |axis: &str, end: &str| names.contains(&format!("{axis}{end}").as_str());
    let has_all = |end| ["x", "y", "z"].iter().all(|axis| has(axis, end));
    let kind = COORDINATES.into_iter().find(|&(end, _)| has_all(end));
    let (end, are_shares) = kind.unwrap_or(COORDINATES[0]);
    let plain = names.iter().map(|name| match name.strip_suffix(end) {
        Some(axis @ ("x" | "y" | "z")) => axis,
        _ => name,
    });
    let columns = Columns::new(&plain.collect::<Vec<_>>());
    let mut file = GrainFile::new(columns.map_err(|error| error.at(lines.place(line)))?);
    for read in 0..count {
        let row = value(lines, index)?;
        if item(&row).is_some() {
            let message = format!("the frame has {read} rows, but promises {count} atoms");
            return Err(lines.refuse(row.number, message, "correct the number of atoms"));
        }
        if let Some(ranks) = sharers {
            let cells: Vec<&str> = row.text.split_whitespace().collect();
            (file.push(&cells, row.number, ranks))
                .map_err(|error| error.at(lines.place(row.number)))?;
        }
    }
    if are_shares {
        let Some([low, high]) = frame.bounds else {
            let message = "scaled coordinates need the bounds of a box that is not tilted";
            return Err(lines.refuse(line, message, "dump x y z instead"));
        };
        for row in &mut file.rows {
            row.position = low + row.position * (high - low);
        }
    }
    Ok(file)
}

fn bounds(lines: &mut Lines, frame: u64) -> Result<[DVec3; 2]> {
    let mut corners = [DVec3::ZERO; 2];
    for axis in 0..3 {
        let line = value(lines, frame)?;
        let mut words = line.text.split_whitespace();
        for corner in &mut corners {
            let bound = Numbers::default().read("a box bound", words.next().unwrap_or(""));
            corner[axis] = bound.map_err(|error| error.at(lines.place(line.number)))?;
        }
    }
    Ok(corners)
}

/// The words after `ITEM:`, in lower case.
fn item(line: &Line) -> Option<Vec<String>> {
    let (mark, words) = line.text.trim_start().split_at_checked("ITEM:".len())?;
    (mark.eq_ignore_ascii_case("ITEM:"))
        .then(|| words.split_whitespace().map(str::to_lowercase).collect())
}

fn is_comment(line: &Line) -> bool {
    line.text.trim_start().starts_with('#')
}

fn next(lines: &mut Lines) -> Result<Option<Line>> {
    loop {
        match lines.next()? {
            Some(line) if is_comment(&line) => {}
            line => return Ok(line),
        }
    }
}

/// The next line, which frame number `frame` needs. LAMMPS ends every line.
fn value(lines: &mut Lines, frame: u64) -> Result<Line> {
    let line = next(lines)?.filter(|line| !line.may_be_cut());
    line.ok_or_else(|| frame_cut_short(lines, frame))
}
