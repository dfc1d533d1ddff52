//! `granum-bench`: time to a stated quality on the benchmark scenes.

mod cases;
mod compare;
mod figures;
mod forklifts;
mod grains;
mod machines;
mod options;
mod report;
mod sedimentation;
mod solvers;
mod walker;

use std::process::ExitCode;

use clap::Parser;
use granum_model::Error;

use crate::backend;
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
        matches!(
            choice,
            Settle | Hulls | Drum | Silo | DeepSilo | Column | Sedimentation
        )
    };
    if ranks::current().are_several() && !options.cases.iter().all(is_shared) {
        let message = "only the cases settle, hulls, drum, silo, deep-silo, column and sedimentation run on \
                       several ranks";
        return Err(Error::input(message, "name one of those, or leave out mpirun").into());
    }
    let device = match options.cases[..] {
        [Choice::Solvers] => options.backend.open_cpu()?,
        _ => options.backend.open()?,
    };
    let bench_grains = |case| run_grains(case, options.grains, options, &device).map(drop);
    options.cases.iter().try_for_each(|choice| {
        let has_grains = !matches!(choice, Choice::Forklifts | Choice::Walker);
        if !has_grains && (options.grains.is_some() || options.final_state.is_some()) {
            console::say("--grains and --final are not used in a case without grains");
        }
        match choice {
            Choice::Settle => bench_grains(Case::Settle),
            Choice::Hulls => bench_grains(Case::Hulls),
            Choice::Drum => bench_grains(Case::Drum),
            Choice::Silo => bench_grains(Case::Silo),
            Choice::DeepSilo => bench_grains(Case::DeepSilo),
            Choice::Column => bench_grains(Case::Column),
            Choice::Wheel => bench_grains(Case::Wheel),
            Choice::Compare => compare::bench(options, &device),
            Choice::Report => report::bench(options, &device),
            Choice::Forklifts => forklifts::bench(options, &device),
            Choice::Walker => walker::bench(options, &device),
            Choice::Solvers => solvers::bench(options),
            Choice::Sedimentation => sedimentation::bench(options, &device),
        }
    })
}
