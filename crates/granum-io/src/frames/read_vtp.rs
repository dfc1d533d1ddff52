//! Reading back the `.vtp` files that granum writes.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytemuck::{Pod, cast_slice_mut};
use granum_model::Result;

use super::xml::{FormatError, Tag, damaged, read_document};
use super::{Array, Cells, PolyData, Values};

impl PolyData {
    /// Reads a file that [`write`](Self::write) made. Its arrays and cells fit its points.
    pub fn read(path: &Path) -> Result<Self> {
        let (mut data, mut section) = (Self::default(), String::new());
        read_document(path, "PolyData", |tag, content| match tag.name() {
            "DataArray" => data.take(&section, tag, content),
            other => {
                other.clone_into(&mut section);
                Ok(())
            }
        })?;
        data.check().map_err(|flaw| damaged(path, &flaw))?;
        Ok(data)
    }

    /// Reads the pieces that ranks have written, as one. None if there is none.
    pub fn read_pieces(paths: impl IntoIterator<Item = PathBuf>) -> Result<Option<Self>> {
        let mut whole: Option<Self> = None;
        for path in paths {
            let piece = Self::read(&path)?;
            match &mut whole {
                None => whole = Some(piece),
                Some(whole) => (whole.append(piece))
                    .ok_or_else(|| damaged(&path, "its arrays differ from the first piece's"))?,
            }
        }
        Ok(whole)
    }

    /// None unless the `piece` has the same kind of cells, and the same arrays.
    fn append(&mut self, piece: Self) -> Option<()> {
        let first = self.points.len() as u32;
        self.points.extend(piece.points);
        match (&mut self.cells, piece.cells) {
            (Cells::Vertices, Cells::Vertices) => {}
            (Cells::Lines(lines), Cells::Lines(more)) => {
                lines.extend(more.iter().map(|ends| ends.map(|end| first + end)));
            }
            _ => return None,
        }
        let mut arrays = piece.point_data.into_iter().chain(piece.cell_data);
        for array in self.point_data.iter_mut().chain(&mut self.cell_data) {
            let more = arrays.next().filter(|more| more.name == array.name)?;
            match (&mut array.values, more.values) {
                (Values::Whole(values), Values::Whole(more)) => values.extend(more),
                (Values::Scalars(values), Values::Scalars(more)) => values.extend(more),
                (Values::Vectors(values), Values::Vectors(more)) => values.extend(more),
                _ => return None,
            }
        }
        Some(())
    }

    fn take(&mut self, section: &str, tag: &Tag, content: &str) -> Result<(), FormatError> {
        let (name, kind): (String, String) = (tag.need("Name")?, tag.need("type")?);
        let values = match (section, name.as_str(), kind.as_str()) {
            ("Verts", ..) | (_, "offsets", _) => return Ok(()),
            ("Points", _, "Float64") => return decode(&name, content).map(|p| self.points = p),
            ("Lines", _, "Int32") => {
                return decode(&name, content).map(|lines| self.cells = Cells::Lines(lines));
            }
            ("Polys", _, "Int32") => {
                return decode(&name, content).map(|polys| self.cells = Cells::Triangles(polys));
            }
            (.., "Int32") => Values::Whole(decode(&name, content)?),
            (.., "Float32") => match tag.need("NumberOfComponents")? {
                3_u8 => Values::Vectors(decode(&name, content)?),
                _ => Values::Scalars(decode(&name, content)?),
            },
            _ => return Err(format!("the array {name:?} is of type {kind:?}")),
        };
        match section {
            "PointData" => self.point_data.push(Array::new(&name, values)),
            _ => self.cell_data.push(Array::new(&name, values)),
        }
        Ok(())
    }

    fn check(&self) -> Result<(), FormatError> {
        let points = self.points.len();
        let on_points = self.point_data.iter().map(|array| (array, points));
        let on_cells = (self.cell_data.iter()).map(|array| (array, self.cell_count()));
        for (Array { name, values, .. }, count) in on_points.chain(on_cells) {
            if values.len() != count {
                let found = values.len();
                return Err(format!("{name:?} has {found} values in place of {count}"));
            }
        }
        let indices = match &self.cells {
            Cells::Vertices => &[],
            Cells::Lines(lines) => lines.as_flattened(),
            Cells::Triangles(triangles) => triangles.as_flattened(),
        };
        if let Some(index) = indices.iter().find(|&&index| index as usize >= points) {
            return Err(format!("a cell has point {index}, but there are {points}"));
        }
        match self.points.iter().find(|point| !point.is_finite()) {
            Some(point) => Err(format!("a point is at {point}")),
            None => Ok(()),
        }
    }
}

fn decode<T: Pod>(name: &str, content: &str) -> Result<Vec<T>, FormatError> {
    let flaw = || format!("the array {name:?} is damaged, or is not uncompressed base64");
    let bytes = (BASE64_STANDARD.decode(content.trim())).map_err(|_| flaw())?;
    let (length, bytes) = bytes.split_first_chunk().ok_or_else(flaw)?;
    if u64::from_ne_bytes(*length) != bytes.len() as u64 || bytes.len() % size_of::<T>() != 0 {
        return Err(flaw());
    }
    let mut values = vec![T::zeroed(); bytes.len() / size_of::<T>()];
    cast_slice_mut(&mut values).copy_from_slice(bytes);
    Ok(values)
}
