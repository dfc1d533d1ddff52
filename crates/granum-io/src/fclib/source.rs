//! The datasets of an HDF5 file that may be damaged.

use std::fmt::Display;

use granum_model::{Error, Result};
use hdf5_pure::{Dataset, File, FormatError};

/// How many times larger than its file a compressed dataset may be.
const MOST_EXPANSION: u64 = 100;

pub(super) struct Source {
    file: File,
    bytes: u64,
}

impl Source {
    pub fn new(content: Vec<u8>) -> Result<Self> {
        let bytes = content.len() as u64;
        let impostor = impostor(&content);
        let file = File::from_bytes(content)
            .map_err(|cause| impostor.unwrap_or_else(|| damaged("the file as HDF5", cause)))?;
        Ok(Self { file, bytes })
    }

    pub fn has_group(&self, name: &str) -> Result<bool> {
        match self.file.group(name) {
            Ok(_) => Ok(true),
            Err(hdf5_pure::Error::Format(FormatError::PathNotFound(_))) => Ok(false),
            Err(cause) => Err(damaged(name, cause)),
        }
    }

    pub fn reals(&self, name: &str) -> Result<Vec<f64>> {
        self.dataset(name)?
            .read_f64()
            .map_err(|cause| damaged(name, cause))
    }

    pub fn integers(&self, name: &str) -> Result<Vec<i64>> {
        self.dataset(name)?
            .read_i64()
            .map_err(|cause| damaged(name, cause))
    }

    /// A vector that has `length` elements, `because` of another part of the file.
    pub fn vector(&self, name: &str, length: usize, because: &str) -> Result<Vec<f64>> {
        let vector = self.reals(name)?;
        if vector.len() != length {
            return Err(inconsistent(format!(
                "{name} has {} numbers, but {because} calls for {length}",
                vector.len()
            )));
        }
        Ok(vector)
    }

    pub fn integer(&self, name: &str) -> Result<i64> {
        match self.integers(name)?[..] {
            [value] => Ok(value),
            ref all => Err(inconsistent(format!(
                "{name} has {} numbers instead of one",
                all.len()
            ))),
        }
    }

    /// A dataset whose stated size the file can hold, so that reading it is a safe allocation.
    fn dataset(&self, name: &str) -> Result<Dataset> {
        let failed = |cause| damaged(name, cause);
        let dataset = self.file.dataset(name).map_err(failed)?;
        let element = dataset.element_size().map_err(failed)?;
        let chunk = dataset.chunk_shape().map_err(failed)?;
        let room = self.bytes * if chunk.is_some() { MOST_EXPANSION } else { 1 };
        let whole = dataset.shape().map_err(failed)?;
        for shape in std::iter::once(whole).chain(chunk) {
            let size = shape.iter().copied().fold(element, u64::saturating_mul);
            if element == 0 || size > room {
                let claim = format!(
                    "it claims the shape {shape:?} with {element} bytes a number, in a file of {} bytes",
                    self.bytes
                );
                return Err(damaged(name, claim));
            }
        }
        Ok(dataset)
    }
}

/// The error for what a download leaves in place of a problem, which copying again would not cure.
fn impostor(content: &[u8]) -> Option<Error> {
    let (what, help) = if content.is_empty() {
        ("empty", "copy or write the problem again")
    } else if content.starts_with(b"version https://git-lfs") {
        ("a Git LFS pointer", "fetch the problem with git lfs pull")
    } else if content.starts_with(b"\x1f\x8b") || content.starts_with(b"PK\x03\x04") {
        (
            "a gzip or zip archive",
            "unpack it, and give the .hdf5 file",
        )
    } else {
        return None;
    };
    Some(Error::input(format!("the file is {what}, not HDF5"), help))
}

fn damaged(what: &str, cause: impl Display) -> Error {
    Error::input(
        format!("cannot read {what}: {cause}"),
        "the file is damaged, cut short or not an FCLIB problem; copy or write it again",
    )
}

/// The error for parts of a file that contradict each other.
pub(super) fn inconsistent(message: String) -> Error {
    Error::input(
        message,
        "write the file again; docs/methods.md describes its layout",
    )
}
