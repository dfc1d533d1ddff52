//! The points at which two convex pieces may touch.
//!
//! The normal comes from their closest points. The feature that one turns to the other is then
//! clipped to the other's face. Parry's own manifolds cut faces to four corners and make a
//! cylinder's end a square, which is too coarse here.

use glam::DVec3;

use super::clipping::{ReferenceFace, clip};
use super::closest::{ClosestPoints, closest, separation};
use super::contact_point::{ContactPoint, SNAP, SNAP_COSINE};
use super::piece::{ConvexPiece, Core, LEVEL};
use super::polytope::Face;

/// A direction whose cosine with a face's normal is below this has little to do with the face.
pub const OBLIQUE: f64 = 0.5;
/// The least cosine between the normals at the ends of a line contact and at its closest point.
pub const SAME_LINE: f64 = 0.95;

// The next four are in half-thicknesses.
/// Bodies count as tumbling if their turning moves a point by more than this in a step.
pub const TUMBLING: f64 = 0.01;
/// Points this close count as the same.
pub const SAME_PLACE: f64 = 1e-4;
/// A piece within this of a face's plane slides onto the face instead of striking its edge.
pub const FLUSH: f64 = 0.005;
/// How much deeper a point may lie under a facet than the pieces overlap.
pub const EXCESS_DEPTH: f64 = 0.1;

/// The contact points of a pair of shapes, as they are found.
#[derive(Debug, Default)]
pub struct Manifold {
    /// The widest gap that is listed.
    pub margin: f64,
    /// The smaller half-thickness.
    pub thickness: f64,
    /// How far their turning is expected to carry a point in the step.
    pub sway: f64,
    /// Whether both are faceted and far wider than thick, so that a slight turn sinks a corner deep.
    pub is_thin: bool,
    pub points: Vec<ContactPoint>,
    /// Points of a sheet from which it slopes on towards the other sheet. They touch only after a
    /// turn, and must not stop a slide.
    pub shielded: Vec<ContactPoint>,
}

impl Manifold {
    /// Whether the shapes turn so fast that any nearby corner may be the next to touch.
    pub(super) fn is_tumbling(&self) -> bool {
        self.sway > TUMBLING * self.thickness
    }

    pub fn add(&mut self, contact: ContactPoint) {
        if contact.gap <= self.margin {
            self.points.push(contact);
        }
    }

    /// Adds the contacts of a piece on the plane whose points have this height along `normal`.
    pub(super) fn add_plane(&mut self, piece: &ConvexPiece<'_>, normal: DVec3, height: f64) {
        let floor = height + piece.rounding;
        for point in piece.low_points(normal, floor + self.margin) {
            self.points.push(ContactPoint {
                point: point - piece.rounding * normal,
                normal,
                gap: point.dot(normal) - floor,
            });
        }
    }

    /// The closest points, or none if the pieces are beyond the margin. `guess` is a recent normal.
    pub(super) fn closest(
        &self,
        pieces: &[ConvexPiece<'_>; 2],
        guess: Option<DVec3>,
    ) -> Option<ClosestPoints> {
        let apart = pieces[0].center() - pieces[1].center();
        let guess = (pieces[1].facet_normal(apart))
            .or_else(|| pieces[0].facet_normal(apart))
            .or(guess)
            .unwrap_or_else(|| apart.normalize_or(DVec3::Z));
        let within = self.margin + pieces[0].rounding + pieces[1].rounding;
        closest(pieces, guess, within, self.thickness)
    }

    /// Adds the contacts of two pieces.
    pub(super) fn add_pieces(&mut self, pieces: &[ConvexPiece<'_>; 2], near: &ClosestPoints) {
        let slopes = [0, 1].map(|n| self.slope(&pieces[n], near.points[n], near.outward(n)));
        if slopes != [None; 2] {
            // The sheet comes nearer beside this facet, so the normal is that of an inner edge.
            return (0..2)
                .for_each(|reference| self.add_facet(pieces, reference, near, slopes[reference]));
        }
        // A tumbling piece is flush only by chance and briefly, so it keeps its contacts.
        if !self.is_tumbling() && (0..2).any(|reference| self.is_flush(pieces, reference, near)) {
            return;
        }

        let faces = [0, 1].map(|n| pieces[n].feature(near.outward(n)));
        let cosines = [0, 1].map(|n| faces[n].normal.map_or(0.0, |f| f.dot(near.outward(n))));
        let reference = usize::from(cosines[1] > SNAP_COSINE || cosines[1] >= cosines[0]);
        let snapped = (faces[reference].normal).filter(|_| cosines[reference] > SNAP_COSINE);
        let normal = snapped.unwrap_or(near.outward(reference));
        let reference_face = ReferenceFace {
            pieces,
            reference,
            normal,
        };
        let first = self.points.len();
        if snapped.is_none() && pieces.iter().any(|piece| piece.radius() > 0.0) {
            self.add_ridges(pieces, near);
        }
        if cosines[reference] > OBLIQUE {
            let points = reference_face.over(&faces[reference], self.margin, self.thickness);
            self.add_over(&reference_face, points);
            if self.is_tumbling() {
                self.add_next_faces(&reference_face);
            }
        }
        // Between parallel faces the closest points are arbitrary, so they serve only if needed.
        let deepest = reference_face.contact_at(near.points[1 - reference], near.distance);
        let is_as_deep =
            |contact: &ContactPoint| contact.gap < deepest.gap + SAME_PLACE * self.thickness;
        if !self.points[first..].iter().any(is_as_deep) {
            self.add(deepest);
        }
    }

    /// Keeps the shielded points that have the same normal as an exposed one.
    pub(super) fn admit_shielded(&mut self) {
        let mut normals: Vec<DVec3> = Vec::new();
        let is_among = |normals: &[DVec3], contact: &ContactPoint| {
            normals
                .iter()
                .any(|normal| normal.dot(contact.normal) > SNAP_COSINE)
        };
        for contact in &self.points {
            if !is_among(&normals, contact) {
                normals.push(contact.normal);
            }
        }
        let shielded = self.shielded.drain(..);
        self.points
            .extend(shielded.filter(|contact| is_among(&normals, contact)));
    }

    /// Adds the contacts that turning hulls would have on the faces next to the present ones.
    fn add_next_faces(&mut self, reference_face: &ReferenceFace<'_>) {
        let offered = |piece: &ConvexPiece<'_>, direction| {
            let mut features = piece.next_faces(direction);
            features.insert(0, piece.feature(direction));
            features
        };
        let normal = reference_face.normal;
        let faces = offered(&reference_face.pieces[reference_face.reference], normal);
        let incidents = offered(reference_face.incident(), -normal);
        let pairs = faces
            .iter()
            .flat_map(|face| incidents.iter().map(move |incident| (face, incident)));
        for (face, incident) in pairs.skip(1) {
            let corners = incident.corners.clone();
            let points = reference_face.clipped(corners, Vec::new(), face, self.thickness);
            self.add_over(reference_face, points);
        }
    }

    /// Adds the contacts of points that lie at these heights over a face.
    fn add_over(&mut self, reference_face: &ReferenceFace<'_>, points: Vec<(DVec3, f64)>) {
        for (point, height) in points {
            self.add(reference_face.contact_at(point, height));
        }
    }

    /// The direction in which a facet's sheet rises along `up` from `point`, if it does.
    fn slope(&self, piece: &ConvexPiece<'_>, point: DVec3, up: DVec3) -> Option<DVec3> {
        let Core::Facet(sheet, facet) = piece.core else {
            return None;
        };
        let point = piece.in_own_axes(point - piece.frame.translation);
        let near = SAME_PLACE * self.thickness;
        let steepest = sheet.steepest(facet, point, piece.in_own_axes(up), near)?;
        Some(piece.frame.matrix3 * steepest).filter(|direction| direction.dot(up) > SNAP)
    }

    /// If the reference piece is a facet, adds what lies over it, along the facet's own normal.
    fn add_facet(
        &mut self,
        pieces: &[ConvexPiece<'_>; 2],
        reference: usize,
        near: &ClosestPoints,
        slope: Option<DVec3>,
    ) {
        let incident = &pieces[1 - reference];
        // Of a solid that dips into the sheet, the closest point may be on the wrong side.
        let side = match incident.core {
            Core::Facet(..) => near.outward(reference),
            _ => incident.center() - near.points[reference],
        };
        let Some(normal) = pieces[reference].facet_normal(side) else {
            return;
        };
        let bend = slope.map_or(0.0, |slope| slope.dot(normal));
        if bend < -OBLIQUE {
            // The incident piece is round a sharp edge, in front of another facet.
            return;
        }
        let reference_face = ReferenceFace {
            pieces,
            reference,
            normal,
        };
        let face = pieces[reference].feature(normal);
        let mut points = reference_face.over(&face, self.margin, self.thickness);
        let excess = if near.distance > 0.0 {
            SAME_PLACE
        } else {
            EXCESS_DEPTH
        };
        points.retain(|&(_, height)| height > near.distance - excess * self.thickness);
        // Beyond a concave edge the facet's plane runs under its neighbour. A contact with that
        // plane anticipates the bend.
        let lead = near.points[1 - reference];
        let height = (lead - near.points[reference]).dot(normal);
        let is_in_hollow = |slope: DVec3| {
            let (along_edge, over_neighbour) = (slope.cross(normal), normal - bend * slope);
            near.normal.dot(along_edge).abs() < LEVEL
                && (incident.center() - near.points[reference]).dot(over_neighbour) > 0.0
        };
        // At a right angle it does not, and `over_neighbour` would be mere rounding.
        if points.is_empty()
            && bend > SNAP
            && bend < SNAP_COSINE
            && height > incident.rounding
            && slope.is_some_and(is_in_hollow)
        {
            points.push((lead, height));
        }
        for (point, height) in points {
            let contact = reference_face.contact_at(point, height);
            if contact.gap <= self.margin {
                match self.slope(incident, point, -normal) {
                    Some(_) => self.shielded.push(contact),
                    None => self.points.push(contact),
                }
            }
        }
    }

    /// Whether the other piece only grazes a face of the reference piece that lies along the
    /// normal.
    fn is_flush(
        &self,
        pieces: &[ConvexPiece<'_>; 2],
        reference: usize,
        near: &ClosestPoints,
    ) -> bool {
        let (piece, incident) = (&pieces[reference], &pieces[1 - reference]);
        let tolerance = FLUSH * self.thickness;
        let is_grazed = |normal: DVec3| {
            let towards_first = if reference == 1 { normal } else { -normal };
            normal.dot(near.normal).abs() < LEVEL
                && (separation(pieces, towards_first) - incident.rounding).abs() < tolerance
        };
        match (piece.core, incident.core) {
            (Core::Polytope(polytope), _) => {
                let point = piece.in_own_axes(near.points[reference] - piece.frame.translation);
                let is_at_hand = |face: &&Face| {
                    let depth = |corner: &DVec3| (corner - point).dot(face.normal);
                    face.corners.first().map(depth) < Some(2.0 * tolerance)
                };
                let mut faces = polytope.faces.iter().filter(is_at_hand);
                faces.any(|face| is_grazed(piece.frame.matrix3 * face.normal))
            }
            // Two facets in one plane would pass for flush.
            (_, Core::Facet(..)) => false,
            _ => (piece.facet_normal(incident.center() - near.points[reference]))
                .is_some_and(is_grazed),
        }
    }

    /// Adds the two ends of a line contact, such as that of a lying cylinder.
    fn add_ridges(&mut self, pieces: &[ConvexPiece<'_>; 2], near: &ClosestPoints) {
        // Measured from another line, a cylinder would bulge beyond its end as a capsule does.
        let reference = usize::from(!matches!(pieces[0].core, Core::Cylinder { .. }));
        let (incident, normal) = (&pieces[1 - reference], near.outward(reference));
        let (Some(own), Some([start, end])) =
            (incident.ridge(-normal), pieces[reference].ridge(normal))
        else {
            return;
        };
        let (along, mut ends, mut spare) = (end - start, own.to_vec(), Vec::new());
        clip(&mut ends, &mut spare, |point| (point - start).dot(along));
        clip(&mut ends, &mut spare, |point| (end - point).dot(along));
        for point in ends {
            let (direction, distance) = (point - start).reject_from(along).normalize_and_length();
            if distance > 0.0 && direction.dot(normal) > SAME_LINE {
                let contact = ContactPoint {
                    point: point - incident.radius() * direction,
                    normal: direction,
                    gap: distance - pieces[0].radius() - pieces[1].radius(),
                };
                self.add(if reference == 1 {
                    contact
                } else {
                    contact.flipped()
                });
            }
        }
    }
}
