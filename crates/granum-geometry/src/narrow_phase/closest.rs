//! The direction in which two convex cores are farthest apart, by parry's GJK and EPA.
//!
//! Resting bodies touch, which is just where both give poor normals. So one core is first lifted
//! clear along a guess, and GJK then improves the guess. EPA only supplies one in an overlap.

use std::panic::{AssertUnwindSafe, catch_unwind};

use glam::DVec3;
use parry3d_f64::math::{Pose, Vector};
use parry3d_f64::query::epa::EPA;
use parry3d_f64::query::gjk::{CsoPoint, GJKResult, VoronoiSimplex, closest_points};
use parry3d_f64::shape::SupportMap;

use super::piece::{ConvexPiece, Core};
use super::points::{from_parry, highest, to_parry};

/// The distance to which cores are lifted, in half-thicknesses.
pub const LIFT: f64 = 0.01;
/// A guess along which they overlap by more half-thicknesses than this is not trusted.
pub const SHALLOW: f64 = 0.02;
/// The most rounds of lifting. A good guess needs only one.
pub const MAX_LIFTS: usize = 6;
/// The cosine between a guess and its improvement above which it has settled.
const SETTLED: f64 = 1.0 - 1e-8;

/// The closest points of two cores, or the deepest if they overlap.
#[derive(Clone, Copy, Debug)]
pub(super) struct ClosestPoints {
    /// On each core.
    pub points: [DVec3; 2],
    /// Towards the first.
    pub normal: DVec3,
    /// Negative in an overlap.
    pub distance: f64,
}

impl ClosestPoints {
    /// The normal, as it leaves the piece of this number.
    pub fn outward(&self, piece: usize) -> DVec3 {
        match piece {
            1 => self.normal,
            _ => -self.normal,
        }
    }
}

impl SupportMap for ConvexPiece<'_> {
    fn local_support_point(&self, direction: Vector) -> Vector {
        to_parry(self.support(from_parry(direction)))
    }

    // Pieces are placed already, so parry is only ever given the identity.
    fn support_point(&self, _: &Pose, direction: Vector) -> Vector {
        self.local_support_point(direction)
    }
}

/// By how much the first core lies beyond the second along `normal`.
pub(super) fn separation([first, second]: &[ConvexPiece<'_>; 2], normal: DVec3) -> f64 {
    (first.support(-normal) - second.support(normal)).dot(normal)
}

/// The closest points, or none if the cores are farther apart than `within`. `guess` is a unit
/// vector towards the first.
pub(super) fn closest(
    pieces: &[ConvexPiece<'_>; 2],
    guess: DVec3,
    within: f64,
    thickness: f64,
) -> Option<ClosestPoints> {
    let (mut normal, mut distance) = (guess, separation(pieces, guess));
    if distance < -SHALLOW * thickness {
        normal = separating_guess(pieces, guess, thickness);
        distance = separation(pieces, normal);
    }
    let mut points = None;
    for _ in 0..MAX_LIFTS {
        if distance > within {
            return None;
        }
        let lift = (LIFT * thickness - distance).max(0.0) * normal;
        let mut lifted = *pieces;
        lifted[0].frame.translation += lift;
        let Some(([first, second], better)) = query(&lifted, normal) else {
            break;
        };
        points = Some([first - lift, second]);
        let is_settled = lift == DVec3::ZERO || better.dot(normal) > SETTLED;
        (normal, distance) = (better, separation(pieces, better));
        if is_settled {
            break;
        }
    }
    let points = points.unwrap_or_else(|| {
        let point = pieces[0].support(-normal);
        [point, point - distance * normal]
    });
    (distance <= within).then_some(ClosestPoints {
        points,
        normal,
        distance,
    })
}

/// A better guess, for cores that may overlap.
fn separating_guess(pieces: &[ConvexPiece<'_>; 2], guess: DVec3, thickness: f64) -> DVec3 {
    let mut normals = vec![guess];
    if let Some((_, normal)) = query(pieces, guess) {
        if separation(pieces, normal) > -SHALLOW * thickness {
            return normal;
        }
        normals.push(normal);
    }
    // EPA gives up on some symmetric overlaps, for which a face or an axis is the answer.
    for (piece, side) in pieces.iter().zip([-1.0, 1.0]) {
        let axes = piece.frame.matrix3;
        match piece.core {
            Core::Polytope(polytope) => {
                let outward = polytope.faces.iter().map(|face| axes * face.normal);
                normals.extend(outward.map(|normal| side * normal));
            }
            Core::Facet(..) => {
                normals.extend(piece.facet_normal(guess).into_iter().flat_map(|n| [n, -n]))
            }
            _ => normals.extend([axes.x_axis, axes.z_axis, -axes.z_axis]),
        }
    }
    highest(normals, |&normal| separation(pieces, normal)).unwrap_or(guess)
}

/// The nearest or deepest points, and the normal towards the first. None if parry finds none.
fn query([first, second]: &[ConvexPiece<'_>; 2], guess: DVec3) -> Option<([DVec3; 2], DVec3)> {
    let search = || {
        let (frame, mut simplex) = (&Pose::IDENTITY, VoronoiSimplex::new());
        let start = CsoPoint::from_shapes(frame, first, second, to_parry(-guess));
        simplex.reset(start);
        match closest_points(frame, first, second, f64::MAX, true, &mut simplex) {
            GJKResult::ClosestPoints(a, b, direction) => Some((a, b, direction)),
            GJKResult::Intersection => EPA::new().closest_points(frame, first, second, &simplex),
            _ => None,
        }
    };
    // Parry asserts that no simplex is degenerate, which rounding can make false.
    let (a, b, direction) = catch_unwind(AssertUnwindSafe(search)).ok()??;
    let normal = -from_parry(direction).try_normalize()?;
    (a.is_finite() && b.is_finite()).then(|| ([a, b].map(from_parry), normal))
}
