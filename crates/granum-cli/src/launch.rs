//! Running a command alone, or as one of the ranks that `mpirun` has started.

#[cfg(feature = "mpi")]
mod mpi;
#[cfg(feature = "mumps")]
mod mumps;

use std::env;
use std::process::ExitCode;

use crate::console::{self, Outcome};

/// Launchers give the number of ranks in one of these.
const SIZE_VARIABLES: [&str; 2] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"];

/// The launcher's variable, and the number in it.
fn launched() -> Option<(&'static str, usize)> {
    (SIZE_VARIABLES.into_iter()).find_map(|name| Some((name, env::var(name).ok()?.parse().ok()?)))
}

/// Runs `command` as one of the ranks, or alone.
#[cfg(feature = "mpi")]
pub(crate) fn run(command: impl FnOnce() -> Outcome) -> ExitCode {
    // Slurm's PMIx gives no number. Starting MPI without a launcher would cost a daemon.
    if launched().is_none() && env::var_os("PMIX_RANK").is_none() {
        return console::exit(command());
    }
    match mpi::Session::start(launched()) {
        Ok(session) => {
            crate::ranks::RANKS.get_or_init(|| (session.ranks(), session.host()));
            session.end(command())
        }
        Err(error) => console::exit(Err(error.into())),
    }
}

#[cfg(not(feature = "mpi"))]
pub(crate) use run_alone as run;

/// Runs `command` without MPI, unless that would make many copies of one run.
pub(crate) fn run_alone(command: impl FnOnce() -> Outcome) -> ExitCode {
    console::exit(match launched() {
        Some((name, count @ 2..)) => Err(granum_model::Error::input(
            format!("this is one of {count} ranks, but granum was built without MPI"),
            format!("use `cargo install` with `--features mpi`; for separate runs, unset {name}"),
        )
        .into()),
        _ => command(),
    })
}
