//! Named places at which a run is measured.

use glam::DVec3;
use granum_base::Result;
use granum_base::checks::{require_length, require_plane};

use crate::Region;

/// A place to measure. Measuring never changes the motion.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    name: String,
    #[doc(hidden)]
    pub target: ProbeKind,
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
}

impl Probe {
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
        Self {
            name: name.into(),
            target: ProbeKind::Flow {
                point,
                normal,
                radius,
            },
        }
    }

    /// Names a region whose [`Bulk`](crate::Bulk) a run records.
    pub fn bulk(name: impl Into<String>, region: Region) -> Self {
        Self {
            name: name.into(),
            target: ProbeKind::Region(region),
        }
    }

    /// The name, which heads the probe's columns in `series.csv`. It has no dots, and no
    /// inserter, sink or other probe has it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The region to give to `World::measure`; none for a flow probe.
    pub fn region(&self) -> Option<&Region> {
        match &self.target {
            ProbeKind::Region(region) => Some(region),
            ProbeKind::Flow { .. } => None,
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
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
        }
    }
}
