//! One frame of a world that a program steps, for a picture of it.

use std::fs;
use std::path::Path;

use granum_engine::World;
use granum_io::frames::{FOLDER, write_index};
use granum_io::results::unwritable;
use granum_io::{RESOLVED, SceneFile};
use granum_model::Result;

use super::{Equipment, Snapshot};

/// Fills the empty `folder` with what `granum render` needs to draw `world` as it is now.
pub fn write_single_frame(
    file: &SceneFile,
    world: &mut dyn World,
    with_contacts: bool,
    folder: &Path,
) -> Result<()> {
    let (frames, resolved) = (folder.join(FOLDER), folder.join(RESOLVED));
    fs::create_dir_all(&frames).map_err(|cause| unwritable(&frames, &cause))?;
    fs::write(&resolved, file.resolved()).map_err(|cause| unwritable(&resolved, &cause))?;
    Snapshot::take(file, &Equipment::new(file), world, 0, with_contacts)?.write(&frames)?;
    write_index(folder, &[world.time()])
}
