//! `granum-files.txt`: the results that a run has recorded as its own, each before it writes it.
//! The run also holds a lock on this file, which keeps others out of the folder.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use granum_io::results::unwritable;
use granum_io::{COPIES, RESOLVED};
use granum_model::{Error, Result};

use crate::file_names::{ALWAYS, FileNames, OPTIONAL, RequestedOutput, SUMMARY};

const NAME: &str = "granum-files.txt";
const TITLE: &str = "# What granum wrote here, and all that --overwrite removes.\n";

/// The open file, with its lock.
pub(crate) struct Manifest {
    path: PathBuf,
    file: File,
    names: FileNames,
}

/// The results that an earlier run recorded in `folder`. It refuses one that is still running.
pub(crate) fn read(folder: &Path) -> Result<FileNames> {
    let Ok(file) = File::open(folder.join(NAME)) else {
        return Ok(implied_by_scene(folder));
    };
    Manifest::open(folder, file, File::try_lock_shared).map(|open| open.names.clone())
}

impl Manifest {
    /// Locks the manifest of `folder` for this run, and creates it if need be.
    pub fn lock(folder: &Path) -> Result<Self> {
        let path = folder.join(NAME);
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let file = (options.open(&path)).map_err(|cause| unwritable(&path, &cause))?;
        Self::open(folder, file, File::try_lock)
    }

    fn open(
        folder: &Path,
        mut file: File,
        lock: fn(&File) -> Result<(), TryLockError>,
    ) -> Result<Self> {
        // A disk that has no locks gives another error, and cannot keep runs apart.
        if let Err(TryLockError::WouldBlock) = lock(&file) {
            return Err(Error::input(
                format!("another run is writing to {}", folder.display()),
                "wait for it or stop it, or choose another folder with --out",
            ));
        }
        let (path, mut bytes) = (folder.join(NAME), Vec::new());
        (file.read_to_end(&mut bytes)).map_err(|cause| unwritable(&path, &cause))?;
        let text = String::from_utf8_lossy(&bytes);
        let listed = text.lines().filter(|name| is_result(name));
        let mut names: FileNames = listed.map(Into::into).collect();
        if names.is_empty() {
            names = implied_by_scene(folder);
        }
        Ok(Self { path, file, names })
    }

    pub fn names(&self) -> &FileNames {
        &self.names
    }

    /// Adds to the recorded names.
    pub fn record(&mut self, names: impl IntoIterator<Item = String>) -> Result<()> {
        self.replace(self.names.iter().cloned().chain(names).collect())
    }

    /// It is written in place, since a new file would not have the lock.
    pub fn replace(&mut self, names: FileNames) -> Result<()> {
        let lines = names.iter().map(|name| format!("{name}\n"));
        let text = format!("{TITLE}{}", String::from_iter(lines));
        let mut write = || -> io::Result<()> {
            self.file.rewind()?;
            self.file.write_all(text.as_bytes())?;
            self.file.set_len(text.len() as u64)?;
            self.file.sync_all()
        };
        write().map_err(|cause| unwritable(&self.path, &cause))?;
        self.names = names;
        Ok(())
    }
}

impl Drop for Manifest {
    /// Closing would leave it locked while a child that is being started shares the handle.
    fn drop(&mut self) {
        self.file.unlock().ok();
    }
}

/// A folder may come from someone else, so its list must not lead out of it.
fn is_result(name: &str) -> bool {
    let copy = name.strip_prefix(&format!("{COPIES}/"));
    let is_plain = |copy: &str| Path::new(copy).file_name().is_some_and(|last| last == copy);
    let is_table = is_plain(name) && (name.ends_with(".csv") || name.ends_with(".vti"));
    ALWAYS.contains(&name) || OPTIONAL.contains(&name) || is_table || copy.is_some_and(is_plain)
}

/// The results of a folder without the list, as its resolved scene and summary show them.
fn implied_by_scene(folder: &Path) -> FileNames {
    let [scene, summary] =
        [RESOLVED, SUMMARY].map(|name| fs::read_to_string(folder.join(name)).unwrap_or_default());
    if !scene.contains("# The scene as granum ") || !summary.contains("\"stepping_seconds\"") {
        return FileNames::new();
    }
    let has = |line| scene.lines().any(|found| found == line);
    let asked = RequestedOutput {
        contacts: !has("contact_interval = 0.0"),
        wall_maps: has("map = true"),
        report: !has("report = false"),
        frames: !has("frame_interval = 0.0"),
        problems: scene.contains("\nproblem_times = "),
    };
    asked.names()
}
