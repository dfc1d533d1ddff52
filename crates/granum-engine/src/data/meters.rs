//! The sums that a backend keeps for the cell's stress, for tractions and for spectra of impacts, and
//! the grains that it logs. Twin of `shaders/measure/meters.wgsl`.

use std::ops::Range;

use glam::DVec3;
use granum_base::Units;
use granum_geometry::Zone;
use granum_model::{Probe, ProbeKind, Scene, Sink};

use crate::params::{BINS_PER_DECADE, IMPACT_BINS, VIRIAL_SUMS};

/// A spectrum begins at about this share of the energy that a grain gains in falling by its radius.
const LOWEST_ENERGY: f64 = 1e-5;

/// Where each sum lies in one list. In their order these are:
///
/// - the impulses times their branch vectors, as xx, yy, zz and xz;
/// - per mapped triangle, the impulse on it in the axes of its wall's geometry;
/// - per mapped triangle, the normal impulse times the point of contact in those axes, then alone;
/// - per spectrum, pair of materials and bin, the count and the energy over the bin's lowest.
#[derive(Clone, Debug, Default)]
pub struct MeterLayout {
    /// Whether the first of those are summed.
    pub has_virial: bool,
    /// Per wall, the numbers of its triangles among all that are mapped.
    pub triangles: Vec<Range<usize>>,
    /// Per probe of impacts, where it counts; none for everywhere.
    pub spectra: Vec<Option<Zone>>,
    /// The number of materials.
    pub materials: usize,
    /// Where the first bin of a spectrum would begin, if it did not take all below too.
    pub lowest_energy: f64,
    /// The most entries that one grain adds to the log in a step.
    pub crossings_per_grain: usize,
}

impl MeterLayout {
    /// `triangles` are the mapped ones of each wall, and `speed` is that of a fall by a radius.
    pub(crate) fn new(
        scene: &Scene,
        triangles: impl Iterator<Item = usize>,
        speed: f64,
        units: &Units,
    ) -> Self {
        let ranges = triangles.scan(0, |end, count| {
            *end += count;
            Some(*end - count..*end)
        });
        let spectra = scene
            .probes()
            .iter()
            .filter_map(|probe| match &probe.target {
                ProbeKind::Impacts(region) => Some(region.as_ref().and_then(|r| r.zone(units))),
                _ => None,
            });
        let logged_gates = scene.probes().iter().filter(|probe| Probe::has_log(probe));
        // The bins end on round numbers of joules.
        let decade = (LOWEST_ENERGY * speed * speed * units.energy())
            .log10()
            .floor();
        Self {
            has_virial: scene.periodic().is_some_and(|cell| cell.is_controlled()),
            triangles: ranges.collect(),
            spectra: spectra.collect(),
            materials: scene.materials().len(),
            lowest_energy: 10f64.powf(decade) / units.energy(),
            crossings_per_grain: logged_gates.count()
                + usize::from(scene.sinks().iter().any(Sink::has_log)),
        }
    }

    /// The sums of the cell's stress, which go on when the others start anew.
    pub const VIRIAL: Range<usize> = 0..VIRIAL_SUMS as usize;

    /// Those of all walls.
    pub fn mapped_triangles(&self) -> usize {
        self.triangles.last().map_or(0, |last| last.end)
    }

    /// The impulses on a wall's triangles.
    pub fn impulses(&self, wall: usize) -> Range<usize> {
        let (first, own) = (Self::VIRIAL.end, &self.triangles[wall]);
        first + 3 * own.start..first + 3 * own.end
    }

    /// The sums that give the centre of pressure of a wall's triangles.
    pub fn centers(&self, wall: usize) -> Range<usize> {
        let (first, own) = (
            Self::VIRIAL.end + 3 * self.mapped_triangles(),
            &self.triangles[wall],
        );
        first + 4 * own.start..first + 4 * own.end
    }

    /// The sums of the spectrum of this `number`.
    pub fn spectrum(&self, number: usize) -> Range<usize> {
        let first = Self::VIRIAL.end + 7 * self.mapped_triangles();
        let length = self.materials * (self.materials + 1) * IMPACT_BINS as usize;
        first + number * length..first + (number + 1) * length
    }

    /// The number of all sums; 0 if the scene needs none.
    pub fn sums(&self) -> usize {
        let end = self.spectrum(self.spectra.len()).start;
        end * usize::from(self.has_virial || end > Self::VIRIAL.end)
    }

    /// The first of the two sums within a spectrum for a `bin` of these two materials.
    pub fn entry(&self, [first, second]: [u32; 2], bin: u32) -> usize {
        let (low, high) = (first.min(second), first.max(second));
        2 * ((high * (high + 1) / 2 + low) * IMPACT_BINS + bin) as usize
    }

    /// The bin of a collision of this `energy`.
    pub fn bin_of(&self, energy: f64) -> u32 {
        ((BINS_PER_DECADE * (energy / self.lowest_energy).log10()) as u32).min(IMPACT_BINS - 1)
    }

    /// The energy at which a bin begins.
    pub fn edge(&self, bin: u32) -> f64 {
        self.lowest_energy * 10f64.powf(f64::from(bin) / BINS_PER_DECADE)
    }
}

/// A grain that passed a gate or entered a sink that has a log, as its step ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crossing {
    /// The id of its first sphere.
    pub sphere: u32,
    /// The number of the gate, or the number of gates plus the index among the sinks in force.
    pub zone: u32,
    /// Whether it passed a gate against the normal.
    pub is_backwards: bool,
    /// Of its centre.
    pub position: DVec3,
    /// Less the even flow of a straining cell.
    pub velocity: DVec3,
}
