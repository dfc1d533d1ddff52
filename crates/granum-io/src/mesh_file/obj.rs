//! Wavefront OBJ: vertices, and faces that name them by number. Material files are not opened.

use glam::DVec3;
use granum_model::{Error, Result};

use super::content::{MeshFile, point, require_count, words};
use crate::message::quoted;
use crate::number::Numbers;
use crate::text::{COPY_OR_END, Line, Lines};

/// Statements about looks, names, points and lines, none of which makes a surface.
#[rustfmt::skip]
const SKIPPED: &[&str] = &[
    "vt", "vn", "vp", "o", "g", "s", "mg", "l", "p", "mtllib", "usemtl", "maplib", "usemap",
    "bevel", "c_interp", "d_interp", "lod", "shadow_obj", "trace_obj",
];
/// Statements of curved surfaces, which would be holes in the wall if they were skipped.
const FREE_FORM: &[&str] = &["cstype", "deg", "surf", "curv", "curv2"];
/// The lines over which backslashes may carry one statement.
const MAX_JOINED: usize = 1024;

/// Whether a file whose first statement is `line` is OBJ.
pub(super) fn recognise(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let known = [&["v", "f"], SKIPPED, FREE_FORM].concat();
    matches!(words(&line)[..], [word, ..] if known.contains(&word))
}

pub(super) fn read(lines: &mut Lines) -> Result<MeshFile> {
    let mut reader = Reader::default();
    while let Some(line) = next_statement(lines)? {
        let text = line.text.to_ascii_lowercase();
        (reader.statement(&words(&text))).map_err(|error| error.at(lines.place(line.number)))?;
        if !line.is_ended
            && let Some(sign) = reader.sign_of_a_cut()
        {
            let message = format!("the file ends within a line, and {sign}, so it seems cut short");
            return Err(lines.refuse(line.number, message, COPY_OR_END));
        }
    }
    Ok(reader.mesh)
}

/// The next line, with those that continue it.
fn next_statement(lines: &mut Lines) -> Result<Option<Line>> {
    let Some(mut line) = lines.next()? else {
        return Ok(None);
    };
    // A comment may end in a Windows folder.
    let is_comment = line.text.trim_start().starts_with('#');
    for _ in 0..MAX_JOINED {
        let start = line.text.trim_end().strip_suffix('\\');
        let Some(start) = start.filter(|_| !is_comment) else {
            break;
        };
        line.text.truncate(start.len());
        line.text.push(' ');
        let rest = lines.next()?;
        line.is_ended = rest.as_ref().is_some_and(|rest| rest.is_ended);
        line.text.extend(rest.map(|rest| rest.text));
    }
    Ok(Some(line))
}

#[derive(Default)]
struct Reader {
    mesh: MeshFile,
    numbers: Numbers,
    /// Each with whether a face has it.
    vertices: Vec<(DVec3, bool)>,
    faces: usize,
    /// The corners of the last face, and the fewest of any before it.
    last_corners: Option<usize>,
    fewest_corners: Option<usize>,
}

impl Reader {
    /// OBJ has no counts and no last statement, so only its faces can show that some are missing.
    fn sign_of_a_cut(&self) -> Option<String> {
        let unused = self.vertices.iter().filter(|(_, is_used)| !is_used).count();
        if unused > 0 {
            return Some(format!("no face has {unused} of its vertices"));
        }
        (self.faces > 2 && self.last_corners < self.fewest_corners)
            .then(|| "its last face has fewer corners than all others".into())
    }

    fn statement(&mut self, words: &[&str]) -> Result<()> {
        match words {
            [] => Ok(()),
            // A weight or a colour may follow the coordinates.
            ["v", rest @ ..] => {
                require_count(self.vertices.len() + 1, "vertices")?;
                self.vertices.push((point(rest, &mut self.numbers)?, false));
                Ok(())
            }
            ["f", corners @ ..] => {
                let corners = corners.iter().map(|corner| self.vertex(corner));
                let corners: Vec<DVec3> = corners.collect::<Result<_>>()?;
                let before = self.last_corners.replace(corners.len());
                self.fewest_corners = self.fewest_corners.into_iter().chain(before).min();
                self.faces += 1;
                self.mesh.push(&corners)
            }
            [word, ..] if SKIPPED.contains(word) => Ok(()),
            [word, ..] if FREE_FORM.contains(word) => Err(Error::input(
                format!("{} describes a free-form curve or surface", quoted(word)),
                "export the part as a polygon mesh, not as NURBS",
            )),
            _ => Err(Error::input(
                format!("{} is not a statement of OBJ", quoted(&words.join(" "))),
                "correct the line, or put # before it",
            )),
        }
    }

    /// The vertex that a corner such as `7`, `7/2/5` or `-1//3` names.
    fn vertex(&mut self, corner: &str) -> Result<DVec3> {
        let count = self.vertices.len();
        let number = corner.split('/').next().and_then(|n| n.parse().ok());
        let index = number.and_then(|number: isize| match number {
            1.. => Some(number.unsigned_abs() - 1),
            _ => count.checked_add_signed(number),
        });
        let vertex = index.and_then(|index| self.vertices.get_mut(index));
        let (vertex, is_used) = vertex.ok_or_else(|| {
            let corner = quoted(corner);
            Error::input(
                format!("the corner {corner} is none of the {count} vertices above it"),
                "number vertices from 1, or back from -1, and put them before their faces",
            )
        })?;
        *is_used = true;
        Ok(*vertex)
    }
}
