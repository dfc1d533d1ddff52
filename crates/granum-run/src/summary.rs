//! How a run went, and `summary.json`.

use std::io::Write;
use std::path::Path;

use granum_engine::World;
use granum_io::SceneFile;
use granum_io::results::write_file;
use granum_model::{Error, Event, Report, Result};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use crate::means::Mean;
use crate::run_state::RunState;

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// It has not ended.
    Running,
    /// It reached its duration, or the event of `stop_at`.
    Done,
    /// It was asked to stop before that.
    Interrupted,
    /// It ended in an error.
    Failed,
}

/// A run so far, or at its end.
#[derive(Clone, Debug)]
pub struct Summary {
    pub(crate) status: Status,
    pub(crate) time: f64,
    pub(crate) report: Report,
    pub(crate) stepping_seconds: f64,
    input_warnings: Vec<String>,
    pub(crate) closing_warnings: Vec<String>,
    pub(crate) means: Vec<(String, Mean)>,
}

/// The keys of `summary.json`, in order and in SI units.
#[derive(Serialize)]
struct SummaryFile<'a> {
    status: Status,
    error: Option<String>,
    version: &'static str,
    backend: &'static str,
    adapter: String,
    ranks: usize,
    grains: u64,
    bodies: usize,
    joints: usize,
    time: f64,
    steps: u64,
    iterations: u64,
    stepping_seconds: f64,
    initial_overlap: f64,
    peak_overlap: f64,
    peak_joint_error: f64,
    residual: f64,
    nips: usize,
    accuracy_met: bool,
    warnings: Vec<String>,
    events: Map<String, Value>,
    mass_inserted: f64,
    mass_removed: f64,
    mass_escaped: f64,
    mass_present: f64,
    grains_inserted: u64,
    grains_removed: u64,
    grains_escaped: u64,
    title: Option<&'a str>,
    average_from: f64,
    #[serde(serialize_with = "as_map")]
    means: &'a [(String, Mean)],
}

fn as_map<S: Serializer>(means: &[(String, Mean)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(means.iter().map(|(name, mean)| (name, mean)))
}

impl Summary {
    pub(crate) fn new(file: &SceneFile) -> Self {
        Self {
            status: Status::Running,
            time: 0.0,
            report: Report::default(),
            stepping_seconds: 0.0,
            input_warnings: file.warnings().to_vec(),
            closing_warnings: Vec::new(),
            means: Vec::new(),
        }
    }

    pub(crate) fn follow(&mut self, at: &RunState) {
        (self.time, self.stepping_seconds) = (at.time, at.stepping_seconds);
        self.report.clone_from(&at.report);
    }

    /// Where the run stands.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The simulated time reached, in s.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The report of all steps.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The wall time without start-up and output, in s.
    pub fn stepping_seconds(&self) -> f64 {
        self.stepping_seconds
    }

    /// The mean of the column of `series.csv` that has this name, once the run has ended. Under MPI
    /// only the first rank has it.
    pub fn mean(&self, column: &str) -> Option<Mean> {
        let found = self.means.iter().find(|(name, _)| name == column);
        found.map(|&(_, mean)| mean)
    }

    /// The warnings of the scene file, then those of the steps, then the events that never fired.
    pub fn warnings(&self) -> Vec<String> {
        let of_steps = self.report.warnings().into_iter().map(|w| w.to_string());
        let all = self.input_warnings.iter().cloned().chain(of_steps);
        all.chain(self.closing_warnings.iter().cloned()).collect()
    }

    pub(crate) fn note_unfired_events(&mut self, file: &SceneFile, world: &dyn World) {
        for (name, _) in event_times(file, world).filter(|(_, time)| time.is_none()) {
            self.closing_warnings.push(format!(
                "the event {name:?} never fired, so nothing started or stopped on it; raise \
                 duration, or check its condition"
            ));
        }
    }

    pub(crate) fn note_missed_averages(&mut self, world: &dyn World) {
        if world.averaged_from().is_none() {
            self.closing_warnings.push(
"the run ended before its average_from, so its means found their own steady parts, \
                 its wall maps count the whole run, and its profiles, fields and impacts are empty; \
                 raise duration, or average from earlier".into(),
);
        }
    }

    pub(crate) fn note_unsaved_steps(&mut self, times: &[f64]) {
        if let Some(time) = times.first() {
            self.closing_warnings.push(format!(
                "no step started at or after {time:?} s, so the problem_times from there on were \
                 not saved; give earlier ones, or run for longer"
            ));
        }
    }

    /// Collective.
    pub(crate) fn write(
        &self,
        path: &Path,
        file: &SceneFile,
        world: &dyn World,
        error: Option<&Error>,
    ) -> Result<()> {
        let (report, survey) = (&self.report, file.survey());
        let ranks = file.scene().ranks();
        let balance = world.mass_balance();
        let portable = |message: &str| file.portable(message, path.parent().unwrap_or(path));
        let events = event_times(file, world).map(|(name, time)| (name.into(), time.into()));
        let summary = SummaryFile {
            status: self.status,
            error: error.map(|error| portable(&error.to_string())),
            version: env!("CARGO_PKG_VERSION"),
            backend: world.backend(),
            adapter: world.adapter(),
            ranks: ranks.count(),
            grains: balance.present.grains,
            bodies: file.scene().bodies().len(),
            joints: file.scene().joints().len(),
            time: self.time,
            steps: report.steps(),
            iterations: report.iterations(),
            stepping_seconds: self.stepping_seconds,
            initial_overlap: survey.initial_overlap,
            peak_overlap: report.peak_overlap(),
            peak_joint_error: report.peak_joint_error(),
            residual: report.residual(),
            nips: report.nips().len(),
            accuracy_met: report.accuracy_met() && self.status != Status::Failed,
            warnings: Vec::from_iter(self.warnings().iter().map(|warning| portable(warning))),
            events: events.collect(),
            mass_inserted: balance.inserted.mass,
            mass_removed: balance.removed.mass,
            mass_escaped: balance.escaped.mass,
            mass_present: balance.present.mass,
            grains_inserted: balance.inserted.grains,
            grains_removed: balance.removed.grains,
            grains_escaped: balance.escaped.grains,
            title: file.title(),
            average_from: world.averaged_from().unwrap_or(0.0),
            means: &self.means,
        };
        ranks.on_first(|| {
            write_file(path, |out| {
                serde_json::to_writer_pretty(&mut *out, &summary)?;
                writeln!(out)
            })
        })
    }
}

/// The name of each event, and the time in s at which it fired, if it has.
fn event_times<'a>(
    file: &'a SceneFile,
    world: &dyn World,
) -> impl Iterator<Item = (&'a str, Option<f64>)> {
    let scene = file.scene();
    let names = scene.events().iter().map(Event::name);
    names.map(move |name| {
        (
            name,
            scene.event_id(name).and_then(|id| world.event_time(id)),
        )
    })
}
