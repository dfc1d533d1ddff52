//! The maps of the walls: normal impulse, energy of approach, wear and traction, for each triangle.

use glam::DVec3;

use super::impacts::landing_speed2;
use super::meters::Meters;
use crate::contacts::{Contacts, Motions};
use crate::control::Attempt;
use crate::grains::Grains;
use crate::machines::Walls;
use crate::rows::{PlanarContact, split, wear};
use crate::tile::Tile;
use granum_base::lanes::Real;

/// Adds a solve to the maps, before the grains move.
pub fn add_to_maps<T: Real>(
    attempt: &Attempt,
    grains: &Grains,
    walls: &Walls,
    contacts: &Contacts<T>,
    meters: &mut Meters,
) {
    if meters.maps.iter().all(Vec::is_empty) {
        return;
    }
    for tile in &contacts.tiles {
        for planar in &tile.planar_contacts {
            if let Some(contact) = planar.on_wall()
                && let Some(map) = meters.maps.get_mut(planar.wall as usize)
                && let Some(sums) = map.get_mut(contact.triangle as usize)
            {
                let terms = map_terms(attempt, grains, &contacts.motions, tile, planar);
                *sums = (DVec3::from(*sums) + terms).to_array();
                let (wall, triangle) = (planar.wall as usize, contact.triangle as usize);
                let (frame, sphere) = (
                    &walls.frames[wall],
                    planar.shifted(0, &grains.spheres[planar.owner as usize]),
                );
                let impulse =
                    frame.rotation.conjugate() * -tile.load(planar.row, attempt.pass).impulse;
                let point =
                    frame.local(sphere.position - sphere.radius * tile.rows.normal(planar.row));
                let center = terms.x.max(0.0) * point.extend(1.0);
                meters.add(
                    meters.layout.impulses(wall).start + 3 * triangle,
                    &impulse.to_array(),
                );
                meters.add(
                    meters.layout.centers(wall).start + 4 * triangle,
                    &center.to_array(),
                );
            }
        }
    }
}

/// What one contact adds to the three sums of its triangle.
fn map_terms<T: Real>(
    attempt: &Attempt,
    grains: &Grains,
    motions: &Motions<T>,
    tile: &Tile<T>,
    planar: &PlanarContact,
) -> DVec3 {
    let (rows, row, owner) = (&tile.rows, planar.row, planar.owner as usize);
    let (normal, load) = (rows.normal(row), tile.load(row, attempt.pass));
    let of_load = DVec3::new(load.impulse.dot(normal), load.energy, load.wear);
    if tile.nips().is_undefined(row) {
        return of_load;
    }
    let (sphere, solved) = (&grains.spheres[owner], &motions.solved[owner]);
    let (impulse, drift) = (rows.impulse(row), rows.drift(row));
    let (start, spin) = motions.start(owner, sphere, attempt);
    let surplus = motions.surplus(owner, attempt.step);
    let before = (start - attempt.span * attempt.gravity, spin);
    let ([shift, _], share) = (
        rows.shifts_of(row),
        planar.convex().map_or(1.0, |contact| contact.share.into()),
    );
    let slips = [before, (solved.velocity(), solved.spin())].map(|(velocity, spin)| {
        (velocity + surplus - drift - spin.cross(normal - shift)).reject_from_normalized(normal)
    });
    let ((pack, lane), normal_impulse) = (split(row), impulse.dot(normal));
    let friction = rows.packs[pack].friction[lane].into();
    let tangential = impulse - normal_impulse * normal;
    let wear = wear(normal_impulse, tangential, friction, slips);

    let speed2 = landing_speed2(attempt, [drift - start, normal], 1.0, rows.gap(row));
    let landed = normal_impulse > 0.0 && tile.models.lands(row);
    let energy = f64::from(landed) * share * 0.5 * speed2 / sphere.inverse_mass;
    of_load + DVec3::new(0.0, energy, wear)
}
