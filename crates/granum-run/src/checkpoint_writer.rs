//! When and how a run writes its checkpoint.
//!
//! It adds no pause, so neither the motion nor any row depends on when it does.

use std::fs::OpenOptions;
use std::path::Path;
use std::time::{Duration, Instant};

use granum_engine::World;
use granum_io::results::unwritable;
use granum_io::{SceneFile, stream_checkpoint};
use granum_model::{Checkpoint, Result};

use crate::file_names;
use crate::grain_logs::log_names;
use crate::run_state::{RunState, WrittenOutput};

/// The wall time between checkpoints, unless the scene gives an interval.
const USUAL_WAIT: Duration = Duration::from_secs(120);
/// The wait is at least this many times what the last checkpoint took to write.
const WAIT_PER_WRITE: u32 = 50;

pub(crate) struct CheckpointWriter<'a> {
    file: &'a SceneFile,
    folder: &'a Path,
    /// At the last checkpoint: the time in s, and the output that is on the disk since.
    time: f64,
    synced: WrittenOutput,
    due: Instant,
}

impl<'a> CheckpointWriter<'a> {
    pub fn new(file: &'a SceneFile, folder: &'a Path, start: &RunState) -> Self {
        Self {
            file,
            folder,
            time: start.time,
            synced: start.written,
            due: Instant::now() + USUAL_WAIT,
        }
    }

    /// Collective: whether a checkpoint is due at the simulated time `reached`, in s.
    pub fn is_due(&self, reached: f64) -> bool {
        match self.file.checkpoint_interval() {
            None => self.file.scene().ranks().any(Instant::now() >= self.due),
            Some(_) => reached >= self.next_time(),
        }
    }

    /// The simulated time before which none is due, as far as is known now, in s.
    pub fn next_time(&self) -> f64 {
        match self.file.checkpoint_interval() {
            None if Instant::now() >= self.due => 0.0,
            None | Some(0.0) => f64::INFINITY,
            Some(interval) => ((self.time / interval).floor() + 1.0) * interval,
        }
    }

    /// Collective: writes the checkpoint of `world`, once the output that `state` counts is on the disk.
    pub fn write(&mut self, world: &mut dyn World, state: &RunState) -> Result<()> {
        let (start, ranks) = (Instant::now(), self.file.scene().ranks());
        let mut of_run = Checkpoint::empty(state.time, ranks);
        self.file.sign(&mut of_run);
        state.add_to(&mut of_run);
        ranks.on_first(|| self.sync(&state.written))?;
        stream_checkpoint(&self.folder.join(file_names::CHECKPOINT), ranks, |out| {
            out.add_all(&of_run);
            world.save_checkpoint(out)
        })?;
        (self.time, self.synced) = (state.schedule.reached(state.time), state.written);
        self.due = Instant::now() + USUAL_WAIT.max(WAIT_PER_WRITE * start.elapsed());
        Ok(())
    }

    /// Without this, a loss of power could leave a checkpoint that is ahead of the tables. All other
    /// results are synced as they are written.
    fn sync(&self, written: &WrittenOutput) -> Result<()> {
        let synced = &self.synced;
        let grown = [
            (file_names::SERIES, written.series > synced.series),
            (file_names::CONTACTS, written.contacts > synced.contacts),
        ];
        let grown = grown.into_iter().filter(|&(_, has_grown)| has_grown);
        let names = grown
            .map(|(name, _)| name.to_owned())
            .chain(log_names(self.file.scene()));
        let paths = names.map(|name| self.folder.join(name));
        // The user may have moved a table away, or made it a pipe.
        paths.filter(|path| path.is_file()).try_for_each(|path| {
            let file = OpenOptions::new().append(true).open(&path);
            (file.and_then(|file| file.sync_data())).map_err(|cause| unwritable(&path, &cause))
        })
    }
}
