//! How a run went, and `summary.json`.

use std::io::Write;
use std::path::Path;

use granum_io::SceneFile;
use granum_io::results::write_file;
use granum_model::{Error, Report, Result, World};
use serde_json::json;

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has not ended.
    Running,
    /// It reached its duration.
    Done,
    /// It was asked to stop before that.
    Interrupted,
    /// It ended in an error.
    Failed,
}

impl Status {
    fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Done => "done",
            Self::Interrupted => "interrupted",
            Self::Failed => "failed",
        }
    }
}

/// A run so far, or at its end.
#[derive(Clone, Debug)]
pub struct Summary {
    pub(crate) status: Status,
    pub(crate) time: f64,
    pub(crate) report: Report,
    pub(crate) stepping_seconds: f64,
    input_warnings: Vec<String>,
}

impl Summary {
    pub(crate) fn new(file: &SceneFile) -> Self {
        Self {
            status: Status::Running,
            time: 0.0,
            report: Report::default(),
            stepping_seconds: 0.0,
            input_warnings: file.warnings().to_vec(),
        }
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

    /// The warnings of the scene file, then those of the steps.
    pub fn warnings(&self) -> Vec<String> {
        let of_steps = self.report.warnings().into_iter().map(|w| w.to_string());
        (self.input_warnings.iter().cloned().chain(of_steps)).collect()
    }

    pub(crate) fn write(
        &self,
        path: &Path,
        file: &SceneFile,
        world: &dyn World,
        error: Option<&Error>,
    ) -> Result<()> {
        let (report, survey) = (&self.report, file.survey());
        let summary = json!({
            "status": self.status.name(),
            "error": error.map(Error::to_string),
            "version": env!("CARGO_PKG_VERSION"),
            "backend": world.backend(),
            "adapter": world.adapter(),
            "grains": file.scene().grains().len(),
            "time": self.time,
            "steps": report.steps(),
            "iterations": report.iterations(),
            "stepping_seconds": self.stepping_seconds,
            "initial_overlap": survey.initial_overlap,
            "peak_overlap": report.peak_overlap(),
            "residual": report.residual(),
            "accuracy_met": report.accuracy_met() && self.status != Status::Failed,
            "warnings": self.warnings(),
            // Space is unbounded and a scene has no sinks, so every grain that entered is there.
            "mass_inserted": survey.mass,
            "mass_removed": 0.0,
            "mass_escaped": 0.0,
            "mass_present": survey.mass,
        });
        write_file(path, |out| writeln!(out, "{summary:#}"))
    }
}
