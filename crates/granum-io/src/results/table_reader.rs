//! Reading back a CSV file of a run row by row, since it may be very long or very wide.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::cells::unguard;
use csv_core::{ReadRecordResult, Reader};
use granum_model::{Error, Result};

/// The file, and the row that was read last.
#[derive(Debug)]
pub struct TableReader {
    /// Of the columns.
    pub names: Vec<String>,
    path: PathBuf,
    rest: BufReader<File>,
    parser: Reader,
    /// The row's cells in one piece, and where each ends. Only `count` of the ends are the row's.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    count: usize,
}

impl TableReader {
    /// Reads up to the first row.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|cause| unreadable(path, cause))?;
        let mut table = Self {
            names: Vec::new(),
            path: path.to_owned(),
            rest: BufReader::new(file),
            parser: Reader::new(),
            bytes: vec![0; 256],
            ends: vec![0; 16],
            count: 0,
        };
        table.next_row()?;
        table.names = (0..table.count).map(|n| table.text(n).to_owned()).collect();
        Ok(table)
    }

    /// The indices of these columns.
    pub fn find<const N: usize>(&self, names: [&str; N]) -> Result<[usize; N]> {
        let mut indices = [0; N];
        for (index, name) in indices.iter_mut().zip(names) {
            let missing = || unreadable(&self.path, format!("it has no column {name:?}"));
            *index = (self.names.iter().position(|own| own == name)).ok_or_else(missing)?;
        }
        Ok(indices)
    }

    /// Whether there was one.
    pub fn next_row(&mut self) -> Result<bool> {
        (self.read_row()).map_err(|cause| unreadable(&self.path, cause))
    }

    fn read_row(&mut self) -> io::Result<bool> {
        let mut length = 0;
        self.count = 0;
        loop {
            let (bytes, ends) = (&mut self.bytes[length..], &mut self.ends[self.count..]);
            let (outcome, used, written, ended) =
                self.parser.read_record(self.rest.fill_buf()?, bytes, ends);
            self.rest.consume(used);
            (length, self.count) = (length + written, self.count + ended);
            match outcome {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record => return Ok(true),
                ReadRecordResult::End => return Ok(false),
            }
        }
    }

    /// Empty if the row has no such cell. A name has lost the spaces before it.
    pub fn text(&self, column: usize) -> &str {
        let Some(&end) = self.ends[..self.count].get(column) else {
            return "";
        };
        let start = column.checked_sub(1).map_or(0, |before| self.ends[before]);
        unguard(str::from_utf8(&self.bytes[start..end]).unwrap_or_default())
    }

    /// What is not a number is NaN.
    pub fn number(&self, column: usize) -> f64 {
        self.text(column).parse().unwrap_or(f64::NAN)
    }

    /// The numbers of the whole row.
    pub fn numbers(&self) -> Vec<f64> {
        (0..self.count).map(|column| self.number(column)).collect()
    }

    /// These columns of all rows that are left.
    pub fn rows<const N: usize>(mut self, names: [&str; N]) -> Result<Vec<[f64; N]>> {
        let (columns, mut rows) = (self.find(names)?, Vec::new());
        while self.next_row()? {
            rows.push(columns.map(|column| self.number(column)));
        }
        Ok(rows)
    }
}

/// The error for a file of a run that is missing or damaged.
pub fn unreadable(path: &Path, cause: impl Display) -> Error {
    Error::input(
        format!("cannot read {}: {cause}", path.display()),
        "restore the file as granum wrote it, or run the scene again",
    )
}
