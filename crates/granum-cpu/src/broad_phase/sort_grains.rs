//! The stage `sort_grains`: sizes each grain's skin, drops the grains that have left, and puts the
//! others in the order of the spatial hash.

use glam::DVec3;
use granum_engine::Sphere;
use granum_engine::params::{ESCAPE_FACTOR, FAST_GRAIN_LEAD, FAST_GRAIN_STEPS, SKIN_MARGIN};
use rayon::prelude::*;

use super::ghosts::{exchange_ghosts, renumber_halo};
use super::grid::Grid;
use crate::contacts::Contacts;
use crate::control::Attempt;
use crate::grains::{Grains, Proxy, Role};
use crate::lanes::Real;
use crate::machines::Machines;
use crate::setup::Setup;

pub fn sort_grains<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    machines: &Machines,
    contacts: &Contacts<T>,
    grains: &mut Grains,
    grid: &mut Grid,
) {
    let (cell, solved) = (machines.walls.cell(), &contacts.motions.solved);
    let (spheres, proxies) = (&grains.spheres, &mut grains.proxies);
    proxies.resize(spheres.len(), Proxy::default());
    let all = proxies.par_iter_mut().zip(spheres).enumerate();
    all.with_min_len(1024).for_each(|(index, (proxy, sphere))| {
        *proxy = Proxy {
            center: cell.wrap(sphere.position),
            reach: sphere.radius + skin(sphere, proxy, || solved[index].velocity(), attempt),
            id: sphere.id,
            fixed: sphere.inverse_mass == 0.0,
            role: proxy.role,
            ..Proxy::default()
        };
    });
    if setup.ranks.are_several() {
        exchange_ghosts(&setup.params, &cell, grains);
    }
    let present = drop_departed(grains);
    grid.plan(&grains.proxies, setup.params.radius);
    let order = grid.order_by_bucket(&mut grains.proxies);
    let former = |&number: &u32| present.get(number as usize).copied().unwrap_or(number);
    grains.former.clear();
    grains.former.extend(order.iter().map(former));
    permute(grains, order);
    if setup.ranks.are_several() {
        renumber_halo(grains);
    }
    if cell.periodic.any() {
        let all = grains.spheres.iter_mut().zip(&grains.proxies);
        all.for_each(|(sphere, proxy)| sphere.position = proxy.center);
    }
}

/// How far a grain may move before the pairs must be searched again. `proxy` is that of the last
/// search, and `solved` gives the velocity of the last solve.
fn skin(sphere: &Sphere, proxy: &Proxy, solved: impl Fn() -> DVec3, attempt: &Attempt) -> f64 {
    let margin = SKIN_MARGIN * sphere.radius;
    let speed = if attempt.separating {
        0.0
    } else {
        sphere.velocity.length()
    };
    let lead = (FAST_GRAIN_STEPS * attempt.horizon * (speed - attempt.fast_speed))
        .clamp(0.0, FAST_GRAIN_LEAD * sphere.radius);
    let expected =
        margin + lead + attempt.horizon * (speed + attempt.gravity.length() * attempt.horizon);
    if !attempt.widening || sphere.inverse_mass == 0.0 {
        return expected;
    }
    let skin = proxy.reach - sphere.radius;
    let travel = attempt.step * solved();
    let escaped = (sphere.position + travel).distance(proxy.center) > skin;
    let solved = margin + travel.length() * if escaped { ESCAPE_FACTOR } else { 1.0 };
    expected.max(skin).max(solved)
}

/// Closes the gaps that grains have left. If there were any, returns where the others were.
fn drop_departed(grains: &mut Grains) -> Vec<u32> {
    if !std::mem::take(&mut grains.has_gaps) {
        return Vec::new();
    }
    let mut present = Vec::new();
    for index in 0..grains.spheres.len() {
        if grains.proxies[index].role != Role::Gone {
            grains.spheres[present.len()] = grains.spheres[index];
            grains.proxies[present.len()] = grains.proxies[index];
            present.push(index as u32);
        }
    }
    grains.spheres.truncate(present.len());
    grains.proxies.truncate(present.len());
    present
}

/// Brings the grain numbered `order[i]` to the index i. It works in place, since a second array
/// of grains would be a sixth of all memory.
fn permute(grains: &mut Grains, mut order: Vec<u32>) {
    let mut goal = vec![0; order.len()];
    for (&number, index) in order.iter().zip(0..) {
        goal[number as usize] = index;
    }
    // Each entry becomes the index from which its grain is fetched when its turn comes.
    for index in 0..order.len() {
        let (from, displaced) = (order[index], goal[index]);
        (order[displaced as usize], goal[from as usize]) = (from, displaced);
    }
    fn swap_all<X>(items: &mut [X], partners: &[u32]) {
        for (index, &partner) in partners.iter().enumerate() {
            items.swap(index, partner as usize);
        }
    }
    let sort_proxies = || {
        swap_all(&mut grains.proxies, &order);
        for (proxy, index) in grains.proxies.iter().zip(0..) {
            if grains.index_of.knows(proxy.id) {
                grains.index_of.set(proxy.id, index);
            }
        }
    };
    rayon::join(|| swap_all(&mut grains.spheres, &order), sort_proxies);
}
