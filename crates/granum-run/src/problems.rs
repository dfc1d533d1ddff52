//! A step's contact problem, to be solved or saved on its own.

use std::path::{Path, PathBuf};

use granum_ccp::BodyProblem;
use granum_engine::World;
use granum_io::fclib;
use granum_io::results::unwritable;
use granum_model::{Error, Report, Result};

use crate::file_names;

/// Makes one step, and saves its contact problem as an FCLIB file in SI units.
///
/// The motion is that of [`World::step`]. The problem's bodies are the free grains by id, then the
/// pistons, then the scene's bodies. Only a world on the CPU can do this.
pub fn save_step(world: &mut dyn World, path: impl AsRef<Path>) -> Result<Report> {
    let start = world.time();
    let (report, problem) = step_problem(world)?;
    write(path.as_ref(), &problem, start)?;
    Ok(report)
}

/// As [`save_step`], but returns the problem.
pub fn step_problem(world: &mut dyn World) -> Result<(Report, BodyProblem)> {
    world.keep_problem()?;
    let report = world.step()?;
    Ok((report, kept(world)?))
}

/// The steps that a run is to save.
pub(crate) struct SavedSteps<'a> {
    /// Rising, in s.
    times: &'a [f64],
    saved: usize,
    folder: PathBuf,
}

impl<'a> SavedSteps<'a> {
    /// `results` is the run's output folder, where the first `saved` have their files.
    pub fn new(times: &'a [f64], results: &Path, saved: usize) -> Self {
        Self {
            times,
            saved,
            folder: results.join(file_names::PROBLEMS),
        }
    }

    /// How many have a file.
    pub fn count(&self) -> usize {
        self.saved
    }

    /// The times that have no file yet.
    pub fn left(&self) -> &'a [f64] {
        &self.times[self.saved..]
    }

    /// Saves the step that `world` made from `start`, once for each of the next `count` times.
    pub fn save(&mut self, world: &mut dyn World, start: f64, count: usize) -> Result<()> {
        let problem = kept(world)?;
        std::fs::create_dir_all(&self.folder).map_err(|cause| unwritable(&self.folder, &cause))?;
        for number in self.saved..self.saved + count {
            let path = self.folder.join(file_names::problem_name(number));
            write(&path, &problem, start)?;
        }
        self.saved += count;
        Ok(())
    }
}

fn write(path: &Path, problem: &BodyProblem, start: f64) -> Result<()> {
    fclib::write(path, problem, &format!("granum, the step from {start:?} s"))
}

fn kept(world: &mut dyn World) -> Result<BodyProblem> {
    let problem = world.take_problem().and_then(|kept| kept.downcast().ok());
    problem.map(|problem| *problem).ok_or_else(|| {
        let message = format!("no step could be made at {:?} s", world.time());
        Error::input(message, "save an earlier step")
    })
}
