//! `granum calibrate`: fits keys of several scenes to measured targets.
//!
//! The first round of runs covers the keys' ranges evenly. Each later one goes where response
//! surfaces through all runs so far may meet the targets. The last runs confirm the best point.

mod findings;
mod fit;
mod measure;
mod rigs;
mod study;

use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;
use granum_io::results::write_file;
use granum_model::{Error, ErrorKind, Result};

use self::findings::{Findings, write_trials};
use self::fit::{Goal, Point, Posterior, Surface, space_filling};
use self::rigs::{Rigs, Trial};
use self::study::{Study, Target};
use super::runs::{self, FolderKind, Pool, StudyFolder};
use crate::console::{self, Outcome};

const FINDINGS: &str = "calibration.json";
const TRIALS: &str = "calibration.csv";
const FOLDER: FolderKind = FolderKind {
    record: "granum-calibration.txt",
    results: &[FINDINGS, TRIALS],
};

#[derive(Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The study file (TOML); `granum new calibration` writes one
    study: PathBuf,
    /// The folder for the runs and the result [default: STUDY_STEM.out]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Runs at a time [default: one for each core, or one on a GPU]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    runs: runs::Options,
}

pub(crate) fn calibrate(options: &Options) -> Outcome {
    let study = study::read(&options.study)?;
    let stem = options.study.file_stem().unwrap_or_default();
    let usual = || PathBuf::from(stem).with_added_extension("out");
    let mut folder = StudyFolder::open(options.out.clone().unwrap_or_else(usual), &FOLDER)?;
    let home = options.study.parent().unwrap_or(Path::new(""));
    let mut rigs = Rigs::check(&study, home, Pool::open(&options.runs, options.jobs)?)?;
    let mut try_out = |title: &str, points: &[Point], trials: &mut Vec<Trial>| -> Outcome {
        let plans = rigs.plan(points, trials.len(), &folder.path)?;
        match trials.is_empty() {
            true => folder.claim(&plans, options.runs.overwrite)?,
            false => folder.record(&plans)?,
        }
        console::say(title);
        trials.extend(rigs.run(&plans, points, trials.len())?);
        Ok(write_file(&folder.path.join(TRIALS), |out| {
            write_trials(out, &study, trials)
        })?)
    };

    let (count, mut trials) = (study.points_per_round, Vec::new());
    for round in 1..=study.rounds {
        let points = match round {
            1 => space_filling(study.keys.len(), count),
            _ => posterior(&study, &trials)?.explore(count, round as u64),
        };
        try_out(
            &format!("round {round} of {}", study.rounds),
            &points,
            &mut trials,
        )?;
    }
    let posterior = posterior(&study, &trials)?;
    let conclusion = posterior.conclude(0);
    let best = vec![conclusion.0.clone(); study.confirming_runs];
    try_out("confirming the best values", &best, &mut trials)?;

    let findings = Findings::new(&study, &posterior, &conclusion, &trials);
    let json = format!("{:#}", findings.as_json());
    write_file(&folder.path.join(FINDINGS), |out| writeln!(out, "{json}"))?;
    console::print(if options.json {
        json
    } else {
        findings.as_text()
    })?;
    rigs.tally.conclude()
}

fn posterior(study: &Study, trials: &[Trial]) -> Result<Posterior> {
    let points = Vec::from_iter(trials.iter().map(|trial| trial.point.clone()));
    let goal = |(index, target): (usize, &Target)| {
        let values = Vec::from_iter(trials.iter().map(|trial| trial.values[index]));
        let surface = Surface::fit(&points, &values).ok_or_else(|| {
            let (name, count) = (
                &target.name,
                values.iter().filter(|v| v.is_finite()).count(),
            );
            Error::new(
                ErrorKind::Diverged,
                format!(
                    "only {count} of {} runs gave a value for {name:?}",
                    values.len()
                ),
                "run its scene alone, and check that it leaves something to measure",
            )
            .at(&target.measure.1)
        })?;
        let Target {
            value, uncertainty, ..
        } = *target;
        Ok(Goal {
            surface,
            value,
            uncertainty,
        })
    };
    let goals = study.targets.iter().enumerate().map(goal);
    Ok(Posterior {
        goals: goals.collect::<Result<_>>()?,
        keys: study.keys.len(),
    })
}
