//! Sums the stress of a periodic cell, times its volume and the time. Twin of
//! `shaders/measure/virial.wgsl`.

use glam::{DVec3, DVec4};
use granum_base::lanes::Real;
use granum_engine::MeterLayout;
use rayon::prelude::*;

use super::meters::Meters;
use crate::contacts::Contacts;
use crate::control::{Attempt, Pass};
use crate::grains::Grains;
use crate::tile::Tile;

/// Adds a solve to the sums, before the grains move.
pub fn add_to_virial<T: Real>(
    attempt: &Attempt,
    grains: &Grains,
    contacts: &Contacts<T>,
    meters: &mut Meters,
) {
    if !meters.layout.has_virial {
        return;
    }
    let of_tiles = (contacts.tiles.par_iter()).map(|tile| virial_of(attempt, grains, tile));
    let sum: DVec4 = of_tiles.collect::<Vec<_>>().into_iter().sum();
    meters.add(MeterLayout::VIRIAL.start, &sum.to_array());
}

fn virial_of<T: Real>(attempt: &Attempt, grains: &Grains, tile: &Tile<T>) -> DVec4 {
    let of_contacts = tile.contacts().map(|contact| {
        let normal = tile.rows.normal(contact.row);
        // From the point of contact to the centre of a grain's mass.
        let [own_shift, other_shift] = tile.rows.shifts_of(contact.row);
        let lever = |index: usize, inward: DVec3| match grains.spheres.get(index) {
            Some(sphere) => sphere.radius * inward - grains.membership(index).0,
            None => DVec3::ZERO,
        };
        let branch = lever(contact.owner, normal - own_shift)
            - lever(contact.other as usize, -normal - other_shift);
        components(tile.load(contact.row, attempt.pass).impulse, branch)
    });
    let own = (tile.first..tile.first + tile.homes)
        .filter(|&index| attempt.pass == Pass::Main && grains.is_present(index));
    let free = own
        .map(|index| &grains.spheres[index])
        .filter(|sphere| sphere.inverse_mass > 0.0);
    let of_motion = free.map(|sphere| {
        components(
            sphere.velocity / sphere.inverse_mass,
            attempt.span * sphere.velocity,
        )
    });
    of_contacts.chain(of_motion).sum()
}

/// The xx, yy, zz and the symmetric xz of an impulse times a distance.
fn components(impulse: DVec3, way: DVec3) -> DVec4 {
    (impulse * way).extend((impulse.x * way.z).midpoint(impulse.z * way.x))
}
