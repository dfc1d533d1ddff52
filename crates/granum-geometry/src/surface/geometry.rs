//! A wall's surface, and its nearest point to a query point.

use std::sync::Arc;

use glam::{DVec2, DVec3};

use super::bin::Bin;
use super::contacts::Shields;
use super::lattice::Lattice;
use super::tree::Tree;

/// A wall's surface. All but the plane have two sides and no thickness.
#[derive(Clone, Debug, PartialEq)]
pub enum Geometry {
    /// Nothing.
    Empty,
    /// The half-space below z = 0.
    Plane,
    /// A line turned about the z axis.
    Revolved {
        /// Its corners, as distance from the axis and height. There are at least two.
        profile: Vec<DVec2>,
        /// The surface lies this far out from the line: a sphere's or capsule's radius.
        rounding: f64,
    },
    /// Triangles.
    Mesh(Tree),
    /// One of the two before, with its images in a periodic cell as they stand in one step.
    Repeated(Arc<Self>, Lattice),
}

/// A point of a geometry, seen from a query point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Nearest {
    /// A unit vector towards the query point.
    pub normal: DVec3,
    /// Negative behind a plane, or inside a rounding.
    pub distance: f64,
    /// The number of the triangle.
    pub triangle: u32,
}

impl Geometry {
    /// The nearest point of the surface, if it is closer than `within`.
    pub fn nearest(&self, point: DVec3, within: f64) -> Option<Nearest> {
        let rounding = self.rounding();
        let nearest = self.nearest_exposed(point, within + rounding, &Shields::none())?;
        Some(Nearest {
            distance: nearest.distance - rounding,
            ..nearest
        })
    }

    /// False only if the surface is not within this distance. It is quicker than `nearest`.
    pub fn may_reach(&self, point: DVec3, within: f64) -> bool {
        match self {
            _ if self.bin().is_some_and(|bin| bin.is_clear(point, within)) => false,
            Self::Mesh(tree) => tree.may_reach(point, within),
            Self::Repeated(one, lattice) => {
                (lattice.images(point, within)).any(|image| one.may_reach(image, within))
            }
            _ => self.nearest(point, within).is_some(),
        }
    }

    /// For the triangles of a bin, its closed form.
    pub fn bin(&self) -> Option<&Bin> {
        match self {
            Self::Mesh(tree) => tree.bin(),
            _ => None,
        }
    }

    /// How far the surface lies out from the points that `nearest_exposed` finds.
    pub fn rounding(&self) -> f64 {
        match *self.single() {
            Self::Revolved { rounding, .. } => rounding,
            _ => 0.0,
        }
    }

    /// Without its images.
    pub(super) fn single(&self) -> &Self {
        match self {
            Self::Repeated(one, _) => one,
            _ => self,
        }
    }

    pub(super) fn nearest_exposed(
        &self,
        point: DVec3,
        within: f64,
        shields: &Shields<'_>,
    ) -> Option<Nearest> {
        match self {
            Self::Empty => None,
            Self::Plane => {
                let nearest = Nearest {
                    normal: DVec3::Z,
                    distance: point.z,
                    triangle: 0,
                };
                (point.z < within && !shields.hide(&nearest)).then_some(nearest)
            }
            Self::Revolved { profile, .. } => nearest_revolved(profile, point, within, shields),
            Self::Mesh(tree) => tree.nearest_exposed(point, within, shields),
            Self::Repeated(one, lattice) => lattice.nearest_exposed(one, point, within, shields),
        }
    }
}

/// A sphere near the axis can touch a whole ring, for which four meridians stand in.
fn nearest_revolved(
    profile: &[DVec2],
    point: DVec3,
    mut within: f64,
    shields: &Shields<'_>,
) -> Option<Nearest> {
    let own = point.truncate().normalize_or(DVec2::X);
    let meridians = [own, -own, own.perp(), -own.perp()];
    let mut best = None;
    // The other three are no nearer than the axis.
    let is_alone = shields.is_empty() || point.truncate().dot(own) >= within;
    for outward in &meridians[..if is_alone { 1 } else { 4 }] {
        let seen = DVec2::new(point.truncate().dot(*outward), point.z);
        let aside = point.truncate().dot(outward.perp());
        for ends in profile.windows(2) {
            let away = from_segment(seen, ends[0], ends[1]);
            let away = (away.x * outward + aside * outward.perp()).extend(away.y);
            if away.length_squared() < within * within {
                let distance = away.length();
                let nearest = Nearest {
                    normal: if distance > 0.0 {
                        away * distance.recip()
                    } else {
                        DVec3::Z
                    },
                    distance,
                    triangle: 0,
                };
                if !shields.hide(&nearest) {
                    (best, within) = (Some(nearest), nearest.distance);
                }
            }
        }
    }
    best
}

/// From the nearest point of a segment to `point`.
pub(super) fn from_segment(point: DVec2, from: DVec2, to: DVec2) -> DVec2 {
    let (along, offset) = (to - from, point - from);
    let share = offset.dot(along) / along.length_squared().max(f64::MIN_POSITIVE);
    offset - share.clamp(0.0, 1.0) * along
}
