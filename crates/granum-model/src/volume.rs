//! The volume of a shape and its moments, from which a body's mass properties follow.

use std::f64::consts::PI;

use glam::{DMat3, DVec3};

use crate::mesh::bounds;
use crate::{Pose, Shape, solid};

/// A closed mesh that fills less of its extent's cube is a sheet folded on itself.
const FLAT: f64 = 1e-12;

/// An amount of volume or mass, and how it is spread.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments {
    pub amount: f64,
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
                ends.spread += outer(axis) * (length * length / 4.0 + 3.0 / 8.0 * length * radius);
                Some(Self::sum(&[
                    Self::cylinder(center, axis, radius, length),
                    ends,
                ]))
            }
            Shape::Hull { ref mesh } => Self::enclosed(mesh.triangles()),
            Shape::Mesh { ref mesh } => Self::enclosed(&solid::boundary(mesh)?),
            _ => None,
        }
    }

    pub fn ball(center: DVec3, radius: f64) -> Self {
        Self {
            amount: 4.0 / 3.0 * PI * radius.powi(3),
            center,
            spread: DMat3::IDENTITY * (radius * radius / 5.0),
        }
    }

    fn cylinder(center: DVec3, axis: DVec3, radius: f64, length: f64) -> Self {
        let (across, along) = (radius * radius / 4.0, length * length / 12.0);
        Self {
            amount: PI * radius * radius * length,
            center,
            spread: DMat3::IDENTITY * across + outer(axis) * (along - across),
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
            second += (outer(a) + outer(b) + outer(c) + outer(a + b + c)) * (signed / 20.0);
        }
        // The ratios hold also for a mesh wound inside out.
        (volume.abs() > FLAT * (high - low).max_element().powi(3)).then(|| Self {
            amount: volume.abs(),
            center: middle + first / volume,
            spread: second / volume - outer(first / volume),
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

    /// Of all `parts` together.
    pub fn sum(parts: &[Self]) -> Self {
        let amount: f64 = parts.iter().map(|part| part.amount).sum();
        let center: DVec3 = parts.iter().map(|p| p.amount / amount * p.center).sum();
        let spread = |p: &Self| (p.spread + outer(p.center - center)) * (p.amount / amount);
        Self {
            amount,
            center,
            spread: parts.iter().map(spread).sum(),
        }
    }

    /// The inertia tensor about the centre for a unit of mass.
    pub fn gyration(&self) -> DMat3 {
        let trace = self.spread.x_axis.x + self.spread.y_axis.y + self.spread.z_axis.z;
        DMat3::IDENTITY * trace - self.spread
    }
}

fn outer(v: DVec3) -> DMat3 {
    DMat3::from_cols(v * v.x, v * v.y, v * v.z)
}
