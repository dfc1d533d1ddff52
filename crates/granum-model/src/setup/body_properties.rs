//! A body in its principal axes.

use glam::DVec3;
use granum_base::Units;
use granum_geometry::{Pose, farthest, half_thickness, principal_axes};

use crate::{Body, BodyPart, MassProperties, Scene};

/// The constant properties of a body, in SI.
#[derive(Clone, Copy, Debug)]
pub struct BodyProperties {
    /// From the body's coordinates to its principal axes about its centre of mass.
    pub frame: Pose,
    pub mass: f64,
    /// The principal moments of inertia.
    pub moments: DVec3,
    /// The geometric mean of its parts' half-thicknesses.
    pub thickness: f64,
    /// From its centre to its farthest point; 0 without geometry.
    pub reach: f64,
    /// The material of its first part.
    pub material: u32,
    /// The pose of the principal axes at the start.
    pub start: Pose,
}

impl BodyProperties {
    /// One for each body.
    pub fn all(scene: &Scene) -> Vec<Self> {
        let bodies = scene.bodies().iter().zip(scene.body_masses());
        bodies.map(|(body, mass)| Self::new(body, mass)).collect()
    }

    fn new(body: &Body, properties: &MassProperties) -> Self {
        let (moments, axes) = principal_axes(properties.inertia);
        let principal = Pose::new(properties.center_of_mass, axes);
        let parts = || body.parts().iter();
        let reach = |part: &BodyPart| {
            let center = part.pose().normalized().local(principal.position);
            farthest(part.shape(), center)
        };
        let thicknesses = parts().filter_map(|part| half_thickness(part.shape()));
        // A body without geometry counts as a ball with the same least moment of inertia.
        let ball = (2.5 * moments.min_element() / properties.mass).sqrt();
        Self {
            frame: principal.inverse(),
            mass: properties.mass,
            moments,
            thickness: geometric_mean(thicknesses).unwrap_or(ball),
            reach: parts().map(reach).fold(0.0, f64::max),
            material: body.parts()[0].material().0,
            start: body.pose().normalized().carry(principal),
        }
    }

    /// From a part's coordinates to the principal axes.
    pub fn place(&self, part: &BodyPart) -> Pose {
        self.frame.carry(part.pose().normalized())
    }

    /// The principal moments in internal units.
    pub fn inertia(&self, units: &Units) -> DVec3 {
        self.moments / (units.mass * units.length * units.length)
    }
}

/// The geometric mean; none if there are no values.
pub fn geometric_mean(mut values: impl Iterator<Item = f64>) -> Option<f64> {
    // Ratios keep the result exact under a change of scale.
    let first = values.next()?;
    let (logs, count) = values.fold((0.0, 1.0), |(logs, count), value| {
        (logs + (value / first).ln(), count + 1.0)
    });
    Some(first * (logs / count).exp())
}
