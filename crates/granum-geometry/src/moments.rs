//! The volume of a shape and its moments, from which a body's mass properties follow.

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec3};

use crate::mesh::solid;
use crate::{Pose, Shape, bounds};

/// A closed mesh that fills less of its extent's cube is a sheet folded on itself.
const FLAT: f64 = 1e-12;
/// Jacobi's method converges quadratically: 5 rounds reach the last bit.
const JACOBI_ROUNDS: usize = 8;

/// An amount of volume or mass, and how it is spread.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    /// The volume or the mass.
    pub amount: f64,
    /// Its centroid.
    pub center: DVec3,
    /// The mean of x xᵀ, with x from `center`.
    pub spread: DMat3,
}

impl Moments {
    /// The volume of a solid; none for a sheet, an open mesh, or no geometry.
    pub fn of(shape: &Shape) -> Option<Self> {
        match *shape {
            Shape::Sphere { center, radius } => Some(Self::ball(center, radius)),
            Shape::Cuboid { min, max } => Some(Self {
                amount: (max - min).element_product(),
                center: min.midpoint(max),
                spread: DMat3::from_diagonal((max - min) * (max - min) / 12.0),
            }),
            Shape::Cylinder {
                center,
                axis,
                radius,
                length,
            } => Some(Self::cylinder(center, axis.normalize(), radius, length)),
            Shape::Capsule {
                center,
                axis,
                radius,
                length,
            } => {
                let axis = axis.normalize();
                // The halves of the ball lie half the length farther out, centroids 3r/8 beyond that.
                let mut ends = Self::ball(center, radius);
                ends.spread += square(axis) * (length * length / 4.0 + 3.0 / 8.0 * length * radius);
                let middle = Self::cylinder(center, axis, radius, length);
                Some(Self::sum(&[middle, ends]))
            }
            Shape::Hull { ref mesh } => Self::enclosed(mesh.triangles()),
            Shape::Mesh { ref mesh } => Self::enclosed(&solid::boundary(mesh)?),
            _ => None,
        }
    }

    /// The moments of a sphere's volume.
    pub fn ball(center: DVec3, radius: f64) -> Self {
        Self {
            amount: sphere_volume(radius),
            center,
            spread: DMat3::IDENTITY * (radius * radius / 5.0),
        }
    }

    fn cylinder(center: DVec3, axis: DVec3, radius: f64, length: f64) -> Self {
        let (across, along) = (radius * radius / 4.0, length * length / 12.0);
        Self {
            amount: PI * radius * radius * length,
            center,
            spread: DMat3::IDENTITY * across + square(axis) * (along - across),
        }
    }

    /// Sums the signed tetrahedra between each triangle and the mesh's middle.
    fn enclosed(triangles: &[[DVec3; 3]]) -> Option<Self> {
        let [low, high] = bounds(triangles.iter().flatten().copied());
        let middle = low.midpoint(high);
        let (mut volume, mut first, mut second) = (0.0, DVec3::ZERO, DMat3::ZERO);
        for corners in triangles {
            let [a, b, c] = corners.map(|corner| corner - middle);
            let signed = a.dot(b.cross(c)) / 6.0;
            volume += signed;
            first += signed / 4.0 * (a + b + c);
            second += (square(a) + square(b) + square(c) + square(a + b + c)) * (signed / 20.0);
        }
        // The ratios hold also for a mesh wound inside out.
        (volume.abs() > FLAT * (high - low).max_element().powi(3)).then(|| Self {
            amount: volume.abs(),
            center: middle + first / volume,
            spread: second / volume - square(first / volume),
        })
    }

    /// The same, filled to `density` and moved by `pose`.
    pub fn placed(self, density: f64, pose: Pose) -> Self {
        let turn = DMat3::from_quat(pose.rotation);
        Self {
            amount: density * self.amount,
            center: pose.transform_point(self.center),
            spread: turn * self.spread * turn.transpose(),
        }
    }

    /// The moments of all `parts` together.
    pub fn sum(parts: &[Self]) -> Self {
        let amount: f64 = parts.iter().map(|part| part.amount).sum();
        let center: DVec3 = parts.iter().map(|p| p.amount / amount * p.center).sum();
        let spread = |p: &Self| (p.spread + square(p.center - center)) * (p.amount / amount);
        Self {
            amount,
            center,
            spread: parts.iter().map(spread).sum(),
        }
    }

    /// The inertia tensor about the centre for a unit of mass.
    pub fn gyration(&self) -> DMat3 {
        let trace = self.spread.diagonal().element_sum();
        DMat3::IDENTITY * trace - self.spread
    }
}

/// The outer product a bᵀ.
#[inline]
pub fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

fn square(v: DVec3) -> DMat3 {
    outer(v, v)
}

/// The volume of a sphere.
#[inline]
pub fn sphere_volume(radius: f64) -> f64 {
    4.0 / 3.0 * PI * radius.powi(3)
}

/// The principal moments of a symmetric tensor, and the rotation from their axes to the tensor's.
/// A diagonal tensor keeps its axes.
pub fn principal_axes(tensor: DMat3) -> (DVec3, DQuat) {
    let turned = |rotation: DQuat| {
        let axes = DMat3::from_quat(rotation);
        axes.transpose() * tensor * axes
    };
    let mut rotation = DQuat::IDENTITY;
    for axis in (0..3).cycle().take(3 * JACOBI_ROUNDS) {
        let (entries, p, q) = (turned(rotation), (axis + 1) % 3, (axis + 2) % 3);
        let (first, second, product) = (entries.col(p)[p], entries.col(q)[q], entries.col(p)[q]);
        if product.abs() > f64::EPSILON * (first.abs() + second.abs()) {
            let angle = (2.0 * product / (first - second)).atan() / 2.0;
            rotation = (rotation * DQuat::from_axis_angle(DVec3::AXES[axis], angle)).normalize();
        }
    }
    (turned(rotation).diagonal(), rotation)
}
