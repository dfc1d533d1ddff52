//! The tables to which a run appends rows.

use granum_model::{Error, Result};
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::whole_file::{replace_file, unwritable};

/// A file that grows as a run goes on, and can be read meanwhile.
#[derive(Debug)]
pub(super) struct GrowingFile {
    path: PathBuf,
    out: BufWriter<CountingFile>,
}

/// A file, and its length in bytes. A pipe could not be asked for that.
#[derive(Debug)]
pub(super) struct CountingFile(File, u64);

impl Write for CountingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.0.write(bytes)).inspect(|&count| self.1 += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl GrowingFile {
    pub(super) fn create(path: &Path, header: &str) -> Result<Self> {
        if !path.exists() {
            // This puts its name on the disk, which syncing the file later would not.
            replace_file(path, |_| Ok(()))?;
        }
        let file = File::create(path).map_err(|cause| unwritable(path, &cause))?;
        let mut growing = Self {
            path: path.to_owned(),
            out: BufWriter::new(CountingFile(file, 0)),
        };
        growing.append(|out| writeln!(out, "{header}"))?;
        Ok(growing)
    }

    /// Cuts the file back to this many bytes, and goes on from there.
    pub(super) fn reopen(path: &Path, bytes: u64) -> Result<Self> {
        let open = || {
            let mut file = File::options().write(true).open(path)?;
            file.set_len(bytes)?;
            file.seek(SeekFrom::End(0)).map(|_| file)
        };
        let file = open().map_err(|cause| unwritable(path, &cause))?;
        Ok(Self {
            path: path.to_owned(),
            out: BufWriter::new(CountingFile(file, bytes)),
        })
    }

    pub(super) fn bytes(&self) -> u64 {
        self.out.get_ref().1
    }

    pub(super) fn append(
        &mut self,
        rows: impl FnOnce(&mut BufWriter<CountingFile>) -> io::Result<()>,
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
