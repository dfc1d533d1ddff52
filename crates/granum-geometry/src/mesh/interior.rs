//! Whether a point lies inside a closed mesh of any shape: a ray from it crosses an odd number of
//! triangles.

use std::ops::RangeInclusive;

use glam::{DQuat, DVec2, DVec3};

use crate::bounds;

/// The most columns across the mesh. A sliver can lie in all of them, so this bounds its cost.
const MOST_COLUMNS: usize = 32;

/// Triangles in axes whose z is the ray's direction, sorted into columns along it.
#[derive(Debug)]
pub(crate) struct Interior {
    turn: DQuat,
    triangles: Vec<[DVec3; 3]>,
    bounds: [DVec3; 2],
    across: usize,
    columns: Vec<Vec<u32>>,
}

impl Interior {
    pub fn new(triangles: impl Iterator<Item = [DVec3; 3]>) -> Self {
        // The rays are tilted, so that those from round coordinates meet no edges.
        let turn = DQuat::from_scaled_axis(DVec3::new(0.011_37, 0.017_93, 0.0));
        let triangles: Vec<_> = triangles.map(|corners| corners.map(|c| turn * c)).collect();
        let across = (triangles.len() / 4).isqrt().clamp(1, MOST_COLUMNS);
        let mut interior = Self {
            turn,
            bounds: bounds(triangles.iter().flatten().copied()),
            triangles,
            across,
            columns: vec![Vec::new(); across * across],
        };
        for (&corners, number) in interior.triangles.iter().zip(0..) {
            let [xs, ys] = interior.columns_between(bounds(corners));
            for column in ys.flat_map(|y| xs.clone().map(move |x| y * across + x)) {
                interior.columns[column].push(number);
            }
        }
        interior
    }

    fn columns_between(&self, corners: [DVec3; 2]) -> [RangeInclusive<usize>; 2] {
        let [low, high] = self.bounds;
        let [from, to] = corners.map(|c| (c - low) / (high - low) * self.across as f64);
        let column = |place: f64| (place as usize).min(self.across - 1);
        [0, 1].map(|axis| column(from[axis])..=column(to[axis]))
    }

    pub fn contains(&self, point: DVec3) -> bool {
        let (point, [low, high]) = (self.turn * point, self.bounds);
        if point.cmplt(low).any() || point.cmpgt(high).any() {
            return false;
        }
        let [xs, ys] = self.columns_between([point; 2]);
        let column = self.columns[ys.start() * self.across + xs.start()].iter();
        let corners = column.map(|&number| self.triangles[number as usize].map(|c| c - point));
        corners.filter(|&corners| is_overhead(corners)).count() % 2 == 1
    }
}

/// Whether a triangle meets the positive z axis.
fn is_overhead([a, b, c]: [DVec3; 3]) -> bool {
    let area = |p: DVec3, q: DVec3| DVec2::perp_dot(p.truncate(), q.truncate());
    let weights = DVec3::new(area(b, c), area(c, a), area(a, b));
    let weights = weights * weights.element_sum().signum();
    weights.min_element() > 0.0 && weights.dot(DVec3::new(a.z, b.z, c.z)) > 0.0
}
