//! Results go to standard output, messages to standard error, and errors become exit codes.
//! Of several ranks only the first prints.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use glam::DVec3;
use granum_io::results::unwritable;
use granum_model::{Error, ErrorKind};

use crate::ranks;

pub(crate) const RUN_FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;

/// Why a command did not finish.
pub(crate) enum Failure {
    /// Before the first step.
    Start(Error),
    /// While stepping, when a scene that outgrows its device is no longer bad input.
    Stepping(Error),
    /// By the signal of this number.
    Interrupted(u8),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Start(error)
    }
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn error(&self) -> Option<&Error> {
        match self {
            Self::Start(error) | Self::Stepping(error) => Some(error),
            Self::Interrupted(_) => None,
        }
    }

    pub fn code(&self) -> u8 {
        match (self, self.error().map(Error::kind)) {
            (Self::Interrupted(signal), _) => 128 + signal,
            (Self::Start(_), Some(ErrorKind::TooLarge)) | (_, Some(ErrorKind::Input)) => BAD_INPUT,
            _ => RUN_FAILED,
        }
    }
}

pub(crate) fn exit(outcome: Outcome) -> ExitCode {
    let Err(failure) = outcome else {
        return ExitCode::SUCCESS;
    };
    if let Some(error) = failure.error() {
        say(format_args!("error: {error}"));
    }
    failure.code().into()
}

/// Prints a result. A reader that has left, such as `head`, is no failure.
pub(crate) fn print(result: impl Display) -> Outcome {
    if !ranks::current().is_first() {
        return Ok(());
    }
    match writeln!(io::stdout(), "{result}") {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(unwritable(Path::new("standard output"), &cause).into())
        }
        _ => Ok(()),
    }
}

/// Prints a result as labelled lines.
pub(crate) fn print_rows(rows: &[(&str, String)]) -> Outcome {
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    (rows.iter()).try_for_each(|(label, value)| print(format_args!("{label:width$}  {value}")))
}

/// Shows a message that every rank has.
pub(crate) fn say(message: impl Display) {
    if ranks::current().is_first() {
        shout(message);
    }
}

/// Shows one of this rank's own. A run must not end because nobody listens.
pub(crate) fn shout(message: impl Display) {
    writeln!(io::stderr(), "{message}").ok();
}

pub(crate) fn warn(warning: impl Display) {
    say(format_args!("warning: {warning}"));
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.3}%", 100.0 * share)
}

pub(crate) fn millimetres(metres: f64) -> String {
    format!("{:.4} mm", 1e3 * metres)
}

/// A number with six significant digits at most.
pub(crate) fn brief(number: f64) -> String {
    let rounded: f64 = format!("{number:.5e}").parse().unwrap_or(number);
    format!("{rounded:?}").trim_end_matches(".0").to_owned()
}

pub(crate) fn triple(vector: DVec3) -> String {
    format!("[{}]", vector.to_array().map(brief).join(", "))
}
