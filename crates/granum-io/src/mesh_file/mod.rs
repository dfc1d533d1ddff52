//! Files of triangles: STL, PLY and Gmsh, each as text or binary, and OBJ.
//!
//! A reader gives the triangles in the file's order and units. Normals are not read, since a wall
//! has two sides.

mod binary_stl;
mod gmsh;
mod obj;
mod ply;
mod polygon;
mod text_stl;

use std::io::Seek;
use std::path::Path;

use glam::DVec3;
use granum_geometry::MAX_TRIANGLES;
use granum_model::{Error, ErrorKind, Result};

use crate::message::quoted;
use crate::number::Numbers;
use crate::text::{self, Lines, begins_with, unreadable};

const MAX_MIB: u64 = 2 << 10;
/// The format shows within this many lines that are not blank.
const HEAD_LINES: usize = 200;
/// But that of a binary file shows within this many bytes.
const HEAD_BYTES: u64 = 256;
const COARSER: &str = "export it with a coarser tolerance, or only the parts that grains touch";
const EXPORT: &str = "export the part as STL, OBJ, PLY or Gmsh, and unpack a compressed file";

#[derive(Debug, Default)]
pub(crate) struct MeshFile {
    pub triangles: Vec<[DVec3; 3]>,
}

/// Reads a mesh file, whose format is told from its content.
pub(crate) fn read(path: &Path) -> Result<MeshFile> {
    let (mut file, bytes) = text::open_bytes(path, MAX_MIB, COARSER)?;
    let raw = text::take(path, &mut file, HEAD_BYTES)?;
    let start = text::take(path, text::decoded(&raw[..]), HEAD_BYTES)?;
    file.rewind().map_err(|cause| unreadable(path, &cause))?;
    let whole = |file| text::take(path, text::decoded(file), u64::MAX);
    let mesh = if binary_stl::has_its_length(&raw, bytes) {
        binary_stl::read(path, file, bytes)?
    } else if begins_with(&start, "ply") {
        ply::read(&whole(file)?).map_err(|error| error.at(path.display().to_string()))?
    } else if begins_with(&start, "$") {
        gmsh::read(path, &whole(file)?)?
    } else if start.contains(&0) {
        // It is no text, so this says what is wrong with it as STL.
        binary_stl::read(path, file, bytes)?
    } else {
        read_text(&mut Lines::new(path, text::decoded(file), EXPORT))?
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
            let message =
                format!("the file begins with {start}, so it is not STL, OBJ, PLY or Gmsh");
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
