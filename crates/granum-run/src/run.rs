//! The run loop: step, write a row, report progress.
//!
//! For a scene that ranks share, all of it is collective, and only the first manages the folder.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use granum_engine::World;
use granum_io::SceneFile;
use granum_io::results::write_nips;
use granum_model::{Checkpoint, Error, Report, Result, Warning};
use granum_render::write_report;

use crate::checkpoint_writer::CheckpointWriter;
use crate::closing::save_state;
use crate::file_names;
use crate::folder::{EarlierResults, Folder};
use crate::manifest::Manifest;
use crate::means::read_means;
use crate::outputs::Outputs;
use crate::run_state::RunState;
use crate::schedule::Due;
use crate::{Status, Summary};

/// A scene file and the folder that will get its results: what `granum run` does.
#[derive(Debug)]
pub struct Run<'a> {
    file: &'a SceneFile,
    folder: Folder<'a>,
    /// The state from which it starts, if it continues an earlier run.
    resumed: Option<RunState>,
}

/// A run that lacks only its report, which is made from the other files.
#[doc(hidden)]
pub struct Ending<'a> {
    folder: Folder<'a>,
    outcome: Result<Summary>,
    /// It keeps other runs out of the folder.
    _lock: Option<Manifest>,
}

impl Ending<'_> {
    /// Writes the report, also of a run that failed, and says how the run went.
    pub fn finish(self) -> Result<Summary> {
        let Folder { file, path, .. } = &self.folder;
        let reported = match file.has_report() {
            true => file.scene().ranks().on_first(|| write_report(path)),
            false => Ok(()),
        };
        self.outcome.and_then(|summary| reported.map(|()| summary))
    }
}

impl<'a> Run<'a> {
    /// A run into `folder`, which must hold no earlier results. Nothing is written yet.
    pub fn new(file: &'a SceneFile, folder: impl Into<PathBuf>) -> Result<Self> {
        Self::checked(file, folder.into(), EarlierResults::Refuse)
    }

    /// A run that will replace what an earlier one in `folder` recorded as its own, and nothing else.
    pub fn overwriting(file: &'a SceneFile, folder: impl Into<PathBuf>) -> Result<Self> {
        Self::checked(file, folder.into(), EarlierResults::Replace)
    }

    /// A run that continues the one in `folder` from its `checkpoint`. Nothing is written yet.
    ///
    /// Its world is made from [`SceneFile::resumed_scene`]. The rows and frames that were written
    /// after the checkpoint will be replaced.
    pub fn resuming(
        file: &'a SceneFile,
        folder: impl Into<PathBuf>,
        checkpoint: &Checkpoint,
    ) -> Result<Self> {
        let run = Self::checked(file, folder.into(), EarlierResults::Continue)?;
        file.require_unchanged(checkpoint)?;
        let state = RunState::of(checkpoint, file.problem_times().len())?;
        (file.scene().ranks())
            .on_first(|| state.require_output_in(&run.folder.path, file.scene()))?;
        Ok(Self {
            resumed: Some(state),
            ..run
        })
    }

    fn checked(file: &'a SceneFile, path: PathBuf, earlier: EarlierResults) -> Result<Self> {
        let folder = Folder {
            path,
            file,
            earlier,
        };
        (file.scene().ranks()).on_first(|| folder.check())?;
        Ok(Self {
            file,
            folder,
            resumed: None,
        })
    }

    /// Steps `world`, newly made from the file's scene, to the duration or to the event of
    /// `stop_at`, and writes the results and checkpoints.
    ///
    /// `progress` sees the run so far every few steps, and may break to end it early. A run that
    /// ends early or fails still leaves its summary and, if it can be read, the last whole state.
    /// One that fails leaves its last checkpoint as it was.
    pub fn execute(
        self,
        world: &mut dyn World,
        progress: impl FnMut(&Summary) -> ControlFlow<()>,
    ) -> Result<Summary> {
        self.simulate(world, progress)?.finish()
    }

    /// All of [`execute`](Self::execute) that needs the world, which can then be freed. For granum's
    /// own crates.
    #[doc(hidden)]
    pub fn simulate(
        self,
        world: &mut dyn World,
        mut progress: impl FnMut(&Summary) -> ControlFlow<()>,
    ) -> Result<Ending<'a>> {
        let (file, folder) = (self.file, &self.folder.path);
        let summary_path = folder.join(file_names::SUMMARY);
        let start = (self.resumed.clone()).unwrap_or_else(|| RunState::start(file));
        self.require_fit(world, &start)?;
        let mut checkpoints = CheckpointWriter::new(file, folder, &start);
        let mut manifest = self.prepare(world, &start, &mut checkpoints)?;
        let mut summary = Summary::new(file);
        summary.closing_warnings = file.write_resolved(folder)?;
        summary.follow(&start);
        summary.write(&summary_path, file, world, None)?;

        let stepped = self.step_to_end(world, start, &mut checkpoints, &mut summary, &mut progress);
        catch_up(world, file.duration());
        let saved = (self.save_nips(summary.report(), manifest.as_mut()))
            .and(save_state(file.scene(), world, folder))
            .and(self.add_means(world, &mut summary));
        let outcome =
            (stepped.and_then(|status| saved.map(|()| status))).map_err(|e| file.locate(e));
        summary.status = *outcome.as_ref().unwrap_or(&Status::Failed);
        summary.time = world.time();
        if let Err(unwritten) = summary.write(&summary_path, file, world, outcome.as_ref().err()) {
            return Err(outcome.err().unwrap_or(unwritten));
        }
        Ok(Ending {
            folder: self.folder,
            outcome: outcome.map(|_| summary),
            _lock: manifest,
        })
    }

    /// Refuses whatever would keep `world` from its first step, while the folder is still untouched.
    fn require_fit(&self, world: &mut dyn World, start: &RunState) -> Result<()> {
        let file = self.file;
        if world.time() != start.time {
            let (time, start) = (world.time(), start.time);
            return Err(Error::input(
                format!("the world is at {time:?} s, but the run starts at {start}"),
                "make a new world from the file's scene, or to resume from its `resumed_scene`",
            ));
        }
        (world.require_reachable(file.duration())).map_err(|e| file.locate(e))?;
        if start.time >= file.duration() && start.since_row.steps() > 0 {
            require_contacts(world)?;
        }
        if start.written.problems < file.problem_times().len() {
            world.keep_problem().map_err(|e| file.locate(e))?;
        }
        Ok(())
    }

    /// Takes the folder, and removes from it what this run will write. Only the first rank gets
    /// the manifest.
    fn prepare(
        &self,
        world: &mut dyn World,
        start: &RunState,
        checkpoints: &mut CheckpointWriter<'_>,
    ) -> Result<Option<Manifest>> {
        let (ranks, folder, written) = (self.file.scene().ranks(), &self.folder, start.written);
        let claim = || {
            start.require_output_in(&folder.path, self.file.scene())?;
            folder.claim()
        };
        let mut manifest = ranks.agree(ranks.is_first().then(claim).transpose())?;
        if self.resumed.is_none() {
            // It replaces any earlier one before a result is removed, so the folder always resumes.
            checkpoints.write(world, start)?;
        }
        let cut_back = |manifest| match written.series {
            0 => folder.clear(manifest),
            _ => folder.reopen(manifest, written.problems),
        };
        ranks.agree(manifest.iter_mut().try_for_each(cut_back))?;
        Ok(manifest)
    }

    fn step_to_end(
        &self,
        world: &mut dyn World,
        mut at: RunState,
        checkpoints: &mut CheckpointWriter<'_>,
        summary: &mut Summary,
        progress: &mut impl FnMut(&Summary) -> ControlFlow<()>,
    ) -> Result<Status> {
        let (file, end) = (self.file, self.file.duration());
        let mut outputs = Outputs::open(file, &self.folder.path, &at, world)?;
        let has_stopped =
            |world: &dyn World| file.stop_at().and_then(|e| world.event_time(e)).is_some();
        let mut has_ended = at.time >= end || at.report.steps() > 0 && has_stopped(world);
        let mut is_stopping = false;
        while !has_ended {
            let until = match is_stopping {
                true => 0.0,
                false => checkpoints.next_time(),
            };
            at.schedule.look_ahead(world, file, until);
            let report = self.step_to_pause(world, &mut at, &mut outputs);
            summary.follow(&at);
            let due = at.schedule.enter(world, &report?);
            has_ended = at.time >= end || has_stopped(world);
            is_stopping |= file.scene().ranks().any(progress(summary).is_break());
            // A checkpoint waits until the run has taken the steps that a GPU has made ahead.
            let can_save = !world.is_ahead();
            let must_stop = is_stopping && can_save && !has_ended;

            outputs.write(due, world, &mut at.since_row)?;
            if has_ended {
                outputs.write(due.rest(), world, &mut at.since_row)?;
            }
            let reached = at.schedule.reached(at.time);
            if has_ended || must_stop || can_save && checkpoints.is_due(reached) {
                (at.written, at.last_row) = (outputs.flush()?, outputs.rows.last.clone());
                at.logs = outputs.logs.lengths();
                checkpoints.write(world, &at)?;
            }
            if must_stop {
                // A run that went straight on has none of these, so the checkpoint leaves them out.
                outputs.write(due.rest(), world, &mut at.since_row)?;
                return outputs.flush().map(|_| Status::Interrupted);
            }
        }
        if at.since_row.steps() > 0 {
            // It was resumed with the checkpoint's own time as its duration.
            outputs.write(Due::LAST_ROW, world, &mut at.since_row)?;
        }
        outputs.flush()?;
        summary.note_unfired_events(file, world);
        summary.note_missed_averages(world);
        summary.note_unsaved_steps(outputs.saved.left());
        Ok(Status::Done)
    }

    /// Steps to the next pause, adds the steps to `at`, and returns their report.
    fn step_to_pause(
        &self,
        world: &mut dyn World,
        at: &mut RunState,
        outputs: &mut Outputs<'_>,
    ) -> Result<Report> {
        let (file, before, times) = (self.file, at.time, outputs.saved.left());
        let pause = at.schedule.next_pause(world, file.scene());
        let to_save = times.partition_point(|&time| time <= at.schedule.reached(before));
        let pause = times.first().map_or(pause, |&time| pause.min(time));
        // A step that is to be saved is made alone.
        let pause = match to_save {
            0 => pause,
            _ => world.keep_problem().map(|()| before)?,
        };
        let start = Instant::now();
        let report = match file.stop_at() {
            Some(event) => world.advance_until(event, file.duration(), pause),
            None => world.advance_toward(file.duration(), pause),
        };
        at.stepping_seconds += start.elapsed().as_secs_f64();
        let logged = outputs.logs.append(world);
        let report = report.and_then(|report| logged.map(|()| report))?;
        at.time = world.time();
        at.report.merge(&report);
        at.since_row.merge(&report);
        if to_save > 0 && report.steps() > 0 {
            outputs.saved.save(world, before, to_save)?;
        }
        Ok(report)
    }

    fn save_nips(&self, report: &Report, manifest: Option<&mut Manifest>) -> Result<()> {
        if report.nips().is_empty() {
            return Ok(());
        }
        let write = |manifest: &mut Manifest| {
            manifest.record([file_names::NIPS.into()])?;
            write_nips(&self.folder.path.join(file_names::NIPS), report.nips())
        };
        (self.file.scene().ranks()).agree(manifest.map_or(Ok(()), write))
    }

    fn add_means(&self, world: &dyn World, summary: &mut Summary) -> Result<()> {
        let from = self.file.scene().averaging.from.and(world.averaged_from());
        let series = self.folder.path.join(file_names::SERIES);
        // A pipe in its place cannot be read back.
        let read = || match series.is_file() {
            true => read_means(&series, from).map(|means| summary.means = means),
            false => Ok(()),
        };
        self.file.scene().ranks().on_first(read)
    }
}

/// Ends the look-ahead. If a run has failed while its GPU was ahead on the way to the time `end`, this
/// takes the steps that were made, so that the grains can be read.
fn catch_up(world: &mut dyn World, end: f64) {
    world.look_ahead(0.0, &[]);
    while world.is_ahead() && world.advance_toward(end, world.time()).is_ok() {}
}

/// Refuses a resumed world that has lost the contacts of its last step, which a last row needs.
fn require_contacts(world: &mut dyn World) -> Result<()> {
    let time = world.time();
    let warnings = world.advance_toward(time, time)?.warnings();
    let is_inexact = |warning: &Warning| matches!(warning, Warning::InexactResume { .. });
    if !warnings.iter().any(is_inexact) {
        return Ok(());
    }
    let message = format!(
        "duration is the checkpoint's own time, {time:?} s, but a world that is not resumed bit \
         for bit has no contacts for a last row until it has made a step"
    );
    Err(Error::input(message, "raise duration"))
}
