//! The rows of `series.csv`, kept in memory while a program steps a world.

use granum_engine::World;
use granum_io::SceneFile;
use granum_io::results::SeriesRow;
use granum_model::{Checkpoint, EventId, Report, Result};

use crate::means::{Batches, Mean};
use crate::rows::{LastRow, Rows};
use crate::run_state::RunState;

/// Pauses a world where a [`Run`](crate::Run) would, and so takes the same rows, bit for bit.
///
/// Every call takes the file and the world with which it was made.
#[derive(Debug)]
pub struct Recorder {
    at: RunState,
    can_mix: bool,
    /// Of the columns.
    names: Vec<String>,
    /// Row by row.
    values: Vec<f64>,
}

impl Recorder {
    /// For a new world of `file`. Of one that continues a `checkpoint`, it takes the later rows.
    pub fn new(
        file: &SceneFile,
        world: &mut dyn World,
        checkpoint: Option<&Checkpoint>,
    ) -> Result<Self> {
        let mut at = RunState::start(file);
        let mut rows = Rows::new(file, LastRow::default());
        let first = rows.first(world)?;
        at.last_row = rows.last;
        match checkpoint {
            Some(checkpoint) if RunState::is_in(checkpoint) => {
                at = RunState::of(checkpoint, usize::MAX)?;
            }
            _ => _ = at.schedule.enter(world, &Report::default()),
        }
        let (names, mut values) = cells(first).unzip::<_, _, _, Vec<_>>();
        if checkpoint.is_some() {
            values.clear();
        }
        Ok(Self {
            at,
            can_mix: rows.can_mix,
            names,
            values,
        })
    }

    /// Makes one step.
    pub fn step(&mut self, file: &SceneFile, world: &mut dyn World) -> Result<Report> {
        let report = world.step()?;
        self.enter(file, world, &report).map(|()| report)
    }

    /// Makes a fraction of a second's work towards the time `end` in s, or until `stop` has fired.
    pub fn advance_a_little(
        &mut self,
        file: &SceneFile,
        world: &mut dyn World,
        end: f64,
        stop: Option<EventId>,
    ) -> Result<Report> {
        let pause = self.at.schedule.next_pause(world, file.scene());
        let report = match stop {
            Some(event) => world.advance_until(event, end, pause),
            None => world.advance_toward(end, pause),
        }?;
        self.enter(file, world, &report).map(|()| report)
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The values of the rows that were due, row by row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The values of the row that a run would add if it ended now, if any.
    pub fn closing_row(&self, file: &SceneFile, world: &mut dyn World) -> Result<Vec<f64>> {
        Ok(match self.at.since_row.steps() {
            0 => Vec::new(),
            _ => self.row(file, world)?.0,
        })
    }

    /// The mean of each column, as a run that ended now would give it. `closing` is the
    /// [closing row](Self::closing_row), and `from` the time in s at which the scene's averages began, if it
    /// sets one.
    pub fn means(&self, closing: &[f64], from: Option<f64>) -> Vec<(String, Mean)> {
        let mut batches = Batches::new(from);
        (self.values.chunks(self.names.len()).chain([closing])).for_each(|row| batches.add(row));
        batches.means(&self.names)
    }

    /// The world's checkpoint, from which a new recorder goes on with the same rows.
    pub fn checkpoint(&mut self, world: &mut dyn World) -> Result<Checkpoint> {
        let mut checkpoint = world.checkpoint()?;
        self.at.time = checkpoint.time();
        self.at.add_to(&mut checkpoint);
        Ok(checkpoint)
    }

    fn enter(&mut self, file: &SceneFile, world: &mut dyn World, report: &Report) -> Result<()> {
        if report.steps() == 0 {
            return Ok(());
        }
        self.at.since_row.merge(report);
        if self.at.schedule.enter(world, report).row {
            let (values, last) = self.row(file, world)?;
            self.values.extend(values);
            (self.at.last_row, self.at.since_row) = (last, Report::default());
        }
        Ok(())
    }

    fn row(&self, file: &SceneFile, world: &mut dyn World) -> Result<(Vec<f64>, LastRow)> {
        let mut rows = Rows {
            file,
            can_mix: self.can_mix,
            last: self.at.last_row.clone(),
        };
        let row = rows.next(world, &self.at.since_row)?;
        Ok((cells(row).map(|(_, value)| value).collect(), rows.last))
    }
}

fn cells(row: SeriesRow) -> impl Iterator<Item = (String, f64)> {
    let usual = [
        ("time", row.time),
        ("grains", row.grains as f64),
        ("contacts", row.contacts as f64),
        ("kinetic_energy", row.kinetic_energy),
        ("peak_overlap", row.peak_overlap),
    ];
    let usual = usual.map(|(name, value)| (name.to_owned(), value));
    usual.into_iter().chain(row.measures)
}
