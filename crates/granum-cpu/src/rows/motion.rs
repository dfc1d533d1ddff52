//! A grain as the solve sees it.

use fearless_simd::prelude::*;
use glam::{DQuat, DVec3};
use granum_engine::Sphere;

use crate::lanes::{Lanes, Real, Wide, Wide3, load};
use crate::rigid::Mobility;

/// A solid sphere's moment of inertia is m r² over this.
pub const SPIN_RATIO: f64 = 2.5;

/// A grain in the solve, as one SIMD register: velocity, inverse mass, spin, and the change of spin
/// for a unit of tangential impulse.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct GrainMotion<T>(pub Lanes<T>);

impl<T: Real> GrainMotion<T> {
    /// The motion of one of `copies` equal parts of a grain.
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

    pub fn velocity(&self) -> DVec3 {
        DVec3::new(self.0[0].into(), self.0[1].into(), self.0[2].into())
    }

    pub fn inverse_mass(&self) -> f64 {
        self.0[3].into()
    }

    pub fn spin(&self) -> DVec3 {
        DVec3::new(self.0[4].into(), self.0[5].into(), self.0[6].into())
    }

    /// Applies an impulse and its moment over the radius, which lie in the lanes of the velocity
    /// and of the spin.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, change: Wide<S, T>) {
        let row = load(simd, &self.0);
        self.0 = change.mul_add(T::last_of_each_half(row), row).to_array();
    }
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
pub struct RelativeMotion<S: Simd, T: Real> {
    /// The velocity of the owner's centre, less the other's.
    pub velocity: Wide3<S, T>,
    /// The sum over both grains, as are the next two.
    pub spin: Wide3<S, T>,
    pub inverse_mass: Wide<S, T>,
    pub spin_mobility: Wide<S, T>,
}

impl<S: Simd, T: Real> RelativeMotion<S, T> {
    /// The velocity of the owner's surface against the other's.
    #[inline(always)]
    pub fn at_contact(&self, normal: Wide3<S, T>) -> Wide3<S, T> {
        self.velocity - self.spin.cross(normal)
    }
}
