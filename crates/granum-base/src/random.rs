//! Counter-based random numbers: any draw can be made without those before it.

use std::f64::consts::TAU;

use glam::{DQuat, DVec2, DVec3};

/// 2⁶⁴ over the golden ratio.
pub const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// Draw number `counter`, from 0, of the SplitMix64 stream that starts at `seed`.
#[inline]
pub fn bits(seed: u64, counter: u64) -> u64 {
    let stride = counter.wrapping_add(1).wrapping_mul(GOLDEN);
    let z = seed.wrapping_add(stride);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

/// The same draw as a number in [0, 1).
#[inline]
pub fn uniform(seed: u64, counter: u64) -> f64 {
    share(bits(seed, counter))
}

/// Point number `counter` in the unit cube.
#[inline]
pub fn in_cube(seed: u64, counter: u64) -> DVec3 {
    [1, 2, 3]
        .map(|axis| uniform(seed, 3 * counter + axis))
        .into()
}

/// A rotation drawn evenly from all, by Shoemake's method, from the one draw that [`in_cube`] leaves.
pub fn rotation(seed: u64) -> DQuat {
    let shares = in_cube(bits(seed, 0), 0);
    let first = shares.x.sqrt() * DVec2::from_angle(TAU * shares.y);
    let second = (1.0 - shares.x).sqrt() * DVec2::from_angle(TAU * shares.z);
    DQuat::from_xyzw(first.x, first.y, second.x, second.y)
}

/// `bits` over 2⁶⁴, rounded down.
#[inline]
pub fn share(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}
