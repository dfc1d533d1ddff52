//! The direction in which two convex solids are farthest apart, by the algorithm of Gilbert, Johnson and
//! Keerthi (GJK). Twin of `shaders/narrow_phase/closest.wgsl`.
//!
//! Resting grains touch, which is just where GJK gives poor normals. So the first is lifted clear along
//! a guess, and GJK then improves the guess.

use glam::DVec3;

use super::solid::{PlacedSolid, SolidKind};
use crate::narrow_phase::constants::{LIFT, MAX_LIFTS, SHALLOW};
use crate::narrow_phase::highest;

/// A lift is final if a better guess would change it by less than this share of the smaller size.
const SETTLED_LIFT: f64 = 5e-4;
/// GJK ends when it knows the distance to this share of that size, or after `ROUNDS`.
const ACCURACY: f64 = 2e-6;
const ROUNDS: usize = 32;

/// How two solids lie to each other.
#[derive(Clone, Copy, Debug)]
pub struct Separation {
    /// Towards the first.
    pub normal: DVec3,
    /// By how much the first lies beyond the second along that normal. Negative in an overlap.
    pub gap: f64,
    /// The point of the first that is nearest to the second, or deepest in it.
    pub point: DVec3,
    /// Of two polytopes, the pairs of vertices between which they are nearest. A later search can start from them.
    pub vertices: Option<[[u8; 2]; 3]>,
}

impl Separation {
    /// A guess that has only a `normal`.
    pub fn along(normal: DVec3) -> Self {
        Self {
            normal,
            gap: 0.0,
            point: DVec3::ZERO,
            vertices: None,
        }
    }
}

/// A corner of a simplex: a point of the first core less one of the second, and that first point.
#[derive(Clone, Copy)]
struct Corner {
    difference: DVec3,
    first: DVec3,
    vertices: [u8; 2],
}

impl Corner {
    #[inline(always)]
    fn of([first, second]: [&PlacedSolid<'_>; 2], normal: DVec3) -> Self {
        let ((own, own_vertex), (other, other_vertex)) =
            (first.support(-normal), second.support(normal));
        Self {
            difference: own - other,
            first: own,
            vertices: [own_vertex, other_vertex],
        }
    }

    #[inline(always)]
    fn between(solids: [&PlacedSolid<'_>; 2], vertices: [u8; 2]) -> Option<Self> {
        let vertex = |side: usize| {
            Some(
                solids[side].place(
                    *solids[side]
                        .solid
                        .vertices
                        .get(usize::from(vertices[side]))?,
                ),
            )
        };
        let first = vertex(0)?;
        Some(Self {
            difference: first - vertex(1)?,
            first,
            vertices,
        })
    }
}

/// The separation of two solids, from a `guess` such as their last. If its gap is found to exceed `within`,
/// it is only a lower bound.
pub fn separation(solids: [&PlacedSolid<'_>; 2], guess: &Separation, within: f64) -> Separation {
    let size = solids[0].size.min(solids[1].size);
    let [own_rounding, other_rounding] = solids.map(|own| own.size * own.solid.rounding());
    let (rounding, clearance) = (own_rounding + other_rounding, LIFT * size);
    let are_polytopes = solids
        .iter()
        .all(|own| own.solid.kind == SolidKind::Polytope);
    let (mut near, mut nearest, mut may_be_apart) =
        (*guess, Corner::of(solids, guess.normal), false);
    near.point = nearest.first;
    for round in 0..MAX_LIFTS + 2 {
        let (last, apart) = (near.normal, nearest.difference.dot(near.normal));
        if apart - rounding > within {
            break;
        }
        let is_deep = apart < -SHALLOW * size;
        if may_be_apart && is_deep {
            near.normal = parting_guess(solids, [guess.normal, last]);
            (nearest, near.vertices, may_be_apart) = (Corner::of(solids, near.normal), None, false);
            continue;
        }
        // Along a guess that is far off the cores seem to overlap, though the least lift may part them.
        may_be_apart = round == 0 && is_deep;
        let height = if may_be_apart {
            clearance
        } else {
            (clearance - apart).max(0.0)
        };
        let known = near.vertices.and_then(|[a, b, c]| {
            Some([
                Corner::between(solids, a)?,
                Corner::between(solids, b)?,
                Corner::between(solids, c)?,
            ])
        });
        let start = known.map_or_else(
            || Simplex::point(nearest, height * last),
            |corners| Simplex::triangle(corners, height * last),
        );
        if let Some(better) = search(solids, start, height * last, ACCURACY * size) {
            (near, nearest) = better;
            near.vertices = near.vertices.filter(|_| are_polytopes);
        }
        if height * last.distance(near.normal) < SETTLED_LIFT * size && !may_be_apart {
            break;
        }
    }
    Separation {
        gap: nearest.difference.dot(near.normal) - rounding,
        point: near.point - own_rounding * near.normal,
        ..near
    }
}

/// The best of two `guesses` and of the faces' normals, for cores that overlap.
#[cold]
fn parting_guess(solids: [&PlacedSolid<'_>; 2], guesses: [DVec3; 2]) -> DVec3 {
    let of_faces = solids.into_iter().zip([-1.0, 1.0]).flat_map(|(own, side)| {
        (own.solid.faces.iter()).map(move |face| side * (own.axes * face.normal))
    });
    let apart = |&normal: &DVec3| Corner::of(solids, normal).difference.dot(normal);
    highest(of_faces.chain(guesses), apart).unwrap_or(guesses[0])
}

/// GJK with the first core moved by `lift`. Returns the best normal with the nearest point of that core, and
/// the corner that is nearest along that normal.
#[inline(always)]
fn search(
    solids: [&PlacedSolid<'_>; 2],
    mut simplex: Simplex,
    lift: DVec3,
    accuracy: f64,
) -> Option<(Separation, Corner)> {
    let (mut best, mut least_doubt) = (None, f64::MAX);
    for _ in 0..ROUNDS {
        let distance = simplex.nearest.length();
        if distance <= accuracy {
            break;
        }
        let normal = simplex.nearest * distance.recip();
        let newest = Corner::of(solids, normal);
        // The true distance lies between that of the simplex and the separation along its normal.
        let doubt = distance - (newest.difference + lift).dot(normal);
        if doubt < least_doubt {
            let vertices = Some(simplex.corners.map(|corner| corner.vertices));
            let near = Separation {
                normal,
                gap: distance,
                point: simplex.point_of_first(),
                vertices,
            };
            (best, least_doubt) = (Some((near, newest)), doubt);
        }
        if doubt <= accuracy {
            break;
        }
        match simplex.with(newest, lift) {
            Some(nearer) if nearer.nearest.length_squared() < distance * distance => {
                simplex = nearer
            }
            _ => break,
        }
    }
    best
}

/// A point, an edge or a triangle of the difference of two cores, and its nearest point to the origin.
#[derive(Clone, Copy)]
struct Simplex {
    /// The newest comes first.
    corners: [Corner; 3],
    count: usize,
    /// Of the edges from the first corner.
    shares: [f64; 2],
    nearest: DVec3,
}

impl Simplex {
    #[inline(always)]
    fn point(corner: Corner, lift: DVec3) -> Self {
        Self {
            corners: [corner; 3],
            count: 1,
            shares: [0.0; 2],
            nearest: corner.difference + lift,
        }
    }

    #[inline(always)]
    fn edge(newest: Corner, other: Corner, lift: DVec3) -> Self {
        let (start, along) = (
            newest.difference + lift,
            other.difference - newest.difference,
        );
        let share = (-start.dot(along) / along.length_squared().max(f64::MIN_POSITIVE)).min(1.0);
        match share > 0.0 {
            true => Self {
                corners: [newest, other, other],
                count: 2,
                shares: [share, 0.0],
                nearest: start + share * along,
            },
            false => Self::point(newest, lift),
        }
    }

    /// GJK never needs the edge that is opposite the newest corner.
    #[inline(always)]
    fn triangle(corners @ [newest, b, c]: [Corner; 3], lift: DVec3) -> Self {
        let start = newest.difference + lift;
        let [first, second] = [b, c].map(|corner| corner.difference - newest.difference);
        let area = first.cross(second);
        let size = area.length_squared();
        let shares = [second.cross(start).dot(area), start.cross(first).dot(area)];
        if shares[0] > 0.0 && shares[1] > 0.0 && shares[0] + shares[1] <= size {
            let scale = size.recip();
            let nearest = area * (start.dot(area) * scale);
            return Self {
                corners,
                count: 3,
                shares: shares.map(|share| share * scale),
                nearest,
            };
        }
        Self::edge(newest, b, lift).nearer(Self::edge(newest, c, lift))
    }

    #[inline(always)]
    fn nearer(self, other: Self) -> Self {
        if other.nearest.length_squared() < self.nearest.length_squared() {
            other
        } else {
            self
        }
    }

    /// The nearest part of this simplex with one more corner. None if they enclose the origin.
    #[inline(always)]
    fn with(&self, newest: Corner, lift: DVec3) -> Option<Self> {
        let [a, b, c] = self.corners;
        match self.count {
            1 => return Some(Self::edge(newest, a, lift)),
            2 => return Some(Self::triangle([newest, a, b], lift)),
            _ => {}
        }
        let mut best: Option<Self> = None;
        for corners in [[a, b, c], [b, c, a], [c, a, b]] {
            let [first, second, third] =
                corners.map(|corner| corner.difference - newest.difference);
            let area = first.cross(second);
            if area.dot(newest.difference + lift) * area.dot(third) >= 0.0 {
                let side = Self::triangle([newest, corners[0], corners[1]], lift);
                best = Some(best.map_or(side, |best| best.nearer(side)));
            }
        }
        best
    }

    #[inline(always)]
    fn point_of_first(&self) -> DVec3 {
        let [a, b, c] = self.corners.map(|corner| corner.first);
        a + self.shares[0] * (b - a) + self.shares[1] * (c - a)
    }
}
