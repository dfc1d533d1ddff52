//! The peaks of the tractions on a mapped wall, and its loads as nodal forces.

use glam::{DVec3, DVec4};
use granum_base::Units;
use granum_geometry::{Tessellation, area_vector};
use granum_model::WallTractions;
use granum_model::setup::{Timeline, WallState};

/// Per triangle, in the axes of the wall's geometry and in internal units.
#[derive(Clone, Debug)]
pub(crate) struct TractionHistory {
    /// The impulse as the present window began.
    last: Vec<DVec3>,
    /// The largest mean force of a window.
    peaks: Vec<DVec3>,
    /// The part of the wall's exposure for which no impulses were summed, since the run began under a
    /// release that did not.
    pub unmetered: f64,
    /// The wall's wear load before the averages began, in N m.
    pub earlier_wear: f64,
}

impl TractionHistory {
    pub fn new(triangles: usize) -> Self {
        Self {
            last: vec![DVec3::ZERO; triangles],
            peaks: vec![DVec3::ZERO; triangles],
            unmetered: 0.0,
            earlier_wear: 0.0,
        }
    }

    /// Ends a window in which impulses acted for `span`, given their sums so far.
    pub fn end_window(&mut self, impulses: &[f64], span: f64) {
        let impulses = impulses
            .as_chunks()
            .0
            .iter()
            .map(|&sum| DVec3::from_array(sum));
        for ((last, peak), impulse) in self.last.iter_mut().zip(&mut self.peaks).zip(impulses) {
            *peak = larger(*peak, (impulse - *last) / span);
            *last = impulse;
        }
    }

    /// `sums` are the [impulses](crate::MeterLayout::impulses) and the
    /// [centres](crate::MeterLayout::centers) of `wall`.
    pub fn tractions(
        &self,
        [impulses, centers]: [&[f64]; 2],
        wall: &WallState,
        timeline: &Timeline,
        units: &Units,
    ) -> WallTractions {
        let (pose, frame) = (wall.pose(timeline, units), wall.compiled.frame);
        let (surface, geometry) = (
            Tessellation::of(&wall.shape).placed(pose),
            pose.carry(frame),
        );
        let span = (wall.exposure - self.unmetered).max(f64::MIN_POSITIVE);
        let newtons = |force: DVec3| geometry.rotation * force * units.impulse() / units.time;
        let (mut forces, mut means, mut peaks) = (
            vec![DVec3::ZERO; surface.points.len()],
            Vec::new(),
            Vec::new(),
        );
        for (number, (corners, nodes)) in surface.corners().zip(&surface.triangles).enumerate() {
            let force = newtons(DVec3::from_slice(&impulses[3 * number..]) / span);
            let center = DVec4::from_slice(&centers[4 * number..]);
            let center = geometry.transform_point(center.truncate() / center.w * units.length);
            for (&node, weight) in nodes.iter().zip(weights(corners, center)) {
                forces[node as usize] += weight * force;
            }
            let area = area_vector(&corners).length() / 2.0;
            let traction = |force: DVec3| {
                if area > 0.0 {
                    force / area
                } else {
                    DVec3::ZERO
                }
            };
            means.push(traction(force));
            peaks.push(traction(larger(force, newtons(self.peaks[number]))));
        }
        WallTractions::new(surface.points, forces, surface.triangles, means, peaks)
    }
}

fn larger(a: DVec3, b: DVec3) -> DVec3 {
    if b.length_squared() > a.length_squared() {
        b
    } else {
        a
    }
}

/// The shares of a force at `point` that give its corners the same moment, as far as shares that are
/// not negative can. They are equal if the point or the triangle is undefined.
fn weights([a, b, c]: [DVec3; 3], point: DVec3) -> [f64; 3] {
    let normal = area_vector(&[a, b, c]);
    let areas = [[point, b, c], [a, point, c], [a, b, point]]
        .map(|part| area_vector(&part).dot(normal).max(0.0));
    match areas.iter().sum::<f64>() {
        whole if whole > 0.0 => areas.map(|area| area / whole),
        _ => [1.0 / 3.0; 3],
    }
}

granum_base::carried!(TractionHistory {
    values: unmetered, earlier_wear;
    lists: last, peaks;
    rebuilt: ;
});
