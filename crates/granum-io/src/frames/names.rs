//! What the files of frames are called.

use std::fs;
use std::path::{Path, PathBuf};

use crate::results::unfinished;

/// The folder of the frames, within the output folder.
pub const FOLDER: &str = "frames";
/// The list of the frames and their times, within the output folder.
pub const INDEX: &str = "frames.pvd";

/// One of the files of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameFile {
    /// The list of the others.
    Blocks,
    /// The spheres.
    Grains,
    /// The surfaces of the convex grains.
    Solids,
    /// The surface of each of their shapes, for a radius of 1.
    Shapes,
    /// The wall of this index.
    Wall(usize),
    /// All bodies.
    Bodies,
    /// The contacts that carry load.
    Contacts,
    /// The spheres, as LAMMPS would dump them.
    Dump,
}

impl FrameFile {
    /// Its name in the frame of this number.
    pub fn name(self, frame: usize) -> String {
        match self {
            Self::Blocks => format!("frame_{frame:06}.vtm"),
            Self::Grains => format!("grains_{frame:06}.vtp"),
            Self::Solids => format!("solids_{frame:06}.vtp"),
            Self::Shapes => format!("shapes_{frame:06}.vtp"),
            Self::Wall(wall) => format!("wall{wall}_{frame:06}.vtp"),
            Self::Bodies => format!("bodies_{frame:06}.vtp"),
            Self::Contacts => format!("contacts_{frame:06}.vtp"),
            Self::Dump => format!("grains_{frame:06}.dump"),
        }
    }

    /// Its path in the frame to which another `file` belongs.
    pub fn beside(self, file: &Path) -> Option<PathBuf> {
        Some(file.with_file_name(self.name(frame_of(file.file_name()?.to_str()?)?)))
    }

    /// The name of one rank's piece of it.
    pub fn piece_name(self, frame: usize, rank: usize) -> String {
        self.name(frame).replacen('_', &format!("{rank}_"), 1)
    }

    /// The name of the file that joins its pieces.
    pub fn list_name(self, frame: usize) -> String {
        self.name(frame).replace(".vtp", ".pvtp")
    }
}

/// The files in `frames/` of the output folder that a run could have written, even in part, each
/// with the number of its frame.
pub fn frame_files(folder: &Path) -> impl Iterator<Item = (usize, PathBuf)> + use<> {
    let entries = fs::read_dir(folder.join(FOLDER)).into_iter().flatten();
    (entries.flatten())
        .filter_map(|file| Some((frame_of(file.file_name().to_str()?)?, file.path())))
}

fn frame_of(name: &str) -> Option<usize> {
    use FrameFile::{Blocks, Bodies, Contacts, Dump, Grains, Shapes, Solids, Wall};

    let name = unfinished(name).unwrap_or(name);
    let (kind, rest) = name.split_once('_')?;
    let frame = rest.split_once('.')?.0.parse().ok()?;
    let number = kind.trim_start_matches(char::is_alphabetic).parse().ok();
    let whole = [Blocks, Grains, Solids, Shapes, Bodies, Contacts, Dump].into_iter();
    let whole = whole.chain(number.map(Wall)).map(|file| file.name(frame));
    let shared = [Grains, Solids, Contacts].into_iter().flat_map(|file| {
        let piece = number.map(|rank| file.piece_name(frame, rank));
        piece.into_iter().chain([file.list_name(frame)])
    });
    (whole.chain(shared).any(|known| known == name)).then_some(frame)
}
