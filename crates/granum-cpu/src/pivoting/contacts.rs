//! The contacts at a trial pose: spheres by formula, grains on walls and parts by their geometry,
//! and bodies by the model's search.

use glam::DVec3;
use granum_base::NONE;
use granum_engine::params::SKIN_MARGIN;
use granum_engine::{RigidState, Sphere, Surface};
use granum_geometry::{Path, Pose, WallContacts};

use super::Stepper;
use super::movers::Movers;
use super::system::Site;

/// One side of a contact. It means the same from step to step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// By id.
    Grain(u32),
    Body(u32),
    /// The parts of bodies, as grains meet them, follow the walls.
    Wall(u32),
}

#[derive(Clone, Copy)]
pub struct Contact {
    /// The active set holds such pairs, each with all its points.
    pub pair: [Side; 2],
    pub site: Site,
    pub point: DVec3,
    /// Towards the first.
    pub normal: DVec3,
    pub gap: f64,
    /// The smaller radius or half-thickness, against which overlap is measured.
    pub thickness: f64,
    pub friction: f64,
    pub restitution: f64,
}

impl Contact {
    pub fn overlap(&self) -> f64 {
        (-self.gap / self.thickness).max(0.0)
    }

    /// The number of its wall, unless both sides are movers.
    pub fn wall(&self) -> Option<usize> {
        match (self.pair[1], self.site.movers[1]) {
            (Side::Wall(wall), None) => Some(wall as usize),
            _ => None,
        }
    }
}

impl Stepper {
    /// Those of `movers` and the walls of `time` whose gap two sides could close if each went `reach`.
    pub(super) fn contacts_at(&mut self, movers: &Movers, time: f64, reach: f64) -> Vec<Contact> {
        let mut contacts = self.between_bodies(movers, time, reach);
        let is_free = |sphere: &Sphere| sphere.inverse_mass > 0.0;
        for grain @ (number, sphere) in movers.grains() {
            self.add_walls(grain, movers, time, reach, &mut contacts);
            if is_free(sphere) {
                let others = movers.grains().filter(|&(n, s)| n > number || !is_free(s));
                contacts.extend(others.filter_map(|b| self.between_grains(grain, b, reach)));
            }
        }
        contacts
    }

    fn surface(&self, first: u32, second: u32, is_grain: bool) -> Surface {
        Surface::between(&self.surfaces, self.materials, [first, second], is_grain)
    }

    fn between_grains(
        &self,
        (first, a): (usize, &Sphere),
        (second, b): (usize, &Sphere),
        reach: f64,
    ) -> Option<Contact> {
        let (offset, thickness) = (a.position - b.position, a.radius.min(b.radius));
        let gap = offset.length() - a.radius - b.radius;
        (gap < 2.0 * reach + SKIN_MARGIN * thickness).then(|| {
            let (normal, surface) = (
                offset.normalize_or(DVec3::Z),
                self.surface(a.material, b.material, true),
            );
            Contact {
                pair: [Side::Grain(a.id), Side::Grain(b.id)],
                site: Site {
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

    /// Where the geometry of a wall or part is, and a part's body. None if the grain cannot meet it.
    pub(super) fn place(
        &self,
        wall: usize,
        sphere: &Sphere,
        movers: &Movers,
        time: f64,
    ) -> Option<(Pose, Option<usize>)> {
        let wall_motions = &self.surroundings.boundaries.wall_motions;
        if let Some(wall_motion) = wall_motions.get(wall) {
            let meets = wall_motion.present && sphere.inverse_mass > 0.0;
            return meets.then(|| (wall_motion.pose_at(time), None));
        }
        let part = &self.parts[wall - wall_motions.len()];
        let state = movers.bodies[part.body as usize].state;
        let origin = state.position + state.orientation * part.origin;
        let pose = Pose::new(origin, state.orientation * part.rotation);
        Some((pose, Some(part.body as usize)))
    }

    fn add_walls(
        &self,
        (number, sphere): (usize, &Sphere),
        movers: &Movers,
        time: f64,
        reach: f64,
        contacts: &mut Vec<Contact>,
    ) {
        let mut touches = WallContacts::default();
        for (wall, barrier) in self.surroundings.walls.iter().enumerate() {
            let Some((pose, body)) = self.place(wall, sphere, movers, time) else {
                continue;
            };
            let path = Path {
                start: local(pose, sphere.position),
                travel: DVec3::ZERO,
                radius: sphere.radius,
                envelope: 2.0 * reach + SKIN_MARGIN * sphere.radius,
                tolerance: self.params.wall_tolerance(),
            };
            barrier.geometry.touches(&path, &mut touches);
            let surface = self.surface(sphere.material, barrier.material, false);
            contacts.extend(touches.as_slice().iter().map(|touch| {
                let normal = pose.rotation * touch.normal;
                let point = sphere.position - sphere.radius * normal;
                let center = body.map_or(point, |body| movers.bodies[body].state.position);
                Contact {
                    pair: [Side::Grain(sphere.id), Side::Wall(wall as u32)],
                    site: Site {
                        movers: [Some(number), body],
                        levers: [-sphere.radius * normal, point - center],
                    },
                    point,
                    normal,
                    gap: touch.gap,
                    thickness: sphere.radius,
                    friction: surface.friction,
                    restitution: surface.restitution,
                }
            }));
        }
    }

    fn between_bodies(&mut self, movers: &Movers, time: f64, reach: f64) -> Vec<Contact> {
        // The search takes its margins from speeds, so it gets those that cover `reach`.
        let step = self.control.step();
        let states = movers.bodies.iter().map(|body| RigidState {
            velocity: DVec3::X * reach / step,
            ..body.state
        });
        let states: Vec<_> = states.collect();
        let found =
            (self.contact_finder).contacts(&states, &self.surroundings.boundaries, time, step);
        let contacts = found.iter().map(|contact| {
            let [body, other] = contact.bodies;
            let partner = match other {
                NONE => Side::Wall(contact.wall),
                _ => Side::Body(other),
            };
            Contact {
                pair: [Side::Body(body), partner],
                site: Site {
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

    /// The deepest overlap of a grain with a wall or part on its way, which a long step could cross.
    pub(super) fn overlap_on_the_way(&self, ends: [&Movers; 2], times: [f64; 2]) -> f64 {
        let mut overlap = 0.0f64;
        for spheres in ends[0].spheres.iter().zip(&ends[1].spheres) {
            let spheres: [&Sphere; 2] = spheres.into();
            for (wall, barrier) in self.surroundings.walls.iter().enumerate() {
                let seen = |end: usize| {
                    let (pose, _) = self.place(wall, spheres[end], ends[end], times[end])?;
                    Some(local(pose, spheres[end].position))
                };
                if let (Some(from), Some(to)) = (seen(0), seen(1)) {
                    let geometry = &barrier.geometry;
                    overlap =
                        overlap.max(geometry.overlap_along(from, to - from, spheres[0].radius));
                }
            }
        }
        overlap
    }
}

fn local(pose: Pose, point: DVec3) -> DVec3 {
    pose.rotation.conjugate() * (point - pose.position)
}
