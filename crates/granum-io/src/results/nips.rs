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
            let grain = nip.grain.index();
            write!(out, "{:?},{:?},{grain}", nip.time, nip.duration)?;
            write_numbers(out, &nip.position.to_array())?;
            let wall = |side: usize| text_cell(nip.walls.get(side).map_or("", |name| name));
            writeln!(out, ",{},{}", wall(0), wall(1))?;
        }
        Ok(())
    })
}
