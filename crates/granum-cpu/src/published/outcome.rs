//! What a world says of a solve that left no impulses.

use granum_base::{Error, ErrorKind};
use granum_ccp::{Outcome, Settings, Status};

/// The error for a solve that left no impulses, in a step that cannot be shortened.
pub fn unsolved_error(outcome: &Outcome, settings: &Settings) -> Error {
    let (name, residual) = (settings.method.name(), outcome.residual);
    let (message, help) = match outcome.status {
        Status::Infeasible => (
            "the step has no solution: grains or bodies are jammed, or joints conflict".to_owned(),
            "leave room between walls that move, drive them by a force, or limit the motors' effort",
        ),
        Status::OutOfIterations => (
            format!(
                "the method {name:?} was cut short after {} iterations at a residual of \
                 {residual:.1e}, and its iterates are of no use before they converge",
                outcome.iterations
            ),
            "raise max_iterations or tolerance",
        ),
        _ => (
            format!(
                "the method {name:?} stalled at a residual of {residual:.1e}, above the tolerance \
                 of {:.1e}",
                settings.tolerance
            ),
            "raise tolerance or choose another method, and check for a jam",
        ),
    };
    let help = format!("{help}; the world stands at its last whole step");
    Error::new(ErrorKind::Diverged, message, help)
}
