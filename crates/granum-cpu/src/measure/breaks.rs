//! Finds the grains that a step may break. Twin of `shaders/measure/breaks.wgsl`.

use granum_base::lanes::Real;
use granum_base::{NONE, UNLIMITED};
use granum_engine::{Incident, IncidentKind, Sphere};

use super::impacts::impact_energy;
use crate::contacts::Contacts;
use crate::control::Attempt;
use crate::grains::Grains;
use crate::setup::Setup;

/// Collective: those of the main solve, before the grains move.
///
/// Two grains share the energy of an impact equally. A crushing force breaks the weaker, or else the smaller.
pub fn find_breaks<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    grains: &Grains,
    contacts: &Contacts<T>,
) -> Vec<Incident> {
    if !setup.params.has_breakage {
        return Vec::new();
    }
    let own_surface = |sphere: &Sphere| setup.surfaces.between([sphere.material; 2], false);
    let mut breaks = Vec::new();
    for tile in &contacts.tiles {
        for contact in tile.contacts() {
            let energy = impact_energy(attempt, grains, &contacts.motions, tile, &contact);
            let (row, nips) = (contact.row, tile.nips());
            // A solve may touch the limit of a force in passing, but then the grain does not give way.
            let gives_way =
                tile.rows.gap(row) < -setup.params.overlap_limit * tile.rows.radius(row);
            let is_crushed = gives_way && nips.is_pinched(row) && !nips.is_undefined(row);
            if energy <= 0.0 && !is_crushed {
                continue;
            }
            let (owner, other) = (
                &grains.spheres[contact.owner],
                grains.spheres.get(contact.other as usize),
            );
            let strength = |sphere: &Sphere| {
                (
                    own_surface(sphere).crushing_strength,
                    grains.size_of(sphere),
                )
            };
            let weaker = other
                .filter(|other| strength(other) < strength(owner))
                .unwrap_or(owner);
            let share = if other.is_some() { 0.5 } else { 1.0 };
            for sphere in std::iter::once(owner).chain(other) {
                let size = match is_crushed && sphere.id == weaker.id {
                    true => UNLIMITED,
                    false => 2.0 * grains.size_of(sphere) * share * energy * sphere.inverse_mass,
                };
                let surface = own_surface(sphere);
                if size >= surface.breaking_impact
                    && grains.size_of(sphere) >= surface.breaking_radius
                    && sphere.inverse_mass > 0.0
                {
                    breaks.push(Incident {
                        kind: IncidentKind::Break,
                        sphere: sphere.id,
                        position: sphere.position,
                        walls: [NONE; 2],
                        size,
                    });
                }
            }
        }
    }
    setup.ranks.gather(breaks)
}
