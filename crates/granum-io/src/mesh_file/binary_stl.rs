//! Binary STL: a title of 80 bytes, a count, and a record of 50 bytes for each triangle.

use std::io::{BufReader, Read};
use std::path::Path;

use glam::DVec3;
use granum_model::{Error, Result};

use super::content::{EXPORT, MeshFile, require_count};
use crate::text::unreadable;

const HEADER: usize = 84;
const RECORD: usize = 50;

/// Whether a file of `bytes` that begins with `start` is as long as binary STL would be.
///
/// The title does not tell, since many programs begin it with `solid`, as a text file begins.
pub(super) fn has_its_length(start: &[u8], bytes: u64) -> bool {
    promised(start).is_some_and(|count| length(count) == bytes)
}

fn promised(start: &[u8]) -> Option<u32> {
    let count = start.get(..HEADER)?.last_chunk()?;
    Some(u32::from_le_bytes(*count))
}

fn length(count: u32) -> u64 {
    HEADER as u64 + RECORD as u64 * u64::from(count)
}

pub(super) fn read(path: &Path, source: impl Read, bytes: u64) -> Result<MeshFile> {
    let mut source = BufReader::with_capacity(1 << 16, source);
    let mut fill =
        |buffer: &mut [u8]| (source.read_exact(buffer)).map_err(|cause| unreadable(path, &cause));
    let shown = path.display();
    let Some(body) = bytes.checked_sub(HEADER as u64) else {
        let message = format!("{shown} is not text, and {bytes} bytes are too few for binary STL");
        return Err(Error::input(message, EXPORT));
    };
    let mut header = [0; HEADER];
    fill(&mut header)?;
    // Less than a record may be left over, since some programs add a line end.
    let (count, held) = (promised(&header).unwrap_or(0), body / RECORD as u64);
    if u64::from(count) != held {
        return Err(Error::input(
            format!(
                "{shown} is not whole binary STL: its header promises {count} triangles, but its \
                 {bytes} bytes hold {held}"
            ),
            format!("copy the file again if it was cut short; otherwise {EXPORT}"),
        ));
    }
    require_count(count as usize, "triangles").map_err(|error| error.at(shown.to_string()))?;

    let mut mesh = MeshFile::default();
    let mut record = [0; RECORD];
    for number in 1..=count {
        fill(&mut record)?;
        let (floats, _attribute) = record.as_chunks();
        let coordinate = |index: usize| f64::from(f32::from_le_bytes(floats[index]));
        let corners = [3, 6, 9].map(|x| DVec3::from_array([x, x + 1, x + 2].map(coordinate)));
        if let Some(corner) = corners.iter().find(|corner| !corner.is_finite()) {
            return Err(Error::input(
                format!(
                    "triangle {number} of {shown} has the corner {corner}, which is not finite"
                ),
                "repair the part and export it again",
            ));
        }
        mesh.triangles.push(corners);
    }
    Ok(mesh)
}
