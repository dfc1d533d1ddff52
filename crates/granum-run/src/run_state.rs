//! The state of the run loop, which is one section of a checkpoint.

use std::path::Path;

use granum_base::{encoded, stored};
use granum_io::SceneFile;
use granum_io::frames::{INDEX, read_index};
use granum_io::results::require_rows;
use granum_model::{Checkpoint, Error, Report, Result, Scene};

use crate::file_names;
use crate::grain_logs::log_names;
use crate::rows::LastRow;
use crate::schedule::Schedule;

const SECTION: &str = "run";
/// Holds the nips and the locations of the warnings. A checkpoint may lack it.
const NOTES: &str = "notes";
/// Holds the work in the two reports, and the lengths of the logs. A checkpoint may lack it.
const TOTALS: &str = "totals";

/// How much of each output belongs to the run so far. What lies beyond is cut on resuming.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WrittenOutput {
    /// The lengths of the two tables, in bytes; 0 before the file exists.
    pub series: u64,
    pub contacts: u64,
    pub frames: usize,
    pub problems: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct RunState {
    /// The world's time, in s.
    pub time: f64,
    /// The report of all steps.
    pub report: Report,
    pub stepping_seconds: f64,
    pub since_row: Report,
    pub last_row: LastRow,
    pub schedule: Schedule,
    pub written: WrittenOutput,
    /// The length of each log of grains, in bytes; none before the files exist.
    pub logs: Vec<u64>,
}

// These fields and their order are part of the checkpoint format.
stored! {
    WrittenOutput { series, contacts, frames, problems }
    RunState { time, report, stepping_seconds, since_row, last_row, schedule, written; logs }
}

impl RunState {
    pub fn start(file: &SceneFile) -> Self {
        Self {
            time: 0.0,
            report: Report::default(),
            stepping_seconds: 0.0,
            since_row: Report::default(),
            last_row: LastRow::default(),
            schedule: Schedule::new(file),
            written: WrittenOutput::default(),
            logs: Vec::new(),
        }
    }

    /// Reads the state from `checkpoint`, for a scene with this many steps to save.
    pub fn of(checkpoint: &Checkpoint, problems: usize) -> Result<Self> {
        let mut state: Self = checkpoint.value(SECTION)?;
        if checkpoint.has(NOTES) {
            state.report.notes = checkpoint.value(NOTES)?;
        }
        if checkpoint.has(TOTALS) {
            (
                (
                    [state.report.work, state.since_row.work],
                    state.report.unbroken,
                ),
                state.logs,
            ) = checkpoint.value(TOTALS)?;
        }
        let is_sound = state.time == checkpoint.time()
            && state.written.problems <= problems
            && state.report.can_grow()
            && state.since_row.can_grow();
        is_sound
            .then_some(state)
            .ok_or_else(|| checkpoint.unusable(SECTION))
    }

    pub fn is_in(checkpoint: &Checkpoint) -> bool {
        checkpoint.has(SECTION)
    }

    pub fn add_to(&self, checkpoint: &mut Checkpoint) {
        checkpoint.insert(SECTION, encoded(self));
        checkpoint.insert(NOTES, encoded(&self.report.notes));
        let work = [self.report.work.clone(), self.since_row.work.clone()];
        checkpoint.insert(
            TOTALS,
            encoded(&((work, self.report.unbroken), self.logs.clone())),
        );
    }

    /// Refuses an output folder of `scene` that has lost some of the output so far.
    pub fn require_output_in(&self, results: &Path, scene: &Scene) -> Result<()> {
        let mut logs = log_names(scene).zip(&self.logs);
        logs.try_for_each(|(name, &bytes)| require_rows(&results.join(name), bytes))?;
        self.written.require_in(results)
    }
}

impl WrittenOutput {
    fn require_in(&self, results: &Path) -> Result<()> {
        require_rows(&results.join(file_names::SERIES), self.series)?;
        require_rows(&results.join(file_names::CONTACTS), self.contacts)?;
        if self.frames == 0 {
            return Ok(());
        }
        let listed = read_index(results)?;
        let found = listed.iter().take_while(|e| e.path.exists()).count();
        if found >= self.frames {
            return Ok(());
        }
        Err(Error::input(
            format!(
                "{} leads to {found} frames, but the run had written {} by its checkpoint",
                results.join(INDEX).display(),
                self.frames
            ),
            "restore the folder as the run left it, or go on in another with --from",
        ))
    }
}
