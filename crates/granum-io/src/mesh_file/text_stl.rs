//! ASCII STL: one or more solids, whose facets list their vertices.

use glam::DVec3;
use granum_model::{Error, Result};

use super::content::{MeshFile, point, words};
use crate::message::quoted;
use crate::number::Numbers;
use crate::text::Lines;

const AGAIN: &str = "export the file again";

/// Whether a file whose first line is `line` is ASCII STL.
pub(super) fn recognise(line: &str) -> bool {
    let first = line.trim_start().get(..5).unwrap_or_default();
    (["solid", "facet"].iter()).any(|word| first.eq_ignore_ascii_case(word))
}

pub(super) fn read(lines: &mut Lines) -> Result<MeshFile> {
    let mut reader = Reader::default();
    while let Some(line) = lines.next()? {
        let text = line.text.to_ascii_lowercase();
        let words = words(&text);
        let mut rest = &words[..];
        while !rest.is_empty() {
            rest = (reader.statement(rest)).map_err(|error| error.at(lines.place(line.number)))?;
        }
    }
    let last = lines.last_number();
    if reader.is_in_facet {
        let help = "copy or export the file again, since it was cut short";
        return Err(lines.refuse(last, "the file ends inside a facet", help));
    }
    if reader.is_in_solid {
        let help = "copy or export the file again; if it is whole, add a last line: endsolid";
        let message = "the file ends without endsolid, so it seems cut short";
        return Err(lines.refuse(last, message, help));
    }
    Ok(reader.mesh)
}

#[derive(Default)]
struct Reader {
    mesh: MeshFile,
    numbers: Numbers,
    /// Of the open facet.
    corners: Vec<DVec3>,
    is_in_facet: bool,
    is_in_solid: bool,
}

impl Reader {
    /// Takes one statement from the `words` of a line, and returns those after it.
    fn statement<'a>(&mut self, words: &'a [&'a str]) -> Result<&'a [&'a str]> {
        let rest = match (self.is_in_facet, words) {
            (false, ["facet", rest @ ..]) => {
                (self.is_in_facet, self.is_in_solid) = (true, true);
                rest
            }
            (false, ["endsolid", ..] | ["end", "solid", ..]) => {
                self.is_in_solid = false;
                &[]
            }
            // The rest of the line is a name, or a colour.
            (false, [word, ..]) if word.starts_with("solid") || *word == "color" => &[],
            // A sliver's normal is often `nan`, or Windows' spelling of it.
            (true, ["normal", _, _, _, rest @ ..]) => rest,
            (true, ["outer" | "loop" | "outerloop" | "endloop", rest @ ..]) => rest,
            (true, ["end", "loop", rest @ ..]) => rest,
            (true, ["vertex", rest @ ..]) => {
                self.corners.push(point(rest, &mut self.numbers)?);
                &rest[3..]
            }
            (true, ["endfacet", rest @ ..] | ["end", "facet", rest @ ..]) => {
                self.end_facet()?;
                rest
            }
            (is_in_facet, _) => {
                let expected = match is_in_facet {
                    true => "vertex or endfacet",
                    false => "facet or endsolid",
                };
                return Err(Error::input(
                    format!("found {} in place of {expected}", quoted(&words.join(" "))),
                    format!("correct the line, or {AGAIN}"),
                ));
            }
        };
        Ok(rest)
    }

    fn end_facet(&mut self) -> Result<()> {
        if self.corners.len() != 3 {
            return Err(Error::input(
                format!("the facet has {} vertices, not 3", self.corners.len()),
                format!("correct the facet, or {AGAIN}"),
            ));
        }
        self.mesh.push(&self.corners)?;
        self.corners.clear();
        self.is_in_facet = false;
        Ok(())
    }
}
