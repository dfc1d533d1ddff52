//! `granum-bench`: time to a stated quality on the benchmark scenes.

mod cases;
mod figures;
mod forklifts;
mod machines;
mod measure;
mod report;
mod sedimentation;
mod solvers;
mod walker;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::RangedU64ValueParser;
use clap::{Parser, ValueEnum};
use granum_engine::ProfileLevel;
use granum_io::results::write_grains;
use granum_model::{Error, MAX_GRAINS};
use granum_run::flow::all_grains;

use crate::backend::{self, Device};
use crate::console::{self, Failure, Outcome};
use crate::ranks;
use cases::Case;
use figures::Figures;
use measure::measure;

/// A fleet of this size needs some gigabytes.
const MAX_TRUCKS: u64 = 100_000;

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    /// A lattice of spheres falls into a bin and comes to rest, in 1 s
    Settle,
    /// Spheres tumble in a drum for 10 s: torque and angle of the bed
    Drum,
    /// Spheres drain from a silo for 3 s: rate of discharge
    Silo,
    /// A driven wheel rolls into a bed for 1 s
    Wheel,
    /// Up to 1600 forklifts at work for 100 steps: time a truck
    Forklifts,
    /// A robot walks on six legs for 10 s: speed against real time
    Walker,
    /// Every solver on one step of resting piles: residual against iterations and time
    Solvers,
    /// Spheres fall into a box, on more and more of mpirun's ranks: strong and weak scaling
    Sedimentation,
    /// The cases of grains at sizes that suit the device: a report to send back
    Report,
}

/// Time granum on its benchmark scenes, and score the result.
#[derive(Parser)]
#[command(name = "granum-bench", version)]
struct Options {
    /// The scenes to run
    #[arg(value_name = "CASE", default_value = "settle")]
    cases: Vec<Choice>,
    /// About this many grains [default: 10000 for settle, 2048 for drum, 5880 for silo,
    /// 100000 for sedimentation].
    /// In report, the most
    #[arg(long, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_GRAINS as u64))]
    grains: Option<usize>,
    /// The numbers of trucks in forklifts, with commas between them
    #[arg(long, value_name = "N", value_delimiter = ',', default_values_t = forklifts::FLEETS)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_TRUCKS))]
    trucks: Vec<usize>,
    #[command(flatten)]
    backend: backend::Options,
    /// Make only this many steps instead of the whole scene
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    steps: Option<u64>,
    /// Leave out the time per stage, which takes a second run on the GPU
    #[arg(long)]
    no_stages: bool,
    /// Write the final grains here, as in final.csv
    #[arg(long = "final", value_name = "FILE")]
    final_state: Option<PathBuf>,
    /// The seconds that each method gets on each pile of solvers
    #[arg(long, value_name = "S", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    budget: u64,
    /// The methods in solvers and sedimentation, with commas between them
    /// [default: all but lemke, and auto]
    #[arg(long, value_name = "M", value_delimiter = ',')]
    methods: Vec<String>,
    /// Write the residual of every iteration of solvers here, as CSV
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// Print one line of JSON for each case, number of trucks, or pile and method
    #[arg(long)]
    json: bool,
}

/// Does what the process's arguments say.
pub fn main() -> ExitCode {
    backend::silence_display_probe();
    let options = Options::parse();
    ranks::run(|| bench(&options))
}

fn bench(options: &Options) -> Outcome {
    let is_shared = |choice: &Choice| {
        use Choice::*;
        matches!(choice, Settle | Drum | Silo | Sedimentation)
    };
    if ranks::current().are_several() && !options.cases.iter().all(is_shared) {
        let message = "only the cases settle, drum, silo and sedimentation run on several ranks";
        return Err(Error::input(message, "name one of those, or leave out mpirun").into());
    }
    let device = match options.cases[..] {
        [Choice::Solvers] => options.backend.open_cpu()?,
        _ => options.backend.open()?,
    };
    let (steps, json) = (options.steps, options.json);
    options.cases.iter().try_for_each(|choice| {
        let has_grains = !matches!(choice, Choice::Forklifts | Choice::Walker);
        if !has_grains && (options.grains.is_some() || options.final_state.is_some()) {
            console::say("--grains and --final are not used in a case without grains");
        }
        match choice {
            Choice::Settle => bench_grains(Case::Settle, options, &device),
            Choice::Drum => bench_grains(Case::Drum, options, &device),
            Choice::Silo => bench_grains(Case::Silo, options, &device),
            Choice::Wheel => bench_grains(Case::Wheel, options, &device),
            Choice::Report => report::bench(options, &device),
            Choice::Forklifts => forklifts::bench(&options.trucks, steps, json, &device),
            Choice::Walker => walker::bench(steps, json, &device),
            Choice::Solvers => solvers::bench(options),
            Choice::Sedimentation => sedimentation::bench(options, &device),
        }
    })
}

fn bench_grains(case: Case, options: &Options, device: &Device) -> Outcome {
    run_grains(case, options.grains, options, device).map(drop)
}

/// Runs a case with about this many grains, and prints its figures.
fn run_grains(
    case: Case,
    grains: Option<usize>,
    options: &Options,
    device: &Device,
) -> Outcome<Figures> {
    device.require_memory(grains.unwrap_or(0))?;
    let (name, plan) = (case.name(), case.plan(grains, options.steps)?);
    let bandwidth = match device {
        Device::Gpu(gpu) => Some(granum_gpu::copy_bandwidth(gpu)?),
        Device::Cpu { .. } => None,
    };
    let scene = &plan.scene;

    // Timing the stages makes a GPU wait after each, so there it gets a run of its own.
    let needs_second_run = matches!(device, Device::Gpu(_)) && !options.no_stages;
    let mut world = device.start(scene)?;
    if !needs_second_run && !options.no_stages {
        world.profile().level = ProfileLevel::Times;
    }
    let description = device.describe(&*world);
    console::say(format_args!(
        "{name}: {} grains on {description}",
        scene.grain_count()
    ));
    let mut run = measure(&mut *world, &plan).map_err(Failure::Stepping)?;
    let grains = all_grains(&mut *world, scene).map_err(Failure::Stepping)?;
    let (backend, adapter) = (world.backend(), world.adapter());
    drop(world);
    if needs_second_run {
        console::say(format_args!("{name}: again, to time the stages"));
        let mut world = device.start(scene)?;
        world.profile().level = ProfileLevel::Times;
        let timed = measure(&mut *world, &plan).map_err(Failure::Stepping)?;
        run.profile.stage_seconds = timed.profile.stage_seconds;
        run.profile.kernel_seconds = timed.profile.kernel_seconds;
    }

    run.whole.warnings().iter().for_each(console::warn);
    let figures = Figures {
        case: name,
        backend,
        adapter,
        is_software: device.is_software(),
        has_stages: !options.no_stages,
        grains: scene.grain_count(),
        lattice: plan.lattice,
        bandwidth,
        run,
    };
    match options.json {
        true => console::print(figures.as_json())?,
        false => console::print_rows(&figures.as_rows())?,
    }
    if let Some(path) = (options.final_state.as_ref()).filter(|_| scene.ranks().is_first()) {
        write_grains(path, &grains, scene)?;
    }
    Ok(figures)
}
