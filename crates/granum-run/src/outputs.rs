//! The results that grow while a run steps: rows, logs of grains, lists of contacts, frames and saved steps.

use std::path::Path;

use granum_base::Ranks;
use granum_engine::World;
use granum_io::SceneFile;
use granum_io::results::{ContactLists, Series};
use granum_model::{Report, Result};

use crate::file_names;
use crate::frames::Frames;
use crate::grain_logs::GrainLogs;
use crate::problems::SavedSteps;
use crate::rows::Rows;
use crate::run_state::{RunState, WrittenOutput};
use crate::schedule::Due;

/// All its methods are collective.
pub(crate) struct Outputs<'a> {
    pub rows: Rows<'a>,
    pub saved: SavedSteps<'a>,
    pub logs: GrainLogs<'a>,
    ranks: &'a Ranks,
    /// Only the first rank has it.
    series: Option<Series>,
    lists: Option<ContactLists>,
    frames: Frames<'a>,
}

impl<'a> Outputs<'a> {
    /// Cuts the files back to `start`, where `world` stands, or else creates them.
    pub fn open(
        file: &'a SceneFile,
        results: &Path,
        start: &RunState,
        world: &mut dyn World,
    ) -> Result<Self> {
        let (written, mut rows) = (start.written, Rows::new(file, start.last_row.clone()));
        let series = results.join(file_names::SERIES);
        let contacts = results.join(file_names::CONTACTS);
        let ranks = file.scene().ranks();
        let is_new = written.series == 0;
        let first_row = is_new.then(|| rows.first(world)).transpose()?;
        let series = ranks.is_first().then(|| match &first_row {
            Some(row) => Series::create(&series, row),
            None => Series::reopen(&series, written.series),
        });
        let series = ranks.agree(series.transpose())?;
        let open = |_| ContactLists::open(&contacts, file.scene(), written.contacts);
        let lists = file.contact_interval().map(open).transpose()?;
        let mut frames = Frames::open(file, results, written.frames)?;
        if written.frames == 0 {
            frames.add(world)?;
        }
        Ok(Self {
            rows,
            logs: GrainLogs::open(file.scene(), results, &start.logs)?,
            saved: SavedSteps::new(file.problem_times(), results, written.problems),
            ranks,
            series,
            lists,
            frames,
        })
    }

    /// Writes what is `due`. A row uses up `since_row`.
    pub fn write(&mut self, due: Due, world: &mut dyn World, since_row: &mut Report) -> Result<()> {
        // A run that stops on an event at time 0 has its only row already.
        if due.row && since_row.steps() > 0 {
            let row = self.rows.next(world, &std::mem::take(since_row))?;
            (self.ranks).agree(self.series.iter_mut().try_for_each(|s| s.append(&row)))?;
        }
        if let Some(lists) = self.lists.as_mut().filter(|_| due.contacts) {
            lists.append(world.time(), &world.contacts()?, &world.body_contacts())?;
        }
        if due.frame {
            self.frames.add(world)?;
        }
        self.frames.check()
    }

    /// Waits for the frames, and says how much there is. Only the first rank knows the bytes of
    /// the series.
    pub fn flush(&mut self) -> Result<WrittenOutput> {
        Ok(WrittenOutput {
            series: self.series.as_ref().map_or(0, Series::bytes),
            contacts: self.lists.as_ref().map_or(0, ContactLists::bytes),
            frames: self.frames.flush()?,
            problems: self.saved.count(),
        })
    }
}
