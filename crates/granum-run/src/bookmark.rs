//! Where the run loop stands: its section of a checkpoint.

use std::path::Path;

use granum_base::{encoded, stored};
use granum_io::frames::{INDEX, read_index};
use granum_io::results::require_rows;
use granum_model::{Checkpoint, Error, Report, Result};

use crate::file_names;
use crate::rows::LastRow;
use crate::schedule::Schedule;

const SECTION: &str = "run";
/// Holds the nips and the locations of the warnings. A checkpoint may lack it.
const NOTES: &str = "notes";

/// How much of each output belongs to the run so far. What lies beyond is cut on resuming.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Written {
    /// In bytes, as is the next; 0 before the file exists.
    pub series: u64,
    pub contacts: u64,
    pub frames: usize,
    pub problems: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Bookmark {
    /// The world's, in s.
    pub time: f64,
    /// Of all steps.
    pub report: Report,
    pub stepping_seconds: f64,
    pub since_row: Report,
    pub last_row: LastRow,
    pub schedule: Schedule,
    pub written: Written,
}

// These are part of the format.
stored! {
    Written { series, contacts, frames, problems }
    Bookmark { time, report, stepping_seconds, since_row, last_row, schedule, written }
}

impl Bookmark {
    pub fn start(schedule: Schedule) -> Self {
        Self {
            time: 0.0,
            report: Report::default(),
            stepping_seconds: 0.0,
            since_row: Report::default(),
            last_row: LastRow::default(),
            schedule,
            written: Written::default(),
        }
    }

    /// That of `checkpoint`, for a scene with this many steps to save.
    pub fn of(checkpoint: &Checkpoint, problems: usize) -> Result<Self> {
        let mut bookmark: Self = checkpoint.value(SECTION)?;
        if checkpoint.has(NOTES) {
            bookmark.report.notes = checkpoint.value(NOTES)?;
        }
        let is_sound = bookmark.time == checkpoint.time()
            && bookmark.written.problems <= problems
            && bookmark.report.can_grow()
            && bookmark.since_row.can_grow();
        is_sound
            .then_some(bookmark)
            .ok_or_else(|| checkpoint.unusable(SECTION))
    }

    pub fn is_in(checkpoint: &Checkpoint) -> bool {
        checkpoint.has(SECTION)
    }

    pub fn add_to(&self, checkpoint: &mut Checkpoint) {
        checkpoint.insert(SECTION, encoded(self));
        checkpoint.insert(NOTES, encoded(&self.report.notes));
    }
}

impl Written {
    /// Refuses an output folder that has lost some of it.
    pub fn require_in(&self, results: &Path) -> Result<()> {
        require_rows(&results.join(file_names::SERIES), self.series)?;
        require_rows(&results.join(file_names::CONTACTS), self.contacts)?;
        if self.frames == 0 {
            return Ok(());
        }
        let listed = read_index(results)?;
        let found = listed
            .iter()
            .take_while(|entry| entry.path.exists())
            .count();
        match found >= self.frames {
            true => Ok(()),
            false => Err(Error::input(
                format!(
                    "{} leads to {found} frames, but the run had written {} by its checkpoint",
                    results.join(INDEX).display(),
                    self.frames
                ),
                "restore the folder as the run left it, or go on in another with --from",
            )),
        }
    }
}
