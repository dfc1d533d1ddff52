//! Files of triangles: STL, as text or binary, and OBJ.
//!
//! A reader gives the triangles in the file's order and units. Normals are not read, since a wall
//! has two sides.

mod binary_stl;
mod obj;
mod polygon;
mod text_stl;

use std::io::{Cursor, Read};
use std::path::Path;

use glam::DVec3;
use granum_model::engine::MAX_TRIANGLES;
use granum_model::{Error, ErrorKind, Result};

use crate::message::quoted;
use crate::number::Numbers;
use crate::text::{self, Lines, unreadable};

const MAX_MIB: u64 = 2 << 10;
/// The format shows within this many lines that are not blank.
const HEAD_LINES: usize = 200;
const COARSER: &str = "export it with a coarser tolerance, or only the parts that grains touch";
const EXPORT: &str = "export the part as STL or OBJ, and unpack a compressed file";

#[derive(Debug, Default)]
pub(crate) struct MeshFile {
    pub triangles: Vec<[DVec3; 3]>,
    pub warnings: Vec<String>,
}

/// Reads a mesh file, whose format is told from its content.
pub(crate) fn read(path: &Path) -> Result<MeshFile> {
    let (mut file, bytes) = text::open_bytes(path, MAX_MIB, COARSER)?;
    let mut start = Vec::new();
    (file.by_ref().take(binary_stl::TELLING_BYTES))
        .read_to_end(&mut start)
        .map_err(|cause| unreadable(path, &cause))?;
    let is_binary = binary_stl::recognise(&start, bytes);
    let whole = Cursor::new(start).chain(file);
    let mesh = match is_binary {
        true => binary_stl::read(path, whole, bytes)?,
        false => read_text(&mut Lines::new(path, text::decoded(whole), EXPORT))?,
    };
    if mesh.triangles.is_empty() {
        return Err(Error::input(
            format!("{} has no triangles", path.display()),
            "export it again, with the surfaces selected and meshed",
        ));
    }
    Ok(mesh)
}

fn read_text(lines: &mut Lines) -> Result<MeshFile> {
    let head = lines.peek(HEAD_LINES)?;
    match head.iter().find(|line| !words(&line.text).is_empty()) {
        Some(line) if text_stl::recognise(&line.text) => text_stl::read(lines),
        Some(line) if !obj::recognise(&line.text) => {
            let start = quoted(line.text.trim());
            let message = format!("the file begins with {start}, so it is neither STL nor OBJ");
            Err(lines.refuse(line.number, message, EXPORT))
        }
        _ => obj::read(lines),
    }
}

/// The words of a line, up to any comment.
fn words(line: &str) -> Vec<&str> {
    // DOS programs end a file with Ctrl-Z, and files joined into one keep their byte-order marks.
    let words = line.split(|c: char| c.is_whitespace() || matches!(c, '\u{1a}' | '\u{feff}'));
    let words = words.filter(|word| !word.is_empty());
    words.take_while(|word| !word.starts_with('#')).collect()
}

/// The point that the first three of `words` give. An error has no place yet.
fn point(words: &[&str], numbers: &mut Numbers) -> Result<DVec3> {
    let [x, y, z, ..] = words else {
        return Err(Error::input(
            format!("the vertex {} lacks a coordinate", quoted(&words.join(" "))),
            "give x, y and z with spaces between them, or export the file again",
        ));
    };
    let [x, y, z] = [("x", x), ("y", y), ("z", z)].map(|(name, word)| numbers.read(name, word));
    Ok(DVec3::new(x?, y?, z?))
}

impl MeshFile {
    /// Adds a face as triangles. An error has no place yet.
    fn push(&mut self, corners: &[DVec3]) -> Result<()> {
        if corners.len() < 3 {
            return Err(Error::input(
                format!("the face has {} corners, but it needs 3", corners.len()),
                "complete or remove the face, or export the file again",
            ));
        }
        require_count(self.triangles.len() + corners.len() - 2, "triangles")?;
        polygon::triangulate(corners, &mut self.triangles);
        Ok(())
    }
}

/// Refuses too many triangles, or too many of the vertices that make them.
fn require_count(count: usize, plural: &str) -> Result<()> {
    if count <= MAX_TRIANGLES {
        return Ok(());
    }
    let message = format!("the file has {count} {plural}, but the limit is {MAX_TRIANGLES}");
    Err(Error::new(ErrorKind::TooLarge, message, COARSER))
}
