//! Averages the copies that the tiles have of each grain.
//!
//! A grain with c copies has 1/c of its mass in each, so the average is exactly the velocity that
//! all impulses together give it.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use crate::contacts::{Contacts, share_copies};
use crate::control::Attempt;
use crate::grains::Grains;
use crate::machines::Machines;
use crate::rows::{GrainMotion, with_mass_split};
use crate::setup::Setup;
use crate::tile::{MassSplit, Sharing, Tile};
use granum_base::lanes::{Real, load, splat};

/// Collective: averages each grain's copies, and leaves in them the next sweep's start with momentum
/// `beta`. Then the clumps and the bodies take the impulses that they got.
pub fn reconcile<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    beta: f64,
    grains: &Grains,
    machines: &mut Machines,
    contacts: &mut Contacts<T>,
) {
    let (size, level) = (setup.tile_size(), setup.level);
    let (tiles, solved) = (&mut contacts.tiles, &mut contacts.motions.solved);
    let all = tiles.iter_mut().zip(solved.chunks_mut(size));
    let (mut own, foreign): (Vec<_>, Vec<_>) = all.map(OwnGrains::of).unzip();
    own.par_iter_mut().for_each(|own| {
        dispatch!(level, simd => {
            own.add_remote_changes(simd, &foreign);
            match own.sharing.with_ranks {
                true => own.keep_only_changes(simd),
                false => own.average::<_, false>(simd, beta),
            }
        });
    });
    if setup.ranks.are_several() {
        (grains.halo).sum_by_index(&mut own, |own, index| {
            &mut own[index / size].copies[index % size].0
        });
        let shared = own.par_iter_mut().filter(|own| own.sharing.with_ranks);
        shared.for_each(|own| dispatch!(level, simd => own.average::<_, true>(simd, beta)));
    }
    (contacts.clumps).make_rigid(setup, attempt, beta, grains, tiles, solved);
    share_copies(setup, tiles);
    machines.push_bodies(&setup.ranks, tiles);
}

/// The grains of one tile.
struct OwnGrains<'a, T> {
    motions: &'a mut [GrainMotion<T>],
    /// The copies in that tile.
    copies: &'a mut [GrainMotion<T>],
    splits: &'a [MassSplit<T>],
    sharing: &'a Sharing,
}

impl<'a, T: Real> OwnGrains<'a, T> {
    /// Also returns the tile's copies of other tiles' grains.
    fn of(
        (tile, motions): (&'a mut Tile<T>, &'a mut [GrainMotion<T>]),
    ) -> (Self, &'a [GrainMotion<T>]) {
        let (copies, foreign) = tile.rows.copies.split_at_mut(tile.homes);
        let own = Self {
            motions,
            copies,
            splits: &tile.splits,
            sharing: &tile.sharing,
        };
        (own, foreign)
    }

    /// Adds to each copy how the grain's copies in other tiles differ from its motion.
    #[inline(always)]
    fn add_remote_changes<S: Simd>(&mut self, simd: S, foreign: &[&[GrainMotion<T>]]) {
        let (motions, copies) = (&*self.motions, &mut *self.copies);
        for &home in &self.sharing.only_remote {
            copies[home as usize] = motions[home as usize];
        }
        for &[home, tile, number] in &self.sharing.remote_copies {
            let (home, remote) = (home as usize, &foreign[tile as usize][number as usize]);
            let change = load(simd, &remote.0) - load(simd, &motions[home].0);
            copies[home].0 = (load(simd, &copies[home].0) + change).to_array();
        }
    }

    /// Subtracts the motions from the copies, so that the ranks can sum what is left.
    #[inline(always)]
    fn keep_only_changes<S: Simd>(&mut self, simd: S) {
        for (copy, motion) in self.copies.iter_mut().zip(&*self.motions) {
            copy.0 = (load(simd, &copy.0) - load(simd, &motion.0)).to_array();
        }
    }

    /// Adds the mean change to each motion, and leaves the next sweep's start in its copy. Averaging
    /// changes leaves an untouched grain exactly as it was.
    #[inline(always)]
    fn average<S: Simd, const ARE_CHANGES: bool>(&mut self, simd: S, beta: f64) {
        let beta = splat::<S, T>(simd, beta);
        let velocities = load(simd, &[1u8, 1, 1, 0, 1, 1, 1, 0].map(T::from));
        let grains = self.motions.iter_mut().zip(&mut *self.copies);
        for ((motion, copy), split) in grains.zip(self.splits) {
            let (before, own) = (load(simd, &motion.0), load(simd, &copy.0));
            let sum = if ARE_CHANGES { own } else { own - before };
            let change = sum * (velocities * split.share);
            let after = before + change;
            motion.0 = after.to_array();
            let ahead = beta.mul_add(change, after);
            copy.0 = with_mass_split(simd, ahead, before, split.copies).to_array();
        }
    }
}
