//! Writers for the files of an output folder. Numbers have the digits that read back exactly.

mod contacts;
mod final_state;
mod nips;
mod series;
mod together;
mod wall_maps;

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use granum_model::{Error, ErrorKind, Result};

pub use contacts::ContactLists;
pub use final_state::{write_grains, write_shared_grains};
pub use nips::write_nips;
pub use series::{Series, SeriesRow};
pub(crate) use together::{together, write_by_id, write_file_together};
pub use wall_maps::write_wall_maps;

/// Writes `path` whole or not at all, so that neither a reader nor a loss of power leaves half of it.
pub fn write_file(
    path: &Path,
    content: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    // Renaming would replace a device or a link, such as /dev/stdout, rather than write to it.
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        let outcome = File::create(path).and_then(|file| fill(&file, content));
        return outcome.map_err(|cause| unwritable(path, &cause));
    }
    replace_file(path, content)
}

/// As [`write_file`], whatever `path` is now. The new file is on the disk when this returns.
pub(crate) fn replace_file(
    path: &Path,
    content: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    let write = || {
        let file = AtomicWriteFile::open(path)?;
        fill(file.as_file(), content)?;
        file.commit()
    };
    write().map_err(|cause| unwritable(path, &cause))
}

/// The file that was to be replaced, if `name` is what a process left that was killed in
/// [`write_file`]: `.NAME.` and six letters or digits at random.
pub fn unfinished(name: &str) -> Option<&str> {
    let (target, tag) = name.strip_prefix('.')?.rsplit_once('.')?;
    // People's own, such as `backup`, have no capitals.
    let is_random = tag.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && tag.bytes().any(|byte| byte.is_ascii_uppercase());
    (tag.len() == 6 && is_random).then_some(target)
}

fn fill(
    file: &File,
    content: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    content(&mut out)?;
    out.flush()
}

/// A file that grows as a run goes on, and can be read meanwhile.
#[derive(Debug)]
struct Growing {
    path: PathBuf,
    out: BufWriter<Counted>,
}

/// A file, and its length in bytes. A pipe could not be asked for that.
#[derive(Debug)]
struct Counted(File, u64);

impl Write for Counted {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.0.write(bytes)).inspect(|&count| self.1 += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Growing {
    fn create(path: &Path, header: &str) -> Result<Self> {
        if !path.exists() {
            // This puts its name on the disk, which syncing the file later would not.
            replace_file(path, |_| Ok(()))?;
        }
        let file = File::create(path).map_err(|cause| unwritable(path, &cause))?;
        let mut growing = Self {
            path: path.to_owned(),
            out: BufWriter::new(Counted(file, 0)),
        };
        growing.append(|out| writeln!(out, "{header}"))?;
        Ok(growing)
    }

    /// Cuts the file back to this many bytes, and goes on from there.
    fn reopen(path: &Path, bytes: u64) -> Result<Self> {
        let open = || {
            let mut file = File::options().write(true).open(path)?;
            file.set_len(bytes)?;
            file.seek(SeekFrom::End(0)).map(|_| file)
        };
        let file = open().map_err(|cause| unwritable(path, &cause))?;
        Ok(Self {
            path: path.to_owned(),
            out: BufWriter::new(Counted(file, bytes)),
        })
    }

    fn bytes(&self) -> u64 {
        self.out.get_ref().1
    }

    fn append(
        &mut self,
        rows: impl FnOnce(&mut BufWriter<Counted>) -> io::Result<()>,
    ) -> Result<()> {
        let outcome = rows(&mut self.out).and_then(|()| self.out.flush());
        outcome.map_err(|cause| unwritable(&self.path, &cause))
    }
}

/// Refuses a table in which no row ends after this many bytes, unless they are 0.
pub fn require_rows(path: &Path, bytes: u64) -> Result<()> {
    let read_last = || {
        let (mut file, mut last) = (File::open(path)?, [0]);
        file.seek(SeekFrom::Start(bytes - 1))?;
        file.read_exact(&mut last).map(|()| last)
    };
    if bytes == 0 || read_last().is_ok_and(|last| last == *b"\n") {
        return Ok(());
    }
    Err(Error::input(
        format!(
            "{} is missing or changed: it had {bytes} bytes of rows at the checkpoint",
            path.display()
        ),
        "restore the folder as the run left it, or go on in another with --from",
    ))
}

/// The error for a result that cannot be written.
pub fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::new(
        ErrorKind::Output,
        format!("cannot write {}: {cause}", path.display()),
        "check the folder, its permissions and the free space, or write elsewhere",
    )
}

/// A user's text as a CSV cell that stays text.
fn text_cell(text: &str) -> String {
    let guard = if needs_guard(text) { "'" } else { "" };
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-.".contains(letter);
    match guard.is_empty() && text.chars().all(is_plain) {
        true => text.to_owned(),
        false => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
    }
}

/// Whether a spreadsheet might run `text` as a formula. An apostrophe counts too, so that
/// guarding can be undone.
fn needs_guard(text: &str) -> bool {
    text.starts_with(|first: char| first.is_whitespace() || "=+-@'".contains(first))
}

/// A trimmed cell without the apostrophe that may have been put before it to keep it text.
pub fn unguard(cell: &str) -> &str {
    let inner = cell.strip_prefix('\'');
    (inner.filter(|inner| inner.is_empty() || needs_guard(inner))).map_or(cell, str::trim_start)
}

/// Writes each number after a comma.
fn write_numbers(out: &mut impl Write, numbers: &[f64]) -> io::Result<()> {
    numbers.iter().try_for_each(|n| write!(out, ",{n:?}"))
}
