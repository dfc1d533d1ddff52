//! A frame's spheres as the `dump custom` of LAMMPS writes them.

use std::io::Write;
use std::path::Path;

use glam::DVec3;
use granum_base::Ranks;
use granum_model::Result;

use super::PolyData;
use crate::results::{write_by_id, write_file_together};

/// The box of a dump.
#[derive(Clone, Copy, Debug)]
pub struct DumpBox {
    /// The lowest and highest, in m.
    pub corners: [DVec3; 2],
    /// Which axes repeat.
    pub periodic: [bool; 3],
}

/// Collective: writes the grains of the frame of this number and time. Ids and types count from 1. With
/// clumps, `id` numbers the rows and `mol` names the grain.
pub fn write_dump(
    path: &Path,
    (frame, time): (usize, f64),
    grains: &PolyData,
    cell: &DumpBox,
    has_clumps: bool,
    ranks: &Ranks,
) -> Result<()> {
    let [ids, materials] = ["id", "material"].map(|name| grains.whole(name).unwrap_or_default());
    let [speeds, spins] = ["velocity", "spin"].map(|name| grains.vectors(name).unwrap_or_default());
    let radii = grains.scalars("radius").unwrap_or_default();
    let count = ranks.total(ids.len());
    write_file_together(ranks, path, |out| {
        writeln!(out, "ITEM: TIME\n{time:?}\nITEM: TIMESTEP\n{frame}")?;
        writeln!(out, "ITEM: NUMBER OF ATOMS\n{count}")?;
        let sides = cell
            .periodic
            .map(|repeats| if repeats { "pp" } else { "ff" });
        writeln!(out, "ITEM: BOX BOUNDS {}", sides.join(" "))?;
        let [low, high] = cell.corners;
        (0..3).try_for_each(|axis| writeln!(out, "{:?} {:?}", low[axis], high[axis]))?;
        let mol = if has_clumps { " mol" } else { "" };
        writeln!(
            out,
            "ITEM: ATOMS id{mol} type x y z radius vx vy vz omegax omegay omegaz"
        )?;
        write_by_id(ranks, out, ids.iter().map(|&id| id as u32), |row, out| {
            let (at, radius) = (grains.points[row], radii[row]);
            if has_clumps {
                write!(out, "{} ", row + 1)?;
            }
            write!(out, "{} {} ", ids[row] + 1, materials[row] + 1)?;
            write!(out, "{:?} {:?} {:?} {radius:?}", at.x, at.y, at.z)?;
            (speeds[row].iter().chain(&spins[row]))
                .try_for_each(|value| write!(out, " {value:?}"))?;
            writeln!(out)
        })
    })
}
