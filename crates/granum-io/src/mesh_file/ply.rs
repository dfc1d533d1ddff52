//! PLY, as text or binary: vertices, and faces that name them by number from 0.

use glam::DVec3;
use granum_model::{Error, Result};
use ply_rs_bw::parser::{ParseError, Parser, Reader};
use ply_rs_bw::ply::{Property, PropertyAccess, PropertyAccessResult};

use super::content::{MeshFile, require_count};
use crate::message::{excerpt, quoted};
use crate::text::{find, plainly_spaced};

/// The line that gives the format ends within this many bytes.
const FORMAT_BYTES: usize = 40;
const AGAIN: &str = "copy the file again if it was cut short, or else export it again";

/// What granum takes of a vertex or a face. An absent coordinate is NaN.
struct Element {
    position: DVec3,
    corners: Vec<u32>,
}

impl PropertyAccess for Element {
    fn new() -> Self {
        Self {
            position: DVec3::NAN,
            corners: Vec::new(),
        }
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let number = match property {
            Property::Double(number) => number,
            Property::Int(number) => number.into(),
            Property::UInt(number) => number.into(),
            _ => property.to_f32_lossy().map_or(f64::NAN, f64::from),
        };
        match name {
            "x" | "X" => self.position.x = number,
            "y" | "Y" => self.position.y = number,
            "z" | "Z" => self.position.z = number,
            "vertex_indices" | "vertex_index" => {
                self.corners = property.to_u32_list().unwrap_or_default();
            }
            _ => {}
        }
        PropertyAccessResult::Set
    }
}

/// An error has no place yet.
pub(super) fn read(bytes: &[u8]) -> Result<MeshFile> {
    let is_text = find(&bytes[..bytes.len().min(FORMAT_BYTES)], "ascii").is_some();
    let bytes = if is_text {
        &plainly_spaced(bytes)
    } else {
        bytes
    };
    let broken = |cause: ParseError| {
        let cause = excerpt(cause.to_string().lines().next().unwrap_or_default());
        Error::input(format!("the file is not whole PLY: {cause}"), AGAIN)
    };
    let parser = Parser::<Element>::new();
    let mut source = Reader::new(bytes.trim_ascii_start());
    let header = parser.read_header(&mut source).map_err(broken)?;
    let (mut vertices, mut faces) = (Vec::new(), Vec::new());
    for (name, kind) in header.elements.iter().filter(|(_, kind)| kind.count > 0) {
        // Each takes a byte at least, so nothing is allocated on the header's word alone.
        if kind.count > source.get_ref().len() || kind.properties.is_empty() {
            let (count, name) = (kind.count, quoted(name));
            let message = format!("the file ends before the {count} of {name} that it promises");
            return Err(Error::input(message, AGAIN));
        }
        require_count(kind.count, "elements of one kind")?;
        let elements = parser.read_payload_for_element(&mut source, kind, &header);
        match (name.as_str(), elements.map_err(broken)?) {
            ("vertex", elements) => vertices = elements,
            ("face", elements) => faces = elements,
            ("tristrips", _) => {
                let help = "export it with a face for each triangle";
                return Err(Error::input("the file has strips of triangles", help));
            }
            _ => {}
        }
    }
    if !source.get_ref().trim_ascii().is_empty() {
        let message = "the file has more than its header promises";
        let help = "correct the counts, or export it again";
        return Err(Error::input(message, help));
    }

    let mut mesh = MeshFile::default();
    for (number, face) in faces.iter().enumerate() {
        let corners = face.corners.iter().map(|&index| {
            let position = vertices.get(index as usize).map(|vertex| vertex.position);
            let finite = position.filter(|position| position.is_finite());
            finite.ok_or_else(|| {
                let count = vertices.len();
                let message = format!(
                    "face {number} has vertex {index}, which is none of the {count} or lacks a \
                     finite x, y and z"
                );
                Error::input(message, "export the file again")
            })
        });
        mesh.push(&corners.collect::<Result<Vec<_>>>()?)?;
    }
    Ok(mesh)
}
