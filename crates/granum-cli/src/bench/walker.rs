//! The `walker` benchmark: how much faster than real time one small machine runs.

use super::machines::{Timing, example};
use super::options::Options;
use crate::backend::Device;
use crate::console::{self, Outcome, brief};

pub(super) fn bench(options: &Options, device: &Device) -> Outcome {
    let file = example("walker", &[])?;
    let shortened = options.steps.zip(file.scene().solver().time_step());
    let seconds = shortened.map_or(file.duration(), |(steps, step)| steps as f64 * step);
    let timing = Timing::of(file.scene(), seconds, device)?;
    let (report, factor) = (&timing.report, timing.report.seconds() / timing.seconds);
    if options.json {
        let mut figures = timing.as_json("walker");
        figures["times_real_time"] = factor.into();
        return console::print(figures);
    }
    let steps = format!(
        "{} over {} s, with {:.1} sweeps each",
        report.steps(),
        brief(report.seconds()),
        timing.sweeps_per_step()
    );
    let step_ms = timing.ms_per_step();
    let speed = format!("{factor:.1} times real time, {step_ms:.3} ms a step");
    let joint_error = console::millimetres(report.peak_joint_error());
    console::print_rows(&[
        ("case", "walker".into()),
        ("backend", timing.device()),
        ("steps", steps),
        ("walked", format!("{:.3} m", timing.distance)),
        ("peak joint error", joint_error),
        ("speed", speed),
    ])
}
