//! The projection of an impulse on its friction cone, for the contacts of grains and of bodies.
//! Twin of `shaders/solve/cone.wgsl`.
//!
//! The caller splits a trial impulse into a normal part and a tangential one. The projection has
//! the [`projected_normal`] impulse, and the [`held_share`] of the tangential part.

use std::marker::PhantomData;
use std::ops::{Div, Mul};

use fearless_simd::prelude::*;

use crate::lanes::{Real, Wide, splat};

/// The numbers in which a projection is made.
pub trait Arithmetic: Copy {
    /// One value for each contact.
    type Number: Copy + Mul<Output = Self::Number> + Div<Output = Self::Number>;

    /// The same `value` for each contact.
    fn constant(self, value: f64) -> Self::Number;
    /// The larger.
    fn max(a: Self::Number, b: Self::Number) -> Self::Number;
    /// The smaller.
    fn min(a: Self::Number, b: Self::Number) -> Self::Number;
    /// `a * b + c`.
    fn mul_add(a: Self::Number, b: Self::Number, c: Self::Number) -> Self::Number;
}

/// The normal impulse on the cone, for a trial impulse with these parts.
///
/// Coulomb's law only clips the normal part at zero. The relaxed law takes the nearest point of the
/// cone, and gives its `lift`: the friction times the normal gain over the tangential gain.
#[inline(always)]
pub fn projected_normal<A: Arithmetic>(
    numbers: A,
    [normal, tangential]: [A::Number; 2],
    friction: A::Number,
    lift: Option<A::Number>,
) -> A::Number {
    let clipped = A::max(normal, numbers.constant(0.0));
    let Some(lift) = lift else {
        return clipped;
    };
    let divisor = A::mul_add(lift, friction, numbers.constant(1.0));
    A::max(clipped, A::mul_add(lift, tangential, normal) / divisor)
}

/// The share of a `tangential` impulse that friction holds at this `normal` impulse.
#[inline(always)]
pub fn held_share<A: Arithmetic>(
    numbers: A,
    [normal, tangential]: [A::Number; 2],
    friction: A::Number,
) -> A::Number {
    A::min(friction * normal / tangential, numbers.constant(1.0))
}

/// One contact in f64. Products are rounded before they are added.
#[derive(Clone, Copy)]
pub struct OneContact;

impl Arithmetic for OneContact {
    type Number = f64;

    #[inline]
    fn constant(self, value: f64) -> f64 {
        value
    }

    #[inline]
    fn max(a: f64, b: f64) -> f64 {
        a.max(b)
    }

    #[inline]
    fn min(a: f64, b: f64) -> f64 {
        a.min(b)
    }

    #[inline]
    fn mul_add(a: f64, b: f64, c: f64) -> f64 {
        a * b + c
    }
}

/// The eight contacts of a pack, in SIMD registers.
#[derive(Clone, Copy)]
pub struct EightContacts<S, T>(S, PhantomData<T>);

impl<S: Simd, T: Real> EightContacts<S, T> {
    /// For this instruction set.
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self(simd, PhantomData)
    }
}

impl<S: Simd, T: Real> Arithmetic for EightContacts<S, T> {
    type Number = Wide<S, T>;

    #[inline(always)]
    fn constant(self, value: f64) -> Wide<S, T> {
        splat::<S, T>(self.0, value)
    }

    #[inline(always)]
    fn max(a: Wide<S, T>, b: Wide<S, T>) -> Wide<S, T> {
        a.max(b)
    }

    #[inline(always)]
    fn min(a: Wide<S, T>, b: Wide<S, T>) -> Wide<S, T> {
        a.min(b)
    }

    #[inline(always)]
    fn mul_add(a: Wide<S, T>, b: Wide<S, T>, c: Wide<S, T>) -> Wide<S, T> {
        a.mul_add(b, c)
    }
}
