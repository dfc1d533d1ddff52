//! The `.vtm` file of a frame: which file holds each part.

use std::io::{self, Write};
use std::path::Path;

use granum_model::Result;

use super::xml::{escaped, read_document, write_document};
use crate::results::write_file;

const KIND: &str = "vtkMultiBlockDataSet";

/// The files of a frame's parts, named from the folder of the frames. A part without a file keeps
/// its place, so that a viewer keeps its settings.
#[derive(Clone, Debug, Default)]
pub struct Blocks {
    /// A piece for each rank. Every frame has a file for at least one.
    pub grains: Vec<Option<String>>,
    /// In the order of their ids.
    pub walls: Vec<WallBlock>,
    /// If the scene has any.
    pub bodies: Option<String>,
    /// A piece for each rank, if the scene asks for them.
    pub contacts: Vec<Option<String>>,
    /// The same for the surfaces of convex grains.
    pub solids: Vec<Option<String>>,
}

/// A wall in a frame.
#[derive(Clone, Debug)]
pub struct WallBlock {
    /// As in the scene.
    pub name: String,
    /// None while it does not exist.
    pub file: Option<String>,
    /// Whether the file holds only a patch of an endless plane.
    pub is_plane: bool,
}

impl Blocks {
    /// Writes the file whole or not at all.
    pub fn write(&self, path: &Path) -> Result<()> {
        write_file(path, |out| write_document(out, KIND, |out| self.list(out)))
    }

    fn list(&self, out: &mut impl Write) -> io::Result<()> {
        let mut parts = vec![
            ("grains", &self.grains[..]),
            ("bodies", std::slice::from_ref(&self.bodies)),
            ("contacts", &self.contacts),
        ];
        parts.extend((!self.solids.is_empty()).then_some(("solids", &self.solids[..])));
        for (index, &(name, pieces)) in parts.iter().enumerate() {
            if pieces.len() <= 1 {
                let file = pieces.first().and_then(Option::as_deref);
                list_part(out, index, name, file, false)?;
                continue;
            }
            writeln!(out, r#"<Piece index="{index}" name="{name}">"#)?;
            for (rank, file) in pieces.iter().enumerate() {
                list_part(out, rank, name, file.as_deref(), false)?;
            }
            writeln!(out, "</Piece>")?;
        }
        writeln!(out, r#"<Block index="{}" name="walls">"#, parts.len())?;
        for (index, wall) in self.walls.iter().enumerate() {
            list_part(out, index, &wall.name, wall.file.as_deref(), wall.is_plane)?;
        }
        writeln!(out, "</Block>")
    }

    /// Reads a file that [`write`](Self::write) made.
    pub fn read(path: &Path) -> Result<Self> {
        let (mut blocks, mut is_among_walls) = (Self::default(), false);
        read_document(path, KIND, |tag, _| {
            let (name, file) = (tag.get("name").unwrap_or_default(), tag.get("file"));
            match (tag.name(), name.as_str()) {
                ("Block", "walls") => is_among_walls = true,
                ("DataSet", _) if is_among_walls => blocks.walls.push(WallBlock {
                    name,
                    file,
                    is_plane: tag.get("plane").is_some(),
                }),
                ("DataSet", "grains") => blocks.grains.push(file),
                ("DataSet", "solids") => blocks.solids.push(file),
                ("DataSet", "bodies") => blocks.bodies = file,
                ("DataSet", "contacts") => blocks.contacts.push(file),
                _ => {}
            }
            Ok(())
        })?;
        Ok(blocks)
    }
}

fn list_part(
    out: &mut impl Write,
    index: usize,
    name: &str,
    file: Option<&str>,
    is_plane: bool,
) -> io::Result<()> {
    write!(out, r#"<DataSet index="{index}" name="{}""#, escaped(name))?;
    if let Some(file) = file {
        write!(out, r#" file="{file}""#)?;
    }
    writeln!(out, "{}/>", if is_plane { r#" plane="1""# } else { "" })
}
