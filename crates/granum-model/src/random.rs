//! Counter-based random numbers: any draw can be made without those before it.

/// Draw number `counter`, from 0, of the SplitMix64 stream that starts at `seed`.
pub fn bits(seed: u64, counter: u64) -> u64 {
    let stride = counter.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let z = seed.wrapping_add(stride);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

/// The same draw as a number in [0, 1).
pub fn uniform(seed: u64, counter: u64) -> f64 {
    (bits(seed, counter) >> 11) as f64 / (1u64 << 53) as f64
}
