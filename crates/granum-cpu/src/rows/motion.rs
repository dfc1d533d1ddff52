//! A grain as the solve sees it.

use fearless_simd::prelude::*;
use glam::{DQuat, DVec3};
use granum_engine::Sphere;

use crate::rigid::Mobility;
use granum_base::lanes::{Lanes, Real, Wide, Wide3, load, splat};

/// A solid sphere's moment of inertia is m r² over this.
pub const SPIN_RATIO: f64 = 2.5;

/// A grain in the solve, as one SIMD register: velocity, inverse mass, spin, and the change of spin
/// for a unit of tangential impulse.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub struct GrainMotion<T>(pub Lanes<T>);

impl<T: Real> GrainMotion<T> {
    /// The motion of one of `copies` equal parts of a grain.
    #[inline(always)]
    pub fn new(velocity: DVec3, spin: DVec3, sphere: &Sphere, copies: f64) -> Self {
        let mobility = sphere.inverse_mass * copies;
        let spin_mobility = if sphere.turns {
            SPIN_RATIO * mobility
        } else {
            0.0
        };
        let (v, s) = (velocity, spin);
        Self([v.x, v.y, v.z, mobility, s.x, s.y, s.z, spin_mobility].map(T::from_f64))
    }

    /// The same for a grain that turns this many times as easily as a solid sphere.
    #[inline(always)]
    #[must_use]
    pub fn with_spin_factor(mut self, factor: f64) -> Self {
        self.0[7] *= T::from_f64(factor);
        self
    }

    #[inline(always)]
    pub fn velocity(&self) -> DVec3 {
        DVec3::new(self.0[0].into(), self.0[1].into(), self.0[2].into())
    }

    pub fn inverse_mass(&self) -> f64 {
        self.0[3].into()
    }

    #[inline(always)]
    pub fn spin(&self) -> DVec3 {
        DVec3::new(self.0[4].into(), self.0[5].into(), self.0[6].into())
    }
}

/// Applies an impulse and its moment over the radius to the lanes of a [`GrainMotion`]. They lie in
/// the lanes of the velocity and of the spin.
#[inline(always)]
pub fn push<S: Simd, T: Real>(simd: S, change: Wide<S, T>, motion: &mut Lanes<T>) {
    let row = load(simd, motion);
    *motion = change.mul_add(T::last_of_each_half(row), row).to_array();
}

/// The velocity and spin of one [`GrainMotion`], with the inverse masses of one of so many `copies` of
/// a `whole` one.
#[inline(always)]
pub fn with_mass_split<S: Simd, T: Real>(
    simd: S,
    motion: Wide<S, T>,
    whole: Wide<S, T>,
    copies: T,
) -> Wide<S, T> {
    let masses = load(simd, &[0u8, 0, 0, 1, 0, 0, 0, 1].map(T::from)).simd_gt(T::default());
    masses.select(whole * copies, motion)
}

/// A sphere's change of spin for a unit of tangential impulse.
pub fn spin_mobility(sphere: &Sphere) -> f64 {
    f64::from(sphere.turns) * SPIN_RATIO * sphere.inverse_mass
}

/// The mobility that a sphere has as a rigid body with this `inverse_mass`.
pub fn sphere_mobility(sphere: &Sphere, inverse_mass: f64) -> Mobility {
    let inverse_moment = f64::from(sphere.turns) * SPIN_RATIO / sphere.radius.powi(2);
    let inverse_moments = DVec3::splat(inverse_moment * inverse_mass);
    Mobility::new(inverse_mass, inverse_moments, DQuat::IDENTITY)
}

/// The motion of the owners of eight contacts against their other grains.
#[derive(Clone, Copy)]
pub struct RelativeMotion<S: Simd, T: Real> {
    /// The velocity of the owner's centre, less the other's.
    pub velocity: Wide3<S, T>,
    /// The sum over both grains, as are the next two.
    pub spin: Wide3<S, T>,
    pub inverse_mass: Wide<S, T>,
    pub spin_mobility: Wide<S, T>,
}

impl<S: Simd, T: Real> RelativeMotion<S, T> {
    /// That of unused rows.
    #[inline(always)]
    pub fn none(simd: S) -> Self {
        let (still, zero) = (Wide3::splat(simd, DVec3::ZERO), splat::<S, T>(simd, 0.0));
        Self {
            velocity: still,
            spin: still,
            inverse_mass: zero,
            spin_mobility: zero,
        }
    }

    /// The velocity of the owner's surface against the other's.
    #[inline(always)]
    pub fn at_contact(&self, normal: Wide3<S, T>) -> Wide3<S, T> {
        let (velocity, spin) = (self.velocity, self.spin);
        Wide3::new(
            spin.z
                .mul_add(normal.y, (-spin.y).mul_add(normal.z, velocity.x)),
            spin.x
                .mul_add(normal.z, (-spin.z).mul_add(normal.x, velocity.y)),
            spin.y
                .mul_add(normal.x, (-spin.x).mul_add(normal.y, velocity.z)),
        )
    }
}
