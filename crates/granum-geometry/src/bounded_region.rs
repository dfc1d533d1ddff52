//! The geometry of a region that has a volume: where a sphere fits in it, and how much of one
//! lies in it. Any unit of length serves.

use std::f64::consts::{PI, TAU};

use glam::{BVec3, DVec2, DVec3};
use granum_base::{Cell, Units};

use crate::sphere_volume;

/// A region this close to a period long spans the period.
const WHOLE: f64 = 1.0 - 1e-9;
/// The discs into which a sphere is cut to find its share in a cylinder.
const SLICES: u32 = 16;

/// A box, cylinder or sphere.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "`Region`'s constructors describe them")]
pub enum BoundedRegion {
    Cuboid { min: DVec3, max: DVec3 },
    Cylinder(Cylinder),
    Sphere { center: DVec3, radius: f64 },
}

/// A cylinder with flat ends, half its `length` to each side of `center`. `axis` is a unit vector.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the type's comment describes the fields")]
pub struct Cylinder {
    pub center: DVec3,
    pub axis: DVec3,
    pub radius: f64,
    pub length: f64,
}

impl Cylinder {
    /// The height of `point` over the centre, and its offset from the axis.
    fn locate(&self, point: DVec3) -> (f64, DVec3) {
        let height = (point - self.center).dot(self.axis);
        (height, point - self.center - height * self.axis)
    }
}

impl BoundedRegion {
    /// A region given in metres, in internal coordinates.
    pub fn in_units(self, units: &Units) -> Self {
        match self {
            Self::Cuboid { min, max } => Self::Cuboid {
                min: units.point(min),
                max: units.point(max),
            },
            Self::Cylinder(cylinder) => Self::Cylinder(Cylinder {
                center: units.point(cylinder.center),
                axis: cylinder.axis,
                radius: cylinder.radius / units.length,
                length: cylinder.length / units.length,
            }),
            Self::Sphere { center, radius } => Self::Sphere {
                center: units.point(center),
                radius: radius / units.length,
            },
        }
    }

    /// Cuts the region to the cell where it spans a period, and says on which axes that is.
    /// There it has no ends: a grain may lie across the cell's faces.
    pub fn within(self, cell: &Cell) -> (Self, BVec3) {
        let spans = |size: DVec3| cell.periodic & size.cmpge(WHOLE * cell.size);
        match self {
            Self::Cuboid { min, max } => {
                let endless = spans(max - min);
                let min = DVec3::select(endless, cell.center - cell.size / 2.0, min);
                let max = DVec3::select(endless, cell.center + cell.size / 2.0, max);
                (Self::Cuboid { min, max }, endless)
            }
            Self::Cylinder(mut cylinder) => {
                let along = cylinder.axis.abs();
                let endless =
                    spans(DVec3::splat(cylinder.length)) & along.cmpge(DVec3::splat(WHOLE));
                cylinder.center = DVec3::select(endless, cell.center, cylinder.center);
                if endless.any() {
                    cylinder.length = cell.size.dot(along);
                }
                (Self::Cylinder(cylinder), endless)
            }
            Self::Sphere { .. } => (self, BVec3::FALSE),
        }
    }

    /// Its middle.
    pub fn center(&self) -> DVec3 {
        match *self {
            Self::Cuboid { min, max } => min.midpoint(max),
            Self::Cylinder(Cylinder { center, .. }) | Self::Sphere { center, .. } => center,
        }
    }

    /// Its volume.
    pub fn volume(&self) -> f64 {
        match *self {
            Self::Cuboid { min, max } => (max - min).element_product(),
            Self::Cylinder(Cylinder { radius, length, .. }) => PI * radius * radius * length,
            Self::Sphere { radius, .. } => sphere_volume(radius),
        }
    }

    /// The diameter of the largest sphere that fits.
    pub fn width(&self) -> f64 {
        match *self {
            Self::Cuboid { min, max } => (max - min).min_element(),
            Self::Cylinder(Cylinder { radius, length, .. }) => length.min(2.0 * radius),
            Self::Sphere { radius, .. } => 2.0 * radius,
        }
    }

    /// The length of the line through its centre along a unit vector.
    pub fn depth(&self, along: DVec3) -> f64 {
        match *self {
            Self::Cuboid { min, max } => ((max - min) / along.abs()).min_element(),
            Self::Cylinder(cylinder) => {
                let to_ends = cylinder.length / along.dot(cylinder.axis).abs();
                to_ends.min(2.0 * cylinder.radius / along.cross(cylinder.axis).length())
            }
            Self::Sphere { radius, .. } => 2.0 * radius,
        }
    }

    /// The lowest and highest corner of the box around it.
    pub fn bounds(&self) -> [DVec3; 2] {
        let half = match *self {
            Self::Cuboid { min, max } => return [min, max],
            Self::Cylinder(cylinder @ Cylinder { axis, .. }) => {
                let across = (1.0 - axis * axis).max(DVec3::ZERO).map(f64::sqrt);
                axis.abs() * cylinder.length / 2.0 + across * cylinder.radius
            }
            Self::Sphere { radius, .. } => DVec3::splat(radius),
        };
        [self.center() - half, self.center() + half]
    }

    /// The region in which the centre of a sphere of radius `by` keeps the sphere wholly inside,
    /// apart from `endless` axes. A sphere that is too wide gets the middle.
    pub fn inset(&self, by: f64, endless: BVec3) -> Self {
        match *self {
            Self::Cuboid { min, max } => {
                let by = DVec3::splat(by).min((max - min) / 2.0);
                let by = DVec3::select(endless, DVec3::ZERO, by);
                Self::Cuboid {
                    min: min + by,
                    max: max - by,
                }
            }
            Self::Cylinder(mut cylinder) => {
                cylinder.radius = (cylinder.radius - by).max(0.0);
                if !endless.any() {
                    cylinder.length = (cylinder.length - 2.0 * by).max(0.0);
                }
                Self::Cylinder(cylinder)
            }
            Self::Sphere { center, radius } => Self::Sphere {
                center,
                radius: (radius - by).max(0.0),
            },
        }
    }

    /// Maps the unit cube evenly onto the region.
    pub fn point(&self, shares: DVec3) -> DVec3 {
        let around = || DVec2::from_angle(TAU * shares.y);
        match *self {
            Self::Cuboid { min, max } => min + (max - min) * shares,
            Self::Cylinder(cylinder) => {
                let (u, v) = cylinder.axis.any_orthonormal_pair();
                let across = cylinder.radius * shares.x.sqrt() * around();
                let height = (shares.z - 0.5) * cylinder.length;
                cylinder.center + across.x * u + across.y * v + height * cylinder.axis
            }
            Self::Sphere { center, radius } => {
                let height = 2.0 * shares.z - 1.0;
                let direction = ((1.0 - height * height).sqrt() * around()).extend(height);
                center + radius * shares.x.cbrt() * direction
            }
        }
    }

    /// The region's nearest point, but for the `endless` axes, on which `point` stays as it is.
    pub fn confine(&self, point: DVec3, endless: BVec3) -> DVec3 {
        let confined = match *self {
            Self::Cuboid { min, max } => point.max(min).min(max),
            Self::Cylinder(cylinder @ Cylinder { length, .. }) => {
                let (height, across) = cylinder.locate(point);
                let height = height.max(-length / 2.0).min(length / 2.0);
                cylinder.center + across.clamp_length_max(cylinder.radius) + height * cylinder.axis
            }
            Self::Sphere { center, radius } => center + (point - center).clamp_length_max(radius),
        };
        DVec3::select(endless, point, confined)
    }

    /// The share of a sphere's volume that lies inside. At an edge it is the product of the
    /// shares inside each face, so regions that tile space share every sphere out whole.
    pub fn share(&self, at: DVec3, size: f64) -> f64 {
        let below = |height: f64| {
            let h = (height / size).clamp(-1.0, 1.0);
            0.5 + 0.25 * h * (3.0 - h * h)
        };
        match *self {
            Self::Cuboid { min, max } => {
                ((max - at).map(below) - (min - at).map(below)).element_product()
            }
            Self::Cylinder(cylinder @ Cylinder { radius, length, .. }) => {
                let (height, across) = cylinder.locate(at);
                (below(length / 2.0 - height) - below(-length / 2.0 - height))
                    * share_in_tube(across.length() / size, radius / size)
            }
            Self::Sphere { center, radius } => {
                share_in_ball(at.distance(center) / size, radius / size)
            }
        }
    }
}

/// The share of a unit sphere that lies in a ball of radius `r`, whose centre is `d` away.
fn share_in_ball(d: f64, r: f64) -> f64 {
    if d >= r + 1.0 {
        return 0.0;
    }
    if d <= (r - 1.0).abs() {
        return r.min(1.0).powi(3);
    }
    (r + 1.0 - d).powi(2) * (d * d + 2.0 * d * (r + 1.0) - 3.0 * (r - 1.0).powi(2)) / (16.0 * d)
}

/// The share of a unit sphere that lies in an endless cylinder of radius `r`, whose axis is `d`
/// away.
fn share_in_tube(d: f64, r: f64) -> f64 {
    if (d - r).abs() >= 1.0 {
        return f64::from(d < r);
    }
    let (mut inside, mut whole) = (0.0, 0.0);
    for slice in 0..SLICES {
        let height = (f64::from(slice) + 0.5) / f64::from(SLICES);
        let disc = (1.0 - height * height).sqrt();
        inside += common_area(d, r, disc);
        whole += PI * disc * disc;
    }
    inside / whole
}

/// The area that two discs of radii `a` and `b` have in common, if their centres are `d` apart.
fn common_area(d: f64, a: f64, b: f64) -> f64 {
    if d <= (a - b).abs() {
        return PI * a.min(b).powi(2);
    }
    let segment = |own: f64, other: f64| {
        let cosine = (d * d + own * own - other * other) / (2.0 * d * own);
        let angle = 2.0 * cosine.clamp(-1.0, 1.0).acos();
        own * own * (angle - angle.sin()) / 2.0
    };
    segment(a, b) + segment(b, a)
}
