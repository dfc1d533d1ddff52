//! The frames of a run: taken between steps, and written by a thread while stepping goes on.
//!
//! Each rank has such a thread for its own piece. Only the thread that steps may talk to other ranks, so
//! it writes the dump, which they share, and lists a frame once all pieces are written. All that is
//! public here is collective.

mod contacts;
mod equipment;
mod grains;
mod partners;
mod snapshot;
mod solids;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use granum_base::Ranks;
use granum_engine::World;
use granum_io::frames::{FOLDER, INDEX, frame_files, read_index, write_index};
use granum_io::results::unwritable;
use granum_io::{RESOLVED, SceneFile};
use granum_model::{Error, ErrorKind, Result};

use equipment::Equipment;
use snapshot::Snapshot;

/// The index is written whole, so it may lag by one frame in this many until the next flush.
const INDEX_LAG: usize = 256;

/// The frames of an output folder. If the scene asks for none, nothing is written.
pub(crate) struct Frames<'a> {
    file: &'a SceneFile,
    folder: PathBuf,
    /// None if no frames are asked for.
    equipment: Option<Equipment>,
    /// Of the frames handed over, in s.
    times: Vec<f64>,
    /// How many of them the index lists, or will once the writer is done.
    listed: usize,
    /// The thread that writes the last frame.
    writer: Option<JoinHandle<Result<()>>>,
}

impl<'a> Frames<'a> {
    /// Keeps the first `kept` frames in the output folder, removes the others, and goes on from there.
    pub fn open(file: &'a SceneFile, folder: &Path, kept: usize) -> Result<Self> {
        let ranks = file.scene().ranks();
        let times = kept_times(folder, if ranks.is_first() { kept } else { 0 });
        let times = ranks.gather(ranks.agree(times)?);
        let is_wanted = file.frame_interval().is_some();
        let cut_back = || {
            let frames = folder.join(FOLDER);
            fs::create_dir_all(&frames).map_err(|cause| unwritable(&frames, &cause))?;
            // The index is rewritten first, so that it never lists a frame that has gone.
            write_index(folder, &times)?;
            for (_, path) in frame_files(folder).filter(|&(frame, _)| frame >= kept) {
                fs::remove_file(&path).map_err(|cause| unwritable(&path, &cause))?;
            }
            Ok(())
        };
        if is_wanted {
            ranks.on_first(cut_back)?;
        }
        Ok(Self {
            file,
            folder: folder.to_owned(),
            equipment: is_wanted.then(|| Equipment::new(file)),
            listed: times.len(),
            times,
            writer: None,
        })
    }

    /// Hands over the world as it is now, unless the last frame is of this very time.
    pub fn add(&mut self, world: &mut dyn World) -> Result<()> {
        let is_new = self.times.last() != Some(&world.time());
        if is_new {
            // Only one frame is in memory at a time.
            self.wait()?;
        }
        let Some(equipment) = self.equipment.as_ref().filter(|_| is_new) else {
            return Ok(());
        };
        let (number, with_contacts) = (self.times.len(), self.file.frame_contacts());
        let mut snapshot = Snapshot::take(self.file, equipment, world, number, with_contacts)?;
        let (folder, frames) = (self.folder.clone(), self.folder.join(FOLDER));
        if self.ranks().are_several() {
            snapshot.write_dump(&frames)?;
        }
        self.times.push(world.time());
        let times = (!self.ranks().are_several()).then(|| self.due_for_index());
        let write = move || {
            snapshot.write(&folder.join(FOLDER))?;
            (times.flatten()).map_or(Ok(()), |times| write_index(&folder, &times))
        };
        let writer = thread::Builder::new().name("frames".into()).spawn(write);
        let writer = writer.map_err(|cause| unwritable(&frames, &cause));
        let writer = self.ranks().agree(writer);
        self.writer = Some(writer.inspect_err(|_| _ = self.times.pop())?);
        Ok(())
    }

    /// The times of all frames, if the index is to be written now.
    fn due_for_index(&mut self) -> Option<Vec<f64>> {
        let count = self.times.len();
        (count - self.listed > count / INDEX_LAG).then(|| {
            self.listed = count;
            self.times.clone()
        })
    }

    /// Gives a writer's error, if one has met it. It does not wait.
    pub fn check(&mut self) -> Result<()> {
        match &self.writer {
            Some(writer) if !self.ranks().any(!writer.is_finished()) => self.wait(),
            _ => Ok(()),
        }
    }

    /// Waits until all frames handed over are written and listed, and returns their count.
    pub fn flush(&mut self) -> Result<usize> {
        self.wait()?;
        if self.listed != self.times.len() {
            (self.ranks()).on_first(|| write_index(&self.folder, &self.times))?;
        }
        self.listed = self.times.len();
        Ok(self.listed)
    }

    fn ranks(&self) -> &Ranks {
        self.file.scene().ranks()
    }

    /// Waits for the last frame's writers.
    fn wait(&mut self) -> Result<()> {
        let Some(writer) = self.writer.take() else {
            return Ok(());
        };
        let ranks = self.file.scene().ranks();
        // The index must not list a frame that has failed.
        (ranks.agree(outcome_of(writer))).inspect_err(|_| _ = self.times.pop())?;
        match ranks.are_several().then(|| self.due_for_index()).flatten() {
            Some(times) => ranks.on_first(|| write_index(&self.folder, &times)),
            None => Ok(()),
        }
    }
}

fn outcome_of(writer: JoinHandle<Result<()>>) -> Result<()> {
    writer.join().unwrap_or_else(|_| {
        let message = "the writer of frames died";
        let help = "set output.frame_interval = 0, and report this as a bug";
        Err(Error::new(ErrorKind::Output, message, help))
    })
}

impl Drop for Frames<'_> {
    /// A run that fails keeps its frames, and has an error to report already. The other ranks may not
    /// have come here, so one of several cannot tell whether the last frame is whole.
    fn drop(&mut self) {
        let is_alone = !self.ranks().are_several();
        if (self.writer.take()).is_some_and(|writer| outcome_of(writer).is_err() || !is_alone) {
            self.times.pop();
        }
        if self.listed != self.times.len() && self.ranks().is_first() {
            write_index(&self.folder, &self.times).ok();
        }
    }
}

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

fn kept_times(folder: &Path, kept: usize) -> Result<Vec<f64>> {
    if kept == 0 {
        return Ok(Vec::new());
    }
    let entries = read_index(folder)?;
    let Some(entries) = entries.get(..kept) else {
        let (index, found) = (folder.join(INDEX).display().to_string(), entries.len());
        return Err(Error::input(
            format!("{index} lists {found} frames, but the run had written {kept}"),
            "restore the folder as the run left it, or start again with --overwrite",
        ));
    };
    Ok(entries.iter().map(|entry| entry.time).collect())
}
