//! Gives a step's incidents their time, their place in metres and the names of their walls.

use glam::DVec3;
use granum_base::{GrainId, NONE};
use granum_model::{Location, Nip, Partner, Report, Scene};

use super::{HostState, Incident, IncidentKind, StepRecord};

/// A nip goes on if its grain is pinched again within this many steps of a bed at rest.
const NIP_PAUSE: f64 = 8.0;

/// The names of a scene's walls and of its bodies, by id.
#[derive(Clone, Debug)]
pub(super) struct Names {
    walls: Vec<String>,
    bodies: Vec<String>,
}

impl Names {
    pub fn of(scene: &Scene) -> Self {
        Self {
            walls: scene.walls().iter().map(|w| w.name().into()).collect(),
            bodies: scene.bodies().iter().map(|b| b.name().into()).collect(),
        }
    }
}

impl HostState {
    /// Adds the incidents of the step that has just been entered to its `report`.
    pub(super) fn locate_incidents(&self, record: &StepRecord, report: &mut Report) {
        let time = self
            .timeline
            .seconds(self.ticks() - u64::from(record.ticks));
        let locate = |kind| {
            let incidents = record.incidents.iter().filter(|found| found.kind == kind);
            let worst =
                incidents.max_by(|a, b| a.size.total_cmp(&b.size).then(b.sphere.cmp(&a.sphere)));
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
        let mut nips: Vec<&Incident> = record.incidents.iter().filter(is_nip).collect();
        nips.sort_by_key(|incident| (incident.sphere, incident.walls));
        notes.nips.pause = NIP_PAUSE * self.params.rest_step * self.units.time;
        for incident in nips {
            notes.nips.add(&Nip::new(
                time,
                report.seconds,
                GrainId(self.grain_table.owner(incident.sphere)),
                self.metres(incident.position),
                self.equipment(incident),
                incident.kind == IncidentKind::Crush,
            ));
        }
    }

    /// Where no grain is to blame for a miss, names the deepest contact of a body.
    pub(super) fn locate_at_bodies(&self, report: &mut Report) {
        let unplaced = [&mut report.notes.overlap, &mut report.notes.unsettled];
        for location in unplaced
            .into_iter()
            .flatten()
            .filter(|at| at.position.is_none())
        {
            let depth = |contact: &super::RigidContact| -contact.gap / contact.thickness;
            let contacts = self.mechanics.pairs.last().iter();
            if let Some((contact, point)) =
                contacts.max_by(|a, b| depth(&a.0).total_cmp(&depth(&b.0)))
            {
                let bodies = contact
                    .bodies
                    .iter()
                    .filter_map(|&n| self.names.bodies.get(n as usize));
                let wall = self.names.walls.get(contact.wall as usize);
                location.position = Some(self.metres(*point));
                location.equipment = bodies.chain(wall).cloned().collect();
            }
        }
    }

    fn metres(&self, point: DVec3) -> DVec3 {
        self.units.metres(self.cell().wrap(point))
    }

    /// The names of an incident's walls, and of the bodies of its parts.
    fn equipment(&self, incident: &Incident) -> Vec<String> {
        let walls = incident.walls.iter().filter(|&&wall| wall != NONE);
        let names = walls.filter_map(|&wall| match self.wall_or_body(wall) {
            Partner::Body(body) => self.names.bodies.get(body.index()),
            _ => self.names.walls.get(wall as usize),
        });
        let mut names: Vec<String> = names.cloned().collect();
        names.dedup();
        names
    }
}
