//! `granum-bench`: time to a stated quality on the benchmark scenes.

mod cases;
mod figures;
mod forklifts;
mod grains;
mod machines;
mod measure;
mod options;
mod report;
mod sedimentation;
mod solvers;
mod walker;

use std::process::ExitCode;

use clap::Parser;
use granum_model::Error;

use crate::backend::{self, Device};
use crate::console::{self, Outcome};
use crate::{launch, ranks};
use cases::Case;
use grains::run_grains;
use options::{Choice, Options};

/// Does what the process's arguments say.
pub fn main() -> ExitCode {
    backend::silence_display_probe();
    let options = Options::parse();
    launch::run(|| bench(&options))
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
