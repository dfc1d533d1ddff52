//! The drag and buoyancy of the air, in internal units. Twin of `shaders/solve/drag.wgsl`.
//!
//! They act once a step has been made, at its mean velocity, so the solve knows nothing of them.

use std::f64::consts::PI;

use glam::{DVec3, UVec3};
use granum_base::Units;
use granum_geometry::sphere_volume;
use granum_model::Air;

/// A scene's air.
#[derive(Clone, Debug, Default)]
pub struct Airflow {
    /// Its mass for a volume.
    pub density: f64,
    /// The dynamic one.
    pub viscosity: f64,
    /// Outside the grid.
    pub wind: DVec3,
    /// The first point of the grid.
    pub origin: DVec3,
    /// Its spacings in a unit of length; 0 along an axis with one point.
    pub fineness: DVec3,
    /// Its points along each axis.
    pub counts: UVec3,
    /// At those points, with x changing fastest. Empty without a grid.
    pub velocities: Vec<DVec3>,
}

impl Airflow {
    pub(crate) fn new(air: &Air, units: &Units) -> Self {
        let mut flow = Self {
            density: air.density * units.length.powi(3) / units.mass,
            viscosity: air.viscosity * units.length * units.time / units.mass,
            wind: air.velocity / units.speed(),
            ..Self::default()
        };
        if let Some(field) = &air.field {
            let [low, high] = field.corners.map(|corner| units.point(corner));
            (flow.origin, flow.counts) = (low, field.counts);
            flow.fineness =
                (field.counts - 1).as_dvec3() / (high - low).max(DVec3::splat(f64::MIN_POSITIVE));
            flow.velocities = field
                .velocities
                .iter()
                .map(|own| own / units.speed())
                .collect();
        }
        flow
    }

    fn velocity_at(&self, point: DVec3) -> DVec3 {
        let (place, last) = (
            (point - self.origin) * self.fineness,
            self.counts.as_dvec3() - 1.0,
        );
        if !(place.cmpge(DVec3::ZERO) & place.cmple(last)).all() {
            return self.wind;
        }
        let corner = |number: u32| {
            let is_upper = glam::BVec3::new(number & 1 != 0, number & 2 != 0, number & 4 != 0);
            let UVec3 { x, y, z } = (place.as_uvec3() + UVec3::from(is_upper)).min(self.counts - 1);
            let weights = DVec3::select(is_upper, place.fract(), 1.0 - place.fract());
            weights.element_product()
                * self.velocities[(x + self.counts.x * (y + self.counts.y * z)) as usize]
        };
        (0..8).map(corner).sum()
    }

    /// What the air adds over a `span` of time to the velocity of a sphere, or of a clump with the same volume.
    pub fn kick(
        &self,
        [center, velocity]: [DVec3; 2],
        [radius, inverse_mass]: [f64; 2],
        gravity: DVec3,
        span: f64,
    ) -> DVec3 {
        let relative = self.velocity_at(center) - velocity;
        let reynolds = 2.0 * radius * self.density * relative.length() / self.viscosity;
        // The drag over that of Stokes, after Cheng (2009).
        let factor = (1.0 + 0.27 * reynolds).powf(0.43)
            + 0.47 / 24.0 * reynolds * (1.0 - (-0.04 * reynolds.powf(0.38)).exp());
        let share = 6.0 * PI * self.viscosity * radius * factor * inverse_mass * span;
        share.min(1.0) * relative
            - self.density * sphere_volume(radius) * inverse_mass * span * gravity
    }

    /// The `lag` of a grain that has got this `kick`, which its velocity holds in full. In free flight only half of
    /// that belongs to the time before the step's end. Otherwise none does, since its contacts will take it up.
    pub fn lag_after(lag: f64, kick: DVec3, gravity: DVec3, span: f64) -> f64 {
        let share = kick.dot(gravity) / (span * gravity.length_squared()).max(f64::MIN_POSITIVE);
        lag - share * if lag > 0.0 { lag } else { span }
    }
}
