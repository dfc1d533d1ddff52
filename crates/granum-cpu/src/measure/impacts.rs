//! Counts the collisions of a step by their energy. Twin of `shaders/measure/impacts.wgsl`.

use glam::DVec3;
use granum_base::lanes::Real;

use super::meters::Meters;
use crate::contacts::{Contacts, Motions};
use crate::control::{Attempt, Pass};
use crate::grains::Grains;
use crate::machines::Walls;
use crate::tile::{Tile, TileContact};

/// Adds a solve to the spectra, before the grains move.
pub fn add_to_spectra<T: Real>(
    attempt: &Attempt,
    grains: &Grains,
    walls: &Walls,
    contacts: &Contacts<T>,
    meters: &mut Meters,
) {
    if meters.layout.spectra.is_empty() || attempt.pass != Pass::Main {
        return;
    }
    let cell = walls.cell();
    for tile in &contacts.tiles {
        for contact in tile.contacts() {
            let energy = impact_energy(attempt, grains, &contacts.motions, tile, &contact);
            if energy <= 0.0 {
                continue;
            }
            let owner = &grains.spheres[contact.owner];
            let arm = owner.radius
                * (tile.rows.shifts_of(contact.row)[0] - tile.rows.normal(contact.row));
            let point = cell.wrap(owner.position + arm);
            let of_wall = contact
                .planar
                .and_then(|planar| walls.data.get(planar.wall as usize));
            let other = of_wall.map_or_else(
                || grains.spheres[contact.other as usize].material,
                |wall| wall.material,
            );
            let bin = meters.layout.bin_of(energy);
            let entry = meters.layout.entry([owner.material, other], bin);
            let terms = [1.0, energy / meters.layout.edge(bin)];
            for number in 0..meters.layout.spectra.len() {
                if meters.layout.spectra[number].is_none_or(|zone| zone.contains(point)) {
                    meters.add(meters.layout.spectrum(number).start + entry, &terms);
                }
            }
        }
    }
}

/// The energy of approach of a contact's impacts in the main pass. All points at which a convex grain
/// meets one other thing make one impact, which is counted at the first.
pub(super) fn impact_energy<T: Real>(
    attempt: &Attempt,
    grains: &Grains,
    motions: &Motions<T>,
    tile: &Tile<T>,
    contact: &TileContact<'_>,
) -> f64 {
    let of_point = |own: &TileContact<'_>| {
        tile.load(own.row, Pass::Main).energy
            + own.share() * landing_energy(attempt, grains, motions, tile, own)
    };
    let Some(planar) = contact.planar.filter(|planar| planar.convex().is_some()) else {
        return of_point(contact);
    };
    let mut points = tile.planar_between(planar.owner, planar.key()).peekable();
    if points.peek().is_some_and(|first| first.row != contact.row) {
        return 0.0;
    }
    points
        .map(|own| {
            of_point(&TileContact {
                row: own.row,
                planar: Some(own),
                ..*contact
            })
        })
        .sum()
}

/// The energy of approach of a contact that lands within the solve, or else 0.
fn landing_energy<T: Real>(
    attempt: &Attempt,
    grains: &Grains,
    motions: &Motions<T>,
    tile: &Tile<T>,
    &TileContact {
        owner, other, row, ..
    }: &TileContact<'_>,
) -> f64 {
    let normal = tile.rows.normal(row);
    if !tile.models.lands(row)
        || tile.rows.impulse(row).dot(normal) <= 0.0
        || tile.nips().is_undefined(row)
    {
        return 0.0;
    }
    let [(own, own_inverse), (theirs, their_inverse)] = [owner, other as usize].map(|index| {
        grains
            .spheres
            .get(index)
            .map_or((DVec3::ZERO, 0.0), |sphere| {
                (
                    motions.start(index, sphere, attempt).0,
                    grains.membership(index).1,
                )
            })
    });
    let falling = f64::from(own_inverse > 0.0) - f64::from(their_inverse > 0.0);
    let closing = tile.rows.drift(row) + theirs - own;
    0.5 * landing_speed2(attempt, [closing, normal], falling, tile.rows.gap(row))
        / (own_inverse + their_inverse)
}

/// The squared speed at which a `gap` closes. `closing` is the velocity of the other side against the
/// owner without contacts. `falling` is 1 if only the owner falls, −1 if only the other does, else 0.
pub(super) fn landing_speed2(
    attempt: &Attempt,
    [closing, normal]: [DVec3; 2],
    falling: f64,
    gap: f64,
) -> f64 {
    let fall = -attempt.gravity.dot(normal) * falling;
    let approach = closing.dot(normal) - fall * attempt.step / 2.0;
    (approach * approach + 2.0 * fall * gap.max(0.0)).max(0.0)
}
