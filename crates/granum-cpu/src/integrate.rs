//! Commits a solve: moves and turns the grains, and sums what the next step and the report need.

use glam::{DQuat, DVec3};
use granum_model::engine::recipe::FREE_FLIGHT;
use granum_model::engine::{Body, NONE};
use rayon::prelude::*;

use crate::build_contacts::free_motion;
use crate::control::Attempt;
use crate::lanes::{LANES, Real};
use crate::step::Simulation;
use crate::tile::{Motion, NOT_LANDED, Source, Tile, split};

/// Over all grains, after a step.
#[derive(Clone, Copy)]
pub struct Totals {
    pub kinetic_energy: f64,
    /// The sum of the speeds.
    pub speed: f64,
    pub top_speed: f64,
    /// The sum of the envelopes.
    pub envelope: f64,
    /// The longest next step in which no grain is expected to leave its envelope.
    pub covered_step: f64,
}

impl Default for Totals {
    fn default() -> Self {
        Self {
            kinetic_energy: 0.0,
            speed: 0.0,
            top_speed: 0.0,
            envelope: 0.0,
            covered_step: f64::MAX,
        }
    }
}

impl Totals {
    fn and(self, other: Self) -> Self {
        Self {
            kinetic_energy: self.kinetic_energy + other.kinetic_energy,
            speed: self.speed + other.speed,
            top_speed: self.top_speed.max(other.top_speed),
            envelope: self.envelope + other.envelope,
            covered_step: self.covered_step.min(other.covered_step),
        }
    }
}

impl<T: Real> Simulation<T> {
    /// Per wall, the impulse of the grains on it and its moment about the origin.
    pub fn wall_impulses(&self) -> Vec<[DVec3; 2]> {
        let mut sums = vec![[DVec3::ZERO; 2]; self.walls];
        for tile in &self.tiles {
            for special in tile.specials.iter().filter(|special| special.other == NONE) {
                let wall = match special.source {
                    Source::Face(n) => self.faces[n].wall,
                    Source::Supplied(n) => self.supplied[n].wall,
                };
                let (pack, lane) = split(special.row);
                let (pack, body) = (&tile.packs[pack], &self.bodies[special.owner as usize]);
                let impulse = -pack.impulse.get(lane);
                let point = body.position - body.radius * pack.normal.get(lane);
                let [linear, angular] = &mut sums[wall as usize];
                *linear += impulse;
                *angular += point.cross(impulse);
            }
        }
        sums
    }

    pub fn integrate(&mut self, attempt: &Attempt) -> Totals {
        self.move_supplied(attempt.step);
        let gained_speed = self.recipe.gravity.length() * self.recipe.longest_step();
        let bodies = self.bodies.par_chunks_mut(self.schedule.tile_grains());
        let totals = bodies.zip(&mut self.tiles).map(|(bodies, tile)| {
            note_landings(tile);
            let mut totals = Totals::default();
            for (index, body) in (tile.first..).zip(bodies) {
                advance(body, &self.motions[index], attempt);
                let place = &self.places[index];
                let (speed, envelope) = (body.velocity.length(), place.reach - body.radius);
                let now = body.velocity + body.lag * attempt.gravity;
                let speed2 = now.length_squared() + 0.4 * body.spin.length_squared();
                let room = envelope - body.position.distance(place.center);
                totals = totals.and(Totals {
                    kinetic_energy: 0.5 * speed2 / body.inverse_mass,
                    speed,
                    top_speed: speed,
                    envelope,
                    covered_step: room / (speed + gained_speed).max(1e-30),
                });
            }
            totals
        });
        totals
            .collect::<Vec<_>>()
            .into_iter()
            .fold(Totals::default(), Totals::and)
    }

    /// Lets the gaps of supplied contacts follow the motion.
    fn move_supplied(&mut self, step: f64) {
        let velocity = |grain: u32| {
            self.motions
                .get(grain as usize)
                .map_or(DVec3::ZERO, Motion::velocity)
        };
        for contact in &mut self.supplied {
            let index = |id: u32| self.index_of.get(id as usize).copied().unwrap_or(NONE);
            let relative = velocity(index(contact.grain)) - velocity(index(contact.other));
            contact.gap += step * relative.dot(contact.normal);
        }
    }
}

fn advance<T: Real>(body: &mut Body, motion: &Motion<T>, attempt: &Attempt) {
    let (velocity, spin) = (motion.velocity(), motion.spin());
    body.position += attempt.step * velocity;
    if attempt.separating {
        return;
    }
    let kick2 = attempt.gravity.length_squared() * attempt.span * attempt.span;
    let held_back2 = velocity.distance_squared(free_motion(body, attempt).0);
    body.lag = if held_back2 < FREE_FLIGHT * FREE_FLIGHT * kick2 {
        attempt.lag
    } else {
        0.0
    };
    body.velocity = velocity;
    body.spin = spin;
    body.orientation =
        (rotation(spin * (attempt.step / body.radius)) * body.orientation).normalize();
}

/// The exponential map. Its series serves small angles, which nearly all grains have.
fn rotation(angle: DVec3) -> DQuat {
    let half2 = angle.length_squared() / 4.0;
    if half2 > 1e-3 {
        return DQuat::from_scaled_axis(angle);
    }
    let axis = angle * (0.5 - half2 * (1.0 / 12.0 - half2 * (1.0 / 240.0)));
    DQuat::from_xyzw(
        axis.x,
        axis.y,
        axis.z,
        1.0 - half2 * (0.5 - half2 * (1.0 / 24.0)),
    )
}

/// Only a contact that carried load has landed.
fn note_landings<T: Real>(tile: &mut Tile<T>) {
    for (pack, detail) in tile.packs.iter().zip(&mut tile.details) {
        let ([px, py, pz], [nx, ny, nz]) = (&pack.impulse.0, &pack.normal.0);
        for lane in 0..LANES {
            let pressure = px[lane] * nx[lane] + py[lane] * ny[lane] + pz[lane] * nz[lane];
            let loaded = pressure > T::default();
            detail.rebound[lane] = if loaded {
                detail.next_rebound[lane]
            } else {
                T::from_f64(NOT_LANDED)
            };
        }
    }
}
