//! The bounds and values of some frames, which fix one camera and one colour scale for all.

use std::collections::BTreeSet;

use glam::DVec3;
use granum_io::frames::Entry;
use granum_model::Result;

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
}

impl Extent {
    /// Reads `entries`, and also gives back the last of them.
    pub fn of(entries: &[&Entry], style: &Style) -> Result<(Self, Option<Frame>)> {
        let (mut grains, mut balls, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let (mut materials, mut last) = (BTreeSet::new(), None);
        for entry in entries {
            let frame = last.insert(Frame::read(entry, style)?);
            let radii = sample(&frame.radii).map(f64::from);
            grains.extend(sample(&frame.centers).zip(radii));
            for surface in frame.walls.iter().chain([&frame.bodies]) {
                let points = sample(&surface.points).chain(extremes(&surface.points));
                balls.extend(points.map(|point| (point, 0.0)));
            }
            match style.color {
                _ if style.chains => values.extend(sample(&frame.chains).map(|c| f64::from(c.1))),
                ColorBy::Material => {
                    let runs = frame.values.chunk_by(f32::eq);
                    materials.extend(runs.map(|run| run[0] as usize));
                }
                _ => values.extend(sample(&frame.values).map(f64::from)),
            }
        }
        let [low, high] = without_strays(&grains);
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
            ColorBy::Size if !style.chains => [0.0, 1.0].map(|end| quantile(&mut values, end)),
            _ => [0.0, quantile(&mut values, 1.0 - STRAYS)],
        };
        let extent = Self {
            balls,
            bounds,
            middle: low.midpoint(high),
            radius,
            range,
            materials,
        };
        Ok((extent, last))
    }
}

fn sample<T: Copy>(all: &[T]) -> impl Iterator<Item = T> {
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

/// A box that leaves out only the few grains that are far from all others.
fn without_strays(grains: &[(DVec3, f64)]) -> [DVec3; 2] {
    let (mut low, mut high) = (DVec3::ZERO, DVec3::ZERO);
    for axis in 0..3 {
        let mut places = Vec::from_iter(grains.iter().map(|(center, _)| center[axis]));
        [low[axis], high[axis]] = [STRAYS, 1.0 - STRAYS].map(|end| quantile(&mut places, end));
    }
    let margin = (high - low).max_element() / 2.0;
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
