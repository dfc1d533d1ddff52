//! The ghosts of one of several ranks: copies of other ranks' grains that its own may touch.
//!
//! Ghosts are sorted, tiled and moved like any grain. Between ranks a grain's mass is split as it
//! is between tiles. A clump is a ghost as a whole, and every rank that holds it keeps it rigid.

use std::collections::HashMap;

use granum_base::ranks::Ball;
use granum_base::{Cell, NONE};
use granum_engine::params::FINEST_REACH;
use granum_engine::{SolverParams, Sphere};

use crate::grains::{Grains, Proxy, Role};

/// Collective: replaces the ghosts, once the skins are sized. One that stays keeps its index, and
/// with that the history of its contacts.
pub fn exchange_ghosts(params: &SolverParams, cell: &Cell, grains: &mut Grains) {
    let (spheres, proxies) = (&grains.spheres, &grains.proxies);
    let ball = |index: usize| {
        let (center, reach) = (proxies[index].center, proxies[index].reach());
        (proxies[index].role == Role::Own).then_some(Ball { center, reach })
    };
    let finest = FINEST_REACH * params.radius;
    (grains.halo).lend(proxies.len(), ball, finest, cell);
    (grains.halo).export_whole_clumps(proxies.len(), |index| {
        let is_member = spheres[index].template != NONE && proxies[index].role == Role::Own;
        is_member.then(|| proxies[index].id / grains.stride)
    });

    let ghosts = (proxies.iter().enumerate()).filter(|(_, proxy)| proxy.role == Role::Ghost);
    let mut slots: HashMap<u32, usize> = ghosts.map(|(index, p)| (p.id, index)).collect();
    let (mut arrivals, mut count) = (Vec::new(), proxies.len());
    let describe = |index: usize| (proxies[index].id, (spheres[index], proxies[index]));
    grains.halo.trade(describe, |id, ghost: (Sphere, Proxy)| {
        let slot = slots.remove(&id).unwrap_or(count);
        count += usize::from(slot == count);
        arrivals.push((slot, ghost));
        slot
    });
    // Doubling these arrays for a few ghosts would waste more than the ghosts take.
    if count > grains.spheres.capacity().min(grains.proxies.capacity()) {
        let room = count + count / 64;
        grains.spheres.reserve_exact(room - grains.spheres.len());
        grains.proxies.reserve_exact(room - grains.proxies.len());
    }
    for (slot, (sphere, mut proxy)) in arrivals {
        proxy.role = Role::Ghost;
        if slot == grains.proxies.len() {
            grains.spheres.push(sphere);
            grains.proxies.push(proxy);
        }
        (grains.spheres[slot], grains.proxies[slot]) = (sphere, proxy);
    }
    grains.has_gaps |= !slots.is_empty();
    for slot in slots.into_values() {
        grains.proxies[slot].role = Role::Gone;
    }
}

/// Gives the halo the indices after a sort.
pub fn renumber_halo(grains: &mut Grains) {
    let last = grains.former.iter().max();
    let mut sorted = vec![0; last.map_or(0, |&last| last as usize + 1)];
    for (&former, index) in grains.former.iter().zip(0u32..) {
        sorted[former as usize] = index;
    }
    grains.halo.renumber(|former| Some(sorted[former] as usize));
}
