//! The numbers that a target can take from a run.

use glam::DVec3;
use granum_io::{SceneFile, suggest};
use granum_model::{Error, Result, Scene};

use crate::studies::runs::Results;

/// A slope needs this many slices of the bed, each as wide as the largest grain.
const LEAST_SLICES: usize = 4;
/// A longer line gets wider slices.
const MOST_SLICES: usize = 200;
const SOLID_FRACTION: &str = ".solid_fraction";

pub(super) enum Measure {
    /// Of a column of the series.
    Mean(String),
    Last(String),
    /// At the end of the run, in degrees.
    SurfaceAngle(Transect),
    /// In the region probe of this name at the end of the run, in kg/m³.
    BulkDensity(String),
}

/// A strip of the bed as seen from above, in m.
pub(super) struct Transect {
    pub start: DVec3,
    pub end: DVec3,
    pub width: f64,
}

impl Measure {
    /// Refuses what a run of `file`, whose series has these `columns`, cannot give.
    pub fn check(&self, file: &SceneFile, columns: &[String]) -> Result<()> {
        let columns = columns.iter().skip(1).map(String::as_str);
        let (name, kind, known): (_, _, Vec<&str>) = match self {
            Self::Mean(name) | Self::Last(name) => (name, "column", columns.collect()),
            Self::BulkDensity(name) => {
                let probes = columns.filter_map(|column| column.strip_suffix(SOLID_FRACTION));
                (name, "region probe", probes.collect())
            }
            Self::SurfaceAngle(line) => return line.check(file),
        };
        if known.contains(&name.as_str()) {
            return Ok(());
        }
        let help = suggest(name, &known, &format!("{kind}s"));
        Err(Error::input(
            format!("the scene has no {kind} {name:?}"),
            help,
        ))
    }

    /// NaN if the run has nothing to measure.
    pub fn of(&self, results: &Results) -> Result<f64> {
        Ok(match self {
            Self::Mean(column) => results.mean(column).map_or(f64::NAN, |e| e.mean),
            Self::Last(column) => results.last(column)?,
            Self::SurfaceAngle(line) => line.angle_deg(&results.final_bed()?),
            Self::BulkDensity(probe) => {
                let bed = results.final_bed()?;
                let free = bed.grains().iter().filter(|grain| !grain.is_fixed());
                let mass: f64 = free.clone().map(|grain| bed.mass(grain)).sum();
                let volume: f64 = free.map(|grain| grain.volume()).sum();
                results.last(&format!("{probe}{SOLID_FRACTION}"))? * mass / volume
            }
        })
    }

    /// False for a mean over a run that never became steady.
    pub fn is_steady(&self, results: &Results) -> bool {
        !matches!(self, Self::Mean(column) if results.mean(column).is_some_and(|e| !e.steady))
    }
}

impl Transect {
    /// The upward direction, and the line's level part.
    fn axes(&self, scene: &Scene) -> (DVec3, DVec3) {
        let up = (-scene.gravity()).normalize_or(DVec3::Z);
        (up, (self.end - self.start).reject_from_normalized(up))
    }

    fn check(&self, file: &SceneFile) -> Result<()> {
        let length = self.axes(file.scene()).1.length();
        let least = 2.0 * file.survey().radius_max * LEAST_SLICES as f64;
        if length > least {
            return Ok(());
        }
        Err(Error::input(
            format!(
                "start and end are {length:.4} m apart as seen from above, too near for a slope"
            ),
            format!("put them more than {LEAST_SLICES} diameters apart, which is {least:.4} m"),
        ))
    }

    /// The slope through the top of the highest free grain of each slice. It is the median of the
    /// slopes between all pairs, after Theil and Sen, so a grain in flight does not tilt it.
    fn angle_deg(&self, bed: &Scene) -> f64 {
        let (up, level) = self.axes(bed);
        let (along, length) = level.normalize_and_length();
        let free = bed.grains().iter().filter(|grain| !grain.is_fixed());
        let diameter = 2.0 * free.clone().map(|grain| grain.radius()).fold(0.0, f64::max);
        let slices = ((length / diameter) as usize).clamp(1, MOST_SLICES);
        let mut tops: Vec<Option<[f64; 2]>> = vec![None; slices];
        for grain in free {
            let offset = grain.position() - self.start;
            let (distance, height) = (offset.dot(along), offset.dot(up) + grain.radius());
            if (0.0..length).contains(&distance)
                && offset.dot(up.cross(along)).abs() <= self.width / 2.0
                && let Some(top) = tops.get_mut((distance / length * slices as f64) as usize)
                && top.is_none_or(|[_, highest]| height > highest)
            {
                *top = Some([distance, height]);
            }
        }
        let tops = Vec::from_iter(tops.into_iter().flatten());
        if tops.len() < LEAST_SLICES {
            return f64::NAN;
        }
        let pairs = (0..tops.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let slope = |(a, b): (usize, usize)| (tops[a][1] - tops[b][1]) / (tops[a][0] - tops[b][0]);
        let mut slopes = Vec::from_iter(pairs.map(slope));
        slopes.sort_by(f64::total_cmp);
        slopes[slopes.len() / 2].abs().atan().to_degrees()
    }
}
