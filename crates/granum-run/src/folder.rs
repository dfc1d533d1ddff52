//! The output folder: which files a run writes there, and when it may replace one.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use granum_io::frames::{self, frame_files};
use granum_io::results::{unfinished, unwritable};
use granum_io::{COPIES, SceneFile};
use granum_model::{Error, Result};
use granum_render::REPORT;

use crate::file_names::{
    CHECKPOINT, FINAL, FileNames, NIPS, PROBLEMS, RequestedOutput, of_measures, problem_name,
};
use crate::grain_logs::log_names;
use crate::manifest::{self, Manifest};

/// A run writes these, and the files of its measures, only as it stops.
const CLOSING: [&str; 3] = [FINAL, NIPS, REPORT];
const MOVE_IT: &str = "move it away, or choose another folder with --out";

/// What a run does about the results of an earlier one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EarlierResults {
    Refuse,
    Replace,
    Continue,
}

#[derive(Debug)]
pub(crate) struct Folder<'a> {
    pub path: PathBuf,
    pub file: &'a SceneFile,
    pub earlier: EarlierResults,
}

impl Folder<'_> {
    /// The results that the run is sure to write.
    fn planned(&self) -> FileNames {
        let file = self.file;
        let asked = RequestedOutput {
            contacts: file.contact_interval().is_some(),
            wall_maps: file.scene().walls().iter().any(|wall| wall.has_map()),
            report: file.has_report(),
            frames: file.frame_interval().is_some(),
            problems: !file.problem_times().is_empty(),
        };
        let mut names = asked.names();
        names.extend(file.copies().map(|(name, _)| name));
        names.extend(of_measures(file.scene()).chain(log_names(file.scene())));
        names
    }

    /// The copies of the scene's files that are those files themselves, as when the folder's own
    /// resolved scene is run.
    fn sources(&self) -> FileNames {
        let is_source = |(name, source): &(String, Option<&Path>)| {
            source.is_some() && self.path.join(name).canonicalize().ok().as_deref() == *source
        };
        let sources = self.file.copies().filter(is_source);
        sources.map(|(name, _)| name).collect()
    }

    /// Refuses a folder that the run may not write to. It changes nothing.
    pub fn check(&self) -> Result<()> {
        self.check_against(&manifest::read(&self.path)?)
    }

    /// `recorded` are the results of an earlier run.
    fn check_against(&self, recorded: &FileNames) -> Result<()> {
        let (planned, sources) = (self.planned(), self.sources());
        let has_copies = self.file.copies().next().is_some();
        let mut inner = vec![frames::FOLDER, PROBLEMS];
        inner.retain(|name| planned.contains(*name));
        inner.extend(has_copies.then_some(COPIES));
        let inner = inner.into_iter().map(|name| self.path.join(name));
        let mut folders = [self.path.clone()].into_iter().chain(inner);
        if let Some(path) = folders.find(|path| path.exists() && !path.is_dir()) {
            let message = format!("the output folder {} is a file", path.display());
            return Err(Error::input(message, MOVE_IT));
        }

        let inputs = BTreeSet::from_iter(self.file.copies().filter_map(|(_, source)| source));
        let touched = recorded.union(&planned).map(String::as_str).chain([NIPS]);
        for name in touched.filter(|name| !sources.contains(*name)) {
            // A resumed run has the same scene, so the files that the scene asks for are its own.
            let is_own =
                recorded.contains(name) || self.earlier == EarlierResults::Continue && name != NIPS;
            for path in self.files_of(name) {
                let is_input = path.canonicalize().is_ok_and(|p| inputs.contains(&*p));
                self.check_file(&path, is_own, is_input)?;
            }
        }
        Ok(())
    }

    /// Refuses to write or remove the file at `path`, which exists, unless the run may.
    fn check_file(&self, path: &Path, is_own: bool, is_input: bool) -> Result<()> {
        let shown = path.display();
        Err(if !is_own || path.is_dir() {
            let message =
                format!("{shown} is in the way, and no earlier run recorded it as its own");
            Error::input(message, MOVE_IT)
        } else if self.earlier == EarlierResults::Refuse {
            Error::input(
                format!("{shown} is there from an earlier run"),
                "pass --overwrite to replace the results or --resume to continue them, or choose \
                 another folder with --out",
            )
        } else if is_input {
            Error::input(
                format!("the run would overwrite its own input, {shown}"),
                "choose another folder with --out, or load a copy of the file",
            )
        } else {
            return Ok(());
        })
    }

    /// Creates the folder, keeps other runs out of it, and records what this one will write.
    pub fn claim(&self) -> Result<Manifest> {
        // Another run may have used the folder while the world was being made.
        self.check()?;
        fs::create_dir_all(&self.path).map_err(|cause| unwritable(&self.path, &cause))?;
        let mut manifest = Manifest::lock(&self.path)?;
        self.check_against(manifest.names())?;
        manifest.record(self.planned())?;
        remove(self.unfinished(manifest.names()))?;
        Ok(manifest)
    }

    /// What a run that was killed left of the files that it was writing.
    /// `Frames` removes the unfinished frames.
    fn unfinished(&self, recorded: &FileNames) -> impl Iterator<Item = PathBuf> {
        ["", COPIES, PROBLEMS].into_iter().flat_map(move |inner| {
            let is_own = move |target: &str| match inner {
                COPIES => recorded.contains(&format!("{COPIES}/{target}")),
                PROBLEMS => recorded.contains(inner) && problem_number(target.as_ref()).is_some(),
                _ => recorded.contains(target),
            };
            paths_in(self.path.join(inner)).filter(move |path| {
                let name = path.file_name().and_then(|name| name.to_str());
                name.and_then(unfinished).is_some_and(is_own)
            })
        })
    }

    /// Removes the earlier results, once the checkpoint is this run's.
    pub fn clear(&self, manifest: &mut Manifest) -> Result<()> {
        let sources = self.sources();
        let is_gone = |name: &&String| *name != CHECKPOINT && !sources.contains(*name);
        let gone = manifest.names().iter().filter(is_gone);
        remove(gone.flat_map(|name| self.files_of(name)))?;
        manifest.replace(self.planned())
    }

    /// Removes what a run writes only as it stops, and the saved steps from this number on.
    pub fn reopen(&self, manifest: &Manifest, problems: usize) -> Result<()> {
        let is_own = |name: &&str| manifest.names().contains(*name);
        let measures = Vec::from_iter(of_measures(self.file.scene()));
        let closing = (CLOSING
            .into_iter()
            .chain(measures.iter().map(String::as_str)))
        .filter(is_own);
        let saved = [PROBLEMS].into_iter().filter(is_own);
        let saved = saved.flat_map(|name| self.files_of(name));
        let later = saved.filter(|path| problem_number(path) >= Some(problems));
        remove(closing.map(|name| self.path.join(name)).chain(later))
    }

    /// The files that exist of the result of this name.
    fn files_of(&self, name: &str) -> Vec<PathBuf> {
        let path = self.path.join(name);
        match name {
            frames::FOLDER => frame_files(&self.path).map(|(_, path)| path).collect(),
            PROBLEMS => Vec::from_iter(paths_in(path).filter(|p| problem_number(p).is_some())),
            _ => Vec::from_iter(path.symlink_metadata().is_ok().then_some(path)),
        }
    }
}

/// Empty if the folder cannot be read.
fn paths_in(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

fn remove(mut results: impl Iterator<Item = PathBuf>) -> Result<()> {
    results.try_for_each(|result| match fs::remove_file(&result) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(unwritable(&result, &cause)),
        _ => Ok(()),
    })
}

/// The number of the saved step to which a run would give this name.
fn problem_number(path: &Path) -> Option<usize> {
    let number = path.file_stem()?.to_str()?.parse().ok()?;
    path.ends_with(problem_name(number)).then_some(number)
}
