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
            Self::Wall(wall) => format!("wall{wall}_{frame:06}.vtp"),
            Self::Bodies => format!("bodies_{frame:06}.vtp"),
            Self::Contacts => format!("contacts_{frame:06}.vtp"),
            Self::Dump => format!("grains_{frame:06}.dump"),
        }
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
    use FrameFile::{Blocks, Bodies, Contacts, Dump, Grains, Wall};

    let name = unfinished(name).unwrap_or(name);
    let (kind, rest) = name.split_once('_')?;
    let frame = rest.split_once('.')?.0.parse().ok()?;
    let wall = kind.strip_prefix("wall").and_then(|n| n.parse().ok());
    let files = [Blocks, Grains, Bodies, Contacts, Dump].into_iter();
    (files.chain(wall.map(Wall)))
        .any(|file| file.name(frame) == name)
        .then_some(frame)
}
