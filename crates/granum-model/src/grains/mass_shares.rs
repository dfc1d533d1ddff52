//! The masses that a clump's members have in a sweep: see [`Member::mass_share`].
//!
//! [`Member::mass_share`]: crate::Member::mass_share

use glam::{DMat3, DVec3};
use granum_geometry::{Moments, outer, principal_axes};

const BISECTIONS: u32 = 48;

/// The largest shares in proportion to the members' volumes, for a clump of unit mass with these
/// principal `moments` about the origin.
///
/// Let the members have a total mass s, their centre at c, and s J as their inertia about it. The
/// clump's 6 × 6 mass matrix less theirs must be positive. With translation eliminated, that is
/// s < 1 and diag(moments) − s J − s / (1 − s) (c² − c cᵀ) > 0, which only gets harder as s grows.
pub(super) fn largest_shares(
    members: &[(DVec3, f64)],
    moments: DVec3,
) -> impl Iterator<Item = f64> {
    let balls: Vec<_> = members.iter().map(|&(c, r)| Moments::ball(c, r)).collect();
    let all = Moments::sum(&balls);
    let (own, c) = (all.gyration(), all.center);
    let offset = c.length_squared() * DMat3::IDENTITY - outer(c, c);
    let (mut allowed, mut refused) = (0.0f64, 1.0);
    for _ in 0..BISECTIONS {
        let sum = allowed.midpoint(refused);
        let left = DMat3::from_diagonal(moments) - sum * own - sum / (1.0 - sum) * offset;
        if principal_axes(left).0.min_element() > 0.0 {
            allowed = sum;
        } else {
            refused = sum;
        }
    }
    (balls.into_iter()).map(move |ball| allowed * ball.amount / all.amount)
}
