//! Small operations on lists of points.

use std::collections::HashMap;

use glam::DVec3;
use parry3d_f64::math::Vector;

/// The first of the items with the highest score.
pub fn highest<T>(items: impl IntoIterator<Item = T>, score: impl Fn(&T) -> f64) -> Option<T> {
    let scored = items.into_iter().map(|item| (score(&item), item));
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best });
    best.map(|(_, item)| item)
}

/// The distinct corners of triangles, and the triangles by their numbers.
pub(super) fn weld(triangles: impl Iterator<Item = [DVec3; 3]>) -> (Vec<DVec3>, Vec<[u32; 3]>) {
    let (mut vertices, mut numbers) = (Vec::new(), HashMap::new());
    let mut number = |corner: DVec3| {
        // Adding zero turns -0 into 0.
        let key = (corner + 0.0).to_array().map(f64::to_bits);
        *numbers.entry(key).or_insert_with(|| {
            vertices.push(corner);
            vertices.len() as u32 - 1
        })
    };
    let triangles = triangles.map(|corners| corners.map(&mut number)).collect();
    (vertices, triangles)
}

pub(super) fn mean(points: &[DVec3]) -> DVec3 {
    points.iter().sum::<DVec3>() / points.len() as f64
}

pub(super) fn to_parry(vector: DVec3) -> Vector {
    Vector::from_array(vector.to_array())
}

pub(super) fn from_parry(vector: Vector) -> DVec3 {
    DVec3::from_array(vector.to_array())
}
