//! `granum solve`: one FCLIB problem, with the convex cone.

use std::path::PathBuf;

use clap::Args;
use granum_ccp::{Method, Settings};
use granum_io::fclib::{self, refusal};
use granum_model::Error;
use granum_run::solvers::{Trial, write_histories};

use crate::console::{self, Outcome};

#[derive(Args)]
pub(crate) struct Options {
    /// The problem: a local or global FCLIB file (HDF5)
    problem: PathBuf,
    /// The solver: pgj, pgs, ssor, apgd, ipm or ipm-direct; or lemke, with Coulomb's pyramid
    #[arg(long, value_name = "M")]
    method: String,
    /// The natural residual to reach [default: 1e-6]
    #[arg(long, value_name = "T")]
    tolerance: Option<f64>,
    /// The most iterations [default: 20000, or 200 for ipm and ipm-direct]
    #[arg(long, value_name = "N")]
    max_iterations: Option<usize>,
    /// The step factor of pgj, pgs and ssor [default: 0.2 for pgj, else 1]
    #[arg(long)]
    omega: Option<f64>,
    /// Their damping factor [default: 1]
    #[arg(long)]
    lambda: Option<f64>,
    /// Write the residual of every iteration here, as CSV
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn solve(options: &Options) -> Outcome {
    let mut settings = Settings::new(options.method.parse::<Method>().map_err(refusal)?);
    settings.tolerance = options.tolerance.unwrap_or(settings.tolerance);
    settings.max_iterations = options.max_iterations.unwrap_or(settings.max_iterations);
    if options.omega.or(options.lambda).is_some() && !settings.method.is_fixed_point() {
        let message = format!("{} takes no --omega or --lambda", options.method);
        return Err(Error::input(message, "leave them out, or use pgj, pgs or ssor").into());
    }
    settings.omega = options.omega.unwrap_or(settings.omega);
    settings.lambda = options.lambda.unwrap_or(settings.lambda);
    if let Some(Ok(path)) = options.history.as_ref().map(|path| path.canonicalize())
        && options.problem.canonicalize().ok().as_ref() == Some(&path)
    {
        let message = format!("--history would overwrite the problem, {}", path.display());
        return Err(Error::input(message, "name another file, such as history.csv").into());
    }
    let problem = fclib::read(&options.problem)?;
    let trial = Trial::run(&*problem, settings, None)?;
    match options.json {
        true => console::print(trial.as_json())?,
        false => console::print_rows(&trial.as_rows())?,
    }
    if let Some(path) = &options.history {
        write_histories(path, std::slice::from_ref(&trial))?;
    }
    if let Some(warning) = trial.shortfall()? {
        console::warn(warning);
    }
    Ok(())
}
