//! A study's folder. Its record lists the folders of its runs, and is locked while it goes on.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};

use granum_io::frames::{self, frame_files};
use granum_io::results::unwritable;
use granum_model::{Error, Result};

use super::plan::Plan;

const TITLE: &str = "# The runs that granum made here, whose results --overwrite removes.\n";
/// In a run's folder, the list of its results.
const MANIFEST: &str = "granum-files.txt";
const MOVE_IT: &str = "move it away, or choose another folder with --out";

/// The names of the files that one kind of study writes beside its runs.
pub struct FolderKind {
    pub record: &'static str,
    pub results: &'static [&'static str],
}

pub struct StudyFolder {
    pub path: PathBuf,
    kind: &'static FolderKind,
    /// Open and locked, once it exists.
    record: Option<File>,
    /// The names of the runs' folders.
    pub runs: BTreeSet<String>,
}

impl StudyFolder {
    /// Refuses a folder that is in use, or has a user's file in the way. It writes nothing.
    pub fn open(path: PathBuf, kind: &'static FolderKind) -> Result<Self> {
        let mut folder = Self {
            path,
            kind,
            record: None,
            runs: BTreeSet::new(),
        };
        let path = &folder.path;
        if path.exists() && !path.is_dir() {
            let message = format!("the output folder {} is a file", path.display());
            return Err(Error::input(message, MOVE_IT));
        }
        let mut results = kind.results.iter().map(|name| path.join(name));
        if path.join(kind.record).exists() {
            folder.lock()?;
        } else if let Some(found) = results.find(|path| path.symlink_metadata().is_ok()) {
            return Err(in_the_way(&found));
        }
        Ok(folder)
    }

    fn lock(&mut self) -> Result<()> {
        let (path, mut text) = (self.path.join(self.kind.record), String::new());
        let mut options = File::options();
        let file = (options.read(true).write(true).create(true).truncate(false)).open(&path);
        let mut file = file.map_err(|cause| unwritable(&path, &cause))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let message = format!("another study is writing to {}", self.path.display());
            let help = "wait for it or stop it, or choose another folder with --out";
            return Err(Error::input(message, help));
        }
        if file.read_to_string(&mut text).is_err() || !text.is_empty() && !text.starts_with(TITLE) {
            return Err(in_the_way(&path));
        }
        let names = text.lines().skip(1).filter(|name| depth(name) == Some(1));
        (self.runs, self.record) = (names.map(Into::into).collect(), Some(file));
        Ok(())
    }

    /// Takes the folder for a study that starts with `plans`, and removes the earlier study's own
    /// results. With `overwrite` it removes those of its runs too.
    pub fn claim(&mut self, plans: &[Plan], overwrite: bool) -> Result<()> {
        if overwrite {
            self.require_outside(plans.iter().flat_map(|plan| &plan.inputs))?;
        }
        fs::create_dir_all(&self.path).map_err(|cause| unwritable(&self.path, &cause))?;
        if self.record.is_none() {
            self.lock()?;
        }
        (self.kind.results.iter()).try_for_each(|name| remove(&self.path.join(name)))?;
        if overwrite {
            let runs = std::mem::take(&mut self.runs);
            (runs.iter()).try_for_each(|name| remove_run(&self.path.join(name)))?;
            self.edit_record(|file| file.set_len(0))?;
        }
        self.record(plans)
    }

    fn require_outside<'a>(&self, inputs: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        let runs = self.runs.iter().map(|name| self.path.join(name));
        let runs = BTreeSet::from_iter(runs.filter_map(|run| run.canonicalize().ok()));
        for input in inputs {
            if input.ancestors().any(|folder| runs.contains(folder)) {
                return Err(Error::input(
                    format!("the study would remove its own input, {}", input.display()),
                    "choose another folder with --out, or load a copy of the file",
                ));
            }
        }
        Ok(())
    }

    /// Adds runs to the record, before they are made.
    pub fn record(&mut self, plans: &[Plan]) -> Result<()> {
        let names = plans
            .iter()
            .filter_map(|p| p.job.folder.file_name()?.to_str());
        let added = names.filter(|&name| self.runs.insert(name.into()));
        let lines = String::from_iter(added.map(|name| format!("{name}\n")));
        self.edit_record(|file| {
            let is_empty = file.seek(io::SeekFrom::End(0))? == 0;
            file.write_all(
                [if is_empty { TITLE } else { "" }, &lines]
                    .concat()
                    .as_bytes(),
            )
        })
    }

    fn edit_record(&mut self, edit: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        let edited = self.record.as_mut().map_or(Ok(()), edit);
        edited.map_err(|cause| unwritable(&self.path.join(self.kind.record), &cause))
    }
}

fn in_the_way(path: &Path) -> Error {
    let message = format!("{} is in the way, and no study wrote it", path.display());
    Error::input(message, MOVE_IT)
}

/// The number of parts of a path that stays within its folder. A list may come from someone else.
fn depth(name: &str) -> Option<usize> {
    let mut parts = Path::new(name).components();
    parts.try_fold(0, |n, part| {
        matches!(part, Component::Normal(_)).then_some(n + 1)
    })
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(unwritable(path, &cause)),
        _ => Ok(()),
    }
}

/// Removes the files that a run recorded as its own, and its folder if nothing else is in it.
fn remove_run(folder: &Path) -> Result<()> {
    let (manifest, Ok(inside)) = (folder.join(MANIFEST), folder.canonicalize()) else {
        return Ok(());
    };
    let listed = fs::read_to_string(&manifest).unwrap_or_default();
    let names = Vec::from_iter(listed.lines().filter(|name| depth(name).is_some()));
    let mut files = Vec::from_iter(names.iter().map(|name| folder.join(name)));
    if names.contains(&frames::FOLDER) {
        files.extend(frame_files(folder).map(|(_, path)| path));
    }
    files.retain(|path| (path.canonicalize()).is_ok_and(|p| p.is_file() && p.starts_with(&inside)));
    files.iter().try_for_each(|path| remove(path))?;
    // These calls fail for a folder that is not empty, which then stays.
    for inner in [frames::FOLDER, granum_io::COPIES] {
        fs::remove_dir(folder.join(inner)).ok();
    }
    if fs::read_dir(folder).is_ok_and(|entries| entries.count() <= 1) {
        remove(&manifest)?;
        fs::remove_dir(folder).ok();
    }
    Ok(())
}
