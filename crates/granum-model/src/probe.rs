//! Named places at which a run is measured.

use glam::DVec3;
use granum_base::checks::{
    require, require_box, require_finite, require_length, require_plane, require_positive,
};
use granum_base::{Error, Result, WallId};
use granum_geometry::Tessellation;

use crate::{Region, Wall};

/// The most bins of a profile.
const MAX_BINS: u32 = 4096;
/// The most cells of a field. Each takes 88 bytes.
const MAX_CELLS: u64 = 1 << 20;

/// A place to measure. Measuring never changes the motion.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    name: String,
    #[doc(hidden)]
    pub target: ProbeKind,
    logs: bool,
    /// In s.
    #[doc(hidden)]
    pub interval: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub enum ProbeKind {
    Flow {
        point: DVec3,
        normal: DVec3,
        radius: Option<f64>,
    },
    Region(Region),
    /// With the radius of the tube around the line.
    Profile(Line, f64),
    WallProfile(Line, WallId),
    Field {
        corners: [DVec3; 2],
        cells: [u32; 3],
    },
    Impacts(Option<Region>),
}

/// The line of a profile, in m, cut into equal bins.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub struct Line {
    pub start: DVec3,
    pub end: DVec3,
    pub bins: u32,
}

impl Line {
    pub fn length(&self) -> f64 {
        self.start.distance(self.end)
    }

    pub fn direction(&self) -> DVec3 {
        (self.end - self.start).normalize()
    }

    /// The middle of a bin.
    pub fn middle(&self, bin: usize) -> DVec3 {
        (self.start).lerp(self.end, (bin as f64 + 0.5) / f64::from(self.bins))
    }

    fn validate(&self) -> Result<()> {
        require_finite("start", self.start, ", in metres")?;
        require_finite("end", self.end, ", in metres")?;
        if (self.end - self.start).try_normalize().is_none() {
            let message = format!("end is {}, which is no line from start", self.end);
            return Err(Error::input(message, "give two different points").for_key("end"));
        }
        let (bins, rule) = (self.bins, format!("from 1 to {MAX_BINS}"));
        let help = "a bin about one grain long resolves all there is";
        require(
            "bins",
            bins.into(),
            (1..=MAX_BINS).contains(&bins),
            &rule,
            help,
        )
    }
}

impl Probe {
    fn new(name: impl Into<String>, target: ProbeKind) -> Self {
        Self {
            name: name.into(),
            target,
            logs: false,
            interval: None,
        }
    }

    /// Counts the mass of the grains whose centres cross a plane, for
    /// `World::mass_through`: positive along `normal`. With a
    /// `radius`, in m, only the disc around `point` counts. In a periodic cell the probe reaches
    /// half a period to each side of `point`, and repeats.
    pub fn flow(
        name: impl Into<String>,
        point: impl Into<DVec3>,
        normal: impl Into<DVec3>,
        radius: Option<f64>,
    ) -> Self {
        let (point, normal) = (point.into(), normal.into());
        Self::new(
            name,
            ProbeKind::Flow {
                point,
                normal,
                radius,
            },
        )
    }

    /// Names a region whose [`Bulk`](crate::Bulk) a run records.
    pub fn bulk(name: impl Into<String>, region: Region) -> Self {
        Self::new(name, ProbeKind::Region(region))
    }

    /// Averages the grains within `radius` of the line between two `ends`, in equal `bins` along
    /// it, for `World::field`. Lengths are in m.
    pub fn profile(name: impl Into<String>, ends: [DVec3; 2], bins: u32, radius: f64) -> Self {
        let [start, end] = ends;
        Self::new(name, ProbeKind::Profile(Line { start, end, bins }, radius))
    }

    /// Averages the grains' pressure and shear on the side of `wall` that faces the line between
    /// two `ends`, in equal `bins` along it, for `World::wall_profile`.
    pub fn wall_profile(
        name: impl Into<String>,
        ends: [DVec3; 2],
        bins: u32,
        wall: WallId,
    ) -> Self {
        let [start, end] = ends;
        Self::new(
            name,
            ProbeKind::WallProfile(Line { start, end, bins }, wall),
        )
    }

    /// Averages the grains in the box between two corners, in so many `cells` along each axis, for
    /// `World::field`.
    pub fn field(
        name: impl Into<String>,
        min: impl Into<DVec3>,
        max: impl Into<DVec3>,
        cells: [u32; 3],
    ) -> Self {
        let corners = [min.into(), max.into()];
        Self::new(name, ProbeKind::Field { corners, cells })
    }

    /// Counts the grains' collisions in `region`, or everywhere, for `World::impacts`.
    pub fn impacts(name: impl Into<String>, region: Option<Region>) -> Self {
        Self::new(name, ProbeKind::Impacts(region))
    }

    /// Has a flow probe log each grain that crosses it, for `World::take_passages`.
    #[must_use]
    pub fn with_log(mut self, logs: bool) -> Self {
        self.logs = logs;
        self
    }

    /// Sets the mean time in s between the samples of a profile or field. The default is 16 steps
    /// of a bed at rest.
    #[must_use]
    pub fn with_interval(mut self, seconds: f64) -> Self {
        self.interval = Some(seconds);
        self
    }

    /// The name, which heads the probe's columns in `series.csv` or names its files. It has no
    /// dots, and no inserter, sink or other probe has it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The region to give to `World::measure`, if it is made by [`bulk`](Self::bulk).
    pub fn region(&self) -> Option<&Region> {
        match &self.target {
            ProbeKind::Region(region) => Some(region),
            _ => None,
        }
    }

    /// Whether it is a flow probe.
    pub fn is_flow(&self) -> bool {
        matches!(self.target, ProbeKind::Flow { .. })
    }

    /// Whether it logs each grain.
    pub fn has_log(&self) -> bool {
        self.logs
    }

    /// Whether it is a profile, a field or a spectrum of impacts.
    pub fn has_table(&self) -> bool {
        !self.is_flow() && self.region().is_none()
    }

    /// The space in which a profile or field averages grains.
    #[doc(hidden)]
    pub fn sampled_region(&self) -> Option<Region> {
        match self.target {
            ProbeKind::Profile(line, radius) => {
                let center = line.start.midpoint(line.end);
                Some(Region::cylinder(
                    center,
                    line.direction(),
                    radius,
                    line.length(),
                ))
            }
            ProbeKind::Field {
                corners: [min, max],
                ..
            } => Some(Region::cuboid(min, max)),
            _ => None,
        }
    }

    pub(crate) fn validate(&self, walls: &[Wall]) -> Result<()> {
        if self.logs && !self.is_flow() {
            let message = format!(
                "the probe {:?} is no flow probe, so it has no log",
                self.name
            );
            return Err(Error::input(message, "log a flow probe or a sink").for_key("log"));
        }
        if let Some(interval) = self.interval {
            require_positive("interval", interval, "give the seconds between samples")?;
        }
        match self.target {
            ProbeKind::Flow {
                point,
                normal,
                radius,
            } => {
                require_plane(point, normal)?;
                radius.map_or(Ok(()), |radius| require_length("radius", radius))
            }
            ProbeKind::Region(ref region) => region.bounded().map(drop),
            ProbeKind::Profile(line, radius) => {
                line.validate().and(require_length("radius", radius))
            }
            ProbeKind::WallProfile(line, wall) => {
                line.validate().and(require_area(wall.among(walls)?))
            }
            ProbeKind::Field {
                corners: [min, max],
                cells,
            } => require_box(min, max).and(require_cells(cells)),
            ProbeKind::Impacts(ref region) => region.iter().try_for_each(Region::validate),
        }
    }
}

fn require_area(wall: &Wall) -> Result<()> {
    if !Tessellation::of(wall.shape()).triangles.is_empty() {
        return Ok(());
    }
    let message = format!(
        "the wall {:?} has no finite area to take a pressure over",
        wall.name()
    );
    Err(Error::input(message, "make it a box, a bin or a mesh").for_key("wall"))
}

fn require_cells(cells: [u32; 3]) -> Result<()> {
    let count = cells
        .map(u64::from)
        .into_iter()
        .fold(1, u64::saturating_mul);
    if (1..=MAX_CELLS).contains(&count) {
        return Ok(());
    }
    let message = format!("cells is {cells:?}, but a field has from 1 to {MAX_CELLS} cells");
    let help = "give at least 1 along each axis; a cell about one grain wide resolves all there is";
    Err(Error::input(message, help).for_key("cells"))
}
