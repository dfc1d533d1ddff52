//! The stage `warm_start`: applies the last step's impulses, and weighs how well they suit this
//! one.
//!
//! Their pattern is the bed's slowest mode. How much they cancel each other says how many sweeps
//! that mode needs, and a line search along it removes most of its error at once.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::reconcile::reconcile;
use crate::contacts::{Contacts, Motions};
use crate::control::Attempt;
use crate::grains::{Grains, Role};
use crate::machines::{Estimate, Machines, RigidBody, warm_start_links};
use crate::rows::{GrainMotion, SPIN_RATIO};
use crate::setup::Setup;
use crate::tile::Tile;
use granum_base::lanes::{Real, SMALL, load, splat, sum};

/// What the stored impulses do to the free motion.
pub struct WarmStart {
    /// Twice the kinetic energy of the change that they make, as it counts for the depth of the
    /// load. None if they make no change.
    pub energy: Option<f64>,
    /// The factor by which they should be scaled; 1 without a line search.
    pub factor: f64,
}

pub fn warm_start<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    grains: &Grains,
    machines: &mut Machines,
    contacts: &mut Contacts<T>,
) -> WarmStart {
    // `build_contacts` left the free motion in the copies.
    (contacts.tiles.par_iter_mut())
        .for_each(|tile| dispatch!(setup.level, simd => apply_stored(simd, tile)));
    reconcile(setup, attempt, 0.0, grains, machines, contacts);
    warm_start_links(machines);
    machines.reconcile_pistons(&setup.ranks, &contacts.tiles, 0.0);

    let of_springs: f64 = contacts
        .tiles
        .iter()
        .map(|tile| tile.models.spring_energy)
        .sum();
    let of_grains = setup
        .ranks
        .sum(energy_of_change(setup, attempt, grains, &contacts.motions) + of_springs);
    let (mut energy, mut in_depth) = (of_grains, of_grains);
    let of_bodies = machines.bodies.iter().map(RigidBody::push_energy);
    for (own, inverse_mass) in machines.piston_energies().chain(of_bodies) {
        energy += own;
        in_depth += own * setup.params.depth_share(inverse_mass);
    }
    WarmStart {
        energy: (energy != 0.0).then_some(in_depth),
        factor: match attempt.line_search && energy != 0.0 {
            true => line_search(setup, energy, machines, contacts),
            false => 1.0,
        },
    }
}

/// Twice the kinetic energy of what the impulses add to the free motion of this rank's grains.
fn energy_of_change<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    grains: &Grains,
    motions: &Motions<T>,
) -> f64 {
    let size = setup.tile_size();
    let (spheres, proxies) = (&grains.spheres, &grains.proxies);
    let chunks = spheres.par_chunks(size).zip(proxies.par_chunks(size));
    let energies = chunks.enumerate().map(|(tile, (spheres, proxies))| {
        let own = spheres
            .iter()
            .zip(proxies)
            .zip(&motions.solved[tile * size..]);
        dispatch!(setup.level, _ => {
            let mut energy = 0.0;
            for (((sphere, proxy), solved), grain) in own.zip(tile * size..) {
                if !proxy.fixed && proxy.role == Role::Own {
                    let (velocity, spin) = motions.start(grain, sphere, attempt);
                    let of_spin = spin.distance_squared(solved.spin()) * SPIN_RATIO.recip();
                    energy += (velocity.distance_squared(solved.velocity()) + of_spin)
                        / sphere.inverse_mass;
                }
            }
            energy
        })
    });
    energies.collect::<Vec<_>>().iter().sum()
}

/// Collective: the best factor on the impulses. It is trusted only as far as its gain exceeds what
/// updates of single contacts could gain.
fn line_search<T: Real>(
    setup: &Setup,
    energy: f64,
    machines: &mut Machines,
    contacts: &mut Contacts<T>,
) -> f64 {
    machines.load_piston_speeds(&mut contacts.tiles, Estimate::Solved);
    let parts = contacts.tiles.par_iter_mut().map(|tile| {
        machines.load_body_motions(tile, Estimate::Solved);
        dispatch!(setup.level, simd => weigh(simd, tile, &tile.by_slot(&contacts.motions.solved)))
    });
    let parts: Vec<[f64; 2]> = parts.collect();
    let [work, local_gain] =
        [0, 1].map(|n| setup.ranks.sum(parts.iter().map(|part| part[n]).sum()));
    let gain = work * work / energy;
    (1.0 - work / energy * gain / (gain + 3.0 * local_gain).max(f64::MIN_POSITIVE)).clamp(0.0, 2.0)
}

#[inline(always)]
fn apply_stored<S: Simd, T: Real>(simd: S, tile: &mut Tile<T>) {
    for numbered in tile.rows.packs.iter().enumerate() {
        (tile.models).warm_start(
            simd,
            numbered,
            &mut tile.rows.copies,
            tile.rows.shifts.get(numbered.0),
        );
    }
}

/// The work of the normal impulses on the parting speeds, and twice what updating each contact
/// would gain.
#[inline(always)]
fn weigh<S: Simd, T: Real>(simd: S, tile: &Tile<T>, motions: &[GrainMotion<T>]) -> [f64; 2] {
    let [mut work, mut gain] = [splat::<S, T>(simd, 0.0); 2];
    for (number, pack) in tile.rows.packs.iter().enumerate() {
        let relative = tile.rows.gather(simd, number, motions);
        let normal = pack.normal.load(simd);
        let normal_impulse = pack.impulse.load(simd).dot(normal);
        let spring_speed = tile.models.spring_speed(simd, number);
        let parting = relative.velocity.dot(normal) + load(simd, &pack.bias) + spring_speed;

        let excess = (parting / relative.inverse_mass.max(T::from_f64(SMALL))).min(normal_impulse);
        work += normal_impulse * parting;
        gain += relative.inverse_mass * excess * excess;
    }
    [sum::<S, T>(work), sum::<S, T>(gain)]
}
