//! What the benchmarks of machines share: their scenes are the bundled examples.

use std::path::Path;
use std::time::Instant;

use granum_io::SceneFile;
use granum_model::{Report, Result, Scene};
use serde_json::{Value, json};

use crate::backend::Device;
use crate::console::{self, Failure, Outcome};

/// These go untimed, since a GPU's driver compiles its kernels in them.
const WARM_UP_STEPS: u64 = 2;

/// The scene of an example that names no other file, with overrides.
pub(super) fn example(name: &str, overrides: &[&str]) -> Result<SceneFile> {
    let (path, text) = crate::new::find(name)?.files[0];
    SceneFile::read(Path::new(path), text.into(), overrides)
}

/// Some steps of a scene, and what they cost.
pub(super) struct Timing {
    pub backend: &'static str,
    pub adapter: String,
    pub is_software: bool,
    /// Wall time of the steps alone, in s.
    pub seconds: f64,
    pub report: Report,
    /// How far the first body went along x in those steps, in m.
    pub distance: f64,
    /// How often the host waited for a GPU in those steps.
    readbacks: u64,
}

impl Timing {
    /// Starts `scene`, and times the simulated `seconds` that follow the warm-up.
    pub fn of(scene: &Scene, seconds: f64, device: &Device) -> Outcome<Self> {
        let mut world = device.start(scene)?;
        let mut measure = || {
            (0..WARM_UP_STEPS).try_for_each(|_| world.step().map(drop))?;
            let (before, start) = (world.bodies()?, Instant::now());
            let earlier_readbacks = world.profile().readbacks;
            let report = world.advance(seconds)?;
            let seconds = start.elapsed().as_secs_f64();
            let readbacks = world.profile().readbacks - earlier_readbacks;
            let ends = world.bodies()?.into_iter().zip(before).next();
            Ok(Self {
                backend: world.backend(),
                adapter: world.adapter(),
                is_software: device.is_software(),
                seconds,
                report,
                readbacks,
                distance: ends.map_or(0.0, |(b, a)| b.center_of_mass.x - a.center_of_mass.x),
            })
        };
        let timing = measure().map_err(Failure::Stepping)?;
        timing.report.warnings().iter().for_each(console::warn);
        Ok(timing)
    }

    pub fn ms_per_step(&self) -> f64 {
        1e3 * self.seconds / self.report.steps() as f64
    }

    pub fn sweeps_per_step(&self) -> f64 {
        self.report.iterations() as f64 / self.report.steps() as f64
    }

    pub fn device(&self) -> String {
        let caveat = match self.is_software {
            true => ", a software adapter: not a GPU figure",
            false => "",
        };
        format!("{} ({}{caveat})", self.backend, self.adapter)
    }

    /// An object with the keys that every timing of `case` has.
    pub fn as_json(&self, case: &str) -> Value {
        let report = &self.report;
        let warnings = report.warnings().into_iter().map(|w| w.to_string());
        json!({
            "case": case,
            "backend": self.backend,
            "adapter": self.adapter,
            "software_adapter": self.is_software,
            "time": report.seconds(),
            "steps": report.steps(),
            "iterations": report.iterations(),
            "stepping_seconds": self.seconds,
            "ms_per_step": self.ms_per_step(),
            "readbacks_per_step": (self.backend == "gpu").then(|| self.readbacks as f64 / report.steps() as f64),
            "distance": self.distance,
            "peak_joint_error": report.peak_joint_error(),
            "peak_overlap": report.peak_overlap(),
            "accuracy_met": report.accuracy_met(),
            "warnings": warnings.collect::<Value>(),
        })
    }
}
