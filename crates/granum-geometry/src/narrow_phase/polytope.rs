//! A convex solid with flat faces: a cuboid or a hull.

use std::collections::HashMap;

use glam::DVec3;

use super::points::{highest, mean, weld};
use crate::bounds;
use crate::mesh::area_vector;

/// Corners within this share of the solid's least extent of a face's plane belong to the face.
/// It covers the rounding of files in single precision.
const COPLANAR: f64 = 1e-5;

/// A convex polygon.
#[derive(Debug)]
pub struct Face {
    /// Outwards.
    pub normal: DVec3,
    /// In order around it.
    pub corners: Vec<DVec3>,
}

#[derive(Debug)]
pub struct Polytope {
    pub vertices: Vec<DVec3>,
    pub faces: Vec<Face>,
    /// Per vertex, the faces that meet there.
    faces_at: Vec<Vec<u32>>,
    /// A point well inside.
    pub center: DVec3,
}

impl Polytope {
    /// Joins the triangles of a convex shell, wound anticlockwise from outside, into whole faces.
    pub fn new(triangles: impl Iterator<Item = [DVec3; 3]>) -> Self {
        let (vertices, mut triangles) = weld(triangles);
        let [low, high] = bounds(vertices.iter().copied());
        let tolerance = COPLANAR * (high - low).min_element();
        let area =
            |triangle: &[u32; 3]| area_vector(&triangle.map(|vertex| vertices[vertex as usize]));
        // Large triangles have the truest normals, so they start the faces.
        triangles.sort_by(|a, b| area(b).length().total_cmp(&area(a).length()));
        let edges = |[a, b, c]: [u32; 3]| [[a, b], [b, c], [c, a]];
        let numbered = triangles.iter().enumerate();
        let left_of: HashMap<_, _> =
            (numbered.flat_map(|(n, &triangle)| edges(triangle).map(|edge| (edge, n)))).collect();

        let (mut faces, mut faces_at) = (Vec::new(), vec![Vec::new(); vertices.len()]);
        let mut owners = vec![None; triangles.len()];
        for (seed, triangle) in triangles.iter().enumerate() {
            let (None, Some(normal)) = (owners[seed], area(triangle).try_normalize()) else {
                continue;
            };
            let origin = vertices[triangle[0] as usize];
            let is_level = |v: &u32| (vertices[*v as usize] - origin).dot(normal).abs() < tolerance;
            let (mut open, mut rim) = (vec![seed], Vec::new());
            owners[seed] = Some(seed);
            while let Some(inner) = open.pop() {
                for [from, to] in edges(triangles[inner]) {
                    faces_at[from as usize].push(faces.len() as u32);
                    match left_of.get(&[to, from]) {
                        Some(&next) if owners[next] == Some(seed) => {}
                        Some(&next)
                            if owners[next].is_none() && triangles[next].iter().all(is_level) =>
                        {
                            owners[next] = Some(seed);
                            open.push(next);
                        }
                        _ => rim.push(vertices[from as usize]),
                    }
                }
            }
            faces.push(Face::around(normal, rim));
        }
        faces_at.iter_mut().for_each(Vec::dedup);
        Self {
            center: mean(&vertices),
            vertices,
            faces,
            faces_at,
        }
    }

    /// The vertex that lies farthest along `direction`.
    pub fn support(&self, direction: DVec3) -> DVec3 {
        self.vertices[self.support_vertex(direction)]
    }

    fn support_vertex(&self, direction: DVec3) -> usize {
        highest(0..self.vertices.len(), |&n| self.vertices[n].dot(direction)).unwrap_or(0)
    }

    /// Of the faces at that vertex, the one that looks most along `direction`.
    pub fn face_towards(&self, direction: DVec3) -> Option<&Face> {
        let faces = self.faces_at[self.support_vertex(direction)].iter();
        highest(faces.map(|&n| &self.faces[n as usize]), |face| {
            face.normal.dot(direction)
        })
    }
}

impl Face {
    fn around(normal: DVec3, mut corners: Vec<DVec3>) -> Self {
        let (middle, (u, v)) = (mean(&corners), normal.any_orthonormal_pair());
        let angle = |corner: &DVec3| (corner - middle).dot(v).atan2((corner - middle).dot(u));
        corners.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
        Self { normal, corners }
    }
}
