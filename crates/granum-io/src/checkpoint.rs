//! Checkpoint files.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use granum_base::Ranks;
use granum_model::{Checkpoint, CheckpointStream, Error, Result, Sections};

use crate::results::{replace_file, replace_file_together};

/// Writes a checkpoint to a file, whole or not at all. An earlier one there is replaced only once
/// the new one is on the disk.
pub fn write_checkpoint(path: impl AsRef<Path>, checkpoint: &Checkpoint) -> Result<()> {
    let (path, ranks) = (path.as_ref(), checkpoint.ranks());
    if !ranks.are_several() {
        return replace_file(path, |out| checkpoint.write_to(out));
    }
    let parts = checkpoint.stretch();
    let write = &mut |out: &mut dyn Write| parts.iter().try_for_each(|part| out.write_all(part));
    let length = parts.iter().map(|part| part.len()).sum();
    replace_file_together(ranks, path, (length, write))
}

/// Collective: the same for the sections that `content` makes. In one process they go to the disk as
/// they come. For granum's own crates.
#[doc(hidden)]
pub fn stream_checkpoint(
    path: &Path,
    ranks: &Ranks,
    content: impl FnOnce(&mut dyn Sections) -> Result<()>,
) -> Result<()> {
    if ranks.are_several() {
        let mut share = Checkpoint::empty(0.0, ranks);
        return content(&mut share).and_then(|()| write_checkpoint(path, &share));
    }
    // An error of `content` must reach the caller as itself, and leave the old file.
    let mut made = Ok(());
    let written = replace_file(path, |out| {
        let mut stream = CheckpointStream::new(out);
        made = content(&mut stream);
        match made {
            Ok(()) => stream.finish(),
            Err(_) => Err(io::ErrorKind::Other.into()),
        }
    });
    made.and(written)
}

/// Reads a checkpoint file. It refuses one that is cut short, corrupt, or of a newer format.
pub fn read_checkpoint(path: impl AsRef<Path>) -> Result<Checkpoint> {
    read_checkpoint_share(path.as_ref(), &Ranks::default())
}

/// Collective: this rank's share of a checkpoint file. For granum's own crates.
#[doc(hidden)]
pub fn read_checkpoint_share(path: &Path, ranks: &Ranks) -> Result<Checkpoint> {
    let place = path.display().to_string();
    let unreadable = |cause: io::Error| {
        Error::input(
            format!("cannot read the checkpoint {place}: {cause}"),
            "name the file `checkpoint` in the output folder of a run",
        )
    };
    let open = || {
        let (mut file, mut bytes) = (File::open(path).map_err(unreadable)?, Vec::new());
        // The header comes first, so that a huge file of another kind is never read.
        let mut header = Read::take(&mut file, Checkpoint::HEADER_BYTES as u64);
        header.read_to_end(&mut bytes).map_err(unreadable)?;
        let length = Checkpoint::length_of(&bytes).map_err(|error| error.at(&place))?;
        let found = file.metadata().map_err(unreadable)?.len();
        Checkpoint::require_length(found, length).map_err(|error| error.at(&place))?;
        Ok((file, length))
    };
    let (mut file, length) = ranks.agree(open())?;
    let checkpoint = Checkpoint::read_share((&mut file, length), ranks, unreadable);
    Ok(checkpoint.map_err(|error| error.at(&place))?.at(place))
}
