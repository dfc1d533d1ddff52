//! What a study file holds. Each `place` is a file and line, for errors that only the scenes show.

use granum_model::Result;

use crate::console::brief;
use crate::studies::calibrate::measure::Measure;
use crate::studies::runs::Results;

pub struct Study {
    pub keys: Vec<Key>,
    pub rigs: Vec<Rig>,
    pub targets: Vec<Target>,
    pub rounds: usize,
    pub points_per_round: usize,
    pub confirming_runs: usize,
    pub seed: u32,
}

/// A key of the scenes that is fitted.
pub struct Key {
    pub name: String,
    pub bounds: [f64; 2],
    /// Those that have it, if not all do.
    pub scenes: Option<Vec<String>>,
    pub place: String,
    /// Of the bounds.
    pub places: [String; 2],
}

/// A scene and its overrides. Targets on the same rig share its runs.
pub struct Rig {
    /// From the study file's folder.
    pub scene: String,
    pub set: Vec<String>,
    pub place: String,
    pub set_place: String,
}

pub struct Target {
    pub name: String,
    /// An index into the study's rigs.
    pub rig: usize,
    /// With its place, as is the divisor `over`.
    pub measure: (Measure, String),
    pub over: Option<(Measure, String)>,
    pub scale: f64,
    pub value: f64,
    /// One standard deviation.
    pub uncertainty: f64,
}

impl Key {
    /// The value at this share of the range, in six digits. A range above zero is divided by ratios,
    /// since a bed answers to a friction of 0.1 against 0.2 much as to 0.4 against 0.8.
    pub fn at(&self, share: f64) -> f64 {
        let [min, max] = self.bounds;
        let value = match min > 0.0 {
            true => min * (max / min).powf(share),
            false => min + (max - min) * share,
        };
        brief(value).parse().unwrap_or(value).clamp(min, max)
    }

    pub fn is_in(&self, rig: &Rig) -> bool {
        (self.scenes.as_ref()).is_none_or(|scenes| scenes.contains(&rig.scene))
    }

    pub fn assignment(&self, value: f64) -> String {
        format!("{}={value:?}", self.name)
    }
}

impl Target {
    pub fn measures(&self) -> impl Iterator<Item = &(Measure, String)> {
        [&self.measure].into_iter().chain(&self.over)
    }

    /// What a run of its rig gave, or NaN.
    pub fn measured(&self, results: &Results) -> Result<f64> {
        let divisor = self
            .over
            .as_ref()
            .map_or(Ok(1.0), |(over, _)| over.of(results))?;
        Ok(self.scale * self.measure.0.of(results)? / divisor)
    }
}
