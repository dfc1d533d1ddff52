//! `granum-bench`: time to a stated quality on the benchmark scenes.

mod figures;
mod measure;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::RangedU64ValueParser;
use clap::{Parser, ValueEnum};
use granum_io::results::write_grains;
use granum_model::engine::{MAX_GRAINS, Watch};
use granum_run::settle;

use crate::backend::{self, Device};
use crate::console::{self, Failure, Outcome};
use figures::Figures;
use measure::measure;

#[derive(Clone, Copy, ValueEnum)]
enum Case {
    /// A lattice of spheres falls into a bin and comes to rest, in 1 s
    Settle,
}

/// Time granum on its benchmark scenes, and score the result.
#[derive(Parser)]
#[command(name = "granum-bench", version)]
struct Options {
    /// The scenes to run
    #[arg(value_name = "CASE", default_value = "settle")]
    cases: Vec<Case>,
    /// About this many grains; the standard sizes are 2000, 10000, 100000 and 1000000
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_GRAINS as u64))]
    grains: usize,
    #[command(flatten)]
    backend: backend::Options,
    /// Make only this many steps, one call each, instead of the whole scene
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    steps: Option<u64>,
    /// Leave out the time per stage, which takes a second run on the GPU
    #[arg(long)]
    no_stages: bool,
    /// Write the final state here, as in final.csv
    #[arg(long = "final", value_name = "FILE")]
    final_state: Option<PathBuf>,
    /// Print one line of JSON for each case
    #[arg(long)]
    json: bool,
}

/// Does what the process's arguments say.
pub fn main() -> ExitCode {
    backend::silence_display_probe();
    console::exit(bench(&Options::parse()))
}

fn bench(options: &Options) -> Outcome {
    let device = options.backend.open()?;
    (options.cases.iter()).try_for_each(|Case::Settle| bench_settle(options, &device))
}

fn bench_settle(options: &Options, device: &Device) -> Outcome {
    let [nx, ny, nz] = settle::lattice(options.grains);
    device.require_memory(nx * ny * nz)?;
    let scene = settle::scene(nx, ny, nz, 1)?;

    // Timing the stages makes a GPU wait after each, so there it gets a run of its own.
    let needs_second_run = matches!(device, Device::Gpu(_)) && !options.no_stages;
    let mut world = device.start(&scene)?;
    if !needs_second_run && !options.no_stages {
        world.profile().watch = Watch::Times;
    }
    let description = device.describe(&*world);
    console::say(format_args!(
        "settle: {} grains on {description}",
        scene.grains().len()
    ));
    let mut run = measure(&mut *world, options.steps).map_err(Failure::Stepping)?;
    let grains = world.grains().map_err(Failure::Stepping)?;
    let (backend, adapter) = (world.backend(), world.adapter());
    drop(world);
    if needs_second_run {
        console::say("settle: again, to time the stages");
        let mut world = device.start(&scene)?;
        world.profile().watch = Watch::Times;
        let timed = measure(&mut *world, options.steps).map_err(Failure::Stepping)?;
        run.profile.stage_seconds = timed.profile.stage_seconds;
    }

    run.whole.warnings().iter().for_each(console::warn);
    let figures = Figures {
        backend,
        adapter,
        is_software: device.is_software(),
        has_stages: !options.no_stages,
        lattice: [nx, ny, nz],
        score: settle::score(&grains, nx, ny),
        support: run.support(&scene),
        run,
    };
    match options.json {
        true => console::print(figures.as_json())?,
        false => console::print_rows(&figures.as_rows())?,
    }
    if let Some(path) = &options.final_state {
        write_grains(path, &grains, scene.materials())?;
    }
    Ok(())
}
