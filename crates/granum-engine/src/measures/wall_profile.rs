//! The grains' pressure and shear on a wall, in bands around a line, in SI.
//!
//! A band's area is what can be seen of the wall from the line. So the outside of a thick shell, and a
//! floor, do not thin out the pressure on the side.

use std::f64::consts::TAU;
use std::sync::Arc;

use glam::{DVec2, DVec3};
use granum_base::WallId;
use granum_geometry::{Pose, Shape, Tessellation, area_vector, turn_z_to};
use granum_model::{ContactForce, Line, Partner, WallBand};

/// A surface faces the line if its normal has this much along the way there.
const FACING: f64 = 0.05;
/// The rays that look out from one point of the line.
const RAYS: usize = 720;
/// About this many points of the line send rays, and at least one in each bin.
const SECTIONS: u32 = 512;

#[derive(Clone, Debug)]
pub(crate) struct WallProfile {
    line: Line,
    pub wall: WallId,
    surface: Arc<Tessellation>,
    /// The areas of the bands when the wall last had this pose.
    areas: Option<(Pose, Vec<f64>)>,
}

impl WallProfile {
    pub fn new(line: Line, wall: WallId, shape: &Shape) -> Self {
        Self {
            line,
            wall,
            surface: Arc::new(Tessellation::of(shape)),
            areas: None,
        }
    }

    /// Per band: its area, and the forces into the wall, along the line and around it.
    pub fn sums(&self) -> usize {
        4 * self.line.bins as usize
    }

    /// Adds to `sums` a sample of this `weight` of the areas, with the wall at `pose`.
    pub fn add_areas(&mut self, pose: Pose, weight: f64, sums: &mut [f64]) {
        let known = self.areas.take().filter(|(last, _)| *last == pose);
        let (_, areas) = self
            .areas
            .insert(known.unwrap_or_else(|| (pose, seen_areas(&self.line, &self.surface, pose))));
        (sums.iter_mut().step_by(4).zip(areas)).for_each(|(sum, area)| *sum += weight * *area);
    }

    /// The same for the forces.
    pub fn add_forces(&self, contacts: &[ContactForce], weight: f64, sums: &mut [f64]) {
        let (line, axis) = (&self.line, self.line.direction());
        for contact in contacts
            .iter()
            .filter(|c| c.partner == Partner::Wall(self.wall))
        {
            let (offset, normal) = (contact.point - line.start, contact.normal);
            let share = offset.dot(axis) / line.length();
            let outwards = offset.reject_from_normalized(axis).normalize_or_zero();
            if (0.0..1.0).contains(&share) && normal.dot(outwards) < -FACING {
                let along = axis.reject_from_normalized(normal).normalize();
                let band = &mut sums[4 * (share * f64::from(line.bins)) as usize..][1..4];
                for (sum, direction) in band.iter_mut().zip([-normal, along, normal.cross(along)]) {
                    *sum -= weight * contact.force.dot(direction);
                }
            }
        }
    }

    /// The means from the `sums` of samples that have this `weight` together.
    pub fn means(&self, sums: &[f64], weight: f64) -> Vec<WallBand> {
        let band = |(bin, &[area, into, along, around]): (usize, &[f64; 4])| {
            let traction = |force: f64| if area > 0.0 { force / area } else { f64::NAN };
            let center = self.line.middle(bin);
            WallBand::new(
                center,
                area / weight,
                traction(into),
                traction(along),
                traction(around),
            )
        };
        sums.as_chunks().0.iter().enumerate().map(band).collect()
    }
}

/// Per bin, the area of `surface` at `pose` that rays at right angles to `line` meet first.
fn seen_areas(line: &Line, surface: &Tessellation, pose: Pose) -> Vec<f64> {
    let frame = Pose::new(line.start, turn_z_to(line.direction()));
    let local =
        |corners: [DVec3; 3]| corners.map(|corner| frame.local(pose.transform_point(corner)));
    let triangles = Vec::from_iter(surface.corners().map(local));
    let sections = SECTIONS.div_ceil(line.bins);
    let spacing = line.length() / f64::from(line.bins * sections);
    let area = |bin: u32| {
        let heights = (0..sections).map(|n| (f64::from(bin * sections + n) + 0.5) * spacing);
        heights
            .map(|height| seen_width(&triangles, height) * spacing)
            .sum()
    };
    (0..line.bins).map(area).collect()
}

/// The area for a unit of height that is seen from the z axis at `height`.
fn seen_width(triangles: &[[DVec3; 3]], height: f64) -> f64 {
    let turn = TAU / RAYS as f64;
    // Per ray, the distance of the nearest triangle and how squarely it is met.
    let mut nearest = [(f64::INFINITY, 0.0); RAYS];
    for triangle @ &[a, b, c] in triangles {
        let crossing = [(a, b), (b, c), (c, a)]
            .into_iter()
            .filter(|(p, q)| (p.z < height) != (q.z < height));
        let mut ends = crossing.map(|(p, q)| p.lerp(q, (height - p.z) / (q.z - p.z)).truncate());
        let Some((p, q)) = ends.next().zip(ends.next()) else {
            continue;
        };
        let (p, q) = if p.perp_dot(q) < 0.0 { (q, p) } else { (p, q) };
        let [first, end] =
            [p, q].map(|end| (end.to_angle().rem_euclid(TAU) / turn).round() as usize % RAYS);
        let normal = area_vector(triangle).normalize_or_zero().truncate();
        for number in (first..first + (end + RAYS - first) % RAYS).map(|n| n % RAYS) {
            let ray = DVec2::from_angle((number as f64 + 0.5) * turn);
            let distance = p.perp_dot(q) / ray.perp_dot(q - p);
            if (0.0..nearest[number].0).contains(&distance) {
                nearest[number] = (distance, normal.dot(ray).abs());
            }
        }
    }
    let facing = nearest
        .into_iter()
        .filter(|&(_, squareness)| squareness > FACING);
    facing
        .map(|(distance, squareness)| distance * turn / squareness)
        .sum()
}
