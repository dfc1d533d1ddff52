//! The bounds and values of some frames, which fix one camera and one colour scale for all.

use std::collections::BTreeSet;

use glam::DVec3;

use crate::frame::Frame;
use crate::{ColorBy, Style};

/// The most grains, and points of a surface, that are taken from a frame.
const SAMPLE: usize = 20_000;
/// This share of the grains at each end may be strays, which set neither scale nor view.
const STRAYS: f64 = 0.01;

pub(crate) struct Extent {
    /// Balls, in m, that the picture should hold.
    pub balls: Vec<(DVec3, f64)>,
    /// The box around those balls, in m.
    pub bounds: [DVec3; 2],
    /// The middle of the grains, in m.
    pub middle: DVec3,
    /// The median radius, in m; 0 without grains.
    pub radius: f64,
    /// The range of the values that the colour shows.
    pub range: [f64; 2],
    pub materials: BTreeSet<usize>,
    /// Whether any wall has a map.
    pub has_maps: bool,
}

/// Samples of the frames that an [`Extent`] is made from.
#[derive(Default)]
pub(crate) struct Survey {
    grains: Vec<(DVec3, f64)>,
    balls: Vec<(DVec3, f64)>,
    values: Vec<f64>,
    materials: BTreeSet<usize>,
    has_maps: bool,
}

impl Survey {
    pub fn add(&mut self, frame: &Frame, style: &Style) {
        if style.grains || style.chains {
            let radii = sample(&frame.radii).map(f64::from);
            self.grains.extend(sample(&frame.centers).zip(radii));
        }
        let walls = frame.walls.iter().map(|wall| &wall.surface);
        for surface in walls.chain([&frame.bodies]) {
            let points = sample(&surface.points).chain(extremes(&surface.points));
            self.balls.extend(points.map(|point| (point, 0.0)));
        }
        self.has_maps |= frame.walls.iter().any(|wall| !wall.map.is_empty());
        let values = &mut self.values;
        match (style.map, style.color) {
            (Some(map), _) => {
                let triangles = frame.walls.iter().flat_map(|wall| sample(&wall.map));
                let shown = triangles.map(|intensities| f64::from(intensities[map as usize]));
                // Most of a wall may never be touched.
                values.extend(shown.filter(|&value| value > 0.0));
            }
            _ if style.chains => values.extend(sample(&frame.chains).map(|c| f64::from(c.1))),
            (_, ColorBy::Material) => {
                let runs = frame.values.chunk_by(f32::eq);
                self.materials.extend(runs.map(|run| run[0] as usize));
            }
            _ => values.extend(sample(&frame.values).map(f64::from)),
        }
    }

    pub fn extent(self, style: &Style) -> Extent {
        let (mut grains, mut balls, mut values) = (self.grains, self.balls, self.values);
        let [low, high] = without_strays(&Vec::from_iter(grains.iter().map(|g| g.0)), 0.5);
        grains.retain(|(center, _)| center.cmpge(low).all() && center.cmple(high).all());
        let radius = quantile(&mut Vec::from_iter(grains.iter().map(|g| g.1)), 0.5);
        let of_grains = bounds_of(&grains);
        balls.extend(grains);
        if balls.is_empty() {
            balls.push((DVec3::ZERO, 1.0));
        }
        let bounds = bounds_of(&balls);
        let [low, high] = if radius > 0.0 { of_grains } else { bounds };
        let range = match style.color {
            ColorBy::Size if !style.chains => whole_range(&mut values),
            _ => usual_range(&mut values),
        };
        Extent {
            balls,
            bounds,
            middle: low.midpoint(high),
            radius,
            range,
            materials: self.materials,
            has_maps: self.has_maps,
        }
    }
}

/// From the least value to the greatest.
pub(crate) fn whole_range(values: &mut [f64]) -> [f64; 2] {
    [0.0, 1.0].map(|end| quantile(values, end))
}

/// From zero to the greatest value that is no stray.
pub(crate) fn usual_range(values: &mut [f64]) -> [f64; 2] {
    [0.0, quantile(values, 1.0 - STRAYS)]
}

pub(crate) fn sample<T: Copy>(all: &[T]) -> impl Iterator<Item = T> {
    // An odd stride does not stay in one column of a lattice.
    all.iter().copied().step_by((all.len() / SAMPLE) | 1)
}

/// The lowest and highest point on each axis.
fn extremes(points: &[DVec3]) -> impl Iterator<Item = DVec3> {
    let ends = (0..3).flat_map(move |axis| {
        let order = |a: &&DVec3, b: &&DVec3| a[axis].total_cmp(&b[axis]);
        [points.iter().min_by(order), points.iter().max_by(order)]
    });
    ends.flatten().copied()
}

/// A box that leaves out only the few grains that are farther from all others than `reach` times
/// the span of those.
pub(crate) fn without_strays(centers: &[DVec3], reach: f64) -> [DVec3; 2] {
    let (mut low, mut high) = (DVec3::ZERO, DVec3::ZERO);
    for axis in 0..3 {
        let mut places = Vec::from_iter(centers.iter().map(|center| center[axis]));
        [low[axis], high[axis]] = [STRAYS, 1.0 - STRAYS].map(|end| quantile(&mut places, end));
    }
    let margin = reach * (high - low).max_element();
    [low - margin, high + margin]
}

fn bounds_of(balls: &[(DVec3, f64)]) -> [DVec3; 2] {
    let empty = [DVec3::INFINITY, DVec3::NEG_INFINITY];
    balls.iter().fold(empty, |[low, high], &(center, radius)| {
        [low.min(center - radius), high.max(center + radius)]
    })
}

/// Zero if there are no values.
fn quantile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else {
        return 0.0;
    };
    let rank = (last as f64 * share).round() as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
