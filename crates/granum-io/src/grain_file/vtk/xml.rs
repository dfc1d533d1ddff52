//! The elements of a `.vtp`, `.vtu` or `.vti` file. vtkio reads these too, but panics on a damaged one.

use glam::DVec3;
use quick_xml::Reader;
use quick_xml::events::Event;

use super::array::{Array, Lattice, POINTS, Piece, has_points, is_wanted, numbers};
use super::encoding::{Appended, Encoding};
use crate::frames::{FormatError, LABEL, Tag};
use crate::message::quoted;
use crate::text::find;

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Piece>, FormatError> {
    if find(&bytes[bytes.len().saturating_sub(256)..], "</VTKFile>").is_none() {
        return Err("it is cut short".into());
    }
    // Raw bytes may follow the elements.
    let (text, appended) = bytes.split_at(find(bytes, "<AppendedData").unwrap_or(bytes.len()));
    let (text, appended) = (String::from_utf8_lossy(text), Appended::new(appended));
    let broken = |cause: quick_xml::Error| format!("it is not XML ({cause})");
    let mut reader = Reader::from_str(&text);
    let (mut encoding, mut section) = (Encoding::default(), String::new());
    // Each with the number of its points.
    let mut pieces: Vec<(usize, Piece)> = Vec::new();
    // That of an image, and then of each of its pieces.
    let mut lattices: Vec<Lattice> = Vec::new();
    loop {
        let (tag, content) = match reader.read_event().map_err(broken)? {
            Event::Start(start) if start.name().0 == "DataArray" => {
                let content = reader.read_text(start.name()).map_err(broken)?;
                (Tag(start), content.into_inner())
            }
            Event::Start(start) | Event::Empty(start) => (Tag(start), "".into()),
            Event::Eof => break,
            _ => continue,
        };
        match (tag.name(), section.as_str(), pieces.last_mut()) {
            ("VTKFile", ..) => encoding = encoding_of(&tag)?,
            ("ImageData", ..) => lattices.push(lattice_of(&tag)?),
            ("Piece", ..) if !lattices.is_empty() => {
                let own = part_of(lattices[0], &tag)?;
                pieces.push((own.counts.element_product() as usize, Vec::new()));
                lattices.push(own);
            }
            ("Piece", ..) => pieces.push((tag.need("NumberOfPoints")?, Vec::new())),
            ("DataArray" | "Array", "Points" | "PointData", Some((points, piece))) => {
                let are_points = section == "Points";
                let mut array = described(&tag, are_points);
                if are_points || is_wanted(&array.name, array.width) {
                    let count = points.saturating_mul(array.width);
                    let values = encoding.values(&tag, (&content, &appended), count);
                    array.values =
                        values.map_err(|flaw| format!("{} {flaw}", quoted(&array.name)))?;
                }
                piece.insert(if are_points { 0 } else { piece.len() }, array);
            }
            ("DataArray" | "Array", ..) => {}
            (other, ..) => other.clone_into(&mut section),
        }
    }
    for ((_, piece), lattice) in pieces.iter_mut().zip(lattices.iter().skip(1)) {
        lattice.add_to(piece)?;
    }
    match pieces.iter().all(|(_, piece)| has_points(piece)) {
        true => Ok(pieces.into_iter().map(|(_, piece)| piece).collect()),
        false => Err("a piece has no points".into()),
    }
}

fn encoding_of(root: &Tag) -> Result<Encoding, FormatError> {
    let kind: String = root.need("type")?;
    if !["PolyData", "UnstructuredGrid", "ImageData"].contains(&kind.as_str()) {
        let kind = quoted(&kind);
        return Err(format!(
            "its type is {kind}; name one .vtp, .vtu or .vti file"
        ));
    }
    Encoding::new(root)
}

/// That of an `image`, without its counts.
fn lattice_of(image: &Tag) -> Result<Lattice, FormatError> {
    let axes = image
        .get("Direction")
        .map(|text| numbers(&text))
        .transpose()?;
    if axes.is_some_and(|axes| axes != glam::DMat3::IDENTITY.to_cols_array()) {
        return Err("its grid is turned against the axes, and needs Resample To Image".into());
    }
    let vector = |key| numbers(&image.need::<String>(key)?).map(DVec3::from);
    Ok(Lattice {
        origin: vector("Origin")?,
        spacing: vector("Spacing")?,
        counts: DVec3::ZERO,
    })
}

/// The points of an image's `piece`.
fn part_of(image: Lattice, piece: &Tag) -> Result<Lattice, FormatError> {
    let [x, last_x, y, last_y, z, last_z] = numbers(&piece.need::<String>("Extent")?)?;
    let first = DVec3::new(x, y, z);
    Ok(Lattice {
        origin: image.origin + first * image.spacing,
        counts: DVec3::new(last_x, last_y, last_z) - first + 1.0,
        ..image
    })
}

/// An array without its values.
fn described(tag: &Tag, are_points: bool) -> Array {
    let (name, width) = match are_points {
        true => (POINTS.into(), 3),
        false => (
            tag.get("Name").unwrap_or_default(),
            tag.need("NumberOfComponents").unwrap_or(1),
        ),
    };
    let label = |index| tag.get(&format!("{LABEL}{index}"));
    Array {
        name,
        width,
        values: Vec::new(),
        is_single: tag.is("type", "Float32"),
        labels: (0..).map_while(label).collect(),
    }
}
