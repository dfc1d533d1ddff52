//! Reading back `series.csv`, which may be very long or very wide.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use csv_core::{ReadFieldResult, Reader};
use granum_model::Result;

use super::cells::unguard;
use crate::text::unreadable;

/// The file, read up to its next row.
#[derive(Debug)]
pub struct SeriesReader {
    /// Of the columns.
    pub names: Vec<String>,
    path: PathBuf,
    rest: BufReader<File>,
}

impl SeriesReader {
    /// Reads the header.
    pub fn open(path: &Path) -> Result<Self> {
        let mut header = String::new();
        let mut open = || -> io::Result<_> {
            let mut rest = BufReader::new(File::open(path)?);
            // A name in quotes may hold a line break.
            while rest.read_line(&mut header)? > 0 && header.matches('"').count() % 2 == 1 {}
            Ok(rest)
        };
        let rest = open().map_err(|cause| unreadable(path, &cause))?;
        let (mut input, mut cell) = (header.as_bytes(), vec![0; header.len() + 1]);
        let (mut reader, mut names) = (Reader::new(), Vec::new());
        while let (ReadFieldResult::Field { .. }, used, length) =
            reader.read_field(input, &mut cell)
        {
            names.push(unguard(&String::from_utf8_lossy(&cell[..length])).to_owned());
            input = &input[used..];
        }
        let path = path.to_owned();
        Ok(Self { names, path, rest })
    }

    /// What is not a number is NaN.
    pub fn next_row(&mut self) -> Result<Option<Vec<f64>>> {
        let mut line = String::new();
        let length = self.rest.read_line(&mut line);
        let length = length.map_err(|cause| unreadable(&self.path, &cause))?;
        let cells = line.trim_end().split(',');
        Ok((length > 0).then(|| cells.map(|cell| cell.parse().unwrap_or(f64::NAN)).collect()))
    }
}
