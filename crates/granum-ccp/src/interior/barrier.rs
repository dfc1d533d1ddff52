//! The interior point method's algebra for one block.

use glam::{DMat3, DVec3, Vec3Swizzles};

use crate::Block;
use crate::block::Set;
use crate::small::outer;

/// The diagonal of J.
const REFLECTION: DVec3 = DVec3::new(1.0, -1.0, -1.0);

/// P of a row without bounds, over its N_ii. It keeps Ā + P definite when rows are redundant.
const REGULARISATION: f64 = 1e-10;

/// A block's primal and dual variables, or a change of them.
///
/// For a scalar row x holds the impulse and its distances from the lower and the upper bound, and
/// y holds zero and the multipliers of those bounds. A bound that is infinite has zeros.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Point {
    pub x: DVec3,
    pub y: DVec3,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Barrier {
    kind: Kind,
    /// η.
    mass: f64,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Cone {
        friction: f64,
    },
    /// Each finite bound is a cone of one dimension.
    Interval {
        low: f64,
        high: f64,
    },
    /// Bounds that leave no interior.
    Fixed {
        impulse: f64,
    },
}

impl Barrier {
    pub fn new(block: &Block, mass: f64) -> Self {
        let kind = match (block.set(), block.bounds().unwrap_or_default()) {
            (Set::Cone { friction }, _) => Kind::Cone { friction },
            (_, (low, high)) if low == high => Kind::Fixed { impulse: low },
            (_, (low, high)) => Kind::Interval { low, high },
        };
        Self { kind, mass }
    }

    /// How many cones the block adds to the mean of xᵀy.
    pub fn cones(&self) -> usize {
        match self.kind {
            Kind::Cone { .. } => 1,
            _ => self.bounds().count(),
        }
    }

    /// The diagonal of S. Zeros take padding and fixed impulses out of the linear system.
    pub fn scale(&self) -> DVec3 {
        match self.kind {
            Kind::Cone { friction } => DVec3::new(1.0, friction, friction),
            Kind::Interval { .. } => DVec3::X,
            Kind::Fixed { .. } => DVec3::ZERO,
        }
    }

    /// S²/η: the block's part of Ā, if its N_ii were the same in all rows.
    pub fn mobility(&self) -> DMat3 {
        DMat3::from_diagonal(self.scale() * self.scale() / self.mass)
    }

    pub fn impulse(&self, point: &Point) -> DVec3 {
        match self.kind {
            Kind::Fixed { impulse } => DVec3::X * impulse,
            _ => self.scale() * point.x,
        }
    }

    /// An interior point at which every cone has xᵀy = η·`speed`².
    pub fn start(&self, speed: f64) -> Point {
        let push = speed * self.mass;
        let mut point = Point::default();
        match self.kind {
            Kind::Cone { .. } => (point.x.x, point.y.x) = (push, speed),
            Kind::Interval { low, high } => {
                let margin = push.min((high - low) / 2.0);
                point.x.x = (low + margin).max(0.0).min(high - margin);
                for (slot, sign) in self.bounds() {
                    let bound = if sign > 0.0 { low } else { high };
                    point.x[slot] = (sign * (point.x.x - bound)).max(margin);
                    point.y[slot] = speed * push / point.x[slot];
                }
            }
            Kind::Fixed { .. } => {}
        }
        point
    }

    /// The Nesterov-Todd scaling P, for which Px = y. It is not finite once rounding has put the
    /// point on the boundary.
    pub fn scaling(&self, &Point { x, y }: &Point) -> DMat3 {
        if let Kind::Cone { .. } = self.kind {
            let (root_x, root_y) = (determinant(x).sqrt(), determinant(y).sqrt());
            let ratio = root_y / root_x;
            let w = (y + ratio * REFLECTION * x) / (x.dot(y) + root_x * root_y).sqrt();
            return outer(w) - DMat3::from_diagonal(ratio * REFLECTION);
        }
        let stiffness = match self.cones() {
            0 => REGULARISATION / self.mass,
            _ => self.bounds().map(|(slot, _)| y[slot] / x[slot]).sum(),
        };
        DMat3::from_diagonal(DVec3::splat(1.0 / self.mass).with_x(stiffness))
    }

    /// The tangential part of x∘y, which is zero where friction exactly opposes the slip.
    pub fn skew(&self, &Point { x, y }: &Point) -> f64 {
        match self.kind {
            Kind::Cone { .. } => (x.x * y.yz() + y.x * x.yz()).length(),
            _ => 0.0,
        }
    }

    /// αx⁻¹: the velocity that the central path has at this x.
    pub fn target(&self, &Point { x, .. }: &Point, alpha: f64) -> DVec3 {
        match self.kind {
            Kind::Cone { .. } => alpha / determinant(x) * REFLECTION * x,
            _ => self
                .bounds()
                .map(|(slot, sign)| DVec3::X * (sign * alpha / x[slot]))
                .sum(),
        }
    }

    /// Completes the solution `step` of the linear system with Δy = αx⁻¹ − y − PΔx. Taking Δy from
    /// Ā instead would let the error of an inexact solve push y out of its cone.
    pub fn direction(&self, point: &Point, alpha: f64, step: DVec3) -> Point {
        if let Kind::Cone { .. } = self.kind {
            return Point {
                x: step,
                y: self.target(point, alpha) - point.y - self.scaling(point) * step,
            };
        }
        let mut change = Point {
            x: DVec3::X * step.x,
            y: DVec3::ZERO,
        };
        for (slot, sign) in self.bounds() {
            change.x[slot] = sign * step.x;
            change.y[slot] =
                (alpha - point.y[slot] * change.x[slot]) / point.x[slot] - point.y[slot];
        }
        change
    }

    /// One over the longest step along `change` that stays in the cones; not positive if all do.
    pub fn inverse_step_limit(&self, point: &Point, change: &Point) -> f64 {
        let limit = |z: DVec3, d: DVec3| match self.kind {
            Kind::Cone { .. } => {
                let (a, p, det) = (d.dot(REFLECTION * d), z.dot(REFLECTION * d), determinant(z));
                ((p * p - a * det).max(0.0).sqrt() - p) / det
            }
            _ => self
                .bounds()
                .map(|(slot, _)| -d[slot] / z[slot])
                .fold(0.0, f64::max),
        };
        limit(point.x, change.x).max(limit(point.y, change.y))
    }

    /// For each finite bound of a scalar row, its slot in a [`Point`] and the sign with which its
    /// distance follows the impulse.
    fn bounds(&self) -> impl Iterator<Item = (usize, f64)> {
        let finite = match self.kind {
            Kind::Interval { low, high } => [low.is_finite(), high.is_finite()],
            _ => [false; 2],
        };
        [(1, 1.0), (2, -1.0)]
            .into_iter()
            .filter(move |&(slot, _)| finite[slot - 1])
    }
}

/// z_n² − ‖z_t‖², as a product, which keeps its digits near the boundary.
fn determinant(z: DVec3) -> f64 {
    let tangential = z.yz().length();
    (z.x - tangential) * (z.x + tangential)
}
