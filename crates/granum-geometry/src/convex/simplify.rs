//! A hull of few vertices that stands for one of many.

use glam::DVec3;
use granum_base::Result;
use granum_base::checks::require;

use super::solid::MAX_VERTICES;

use crate::narrow_phase::highest;
use crate::{Mesh, Moments, Shape, area_vector};

impl Shape {
    /// A hull of at most `vertex_count` vertices, with the volume and the centre of the hull of `points`.
    pub fn simplified_hull(
        points: impl IntoIterator<Item = impl Into<DVec3>>,
        vertex_count: usize,
    ) -> Result<Self> {
        let (is_allowed, rule) = (
            (4..=MAX_VERTICES).contains(&vertex_count),
            format!("from 4 to {MAX_VERTICES}"),
        );
        require(
            "vertex_count",
            vertex_count as f64,
            is_allowed,
            &rule,
            "12 to 20 suit crushed rock",
        )?;
        simplified_hull(
            &Vec::from_iter(points.into_iter().map(Into::into)),
            vertex_count,
        )
    }
}

/// A hull of at most `count` vertices, at least 4, with the volume and the centre of the hull of `points`.
///
/// It starts from a large tetrahedron, and then takes each time the point that lies farthest outside.
fn simplified_hull(points: &[DVec3], count: usize) -> Result<Shape> {
    let whole = Shape::hull(points.iter().copied())?;
    let (Some(mesh), Some(moments)) = (whole.to_mesh(), Moments::of(&whole)) else {
        return Ok(whole);
    };
    let farthest = |distance: &dyn Fn(DVec3) -> f64| {
        highest(mesh.points(), |&point| distance(point)).unwrap_or_default()
    };
    let a = farthest(&|point| point.distance(moments.center));
    let b = farthest(&|point| point.distance(a));
    let c = farthest(&|point| (point - a).cross(b - a).length());
    let mut chosen = vec![
        a,
        b,
        c,
        farthest(&|point| (point - a).dot(area_vector(&[a, b, c])).abs()),
    ];
    let mut hull = Shape::hull(chosen.iter().copied())?;
    while chosen.len() < count
        && let Shape::Hull { mesh } = &hull
    {
        let planes = planes_of(mesh);
        chosen.push(farthest(&|point| {
            planes
                .iter()
                .map(|&[on, normal]| (point - on).dot(normal))
                .fold(f64::MIN, f64::max)
        }));
        hull = Shape::hull(chosen.iter().copied())?;
    }
    let own = Moments::of(&hull).unwrap_or(moments);
    let scale = (moments.amount / own.amount).cbrt();
    Shape::hull(
        chosen
            .iter()
            .map(|point| moments.center + scale * (point - own.center)),
    )
}

/// A point and the outward normal of each triangle.
fn planes_of(mesh: &Mesh) -> Vec<[DVec3; 2]> {
    let plane = |corners: &[DVec3; 3]| [corners[0], area_vector(corners).normalize_or_zero()];
    mesh.triangles().iter().map(plane).collect()
}
