//! A shape inside a drum, whose round shell is met exactly.

use glam::{DVec2, DVec3};

use super::contact_point::ContactPoint;
use super::manifold::Manifold;
use super::piece::{ConvexPiece, Core, RING, RING_CORNERS};

/// The rounds that find a rim's outermost point. Each shrinks the error by about the ratio of the
/// two radii.
pub const RIM_REFINEMENTS: usize = 24;

/// The space within a drum.
pub(super) struct DrumInterior {
    pub center: DVec3,
    pub axis: DVec3,
    pub radius: f64,
    /// Half its length.
    pub half: f64,
}

impl DrumInterior {
    pub fn holds(&self, point: DVec3, slack: f64) -> bool {
        (point - self.center).dot(self.axis).abs() < self.half + slack
            && self.radial(point).length() < self.radius + slack
    }

    /// Whether a sheet is inside. Its facets cannot tell, since they may have crossed the shell by
    /// the solver's error. `last` is one of its contacts of the step before.
    pub fn holds_sheet(
        &self,
        corners: impl ExactSizeIterator<Item = DVec3> + Clone,
        last: Option<ContactPoint>,
        thickness: f64,
    ) -> bool {
        if let Some(contact) = last {
            return contact.normal.dot(self.center - contact.point) > 0.0;
        }
        let (count, mut each) = (corners.len() as f64, corners.clone());
        each.all(|corner| self.holds(corner, thickness / 2.0))
            && self.holds(corners.sum::<DVec3>() / count, 0.0)
    }

    /// Adds the contacts of a sphere of radius `rounding` around a point inside.
    pub fn add_point(&self, point: DVec3, rounding: f64, manifold: &mut Manifold) {
        let end = self.axis * (point - self.center).dot(self.axis).signum();
        for (way, extent) in [(self.outward(point), self.radius), (end, self.half)] {
            manifold.add(ContactPoint {
                point: point + rounding * way,
                normal: -way,
                gap: extent - (point - self.center).dot(way) - rounding,
            });
        }
    }

    /// Adds the contacts of a piece that lies inside.
    pub fn add_piece(&self, piece: &ConvexPiece<'_>, manifold: &mut Manifold) {
        for point in self.outermost(piece) {
            self.add_point(point, piece.rounding, manifold);
        }
        let mut add_plane = |normal: DVec3, distance: f64| {
            manifold.add_plane(piece, normal, self.center.dot(normal) - distance);
        };
        add_plane(self.axis, self.half);
        add_plane(-self.axis, self.half);
        // Something round that nearly fills the drum can cross it in one step.
        if piece.radius() > 0.0 {
            let outward = self.outward(piece.center());
            let aside = outward.cross(self.axis);
            for normal in [outward, aside, -aside] {
                add_plane(normal, self.radius);
            }
        }
    }

    /// From the axis to `point`.
    fn radial(&self, point: DVec3) -> DVec3 {
        (point - self.center).reject_from_normalized(self.axis)
    }

    /// The direction from the axis to `point`; any across the axis for a point on it.
    fn outward(&self, point: DVec3) -> DVec3 {
        (self.radial(point)).normalize_or(self.axis.any_orthonormal_vector())
    }

    /// The points of the core that can be the farthest from the axis.
    fn outermost(&self, piece: &ConvexPiece<'_>) -> Vec<DVec3> {
        match piece.core {
            Core::Polytope(polytope) => polytope.vertices.iter().map(|&v| piece.place(v)).collect(),
            Core::Cylinder { radius, half } => {
                let rims = [-half, half].into_iter();
                rims.flat_map(|height| self.outermost_of_rim(piece, radius, height))
                    .collect()
            }
            _ => piece.feature(self.axis).corners,
        }
    }

    /// The points of a cylinder's rim that are farthest from the axis. A tilted rim has two.
    fn outermost_of_rim(&self, piece: &ConvexPiece<'_>, radius: f64, height: f64) -> Vec<DVec3> {
        let point = |direction: DVec2| piece.place((radius * direction).extend(height));
        let distances = RING.map(|direction| self.radial(point(direction)).length_squared());
        let is_peak = |&n: &usize| {
            let beside = |turn: usize| distances[(n + turn) % RING_CORNERS];
            distances[n] >= beside(1) && distances[n] >= beside(RING_CORNERS - 1)
        };
        let refine = |direction: DVec2, _| {
            let outward = piece.in_own_axes(self.radial(point(direction)));
            outward.truncate().normalize_or(direction)
        };
        let peaks = (0..RING_CORNERS).filter(is_peak);
        peaks
            .map(|n| point((0..RIM_REFINEMENTS).fold(RING[n], refine)))
            .collect()
    }
}
