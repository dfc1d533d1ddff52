//! What keeps a solve from starting. How a solve ended is a [`Status`](crate::Status).

use std::fmt;

/// A problem or a setting that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// What is wrong, with the value and its place.
    pub message: String,
    /// The way out.
    pub help: String,
    /// Whether the problem is sound, but too large for the method.
    pub is_too_large: bool,
}

/// The result of building a problem or starting a solve.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: help.into(),
            is_too_large: false,
        }
    }

    pub(crate) fn too_large(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            is_too_large: true,
            ..Self::new(message, help)
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}\nhelp: {}", self.message, self.help)
    }
}

impl std::error::Error for Error {}
