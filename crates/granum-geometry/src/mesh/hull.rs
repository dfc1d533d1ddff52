//! The convex hull of points, by Quickhull.
//!
//! The points are snapped to a fine lattice, on which the side of a plane is found exactly. So
//! coplanar, collinear and repeated points, of which CAD shapes are full, need no tolerances.

use std::collections::HashMap;

use glam::DVec3;
use granum_base::checks::require_finite;
use granum_base::{Error, Result};

use super::triangles::Mesh;
use crate::bounds;

/// Lattice steps across the points. A determinant of their differences fits 128 bits.
const LATTICE: f64 = (1u64 << 40) as f64;
/// Points within this share of their extent of one plane enclose no volume.
const FLAT: f64 = 1e-9;

type Point = [i128; 3];

struct Face {
    /// Anticlockwise from outside.
    corners: [usize; 3],
    normal: Point,
    /// The points above it that no other face has claimed.
    outside: Vec<usize>,
    is_live: bool,
}

struct Hull {
    points: Vec<Point>,
    faces: Vec<Face>,
    /// The face on the left of each directed edge.
    left_of: HashMap<[usize; 2], usize>,
}

/// The triangles of the hull, wound anticlockwise from outside.
pub(crate) fn convex_hull(points: &[DVec3]) -> Result<Mesh> {
    for &point in points {
        require_finite("points", point, ", in metres")?;
    }
    let [low, high] = bounds(points.iter().copied());
    let extent = (high - low).max_element();
    let shares: Vec<DVec3> = points.iter().map(|p| (p - low) / extent).collect();
    let Some([a, b, c, d]) = tetrahedron(&shares) else {
        let message = format!("the {} points of the hull enclose no volume", points.len());
        let help = "give at least four points that are not in one plane";
        return Err(Error::input(message, help).for_key("points"));
    };
    let snap = |share: &DVec3| (share * LATTICE).round().to_array().map(|x| x as i128);
    let mut hull = Hull {
        points: shares.iter().map(snap).collect(),
        faces: Vec::new(),
        left_of: HashMap::new(),
    };
    let first = [[a, c, b], [a, b, d], [b, c, d], [c, a, d]];
    hull.add_faces(first, (0..points.len()).collect());
    let mut next = 0;
    while let Some(face) = hull.faces.get(next) {
        if let Some(&apex) = face.outside.iter().max_by_key(|&&p| hull.height(face, p)) {
            hull.raise(next, apex);
        }
        next += 1;
    }
    let live = hull.faces.iter().filter(|face| face.is_live);
    Mesh::new(live.map(|face| face.corners.map(|corner| points[corner])))
}

/// Four points far apart, the last on the side from which the others run anticlockwise.
fn tetrahedron(points: &[DVec3]) -> Option<[usize; 4]> {
    let farthest = |distance: &dyn Fn(DVec3) -> f64| {
        let distances = points.iter().map(|&point| distance(point)).enumerate();
        let (index, most) = distances.max_by(|a, b| a.1.total_cmp(&b.1))?;
        (most > FLAT).then_some(index)
    };
    let a = farthest(&|p| p.length())?;
    let b = farthest(&|p| p.distance(points[a]))?;
    let along = (points[b] - points[a]).normalize();
    let c = farthest(&|p| along.cross(p - points[a]).length())?;
    let normal = along.cross(points[c] - points[a]).normalize();
    let d = farthest(&|p| normal.dot(p - points[a]).abs())?;
    let is_above = normal.dot(points[d] - points[a]) > 0.0;
    Some(if is_above { [a, b, c, d] } else { [a, c, b, d] })
}

fn edges([a, b, c]: [usize; 3]) -> [[usize; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

impl Hull {
    fn between(&self, from: usize, to: usize) -> Point {
        [0, 1, 2].map(|axis| self.points[to][axis] - self.points[from][axis])
    }

    fn height(&self, face: &Face, point: usize) -> i128 {
        let offset = self.between(face.corners[0], point);
        (0..3).map(|axis| face.normal[axis] * offset[axis]).sum()
    }

    /// Each new face claims those of the `loose` points that are above it.
    fn add_faces(&mut self, faces: impl IntoIterator<Item = [usize; 3]>, mut loose: Vec<usize>) {
        for corners @ [a, b, c] in faces {
            let (u, v) = (self.between(a, b), self.between(a, c));
            let mut face = Face {
                corners,
                normal: [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i]),
                outside: Vec::new(),
                is_live: true,
            };
            (face.outside, loose) = loose.iter().partition(|&&p| self.height(&face, p) > 0);
            let number = self.faces.len();
            self.left_of.extend(edges(corners).map(|e| (e, number)));
            self.faces.push(face);
        }
    }

    /// Replaces the faces that see `apex`, of which `first` is one, by a cone from their rim.
    fn raise(&mut self, first: usize, apex: usize) {
        let (mut seeing, mut cone, mut loose) = (vec![first], Vec::new(), Vec::new());
        self.faces[first].is_live = false;
        while let Some(face) = seeing.pop() {
            loose.append(&mut self.faces[face].outside);
            for [from, to] in edges(self.faces[face].corners) {
                let beyond = self.left_of[&[to, from]];
                if self.height(&self.faces[beyond], apex) <= 0 {
                    cone.push([from, to, apex]);
                } else if std::mem::take(&mut self.faces[beyond].is_live) {
                    seeing.push(beyond);
                }
            }
        }
        self.add_faces(cone, loose);
    }
}
