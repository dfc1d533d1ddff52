//! How large and how thick a shape is, in m.

use glam::{DVec2, DVec3};

use crate::revolution::Revolution;
use crate::{Mesh, Pose, Shape, bounds, corners};

/// A sheet counts as no thinner than this share of its width.
const THINNEST_SHEET: f64 = 0.05;
/// A hull's thickness is measured across this many of its largest triangles.
const MEASURED_FACES: usize = 64;

/// The corners of a box around a placed shape, in m. None if it is endless or has no geometry.
pub fn extent(shape: &Shape, pose: Pose) -> Option<[DVec3; 8]> {
    let own = match Revolution::of(shape) {
        Some(revolution) => {
            let ends = |p: &DVec2| [-p.x, p.x].map(|x| DVec3::new(x, x, p.y));
            let [low, high] = bounds(revolution.profile.iter().flat_map(ends));
            let corners = corners([low - revolution.rounding, high + revolution.rounding]);
            let placed = corners.map(|corner| revolution.frame.transform_point(corner));
            high.is_finite().then_some(placed)?
        }
        None => corners(bounds(shape.to_mesh()?.points())),
    };
    Some(own.map(|corner| pose.normalized().transform_point(corner)))
}

/// The distance from a point to the farthest of a finite shape; 0 if it has no geometry.
pub fn farthest(shape: &Shape, from: DVec3) -> f64 {
    if let Some(revolution) = Revolution::of(shape) {
        let from = revolution.frame.local(from);
        let opposite = DVec2::new(-from.truncate().length(), from.z);
        let corners = revolution.profile.iter();
        let distances = corners.map(|corner| corner.distance(opposite));
        return distances.fold(0.0, f64::max) + revolution.rounding;
    }
    let distances = |mesh: Mesh| mesh.points().map(|p| p.distance(from)).fold(0.0, f64::max);
    shape.to_mesh().map_or(0.0, distances)
}

/// Half a solid's least width, in m. A sheet or mesh counts as the box around it, and as no thinner
/// than a twentieth of that box's length. None if the shape is endless or has no geometry.
pub fn half_thickness(shape: &Shape) -> Option<f64> {
    let of_sheet = |size: DVec3| size.min_element().max(THINNEST_SHEET * size.max_element());
    let width = match *shape {
        Shape::Sphere { radius, .. } | Shape::Capsule { radius, .. } => 2.0 * radius,
        Shape::Cylinder { radius, length, .. } => length.min(2.0 * radius),
        Shape::Cuboid { min, max } => (max - min).min_element(),
        Shape::Hull { ref mesh } => least_width(mesh),
        Shape::Drum { radius, length, .. } => of_sheet(DVec2::splat(2.0 * radius).extend(length)),
        Shape::Orifice { outer_diameter, .. } => THINNEST_SHEET * outer_diameter?,
        Shape::Funnel {
            outlet_diameter,
            top_diameter,
            height,
            straight_height,
            ..
        } => of_sheet(
            DVec2::splat(outlet_diameter.max(top_diameter)).extend(height + straight_height),
        ),
        _ => {
            let [low, high] = bounds(shape.to_mesh()?.points());
            of_sheet(high - low)
        }
    };
    (width > 0.0).then_some(width / 2.0)
}

fn least_width(hull: &Mesh) -> f64 {
    let mut areas: Vec<DVec3> = hull.area_vectors().collect();
    areas.sort_by(|a, b| b.length_squared().total_cmp(&a.length_squared()));
    let width = |normal: DVec3| {
        let [low, high] = bounds(hull.points().map(|point| DVec3::splat(point.dot(normal))));
        high.x - low.x
    };
    areas.truncate(MEASURED_FACES);
    let normals = areas.into_iter().filter_map(DVec3::try_normalize);
    normals.map(width).fold(f64::INFINITY, f64::min)
}
