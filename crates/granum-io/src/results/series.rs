//! `series.csv`, which grows as a run goes on.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use granum_model::Result;

use super::cells::{text_cell, write_numbers};
use super::growing_file::GrowingFile;
use super::whole_file::unwritable;

/// The measures at one time.
#[derive(Clone, Debug)]
pub struct SeriesRow {
    /// In s.
    pub time: f64,
    /// How many there are.
    pub grains: u64,
    /// Those that carry load.
    pub contacts: usize,
    /// In J.
    pub kinetic_energy: f64,
    /// Since the previous row, as a share of the smaller radius.
    pub peak_overlap: f64,
    /// The name and value of each further column. Every row has the same names.
    pub measures: Vec<(String, f64)>,
}

/// An open `series.csv`, and the number of measures in its rows.
#[derive(Debug)]
pub struct Series(GrowingFile, usize);

impl Series {
    /// Starts the file with its header and `first` row.
    pub fn create(path: &Path, first: &SeriesRow) -> Result<Self> {
        let mut header = vec!["time,grains,contacts,kinetic_energy,peak_overlap".to_owned()];
        header.extend(first.measures.iter().map(|(name, _)| text_cell(name)));
        let file = GrowingFile::create(path, &header.join(","))?;
        let mut series = Self(file, first.measures.len());
        series.append(first).map(|()| series)
    }

    /// Cuts the file back to this many bytes, and goes on from there. It keeps its columns: a later
    /// build adds its new ones at the end of a row, where they are left off.
    pub fn reopen(path: &Path, bytes: u64) -> Result<Self> {
        let growing = GrowingFile::reopen(path, bytes)?;
        let last = File::open(path).and_then(|file| {
            // Unlike the header, a row has no commas within a cell.
            let mut lines = BufReader::new(file).lines();
            lines.try_fold(String::new(), |_, line| line)
        });
        let row = last.map_err(|cause| unwritable(path, &cause))?;
        Ok(Self(growing, row.matches(',').count().saturating_sub(4)))
    }

    /// Its length so far.
    pub fn bytes(&self) -> u64 {
        self.0.bytes()
    }

    /// Adds a row.
    pub fn append(&mut self, row: &SeriesRow) -> Result<()> {
        self.0.append(|out| {
            write!(out, "{:?},{},{}", row.time, row.grains, row.contacts)?;
            write_numbers(out, &[row.kinetic_energy, row.peak_overlap])?;
            (row.measures.iter().take(self.1))
                .try_for_each(|&(_, value)| write_numbers(out, &[value]))?;
            writeln!(out)
        })
    }
}
