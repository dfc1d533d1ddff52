//! The contacts at a trial pose: spheres by formula, grains on walls and parts by their geometry,
//! and bodies by the model's search.

use glam::DVec3;
use granum_base::NONE;
use granum_engine::params::ENVELOPE_MARGIN;
use granum_engine::{BodyContactFinder, CompiledScene, RigidState, Sphere, Surface};
use granum_geometry::{Path, Pose, WallContacts};
use granum_model::setup::Part;

use super::movers::Movers;
use super::system::RowSite;
use crate::machines::Walls;
use crate::setup::SurfaceTable;

/// Names one side of a contact, in the same way from step to step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SideId {
    /// By id.
    Grain(u32),
    Body(u32),
    /// The parts of bodies, as grains meet them, follow the walls.
    Wall(u32),
}

/// One point of contact at a trial pose.
#[derive(Clone, Copy)]
pub struct TrialContact {
    /// The active set holds such pairs, each with all its points.
    pub pair: [SideId; 2],
    pub site: RowSite,
    pub point: DVec3,
    /// It points towards the first side.
    pub normal: DVec3,
    pub gap: f64,
    /// The smaller radius or half-thickness, against which overlap is measured.
    pub thickness: f64,
    pub friction: f64,
    pub restitution: f64,
}

impl TrialContact {
    pub fn overlap(&self) -> f64 {
        (-self.gap / self.thickness).max(0.0)
    }

    /// The number of its wall, unless both sides are movers.
    pub fn wall(&self) -> Option<usize> {
        match (self.pair[1], self.site.movers[1]) {
            (SideId::Wall(wall), None) => Some(wall as usize),
            _ => None,
        }
    }
}

/// What the search for contacts needs besides the movers and the walls.
pub struct TrialContactFinder {
    of_bodies: BodyContactFinder,
    surfaces: SurfaceTable,
    parts: Vec<Part>,
    wall_tolerance: f64,
}

granum_base::carried!(TrialContactFinder {
    parts: of_bodies;
    rebuilt: surfaces, parts, wall_tolerance;
});

impl TrialContactFinder {
    /// See [`Backend::set_surfaces`](granum_engine::Backend::set_surfaces).
    pub fn set_surfaces(&mut self, of_grains: &[Surface], of_bodies: &[Surface]) {
        self.surfaces.entries = of_grains.to_vec();
        self.of_bodies.set_surfaces(of_bodies);
    }
    pub fn new(compiled: &mut CompiledScene) -> Self {
        Self {
            of_bodies: compiled.host.take_contact_finder(),
            surfaces: SurfaceTable::of(compiled),
            parts: compiled.machinery.parts.clone(),
            wall_tolerance: compiled.params.wall_tolerance(),
        }
    }

    /// The contacts of `movers` and the `walls` of `time`, whose gap two sides could close if each
    /// went `reach` in a `step`.
    pub fn contacts_at(
        &mut self,
        walls: &Walls,
        movers: &Movers,
        time: f64,
        [reach, step]: [f64; 2],
    ) -> Vec<TrialContact> {
        let mut contacts = self.between_bodies(walls, movers, time, [reach, step]);
        let is_free = |sphere: &Sphere| sphere.inverse_mass > 0.0;
        for grain @ (number, sphere) in movers.grains() {
            self.add_walls(walls, grain, movers, time, reach, &mut contacts);
            if is_free(sphere) {
                let others = movers.grains().filter(|&(n, s)| n > number || !is_free(s));
                contacts.extend(others.filter_map(|b| self.between_grains(grain, b, reach)));
            }
        }
        contacts
    }

    fn between_grains(
        &self,
        (first, a): (usize, &Sphere),
        (second, b): (usize, &Sphere),
        reach: f64,
    ) -> Option<TrialContact> {
        let (offset, thickness) = (a.position - b.position, a.radius.min(b.radius));
        let gap = offset.length() - a.radius - b.radius;
        (gap < 2.0 * reach + ENVELOPE_MARGIN * thickness).then(|| {
            let normal = offset.normalize_or(DVec3::Z);
            let surface = self.surfaces.between([a.material, b.material], true);
            TrialContact {
                pair: [SideId::Grain(a.id), SideId::Grain(b.id)],
                site: RowSite {
                    movers: [Some(first), Some(second)],
                    levers: [-a.radius * normal, b.radius * normal],
                },
                point: a.position - a.radius * normal,
                normal,
                gap,
                thickness,
                friction: surface.friction,
                restitution: surface.restitution,
            }
        })
    }

    /// Where the geometry of a wall or part is, and a part's body. None if the grain cannot meet
    /// it.
    fn place(
        &self,
        walls: &Walls,
        wall: usize,
        sphere: &Sphere,
        movers: &Movers,
        time: f64,
    ) -> Option<(Pose, Option<usize>)> {
        let wall_motions = &walls.boundaries.wall_motions;
        if let Some(motion) = wall_motions.get(wall) {
            let meets = motion.present && sphere.inverse_mass > 0.0;
            return meets.then(|| (motion.pose_at(time), None));
        }
        let part = &self.parts[wall - wall_motions.len()];
        let state = movers.bodies[part.body as usize].state;
        let origin = state.position + state.orientation * part.origin;
        let pose = Pose::new(origin, state.orientation * part.rotation);
        Some((pose, Some(part.body as usize)))
    }

    fn add_walls(
        &self,
        walls: &Walls,
        (number, sphere): (usize, &Sphere),
        movers: &Movers,
        time: f64,
        reach: f64,
        contacts: &mut Vec<TrialContact>,
    ) {
        let mut found = WallContacts::default();
        for (wall, data) in walls.data.iter().enumerate() {
            let Some((pose, body)) = self.place(walls, wall, sphere, movers, time) else {
                continue;
            };
            let path = Path {
                start: pose.local(sphere.position),
                travel: DVec3::ZERO,
                radius: sphere.radius,
                skin: 2.0 * reach + ENVELOPE_MARGIN * sphere.radius,
                tolerance: self.wall_tolerance,
            };
            data.geometry.touches(&path, &mut found);
            let materials = [sphere.material, data.material];
            let surface = self.surfaces.between(materials, false);
            contacts.extend(found.as_slice().iter().map(|contact| {
                let normal = pose.rotation * contact.normal;
                let point = sphere.position - sphere.radius * normal;
                let center = body.map_or(point, |body| movers.bodies[body].state.position);
                TrialContact {
                    pair: [SideId::Grain(sphere.id), SideId::Wall(wall as u32)],
                    site: RowSite {
                        movers: [Some(number), body],
                        levers: [-sphere.radius * normal, point - center],
                    },
                    point,
                    normal,
                    gap: contact.gap,
                    thickness: sphere.radius,
                    friction: surface.friction,
                    restitution: surface.restitution,
                }
            }));
        }
    }

    fn between_bodies(
        &mut self,
        walls: &Walls,
        movers: &Movers,
        time: f64,
        [reach, step]: [f64; 2],
    ) -> Vec<TrialContact> {
        // The search takes its margins from speeds, so it gets those that cover `reach`.
        let states = movers.bodies.iter().map(|body| RigidState {
            velocity: DVec3::X * reach / step,
            ..body.state
        });
        let states: Vec<_> = states.collect();
        let boundaries = &walls.boundaries;
        let found = self.of_bodies.contacts(&states, boundaries, time, step);
        let contacts = found.iter().map(|contact| {
            let [body, other] = contact.bodies;
            let partner = match other {
                NONE => SideId::Wall(contact.wall),
                _ => SideId::Body(other),
            };
            TrialContact {
                pair: [SideId::Body(body), partner],
                site: RowSite {
                    movers: contact.bodies.map(Movers::of_body),
                    levers: contact.levers,
                },
                point: states[body as usize].position + contact.levers[0],
                normal: contact.normal,
                gap: contact.gap,
                thickness: contact.thickness,
                friction: contact.friction,
                restitution: contact.restitution,
            }
        });
        contacts.collect()
    }

    /// The deepest overlap of a grain with a wall or part on its way, which a long step could
    /// cross.
    pub fn overlap_on_the_way(&self, walls: &Walls, ends: [&Movers; 2], times: [f64; 2]) -> f64 {
        let mut overlap = 0.0f64;
        for spheres in ends[0].spheres.iter().zip(&ends[1].spheres) {
            let spheres: [&Sphere; 2] = spheres.into();
            for (wall, data) in walls.data.iter().enumerate() {
                let seen = |end: usize| {
                    let (pose, _) = self.place(walls, wall, spheres[end], ends[end], times[end])?;
                    Some(pose.local(spheres[end].position))
                };
                if let (Some(from), Some(to)) = (seen(0), seen(1)) {
                    let radius = spheres[0].radius;
                    overlap = overlap.max(data.geometry.overlap_along(from, to - from, radius));
                }
            }
        }
        overlap
    }
}
