//! The name of the report, and the error for a file that it is made from.

use std::path::Path;

use granum_model::Error;

/// The name of the report in an output folder.
pub const REPORT: &str = "report.html";

pub(super) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::input(
        format!("cannot read {}: {cause}", path.display()),
        "restore the file as granum wrote it, or run the scene again",
    )
}
