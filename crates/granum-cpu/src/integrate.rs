//! Commits a solve: moves and turns the grains, and sums what the next step and the report need.

use glam::DVec3;
use granum_base::NONE;
use granum_engine::Sphere;
use granum_engine::params::{FREE_FLIGHT, SHORT_TRAVEL};
use rayon::prelude::*;

use crate::control::Attempt;
use crate::grid::Role;
use crate::impacts::{Flight, start_motion};
use crate::landings::note_landings;
use crate::lanes::Real;
use crate::step::Simulation;
use crate::tile::{Footing, Motion, SPIN_RATIO, Source};
use crate::twist::rotation;

/// Over all grains, after a step.
#[derive(Clone, Copy)]
pub struct Totals {
    /// The spheres that the step began with.
    pub grains: usize,
    pub kinetic_energy: f64,
    /// The sum of the speeds.
    pub speed: f64,
    pub top_speed: f64,
    /// The same with small grains counted as faster: see `SolverParams::pace_speed`.
    pub pace_speed: f64,
    /// The steps that a unit of time needs to follow what turns.
    pub turn_rate: f64,
    /// The sum of the envelopes.
    pub envelope: f64,
    /// The longest next step in which no grain is expected to leave its envelope.
    pub covered_step: f64,
}

impl Default for Totals {
    fn default() -> Self {
        Self {
            grains: 0,
            kinetic_energy: 0.0,
            speed: 0.0,
            top_speed: 0.0,
            pace_speed: 0.0,
            turn_rate: 0.0,
            envelope: 0.0,
            covered_step: f64::MAX,
        }
    }
}

impl Totals {
    pub fn and(self, other: Self) -> Self {
        Self {
            grains: self.grains + other.grains,
            kinetic_energy: self.kinetic_energy + other.kinetic_energy,
            speed: self.speed + other.speed,
            top_speed: self.top_speed.max(other.top_speed),
            pace_speed: self.pace_speed.max(other.pace_speed),
            turn_rate: self.turn_rate.max(other.turn_rate),
            envelope: self.envelope + other.envelope,
            covered_step: self.covered_step.min(other.covered_step),
        }
    }
}

impl<T: Real> Simulation<T> {
    pub fn integrate(&mut self, attempt: &Attempt) -> Totals {
        self.move_supplied(attempt.travel);
        let (mut sum, mut leaving) = self.move_clumps(attempt);
        sum = sum.and(self.machinery.move_bodies(attempt));
        let (params, surroundings) = (&self.params, &self.surroundings);
        let wedge_breaks = self.control.wedge_breaks;
        let gained_speed = params.gravity.length() * params.longest_step();
        let cell = surroundings.cell();
        let strain = if attempt.separating {
            DVec3::ZERO
        } else {
            attempt.travel * cell.strain_rate()
        };
        let spheres = self.spheres.par_chunks_mut(self.schedule.tile_grains());
        let outcomes = spheres.zip(&mut self.tiles).map(|(spheres, tile)| {
            if !attempt.pass.is_extra() {
                note_landings(tile, wedge_breaks, attempt, params);
            }
            let (mut totals, mut leaving) = (Totals::default(), Vec::new());
            for ((index, sphere), footing) in (tile.first..).zip(spheres).zip(&tile.footings) {
                let (place, is_alone) = (&self.places[index], sphere.template == NONE);
                if is_alone || place.fixed {
                    sphere.position += strain * (sphere.position - cell.center);
                    advance(
                        sphere,
                        &self.motions[index],
                        self.flights.get(index),
                        attempt,
                    );
                }
                totals.grains += usize::from(place.role == Role::Own);
                if place.fixed || place.role == Role::Ghost {
                    continue;
                }
                if is_alone && let Some(sink) = surroundings.sink_at(sphere.position, attempt) {
                    leaving.push((index, sink));
                    continue;
                }
                let (speed, envelope) = (sphere.velocity.length(), place.reach - sphere.radius);
                let now = sphere.velocity + sphere.lag * attempt.gravity;
                let speed2 =
                    now.length_squared() + sphere.spin.length_squared() * SPIN_RATIO.recip();
                let leeway = if *footing == Footing::Exact {
                    envelope
                } else {
                    SHORT_TRAVEL * sphere.radius
                };
                totals = totals.and(Totals {
                    grains: 0,
                    kinetic_energy: f64::from(is_alone) * 0.5 * speed2 / sphere.inverse_mass,
                    speed,
                    top_speed: speed,
                    pace_speed: params.pace_speed(speed, sphere.radius),
                    turn_rate: 0.0,
                    envelope,
                    covered_step: (leeway - sphere.position.distance(place.center))
                        / (speed + gained_speed).max(1e-30),
                });
            }
            (totals, leaving)
        });
        for (totals, gone) in outcomes.collect::<Vec<_>>() {
            sum = sum.and(totals);
            leaving.extend(gone);
        }
        for (index, sink) in leaving {
            self.remove(index, sink);
        }
        let join = |(a, stale): (Totals, bool), (b, other)| (a.and(b), stale | other);
        (sum, self.control.stale) = self.ranks().fold((sum, self.control.stale), join);
        sum
    }

    /// Lets the gaps of supplied contacts follow the motion.
    fn move_supplied(&mut self, step: f64) {
        let velocity = |grain: u32| {
            self.motions
                .get(grain as usize)
                .map_or(DVec3::ZERO, Motion::velocity)
        };
        for tile in &self.tiles {
            for special in &tile.specials {
                if let Source::Supplied(n) = special.source {
                    let (contact, drift) = (&mut self.supplied[n], tile.drift(special.row));
                    contact.gap += step
                        * (velocity(special.owner) - velocity(special.other) - drift)
                            .dot(contact.normal);
                }
            }
        }
    }
}

/// The lag of something whose contacts changed its velocity by `held_back`. Only in free flight
/// does it have one.
pub fn lag_after(lag: f64, held_back: DVec3, acceleration: DVec3, attempt: &Attempt) -> f64 {
    let kick = FREE_FLIGHT * attempt.span * acceleration;
    match attempt.pass.is_instant() {
        true => f64::from(held_back.length() < FREE_FLIGHT * lag * acceleration.length()) * lag,
        false => f64::from(held_back.length_squared() < kick.length_squared()) * attempt.lag,
    }
}

#[inline(always)]
fn advance<T: Real>(
    sphere: &mut Sphere,
    motion: &Motion<T>,
    flight: Option<&Flight>,
    attempt: &Attempt,
) {
    let (velocity, spin) = (motion.velocity(), motion.spin());
    sphere.position += attempt.travel * velocity;
    if attempt.separating || sphere.inverse_mass == 0.0 {
        return;
    }
    let held_back = velocity - start_motion(sphere, flight, attempt).0;
    sphere.lag = lag_after(sphere.lag, held_back, attempt.gravity, attempt);
    sphere.velocity = velocity + flight.map_or(DVec3::ZERO, |flight| flight.surplus(attempt.step));
    sphere.spin = spin;
    let turned = rotation(spin * (attempt.travel / sphere.radius)) * sphere.orientation;
    // Its length is 1 but for rounding, which one step of Newton's method removes.
    sphere.orientation = turned * (1.5 - 0.5 * turned.length_squared());
}
