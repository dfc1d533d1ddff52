//! A frame's spheres as the `dump custom` of LAMMPS writes them.

use std::io::{self, Write};
use std::path::Path;

use glam::DVec3;
use granum_base::Ranks;
use granum_model::Result;

use super::PolyData;
use crate::results::{write_by_id, write_file_together};

const COLUMNS: &str = "type x y z radius vx vy vz omegax omegay omegaz";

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
    let count = ranks.total(grains.points.len());
    write_file_together(ranks, path, |out| {
        if ranks.is_first() {
            writeln!(out, "ITEM: TIME\n{time:?}\nITEM: TIMESTEP\n{frame}")?;
            writeln!(out, "ITEM: NUMBER OF ATOMS\n{count}")?;
            let sides = (cell.periodic).map(|repeats| if repeats { "pp" } else { "ff" });
            writeln!(out, "ITEM: BOX BOUNDS {}", sides.join(" "))?;
            let [low, high] = cell.corners;
            (0..3).try_for_each(|axis| writeln!(out, "{:?} {:?}", low[axis], high[axis]))?;
            let mol = if has_clumps { " mol" } else { "" };
            writeln!(out, "ITEM: ATOMS id{mol} {COLUMNS}")?;
        }
        if !has_clumps {
            return write_rows(out, grains, ranks);
        }
        let mut text = Vec::new();
        write_rows(&mut text, grains, ranks)?;
        let rows = text.split_inclusive(|&byte| byte == b'\n');
        let [before, _] = ranks.before_and_total(rows.clone().count());
        rows.zip(before + 1..).try_for_each(|(row, number)| {
            write!(out, "{number} ")?;
            out.write_all(row)
        })
    })
}

/// Collective: this rank's stretch of the rows, each of which begins with the id of its grain.
fn write_rows(out: &mut dyn Write, grains: &PolyData, ranks: &Ranks) -> io::Result<()> {
    let [ids, materials] = ["id", "material"].map(|name| grains.whole(name).unwrap_or_default());
    let [speeds, spins] = ["velocity", "spin"].map(|name| grains.vectors(name).unwrap_or_default());
    let radii = grains.scalars("radius").unwrap_or_default();
    write_by_id(ranks, out, ids.iter().map(|&id| id as u64), |row, out| {
        let (at, radius) = (grains.points[row], radii[row]);
        write!(out, "{} {} ", ids[row] + 1, materials[row] + 1)?;
        write!(out, "{:?} {:?} {:?} {radius:?}", at.x, at.y, at.z)?;
        (speeds[row].iter().chain(&spins[row])).try_for_each(|value| write!(out, " {value:?}"))?;
        writeln!(out)
    })
}
