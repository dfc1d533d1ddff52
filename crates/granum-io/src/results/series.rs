//! `series.csv`, which grows as a run goes on.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use granum_model::{Load, Result, Wall};

use super::{text_cell, unwritable, write_numbers};

/// The measures at one time.
#[derive(Clone, Debug)]
pub struct SeriesRow {
    /// In s.
    pub time: f64,
    /// How many there are.
    pub grains: usize,
    /// Those that carry load.
    pub contacts: usize,
    /// In J.
    pub kinetic_energy: f64,
    /// Since the previous row, as a share of the smaller radius.
    pub peak_overlap: f64,
    /// Per wall, the mean since the previous row.
    pub loads: Vec<Load>,
}

/// An open `series.csv`.
#[derive(Debug)]
pub struct Series {
    path: PathBuf,
    out: BufWriter<File>,
}

impl Series {
    /// Starts the file with its header.
    pub fn create(path: &Path, walls: &[Wall]) -> Result<Self> {
        let start = || {
            let mut out = BufWriter::new(File::create(path)?);
            write!(out, "time,grains,contacts,kinetic_energy,peak_overlap")?;
            for wall in walls {
                for part in ["fx", "fy", "fz", "tx", "ty", "tz"] {
                    write!(out, ",{}", text_cell(&format!("{}.{part}", wall.name())))?;
                }
            }
            writeln!(out).map(|()| out)
        };
        Ok(Self {
            out: start().map_err(|cause| unwritable(path, &cause))?,
            path: path.to_owned(),
        })
    }

    /// Adds a row and flushes it, so that the file can be plotted during the run.
    pub fn append(&mut self, row: &SeriesRow) -> Result<()> {
        write_row(&mut self.out, row).map_err(|cause| unwritable(&self.path, &cause))
    }
}

fn write_row(out: &mut impl Write, row: &SeriesRow) -> io::Result<()> {
    write!(out, "{:?},{},{}", row.time, row.grains, row.contacts)?;
    write_numbers(out, &[row.kinetic_energy, row.peak_overlap])?;
    for load in &row.loads {
        write_numbers(out, &load.force.to_array())?;
        write_numbers(out, &load.torque.to_array())?;
    }
    writeln!(out)?;
    out.flush()
}
