//! Profiles along a line: of the bed, or of the pressure and shear on a wall.

use std::path::Path;

use granum_model::Result;

use super::plot::{Axis, Curve, Plot};
use crate::scene_info::{SceneEntry, SceneInfo};
use granum_io::results::TableReader;

/// A title, a unit, and the column and label of each curve.
type Chart = (&'static str, &'static str, &'static [[&'static str; 2]]);

const OF_A_WALL: [Chart; 1] = [(
    "Wall pressure and shear",
    "stress (Pa)",
    &[
        ["pressure", "pressure"],
        ["shear", "shear along the line"],
        ["hoop_shear", "shear around it"],
    ],
)];
const OF_THE_BED: [Chart; 3] = [
    (
        "Velocity",
        "velocity (m/s)",
        &[["vx", "x"], ["vy", "y"], ["vz", "z"]],
    ),
    (
        "Solid fraction",
        "solid fraction",
        &[["solid_fraction", ""]],
    ),
    (
        "Stress",
        "stress (Pa)",
        &[
            ["stress_xx", "xx"],
            ["stress_yy", "yy"],
            ["stress_zz", "zz"],
            ["stress_xy", "xy"],
            ["stress_xz", "xz"],
            ["stress_yz", "yz"],
        ],
    ),
];
/// A line within 45° of the vertical is drawn upright, against height.
const UPRIGHT_COSINE: f64 = std::f64::consts::FRAC_1_SQRT_2;
/// More bins than this get no dots.
const MOST_DOTS: usize = 40;

/// The figures of the probe whose results are at `path`.
pub(super) fn charts(path: &Path, probe: SceneEntry, info: &SceneInfo) -> Result<String> {
    let (line, up) = (probe.vector("end") - probe.vector("start"), info.up());
    let is_upright = line.dot(up).abs() > UPRIGHT_COSINE * line.length();
    let place = match is_upright {
        true => ["x", "y", "z"][up.abs().max_position()],
        false => "distance",
    };
    let charts: &[Chart] = match probe.text("wall") {
        "" => &OF_THE_BED,
        _ => &OF_A_WALL,
    };
    let mut html = String::new();
    for &(title, quantity, columns) in charts {
        let mut curves = Vec::new();
        for &[column, label] in columns {
            let order = if is_upright {
                [column, place]
            } else {
                [place, column]
            };
            let points = TableReader::open(path)?.rows(order)?;
            curves.push(match points.len() <= MOST_DOTS {
                true => Curve::dotted(label, points),
                false => Curve::new(label, points),
            });
        }
        let quantity = Axis::from_zero(quantity);
        let axes = match is_upright {
            true => [quantity, Axis::fitted(format!("height {place} (m)"))],
            false => [Axis::from_zero("distance along the line (m)"), quantity],
        };
        html += &Plot::new(&format!("{title} along {}", probe.name()), axes, curves).figure();
    }
    Ok(html)
}
