//! The errors that both backends raise.

use granum_base::{Error, ErrorKind};

use crate::params::MAX_OWNED_PAIRS;

/// The error for a solve whose velocities are not finite or carry a grain out of range.
pub fn diverged() -> Error {
    Error::new(
        ErrorKind::Diverged,
        "the step diverged: a grain's motion is not finite or leaves the range of positions",
        "lower omega or time_step if you set them; the world stands at its last whole step",
    )
}

/// The error for a step so long that a grain could reach more than
/// [`MAX_OWNED_PAIRS`] others.
pub fn crowded() -> Error {
    Error::new(
        ErrorKind::TooLarge,
        format!("a grain could reach more than {MAX_OWNED_PAIRS} others within one step"),
        "lower time_step or omega if you set them, and check for grains piled on one spot",
    )
}

/// The error of a backend that cannot hand over a step's contact problem.
pub fn problems_need_cpu() -> Error {
    Error::input(
        "a step's contact problem can be saved only on the CPU",
        "use --backend cpu or CpuWorld, or remove problem_times",
    )
    .for_key("problem_times")
}
