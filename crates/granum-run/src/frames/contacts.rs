//! The contacts of a frame, as lines along which force passes.

use glam::DVec3;
use granum_base::Ranks;
use granum_engine::World;
use granum_io::frames::{Array, Cells, PolyData};
use granum_model::{BodyState, Grain, GrainId, Partner, Result};

use super::partners::{self, RemoteContact};

struct Link {
    /// In m.
    ends: [DVec3; 2],
    /// The ids of the grains at the ends; −1 for a wall or a body.
    ids: [i32; 2],
    /// On the first end, in N.
    force: DVec3,
    normal: DVec3,
}

/// Collective: the lines, and for each of `grains` the sum of the sizes of its normal forces, in N.
///
/// A line joins the centres of two grains, or else a centre and the point of contact.
pub(super) fn network(
    world: &mut dyn World,
    grains: &[Grain],
    bodies: &[BodyState],
    periodic: [bool; 3],
    ranks: &Ranks,
) -> Result<(PolyData, Vec<f64>)> {
    let period = (world.periodic_cell()).map_or(DVec3::ONE, |[low, high]| high - low);
    let whole_periods = |way: DVec3| {
        let nearest = (way / period).round() * period;
        DVec3::select(periodic.into(), nearest, DVec3::ZERO)
    };
    let rank = |id: GrainId| grains.binary_search_by_key(&Some(id), Grain::id).ok();
    let (mut links, mut loads) = (Vec::new(), vec![0.0; grains.len()]);
    let mut remote = Vec::new();
    for contact in world.contacts()? {
        let Some(first) = rank(contact.grain) else {
            continue;
        };
        let load = contact.force.dot(contact.normal).abs();
        let start = grains[first].position();
        let (mut end, mut other_id) = (contact.point, -1);
        loads[first] += load;
        if let Partner::Grain(other) = contact.partner {
            other_id = other.index() as i32;
            if let Some(second) = rank(other) {
                loads[second] += load;
                end = grains[second].position();
                end -= whole_periods(end - start);
            } else {
                let link = links.len();
                remote.push(RemoteContact { link, other, load });
            }
        }
        links.push(Link {
            ends: [start, end],
            ids: [contact.grain.index() as i32, other_id],
            force: contact.force,
            normal: contact.normal,
        });
    }
    if ranks.are_several() {
        for (link, center) in partners::visit(ranks, &remote, grains, &mut loads) {
            let [start, end] = &mut links[link].ends;
            *end = center - whole_periods(center - *start);
        }
    }
    let of_bodies = world.body_contacts().into_iter();
    links.extend(
        of_bodies
            .filter(|_| ranks.is_first())
            .filter_map(|contact| {
                let body = bodies.get(contact.body.index())?;
                Some(Link {
                    ends: [body.center_of_mass, contact.point],
                    ids: [-1; 2],
                    force: contact.force,
                    normal: contact.normal,
                })
            }),
    );
    let in_turn = (0..links.len() as u32).map(|n| [2 * n, 2 * n + 1]);
    let lines = PolyData {
        points: links.iter().flat_map(|link| link.ends).collect(),
        cells: Cells::Lines(in_turn.collect()),
        point_data: Vec::new(),
        cell_data: vec![
            Array::whole("id1", links.iter().map(|link| link.ids[0])),
            Array::whole("id2", links.iter().map(|link| link.ids[1])),
            Array::vectors("force", links.iter().map(|link| link.force)),
            Array::scalars("normal_force", links.iter().map(|l| l.force.dot(l.normal))),
        ],
    };
    Ok((lines, loads))
}
