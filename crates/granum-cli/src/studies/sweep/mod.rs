//! `granum sweep`: a run for each combination of values and seeds, and one table of their means.

mod grid;
mod page;
mod plot;
mod table;

use std::collections::BTreeSet;
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;
use granum_io::results::write_file;
use granum_model::{Error, Result};

use self::grid::{Grid, Point};
use self::table::Table;
use super::runs::{self, FolderKind, Job, Outcomes, Plan, Pool, Seeds, Source, StudyFolder};
use crate::console::{self, Outcome};
use crate::scene_options::SceneOptions;

const TABLE: &str = "sweep.csv";
const PAGE: &str = "sweep.html";
const FOLDER: FolderKind = FolderKind {
    record: "granum-sweep.txt",
    results: &[TABLE, PAGE],
};

#[derive(Args)]
#[group(skip)]
pub(crate) struct Options {
    #[command(flatten)]
    scene: SceneOptions,
    /// A key and its values, as in materials.ore.friction=0.3,0.5; several give every combination
    #[arg(long, value_name = "KEY=A,B,C", required_unless_present = "seeds")]
    vary: Vec<String>,
    /// Run each combination with this many seeds of its fills and inserters [default: 1]
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,
    /// The folder for the results [default: SCENE_STEM.sweep]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Runs at a time [default: one for each core, or one on a GPU]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    runs: runs::Options,
}

pub(crate) fn sweep(options: &Options) -> Outcome {
    let grid = Grid::parse(
        &options.vary,
        &options.scene.set,
        options.seeds.unwrap_or(1),
    )?;
    let (points, overwrite) = (grid.points(), options.runs.overwrite);
    let source = Source::read(&options.scene.scene)?;
    let stem = source.path.file_stem().unwrap_or_default();
    let usual = || PathBuf::from(stem).with_added_extension("sweep");
    let mut folder = StudyFolder::open(options.out.clone().unwrap_or_else(usual), &FOLDER)?;
    if !overwrite {
        require_same_or_larger(&folder, &points)?;
    }
    let mut pool = Pool::open(&options.runs, options.jobs)?;
    let mut plans: Vec<Plan> = Vec::new();
    for seeds in points.chunks(grid.seeds as usize) {
        for job in jobs(&source, &options.scene.set, &grid, seeds, &folder.path)? {
            plans.push(pool.plan(job)?);
        }
    }
    folder.claim(&plans, overwrite)?;

    let (outcomes, mut tally) = (pool.run(&plans), Outcomes::default());
    tally.add(&plans, &outcomes);
    let rows = points.iter().zip(&outcomes).collect();
    let table = Table { grid: &grid, rows };
    let [csv, html] = [TABLE, PAGE].map(|name| folder.path.join(name));
    write_file(&csv, |out| table.write_csv(out))?;
    let page = page::page(&stem.to_string_lossy(), &table);
    write_file(&html, |out| out.write_all(page.as_bytes()))?;
    let printed = console::print_rows(&[
        ("runs done", format!("{} of {}", tally.done, tally.runs)),
        ("table", csv.display().to_string()),
        ("plots", html.display().to_string()),
    ]);
    pool.require_uninterrupted()
        .and(tally.conclude())
        .and(printed)
}

/// A sweep may gain values and seeds, but the table of another sweep is not to be lost unasked.
fn require_same_or_larger(folder: &StudyFolder, points: &[Point]) -> Result<()> {
    let names = BTreeSet::from_iter(points.iter().map(|point| &point.folder));
    let Some(other) = folder.runs.iter().find(|name| !names.contains(name)) else {
        return Ok(());
    };
    let path = folder.path.display();
    Err(Error::input(
        format!("{path} holds another sweep: its run {other} is not in this one"),
        "pass --overwrite to replace it, or choose another folder with --out",
    ))
}

/// For `points` that differ only in their seeds.
fn jobs(
    source: &Source,
    fixed: &[String],
    grid: &Grid,
    points: &[Point],
    out: &Path,
) -> Result<Vec<Job>> {
    let values = grid.keys().zip(&points[0].values);
    let varied = Vec::from_iter(values.map(|(key, value)| format!("{key}={value}")));
    let overrides = [fixed, &varied].concat();
    let seeds = Seeds::of(
        &source
            .load(&overrides)
            .map_err(|error| in_run(error, &varied))?,
    );
    if seeds.is_empty() && grid.seeds > 1 {
        return Err(Error::input(
            format!(
                "--seeds is {}, but the scene has no fill and no inserter",
                grid.seeds
            ),
            "leave out --seeds, since all of those runs would be the same",
        ));
    }
    let job = |point: &Point| Job {
        source: source.clone(),
        overrides: (overrides.iter().cloned().chain(seeds.overrides(point.seed))).collect(),
        folder: out.join(&point.folder),
    };
    Ok(points.iter().map(job).collect())
}

/// Says which of the `varied` values an error of the scene came with.
fn in_run(error: Error, varied: &[String]) -> Error {
    let place = error.place().unwrap_or("the scene");
    let place = match place.strip_prefix("--set ") {
        _ if varied.is_empty() => return error,
        Some(given) if varied.iter().any(|one| one == given) => format!("--vary {given}"),
        _ => format!("{place}, with {}", varied.join(" and ")),
    };
    error.at(place)
}
