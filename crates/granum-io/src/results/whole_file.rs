//! Writing a file whole or not at all.

use atomic_write_file::AtomicWriteFile;
use granum_model::{Error, ErrorKind, Result};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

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

/// The error for a result that cannot be written.
pub fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::new(
        ErrorKind::Output,
        format!("cannot write {}: {cause}", path.display()),
        "check the folder, its permissions and the free space, or write elsewhere",
    )
}
