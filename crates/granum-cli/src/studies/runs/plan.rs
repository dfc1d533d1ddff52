//! A job that has been checked, and how far an earlier start of the study got with it.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use granum_io::{RESOLVED, SceneFile};
use granum_model::{Error, Result, Scene};
use granum_render::REPORT;
use granum_run::Run;

use super::job::Job;
use super::results::Results;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    New,
    Begun,
    Done,
}

pub struct Plan {
    pub job: Job,
    pub(super) stage: Stage,
    /// In s.
    pub(super) duration: f64,
    pub(super) spheres: usize,
    /// The scene file and the files that it names, by their canonical paths.
    pub(super) inputs: Vec<PathBuf>,
    fingerprint: u64,
}

impl Plan {
    /// `file` is the job's. It refuses a folder that holds another run, and writes nothing.
    pub(super) fn new(job: Job, file: &SceneFile, overwrite: bool) -> Result<Self> {
        Run::overwriting(file, &job.folder)?;
        let (folder, fingerprint) = (&job.folder, fingerprint(file));
        let stage = if overwrite || !folder.join(RESOLVED).exists() {
            Stage::New
        } else if fingerprint_in(folder, file) != Some(fingerprint) {
            return Err(Error::input(
                format!(
                    "{} holds a run of another scene: its keys, its files or granum's version \
                     have changed since",
                    folder.display()
                ),
                "pass --overwrite to start again, or move the earlier results away",
            ));
        } else if Results::read(folder).is_ok() && folder.join(REPORT).exists() >= file.has_report()
        {
            Stage::Done
        } else {
            Stage::Begun
        };
        let named = file
            .copies()
            .filter_map(|(_, path)| path.map(Path::to_owned));
        Ok(Self {
            stage,
            duration: file.duration(),
            spheres: file.scene().sphere_count(),
            inputs: named.chain(job.source.path.canonicalize()).collect(),
            fingerprint,
            job,
        })
    }

    /// Loads the scene again, since the grains of all runs might not fit in memory.
    pub(super) fn load(&self) -> Result<SceneFile> {
        let file = self.job.load()?;
        if fingerprint(&file) == self.fingerprint {
            return Ok(file);
        }
        Err(Error::input(
            "a file that the scene names has changed since the study began",
            "put the file back and repeat the command, or pass --overwrite to start again",
        ))
    }
}

/// Of all that decides a run: the resolved scene, and the content of its files.
fn fingerprint(file: &SceneFile) -> u64 {
    let mut hasher = DefaultHasher::new();
    file.resolved().hash(&mut hasher);
    for (_, source) in file.copies() {
        match source {
            Some(path) => hash_file(path, &mut hasher).is_ok().hash(&mut hasher),
            None => hash_grains(file.scene(), &mut hasher),
        }
    }
    hasher.finish()
}

/// The same from the copies in a run's folder, if it has all that `file` names.
fn fingerprint_in(folder: &Path, file: &SceneFile) -> Option<u64> {
    let (mut hasher, resolved) = (DefaultHasher::new(), folder.join(RESOLVED));
    fs::read_to_string(&resolved).ok()?.hash(&mut hasher);
    for (copy, source) in file.copies() {
        match source {
            Some(_) => (hash_file(&folder.join(copy), &mut hasher).is_ok()).hash(&mut hasher),
            None => hash_grains(SceneFile::load(&resolved).ok()?.scene(), &mut hasher),
        }
    }
    Some(hasher.finish())
}

fn hash_file(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    let mut file = BufReader::new(File::open(path)?);
    while let bytes @ [_, ..] = file.fill_buf()? {
        let length = bytes.len();
        hasher.write(bytes);
        file.consume(length);
    }
    Ok(())
}

/// For the grains of `grains_from`, of whose checkpoint a run keeps only a part.
fn hash_grains(scene: &Scene, hasher: &mut DefaultHasher) {
    for grain in scene.grains() {
        let sphere = grain.position().extend(grain.radius());
        sphere.to_array().map(f64::to_bits).hash(hasher);
    }
}
