//! Internal units, which are powers of two of the scene's own scales.
//!
//! Scaling by them is exact, so that powder in metres meets the same rounding as gravel.

use glam::DVec3;

/// No coordinate of a grain exceeds this, so that differences of whole parts fit 32 bits.
pub const POSITION_RANGE: f64 = (1u32 << 28) as f64;
/// Stands for no limit on a force, since fast math cannot be trusted with infinity.
pub const UNLIMITED: f64 = (1u128 << 100) as f64;

/// The size of each internal unit in SI.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Units {
    /// The place of the internal origin, amid the grains, in m.
    pub origin: DVec3,
    /// In m. The mean radius is 8 to 16 of these, so whole numbers can size a grid's cells.
    pub length: f64,
    /// In s, near the longest step.
    pub time: f64,
    /// In kg, near the mean mass.
    pub mass: f64,
}

impl Units {
    /// SI itself, for work that is done before a scene's scales are known.
    pub const SI: Self = Self {
        origin: DVec3::ZERO,
        length: 1.0,
        time: 1.0,
        mass: 1.0,
    };

    /// The units for grains around `center` of this mean `radius` and `mass`, and a longest `step`.
    pub fn new(center: DVec3, radius: f64, step: f64, mass: f64) -> Self {
        let length = power_of_two_below(radius) / 8.0;
        Self {
            origin: (center / length).round() * length,
            length,
            time: power_of_two_below(step),
            mass: power_of_two_below(mass),
        }
    }

    /// The unit of speed, in m/s.
    #[inline]
    pub fn speed(&self) -> f64 {
        self.length / self.time
    }

    /// The unit of impulse, in N s.
    #[inline]
    pub fn impulse(&self) -> f64 {
        self.mass * self.speed()
    }

    /// The unit of energy or torque, in J or N m.
    #[inline]
    pub fn energy(&self) -> f64 {
        self.impulse() * self.speed()
    }

    /// A point given in metres, in internal coordinates.
    #[inline]
    pub fn point(&self, metres: DVec3) -> DVec3 {
        (metres - self.origin) / self.length
    }

    /// A point given in internal coordinates, in metres.
    #[inline]
    pub fn metres(&self, point: DVec3) -> DVec3 {
        self.origin + point * self.length
    }
}

fn power_of_two_below(value: f64) -> f64 {
    const MANTISSA: u64 = (1 << 52) - 1;
    f64::from_bits(value.to_bits() & !MANTISSA)
}

/// A distance in internal units that no grain reaches. Anything farther can be cut off there.
pub const FAR: f64 = 2.0 * POSITION_RANGE;

/// Moves a point in internal units to within [`FAR`] on each axis.
pub fn clamp_to_range(point: DVec3) -> DVec3 {
    point.clamp(DVec3::splat(-FAR), DVec3::splat(FAR))
}

/// Whether a point in internal units is within [`FAR`] on each axis.
pub fn is_in_range(point: DVec3) -> bool {
    point.abs().cmple(DVec3::splat(FAR)).all()
}

/// The point of a plane that is nearest to the internal origin, which gives the best f32 gaps.
pub fn plane_foot(point: DVec3, normal: DVec3) -> DVec3 {
    point.dot(normal).clamp(-FAR, FAR) * normal
}

// This is part of the checkpoint format.
crate::stored! { Units { origin, length, time, mass } }
