//! Parts of space, as a scene describes them.

use glam::DVec3;
use granum_base::checks::{require_box, require_cylinder, require_plane, require_sphere};
use granum_base::{Error, Result, Units, clamp_to_range, is_in_range, plane_foot};
use granum_geometry::{BoundedRegion, Cylinder, Zone};

/// A part of space, in metres.
#[derive(Clone, Debug, PartialEq)]
pub struct Region(RegionKind);

#[derive(Clone, Debug, PartialEq)]
enum RegionKind {
    Bounded(BoundedRegion),
    HalfSpace { point: DVec3, normal: DVec3 },
}

impl Region {
    /// A box along the axes, from its lowest and highest corners.
    pub fn cuboid(min: impl Into<DVec3>, max: impl Into<DVec3>) -> Self {
        Self(RegionKind::Bounded(BoundedRegion::Cuboid {
            min: min.into(),
            max: max.into(),
        }))
    }

    /// A cylinder with flat ends, half its `length` to each side of `center`.
    pub fn cylinder(
        center: impl Into<DVec3>,
        axis: impl Into<DVec3>,
        radius: f64,
        length: f64,
    ) -> Self {
        let (center, axis) = (center.into(), axis.into());
        let axis = axis.normalize_or(axis);
        Self(RegionKind::Bounded(BoundedRegion::Cylinder(Cylinder {
            center,
            axis,
            radius,
            length,
        })))
    }

    /// A ball.
    pub fn sphere(center: impl Into<DVec3>, radius: f64) -> Self {
        Self(RegionKind::Bounded(BoundedRegion::Sphere {
            center: center.into(),
            radius,
        }))
    }

    /// All that lies beyond the plane through `point`, on the side to which `normal` points.
    /// Only a sink can have such a region.
    pub fn half_space(point: impl Into<DVec3>, normal: impl Into<DVec3>) -> Self {
        Self(RegionKind::HalfSpace {
            point: point.into(),
            normal: normal.into(),
        })
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let region = match self.0 {
            RegionKind::Bounded(region) => region,
            RegionKind::HalfSpace { point, normal } => return require_plane(point, normal),
        };
        match region {
            BoundedRegion::Cuboid { min, max } => require_box(min, max),
            BoundedRegion::Cylinder(cylinder @ Cylinder { center, axis, .. }) => {
                require_cylinder(center, axis, cylinder.radius, cylinder.length)
            }
            BoundedRegion::Sphere { center, radius } => require_sphere(center, radius),
        }
    }

    /// Checks the region, which must have a volume.
    pub(crate) fn bounded(&self) -> Result<BoundedRegion> {
        self.validate()?;
        match self.0 {
            RegionKind::Bounded(region) => Ok(region),
            RegionKind::HalfSpace { .. } => Err(Error::input(
                "the region is a half-space, which only a sink can have",
                "give a box, a cylinder or a sphere",
            )
            .for_key("region")),
        }
    }

    /// The corners of the box around it; for a half-space, its point.
    #[doc(hidden)]
    pub fn bounds(&self) -> [DVec3; 2] {
        match self.0 {
            RegionKind::Bounded(region) => region.bounds(),
            RegionKind::HalfSpace { point, .. } => [point; 2],
        }
    }

    /// The region in internal units, unless its numbers are too large for a backend.
    #[doc(hidden)]
    pub fn zone(&self, units: &Units) -> Option<Zone> {
        let region = match self.0 {
            RegionKind::Bounded(region) => region.in_units(units),
            RegionKind::HalfSpace { point, normal } => {
                let normal = normal.normalize();
                let foot = plane_foot(units.point(point), normal);
                return Some(Zone::HalfSpace(foot, normal));
            }
        };
        let zone = match region {
            BoundedRegion::Cuboid { min, max } => {
                return Some(Zone::Cuboid(clamp_to_range(min), clamp_to_range(max)));
            }
            BoundedRegion::Cylinder(cylinder @ Cylinder { center, .. }) => {
                let half = cylinder.axis * cylinder.length / 2.0;
                Zone::Cylinder(center - half, center + half, cylinder.radius)
            }
            BoundedRegion::Sphere { center, radius } => Zone::Sphere(center, radius),
        };
        region.bounds().into_iter().all(is_in_range).then_some(zone)
    }
}
