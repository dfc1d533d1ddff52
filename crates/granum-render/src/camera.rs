//! A parallel projection, under which a sphere stays a circle and one scale bar holds everywhere.

use glam::{DVec2, DVec3, Vec3};

use crate::Style;
use crate::extent::Extent;
use crate::raster::SAMPLES;

/// The default view, in degrees around and up.
const OBLIQUE: (f64, f64) = (30.0, 20.0);

/// On the screen x runs right, y down and z towards the viewer, all in samples.
pub(crate) struct Camera {
    /// To the right, to the back and up, as seen from the front.
    pub level: [DVec3; 3],
    /// The screen's axes in the world.
    axes: [DVec3; 3],
    /// The point that is shown at `middle`, in m.
    target: DVec3,
    middle: DVec3,
    /// Samples a metre.
    pub scale: f64,
}

impl Camera {
    /// Fits the extent between the top left and bottom right corners of `window`, in pixels.
    pub fn framing(extent: &Extent, style: &Style, up: DVec3, window: [DVec2; 2]) -> Self {
        let east = if up.x == 0.0 { DVec3::X } else { DVec3::Y };
        let (north, [low, high]) = (up.cross(east), extent.bounds);
        let [wide, deep] = [east, north].map(|axis| (high - low).dot(axis).abs());
        let is_from_side = match style.cut.map(|cut| DVec3::AXES[cut.axis]) {
            Some(axis) if axis.dot(up) == 0.0 => axis == east,
            _ => deep > 1.5 * wide,
        };
        let (around, raised) = match style.view {
            Some(view) => (view.azimuth_deg, view.elevation_deg),
            None if is_from_side => (90.0 - OBLIQUE.0, OBLIQUE.1),
            None => OBLIQUE,
        };
        let (around, raised) = (around.to_radians(), raised.to_radians());
        let right = east * around.cos() + north * around.sin();
        let toward = right.cross(up) * raised.cos() + up * raised.sin();
        let mut camera = Self {
            level: [east, north, up],
            axes: [right, right.cross(toward), toward],
            target: low.midpoint(high),
            middle: (window[0].midpoint(window[1]) * SAMPLES as f64).extend(0.0),
            scale: 1.0,
        };
        let (mut first, mut last) = (DVec2::INFINITY, DVec2::NEG_INFINITY);
        for &(center, radius) in &extent.balls {
            let seen = camera.turn(center - camera.target).truncate();
            (first, last) = (first.min(seen - radius), last.max(seen + radius));
        }
        let shift = first.midpoint(last);
        let centered = camera.target + camera.axes[0] * shift.x + camera.axes[1] * shift.y;
        camera.target = style.look_at.unwrap_or(centered);
        let fit = ((window[1] - window[0]) / (last - first).max(DVec2::splat(1e-12))).min_element();
        camera.scale = fit * SAMPLES as f64 * style.zoom;
        camera
    }

    /// A direction, in the screen's axes.
    pub fn turn(&self, direction: DVec3) -> DVec3 {
        let [x, y, z] = self.axes;
        DVec3::new(x.dot(direction), y.dot(direction), z.dot(direction))
    }

    /// The direction in which the viewer is.
    pub fn toward(&self) -> DVec3 {
        self.axes[2]
    }

    pub fn project(&self, point: DVec3) -> Vec3 {
        (self.turn(point - self.target) * self.scale + self.middle).as_vec3()
    }
}
