//! `granum verify`: a run again with tighter settings, and how far its means moved.

mod shift;

use std::path::PathBuf;

use clap::Args;
use granum_io::{RESOLVED, SceneFile};
use granum_model::{Error, Result};
use serde_json::{Value, json};

use self::shift::{Shift, verdict};
use super::columns::with_unit;
use super::figures::{aligned, significant, with_error};
use super::runs::{self, Estimate, Job, Pool, Results, RunOutcome, Source};
use crate::console::{self, Failure, Outcome, brief};

const SUBFOLDER: &str = "verify";
/// Both are tightened, since a bed creeps within its overlap if only the step is shortened.
const OVERLAP_SHARE: f64 = 0.25;
const STEP_SHARE: f64 = 0.5;
/// The least that a scene may ask for.
const LEAST_OVERLAP: f64 = 1e-5;

#[derive(Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The output folder of a finished run
    dir: PathBuf,
    /// Override a key of the tighter run, as in solver.time_step=1e-4
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    runs: runs::Options,
}

/// What `verify` tightens. The step is the mean one, in s.
struct Settings {
    max_overlap: f64,
    step: f64,
}

impl Settings {
    fn of(file: &SceneFile, results: &Results) -> Self {
        let (max_overlap, step) = (file.scene().solver().max_overlap(), results.step);
        Self { max_overlap, step }
    }

    fn tighter_overrides(&self) -> Result<Vec<String>> {
        if !self.step.is_normal() {
            let help = "run the scene with a duration above 0";
            return Err(Error::input("the run made no step", help));
        }
        let overlap = (OVERLAP_SHARE * self.max_overlap).max(LEAST_OVERLAP);
        Ok(vec![
            format!("solver.max_overlap={}", brief(overlap)),
            format!(
                "solver.time_step={}",
                significant(STEP_SHARE * self.step, 3)
            ),
            "output.frame_interval=0".into(),
        ])
    }
}

pub(crate) fn verify(options: &Options) -> Outcome {
    let original = Results::read(&options.dir)?;
    let source = Source::read(&options.dir.join(RESOLVED))?;
    let before = Settings::of(&source.load(&[])?, &original);
    let job = Job {
        source,
        overrides: [before.tighter_overrides()?, options.set.clone()].concat(),
        folder: options.dir.join(SUBFOLDER),
    };
    let mut pool = Pool::open(&options.runs, None)?;
    let plans = [pool.plan(job.clone())?];
    let tighter = match pool.run(&plans).pop() {
        Some(RunOutcome::Done(results)) => results,
        Some(RunOutcome::Failed(error)) => return Err(Failure::Stepping(error)),
        _ => return pool.require_uninterrupted(),
    };
    let after = Settings::of(&job.load()?, &tighter);
    let shifts = Shift::all(&original, &tighter);
    let (word, explanation) = verdict(&shifts, tighter.accuracy_met);
    if options.json {
        let settings = |settings: &Settings, results: &Results| {
            json!({
                "max_overlap": settings.max_overlap,
                "mean_step": settings.step,
                "accuracy_met": results.accuracy_met,
            })
        };
        let object = json!({
            "verdict": word,
            "explanation": explanation,
            "original": settings(&before, &original),
            "tighter": settings(&after, &tighter),
            "means": shifts.iter().map(as_json).collect::<Value>(),
        });
        return console::print(format_args!("{object:#}"));
    }
    let header = [
        "mean of", "original", "tighter", "shift", "share", "finding",
    ];
    console::print(aligned(header, shifts.iter().map(as_row).collect()) + "\n")?;
    let change = |from, to| format!("{} to {}", significant(from, 3), significant(to, 3));
    console::print_rows(&[
        ("max_overlap", change(before.max_overlap, after.max_overlap)),
        ("mean step", change(before.step, after.step) + " s"),
        ("tighter run", job.folder.display().to_string()),
        ("verdict", format!("{word}. {explanation}")),
    ])
}

fn as_row(shift: &Shift) -> [String; 6] {
    [
        with_unit(shift.column),
        with_error(shift.original.mean, shift.original.standard_error),
        with_error(shift.tighter.mean, shift.tighter.standard_error),
        with_error(shift.difference(), shift.standard_error()),
        format!("{:+.1}%", 100.0 * shift.difference() / shift.size),
        shift.finding().name().into(),
    ]
}

fn as_json(shift: &Shift) -> Value {
    let estimate = |e: Estimate| json!({ "mean": e.mean, "standard_error": e.standard_error, "steady": e.steady });
    json!({
        "column": shift.column,
        "original": estimate(shift.original),
        "tighter": estimate(shift.tighter),
        "shift": shift.difference(),
        "standard_error": shift.standard_error(),
        "share": shift.difference() / shift.size,
        "finding": shift.finding().name(),
    })
}
