//! Takes two shapes apart into pairs of convex pieces, and collects their contacts.

use glam::{DAffine3, DVec3};

use super::boxes::OrientedBox;
use super::contact_point::ContactPoint;
use super::drum::DrumInterior;
use super::facet_mesh::FacetMesh;
use super::manifold::Manifold;
use super::piece::{ConvexPiece, Core};
use super::shapes::{CollisionShape, ShapeKind};

/// Two sheets nearer than this many half-thicknesses may have crossed by the solver's error.
const CROSSED: f64 = 0.03;
/// They may also have crossed by this share of the margin, at a point between those listed.
const SLIPPED: f64 = 0.15;
/// Sheets that were placed nearer than this many half-thicknesses are meant to touch.
const PLACED: f64 = 0.01;

/// A shape in the pair's frame, which has the world's axes and the first body's centre.
#[derive(Clone, Copy)]
pub struct PlacedShape<'a> {
    pub figure: &'a CollisionShape,
    pub frame: DAffine3,
}

impl<'a> PlacedShape<'a> {
    /// The shape as one piece, if it is convex. A drum is convex from outside.
    fn piece(&self) -> Option<ConvexPiece<'a>> {
        let (core, rounding) = match self.figure.kind {
            ShapeKind::Round { radius, half } => (Core::Segment { half }, radius),
            ShapeKind::Cylinder { radius, half } | ShapeKind::Drum { radius, half } => {
                (Core::Cylinder { radius, half }, 0.0)
            }
            ShapeKind::Polytope(ref polytope) => (Core::Polytope(polytope), 0.0),
            ShapeKind::Plane | ShapeKind::Sheet(_) => return None,
        };
        Some(ConvexPiece {
            core,
            rounding,
            frame: self.frame,
        })
    }

    fn sheet(&self) -> Option<&'a FacetMesh> {
        match &self.figure.kind {
            ShapeKind::Sheet(sheet) => Some(sheet),
            _ => None,
        }
    }

    /// The inside of a drum.
    fn interior(&self) -> Option<DrumInterior> {
        let ShapeKind::Drum { radius, half } = self.figure.kind else {
            return None;
        };
        Some(DrumInterior {
            center: self.frame.translation,
            axis: self.frame.z_axis,
            radius,
            half,
        })
    }

    fn bounds(&self) -> OrientedBox {
        self.figure.bounds.placed(&self.frame)
    }

    /// Visits the shape if it is convex, and else the facets whose boxes, in its axes, are near.
    fn pieces(
        &self,
        is_near: impl Fn(&OrientedBox) -> bool,
        mut visit: impl FnMut(ConvexPiece<'a>),
    ) {
        if let Some(sheet) = self.sheet() {
            sheet.search(&is_near, &mut |facet| {
                visit(ConvexPiece::facet(sheet, facet, self.frame))
            });
        } else if let Some(piece) = self.piece() {
            visit(piece);
        }
    }
}

impl Manifold {
    /// Adds the contacts of two shapes, of which only the second may be a plane.
    /// `last` are those of the step before, carried along by the first body.
    pub fn add_shapes(&mut self, [first, second]: [PlacedShape<'_>; 2], last: &[ContactPoint]) {
        if matches!(second.figure.kind, ShapeKind::Plane) {
            let normal = second.frame.z_axis;
            let height = second.frame.translation.dot(normal);
            let local = first.frame.matrix3.transpose() * normal;
            let ceiling = height + self.margin - first.frame.translation.dot(normal);
            let is_near = |bounds: &OrientedBox| bounds.bottom(local) <= ceiling;
            return first.pieces(is_near, |piece| self.add_plane(&piece, normal, height));
        }
        if !first.bounds().is_near(&second.bounds(), self.margin) {
            return;
        }
        if let (Some(own), Some(other)) = (first.sheet(), second.sheet()) {
            let between = first.frame.inverse() * second.frame;
            // The smaller sheet has its middle on its own side. A flat one is taken to lie on top.
            let [a, b] = [first.bounds(), second.bounds()];
            let (smaller, side) = if a.half.length() <= b.half.length() {
                (a, 1.0)
            } else {
                (b, -1.0)
            };
            let middle = smaller.center + PLACED * self.thickness * DVec3::Z;
            let hint = |point: DVec3| side * (middle - point).normalize_or_zero();
            for [a, b] in own.near_facets(other, &between, self.margin) {
                let facets = [
                    ConvexPiece::facet(own, a, first.frame),
                    ConvexPiece::facet(other, b, second.frame),
                ];
                self.add_facets(facets, last, hint);
            }
            return self.admit_shielded();
        }
        // The reference shape is the larger drum, or else a solid.
        let rank = |shape: &PlacedShape<'_>| match shape.figure.kind {
            ShapeKind::Sheet(_) => -1.0,
            ShapeKind::Drum { radius, half } => radius * radius * half,
            _ => 0.0,
        };
        let last = last.first().copied();
        if rank(&first) <= rank(&second) {
            return self.add_on_convex(first, second, last);
        }
        self.add_on_convex(second, first, last.map(ContactPoint::flipped));
        for contact in &mut self.points {
            *contact = contact.flipped();
        }
    }

    /// Adds the contacts of any shape with a convex shape, or with the inside of a drum.
    fn add_on_convex(
        &mut self,
        incident: PlacedShape<'_>,
        reference: PlacedShape<'_>,
        last: Option<ContactPoint>,
    ) {
        let Some(outside) = reference.piece() else {
            return;
        };
        if let Some(interior) = reference.interior() {
            if let Some(sheet) = incident.sheet() {
                let corners = (sheet.vertices.iter()).map(|&v| incident.frame.transform_point3(v));
                if interior.holds_sheet(corners.clone(), last, self.thickness) {
                    return corners.for_each(|corner| interior.add_point(corner, 0.0, self));
                }
            } else if let Some(piece) = incident.piece()
                && interior.holds(piece.center(), 0.0)
            {
                return interior.add_piece(&piece, self);
            }
        }
        let (guess, margin) = (last.map(|contact| contact.normal), self.margin);
        let local = ConvexPiece {
            frame: incident.frame.inverse() * reference.frame,
            ..outside
        };
        let around = reference.figure.bounds.placed(&local.frame);
        // A box of facets is thinnest along its last axis, so the convex shape's support is tested
        // there.
        let is_near = |bounds: &OrientedBox| {
            let clears = |up: DVec3| {
                (local.support(-up) - bounds.center).dot(up)
                    > bounds.half.z + local.rounding + margin
            };
            bounds.is_near(&around, margin)
                && !clears(bounds.axes.z_axis)
                && !clears(-bounds.axes.z_axis)
        };
        incident.pieces(is_near, |piece| {
            if let Some(near) = self.closest(&[piece, outside], guess) {
                self.add_pieces(&[piece, outside], &near);
            }
        });
    }

    /// Sheets have no inside that tells an overlap from a gap. So where two are very near, the
    /// first is drawn back to the side that it came from, and the gaps are corrected afterwards.
    /// Without `last`, `hint` gives that side for a point.
    fn add_facets(
        &mut self,
        mut facets: [ConvexPiece<'_>; 2],
        last: &[ContactPoint],
        hint: impl Fn(DVec3) -> DVec3,
    ) {
        let Some(near) = self.closest(&facets, None) else {
            return;
        };
        let lift = if last.is_empty() && near.distance < PLACED * self.thickness {
            CROSSED * self.thickness * hint(near.points[0])
        } else {
            self.uncrossing_move(near.points[0], near.distance, last)
        };
        if lift == DVec3::ZERO {
            return self.add_pieces(&facets, &near);
        }
        facets[0].frame.translation += lift;
        let (margin, exposed, shielded) = (self.margin, self.points.len(), self.shielded.len());
        self.margin += lift.length();
        if let Some(near) = self.closest(&facets, None) {
            self.add_pieces(&facets, &near);
        }
        self.margin = margin;
        let (exposed, shielded) = (&mut self.points[exposed..], &mut self.shielded[shielded..]);
        for contact in exposed.iter_mut().chain(shielded) {
            contact.point -= lift;
            contact.gap -= lift.dot(contact.normal);
        }
    }

    /// A move that takes a point of the first sheet, at this distance from the second, clear of it.
    fn uncrossing_move(&self, point: DVec3, distance: f64, last: &[ContactPoint]) -> DVec3 {
        let overlap = last.iter().map(|contact| -contact.gap).fold(0.0, f64::max);
        let band = CROSSED * self.thickness + SLIPPED * self.margin + overlap;
        let mut way = DVec3::ZERO;
        for contact in last.iter().filter(|_| distance < band) {
            let along = way.dot(contact.normal);
            if (point - contact.point).dot(contact.normal).abs() < band
                && (-0.5..1.0).contains(&along)
            {
                way += (1.0 - along) * contact.normal;
            }
        }
        band * way
    }
}
