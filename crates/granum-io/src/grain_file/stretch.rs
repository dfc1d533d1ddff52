//! Cuts a text file into a stretch of whole lines for each rank.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use granum_base::Ranks;
use granum_model::Result;

use crate::text::{Lines, unreadable};

/// A cut looks this far for the end of a line.
const LONGEST_LINE: u64 = 1 << 17;

/// The lines that one rank reads.
pub(super) struct Stretch<'a> {
    path: &'a Path,
    bytes: Range<u64>,
    lines_before: u64,
}

impl<'a> Stretch<'a> {
    /// Collective. None for one rank alone, for copies that differ, and for a file in which a row
    /// cannot be found from its middle: one that is not plain UTF-8, or has quotes that span lines.
    pub fn of(path: &'a Path, ranks: &Ranks) -> Result<Option<Self>> {
        if !ranks.are_several() {
            return Ok(None);
        }
        let (length, own) = ranks.agree(survey(path, ranks).map_err(|e| unreadable(path, &e)))?;
        let can_cut = ranks.fold(length, u64::max) == length && own.is_some();
        let (bytes, lines) = own.unwrap_or_default();
        let [before, _] = ranks.before_and_total(lines);
        Ok((!ranks.any(!can_cut)).then_some(Self {
            path,
            bytes,
            lines_before: before as u64,
        }))
    }

    /// Has `lines` go on with those of the stretch.
    pub fn enter(&self, lines: &mut Lines) -> Result<()> {
        let source = File::open(self.path).and_then(|file| part_of(file, &self.bytes));
        let source = source.map_err(|cause| unreadable(self.path, &cause))?;
        lines.jump(source, self.lines_before);
        Ok(())
    }
}

fn part_of<F: Read + Seek>(mut file: F, bytes: &Range<u64>) -> io::Result<io::Take<F>> {
    file.seek(SeekFrom::Start(bytes.start))?;
    Ok(file.take(bytes.end - bytes.start))
}

/// A rank's bytes, and the number of lines that end in them.
type CountedBytes = (Range<u64>, usize);

/// The length of the file, and this rank's part if the file can be cut there.
fn survey(path: &Path, ranks: &Ranks) -> io::Result<(u64, Option<CountedBytes>)> {
    let mut file = File::open(path)?;
    let (length, mut start) = (file.metadata()?.len(), Vec::new());
    (&mut file).take(2).read_to_end(&mut start)?;
    // These begin gzip, and UTF-16 in its two orders.
    let is_plain = !matches!(start[..], [0x1f, 0x8b] | [0xff, 0xfe] | [0xfe, 0xff]);
    let even = ranks.stretch_of(length);
    let [start, end] = [even.start, even.end].map(|at| next_line(&mut file, at));
    let Some((start, end)) = start?.zip(end?).filter(|_| is_plain) else {
        return Ok((length, None));
    };
    let lines = count_lines(part_of(file, &(start..end))?)?;
    Ok((length, lines.map(|lines| (start..end, lines))))
}

/// Where the first line starts that follows a line's end from the byte `at` on, or the file's end.
fn next_line(file: &mut File, at: u64) -> io::Result<Option<u64>> {
    if at == 0 {
        return Ok(Some(0));
    }
    let mut text = Vec::new();
    part_of(file, &(at..at + LONGEST_LINE))?.read_to_end(&mut text)?;
    let ends_line = |two: &[u8]| two[0] == b'\n' || (two[0] == b'\r' && two[1] != b'\n');
    let rest = Some(text.len()).filter(|&length| (length as u64) < LONGEST_LINE);
    let skipped = text
        .windows(2)
        .position(ends_line)
        .map(|end| end + 1)
        .or(rest);
    Ok(skipped.map(|skipped| at + skipped as u64))
}

/// The line ends in `text`, unless a line leaves a quote open.
fn count_lines(text: impl Read) -> io::Result<Option<usize>> {
    let (mut lines, mut is_quoted, mut last) = (0, false, 0);
    for byte in BufReader::with_capacity(1 << 16, text).bytes() {
        let byte = byte?;
        let ends_line = byte == b'\r' || (byte == b'\n' && last != b'\r');
        if ends_line && is_quoted {
            return Ok(None);
        }
        (lines, is_quoted, last) = (
            lines + usize::from(ends_line),
            is_quoted ^ (byte == b'"'),
            byte,
        );
    }
    Ok(Some(lines))
}
