//! Gives a step's incidents their time, their place in metres and the names of their walls.

use glam::DVec3;
use granum_base::{Cell, GrainId, NONE, Units};
use granum_model::{Location, Nip, Partner, Report, Scene};

use crate::data::{Incident, IncidentKind, RigidContact};
use crate::grains::GrainTable;
use crate::machines::Bodies;

/// The names of a scene's walls and of its bodies, by id.
#[derive(Clone, Debug)]
pub(crate) struct EquipmentNames {
    walls: Vec<String>,
    bodies: Vec<String>,
}

impl EquipmentNames {
    pub fn of(scene: &Scene) -> Self {
        Self {
            walls: scene.walls().iter().map(|w| w.name().into()).collect(),
            bodies: scene.bodies().iter().map(|b| b.name().into()).collect(),
        }
    }
}

/// Turns what a backend says of one step into locations that a user can find.
pub(super) struct Locator<'a> {
    pub cell: Cell,
    pub units: &'a Units,
    pub names: &'a EquipmentNames,
    pub bodies: &'a Bodies,
}

impl Locator<'_> {
    /// Adds the worst incident of each kind to the step's `report`, and every nip.
    /// The step began at `time`, in s.
    pub fn add_incidents(
        &self,
        time: f64,
        incidents: &[Incident],
        grains: &GrainTable,
        report: &mut Report,
    ) {
        let locate = |kind| {
            let of_kind = incidents.iter().filter(|found| found.kind == kind);
            let worst =
                of_kind.max_by(|a, b| a.size.total_cmp(&b.size).then(b.sphere.cmp(&a.sphere)));
            Location::new(
                time,
                worst.map(|incident| self.metres(incident.position)),
                worst.map_or(Vec::new(), |incident| self.equipment(incident)),
            )
        };
        let notes = &mut report.notes;
        notes.overlap = (report.overlapping_steps > 0).then(|| locate(IncidentKind::Overlap));
        notes.unsettled = (report.unconverged_steps > 0).then(|| locate(IncidentKind::Unsettled));
        notes.conflict =
            (report.conflict.steps > 0).then_some(Location::new(time, None, Vec::new()));
        notes.escape = Some(locate(IncidentKind::Escape)).filter(|at| at.position.is_some());

        let is_nip = |i: &&Incident| matches!(i.kind, IncidentKind::Nip | IncidentKind::Crush);
        let mut nips: Vec<&Incident> = incidents.iter().filter(is_nip).collect();
        nips.sort_by_key(|incident| (incident.sphere, incident.walls));
        for incident in nips {
            notes.nips.add(&Nip::new(
                time,
                report.seconds,
                GrainId(grains.owner(incident.sphere)),
                self.metres(incident.position),
                self.equipment(incident),
                incident.kind == IncidentKind::Crush,
            ));
        }
    }

    /// Where no grain caused an overlap or an unsettled solve, names the deepest contact of a body.
    pub fn add_deepest_contact(&self, contacts: &[(RigidContact, DVec3)], report: &mut Report) {
        let depth = |(contact, _): &(RigidContact, _)| -contact.gap / contact.thickness;
        let locations = (report.notes.overlap.iter_mut()).chain(&mut report.notes.unsettled);
        for location in locations.filter(|at| at.position.is_none()) {
            let deepest = contacts.iter().max_by(|a, b| depth(a).total_cmp(&depth(b)));
            if let Some((contact, point)) = deepest {
                let bodies =
                    (contact.bodies.iter()).filter_map(|&n| self.names.bodies.get(n as usize));
                let wall = self.names.walls.get(contact.wall as usize);
                location.position = Some(self.metres(*point));
                location.equipment = bodies.chain(wall).cloned().collect();
            }
        }
    }

    fn metres(&self, point: DVec3) -> DVec3 {
        self.units.metres(self.cell.wrap(point))
    }

    /// The names of the walls and bodies in an incident.
    fn equipment(&self, incident: &Incident) -> Vec<String> {
        let EquipmentNames { walls, bodies } = self.names;
        let numbers = incident.walls.iter().filter(|&&wall| wall != NONE);
        let names = numbers.filter_map(|&n| match self.bodies.wall_or_body(n, walls.len()) {
            Partner::Body(body) => bodies.get(body.index()),
            _ => walls.get(n as usize),
        });
        let mut names: Vec<String> = names.cloned().collect();
        names.dedup();
        names
    }
}
