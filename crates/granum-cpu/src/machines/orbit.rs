//! A body's contact with the inside of a drum. Twin of `orbit_sag` in
//! `shaders/machines/body_contacts.wgsl`.
//!
//! The impulse acts along the normal of the step's start, and the gap allows for the shell's curve
//! up to its end. That is SHAKE, which takes no energy from what slides.

use glam::DVec3;
use granum_engine::Orbit;

use crate::rigid::BodyPair;

/// A contact that slides or rolls round the inside of a drum.
#[derive(Clone, Copy)]
pub struct DrumOrbit {
    pub orbit: Orbit,
    /// Along the tangent, the speed of a wall's axis against its surface.
    pub axis_speed: f64,
    pub step: f64,
}

impl DrumOrbit {
    /// The rate at which the contact travels round the drum, in radians per unit of time.
    /// `velocity` is that of the two surfaces against each other.
    pub fn rate(&self, ends: &BodyPair<'_>, velocity: DVec3, normal: DVec3) -> f64 {
        let (tangent, centers) = (self.orbit.tangent, self.orbit.centers);
        let [first, second] = [0, 1].map(|n| centers[n] * ends.ends[n].motion.angular);
        let slide = tangent.dot(velocity + (first - second).cross(normal)) - self.axis_speed;
        slide.abs() / self.orbit.radius
    }

    /// The mean speed at which the curve closes the gap in the step, at that `rate`.
    pub fn sag(&self, rate: f64) -> f64 {
        let sine2 = (self.step * rate).powi(2).min(1.0);
        self.orbit.radius * sine2 / (1.0 + (1.0 - sine2).sqrt()) / self.step
    }
}
