//! The files that a scene names. A run keeps a copy of each beside its resolved scene, so that its
//! folder can be moved.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::time::SystemTime;

use granum_base::Ranks;
use granum_model::{Checkpoint, Result};

use crate::results::{replace_file_together, unwritable, write_file};
use crate::write_checkpoint;

/// The scene as it ran, within an output folder.
pub const RESOLVED: &str = "scene.resolved.toml";
/// The folder beside it for the files that it names.
pub const COPIES: &str = "scene.files";
/// The file there for the grains that a checkpoint gave.
const ORIGIN: &str = "first-grains.checkpoint";

#[derive(Clone, Debug, Default)]
pub(super) struct Inputs {
    /// By canonical path.
    files: BTreeMap<PathBuf, Input>,
    /// The names of their copies, in lower case since some disks do not tell cases apart.
    taken: HashSet<String>,
    /// The folders by which messages name them and the scene file.
    pub folders: BTreeSet<PathBuf>,
    /// The grains of the checkpoint that replaced the file's.
    pub origin: Option<Checkpoint>,
}

#[derive(Clone, Debug)]
struct Input {
    /// From the output folder.
    copy: String,
    /// As it was read.
    stamp: Option<(u64, SystemTime)>,
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let facts = fs::metadata(path).ok()?;
    Some((facts.len(), facts.modified().ok()?))
}

/// Collective: copies a file of this `length`, each rank a stretch of it.
fn copy_file(source: &Path, copy: &Path, length: u64, ranks: &Ranks) -> Result<()> {
    if !ranks.are_several() {
        return write_file(copy, |out| {
            io::copy(&mut File::open(source)?, out).map(drop)
        });
    }
    let own = ranks.stretch_of(length);
    let write = &mut |out: &mut dyn Write| {
        let mut file = File::open(source)?;
        file.seek(SeekFrom::Start(own.start))?;
        io::copy(&mut file.take(own.end - own.start), out).map(drop)
    };
    replace_file_together(ranks, copy, ((own.end - own.start) as usize, write))
}

/// From the output folder.
pub(super) fn origin_copy() -> String {
    format!("{COPIES}/{ORIGIN}")
}

impl Inputs {
    /// Notes the file at `path`, and returns the path of its copy from the output folder.
    pub fn add(&mut self, path: &Path) -> io::Result<String> {
        let canonical = path.canonicalize()?;
        self.folders.extend(path.parent().map(Path::to_owned));
        let input = self.files.entry(canonical).or_insert_with(|| {
            let own = path.file_name().unwrap_or_default().to_string_lossy();
            let mut name = own.replace(|letter: char| letter.is_control() || letter == '\\', "_");
            while name == ORIGIN || !self.taken.insert(name.to_lowercase()) {
                name = format!("{}-{name}", self.taken.len());
            }
            let (copy, stamp) = (format!("{COPIES}/{name}"), stamp(path));
            Input { copy, stamp }
        });
        Ok(input.copy.clone())
    }

    /// What the resolved scene names: each file's path from the output folder, and the canonical
    /// path of its source unless it is made from memory.
    pub fn copies(&self) -> impl Iterator<Item = (String, Option<&Path>)> {
        let files = self.files.iter();
        let files = files.map(|(source, input)| (input.copy.clone(), Some(source.as_path())));
        files.chain(self.origin.as_ref().map(|_| (origin_copy(), None)))
    }

    /// Collective: writes the resolved scene `text` into `folder`, with those of its files that
    /// are not there yet. It returns a warning for each that could not be kept.
    pub fn write(&self, folder: &Path, text: &str, ranks: &Ranks) -> Result<Vec<String>> {
        let (copies, origin) = (folder.join(COPIES), folder.join(origin_copy()));
        if self.copies().next().is_some() {
            ranks.on_first(|| fs::create_dir_all(&copies).map_err(|e| unwritable(&copies, &e)))?;
        }
        let (mut files, mut warnings) = (Vec::from_iter(&self.files), Vec::new());
        // The machines of ranks may have them in different folders.
        files.sort_by_key(|(_, input)| &input.copy);
        for (source, input) in files {
            let copy = folder.join(&input.copy);
            if !ranks.any(ranks.is_first() && !copy.exists()) {
                continue;
            } else if !ranks.any(stamp(source) != input.stamp) {
                copy_file(source, &copy, input.stamp.map_or(0, |stamp| stamp.0), ranks)?;
            } else {
                warnings.push(format!(
                    "{} could not be kept, since the file changed after it was read; put it there \
                     before you run {RESOLVED}",
                    input.copy
                ));
            }
        }
        if let Some(grains) = &self.origin
            && ranks.any(ranks.is_first() && !origin.exists())
        {
            write_checkpoint(&origin, grains)?;
        }
        ranks.on_first(|| {
            write_file(&folder.join(RESOLVED), |out| out.write_all(text.as_bytes()))
        })?;
        Ok(warnings)
    }

    /// A `message` without the absolute folders of the scene's files and of the `results`, which
    /// mean nothing to whoever gets those.
    pub fn portable(&self, message: &str, results: &Path) -> String {
        let folders = self.folders.iter().map(PathBuf::as_path).chain([results]);
        let mut folders =
            Vec::from_iter(folders.filter(|f| f.is_absolute() && f.parent().is_some()));
        // An inner folder comes before the one around it.
        folders.sort_unstable_by(|a, b| b.cmp(a));
        let mut message = message.to_owned();
        for folder in folders {
            let folder = folder.display().to_string();
            let folder = folder.trim_end_matches(MAIN_SEPARATOR);
            message = message.replace(&format!("{folder}{MAIN_SEPARATOR}"), "");
        }
        message
    }
}
