//! Tests a tile's pairs, eight at a time, for whether their envelopes may touch.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, u32x8};
use granum_base::{Cell, NONE};

use crate::grains::{Ball, Grains};
use crate::rows::Pair;
use crate::tile::Tile;
use granum_base::lanes::{LANES, Real, Wide3, splat};

/// Appends the numbers of the pairs that may have become active, and of those that no longer are.
/// `size` is that of a full tile.
#[inline(always)]
pub fn list_changed_pairs<S: Simd, T>(
    simd: S,
    (grains, size): (&Grains, usize),
    cell: &Cell,
    tile: &Tile<T>,
    changed: &mut Vec<u32>,
) {
    let balls = balls_of(simd, grains, size, tile);
    let (packs, rest) = tile.pairs.as_chunks::<LANES>();
    let last = std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&Pair::new([0; 2])));
    for (number, pairs) in packs.iter().chain([&last]).enumerate() {
        let rows = u32x8::from_fn(simd, |lane| pairs[lane].row);
        let mut changes = are_near(simd, pairs, &balls, cell) ^ rows.simd_ne(NONE).to_bitmask();
        if number == packs.len() {
            changes &= (1 << rest.len()) - 1;
        }
        while changes != 0 {
            changed.push((number * LANES) as u32 + changes.trailing_zeros());
            changes &= changes - 1;
        }
    }
}

/// The ball of each slot's grain.
#[inline(always)]
fn balls_of<S: Simd, T>(simd: S, grains: &Grains, size: usize, tile: &Tile<T>) -> Vec<Ball> {
    let own = &grains.balls[tile.first / size];
    let mut balls = Vec::with_capacity(tile.homes + tile.foreign.len());
    balls.extend_from_slice(&own.balls);
    for &grain in &tile.foreign {
        let other = &grains.balls[grain as usize >> size.trailing_zeros()];
        let ball = f32x4::load_array_ref(simd, &other.balls[grain as usize & (size - 1)]);
        balls.push((ball + f32x4::load_array(simd, other.shift_to(own.origin))).to_array());
    }
    balls
}

/// A bit for each of the `pairs` whose `balls` touch.
#[inline(always)]
fn are_near<S: Simd>(simd: S, pairs: &[Pair; LANES], balls: &[Ball], cell: &Cell) -> u64 {
    let sign = f32x4::load_array(simd, [-1.0, -1.0, -1.0, 1.0]);
    let mut rows = [sign.combine(sign); LANES];
    for (row, pair) in rows.iter_mut().zip(pairs) {
        let [owner, other] = pair.slots();
        let other = f32x4::load_array_ref(simd, &balls[other]);
        let relative = other.mul_add(sign, f32x4::load_array_ref(simd, &balls[owner]));
        *row = relative.combine(relative);
    }
    let [x, y, z, reach, ..] = f32::transpose(rows);
    let mut axes = [x, y, z];
    if cell.slide != 0.0 {
        let periods = (z / splat::<S, f32>(simd, cell.size.z)).round_ties_even();
        axes[0] -= periods * splat::<S, f32>(simd, cell.slide);
    }
    for (axis, offset) in axes.iter_mut().enumerate() {
        if cell.periodic.test(axis) {
            let size = splat::<S, f32>(simd, cell.size[axis]);
            *offset -= (*offset / size).round_ties_even() * size;
        }
    }
    let offset = Wide3::<S, f32>::new(axes[0], axes[1], axes[2]);
    offset.dot(offset).simd_lt(reach * reach.abs()).to_bitmask()
}
