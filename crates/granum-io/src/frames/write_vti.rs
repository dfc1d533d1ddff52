//! Writing `.vti` files: values in the cells of a regular grid.

use std::io::Write;
use std::path::Path;

use glam::DVec3;
use granum_model::Result;

use super::Array;
use super::write_vtp::write_array;
use super::xml::write_document_with;
use crate::results::write_file;

/// Writes a grid of so many `cells` between two `corners`, in m. In the `arrays` x changes fastest.
pub fn write_grid(
    path: &Path,
    corners: [DVec3; 2],
    cells: [u32; 3],
    arrays: &[Array],
) -> Result<()> {
    let ([low, high], [x, y, z]) = (corners, cells);
    let spaced = |vector: DVec3| format!("{:?} {:?} {:?}", vector.x, vector.y, vector.z);
    let (extent, spacing) = (
        format!("0 {x} 0 {y} 0 {z}"),
        (high - low) / DVec3::from(cells.map(f64::from)),
    );
    let grid = format!(
        r#" WholeExtent="{extent}" Origin="{}" Spacing="{}""#,
        spaced(low),
        spaced(spacing)
    );
    write_file(path, |out| {
        write_document_with(out, "ImageData", &grid, |out| {
            writeln!(out, "<Piece Extent=\"{extent}\">\n<CellData>")?;
            arrays
                .iter()
                .try_for_each(|array| write_array(out, array))?;
            writeln!(out, "</CellData>\n</Piece>")
        })
    })
}
