//! Data files of LAMMPS and LIGGGHTS, in the atom styles `sphere`, `granular` and `atomic`.

use std::collections::HashMap;

use glam::DVec3;
use granum_base::Ranks;
use granum_model::{Error, Result};

use super::columns::Columns;
use super::content::{GrainFile, Options, atom_count};
use super::ending::{Ending, cut_within};
use super::quantity::Quantity;
use super::share::keeps_atom;
use super::units::check_lammps_units;
use crate::message::quoted;
use crate::number::Numbers;
use crate::text::{Line, Lines};

const SPHERE: &[&str] = &["id", "type", "diameter", "density", "x", "y", "z"];
const ATOMIC: &[&str] = &["id", "type", "x", "y", "z"];
/// Rows may end in three counts of periodic images, which do not move a position in its box.
const IMAGE_FLAGS: usize = 3;

pub(super) fn recognise(head: &[Line]) -> bool {
    let has = |ending: &[&str]| {
        head.iter().any(|line| {
            let text = line.text.to_lowercase();
            words(&text).get(1..) == Some(ending)
        })
    };
    has(&["atoms"]) && has(&["atom", "types"])
}

/// What the header and the sections have given so far.
#[derive(Default)]
struct Reader {
    ranks: Ranks,
    file: GrainFile,
    /// The number of atoms promised, and its line.
    promised: Option<(usize, u64)>,
    /// The word after `Atoms #`.
    style: String,
    /// The length of an atom's row without image flags.
    width: usize,
    /// Of this rank's rows.
    row_of_id: HashMap<String, usize>,
    /// Per row, whether its velocity was read; empty without that section.
    has_velocity: Vec<bool>,
    numbers: Numbers,
}

pub(super) fn read(lines: &mut Lines, options: &Options) -> Result<GrainFile> {
    let (mut reader, mut section, mut warnings) = (Reader::default(), String::new(), Vec::new());
    reader.ranks = options.ranks.clone();
    let (mut ending, mut is_by_lammps, mut other_time) = (Ending::default(), false, None);
    while let Some(line) = lines.next()? {
        let (text, place) = (line.text.to_lowercase(), || lines.place(line.number));
        let cells = words(&text);
        let is_alphabetic = |word: &str| word.chars().all(char::is_alphabetic);
        let outcome = match (section.as_str(), &cells[..]) {
            (_, []) => Ok(()),
            ("", &[count, "atoms"]) if line.number > 1 || atom_count(count).is_ok() => {
                atom_count(count).map(|count| reader.promised = Some((count, line.number)))
            }
            // What stands above the count of atoms is the title.
            ("", _) if reader.promised.is_none() => {
                is_by_lammps |= text.contains("via write_data");
                let mut triples = cells.array_windows();
                match triples.find(|[key, sign, _]| [*key, *sign] == ["units", "="]) {
                    Some([.., name]) if is_by_lammps => {
                        check_lammps_units(name, options.scale).map(|time| other_time = time)
                    }
                    _ => Ok(()),
                }
            }
            _ if is_by_lammps && line.may_be_cut() => Err(cut_within(&line)),
            _ if cells.iter().all(|word| is_alphabetic(word)) => {
                section = cells.join(" ");
                if !["atoms", "velocities"].contains(&section.as_str()) {
                    let name = quoted(line.text.trim());
                    warnings.push(format!("{}: the section {name} is not used", place()));
                }
                reader.begin(&section, &text);
                ending = Ending::default();
                Ok(())
            }
            ("atoms", _) => ending
                .check(&line)
                .and_then(|()| reader.atom(&cells, line.number)),
            ("velocities", _) => ending.check(&line).and_then(|()| reader.velocity(&cells)),
            _ => Ok(()),
        };
        outcome.map_err(|error| error.at(place()))?;
    }
    reader.check_counts(lines)?;
    (reader.file.warnings, reader.file.other_time) = (warnings, other_time);
    Ok(reader.file)
}

impl Reader {
    fn begin(&mut self, section: &str, text: &str) {
        if section == "atoms" {
            let comment = text.split_once('#').map_or("", |(_, comment)| comment);
            self.style = comment.split_whitespace().next().unwrap_or("").into();
        } else if section == "velocities" {
            self.has_velocity.resize(self.file.rows.len(), false);
        }
    }

    fn atom(&mut self, cells: &[&str], line: u64) -> Result<()> {
        if self.file.lines.len() == 0 {
            let fits_atomic = [ATOMIC.len(), ATOMIC.len() + IMAGE_FLAGS].contains(&cells.len());
            let names = match self.style.as_str() {
                "sphere" | "granular" => SPHERE,
                "atomic" => ATOMIC,
                "" if fits_atomic => ATOMIC,
                "" => SPHERE,
                other => {
                    return Err(Error::input(
                        format!("the atom style {} is not supported", quoted(other)),
                        "use the style sphere, granular or atomic, or write a dump",
                    ));
                }
            };
            (self.file, self.width) = (GrainFile::new(Columns::new(names)?), names.len());
        }
        let is_flag = |cell: &&str| cell.parse::<i64>().is_ok();
        let cells = match cells.split_at_checked(self.width) {
            Some((values, flags)) if flags.len() == IMAGE_FLAGS && flags.iter().all(is_flag) => {
                values
            }
            _ => cells,
        };
        // By id, so that a velocity or a second atom of that id comes to the same rank.
        let is_kept = keeps_atom(&self.ranks, cells[0]);
        self.file.push_if(is_kept, cells, line)?;
        if is_kept
            && let Some(row) = (self.row_of_id).insert(cells[0].into(), self.file.rows.len() - 1)
        {
            let (id, earlier) = (quoted(cells[0]), self.file.rows[row].line);
            let message = format!("the atom id {id} is on line {earlier} too");
            return Err(Error::input(message, "give each atom an id of its own"));
        }
        Ok(())
    }

    fn velocity(&mut self, cells: &[&str]) -> Result<()> {
        let refuse = |what: &str| {
            Err(Error::input(
                format!("the velocity of atom {} {what}", quoted(cells[0])),
                "after Atoms, give each atom one row: id vx vy vz, and wx wy wz for spheres",
            ))
        };
        let index = self.row_of_id.get(cells[0]).copied();
        if index.is_none() && keeps_atom(&self.ranks, cells[0]) {
            return refuse("has no atom above it");
        } else if cells.len() != 4 && cells.len() != 7 {
            return refuse(&format!("has {} values", cells.len() - 1));
        } else if index.is_some_and(|row| std::mem::replace(&mut self.has_velocity[row], true)) {
            return refuse("is given twice");
        }
        let mut values = [0.0; 6];
        let names = ["vx", "vy", "vz", "wx", "wy", "wz"];
        for ((value, name), cell) in values.iter_mut().zip(names).zip(&cells[1..]) {
            *value = self.numbers.read(name, cell)?;
        }
        if let Some(row) = index.map(|index| &mut self.file.rows[index]) {
            row.velocity = DVec3::from_slice(&values);
            row.spin = DVec3::from_slice(&values[3..]);
        }
        self.file.elsewhere = match cells.len() {
            4 => &[Quantity::Vx],
            _ => &[Quantity::Vx, Quantity::Wx],
        };
        Ok(())
    }

    fn check_counts(&self, lines: &Lines) -> Result<()> {
        let help = "correct the count, or copy the whole file again if it was cut short";
        let (promised, line) = self.promised.unwrap_or((0, 1));
        let found = self.file.lines.len();
        if found != promised {
            let message = format!("the header promises {promised} atoms, but Atoms has {found}");
            return Err(lines.refuse(line, message, help));
        }
        match self.has_velocity.iter().position(|given| !given) {
            None => Ok(()),
            Some(row) => Err(lines.refuse(
                self.file.rows[row].line,
                "this atom has no row under Velocities",
                "add its row, or copy the whole file again if it was cut short",
            )),
        }
    }
}

/// The words before any comment.
fn words(text: &str) -> Vec<&str> {
    let content = text.split('#').next().unwrap_or("");
    content.split_whitespace().collect()
}
