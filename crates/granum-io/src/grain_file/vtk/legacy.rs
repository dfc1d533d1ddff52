//! Legacy VTK, as text or binary: lines of keywords, each with its numbers after it.
//!
//! vtkio reads this format too, but not the `FIELD` that VTK writes before the points.

use glam::DVec3;

use super::array::{Array, Lattice, POINTS, Piece, has_points, numbers};
use super::scalar::Scalar;
use crate::frames::FormatError;
use crate::message::quoted;
use crate::number::number;
use crate::text::{begins_with, plainly_spaced};

const CUT_SHORT: &str = "it is cut short";

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Piece>, FormatError> {
    let mut reader = Reader {
        rest: bytes,
        ..Reader::default()
    };
    // The title comes first.
    loop {
        match reader.line()?.trim().to_ascii_uppercase().as_str() {
            "ASCII" => break,
            "BINARY" => break reader.is_binary = true,
            _ => {}
        }
    }
    let text = (!reader.is_binary).then(|| plainly_spaced(reader.rest));
    reader.rest = text.as_deref().unwrap_or(reader.rest);
    while reader.has_more() {
        reader.section()?;
    }
    if reader.lattice.spacing != DVec3::ZERO {
        reader.lattice.add_to(&mut reader.piece)?;
    }
    Ok(Vec::from_iter(Some(reader.piece).filter(has_points)))
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a [u8],
    is_binary: bool,
    /// The points or cells that the arrays in hand are on.
    count: usize,
    is_on_points: bool,
    piece: Piece,
    lattice: Lattice,
}

fn whole(word: &str) -> Result<usize, FormatError> {
    word.parse()
        .map_err(|_| format!("it has {} in place of a count", quoted(word)))
}

impl Reader<'_> {
    /// The rest of the line in hand. Binary numbers begin right after it.
    fn end_line(&mut self) -> String {
        let end = self.rest.iter().position(|byte| b"\n\r".contains(byte));
        let (line, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = (rest.strip_prefix(b"\r\n")).unwrap_or(rest.get(1..).unwrap_or_default());
        String::from_utf8_lossy(line).into()
    }

    /// The next line that is not blank.
    fn line(&mut self) -> Result<String, FormatError> {
        self.rest = self.rest.trim_ascii_start();
        match self.rest.is_empty() {
            true => Err(CUT_SHORT.into()),
            false => Ok(self.end_line()),
        }
    }

    /// Passes over notes on the last array, which end at a blank line, and says whether more follows.
    fn has_more(&mut self) -> bool {
        if begins_with(self.rest, "METADATA") {
            self.rest = self.rest.trim_ascii_start();
            while !self.end_line().trim().is_empty() {}
        }
        !self.rest.trim_ascii().is_empty()
    }

    fn section(&mut self) -> Result<(), FormatError> {
        let line = self.line()?;
        let words = Vec::from_iter(line.split_whitespace());
        let (keyword, rest) = words.split_first().unwrap_or((&"", &[]));
        let count = self.count;
        match (keyword.to_ascii_uppercase().as_str(), rest) {
            ("DATASET", [kind]) => match kind.to_ascii_uppercase().as_str() {
                "POLYDATA" | "UNSTRUCTURED_GRID" | "STRUCTURED_POINTS" | "STRUCTURED_GRID" => {
                    Ok(())
                }
                _ => Err(format!(
                    "its DATASET is {}, not POLYDATA, UNSTRUCTURED_GRID, STRUCTURED_GRID or STRUCTURED_POINTS",
                    quoted(kind)
                )),
            },
            ("DIMENSIONS", _) => {
                numbers(&rest.join(" ")).map(|own| self.lattice.counts = own.into())
            }
            ("ORIGIN", _) => numbers(&rest.join(" ")).map(|own| self.lattice.origin = own.into()),
            ("SPACING", _) => numbers(&rest.join(" ")).map(|own| self.lattice.spacing = own.into()),
            ("POINTS", [count, kind]) => {
                let points = self.array(POINTS, kind, [whole(count)?, 3])?;
                self.piece.insert(0, points);
                Ok(())
            }
            ("VERTICES" | "LINES" | "POLYGONS" | "TRIANGLE_STRIPS" | "CELLS", [cells, size]) => {
                self.cells([whole(cells)?, whole(size)?])
            }
            ("CELL_TYPES", [count]) => self.skip("int", [whole(count)?, 1]),
            (place @ ("POINT_DATA" | "CELL_DATA"), [count]) => {
                (self.count, self.is_on_points) = (whole(count)?, place == "POINT_DATA");
                Ok(())
            }
            ("SCALARS", [name, kind, width @ ..]) => {
                if begins_with(self.rest, "LOOKUP_TABLE") {
                    self.line()?;
                }
                let width = width.first().map_or(Ok(1), |width| whole(width))?;
                self.keep(name, kind, [count, width])
            }
            ("VECTORS" | "NORMALS", [name, kind]) => self.keep(name, kind, [count, 3]),
            ("GLOBAL_IDS" | "PEDIGREE_IDS", [_, kind]) => self.skip(kind, [count, 1]),
            ("TENSORS", [_, kind]) => self.skip(kind, [count, 9]),
            ("TENSORS6", [_, kind]) => self.skip(kind, [count, 6]),
            ("TEXTURE_COORDINATES", [_, width, kind]) => self.skip(kind, [count, whole(width)?]),
            ("COLOR_SCALARS", [_, width]) => self.skip("unsigned_char", [count, whole(width)?]),
            ("LOOKUP_TABLE", [_, colours]) => self.skip("unsigned_char", [whole(colours)?, 4]),
            ("FIELD", [_, arrays]) => (0..whole(arrays)?).try_for_each(|_| self.field_array()),
            _ => Err(format!("it is cut short or damaged at {}", quoted(&line))),
        }
    }

    /// Version 5 has two arrays in place of one.
    fn cells(&mut self, [cells, size]: [usize; 2]) -> Result<(), FormatError> {
        if !begins_with(self.rest, "OFFSETS") {
            return self.skip("int", [size, 1]);
        }
        [cells, size].into_iter().try_for_each(|count| {
            self.has_more();
            let line = self.line()?;
            let kind = line.split_whitespace().last().unwrap_or_default();
            self.skip(kind, [count, 1])
        })
    }

    fn field_array(&mut self) -> Result<(), FormatError> {
        self.has_more();
        let line = self.line()?;
        match Vec::from_iter(line.split_whitespace())[..] {
            [name, width, count, kind] => self.keep(name, kind, [whole(count)?, whole(width)?]),
            _ => Err(format!("it is cut short or damaged at {}", quoted(&line))),
        }
    }

    fn skip(&mut self, kind: &str, shape: [usize; 2]) -> Result<(), FormatError> {
        self.array("", kind, shape).map(drop)
    }

    fn keep(&mut self, name: &str, kind: &str, shape: [usize; 2]) -> Result<(), FormatError> {
        let array = self.array(name, kind, shape)?;
        self.piece.extend(self.is_on_points.then_some(array));
        Ok(())
    }

    /// Reads `count` times `width` numbers. Nothing is allocated on the word of those two.
    fn array(
        &mut self,
        name: &str,
        kind: &str,
        [count, width]: [usize; 2],
    ) -> Result<Array, FormatError> {
        let scalar = Scalar::named(kind)
            .ok_or_else(|| format!("it has an array of type {}", quoted(kind)))?;
        let count = count.saturating_mul(width);
        let values = match self.is_binary {
            true => {
                let bytes = self.rest.split_off(..count.saturating_mul(scalar.bytes));
                scalar.values(bytes.ok_or(CUT_SHORT)?, true)
            }
            false => (0..count)
                .map(|_| self.number())
                .collect::<Result<_, _>>()?,
        };
        Ok(Array {
            name: name.replace("%20", " "),
            width,
            values,
            is_single: scalar.is_single,
            labels: Vec::new(),
        })
    }

    fn number(&mut self) -> Result<f64, FormatError> {
        self.rest = self.rest.trim_ascii_start();
        let end = self.rest.iter().position(u8::is_ascii_whitespace);
        let word = self.rest.split_off(..end.unwrap_or(self.rest.len()).max(1));
        let word = String::from_utf8_lossy(word.ok_or(CUT_SHORT)?);
        number(&word).ok_or_else(|| format!("it has {} in place of a number", quoted(&word)))
    }
}
