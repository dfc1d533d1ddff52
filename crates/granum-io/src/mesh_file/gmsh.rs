//! Gmsh's MSH 2.2 and 4.1, as text or binary. Its triangles and quadrangles make the surface.

use std::collections::HashMap;
use std::path::Path;

use glam::DVec3;
use granum_model::{Error, Result};

use super::content::{MeshFile, require_count};
use crate::message::quoted;
use crate::number::{number, unsigned};
use crate::text::find;

const AGAIN: &str = "save the mesh again from Gmsh, as version 2.2 or 4.1";
/// The nodes of each type of element, from type 1 on.
const NODES: [u64; 31] = [
    2, 3, 4, 4, 8, 6, 5, 3, 6, 9, 10, 27, 18, 14, 1, 8, 20, 15, 13, 9, 10, 12, 15, 15, 21, 4, 5, 6,
    20, 35, 56,
];

/// The corners of an element of this type, which are its first nodes; 0 unless it is a face.
fn corners_of(kind: u64) -> usize {
    match kind {
        2 | 9 | 20..=25 => 3,
        3 | 10 | 16 => 4,
        _ => 0,
    }
}

pub(super) fn read(path: &Path, bytes: &[u8]) -> Result<MeshFile> {
    let mut reader = Reader::default();
    reader.input.rest = bytes;
    let outcome = reader.sections();
    let (path, used) = (path.display(), bytes.len() - reader.input.rest.len());
    let line = || bytes[..used].split(|&byte| byte == b'\n').count();
    let place = || match reader.input.is_binary {
        true => format!("{path}, byte {used}"),
        false => format!("{path}:{}", line()),
    };
    outcome.map_err(|error| error.at(place()))?;
    Ok(reader.mesh)
}

/// The part of a file that is still to be read. Its errors have no place yet.
#[derive(Default)]
struct Input<'a> {
    rest: &'a [u8],
    is_binary: bool,
    /// Of a count or a tag in a binary file of version 4.
    size_bytes: usize,
}

impl<'a> Input<'a> {
    fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..count).ok_or_else(cut_short)
    }

    fn word(&mut self) -> Result<&'a str> {
        self.rest = self.rest.trim_ascii_start();
        let end = self.rest.iter().position(u8::is_ascii_whitespace);
        let word = self.bytes(end.unwrap_or(self.rest.len()).max(1))?;
        str::from_utf8(word).map_err(|_| unexpected("bytes that are no text", "a word"))
    }

    /// Binary numbers begin after the end of a line.
    fn end_line(&mut self) -> Result<()> {
        if self.is_binary {
            self.bytes(find(self.rest, "\n").ok_or_else(cut_short)? + 1)?;
        }
        Ok(())
    }

    fn whole_in_text(&mut self) -> Result<u64> {
        let word = self.word()?;
        let whole = word.parse().map(i64::unsigned_abs);
        whole.map_err(|_| unexpected(&quoted(word), "a whole number"))
    }

    /// A whole number, which takes `width` bytes if the file is binary.
    fn whole(&mut self, width: usize) -> Result<u64> {
        if !self.is_binary {
            return self.whole_in_text();
        }
        Ok(unsigned(self.bytes(width)?, false))
    }

    fn int(&mut self) -> Result<u64> {
        self.whole(4)
    }

    fn size(&mut self) -> Result<u64> {
        self.whole(self.size_bytes)
    }

    fn real(&mut self) -> Result<f64> {
        let value = match self.is_binary {
            true => f64::from_bits(self.whole(8)?),
            false => {
                let word = self.word()?;
                number(word).ok_or_else(|| unexpected(&quoted(word), "a number"))?
            }
        };
        match value.is_finite() {
            true => Ok(value),
            false => Err(unexpected(&value.to_string(), "a finite number")),
        }
    }
}

fn cut_short() -> Error {
    let message = "the file ends within a section, so it is cut short";
    Error::input(message, "copy or write the whole file again")
}

fn unexpected(found: &str, expected: &str) -> Error {
    Error::input(format!("found {found} in place of {expected}"), AGAIN)
}

#[derive(Default)]
struct Reader<'a> {
    input: Input<'a>,
    is_version_4: bool,
    /// By tag.
    nodes: HashMap<u64, DVec3>,
    mesh: MeshFile,
}

impl Reader<'_> {
    fn sections(&mut self) -> Result<()> {
        while !self.input.rest.trim_ascii().is_empty() {
            let word = self.input.word()?;
            let name = word.strip_prefix('$');
            let name = name.ok_or_else(|| unexpected(&quoted(word), "a section such as $Nodes"))?;
            let end = format!("$End{name}");
            self.input.end_line()?;
            match (name.to_ascii_lowercase().as_str(), self.is_version_4) {
                ("meshformat", _) => self.format()?,
                ("nodes", false) => self.node_list()?,
                ("nodes", true) => self.node_blocks()?,
                ("elements", false) => self.element_list()?,
                ("elements", true) => self.element_blocks()?,
                _ => {
                    let length = find(self.input.rest, &end).ok_or_else(cut_short)?;
                    self.input.bytes(length)?;
                }
            }
            let word = self.input.word()?;
            if !word.eq_ignore_ascii_case(&end) {
                return Err(unexpected(&quoted(word), &quoted(&end)));
            }
        }
        Ok(())
    }

    fn format(&mut self) -> Result<()> {
        let input = &mut self.input;
        self.is_version_4 = match input.word()? {
            "2" | "2.0" | "2.1" | "2.2" => false,
            "4.1" => true,
            other => {
                let version = format!("version {}", quoted(other));
                return Err(unexpected(&version, "2.2 or 4.1"));
            }
        };
        input.is_binary = input.whole_in_text()? == 1;
        input.size_bytes = input.whole_in_text()?.clamp(4, 8) as usize;
        input.end_line()?;
        if input.is_binary && input.int()? != 1 {
            return Err(unexpected("big-endian numbers", "little-endian ones"));
        }
        Ok(())
    }

    fn node(&mut self, tag: u64) -> Result<()> {
        require_count(self.nodes.len() + 1, "nodes")?;
        let position = DVec3::new(self.input.real()?, self.input.real()?, self.input.real()?);
        match self.nodes.insert(tag, position) {
            None => Ok(()),
            Some(_) => Err(Error::input(format!("node {tag} is given twice"), AGAIN)),
        }
    }

    fn node_list(&mut self) -> Result<()> {
        let count = self.input.whole_in_text()?;
        self.input.end_line()?;
        (0..count).try_for_each(|_| {
            let tag = self.input.int()?;
            self.node(tag)
        })
    }

    /// Reads the four numbers with which a section of version 4 begins.
    fn block_count(&mut self) -> Result<u64> {
        let blocks = self.input.size()?;
        (0..3).try_for_each(|_| self.input.size().map(drop))?;
        Ok(blocks)
    }

    fn node_blocks(&mut self) -> Result<()> {
        for _ in 0..self.block_count()? {
            let (dimension, _entity) = (self.input.int()?, self.input.int()?);
            let (is_parametric, count) = (self.input.int()? != 0, self.input.size()?);
            let tags = (0..count).map(|_| self.input.size());
            for tag in tags.collect::<Result<Vec<_>>>()? {
                self.node(tag)?;
                for _ in 0..dimension * u64::from(is_parametric) {
                    self.input.real()?;
                }
            }
        }
        Ok(())
    }

    /// Reads the nodes of an element, whose tags take `width` bytes if the file is binary.
    fn element(&mut self, kind: u64, width: usize) -> Result<()> {
        let count = NODES.get((kind as usize).wrapping_sub(1)).ok_or_else(|| {
            let help = "mesh the surface with elements of order 1 or 2";
            Error::input(format!("elements of type {kind} are not read"), help)
        })?;
        let tags: Vec<u64> = (0..*count)
            .map(|_| self.input.whole(width))
            .collect::<Result<_>>()?;
        let corners = tags[..corners_of(kind)].iter().map(|tag| {
            let missing = || unexpected(&format!("node {tag}"), "one that $Nodes has");
            self.nodes.get(tag).copied().ok_or_else(missing)
        });
        match &corners.collect::<Result<Vec<_>>>()?[..] {
            [] => Ok(()),
            corners => self.mesh.push(corners),
        }
    }

    fn element_list(&mut self) -> Result<()> {
        let mut left = self.input.whole_in_text()?;
        self.input.end_line()?;
        while left > 0 {
            // Text gives each element its type, and a binary file each run of them.
            let input = &mut self.input;
            let (kind, count, tags) = match input.is_binary {
                true => (input.int()?, input.int()?, input.int()? + 1),
                false => {
                    let _number = input.int()?;
                    (input.int()?, 1, input.int()?)
                }
            };
            for _ in 0..count {
                (0..tags).try_for_each(|_| self.input.int().map(drop))?;
                self.element(kind, 4)?;
            }
            left = left.saturating_sub(count);
        }
        Ok(())
    }

    fn element_blocks(&mut self) -> Result<()> {
        for _ in 0..self.block_count()? {
            let (_dimension, _entity) = (self.input.int()?, self.input.int()?);
            let (kind, count) = (self.input.int()?, self.input.size()?);
            for _ in 0..count {
                let _number = self.input.size()?;
                self.element(kind, self.input.size_bytes)?;
            }
        }
        Ok(())
    }
}
