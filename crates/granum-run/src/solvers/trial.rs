//! One method on one problem, and its figures.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use granum_ccp::{Method, Outcome, Problem, Progress, Settings, Status};
use granum_io::fclib::refusal;
use granum_io::results::write_file;
use granum_model::{Error, ErrorKind, Result};
use rayon::ThreadPoolBuilder;
use serde_json::{Value, json};

/// The residuals at which methods are compared. Kleinert, Simeon and Dressler use the first three.
const MARKS: [f64; 5] = [5e-2, 1e-2, 5e-4, 1e-5, 1e-6];

/// One of the errors that an iteration may have recorded.
type Measure = fn(&Progress) -> Option<f64>;
const RESIDUAL: Measure = |progress| Some(progress.residual);
const OPTIMALITY: Measure = |progress| progress.optimality_error;

/// A solve from a cold start.
#[derive(Clone, Debug)]
pub struct Trial {
    settings: Settings,
    blocks: usize,
    unknowns: usize,
    seconds: f64,
    outcome: Outcome,
}

impl Trial {
    /// Solves `problem` on this many `threads`, or on one for each core.
    pub fn run(problem: &dyn Problem, settings: Settings, threads: Option<usize>) -> Result<Self> {
        let builder = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0));
        let pool = builder.build().map_err(|cause| {
            let message = format!("cannot start the solver's threads: {cause}");
            Error::input(message, "use fewer threads")
        })?;
        let start = Instant::now();
        let outcome = pool.install(|| granum_ccp::solve(problem, &settings, None));
        Ok(Self {
            seconds: start.elapsed().as_secs_f64(),
            outcome: outcome.map_err(refusal)?,
            settings,
            blocks: problem.blocks().len(),
            unknowns: problem.blocks().iter().map(|block| block.rows()).sum(),
        })
    }

    /// The benchmark's settings: only the last mark or the `budget` ends a solve.
    pub fn budgeted(method: Method, budget: Duration) -> Settings {
        let mut settings = Settings::new(method);
        settings.tolerance = MARKS[MARKS.len() - 1];
        settings.time_limit = Some(budget);
        if !method.is_interior() {
            settings.max_iterations = usize::MAX;
        }
        settings
    }

    /// The mean wall time of one block's iteration, in ns, with the solve's start and end. None for
    /// a method whose iterations are whole linear solves.
    pub fn nanoseconds_per_update(&self) -> Option<f64> {
        let updates = self.outcome.iterations * self.blocks;
        (self.settings.method.is_first_order() && updates > 0)
            .then(|| 1e9 * self.seconds / updates as f64)
    }

    /// The figures, as an object. `reached` has the first iteration within each mark, and
    /// `optimal` the same for the optimality error, if that was measured.
    pub fn as_json(&self) -> Value {
        let reached = |measure| {
            let marks = self.marks(measure).map(|(mark, iterations, progress)| {
                json!({
                    "residual": mark,
                    "iterations": iterations,
                    "inner_iterations": progress.inner_iterations,
                    "seconds": progress.elapsed.as_secs_f64(),
                })
            });
            Value::from_iter(marks)
        };
        let mut figures = json!({
            "method": self.settings.method.name(),
            "status": self.outcome.status.name(),
            "iterations": self.outcome.iterations,
            "inner_iterations": self.outcome.inner_iterations,
            "residual": self.outcome.residual,
            "residual_speed": self.outcome.residual_speed,
            "objective": self.outcome.objective,
            "blocks": self.blocks,
            "unknowns": self.unknowns,
            "seconds": self.seconds,
            "reached": reached(RESIDUAL),
        });
        if self.settings.measures_optimality {
            figures["optimal"] = reached(OPTIMALITY);
        }
        figures
    }

    /// The figures, as labelled lines.
    pub fn as_rows(&self) -> Vec<(&'static str, String)> {
        let outcome = &self.outcome;
        let size = format!("{} blocks, {} unknowns", self.blocks, self.unknowns);
        let all_work = work(outcome.iterations, outcome.inner_iterations, self.seconds);
        let (residual, speed) = (outcome.residual, outcome.residual_speed);
        let residual = format!("{residual:.2e}, or {speed:.2e} as a speed");
        let mut rows = vec![
            ("method", self.settings.method.name().to_owned()),
            ("size", size),
            ("status", outcome.status.name().to_owned()),
            ("work", all_work),
            ("residual", residual),
            ("objective", format!("{:.9e}", outcome.objective)),
        ];
        for (label, measure) in [("reached", RESIDUAL), ("optimal", OPTIMALITY)] {
            rows.extend(self.marks(measure).map(|(mark, iterations, progress)| {
                let seconds = progress.elapsed.as_secs_f64();
                let work = work(iterations, progress.inner_iterations, seconds);
                (label, format!("{mark:.0e} after {work}"))
            }));
        }
        rows
    }

    /// A warning if the solve stopped short with usable impulses, and an error if it has none.
    pub fn shortfall(&self) -> Result<Option<String>> {
        let (residual, iterations) = (self.outcome.residual, self.outcome.iterations);
        let (method, tolerance) = (self.settings.method.name(), self.settings.tolerance);
        let stopped = format!(
            "{method} stopped after {iterations} iterations at a residual of {residual:.2e}, above the tolerance of {tolerance:e}"
        );
        let (message, help) = match self.outcome.status {
            Status::Converged => return Ok(None),
            _ if self.outcome.impulses.is_some() => return Ok(Some(stopped)),
            Status::Infeasible => (
                "the problem has no solution: its rows contradict each other".to_owned(),
                "look for a body wedged into too narrow a gap, or joints that disagree",
            ),
            Status::NumericalFailure => (
                format!("{stopped}, since rounding or overflow ended its progress"),
                "raise --tolerance, or try another method",
            ),
            _ => (
                format!("{stopped}, and its iterates are no solution until it converges"),
                "raise --max-iterations or --tolerance",
            ),
        };
        Err(Error::new(ErrorKind::Diverged, message, help))
    }

    fn marks(&self, measure: Measure) -> impl Iterator<Item = (f64, usize, &Progress)> {
        let history = &self.outcome.history;
        MARKS.into_iter().filter_map(move |mark| {
            let index = history
                .iter()
                .position(|at| measure(at).is_some_and(|error| error <= mark))?;
            Some((mark, index + 1, &history[index]))
        })
    }
}

fn work(iterations: usize, inner: usize, seconds: f64) -> String {
    match inner {
        0 => format!("{iterations} iterations, {seconds:.3} s"),
        _ => format!("{iterations} iterations ({inner} inner), {seconds:.3} s"),
    }
}

/// Writes a CSV line for every iteration of every trial.
pub fn write_histories(path: &Path, trials: &[Trial]) -> Result<()> {
    write_file(path, |out| {
        out.write_all(
            b"method,blocks,iteration,inner_iterations,seconds,residual,optimality_error\n",
        )?;
        for trial in trials {
            let (method, blocks) = (trial.settings.method.name(), trial.blocks);
            for (progress, iteration) in trial.outcome.history.iter().zip(1usize..) {
                let (inner, seconds) = (progress.inner_iterations, progress.elapsed.as_secs_f64());
                let error = progress.optimality_error.map(|error| format!("{error:?}"));
                writeln!(
                    out,
                    "{method},{blocks},{iteration},{inner},{seconds:?},{:?},{}",
                    progress.residual,
                    error.unwrap_or_default()
                )?;
            }
        }
        Ok(())
    })
}
