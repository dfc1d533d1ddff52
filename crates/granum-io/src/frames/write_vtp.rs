//! Writing `.vtp` files. Arrays are inline and in base64, the one binary form that OVITO reads.

use std::io::{self, Write};
use std::path::Path;

use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderWriter;
use bytemuck::cast_slice;
use granum_base::Ranks;
use granum_model::Result;

use super::xml::{escaped, write_document};
use super::{Array, Cells, PolyData, Values};
use crate::results::{write_by_id, write_file_together};

/// With an index after it, the attribute that holds one of an array's labels.
pub(crate) const LABEL: &str = "Label";
/// The indices that are made at a time.
const BATCH: usize = 4096;

/// The ranks whose cells make up a file, and the rising id of each of this one's.
#[derive(Clone, Copy)]
struct Shares<'a> {
    ranks: &'a Ranks,
    ids: &'a [i32],
}

impl PolyData {
    /// Writes the file whole or not at all.
    pub fn write(&self, path: &Path) -> Result<()> {
        self.write_shared(path, &Ranks::default(), "")
    }

    /// Collective: writes one file of the cells of all `ranks`, in the order of the array named
    /// `order`. If the ranks are several, each cell must have points of its own, in its turn.
    pub fn write_shared(&self, path: &Path, ranks: &Ranks, order: &str) -> Result<()> {
        let ids = self.whole(order).unwrap_or_default();
        write_file_together(ranks, path, |out| {
            write_document(out, "PolyData", |out| {
                self.write_piece(out, Shares { ranks, ids })
            })
        })
    }

    fn write_piece(&self, out: &mut dyn Write, shares: Shares<'_>) -> io::Result<()> {
        let (kind, corners, indices) = match &self.cells {
            Cells::Vertices => ("Verts", 1, None),
            Cells::Lines(lines) => ("Lines", 2, Some(lines.as_flattened())),
            Cells::Triangles(triangles) => ("Polys", 3, Some(triangles.as_flattened())),
        };
        let ranks = shares.ranks;
        let [points, cells] = [self.points.len(), self.cell_count()].map(|n| ranks.total(n));
        write!(out, r#"<Piece NumberOfPoints="{points}""#)?;
        for other in ["Verts", "Lines", "Strips", "Polys"] {
            let count = if other == kind { cells } else { 0 };
            write!(out, r#" NumberOf{other}="{count}""#)?;
        }
        writeln!(out, ">")?;
        shares.write_arrays(out, "PointData", &self.point_data)?;
        shares.write_arrays(out, "CellData", &self.cell_data)?;
        writeln!(out, "<Points>")?;
        let bytes = cast_slice(&self.points);
        shares.write_array(out, ("Points", &[]), ("Float64", 3), bytes)?;
        writeln!(out, "</Points>\n<{kind}>")?;
        // The other ranks have no part in the rest.
        let [points, cells] = [points, cells].map(|n| if ranks.is_first() { n as u32 } else { 0 });
        match indices.filter(|_| !ranks.are_several()) {
            Some(indices) => write_indices(out, "connectivity", indices.iter().copied()),
            None => write_indices(out, "connectivity", 0..points),
        }?;
        write_indices(out, "offsets", (1..cells + 1).map(|cell| cell * corners))?;
        writeln!(out, "</{kind}>\n</Piece>")
    }
}

impl Shares<'_> {
    fn write_arrays(self, out: &mut dyn Write, section: &str, arrays: &[Array]) -> io::Result<()> {
        writeln!(out, "<{section}>")?;
        for array in arrays {
            let (kind, bytes) = match &array.values {
                Values::Whole(values) => (("Int32", 1), cast_slice(values)),
                Values::Scalars(values) => (("Float32", 1), cast_slice(values)),
                Values::Vectors(values) => (("Float32", 3), cast_slice(values)),
            };
            self.write_array(out, (&array.name, &array.labels), kind, bytes)?;
        }
        writeln!(out, "</{section}>")
    }

    fn write_array(
        self,
        out: &mut dyn Write,
        name: (&str, &[String]),
        kind: (&str, u8),
        bytes: &[u8],
    ) -> io::Result<()> {
        let Self { ranks, ids } = self;
        write_encoded(out, name, kind, ranks.total(bytes.len()), |out| {
            if !ranks.are_several() {
                return out.write_all(bytes);
            }
            let width = bytes.len() / ids.len().max(1);
            write_by_id(ranks, out, ids.iter().map(|&id| id as u32), |cell, out| {
                out.write_all(&bytes[cell * width..][..width])
            })
        })
    }
}

fn write_indices(
    out: &mut dyn Write,
    name: &str,
    mut indices: impl ExactSizeIterator<Item = u32>,
) -> io::Result<()> {
    write_encoded(out, (name, &[]), ("Int32", 1), 4 * indices.len(), |out| {
        while indices.len() > 0 {
            out.write_all(cast_slice(&Vec::from_iter(indices.by_ref().take(BATCH))))?;
        }
        Ok(())
    })
}

/// An array of `length` bytes, which `content` writes.
fn write_encoded(
    out: &mut dyn Write,
    (name, labels): (&str, &[String]),
    (kind, components): (&str, u8),
    length: usize,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    write!(
        out,
        r#"<DataArray type="{kind}" Name="{name}" NumberOfComponents="{components}" format="binary""#
    )?;
    for (index, label) in labels.iter().enumerate() {
        write!(out, r#" {LABEL}{index}="{}""#, escaped(label))?;
    }
    write!(out, ">")?;
    let mut encoder = EncoderWriter::new(out, &BASE64_STANDARD);
    encoder.write_all(&(length as u64).to_ne_bytes())?;
    content(&mut encoder)?;
    writeln!(encoder.finish()?, "</DataArray>")
}
