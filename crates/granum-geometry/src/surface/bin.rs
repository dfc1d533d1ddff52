//! The inside of a bin, in closed form. It gives the contacts that a search of its triangles would.

use glam::DVec3;

use super::path::{Path, WallContact};
use crate::tolerances::SHORT_TRAVEL;

/// The normals of a bin's faces, in the order of their triangles in `Mesh::cuboid`.
const INWARD: [DVec3; 5] = [DVec3::Z, DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y];

/// A floor and four sides.
#[derive(Clone, Debug, PartialEq)]
pub struct Bin {
    /// Its lowest corner.
    pub low: DVec3,
    /// Its highest.
    pub high: DVec3,
    /// Per face, a point of the diagonal and a direction across it, into the second triangle.
    diagonals: [[DVec3; 2]; 5],
}

impl Bin {
    /// From the ten triangles of `Mesh::cuboid`, and the corners that they span.
    pub fn new(triangles: &[[DVec3; 3]], [low, high]: [DVec3; 2]) -> Self {
        let diagonals = std::array::from_fn(|face| {
            let [start, end, apex] = triangles[2 * face + 1];
            let along = (end - start).normalize_or(DVec3::X);
            [start, (apex - start).reject_from_normalized(along)]
        });
        Self {
            low,
            high,
            diagonals,
        }
    }

    /// The height of `point` over each face's plane.
    #[inline]
    fn heights(&self, point: DVec3) -> [f64; 5] {
        let (above, below) = (point - self.low, self.high - point);
        [above.z, above.x, below.x, above.y, below.y]
    }

    /// Whether `point` is inside or above the bin, and more than `distance` from every face.
    #[inline]
    pub fn is_clear(&self, point: DVec3, distance: f64) -> bool {
        self.heights(point).iter().all(|&height| height > distance)
    }

    /// The contacts of a grain that is inside and cannot reach the rim; None for any other.
    #[inline]
    pub fn touches(&self, path: &Path) -> Option<impl Iterator<Item = WallContact>> {
        let reach = path.radius + path.skin.max(SHORT_TRAVEL * path.radius);
        let is_deep = path.start.z + reach + path.travel.z.max(0.0) < self.high.z;
        let heights = self.heights(path.start);
        // As in the search of any wall, a further face counts only if it can be entered beyond the tolerance.
        let nearest = heights.into_iter().fold(f64::MAX, f64::min);
        let play = path.tolerance * path.radius;
        let faces = heights.into_iter().enumerate();
        let near =
            faces.filter(move |&(_, height)| height < reach - f64::from(height > nearest) * play);
        let contacts =
            near.map(|(face, height)| self.contact_with(face, height - path.radius, path));
        (is_deep && self.is_clear(path.start, 0.0)).then_some(contacts)
    }

    fn contact_with(&self, face: usize, gap: f64, path: &Path) -> WallContact {
        let ([origin, across], normal) = (self.diagonals[face], INWARD[face]);
        let closing = -normal.dot(path.travel);
        let until_impact = if 0.0 < gap && gap < closing {
            gap / closing
        } else {
            0.0
        };
        let is_second = (path.start + until_impact * path.travel - origin).dot(across) > 0.0;
        WallContact {
            normal,
            gap,
            rise: 0.0,
            triangle: 2 * face as u32 + u32::from(is_second),
        }
    }
}

#[cfg(test)]
mod tests {
    use granum_base::random;

    use super::*;
    use crate::{Geometry, Mesh, Tree, WallContacts};

    #[test]
    fn the_closed_form_agrees_with_the_search_of_triangles() {
        let corners = [DVec3::new(-30.0, -20.0, -5.0), DVec3::new(10.0, 50.0, 60.0)];
        let mesh = Mesh::cuboid(corners[0], corners[1], false);
        let tree = Tree::new(mesh.triangles().iter().copied());
        let mut bin = tree.clone();
        bin.bin = Some(Box::new(Bin::new(mesh.triangles(), corners)));
        let (geometries, mut count) = ([tree, bin].map(Geometry::Mesh), 0);
        let room = corners[1] - corners[0] - DVec3::new(16.0, 16.0, 0.0);
        for seed in 0..2000 {
            let draw =
                |first: u64| DVec3::from([0, 1, 2].map(|n| random::uniform(seed, first + n)));
            let path = Path {
                start: corners[0] + 8.0 + draw(0) * room,
                travel: 4.0 * (draw(3) - 0.5),
                radius: 8.0,
                skin: 4.0,
                tolerance: 1e-9,
            };
            let [searched, closed] = geometries.each_ref().map(|geometry| {
                let mut contacts = WallContacts::default();
                geometry.touches(&path, &mut contacts);
                contacts.as_slice().to_vec()
            });
            assert_eq!(searched.len(), closed.len(), "{path:?}");
            for (a, b) in searched.iter().zip(&closed) {
                let error = a.normal.distance(b.normal) + (a.gap - b.gap).abs();
                assert!(error < 1e-9 && a.triangle == b.triangle, "{a:?} {b:?}");
                count += 1;
            }
        }
        assert!(count > 500);
    }
}
