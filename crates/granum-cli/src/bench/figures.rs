//! What a benchmark run reached and cost, for people and for programs.

use granum_engine::Stage;
use serde_json::{Map, Value, json};

use super::measure::Measurement;
use crate::console::{brief, percent};

pub(super) struct Figures {
    pub case: &'static str,
    pub backend: &'static str,
    pub adapter: String,
    pub is_software: bool,
    pub has_stages: bool,
    pub grains: usize,
    pub lattice: Option<[usize; 3]>,
    /// On the GPU, the bytes a second of a plain copy.
    pub bandwidth: Option<f64>,
    pub run: Measurement,
}

impl Figures {
    pub fn as_json(&self) -> Value {
        let run = &self.run;
        let stages = self
            .stages()
            .map(|(name, seconds)| (name.into(), seconds.into()));
        let warnings = run.whole.warnings().into_iter().map(|w| w.to_string());
        let [dispatches, readbacks] = self.device_calls().map_or([None; 2], |c| c.map(Some));
        let scene = json!({
            "case": self.case,
            "backend": self.backend,
            "adapter": self.adapter,
            "software_adapter": self.is_software,
            "grains": self.grains,
            "lattice": self.lattice,
        });
        let cost = json!({
            "peak_overlap": run.whole.peak_overlap(),
            "accuracy_met": run.whole.accuracy_met(),
            "warnings": warnings.collect::<Value>(),
            "time": run.whole.seconds(),
            "steps": run.whole.steps(),
            "iterations": run.whole.iterations(),
            "searches": run.profile.searches,
            "redos": run.profile.redos,
            "stepping_seconds": run.seconds,
            "stage_seconds": self.has_stages.then(|| stages.collect::<Map<_, _>>()),
            "kernel_seconds": run.profile.kernel_seconds,
            "contact_updates": run.profile.contact_updates,
            "contact_updates_per_second": self.update_rate(),
            "bytes_per_grain": self.bytes_per_grain(),
            "dispatches_per_step": dispatches,
            "readbacks_per_step": readbacks,
            "dispatches_per_sweep": self.bandwidth.map(|_| run.profile.sweep_dispatches),
            "bytes_per_contact_update": self.bandwidth.map(|_| self.bytes_per_update()),
            "copy_bytes_per_second": self.bandwidth,
            "sweep_share_of_bandwidth": self.sweep_share(),
        });
        let parts = [&scene, &run.verdict.json, &cost];
        let entries = parts.into_iter().filter_map(Value::as_object).flatten();
        entries.map(|(key, value)| (key, value.clone())).collect()
    }

    pub fn as_rows(&self) -> Vec<(&'static str, String)> {
        let run = &self.run;
        let lattice = self
            .lattice
            .map(|[nx, ny, nz]| format!(" ({nx} x {ny} x {nz})"));
        let caveat = if self.is_software {
            " (a software adapter: not a GPU figure)"
        } else {
            ""
        };
        let steps = format!(
            "{} over {} s, with {} sweeps, {} searches for pairs and {} redone",
            run.whole.steps(),
            brief(run.whole.seconds()),
            run.whole.iterations(),
            run.profile.searches,
            run.profile.redos
        );
        let mut rows = vec![
            (
                "case",
                format!(
                    "{}, {} grains{}",
                    self.case,
                    self.grains,
                    lattice.unwrap_or_default()
                ),
            ),
            ("backend", format!("{} ({})", self.backend, self.adapter)),
        ];
        rows.extend(run.verdict.rows.iter().cloned());
        rows.extend([
            ("peak overlap", percent(run.whole.peak_overlap())),
            ("steps", steps),
            ("stepping time", format!("{:.3} s{caveat}", run.seconds)),
            (
                "contact updates",
                format!("{:.1} million a second", self.update_rate() / 1e6),
            ),
            (
                "memory",
                format!("{:.0} bytes a grain", self.bytes_per_grain()),
            ),
        ]);
        if let Some([dispatches, readbacks]) = self.device_calls() {
            rows.push((
                "dispatches",
                format!(
                    "{dispatches:.1} a step, {} a sweep",
                    run.profile.sweep_dispatches
                ),
            ));
            rows.push(("readbacks", format!("{readbacks:.3} a step")));
        }
        if let Some(bandwidth) = self.bandwidth {
            let share = self
                .sweep_share()
                .map(|share| format!(", at {:.0}% of that", 100.0 * share));
            rows.push((
                "copy bandwidth",
                format!("{:.1} GB/s{caveat}", bandwidth / 1e9),
            ));
            rows.push((
                "sweeps move",
                format!(
                    "{:.0} bytes a contact{}",
                    self.bytes_per_update(),
                    share.unwrap_or_default()
                ),
            ));
        }
        if self.has_stages {
            let total: f64 = run.profile.stage_seconds.iter().sum();
            let source = match self.device_calls() {
                Some(_) => ", from a second run that times each kernel",
                None => "",
            };
            rows.push(("all stages", format!("{total:.3} s{source}")));
            let row = |seconds: f64| format!("{seconds:.3} s  {:3.0}%", 100.0 * seconds / total);
            rows.extend(self.stages().map(|(name, seconds)| (name, row(seconds))));
        }
        rows
    }

    fn stages(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let names = Stage::ALL.into_iter().map(Stage::name);
        names.zip(self.run.profile.stage_seconds)
    }

    fn update_rate(&self) -> f64 {
        self.run.profile.contact_updates / self.run.seconds
    }

    fn bytes_per_update(&self) -> f64 {
        self.run.profile.sweep_bytes / self.run.profile.contact_updates.max(1.0)
    }

    /// The bytes a second of the sweeps, over those of a copy.
    fn sweep_share(&self) -> Option<f64> {
        let profile = &self.run.profile;
        let rate = profile.sweep_bytes / profile.stage_seconds[Stage::Sweep as usize];
        Some(rate / self.bandwidth.filter(|_| self.has_stages)?)
    }

    fn bytes_per_grain(&self) -> f64 {
        self.run.profile.peak_bytes as f64 / self.grains as f64
    }

    /// On the GPU, the dispatches and readbacks a step.
    fn device_calls(&self) -> Option<[f64; 2]> {
        let (profile, steps) = (&self.run.profile, self.run.whole.steps() as f64);
        let calls = [profile.dispatches, profile.readbacks];
        (self.backend == "gpu").then(|| calls.map(|count| count as f64 / steps))
    }
}
