//! The stage `sort_grains`: sizes each grain's skin, drops the grains that have left, and puts the
//! others in the order of the spatial hash.

use glam::DVec3;
use granum_base::Cell;
use granum_engine::Sphere;
use granum_engine::params::{
    LEAD_STEPS, MAX_LEAD, MAX_LEAD_AND_ENVELOPE, MAX_PERIODIC_LEAD, SKIN_MARGIN,
};
use rayon::prelude::*;

use super::ghosts::{exchange_ghosts, renumber_halo};
use super::grid::Grid;
use crate::contacts::Contacts;
use crate::control::Attempt;
use crate::grains::{Grains, Role, by_tile};
use crate::machines::Machines;
use crate::setup::Setup;
use granum_base::lanes::Real;

/// The contacts first go into the history, for `activate_contacts`.
pub fn sort_grains<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    machines: &Machines,
    contacts: &mut Contacts<T>,
    grains: &mut Grains,
    grid: &mut Grid,
) {
    contacts.keep_history(grains, setup.tile_size());
    let cell = machines.walls.cell();
    let all = grains.proxies.par_iter_mut().zip(&mut grains.spheres);
    all.with_min_len(1024).for_each(|(proxy, sphere)| {
        let reach = sphere.radius + f64::from(proxy.envelope);
        let (lead, room) = lead_and_room(sphere, reach, &cell, attempt);
        let center = sphere.position + lead;
        (proxy.center, proxy.reach) = (cell.wrap(center), (reach + room) as f32);
        (proxy.id, proxy.fixed) = (sphere.id, sphere.inverse_mass == 0.0);
        sphere.position += proxy.center - center;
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
    grains.list_members();
    if setup.ranks.are_several() {
        renumber_halo(grains);
    }
    let tiles = by_tile(&mut grains.balls, &grains.spheres, setup.tile_size());
    let tiles = tiles.zip(grains.proxies.par_chunks(setup.tile_size()));
    tiles.for_each(|((balls, spheres), proxies)| balls.place(spheres, proxies));
}

/// How far the centre of a sphere's skin lies ahead of it, and by how much that skin exceeds its
/// envelope, which has this `reach`.
fn lead_and_room(sphere: &Sphere, reach: f64, cell: &Cell, attempt: &Attempt) -> (DVec3, f64) {
    // A cell that strains has the pairs searched in every step.
    if cell.strains() {
        return (DVec3::ZERO, 0.0);
    }
    let steps = if attempt.separating { 0.0 } else { LEAD_STEPS };
    let most = if cell.periodic.any() {
        MAX_PERIODIC_LEAD
    } else {
        MAX_LEAD
    };
    let spare = MAX_LEAD_AND_ENVELOPE * sphere.radius - (reach - sphere.radius);
    let most = spare.clamp(0.0, most * sphere.radius);
    let lead = (steps * attempt.horizon * sphere.velocity).clamp_length_max(most);
    let room = lead.length() + SKIN_MARGIN * sphere.radius;
    if !cell.periodic.any() {
        return (lead, room);
    }
    // Two skins must not touch through two opposite faces of the cell.
    let period = DVec3::select(cell.periodic, cell.size, DVec3::MAX).min_element();
    let share = ((period / 4.0 - reach) / room).clamp(0.0, 1.0);
    (share * lead, share * room)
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
