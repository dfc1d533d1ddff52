//! Eight contacts at a time, in f32 or f64, on whichever SIMD level the machine has.
//!
//! The width is eight on every machine, so that the order of sums never depends on it.
//! Everything here must inline into the function that `dispatch!` compiles for each level.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x8, f64x8, u8x32};
use glam::DVec3;
use granum_base::Stored;

/// The contacts in a pack. In f32 they fill one AVX2 register.
pub const LANES: usize = 8;

/// Keeps divisions finite. It is far below any length, speed or impulse in internal units.
pub const TINY: f64 = 1e-30;
/// A larger floor, for a divisor whose quotient is multiplied further and must not overflow f32.
pub const SMALL: f64 = 1e-20;

/// The number type of the solve.
pub trait Real:
    SimdFloatElement + bytemuck::Pod + Default + Into<f64> + Send + Sync + Stored
{
    type Wide<S: Simd>: SimdFloat<S, Element = Self, Array = [Self; LANES]>;

    fn from_f64(value: f64) -> Self;

    /// Lane 3 in the first four lanes, and lane 7 in the others.
    fn last_of_each_half<S: Simd>(wide: Self::Wide<S>) -> Self::Wide<S>;
}

impl Real for f32 {
    type Wide<S: Simd> = f32x8<S>;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn last_of_each_half<S: Simd>(wide: f32x8<S>) -> f32x8<S> {
        wide.swizzle_dyn_within_blocks(u8x32::from_fn(wide.simd, |byte| 12 + byte as u8 % 4))
    }
}

impl Real for f64 {
    type Wide<S: Simd> = f64x8<S>;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn last_of_each_half<S: Simd>(wide: f64x8<S>) -> f64x8<S> {
        f64x8::from_fn(wide.simd, |lane| wide[lane | 3])
    }
}

/// One number for each of eight contacts, in a register.
pub type Wide<S, T> = <T as Real>::Wide<S>;
/// One flag for each of eight contacts.
pub type Mask<S, T> = <Wide<S, T> as SimdBase<S>>::Mask;
/// One number for each of eight contacts, in memory.
pub type Lanes<T> = [T; LANES];

#[inline(always)]
pub fn splat<S: Simd, T: Real>(simd: S, value: f64) -> Wide<S, T> {
    SimdBase::splat(simd, T::from_f64(value))
}

#[inline(always)]
pub fn load<S: Simd, T: Real>(simd: S, lanes: &Lanes<T>) -> Wide<S, T> {
    SimdBase::load_array_ref(simd, lanes)
}

/// Sums the lanes in their order.
#[inline(always)]
pub fn sum<S: Simd, T: Real>(wide: Wide<S, T>) -> f64 {
    wide.to_array().into_iter().map(Into::into).sum()
}

#[inline(always)]
pub fn largest<S: Simd, T: Real>(wide: Wide<S, T>) -> f64 {
    wide.reduce_max().into()
}

/// Turns eight rows into eight columns, by three rounds of perfect shuffles.
#[inline(always)]
pub fn transpose<S: Simd, T: Real>(mut rows: [Wide<S, T>; LANES]) -> [Wide<S, T>; LANES] {
    for _ in 0..3 {
        let (r0, r1) = rows[0].interleave(rows[4]);
        let (r2, r3) = rows[1].interleave(rows[5]);
        let (r4, r5) = rows[2].interleave(rows[6]);
        let (r6, r7) = rows[3].interleave(rows[7]);
        rows = [r0, r1, r2, r3, r4, r5, r6, r7];
    }
    rows
}

/// One vector for each of eight contacts, in memory.
#[derive(Clone, Copy, Default)]
pub struct Vectors<T>(pub [Lanes<T>; 3]);

granum_base::stored!(Vectors<T> { 0 });

impl<T: Real> Vectors<T> {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Wide3<S, T> {
        let [x, y, z] = &self.0;
        Wide3::new(load(simd, x), load(simd, y), load(simd, z))
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: Wide3<S, T>) {
        self.0 = [value.x.to_array(), value.y.to_array(), value.z.to_array()];
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> [T; 3] {
        [self.0[0][lane], self.0[1][lane], self.0[2][lane]]
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, value: [T; 3], factor: T) {
        for (axis, component) in self.0.iter_mut().zip(value) {
            axis[lane] = factor * component;
        }
    }

    pub fn get(&self, lane: usize) -> DVec3 {
        let [x, y, z] = &self.0;
        DVec3::new(x[lane].into(), y[lane].into(), z[lane].into())
    }

    pub fn set(&mut self, lane: usize, value: DVec3) {
        for (axis, component) in self.0.iter_mut().zip(value.to_array()) {
            axis[lane] = T::from_f64(component);
        }
    }
}

/// One vector for each of eight contacts, in registers.
#[derive(Clone, Copy)]
pub struct Wide3<S: Simd, T: Real> {
    pub x: Wide<S, T>,
    pub y: Wide<S, T>,
    pub z: Wide<S, T>,
}

impl<S: Simd, T: Real> Wide3<S, T> {
    #[inline(always)]
    pub fn new(x: Wide<S, T>, y: Wide<S, T>, z: Wide<S, T>) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub fn splat(simd: S, value: DVec3) -> Self {
        Self::new(
            splat::<S, T>(simd, value.x),
            splat::<S, T>(simd, value.y),
            splat::<S, T>(simd, value.z),
        )
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Wide<S, T> {
        self.x
            .mul_add(other.x, self.y.mul_add(other.y, self.z * other.z))
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y.mul_sub(other.z, self.z * other.y),
            self.z.mul_sub(other.x, self.x * other.z),
            self.x.mul_sub(other.y, self.y * other.x),
        )
    }

    /// `self + factor * other`.
    #[inline(always)]
    pub fn plus(self, factor: Wide<S, T>, other: Self) -> Self {
        Self::new(
            factor.mul_add(other.x, self.x),
            factor.mul_add(other.y, self.y),
            factor.mul_add(other.z, self.z),
        )
    }

    /// Extrapolates the change since `before` with momentum `beta`.
    #[inline(always)]
    pub fn ahead(self, simd: S, before: Self, beta: f64) -> Self {
        self.plus(splat::<S, T>(simd, beta), self - before)
    }

    #[inline(always)]
    pub fn select(mask: Mask<S, T>, yes: Self, no: Self) -> Self {
        Self::new(
            mask.select(yes.x, no.x),
            mask.select(yes.y, no.y),
            mask.select(yes.z, no.z),
        )
    }
}

impl<S: Simd, T: Real> Add for Wide3<S, T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl<S: Simd, T: Real> Sub for Wide3<S, T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl<S: Simd, T: Real> Mul<Wide<S, T>> for Wide3<S, T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Wide<S, T>) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}
