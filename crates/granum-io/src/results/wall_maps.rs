//! `wall_maps.csv`: the load on each triangle.

use std::io::Write;
use std::path::Path;

use granum_model::{Result, TriangleLoad};

use super::cells::{text_cell, write_numbers};
use super::whole_file::write_file;

const HEADER: &str = "wall,triangle,x,y,z,area,pressure,impact_energy,wear_load";

/// Writes a row for each triangle of these named walls.
pub fn write_wall_maps(path: &Path, maps: &[(&str, Vec<TriangleLoad>)]) -> Result<()> {
    write_file(path, |out| {
        writeln!(out, "{HEADER}")?;
        for (name, loads) in maps {
            let name = text_cell(name);
            for (number, load) in loads.iter().enumerate() {
                let [a, b, c] = load.corners;
                write!(out, "{name},{number}")?;
                write_numbers(out, &((a + b + c) / 3.0).to_array())?;
                let measures = [load.area, load.pressure, load.impact_energy, load.wear_load];
                write_numbers(out, &measures)?;
                writeln!(out)?;
            }
        }
        Ok(())
    })
}
