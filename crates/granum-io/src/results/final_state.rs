//! `final.csv`, which is also a grain table.

use std::io::{self, Write};
use std::path::Path;

use granum_base::Ranks;
use granum_model::{Grain, GrainId, Result, Scene};

use super::cells::{text_cell, write_numbers};
use super::together::{write_by_id, write_file_together};

const HEADER: &str = "id,x,y,z,radius,vx,vy,vz,wx,wy,wz,material,qw,qx,qy,qz,locked_rotation,fixed";

/// Writes one row for each of `grains`, which are in the order of their ids. Only a scene
/// with clumps has the last column, `clump`.
pub fn write_grains(path: &Path, grains: &[Grain], scene: &Scene) -> Result<()> {
    write_shared_grains(path, [Ok(grains)], scene, &Ranks::default())
}

/// Collective: the same for the grains of all `ranks`, which come in successive `parts`. If one of
/// those is an error, nothing is written.
pub fn write_shared_grains(
    path: &Path,
    parts: impl IntoIterator<Item = Result<impl AsRef<[Grain]>>>,
    scene: &Scene,
    ranks: &Ranks,
) -> Result<()> {
    let names = Vec::from_iter(scene.materials().iter().map(|m| text_cell(m.name())));
    let clumps = Vec::from_iter(scene.clumps().iter().map(|c| text_cell(c.name())));
    let last_heading = if clumps.is_empty() { "" } else { ",clump" };
    let last_comma = if clumps.is_empty() { "" } else { "," };
    let write_rows = |out: &mut dyn Write, grains: &[Grain]| {
        let id = |row: usize| grains[row].id().map_or(row, GrainId::index) as u64;
        write_by_id(ranks, out, (0..grains.len()).map(id), |row, out| {
            let grain = &grains[row];
            write!(out, "{}", id(row))?;
            write_numbers(out, &grain.position().extend(grain.radius()).to_array())?;
            write_numbers(out, &grain.velocity().to_array())?;
            write_numbers(out, &grain.angular_velocity().to_array())?;
            let name = names.get(grain.material().index());
            write!(out, ",{}", name.map_or("", String::as_str))?;
            let [x, y, z, w] = grain.orientation().to_array();
            write_numbers(out, &[w, x, y, z])?;
            let [locked, fixed] = [grain.has_locked_rotation(), grain.is_fixed()].map(u8::from);
            let clump = grain.clump_id().and_then(|id| clumps.get(id.index()));
            let clump = clump.map_or("", String::as_str);
            writeln!(out, ",{locked},{fixed}{last_comma}{clump}")
        })
    };
    let mut read = Ok(());
    let written = write_file_together(ranks, path, |out| {
        if ranks.is_first() {
            writeln!(out, "{HEADER}{last_heading}")?;
        }
        parts.into_iter().try_for_each(|part| match part {
            Ok(grains) => write_rows(out, grains.as_ref()),
            Err(error) => {
                read = Err(error);
                Err(io::ErrorKind::Other.into())
            }
        })
    });
    read.and(written)
}
