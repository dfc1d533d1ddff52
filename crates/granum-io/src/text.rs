//! Text files as editors and spreadsheets save them: UTF-8 or UTF-16, with any line ends.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use granum_model::{Error, ErrorKind, Result};

const MAX_LINE_BYTES: usize = 1 << 16;
const GZIP: [u8; 2] = [0x1f, 0x8b];
/// For a file that may be whole after all.
pub(crate) const COPY_OR_END: &str =
    "copy the whole file again; if it is whole, add a line end after its last line";

/// Opens a regular file, which may be packed by gzip, as UTF-8 without a byte-order mark. The limit
/// is on its size on the disk.
pub(crate) fn open_unpacked(
    path: &Path,
    most_mib: u64,
    too_large_help: &str,
) -> Result<Box<dyn Read>> {
    let mut file = BufReader::new(open_bytes(path, most_mib, too_large_help)?.0);
    let start = file.fill_buf().map_err(|cause| unreadable(path, &cause))?;
    Ok(match start.starts_with(&GZIP) {
        true => Box::new(decoded(MultiGzDecoder::new(file))),
        false => Box::new(decoded(file)),
    })
}

/// The next `most` bytes of the file at `path`, or all that remain.
pub(crate) fn take(path: &Path, source: impl Read, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    (source.take(most).read_to_end(&mut bytes)).map_err(|cause| unreadable(path, &cause))?;
    Ok(bytes)
}

/// Whether the first thing in `bytes` is `word`, in any letter case.
pub(crate) fn begins_with(bytes: &[u8], word: &str) -> bool {
    let start = bytes.trim_ascii_start().get(..word.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

/// Text with plain spaces and line ends, for the readers of formats that may also be binary.
pub(crate) fn plainly_spaced(bytes: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    text.replace('\r', "\n").replace('\u{a0}', " ").into()
}

/// Where `part` first stands in `bytes`.
pub(crate) fn find(bytes: &[u8], part: &str) -> Option<usize> {
    (bytes.windows(part.len())).position(|window| window == part.as_bytes())
}

/// Text with a byte-order mark as UTF-8 without one. Other bytes pass as they are.
pub(crate) fn decoded<R: Read>(source: R) -> impl Read {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.utf8_passthru(true).strip_bom(true).build(source)
}

/// Opens a regular file of at most `most_mib` MiB, and gives its length in bytes.
pub(crate) fn open_bytes(path: &Path, most_mib: u64, too_large_help: &str) -> Result<(File, u64)> {
    let size = fs::metadata(path).map_err(|cause| unreadable(path, &cause))?;
    if !size.is_file() {
        return Err(Error::input(
            format!("{} is not a regular file", path.display()),
            "give the path of a file, not of a folder or a pipe",
        ));
    }
    if size.len() > most_mib << 20 {
        let (path, mib) = (path.display(), size.len().div_ceil(1 << 20));
        let message = format!("{path} has {mib} MiB, but the limit is {most_mib} MiB");
        return Err(Error::new(ErrorKind::TooLarge, message, too_large_help));
    }
    let file = File::open(path).map_err(|cause| unreadable(path, &cause))?;
    Ok((file, size.len()))
}

pub(crate) fn unreadable(path: &Path, cause: &io::Error) -> Error {
    let help = match cause.kind() {
        io::ErrorKind::NotFound => "check the path; one in a scene is relative to the scene file",
        io::ErrorKind::InvalidData => "save the file as UTF-8 text",
        io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput => {
            "copy the file again, since it is cut short or damaged"
        }
        _ => "check the file and its permissions",
    };
    Error::input(format!("cannot read {}: {cause}", path.display()), help)
}

/// One line, without its end.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    /// From 1.
    pub number: u64,
    pub text: String,
    /// Only the last line of a file can lack its end.
    pub is_ended: bool,
}

impl Line {
    /// Whether the file stops right after a word, which may have been longer.
    pub fn may_be_cut(&self) -> bool {
        !self.is_ended && !self.text.ends_with(char::is_whitespace)
    }
}

/// The lines of a file that are not blank, read as they are needed.
pub(crate) struct Lines<'a> {
    path: &'a Path,
    source: Box<dyn BufRead>,
    ahead: VecDeque<Line>,
    /// The lines taken from `source`.
    count: u64,
    /// The calls of `next`.
    reached: u64,
    after_carriage_return: bool,
    /// The help for a file that is not text.
    as_text: &'static str,
}

impl<'a> Lines<'a> {
    pub fn new(path: &'a Path, source: impl Read + 'static, as_text: &'static str) -> Self {
        Self {
            path,
            source: Box::new(BufReader::with_capacity(1 << 16, source)),
            ahead: VecDeque::new(),
            count: 0,
            reached: 0,
            after_carriage_return: false,
            as_text,
        }
    }

    /// Goes on with `source`, which is the part of the same file after so many `lines`.
    pub fn jump(&mut self, source: impl Read + 'static, lines: u64) {
        *self = Self {
            count: lines,
            reached: self.reached + lines,
            ..Self::new(self.path, source, self.as_text)
        };
    }

    /// Line `number` of this file, as errors name it.
    pub fn place(&self, number: u64) -> String {
        format!("{}:{number}", self.path.display())
    }

    /// An error on line `number`.
    pub fn refuse(&self, number: u64, message: impl Into<String>, help: &str) -> Error {
        Error::input(message, help).at(self.place(number))
    }

    /// The number of the last line read from the file.
    pub fn last_number(&self) -> u64 {
        self.count.max(1)
    }

    /// How far a reader has come, which orders the errors of several.
    pub fn reached(&self) -> u64 {
        self.reached
    }

    pub fn next(&mut self) -> Result<Option<Line>> {
        self.reached += 1;
        match self.ahead.pop_front() {
            Some(line) => Ok(Some(line)),
            None => self.read_filled(),
        }
    }

    /// The next `count` lines, or all that remain, which `next` will still give.
    pub fn peek(&mut self, count: usize) -> Result<Vec<Line>> {
        while self.ahead.len() < count
            && let Some(line) = self.read_filled()?
        {
            self.ahead.push_back(line);
        }
        Ok(self.ahead.iter().take(count).cloned().collect())
    }

    fn read_filled(&mut self) -> Result<Option<Line>> {
        while let Some((bytes, is_ended)) = self.read_bytes()? {
            self.count += 1;
            if bytes.contains(&0) {
                return Err(self.refuse(self.count, "the line has a NUL byte", self.as_text));
            }
            let text = String::from_utf8_lossy(&bytes).into_owned();
            if !text.trim().is_empty() {
                let number = self.count;
                return Ok(Some(Line {
                    number,
                    text,
                    is_ended,
                }));
            }
        }
        Ok(None)
    }

    /// The next line, and whether it has an end.
    fn read_bytes(&mut self) -> Result<Option<(Vec<u8>, bool)>> {
        let mut line = Vec::new();
        loop {
            let buffer = (self.source.fill_buf()).map_err(|cause| unreadable(self.path, &cause))?;
            if buffer.is_empty() {
                return Ok((!line.is_empty()).then_some((line, false)));
            }
            if std::mem::take(&mut self.after_carriage_return) && buffer[0] == b'\n' {
                self.source.consume(1);
                continue;
            }
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            line.extend(&buffer[..end.unwrap_or(buffer.len())]);
            self.after_carriage_return = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.source.consume(used);
            if line.len() > MAX_LINE_BYTES {
                let what = format!("the line is longer than the limit of {MAX_LINE_BYTES} bytes");
                return Err(self.refuse(self.count + 1, what, self.as_text));
            }
            if end.is_some() {
                return Ok(Some((line, true)));
            }
        }
    }
}
