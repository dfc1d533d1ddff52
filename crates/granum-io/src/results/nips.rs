//! `nips.csv`: the grains that were pinched, and gave way.

use std::io::Write;
use std::path::Path;

use granum_model::{Nip, Result};

use super::cells::{text_cell, write_numbers};
use super::whole_file::write_file;

/// Writes a row for each nip.
pub fn write_nips(path: &Path, nips: &[Nip]) -> Result<()> {
    write_file(path, |out| {
        writeln!(out, "time,duration,grain,x,y,z,wall,other_wall")?;
        for nip in nips {
            write!(out, "{:?}", nip.time)?;
            write_numbers(out, &[nip.duration])?;
            write!(out, ",{}", nip.grain.index())?;
            write_numbers(out, &nip.position.to_array())?;
            for side in 0..2 {
                write!(
                    out,
                    ",{}",
                    text_cell(nip.walls.get(side).map_or("", |name| name))
                )?;
            }
            writeln!(out)?;
        }
        Ok(())
    })
}
