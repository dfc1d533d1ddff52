//! Files of which each rank writes one stretch. The stretches follow each other by rank.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use granum_base::{Bytes, Ranks};
use granum_model::{Error, ErrorKind, Result};

use super::whole_file::{unwritable, write_file};

/// A rank's stretch: its length in bytes, and what writes them.
pub(crate) type Stretch<'a> = (usize, &'a mut dyn FnMut(&mut dyn Write) -> io::Result<()>);

/// Collective: as [`write_file`], with each rank's stretch from its own `content`. That may run
/// collectives, and must then fail on all ranks or on none.
pub(crate) fn write_file_together(
    ranks: &Ranks,
    path: &Path,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if !ranks.are_several() {
        return write_file(path, |out| content(out));
    }
    let mut bytes = Vec::new();
    content(&mut bytes).map_err(|cause| unwritable(path, &cause))?;
    let stretch: Stretch = (bytes.len(), &mut |out| out.write_all(&bytes));
    // Renaming would replace a device or a link, rather than write to it.
    if !ranks.any(fs::symlink_metadata(path).is_ok_and(|found| !found.is_file())) {
        return replace_file_together(ranks, path, stretch);
    }
    ranks.on_first(|| create(path, path))?;
    write_stretches(ranks, [path; 2], 0, stretch).map(drop)
}

/// Collective: replaces `path` whole or not at all, once every rank's stretch is on the disk.
pub(crate) fn replace_file_together(ranks: &Ranks, path: &Path, stretch: Stretch) -> Result<()> {
    let draft = draft_of(path);
    ranks.on_first(|| create(&draft, path))?;
    let written = write_stretches(ranks, [&draft, path], 0, stretch);
    let replaced = written.and_then(|_| {
        ranks.on_first(|| commit(&draft, path).map_err(|cause| unwritable(path, &cause)))
    });
    if replaced.is_err() && ranks.is_first() {
        fs::remove_file(&draft).ok();
    }
    replaced
}

/// A name that all ranks can tell, and that [`unfinished`](super::unfinished) knows.
fn draft_of(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().display();
    path.with_file_name(format!(".{name}.Shared"))
}

fn create(file: &Path, shown: &Path) -> Result<()> {
    (File::create(file).map(drop)).map_err(|cause| unwritable(shown, &cause))
}

fn commit(draft: &Path, path: &Path) -> io::Result<()> {
    fs::rename(draft, path)?;
    // Only Unix can sync a folder, which puts the new name on the disk.
    if cfg!(unix) {
        File::open(path.with_file_name("."))?.sync_all()?;
    }
    Ok(())
}

/// Collective: writes the stretches into a `file` that exists, from the byte `start` on, and returns
/// where they end. Errors name the file as `shown`.
pub(crate) fn write_stretches(
    ranks: &Ranks,
    [file, shown]: [&Path; 2],
    start: u64,
    (length, content): Stretch,
) -> Result<u64> {
    let [before, total] = ranks.before_and_total(length);
    let mut write = || {
        let mut out = BufWriter::new(File::options().write(true).open(file)?);
        out.seek(SeekFrom::Start(start + before as u64))?;
        content(&mut out)?;
        let out = out.into_inner()?;
        match out.metadata()?.is_file() {
            true => out.sync_data(),
            false => Ok(()),
        }
    };
    let written = write().map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound if !ranks.is_first() => unshared(shown, ranks),
        _ => unwritable(shown, &cause),
    });
    ranks.agree(written).map(|()| start + total as u64)
}

fn unshared(path: &Path, ranks: &Ranks) -> Error {
    let (path, rank) = (path.display(), ranks.rank());
    Error::new(
        ErrorKind::Output,
        format!("cannot write {path}: rank {rank} does not see the file that rank 0 has made"),
        "with --out, choose a folder on a file system that all machines share",
    )
}

/// Collective: writes this rank's stretch of what `put` makes of the items of all ranks, in the order
/// of their ids. This rank's own items are numbered from 0 and have these rising `ids`.
pub(crate) fn write_by_id(
    ranks: &Ranks,
    out: &mut dyn Write,
    ids: impl Iterator<Item = u64>,
    mut put: impl FnMut(usize, &mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    if !ranks.are_several() {
        let mut bytes = Vec::new();
        return ids.enumerate().try_for_each(|(item, _)| {
            bytes.clear();
            put(item, &mut bytes).and_then(|()| out.write_all(&bytes))
        });
    }
    let ids: Vec<u64> = ids.collect();
    let cuts = ranks.cuts(&ids);
    // For each writer: the id of each item with where its bytes end, and those bytes.
    let mut parcels = vec![(Vec::new(), Vec::new()); ranks.count()];
    for (item, id) in ids.into_iter().enumerate() {
        let (ends, bytes) = &mut parcels[cuts.partition_point(|&cut| cut <= id)];
        put(item, bytes)?;
        ends.push((id, bytes.len()));
    }
    let filled = (parcels.into_iter().enumerate()).filter(|(_, (ends, _))| !ends.is_empty());
    let parcels = ranks.deliver(filled.map(|(rank, (ends, bytes))| (rank, (ends, Bytes(bytes)))));
    let mut items = Vec::new();
    for (_, (ends, Bytes(bytes))) in &parcels {
        let starts = [0].into_iter().chain(ends.iter().map(|&(_, end)| end));
        items.extend((ends.iter().zip(starts)).map(|(&(id, end), at)| (id, &bytes[at..end])));
    }
    items.sort_by_key(|&(id, _)| id);
    (items.iter()).try_for_each(|(_, bytes)| out.write_all(bytes))
}
