//! Gives a step's incidents their time, their place in metres and the names of their walls.

use glam::DVec3;
use granum_base::{GrainId, NONE};
use granum_model::{Location, Nip, Partner, Report};

use super::state::HostState;
use crate::data::{Incident, IncidentKind, RigidContact};

/// Adds the worst incident of each kind to the step's `report`, and every nip.
/// The step began at `time`, in s.
pub(super) fn add_incidents(
    host: &HostState,
    time: f64,
    incidents: &[Incident],
    report: &mut Report,
) {
    let locate = |kind| {
        let of_kind = incidents.iter().filter(|found| found.kind == kind);
        let worst = of_kind.max_by(|a, b| a.size.total_cmp(&b.size).then(b.sphere.cmp(&a.sphere)));
        let of_bodies = || {
            incidents
                .iter()
                .find(|found| found.kind == IncidentKind::BodyContact)
        };
        let worst = worst.or_else(|| of_bodies().filter(|_| kind != IncidentKind::Escape));
        Location::new(
            time,
            worst.map(|incident| metres(host, incident.position)),
            worst.map_or(Vec::new(), |incident| equipment(host, incident)),
        )
    };
    let notes = &mut report.notes;
    notes.overlap = (report.overlapping_steps > 0).then(|| locate(IncidentKind::Overlap));
    notes.unsettled = (report.unconverged_steps > 0).then(|| locate(IncidentKind::Unsettled));
    notes.conflict = (report.conflict.steps > 0).then_some(Location::new(time, None, Vec::new()));
    notes.escape = Some(locate(IncidentKind::Escape)).filter(|at| at.position.is_some());

    let is_nip = |i: &&Incident| matches!(i.kind, IncidentKind::Nip | IncidentKind::Crush);
    let mut nips: Vec<&Incident> = incidents.iter().filter(is_nip).collect();
    nips.sort_by_key(|incident| (incident.sphere, incident.walls));
    for incident in nips {
        notes.nips.add(&Nip::new(
            time,
            report.seconds,
            GrainId(host.grain_table.owner(incident.sphere)),
            metres(host, incident.position),
            equipment(host, incident),
            incident.kind == IncidentKind::Crush,
        ));
    }
}

/// Where no grain caused an overlap or an unsettled solve, names the deepest contact of a body.
pub(super) fn add_deepest_contact(host: &HostState, report: &mut Report) {
    let contacts = &host.machines.contacts.last;
    let depth = |(contact, _): &(RigidContact, _)| -contact.gap / contact.thickness;
    let locations = (report.notes.overlap.iter_mut()).chain(&mut report.notes.unsettled);
    for location in locations.filter(|at| at.position.is_none()) {
        let deepest = contacts.iter().max_by(|a, b| depth(a).total_cmp(&depth(b)));
        if let Some((contact, point)) = deepest {
            let bodies = (contact.bodies.iter()).filter_map(|&n| host.body_names.get(n as usize));
            let wall = host.wall_names.get(contact.wall as usize);
            location.position = Some(metres(host, *point));
            location.equipment = bodies.chain(wall).cloned().collect();
        }
    }
}

fn metres(host: &HostState, point: DVec3) -> DVec3 {
    host.units.metres(host.cell().wrap(point))
}

/// The names of the walls and bodies in an incident.
fn equipment(host: &HostState, incident: &Incident) -> Vec<String> {
    let (walls, bodies) = (&host.wall_names, &host.machines.bodies);
    if incident.kind == IncidentKind::BodyContact {
        let name = |owner: u32| {
            host.body_names
                .iter()
                .chain(walls)
                .nth(owner as usize)
                .cloned()
        };
        return incident.walls.into_iter().filter_map(name).collect();
    }
    let numbers = incident.walls.iter().filter(|&&wall| wall != NONE);
    let names = numbers.filter_map(|&n| match bodies.wall_or_body(n, walls.len()) {
        Partner::Body(body) => host.body_names.get(body.index()),
        _ => walls.get(n as usize),
    });
    let mut names: Vec<String> = names.cloned().collect();
    names.dedup();
    names
}
