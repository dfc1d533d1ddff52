//! Files that the first rank writes, and whose content all ranks have a share of.

use std::io::{self, Write};
use std::path::Path;

use granum_base::{Bytes, Ranks};
use granum_model::Result;

use super::whole_file::write_file;

/// The first rank takes the items of this many successive ids at a time.
const WINDOW: u32 = 4096;

/// What every rank writes, and by which collectives. On all but the first the bytes go nowhere.
type Content<'a> = &'a mut dyn FnMut(&mut dyn Write) -> io::Result<()>;

/// Collective: as [`write_file`], with `content` run on every rank.
pub(crate) fn write_file_together(
    ranks: &Ranks,
    path: &Path,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    together(ranks, content, |rows| write_file(path, |out| rows(out)))
}

/// Collective: the first rank runs `open`, which gives `content` its file. Whatever goes wrong
/// there, every rank runs `content` to its end, so that none is left waiting for another.
pub(crate) fn together(
    ranks: &Ranks,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    open: impl FnOnce(Content<'_>) -> Result<()>,
) -> Result<()> {
    let mut content = Some(content);
    let mut write = |out: &mut dyn Write| {
        let mut out = Patient(out, Ok(()));
        let outcome = content.take().map_or(Ok(()), |content| content(&mut out));
        outcome.and(out.1)
    };
    let outcome = match ranks.is_first() {
        true => open(&mut write),
        false => Ok(()),
    };
    if ranks.are_several() {
        // This does nothing where the content has been written.
        write(&mut io::sink()).ok();
    }
    ranks.agree(outcome)
}

/// A writer that keeps its first error to itself, and drops all bytes from then on.
struct Patient<'a>(&'a mut dyn Write, io::Result<()>);

impl Write for Patient<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.1.is_ok() {
            self.1 = self.0.write_all(bytes);
        }
        Ok(bytes.len())
    }

    /// That is left to whoever opened the file.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Collective: writes what `put` makes of the items of all ranks, in the order of their ids. This
/// rank's are numbered from 0 and have these rising `ids`.
pub(crate) fn write_by_id(
    ranks: &Ranks,
    out: &mut dyn Write,
    ids: impl Iterator<Item = u32>,
    mut put: impl FnMut(usize, &mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    let mut ids = ids.enumerate().peekable();
    loop {
        let start = ranks.fold(ids.peek().map_or(u32::MAX, |&(_, id)| id), u32::min);
        if start == u32::MAX {
            return Ok(());
        }
        // Each item's id, and where its bytes end.
        let (mut ends, mut bytes) = (Vec::new(), Vec::new());
        while let Some((item, id)) = ids.next_if(|&(_, id)| id.saturating_sub(start) < WINDOW) {
            put(item, &mut bytes)?;
            ends.push((id, bytes.len()));
        }
        if !ranks.are_several() {
            out.write_all(&bytes)?;
            continue;
        }
        let parts = ranks.deliver((!ends.is_empty()).then_some((0, (ends, Bytes(bytes)))));
        let mut items = Vec::new();
        for (_, (ends, Bytes(bytes))) in &parts {
            let starts = [0].into_iter().chain(ends.iter().map(|&(_, end)| end));
            items.extend((ends.iter().zip(starts)).map(|(&(id, end), at)| (id, &bytes[at..end])));
        }
        items.sort_by_key(|&(id, _)| id);
        let merged: Vec<&[u8]> = items.into_iter().map(|(_, bytes)| bytes).collect();
        out.write_all(&merged.concat())?;
    }
}
