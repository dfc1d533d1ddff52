//! `final.csv`, which is also a grain table.

use std::io::Write;
use std::path::Path;

use granum_model::{Grain, GrainId, Material, Result};

use super::{text_cell, write_file, write_numbers};

/// Writes one row for each of `grains`, which are in the order of their ids.
pub fn write_grains(path: &Path, grains: &[Grain], materials: &[Material]) -> Result<()> {
    let names: Vec<String> = materials.iter().map(|m| text_cell(m.name())).collect();
    write_file(path, |out| {
        writeln!(
            out,
            "id,x,y,z,radius,vx,vy,vz,wx,wy,wz,material,qw,qx,qy,qz,locked_rotation,fixed"
        )?;
        for (row, grain) in grains.iter().enumerate() {
            write!(out, "{}", grain.id().map_or(row, GrainId::index))?;
            write_numbers(out, &grain.position().extend(grain.radius()).to_array())?;
            write_numbers(out, &grain.velocity().to_array())?;
            write_numbers(out, &grain.angular_velocity().to_array())?;
            let name = names.get(grain.material().index());
            write!(out, ",{}", name.map_or("", String::as_str))?;
            let [x, y, z, w] = grain.orientation().to_array();
            write_numbers(out, &[w, x, y, z])?;
            let [locked, fixed] = [grain.has_locked_rotation(), grain.is_fixed()].map(u8::from);
            writeln!(out, ",{locked},{fixed}")?;
        }
        Ok(())
    })
}
