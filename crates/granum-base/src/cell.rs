//! The periodic cell, and the images of points in it.

use std::ops::Mul;

use glam::{BVec3, DVec3};

/// The gradient of a cell's even flow. Times a distance it gives a velocity.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StrainRate {
    /// Along each axis.
    pub stretch: DVec3,
    /// The growth of the velocity along x with z.
    pub shear: f64,
}

impl StrainRate {
    /// No point moves faster than this times its distance.
    pub fn bound(&self) -> f64 {
        self.stretch.length() + self.shear.abs()
    }
}

impl Mul<DVec3> for StrainRate {
    type Output = DVec3;

    #[inline]
    fn mul(self, offset: DVec3) -> DVec3 {
        self.stretch * offset + DVec3::new(self.shear * offset.z, 0.0, 0.0)
    }
}

impl Mul<StrainRate> for f64 {
    type Output = StrainRate;

    #[inline]
    fn mul(self, rate: StrainRate) -> StrainRate {
        StrainRate {
            stretch: self * rate.stretch,
            shear: self * rate.shear,
        }
    }
}

/// The periodic cell. As it grows it carries the grains along, so their velocities in a backend
/// are those relative to that even flow.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cell {
    /// The axes that repeat. On the others the remaining fields are 0.
    pub periodic: BVec3,
    /// The centre, which stays in place as the cell grows.
    pub center: DVec3,
    /// The lengths at time 0.
    pub size: DVec3,
    /// The rate at which `size` changes.
    pub growth: DVec3,
    /// How far the next image along z has slid along x at time 0, as in Lees and Edwards's boundaries.
    pub slide: f64,
    /// The rate at which `slide` changes.
    pub slide_speed: f64,
}

impl Cell {
    /// The same cell after `time`.
    #[inline]
    pub fn after(&self, time: f64) -> Self {
        Self {
            size: self.size + time * self.growth,
            slide: self.slide + time * self.slide_speed,
            ..*self
        }
    }

    /// Whether it grows or shears.
    #[inline]
    pub fn strains(&self) -> bool {
        self.growth != DVec3::ZERO || self.slide_speed != 0.0
    }

    /// The gradient of the even flow.
    #[inline]
    pub fn strain_rate(&self) -> StrainRate {
        let stretch = DVec3::select(self.periodic, self.growth / self.size, DVec3::ZERO);
        let shear = match self.periodic.z {
            true => (self.slide_speed - stretch.x * self.slide) / self.size.z,
            false => 0.0,
        };
        StrainRate { stretch, shear }
    }

    /// The shift along x that goes with a shift of `periods` along z, for the image of a point at `x`
    /// that is nearest to `near`.
    #[inline]
    pub fn slide_near(&self, periods: f64, x: f64, near: f64) -> f64 {
        match periods * self.slide {
            0.0 => 0.0,
            slide => slide - ((x + slide - near) / self.size.x).round() * self.size.x,
        }
    }

    /// The shortest of the images of `offset`.
    #[inline]
    pub fn shortest(&self, mut offset: DVec3) -> DVec3 {
        if !self.periodic.any() {
            return offset;
        }
        if self.slide != 0.0 {
            offset.x -= (offset.z / self.size.z).round() * self.slide;
        }
        DVec3::select(
            self.periodic,
            offset - (offset / self.size).round() * self.size,
            offset,
        )
    }

    /// The image of `point` in the cell.
    #[inline]
    pub fn wrap(&self, point: DVec3) -> DVec3 {
        if !self.periodic.any() {
            return point;
        }
        let offset = point - self.center;
        point + (self.shortest(offset) - offset)
    }

    /// `point`, and those of its images one period away that lie between two corners.
    pub fn images(&self, point: DVec3, low: DVec3, high: DVec3) -> impl Iterator<Item = DVec3> {
        let cell = *self;
        let periods = move |axis: usize, at: f64| {
            let (repeats, size) = (cell.periodic.test(axis), cell.size[axis]);
            -i8::from(repeats && at - size >= low[axis])
                ..=i8::from(repeats && at + size <= high[axis])
        };
        periods(2, point.z).flat_map(move |z| {
            let slide = cell.slide_near(z.into(), point.x, low.x.midpoint(high.x));
            let slid = point.with_x(point.x + slide);
            let image =
                move |x: i8, y: i8| slid + DVec3::from([x, y, z].map(f64::from)) * cell.size;
            periods(1, slid.y).flat_map(move |y| periods(0, slid.x).map(move |x| image(x, y)))
        })
    }
}

// This is part of the checkpoint format.
crate::stored! { Cell { periodic, center, size, growth, slide, slide_speed } }
