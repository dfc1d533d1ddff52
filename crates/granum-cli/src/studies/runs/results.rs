//! What a study reads from the folder of a finished run.

use std::fs;
use std::path::{Path, PathBuf};

use granum_io::results::TableReader;
use granum_io::{RESOLVED, SceneFile, read_checkpoint};
use granum_model::{Error, Result, Scene};
use serde_json::Value;

use super::CHECKPOINT;

const SERIES: &str = "series.csv";

/// A mean over time. What the run could not tell is NaN.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub mean: f64,
    pub standard_error: f64,
    pub steady: bool,
}

pub struct Results {
    folder: PathBuf,
    /// In the order of the series' columns.
    pub means: Vec<(String, Estimate)>,
    pub accuracy_met: bool,
    /// The mean length of a step, in s.
    pub step: f64,
}

impl Results {
    /// It refuses a run that has not reached its end.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("summary.json");
        let refuse = |what: &str, help| Error::input(format!("{} {what}", path.display()), help);
        let help = "give a folder that `granum run` wrote";
        let unreadable = |cause: String| refuse(&format!("cannot be read: {cause}"), help);
        let text = fs::read_to_string(&path).map_err(|e| unreadable(e.to_string()))?;
        let summary: Value = serde_json::from_str(&text).map_err(|e| unreadable(e.to_string()))?;
        if summary["status"] != "done" {
            let what = format!("gives the status {}, not \"done\"", summary["status"]);
            return Err(refuse(&what, "finish the run, with `granum run --resume`"));
        }
        let Some(means) = summary["means"].as_object() else {
            return Err(refuse(
                "has no means",
                "run the scene again with this granum",
            ));
        };
        let number = |value: &Value| value.as_f64().unwrap_or(f64::NAN);
        let estimate = |mean: &Value| Estimate {
            mean: number(&mean["mean"]),
            standard_error: number(&mean["standard_error"]),
            steady: mean["steady"] == true,
        };
        Ok(Self {
            folder: folder.to_owned(),
            means: Vec::from_iter(means.iter().map(|(name, m)| (name.clone(), estimate(m)))),
            accuracy_met: summary["accuracy_met"] == true,
            step: number(&summary["time"]) / number(&summary["steps"]),
        })
    }

    pub fn mean(&self, column: &str) -> Option<Estimate> {
        let found = self.means.iter().find(|(name, _)| name == column);
        found.map(|&(_, estimate)| estimate)
    }

    /// The value in the last row of the series, or NaN.
    pub fn last(&self, column: &str) -> Result<f64> {
        let (mut series, mut last) = (TableReader::open(&self.folder.join(SERIES))?, Vec::new());
        while series.next_row()? {
            last = series.numbers();
        }
        let found = series.names.iter().zip(last).find(|(n, _)| *n == column);
        Ok(found.map_or(f64::NAN, |(_, value)| value))
    }

    /// The scene, with its grains as the run left them.
    pub fn final_bed(&self) -> Result<Scene> {
        let mut scene = SceneFile::load(self.folder.join(RESOLVED))?.scene().clone();
        scene.take_grains_from(&read_checkpoint(self.folder.join(CHECKPOINT))?)?;
        Ok(scene)
    }
}

/// The columns of a run's series, whether or not it has finished.
pub(super) fn columns_in(folder: &Path) -> Result<Vec<String>> {
    Ok(TableReader::open(&folder.join(SERIES))?.names)
}
