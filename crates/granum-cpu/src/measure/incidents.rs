//! Says where a step had a nip, overlapped too much, or did not settle.
//! Twin of `shaders/measure/incidents.wgsl`.

use granum_base::NONE;
use granum_engine::{Incident, IncidentKind};

use crate::control::GuardFindings;
use crate::grains::Grains;
use crate::rows::split;
use crate::setup::Setup;
use crate::tile::{Tile, WorstGrain};
use granum_base::lanes::Real;

/// Collective: the incidents of the main solve, before the grains move for a `step`.
pub fn find_incidents<T: Real>(
    setup: &Setup,
    findings: &GuardFindings,
    converged: bool,
    step: f64,
    grains: &Grains,
    tiles: &[Tile<T>],
) -> Vec<Incident> {
    let overlaps = findings.overlap > setup.params.max_overlap;
    if !(findings.nipped || overlaps || !converged) {
        return Vec::new();
    }
    let mut incidents = Vec::new();
    let mut note = |kind, at| incidents.push(incident(setup, kind, at, grains, tiles));
    let (mut deepest, mut unsettled) = (WorstGrain::default(), WorstGrain::default());
    for tile in tiles {
        let (rows, nips) = (&tile.rows, tile.nips());
        deepest.include(tile.deepest_traced.size, tile.deepest_traced.grain);
        let contacts: Vec<_> = tile.contacts().collect();
        for own in contacts.chunk_by(|a, b| a.owner == b.owner) {
            let grain = own[0].owner;
            if own.iter().any(|contact| nips.is_pinched(contact.row)) {
                let undefined = own.iter().any(|contact| nips.is_undefined(contact.row));
                let kind = [IncidentKind::Crush, IncidentKind::Nip][usize::from(undefined)];
                note(kind, (grain, 0.0));
            }
            for contact in own.iter().filter(|contact| !nips.is_nipped(contact.row)) {
                let (pack, lane) = split(contact.row);
                let gain = rows.packs[pack].gain[lane].into().max(f64::MIN_POSITIVE);
                unsettled.include(rows.last_change(contact.row).length() / gain, grain);
                deepest.include(-rows.end_gap(contact.row, step), grain);
            }
        }
    }
    if overlaps && deepest.size > setup.params.max_overlap {
        note(IncidentKind::Overlap, (deepest.grain, deepest.size));
    }
    if !converged && unsettled.size > 0.0 {
        note(IncidentKind::Unsettled, (unsettled.grain, unsettled.size));
    }
    setup.ranks.gather(incidents)
}

/// An incident of this `size` at the grain with this index.
pub fn incident<T: Real>(
    setup: &Setup,
    kind: IncidentKind,
    (grain, size): (usize, f64),
    grains: &Grains,
    tiles: &[Tile<T>],
) -> Incident {
    Incident {
        kind,
        sphere: grains.spheres[grain].id,
        position: grains.spheres[grain].position,
        walls: loaded_walls(&tiles[grain / setup.tile_size()], grain),
        size,
    }
}

/// The two walls or parts that press hardest on a grain, or `NONE`.
fn loaded_walls<T: Real>(tile: &Tile<T>, grain: usize) -> [u32; 2] {
    let own = tile.planar_of(grain as u32);
    let mut impulses: Vec<_> = own
        .map(|planar| (tile.net_impulse(planar.row).length(), planar.wall))
        .filter(|&(impulse, wall)| impulse > 0.0 && wall != NONE)
        .collect();
    impulses.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut walls = impulses.into_iter().map(|(_, wall)| wall);
    let hardest = walls.next().unwrap_or(NONE);
    [hardest, walls.find(|&wall| wall != hardest).unwrap_or(NONE)]
}
