//! The triangles that a reader of any format collects, and what the text formats share.

use earcut::Earcut;
use glam::DVec3;
use granum_geometry::MAX_TRIANGLES;
use granum_model::{Error, ErrorKind, Result};

use crate::message::quoted;
use crate::number::Numbers;

pub(super) const COARSER: &str =
    "export it with a coarser tolerance, or only the parts that grains touch";

pub(super) const EXPORT: &str =
    "export the part as STL, OBJ, PLY or Gmsh, and unpack a compressed file";

#[derive(Default)]
pub(super) struct MeshFile {
    pub triangles: Vec<[DVec3; 3]>,
}

impl MeshFile {
    /// Adds a face as triangles. An error has no place yet.
    pub(super) fn push(&mut self, corners: &[DVec3]) -> Result<()> {
        if corners.len() < 3 {
            return Err(Error::input(
                format!("the face has {} corners, but it needs 3", corners.len()),
                "complete or remove the face, or export the file again",
            ));
        }
        require_count(self.triangles.len() + corners.len() - 2, "triangles")?;
        triangulate(corners, &mut self.triangles);
        Ok(())
    }
}

/// Adds triangles that cover a face with three or more `corners`, and nothing else.
fn triangulate(corners: &[DVec3], triangles: &mut Vec<[DVec3; 3]>) {
    let Some((&hub, rim)) = corners.split_first() else {
        return;
    };
    let fan = rim.array_windows().map(|&[b, c]| [hub, b, c]);
    let area = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a);
    let normal = fan.clone().map(area).sum::<DVec3>().try_normalize();
    // A fan folds over only where the face has a notch, which it would then cover.
    let is_folded = |&normal: &DVec3| fan.clone().any(|part| area(part).dot(normal) < 0.0);
    let Some(normal) = normal.filter(is_folded) else {
        triangles.extend(fan);
        return;
    };
    let (u, v) = normal.any_orthonormal_pair();
    let flat = (corners.iter()).map(|corner| [u, v].map(|axis| axis.dot(corner - hub)));
    let mut indices: Vec<usize> = Vec::new();
    Earcut::new().earcut(flat, &[], &mut indices);
    let (parts, _) = indices.as_chunks();
    triangles.extend(parts.iter().map(|part| part.map(|index| corners[index])));
}

/// Refuses too many triangles, or too many of the vertices that make them.
pub(super) fn require_count(count: usize, plural: &str) -> Result<()> {
    if count <= MAX_TRIANGLES {
        return Ok(());
    }
    let message = format!("the file has {count} {plural}, but the limit is {MAX_TRIANGLES}");
    Err(Error::new(ErrorKind::TooLarge, message, COARSER))
}

/// The words of a line, up to any comment.
pub(super) fn words(line: &str) -> Vec<&str> {
    // DOS programs end a file with Ctrl-Z, and files joined into one keep their byte-order marks.
    let words = line.split(|c: char| c.is_whitespace() || matches!(c, '\u{1a}' | '\u{feff}'));
    let words = words.filter(|word| !word.is_empty());
    words.take_while(|word| !word.starts_with('#')).collect()
}

/// The point that the first three of `words` give. An error has no place yet.
pub(super) fn point(words: &[&str], numbers: &mut Numbers) -> Result<DVec3> {
    let [x, y, z, ..] = words else {
        return Err(Error::input(
            format!("the vertex {} lacks a coordinate", quoted(&words.join(" "))),
            "give x, y and z with spaces between them, or export the file again",
        ));
    };
    let [x, y, z] = [("x", x), ("y", y), ("z", z)].map(|(name, word)| numbers.read(name, word));
    Ok(DVec3::new(x?, y?, z?))
}
