//! The contacts of bodies with each other and with walls, which the host finds before every step.

use glam::DVec3;
use granum_base::{Result, Units};
use granum_geometry::narrow_phase::PosedShape;
use granum_geometry::{Pose, Shape};
use granum_model::Scene;
use granum_model::setup::{BodyProperties, CollisionFilter, WallState};

use super::Mechanics;
use super::supplied::Pinned;
use crate::collision::Collider;
use crate::collision::OptionalCollider;
use crate::params::MAX_TRAVEL;
use crate::{
    Backend, ContactHistory, Coupling, HostState, Linkage, Mass, RigidContact, RigidState,
    SolverParams, Surface,
};

#[derive(Clone, Debug)]
pub(crate) struct Pairs {
    pub(super) filter: CollisionFilter,
    /// None if nothing can collide.
    pub(super) collider: OptionalCollider,
    pub(super) masses: Vec<Mass>,
    pub(super) couplings: Vec<Coupling>,
    /// Row by row, for every two materials.
    surfaces: Vec<Surface>,
    materials: usize,
    /// Those of the program.
    pub(super) supplied: Vec<Pinned>,
    /// Those of the last step with what it left of them, and their points.
    pub(super) last: Vec<(RigidContact, DVec3)>,
    /// The same for those that the backend found itself.
    pub(super) scouted: Vec<(RigidContact, DVec3)>,
}

/// The links of a step that is under way. Points are in internal coordinates, as it began.
pub(crate) struct Linked {
    pub(super) linkage: Linkage,
    /// Of each contact.
    points: Vec<DVec3>,
    /// The numbers among the supplied contacts of the last ones in `linkage`.
    supplied: Vec<usize>,
    /// Per wall, the point about which its torque is reported.
    pub(super) torque_centers: Vec<DVec3>,
}

impl Pairs {
    pub(super) fn new(filter: CollisionFilter) -> Self {
        Self {
            filter,
            collider: OptionalCollider(None),
            masses: Vec::new(),
            couplings: Vec::new(),
            surfaces: Vec::new(),
            materials: 0,
            supplied: Vec::new(),
            last: Vec::new(),
            scouted: Vec::new(),
        }
    }

    /// This can take long, so a survey leaves it out, and shapes that meet nothing are left out.
    pub(super) fn prepare(
        &mut self,
        scene: &Scene,
        rigids: &[BodyProperties],
        units: &Units,
        params: &SolverParams,
        surfaces: &[Surface],
    ) -> Result<()> {
        (self.surfaces, self.materials) = (surfaces.to_vec(), scene.materials().len());
        if !self.filter.has_pairs() {
            return Ok(());
        }
        let bodies =
            scene
                .bodies()
                .iter()
                .zip(rigids)
                .enumerate()
                .map(|(number, (body, rigid))| {
                    let met = (body.parts().iter()).filter(|part| {
                        self.filter.can_collide(number) && !matches!(part.shape(), Shape::External)
                    });
                    let solids = met.map(|part| PosedShape {
                        shape: part.shape().clone(),
                        pose: rigid.place(part),
                        material: part.material().0,
                    });
                    solids.collect()
                });
        let walls = scene
            .walls()
            .iter()
            .zip(rigids.len()..)
            .map(|(wall, number)| PosedShape {
                shape: if self.filter.can_collide(number) {
                    wall.shape().clone()
                } else {
                    Shape::External
                },
                pose: Pose::default(),
                material: wall.material().0,
            });
        let (bodies, walls): (Vec<Vec<_>>, Vec<_>) = (bodies.collect(), walls.collect());
        let collider = Collider::new(&bodies, &walls, units, self.materials, surfaces)?;
        self.collider.0 = Some(collider.with_params(params));
        Ok(())
    }

    pub(super) fn surface(&self, first: u32, second: u32) -> Surface {
        self.surfaces[first as usize * self.materials + second as usize]
    }

    /// Of any point of a body that can collide and bounds the step.
    fn top_speed(&self, states: &[RigidState], params: &SolverParams) -> f64 {
        let rebounds = self.collider.0.iter().flat_map(Collider::rebounds);
        let bodies = states.iter().zip(&self.masses).zip(rebounds).enumerate();
        let speeds = bodies.map(|(body, ((state, mass), rebound))| {
            f64::from(self.filter.can_collide(body)) * mass.pace_speed(state, params.gravity)
                + rebound
        });
        speeds.fold(0.0, f64::max)
    }

    /// Whether the next step needs a linkage of its own, if only to end the last one's contacts.
    pub fn are_due(&self) -> bool {
        self.collider.0.is_some() || !self.supplied.is_empty() || !self.last.is_empty()
    }

    /// The last step's contacts, and their points.
    pub fn last(&self) -> &[(RigidContact, DVec3)] {
        &self.last
    }

    /// Drops the list of the last step's contacts, but not their histories.
    pub fn forget_last(&mut self) {
        (self.last, self.scouted) = Default::default();
    }

    /// Takes what a step left of its contacts.
    pub(super) fn remember(&mut self, linked: &Linked, histories: &[ContactHistory]) {
        let found = linked.points.len() - linked.supplied.len();
        let (of_found, of_supplied) = histories.split_at(found.min(histories.len()));
        if let Some(collider) = &mut self.collider.0 {
            collider.remember(of_found);
        }
        for (&number, &history) in linked.supplied.iter().zip(of_supplied) {
            self.supplied[number].contact.history = history;
        }
        let contacts = linked.linkage.contacts.iter().zip(histories);
        let contacts = contacts.map(|(&contact, &history)| RigidContact { history, ..contact });
        self.last.clear();
        self.last
            .extend(contacts.zip(linked.points.iter().copied()));
    }
}

/// Gives the backend the contacts of its next step.
pub(crate) fn link(engine: &mut impl Backend) -> Result<Linked> {
    let states = engine.bodies()?;
    let linked = engine.host_mut().find_links(&states);
    engine.link(&linked.linkage)?;
    Ok(linked)
}

/// The longest that a backend will make the next step, with bodies of up to this `speed`. Without
/// gravity that is far below the solver parameters's longest, in which every body would be within reach of
/// every other.
fn expected_step(speed: f64, params: &SolverParams) -> f64 {
    match params.fixed_step {
        true => params.longest_step(),
        false => (MAX_TRAVEL * params.radius / speed).min(params.longest_step()),
    }
}

/// The speed that a piston may reach in the `step`, if a body strikes it at `body_speed`. It is 0 for
/// another wall.
fn piston_speed(
    track: &WallState,
    body_speed: f64,
    step: f64,
    units: &Units,
    params: &SolverParams,
) -> f64 {
    track.path.motion.piston.map_or(0.0, |(force, mass)| {
        let driven = force.length() / mass * units.time / units.speed();
        track.piston[1].abs() + step * (driven + params.gravity.length()) + body_speed
    })
}

impl HostState {
    pub(super) fn find_links(&mut self, states: &[RigidState]) -> Linked {
        let Self {
            mechanics: Mechanics { pairs, .. },
            surroundings,
            timeline,
            units,
            params,
            ..
        } = self;
        let tracks = surroundings.tracks.iter();
        let speed = pairs.top_speed(states, params);
        let step = expected_step(speed, params);
        let presence = |track: &WallState| {
            let (pose, own) = track.presence(timeline, units)?;
            Some((pose, own + piston_speed(track, speed, step, units, params)))
        };
        let walls: Vec<_> = tracks.clone().map(presence).collect();
        let (mut contacts, leeways) = match &mut pairs.collider.0 {
            Some(collider) => {
                let may_touch = |a, b| pairs.filter.may_touch(a, b);
                collider.find(states, &walls, params.gravity.length(), step, &may_touch)
            }
            None => (Vec::new(), vec![f64::INFINITY; states.len()]),
        };
        let mut supplied = Vec::new();
        for (number, pinned) in pairs.supplied.iter().enumerate() {
            if let Some(contact) = pinned.follow(states, &walls, units) {
                contacts.push(contact);
                supplied.push(number);
            }
        }
        let point = |contact: &RigidContact| {
            states[contact.bodies[0] as usize].position + contact.levers[0]
        };
        Linked {
            points: contacts.iter().map(point).collect(),
            linkage: Linkage::new(states.len(), &pairs.couplings, contacts, leeways),
            supplied,
            torque_centers: tracks
                .map(|track| units.point(track.torque_center(timeline, units)))
                .collect(),
        }
    }
}

granum_base::carried!(Pairs {
    values: supplied, last, scouted;
    parts: collider;
    rebuilt: filter, masses, couplings, surfaces, materials;
});
