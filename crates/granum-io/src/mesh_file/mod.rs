//! Files of triangles: STL, PLY and Gmsh, each as text or binary, and OBJ.
//!
//! A reader gives the triangles in the file's order and units. Normals are not read, since a wall
//! has two sides.

mod binary_stl;
mod content;
mod gmsh;
mod obj;
mod ply;
mod text_stl;

use std::io::Seek;
use std::path::Path;

use glam::DVec3;
use granum_model::{Error, Result};

use crate::message::quoted;
use crate::text::{self, Lines, begins_with, unreadable};
use content::{COARSER, EXPORT, MeshFile, words};

const MAX_MIB: u64 = 2 << 10;
/// The format shows within this many lines that are not blank.
const HEAD_LINES: usize = 200;
/// But that of a binary file shows within this many bytes.
const HEAD_BYTES: u64 = 256;

/// Reads a mesh file, whose format is told from its content.
pub(crate) fn read(path: &Path) -> Result<Vec<[DVec3; 3]>> {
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
    Ok(mesh.triangles)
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
