//! The arguments of `granum`.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use granum_model::Error;

use crate::studies::{calibrate, sweep, verify};
use crate::{adapters, backend, check, console, launch, new, ranks, render, run, schema, solve};

/// Granular dynamics with rigid contacts, on any GPU or on the CPU.
#[derive(Parser)]
#[command(name = "granum", version)]
enum Command {
    /// Simulate a scene and write its results to a folder
    Run(run::Options),
    /// Run a scene for several values and seeds, and tabulate and plot the means
    Sweep(sweep::Options),
    /// Fit material keys to measured targets, and say how well those pin them down
    Calibrate(calibrate::Options),
    /// Repeat a run with tighter settings, and say how far its means moved
    Verify(verify::Options),
    /// Draw the frames of a run as PNG pictures and an animated GIF
    Render(render::Options),
    /// Validate a scene without running it
    Check(check::Options),
    /// Write a bundled example and its files, or list the examples
    New(new::Options),
    /// Print the JSON Schema of scene files, for completion in editors
    Schema,
    /// Solve one FCLIB contact problem, and report how the solver converged
    Solve(solve::Options),
    /// List the GPU adapters, their limits, and which one `auto` takes
    Adapters,
}

impl Command {
    fn execute(self) -> console::Outcome {
        match self {
            Self::Run(options) => run::run(&options),
            Self::Check(options) => check::check(&options),
            Self::Sweep(_) | Self::Calibrate(_) | Self::Verify(_)
                if ranks::current().are_several() =>
            {
                let help = "start it without mpirun; it shares the cores among its runs by itself";
                Err(Error::input("a study cannot run on several ranks", help).into())
            }
            Self::Sweep(options) => sweep::sweep(&options),
            Self::Calibrate(options) => calibrate::calibrate(&options),
            Self::Verify(options) => verify::verify(&options),
            // The other commands have no work to share, so only the first rank runs them.
            _ if !ranks::current().is_first() => Ok(()),
            Self::Render(options) => render::render(&options),
            Self::New(options) => new::new(&options),
            Self::Schema => schema::print(),
            Self::Solve(options) => solve::solve(&options),
            Self::Adapters => adapters::list(),
        }
    }
}

/// Does what the process's arguments say.
pub fn main() -> ExitCode {
    backend::silence_display_probe();
    let command = Command::parse();
    launch::run(|| command.execute())
}

/// As [`main`], for a process that is not granum's own: Python's. `arguments` start with the
/// command's name. It leaves the environment alone, since that process may have threads.
pub fn main_with(arguments: Vec<OsString>) -> ExitCode {
    let command = Command::parse_from(arguments);
    launch::run_alone(|| command.execute())
}
