//! The part of a piece that lies over another's face.

use glam::DVec3;

use super::contact_point::{ContactPoint, SNAP_COSINE};
use super::piece::{ConvexPiece, Core, Feature};
use super::points::mean;

/// Two pieces, of which one has the reference face. The other, the incident piece, is clipped to
/// it.
pub(super) struct ReferenceFace<'a> {
    pub pieces: &'a [ConvexPiece<'a>; 2],
    /// The index of the piece with that face.
    pub reference: usize,
    /// From the reference piece to the incident one.
    pub normal: DVec3,
}

impl ReferenceFace<'_> {
    pub fn incident(&self) -> &ConvexPiece<'_> {
        &self.pieces[1 - self.reference]
    }

    /// The contact of a point of the incident core that lies at this height over the reference
    /// core.
    pub fn contact_at(&self, point: DVec3, height: f64) -> ContactPoint {
        let contact = ContactPoint {
            point: point - self.incident().rounding * self.normal,
            normal: self.normal,
            gap: height - self.pieces[0].rounding - self.pieces[1].rounding,
        };
        if self.reference == 1 {
            contact
        } else {
            contact.flipped()
        }
    }

    /// The points of the incident core that lie over `face`, with their heights along the normal.
    pub fn over(&self, face: &Feature, margin: f64, thickness: f64) -> Vec<(DVec3, f64)> {
        let (incident, normal) = (self.incident(), self.normal);
        let mut vertices = Vec::new();
        let is_square = face
            .normal
            .is_some_and(|level| level.dot(normal) > SNAP_COSINE);
        if is_square && matches!(incident.core, Core::Polytope(_)) {
            vertices = incident.low_points(normal, mean(&face.corners).dot(normal) + margin);
        }
        self.clipped(incident.feature(-normal).corners, vertices, face, thickness)
    }

    /// As `over`, for a polygon or line with the corners `points`, and for single `vertices`.
    pub fn clipped(
        &self,
        mut points: Vec<DVec3>,
        mut vertices: Vec<DVec3>,
        face: &Feature,
        thickness: f64,
    ) -> Vec<(DVec3, f64)> {
        let (Some(level), normal) = (face.normal, self.normal) else {
            return Vec::new();
        };
        // A point exactly over an edge belongs to both faces.
        let slack = 1e-9 * thickness;
        let (count, middle) = (face.corners.len(), mean(&face.corners));
        let mut spare = Vec::with_capacity(points.len() + count);
        for (n, &start) in face.corners.iter().enumerate() {
            let side = (face.corners[(n + 1) % count] - start).cross(normal);
            let inward = side.normalize_or_zero() * side.dot(middle - start).signum();
            let depth = |point: DVec3| (point - start).dot(inward) + slack;
            clip(&mut points, &mut spare, depth);
            vertices.retain(|&vertex| depth(vertex) >= 0.0);
        }
        let height = |point: DVec3| (point - face.corners[0]).dot(level) / normal.dot(level);
        (points.into_iter().chain(vertices))
            .map(|point| (point, height(point)))
            .collect()
    }
}

/// Keeps the part of a point, line or convex polygon in which `depth` is not negative.
pub(super) fn clip(corners: &mut Vec<DVec3>, kept: &mut Vec<DVec3>, depth: impl Fn(DVec3) -> f64) {
    kept.clear();
    for (n, &from) in corners.iter().enumerate() {
        let to = corners[(n + 1) % corners.len()];
        let depths = [depth(from), depth(to)];
        if depths[0] >= 0.0 {
            kept.push(from);
        }
        let is_way_back = corners.len() == 2 && n == 1;
        if (depths[0] >= 0.0) != (depths[1] >= 0.0) && !is_way_back {
            kept.push(from.lerp(to, depths[0] / (depths[0] - depths[1])));
        }
    }
    std::mem::swap(corners, kept);
}
