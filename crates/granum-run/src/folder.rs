//! The output folder: which files are granum's, and when they may be replaced.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use granum_io::frames::{INDEX, frame_files};
use granum_io::results::unwritable;
use granum_model::{Error, Result};
use granum_render::REPORT;

pub(crate) const FINAL: &str = "final.csv";
pub(crate) const SERIES: &str = "series.csv";
pub(crate) const SUMMARY: &str = "summary.json";
pub(crate) const RESOLVED: &str = "scene.resolved.toml";
pub(crate) const CONTACTS: &str = "contacts.csv";
pub(crate) const WALL_MAPS: &str = "wall_maps.csv";
pub(crate) const NIPS: &str = "nips.csv";
pub(crate) const CHECKPOINT: &str = "checkpoint";
/// The checkpoint is removed first, so that it never outlasts the results that it counts on.
const RESULTS: [&str; 10] = [
    CHECKPOINT, FINAL, SERIES, SUMMARY, RESOLVED, CONTACTS, WALL_MAPS, NIPS, INDEX, REPORT,
];
/// The folder of saved steps.
pub(crate) const PROBLEMS: &str = "problems";

pub(crate) fn problem_name(number: usize) -> String {
    format!("{number:04}.hdf5")
}

#[derive(Debug)]
pub(crate) struct Folder {
    pub path: PathBuf,
    pub may_overwrite: bool,
}

impl Folder {
    /// Refuses a folder that a run may not write to. `inputs` are canonical paths.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        let shown = self.path.display();
        if self.path.exists() && !self.path.is_dir() {
            let message = format!("the output folder {shown} is a file");
            return Err(Error::input(message, "choose another with --out"));
        }
        for result in self.earlier_results() {
            if !self.may_overwrite {
                return Err(Error::input(
                    format!("{} is there from an earlier run", result.display()),
                    "pass --overwrite to replace the results or --resume to continue them, or choose \
                     another folder with --out",
                ));
            }
            if result.canonicalize().is_ok_and(|r| inputs.contains(&r)) {
                return Err(Error::input(
                    format!(
                        "the run would overwrite its own input, {}",
                        result.display()
                    ),
                    "choose another folder with --out, or load a copy of the file",
                ));
            }
        }
        Ok(())
    }

    /// Creates the folder, and keeps other runs out of it where the system can lock one.
    pub fn claim(&self) -> Result<Claim> {
        fs::create_dir_all(&self.path).map_err(|cause| unwritable(&self.path, &cause))?;
        let handle = File::open(&self.path).ok();
        match handle.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::WouldBlock)) => Err(Error::input(
                format!("another run is writing to {}", self.path.display()),
                "wait for it or stop it, or choose another folder with --out",
            )),
            _ => Ok(Claim(handle)),
        }
    }

    /// Removes the earlier results and nothing else.
    pub fn clear(&self) -> Result<()> {
        remove(self.earlier_results())
    }

    /// Removes what a run writes only as it stops, and the saved steps from this number on.
    pub fn reopen(&self, problems: usize) -> Result<()> {
        let closing = [FINAL, WALL_MAPS, NIPS, REPORT].map(|name| self.path.join(name));
        let later = (problems..).map(|number| self.path.join(PROBLEMS).join(problem_name(number)));
        remove(
            closing
                .into_iter()
                .chain(later.take_while(|path| path.exists())),
        )
    }

    fn earlier_results(&self) -> impl Iterator<Item = PathBuf> {
        let paths = RESULTS.into_iter().map(|name| self.path.join(name));
        let problems = fs::read_dir(self.path.join(PROBLEMS)).into_iter().flatten();
        let problems = problems.flatten().map(|entry| entry.path());
        (paths.filter(|path| Path::symlink_metadata(path).is_ok()))
            .chain(problems.filter(|path| is_problem(path)))
            .chain(frame_files(&self.path).map(|(_, path)| path))
    }
}

/// The lock on a folder.
pub(crate) struct Claim(Option<File>);

impl Drop for Claim {
    /// Closing would leave it locked while a child that is being started shares the handle.
    fn drop(&mut self) {
        self.0.iter().for_each(|handle| drop(handle.unlock()));
    }
}

fn remove(mut results: impl Iterator<Item = PathBuf>) -> Result<()> {
    results.try_for_each(|result| match fs::remove_file(&result) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(unwritable(&result, &cause)),
        _ => Ok(()),
    })
}

/// Whether a run could have given a saved step this name.
fn is_problem(path: &Path) -> bool {
    let number = path
        .file_stem()
        .and_then(|stem| stem.to_str()?.parse().ok());
    number.is_some_and(|number| path.ends_with(problem_name(number)))
}
