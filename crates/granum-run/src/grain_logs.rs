//! `NAME.grains.csv`: a row for each grain that a sink has taken or a flow probe has seen.

use std::path::Path;

use granum_engine::World;
use granum_io::results::TableLog;
use granum_model::{Logger, ProbeId, Result, Scene, SinkId};

use crate::tables::passage_table;

/// The probes and sinks that have a log, with their names.
pub fn loggers(scene: &Scene) -> impl Iterator<Item = (Logger, &str)> {
    let probes = (0..)
        .zip(scene.probes())
        .filter(|(_, probe)| probe.has_log());
    let sinks = (0..).zip(scene.sinks()).filter(|(_, sink)| sink.has_log());
    (probes.map(|(number, probe)| (Logger::Probe(ProbeId(number)), probe.name())))
        .chain(sinks.map(|(number, sink)| (Logger::Sink(SinkId(number)), sink.name())))
}

/// The names of their files.
pub(crate) fn log_names(scene: &Scene) -> impl Iterator<Item = String> {
    loggers(scene).map(|(_, name)| format!("{name}.grains.csv"))
}

/// The open logs. Only the first rank has the files, and all methods are collective.
pub(crate) struct GrainLogs<'a> {
    scene: &'a Scene,
    files: Vec<TableLog>,
}

impl<'a> GrainLogs<'a> {
    /// Cuts each log back to its `lengths` in bytes, or starts it if it has none.
    pub fn open(scene: &'a Scene, folder: &Path, lengths: &[u64]) -> Result<Self> {
        let (columns, lengths) = (
            passage_table(scene, [].iter()),
            lengths.iter().chain(std::iter::repeat(&0)),
        );
        let own = log_names(scene).filter(|_| scene.ranks().is_first());
        let files = own
            .zip(lengths)
            .map(|(name, &bytes)| TableLog::open(&folder.join(name), &columns, bytes));
        let files = scene.ranks().agree(files.collect())?;
        Ok(Self { scene, files })
    }

    /// Appends what `world` has seen since the last call.
    pub fn append(&mut self, world: &mut dyn World) -> Result<()> {
        let (scene, passages) = (self.scene, world.take_passages());
        if passages.is_empty() {
            return Ok(());
        }
        scene
            .ranks()
            .agree(
                loggers(scene)
                    .zip(&mut self.files)
                    .try_for_each(|((logger, _), file)| {
                        file.append(&passage_table(
                            scene,
                            passages.iter().filter(|passage| passage.logger == logger),
                        ))
                    }),
            )
    }

    /// In bytes.
    pub fn lengths(&self) -> Vec<u64> {
        self.files.iter().map(TableLog::bytes).collect()
    }
}
