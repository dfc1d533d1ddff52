//! `granum schema`, and the copy of the schema that editors find beside a scene.

use std::fs;
use std::path::Path;

use granum_io::scene_schema;
use granum_model::{Error, Result};

use crate::console::{self, Outcome};

pub(crate) const FILE_NAME: &str = "scene.schema.json";

pub(crate) fn print() -> Outcome {
    console::print(scene_schema().trim_end())
}

/// `scene` under the line that points an editor to the schema in the same folder.
pub(crate) fn linked(scene: &str) -> String {
    format!("#:schema ./{FILE_NAME}\n{scene}")
}

/// Whether `folder` has the schema already. Another file of its name is an error.
pub(crate) fn is_in(folder: &Path) -> Result<bool> {
    let path = folder.join(FILE_NAME);
    if path.symlink_metadata().is_err() {
        return Ok(false);
    }
    // Reading a pipe might never end.
    if path.is_file() && fs::read(&path).is_ok_and(|found| found == scene_schema().as_bytes()) {
        return Ok(true);
    }
    let path = path.display();
    Err(Error::input(
        format!("{path} exists already, and is not the schema of this granum"),
        format!("name another folder, or renew the file: granum schema > {path}"),
    ))
}
