//! Averages the copies that the tiles have of each grain.
//!
//! A grain with c copies has 1/c of its mass in each, so the average is exactly the velocity that
//! all impulses together give it.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use crate::contacts::Contacts;
use crate::control::Attempt;
use crate::grains::Grains;
use crate::lanes::{Real, load, splat};
use crate::machines::Machines;
use crate::rows::GrainMotion;
use crate::setup::Setup;
use crate::tile::{Tile, with_motions};

/// Collective: averages each grain's copies, and predicts the next sweep's start with momentum
/// `beta`. Then the clumps and the bodies take the impulses that they got.
pub fn reconcile<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    beta: f64,
    grains: &Grains,
    machines: &mut Machines,
    contacts: &mut Contacts<T>,
) {
    let (size, level, tiles) = (setup.tile_size(), setup.level, &contacts.tiles);
    let motions = &mut contacts.motions;
    let (solved, predicted) = (&mut motions.solved, &mut motions.predicted);
    with_motions(tiles, size, [solved, predicted]).for_each(|(tile, [solved, sums])| {
        dispatch!(level, simd => sum_changes(simd, solved, sums, tile, tiles));
        if !tile.is_shared {
            dispatch!(level, simd => average(simd, solved, sums, tile, beta));
        }
    });
    if setup.ranks.are_several() {
        grains.halo.sum(predicted, |sum| &mut sum.0);
        let all = with_motions(tiles, size, [solved, predicted]);
        let shared = all.filter(|(tile, _)| tile.is_shared);
        shared.for_each(|(tile, [solved, sums])| {
            dispatch!(level, simd => average(simd, solved, sums, tile, beta));
        });
    }
    (contacts.clumps).make_rigid(setup, attempt, beta, grains, tiles, [solved, predicted]);
    machines.push_bodies(tiles);
}

/// Sums in `predicted` how each grain's copies differ from it. Averaging changes leaves an
/// untouched grain exactly as it was.
#[inline(always)]
fn sum_changes<S: Simd, T: Real>(
    simd: S,
    motions: &[GrainMotion<T>],
    predicted: &mut [GrainMotion<T>],
    tile: &Tile<T>,
    tiles: &[Tile<T>],
) {
    let at_home = tile.rows.copies.iter().zip(&tile.splits);
    for ((sum, motion), (copy, split)) in predicted.iter_mut().zip(motions).zip(at_home) {
        sum.0 = ((load(simd, &copy.0) - load(simd, &motion.0)) * split.at_home).to_array();
    }
    for &[home, number, slot] in &tile.remote_copies {
        let change = load(simd, &tiles[number as usize].rows.copies[slot as usize].0)
            - load(simd, &motions[home as usize].0);
        predicted[home as usize].0 = (load(simd, &predicted[home as usize].0) + change).to_array();
    }
}

/// Adds the mean of those changes to the motions, and replaces them by the next sweep's start.
#[inline(always)]
fn average<S: Simd, T: Real>(
    simd: S,
    motions: &mut [GrainMotion<T>],
    predicted: &mut [GrainMotion<T>],
    tile: &Tile<T>,
    beta: f64,
) {
    let (zero, beta) = (splat::<S, T>(simd, 0.0), splat::<S, T>(simd, beta));
    let masses = load(simd, &[0u8, 0, 0, 1, 0, 0, 0, 1].map(T::from)).simd_gt(zero);
    for ((motion, predicted), split) in motions.iter_mut().zip(predicted).zip(&tile.splits) {
        let change = masses.select(zero, load(simd, &predicted.0) / split.copies);
        let after = load(simd, &motion.0) + change;
        motion.0 = after.to_array();
        let ahead = beta.mul_add(change, after);
        predicted.0 = masses.select(after * split.copies, ahead).to_array();
    }
}
