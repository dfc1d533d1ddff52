//! A slice through the middle of a field, with a colour for each cell.

use std::path::Path;

use glam::DVec3;
use granum_model::Result;

use super::plot::{Axis, Plot};
use crate::colors;
use crate::extent::usual_range;
use crate::picture::Picture;
use crate::scale::{coordinate, labels, rounded};
use crate::scene_info::{SceneEntry, SceneInfo};
use granum_io::results::{TableReader, unreadable};

const QUANTITIES: [[&str; 2]; 3] = [
    ["Speed", "m/s"],
    ["Solid fraction", ""],
    ["Mean stress", "Pa"],
];
const AXES: [&str; 3] = ["x", "y", "z"];

/// The figures of the probe whose results are at `path`.
pub(super) fn slices(path: &Path, probe: SceneEntry, info: &SceneInfo) -> Result<String> {
    let counts = probe.vector("cells").to_array().map(|count| count as usize);
    let [across, upward, through] = orientation(counts, info.up().abs().max_position());
    let mut table = TableReader::open(path)?;
    let [fraction, depth] = table.find(["solid_fraction", AXES[through]])?;
    let velocity = table.find(["vx", "vy", "vz"])?;
    let stress = table.find(["stress_xx", "stress_yy", "stress_zz"])?;
    let (mut cells, mut at, mut level) = (Vec::new(), [0; 3], f64::NAN);
    while table.next_row()? {
        if at[through] == counts[through] / 2 {
            let vector = |columns: [usize; 3]| DVec3::from(columns.map(|c| table.number(c)));
            let (speed, pressure) = (
                vector(velocity).length(),
                vector(stress).element_sum() / 3.0,
            );
            cells.push((at, [speed, table.number(fraction), pressure]));
            level = table.number(depth);
        }
        // x runs fastest.
        for axis in 0..3 {
            at[axis] = (at[axis] + 1) % counts[axis].max(1);
            if at[axis] > 0 {
                break;
            }
        }
    }
    let size = [counts[across], counts[upward]];
    if cells.is_empty() || size[0].checked_mul(size[1]) != Some(cells.len()) {
        return Err(unreadable(path, "its rows do not fit the probe's cells"));
    }

    let figures = QUANTITIES.iter().enumerate().map(|(n, [quantity, unit])| {
        // A cell that no grain visited stays white.
        let measured =
            (cells.iter()).filter(|(_, values)| values[n].is_finite() && values[1] > 0.0);
        let mut values = Vec::from_iter(measured.clone().map(|(_, values)| values[n]));
        let range = rounded(usual_range(&mut values), 8);
        let mut picture = Picture::blank(size);
        for (at, values) in measured {
            let color = colors::ramp(((values[n] - range[0]) / (range[1] - range[0])) as f32);
            let pixel = (size[1] - 1 - at[upward]) * size[0] + at[across];
            picture.pixels[pixel] = color.to_array().map(|channel| channel as u8);
        }
        let axes = [across, upward].map(|axis| {
            let ends = ["min", "max"].map(|key| probe.vector(key)[axis]);
            Axis::spanning(format!("{} (m)", AXES[axis]), ends)
        });
        let level = coordinate(level);
        let title = format!(
            "{quantity} in {}, {} = {level} m",
            probe.name(),
            AXES[through]
        );
        let mut plot = Plot::new(&title, axes, []);
        (plot.image, plot.key) = (Some(picture.data_url()), color_bar(range, unit));
        plot.figure()
    });
    Ok(figures.collect())
}

/// The axes that run across, up and through the slice. It is cut where the cells are fewest, and
/// upright if there is a choice.
fn orientation(counts: [usize; 3], up: usize) -> [usize; 3] {
    let mut axes = [1, 0, 2];
    axes.sort_by_key(|&axis| (counts[axis], axis == up));
    let [through, mut across, mut upward] = axes;
    if across == up || (upward != up && across > upward) {
        (across, upward) = (upward, across);
    }
    [across, upward, through]
}

fn color_bar(range: [f64; 2], unit: &str) -> String {
    let (ends, stops) = (labels(&range), colors::RAMP.map(colors::css).join(","));
    format!(
        r#"<span class="key bar">{}<i style="background:linear-gradient(to right,{stops})"></i>{} {unit}</span>"#,
        ends[0], ends[1]
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_is_cut_across_the_fewest_cells_and_stands_upright() {
        assert_eq!(orientation([8, 8, 8], 2), [0, 2, 1]);
        assert_eq!(orientation([1, 30, 10], 2), [1, 2, 0]);
        assert_eq!(orientation([20, 10, 1], 2), [0, 1, 2]);
        assert_eq!(orientation([8, 8, 8], 1), [2, 1, 0]);
    }
}
