//! The air through which the grains move.

use std::sync::Arc;

use glam::{DVec3, UVec3};
use granum_base::checks::{require_finite, require_not_negative, require_positive};
use granum_base::{Error, Result};

/// The most points of a field of velocities.
const MAX_POINTS: usize = 1 << 22;
/// A point may miss its place on the grid by this share of the spacing, as rounded coordinates do.
const PLAY: f64 = 0.02;

/// Air that drags and buoys the grains. They do not act back on it, and do not shelter each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Air {
    #[doc(hidden)]
    pub density: f64,
    #[doc(hidden)]
    pub viscosity: f64,
    #[doc(hidden)]
    pub velocity: DVec3,
    #[doc(hidden)]
    pub field: Option<VelocityField>,
}

impl Default for Air {
    fn default() -> Self {
        Self {
            density: 1.2,
            viscosity: 1.8e-5,
            velocity: DVec3::ZERO,
            field: None,
        }
    }
}

impl Air {
    /// Still air of 1.2 kg/m³ and 1.8e-5 Pa s.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the density in kg/m³.
    #[must_use]
    pub fn with_density(mut self, density: f64) -> Self {
        self.density = density;
        self
    }

    /// Sets the dynamic viscosity in Pa s.
    #[must_use]
    pub fn with_viscosity(mut self, viscosity: f64) -> Self {
        self.viscosity = viscosity;
        self
    }

    /// Sets the wind in m/s. With a field it holds only outside that.
    #[must_use]
    pub fn with_velocity(mut self, velocity: impl Into<DVec3>) -> Self {
        self.velocity = velocity.into();
        self
    }

    /// Gives the air these velocities within their grid.
    #[must_use]
    pub fn with_field(mut self, field: VelocityField) -> Self {
        self.field = Some(field);
        self
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require_not_negative("density", self.density, "give it in kg/m³; air has 1.2")?;
        require_positive(
            "viscosity",
            self.viscosity,
            "give it in Pa s; air has 1.8e-5",
        )?;
        require_finite("velocity", self.velocity, ", in m/s")
    }
}

/// Velocities on an evenly spaced grid along the axes, between which they are interpolated linearly.
/// Cheap to clone.
#[derive(Clone, PartialEq)]
pub struct VelocityField {
    /// The lowest and highest corner.
    #[doc(hidden)]
    pub corners: [DVec3; 2],
    /// The points along each axis.
    #[doc(hidden)]
    pub counts: UVec3,
    /// With x changing fastest.
    #[doc(hidden)]
    pub velocities: Arc<[DVec3]>,
}

/// Without its millions of velocities.
impl std::fmt::Debug for VelocityField {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("VelocityField");
        fields
            .field("corners", &self.corners)
            .field("counts", &self.counts)
            .finish_non_exhaustive()
    }
}

impl VelocityField {
    /// From the position in m and the velocity in m/s of each point, in any order. Along an axis with
    /// only one point the field is the same everywhere.
    pub fn new(points: &[(DVec3, DVec3)]) -> Result<Self> {
        if !(2..=MAX_POINTS).contains(&points.len()) {
            let message = format!(
                "the field has {} points, but it must have from 2 to {MAX_POINTS}",
                points.len()
            );
            return Err(Error::input(message, "resample it on a grid of that size"));
        }
        for &(position, velocity) in points {
            require_finite("a position", position, ", in metres")?;
            require_finite("a velocity", velocity, ", and 0 where there is no air")?;
        }
        let corners @ [low, high] = granum_geometry::bounds(points.iter().map(|point| point.0));
        let counts =
            UVec3::from([0, 1, 2].map(|axis| levels(points.iter().map(|point| point.0[axis]))));
        let no_grid = |flaw: String| {
            Error::input(
                format!("the field is no evenly spaced grid along the axes: {flaw}"),
                "resample it on one, as ParaView's filter Resample To Image does",
            )
        };
        if counts.as_dvec3().element_product() != points.len() as f64 {
            return Err(no_grid(format!(
                "it has {} points, on {counts} levels",
                points.len()
            )));
        }
        let per_metre = (counts - 1).as_dvec3() / (high - low).max(DVec3::splat(f64::MIN_POSITIVE));
        let mut velocities = vec![DVec3::NAN; points.len()];
        for &(position, velocity) in points {
            let place = (position - low) * per_metre;
            let UVec3 { x, y, z } = place.round().as_uvec3();
            let slot = &mut velocities[(x + counts.x * (y + counts.y * z)) as usize];
            if !slot.is_nan() || (place - place.round()).abs().max_element() > PLAY {
                return Err(no_grid(format!(
                    "the point {position} is off it, or comes twice"
                )));
            }
            *slot = velocity;
        }
        Ok(Self {
            corners,
            counts,
            velocities: velocities.into(),
        })
    }
}

/// The number of distinct `coordinates`, if those that are far closer than the widest gap count as one.
fn levels(coordinates: impl Iterator<Item = f64>) -> u32 {
    let mut sorted = Vec::from_iter(coordinates);
    sorted.sort_unstable_by(f64::total_cmp);
    let gaps = || sorted.array_windows().map(|[a, b]| b - a);
    let widest = gaps().fold(0.0, f64::max);
    1 + gaps().filter(|&gap| gap > 2.0 * PLAY * widest).count() as u32
}
