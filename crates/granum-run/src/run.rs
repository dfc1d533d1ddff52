//! The run loop: step, write a row, report progress.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use granum_io::SceneFile;
use granum_io::results::{Series, SeriesRow, write_file, write_grains};
use granum_model::{Error, Grain, Report, Result, Scene, World};

use crate::folder::{self, Folder};
use crate::schedule::Schedule;
use crate::{Status, Summary};

/// A scene file and the folder that will get its results: what `granum run` does.
#[derive(Debug)]
pub struct Run<'a> {
    file: &'a SceneFile,
    folder: Folder,
}

impl<'a> Run<'a> {
    /// A run into `folder`, which must hold no earlier results. Nothing is written yet.
    pub fn new(file: &'a SceneFile, folder: impl Into<PathBuf>) -> Result<Self> {
        Self::checked(file, folder.into(), false)
    }

    /// A run that will replace earlier results in `folder`, and leave other files there alone.
    pub fn overwriting(file: &'a SceneFile, folder: impl Into<PathBuf>) -> Result<Self> {
        Self::checked(file, folder.into(), true)
    }

    fn checked(file: &'a SceneFile, path: PathBuf, may_overwrite: bool) -> Result<Self> {
        let folder = Folder {
            path,
            may_overwrite,
        };
        folder.check(file.inputs())?;
        Ok(Self { file, folder })
    }

    /// Steps `world`, newly made from the file's scene, to the duration, and writes the results.
    ///
    /// `progress` sees the run so far every few steps, and may break to end it early. A run that
    /// ends early or fails still leaves its summary and, if it can be read, the last whole state.
    pub fn execute(
        self,
        world: &mut dyn World,
        mut progress: impl FnMut(&Summary) -> ControlFlow<()>,
    ) -> Result<Summary> {
        if world.time() != 0.0 {
            return Err(Error::input(
                format!(
                    "the world is at {:?} s, but a run starts at 0",
                    world.time()
                ),
                "make a new world from the file's scene",
            ));
        }
        let (file, path) = (self.file, |name| self.folder.path.join(name));
        // Another run may have used the folder while the world was being made.
        self.folder.check(file.inputs())?;
        self.folder.clear()?;
        let resolved = file.resolved();
        write_file(&path(folder::RESOLVED), |out| {
            out.write_all(resolved.as_bytes())
        })?;
        let mut summary = Summary::new(file);
        summary.write(&path(folder::SUMMARY), file, world, None)?;

        let stepped = self.step_to_end(world, &mut summary, &mut progress);
        let saved = (world.grains()).and_then(|grains| {
            write_grains(&path(folder::FINAL), &grains, file.scene().materials())
        });
        let outcome =
            (stepped.and_then(|status| saved.map(|()| status))).map_err(|e| file.locate(e));
        summary.status = *outcome.as_ref().unwrap_or(&Status::Failed);
        summary.time = world.time();
        let written = summary.write(&path(folder::SUMMARY), file, world, outcome.as_ref().err());
        outcome.and(written).map(|()| summary)
    }

    fn step_to_end(
        &self,
        world: &mut dyn World,
        summary: &mut Summary,
        progress: &mut impl FnMut(&Summary) -> ControlFlow<()>,
    ) -> Result<Status> {
        let (scene, end) = (self.file.scene(), self.file.duration());
        let mut series = Series::create(&self.folder.path.join(folder::SERIES), scene.walls())?;
        let mut since_row = Report::default();
        series.append(&SeriesRow {
            kinetic_energy: initial_energy(scene),
            ..row(scene, 0.0, &since_row)
        })?;
        let mut schedule = Schedule::new(self.file.series_interval(), scene.grains().len());
        while summary.time < end {
            let start = Instant::now();
            let report = world.advance_toward(end, schedule.next_pause(summary.time));
            summary.stepping_seconds += start.elapsed().as_secs_f64();
            let report = report?;
            summary.time = world.time();
            summary.report.merge(&report);
            since_row.merge(&report);

            let has_ended = summary.time >= end;
            let must_stop = progress(summary).is_break() && !has_ended;
            if schedule.enter(summary.time, &report) || has_ended || must_stop {
                series.append(&row(scene, summary.time, &std::mem::take(&mut since_row)))?;
            }
            if must_stop {
                return Ok(Status::Interrupted);
            }
        }
        Ok(Status::Done)
    }
}

/// The row at `time`, from the report of the steps since the previous row.
fn row(scene: &Scene, time: f64, report: &Report) -> SeriesRow {
    let walls = scene.walls().iter().filter_map(|w| scene.wall_id(w.name()));
    SeriesRow {
        time,
        grains: scene.grains().len(),
        contacts: report.contacts(),
        kinetic_energy: report.kinetic_energy(),
        peak_overlap: report.peak_overlap(),
        loads: walls.map(|wall| report.wall_load(wall)).collect(),
    }
}

/// The kinetic energy before any step, in J. A solid sphere's inertia is 2/5 m r².
fn initial_energy(scene: &Scene) -> f64 {
    let energy = |grain: &Grain| {
        let rim_speed = grain.angular_velocity() * grain.radius();
        scene.mass(grain)
            * (0.5 * grain.velocity().length_squared() + 0.2 * rim_speed.length_squared())
    };
    // An empty `sum` of floats is −0.
    scene
        .grains()
        .iter()
        .map(energy)
        .fold(0.0, |sum, e| sum + e)
}
