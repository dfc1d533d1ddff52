//! Writing `.vtp` files. Arrays are inline and in base64, the one binary form that OVITO reads.

use std::io::{self, Write};
use std::path::Path;

use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderWriter;
use bytemuck::cast_slice;
use granum_model::Result;

use super::xml::{escaped, write_document};
use super::{Array, Cells, PolyData, Values};
use crate::results::write_file;

/// With an index after it, the attribute that holds one of an array's labels.
pub(crate) const LABEL: &str = "Label";
/// The indices that are made at a time.
const BATCH: usize = 4096;

/// An array as a file has it.
struct Column<'a> {
    /// The attributes that say what it is.
    attributes: String,
    bytes: &'a [u8],
}

fn attributes(name: &str, kind: &str, components: u8) -> String {
    format!(r#"type="{kind}" Name="{name}" NumberOfComponents="{components}""#)
}

impl<'a> From<&'a Array> for Column<'a> {
    fn from(array: &'a Array) -> Self {
        let (kind, components, bytes) = match &array.values {
            Values::Whole(values) => ("Int32", 1, cast_slice(values)),
            Values::Scalars(values) => ("Float32", 1, cast_slice(values)),
            Values::Vectors(values) => ("Float32", 3, cast_slice(values)),
        };
        let mut attributes = attributes(&array.name, kind, components);
        for (index, label) in array.labels.iter().enumerate() {
            attributes += &format!(r#" {LABEL}{index}="{}""#, escaped(label));
        }
        Self { attributes, bytes }
    }
}

impl PolyData {
    /// Writes the file whole or not at all.
    pub fn write(&self, path: &Path) -> Result<()> {
        write_file(path, |out| {
            write_document(out, "PolyData", |out| self.write_piece(out))
        })
    }

    /// Writes a `.pvtp` file that joins the files of these `pieces`, which have the arrays of this one.
    pub fn write_list(&self, path: &Path, pieces: &[Option<String>]) -> Result<()> {
        write_file(path, |out| {
            write_document(out, "PPolyData", |out| {
                for (section, columns) in self.sections() {
                    writeln!(out, "<P{section}>")?;
                    for column in columns {
                        writeln!(out, "<PDataArray {}/>", column.attributes)?;
                    }
                    writeln!(out, "</P{section}>")?;
                }
                let mut names = pieces.iter().flatten();
                names.try_for_each(|name| writeln!(out, r#"<Piece Source="{name}"/>"#))
            })
        })
    }

    fn sections(&self) -> [(&str, Vec<Column<'_>>); 3] {
        let points = Column {
            attributes: attributes("Points", "Float64", 3),
            bytes: cast_slice(&self.points),
        };
        [
            (
                "PointData",
                self.point_data.iter().map(Column::from).collect(),
            ),
            (
                "CellData",
                self.cell_data.iter().map(Column::from).collect(),
            ),
            ("Points", vec![points]),
        ]
    }

    fn write_piece(&self, out: &mut dyn Write) -> io::Result<()> {
        let (kind, corners, indices) = match &self.cells {
            Cells::Vertices => ("Verts", 1, None),
            Cells::Lines(lines) => ("Lines", 2, Some(lines.as_flattened())),
            Cells::Triangles(triangles) => ("Polys", 3, Some(triangles.as_flattened())),
        };
        let [points, cells] = [self.points.len(), self.cell_count()].map(|count| count as u32);
        write!(out, r#"<Piece NumberOfPoints="{points}""#)?;
        for other in ["Verts", "Lines", "Strips", "Polys"] {
            let count = if other == kind { cells } else { 0 };
            write!(out, r#" NumberOf{other}="{count}""#)?;
        }
        writeln!(out, ">")?;
        for (section, columns) in self.sections() {
            writeln!(out, "<{section}>")?;
            for Column { attributes, bytes } in columns {
                write_encoded(out, &attributes, bytes.len(), |out| out.write_all(bytes))?;
            }
            writeln!(out, "</{section}>")?;
        }
        writeln!(out, "<{kind}>")?;
        match indices {
            Some(indices) => write_indices(out, "connectivity", indices.iter().copied()),
            None => write_indices(out, "connectivity", 0..points),
        }?;
        write_indices(out, "offsets", (1..cells + 1).map(|cell| cell * corners))?;
        writeln!(out, "</{kind}>\n</Piece>")
    }
}

pub(super) fn write_array(out: &mut dyn Write, array: &Array) -> io::Result<()> {
    let Column { attributes, bytes } = array.into();
    write_encoded(out, &attributes, bytes.len(), |out| out.write_all(bytes))
}

fn write_indices(
    out: &mut dyn Write,
    name: &str,
    mut indices: impl ExactSizeIterator<Item = u32>,
) -> io::Result<()> {
    let (attributes, length) = (attributes(name, "Int32", 1), 4 * indices.len());
    write_encoded(out, &attributes, length, |out| {
        while indices.len() > 0 {
            out.write_all(cast_slice(&Vec::from_iter(indices.by_ref().take(BATCH))))?;
        }
        Ok(())
    })
}

/// An array of `length` bytes, which `content` writes.
fn write_encoded(
    out: &mut dyn Write,
    attributes: &str,
    length: usize,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    write!(out, r#"<DataArray {attributes} format="binary">"#)?;
    let mut encoder = EncoderWriter::new(out, &BASE64_STANDARD);
    encoder.write_all(&(length as u64).to_ne_bytes())?;
    content(&mut encoder)?;
    writeln!(encoder.finish()?, "</DataArray>")
}
