//! Resolves the impacts of a step as a sequence of collisions between two things, before the solve.
//! Twin of `shaders/impacts.wgsl`.
//!
//! Each grain follows a straight path until it strikes something. In a round every grain chooses
//! its earliest collision, and those on which both grains agree take place. So a blow travels from
//! grain to grain, and each collision keeps exactly the energy that its restitution says. The solve
//! then starts from each grain's mean velocity over its bent path.
//!
//! Clumps, bodies, pistons and adhesive contacts bounce within the solve: see `contact_law.rs`.

use std::ops::AddAssign;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use granum_base::NONE;
use granum_engine::params::{IMPACT_SLICES, MAX_IMPACT_ROUNDS};
use granum_engine::{Sphere, Surface, WALL_KEY};
use rayon::prelude::*;

use crate::build_contacts::free_motion;
use crate::control::Attempt;
use crate::lanes::Real;
use crate::scheme::Pass;
use crate::step::Simulation;
use crate::tile::{SPIN_RATIO, Source, Special, Tile, split};

/// A grain's path since its last collision in this step.
#[derive(Clone, Copy, Default)]
pub struct Flight {
    /// As the solve counts it: with the whole step's gravity.
    pub velocity: DVec3,
    pub spin: DVec3,
    /// From the grain's place at the start of the step to that of this path.
    shift: DVec3,
    /// Of the last collision, from the start of the step.
    time: f64,
    /// One more than the round of that collision; 0 if there was none.
    pub round: u32,
}

impl Flight {
    /// The mean over the step.
    pub fn mean_velocity(&self, step: f64) -> DVec3 {
        self.velocity + self.shift / step
    }

    /// What the velocity at the end of the step has more than that.
    pub fn surplus(&self, step: f64) -> DVec3 {
        -self.shift / step
    }

    fn push(&mut self, sphere: &Sphere, kick: Kick, time: f64, round: u32) {
        let change = sphere.inverse_mass * kick.impulse;
        self.velocity += change;
        self.shift -= time * change;
        self.spin += spin_mobility(sphere) * (kick.twist + kick.torque / sphere.radius);
        (self.time, self.round) = (self.time.max(time), round + 1);
    }
}

/// What a collision gives one of its grains.
#[derive(Clone, Copy)]
struct Kick {
    impulse: DVec3,
    /// The moment of that about the centre, over the radius.
    twist: DVec3,
    torque: DVec3,
}

/// What the collisions of one contact add up to in a step.
#[derive(Clone, Copy, Default)]
pub struct Impact {
    /// On the owner, as is the torque against rolling and twisting.
    pub impulse: DVec3,
    pub torque: DVec3,
    /// The kinetic energy of the approach along the normal.
    pub energy: f64,
    /// The normal force times the sliding distance.
    pub wear: f64,
}

/// One that the present paths lead to.
#[derive(Clone, Copy)]
struct Collision {
    owner: usize,
    /// `NONE` for a wall.
    other: u32,
    key: u32,
    row: u32,
    material: u32,
    /// From the start of the step.
    time: f64,
    /// Towards the owner.
    normal: DVec3,
    /// The velocity and the angular velocity that the other's surface has besides its own.
    drift: [DVec3; 2],
}

impl Collision {
    /// Orders a grain's collisions, the largest first: by time, and then by the `partner`'s key.
    fn priority(&self, partner: u32) -> Priority {
        let time = self.time.max(0.0).abs() as f32;
        Priority(u64::from(!time.to_bits()) << 32 | u64::from(partner))
    }
}

/// Its sum over ranks is the largest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
struct Priority(u64);

impl AddAssign for Priority {
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.max(other.0);
    }
}

/// A flight between ranks. Its sum is the one with the latest round.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Latest([DVec3; 3], f64, u64);

impl AddAssign for Latest {
    fn add_assign(&mut self, other: Self) {
        if other.2 > self.2 {
            *self = other;
        }
    }
}

fn spin_mobility(sphere: &Sphere) -> f64 {
    f64::from(sphere.turns) * SPIN_RATIO * sphere.inverse_mass
}

impl<T: Real> Simulation<T> {
    /// Leaves each grain's flight, or none if nothing collided.
    pub fn resolve_impacts(&mut self, attempt: &Attempt) {
        self.flights.clear();
        if !self.params.has_impacts || attempt.pass != Pass::Main {
            return;
        }
        self.tiles.iter_mut().for_each(|tile| tile.impacts.clear());
        self.strain_rate = self.surroundings.cell().strain_rate();
        self.flights.extend(self.spheres.iter().map(|sphere| {
            let (velocity, spin) = free_motion(sphere, attempt);
            Flight {
                velocity,
                spin,
                ..Flight::default()
            }
        }));
        let mut candidates = vec![Vec::new(); self.tiles.len()];
        let mut choices = vec![Priority::default(); self.spheres.len()];
        for round in 0..MAX_IMPACT_ROUNDS {
            (candidates.par_iter_mut().zip(&self.tiles))
                .for_each(|(found, tile)| self.predict_collisions(tile, round, attempt, found));
            let times = candidates.iter().flatten().map(|collision| collision.time);
            let earliest = -(self.ranks()).largest(-times.fold(f64::MAX, f64::min));
            if earliest == f64::MAX {
                if round == 0 {
                    self.flights.clear();
                }
                return;
            }
            // A late collision waits, since an early one nearby may still change its paths.
            let until = earliest.max(attempt.step * f64::from(round + 1) / IMPACT_SLICES);
            let due = || (candidates.iter().flatten()).filter(|c| c.time as f32 <= until as f32);
            choices.fill(Priority::default());
            for (grain, priority) in due().flat_map(|collision| self.votes(collision)) {
                choices[grain] += priority;
            }
            self.halo.sum(&mut choices, std::array::from_mut);
            for collision in due() {
                if (self.votes(collision)).all(|(grain, priority)| choices[grain] == priority) {
                    self.collide(collision, round, attempt);
                }
            }
            self.share_flights();
        }
    }

    pub fn has_collided(&self, grain: usize) -> bool {
        self.flights
            .get(grain)
            .is_some_and(|flight| flight.round > 0)
    }

    /// The free grains of a collision, each with the priority that it gives it.
    fn votes(&self, collision: &Collision) -> impl Iterator<Item = (usize, Priority)> + use<T> {
        let sides = [
            (collision.owner, collision.key),
            (collision.other as usize, self.spheres[collision.owner].id),
        ];
        let vote = |(grain, partner): (usize, u32)| {
            let is_free = self.spheres.get(grain)?.inverse_mass > 0.0;
            is_free.then(|| (grain, collision.priority(partner)))
        };
        sides.map(vote).into_iter().flatten()
    }

    /// Renews the collisions `found` among a tile's pairs, where the last round changed a path.
    fn predict_collisions(
        &self,
        tile: &Tile<T>,
        round: u32,
        attempt: &Attempt,
        found: &mut Vec<Collision>,
    ) {
        let is_new = |grain: usize| self.flights.get(grain).is_some_and(|f| f.round == round);
        found.retain(|collision| !is_new(collision.owner) && !is_new(collision.other as usize));
        if !tile.grains().any(is_new) {
            return;
        }
        let renewed: Vec<bool> = tile.grains().map(is_new).chain([false]).collect();
        for pair in tile.pairs.items.iter().filter(|pair| pair.key < WALL_KEY) {
            let (pack, lane) = split(pair.row);
            let slots = [&tile.packs[pack].owner, &tile.packs[pack].other];
            let [home, other] = slots.map(|slots| slots[lane] as usize);
            if renewed[home] || renewed[other] {
                let grains = [tile.first + home, pair.other as usize];
                found.extend(self.meet_grain(tile, grains, pair.row, attempt));
            }
        }
        let walls = (tile.specials.iter()).filter(|special| is_new(special.owner as usize));
        found.extend(walls.filter_map(|special| self.meet_wall(special, attempt)));
    }

    #[inline(always)]
    fn meet_grain(
        &self,
        tile: &Tile<T>,
        [owner, other]: [usize; 2],
        row: u32,
        attempt: &Attempt,
    ) -> Option<Collision> {
        let ((pack, lane), own, theirs) = (split(row), &self.flights[owner], &self.flights[other]);
        let searched = tile.details[pack].offset.get(lane);
        let drift = -self.strain_rate * searched;
        let velocity = own.velocity - theirs.velocity - drift;
        let radius: f64 = tile.details[pack].radius[lane].into();
        if velocity.length_squared() <= attempt.bounce_speed2(radius) / 4.0 {
            return None;
        }
        let moved = |grain: usize| self.spheres[grain].position - self.places[grain].center;
        let start = searched + moved(owner) - moved(other);
        // Two that begin the step overlapping touch at that distance.
        let touch2 = (tile.details[pack].touch[lane].into().powi(2)).min(start.length_squared());
        let offset = start + own.shift - theirs.shift;
        let (closing, speed2) = (-offset.dot(velocity), velocity.length_squared());
        let root2 = closing * closing - speed2 * (offset.length_squared() - touch2);
        if root2 <= 0.0 || closing <= speed2 * own.time.max(theirs.time) {
            return None;
        }
        let time = ((closing - root2.sqrt()) / speed2).max(0.0);
        let collision = Collision {
            owner,
            other: other as u32,
            key: self.spheres[other].id,
            row,
            material: self.spheres[other].material,
            time,
            normal: (offset + time * velocity).try_normalize()?,
            drift: [drift, DVec3::ZERO],
        };
        self.bounces(&collision, [radius, 0.0], attempt)
            .then_some(collision)
    }

    fn meet_wall(&self, special: &Special, attempt: &Attempt) -> Option<Collision> {
        let (Source::WallContact(touch), owner) = (special.source, special.owner as usize) else {
            return None;
        };
        let (sphere, flight) = (&self.spheres[owner], &self.flights[owner]);
        let frame = &self.surroundings.frames[special.wall as usize];
        if frame.yields() {
            return None;
        }
        let drift = frame.drift(sphere, touch.normal, flight.velocity);
        let gap = touch.gap + (touch.normal).dot(sphere.position - self.places[owner].center);
        let closing = (drift - flight.velocity).dot(touch.normal);
        let collision = Collision {
            owner,
            other: NONE,
            key: WALL_KEY + special.wall,
            row: special.row,
            material: self.surroundings.walls[special.wall as usize].material,
            time: ((gap.max(0.0) + flight.shift.dot(touch.normal)) / closing).max(0.0),
            normal: touch.normal,
            drift: [drift, frame.angular_velocity],
        };
        // A grain that follows a bend closes on its wall in every step, and that is no impact.
        let lift = self.rise_of(special, attempt) / attempt.step;
        (closing > 0.0 && self.bounces(&collision, [sphere.radius, lift], attempt))
            .then_some(collision)
    }

    fn surface_at(&self, collision: &Collision) -> Surface {
        let pair = [self.spheres[collision.owner].material, collision.material];
        Surface::between(
            &self.surfaces,
            self.materials,
            pair,
            collision.other != NONE,
        )
    }

    /// The velocity of the owner's centre against the other's, as it is at `time` in the step.
    fn velocity_at(&self, collision: &Collision, time: f64, attempt: &Attempt) -> DVec3 {
        let fall = (time + attempt.lag - attempt.step) * attempt.gravity;
        let velocity = |grain: usize| match self.spheres.get(grain) {
            Some(sphere) if sphere.inverse_mass > 0.0 => self.flights[grain].velocity + fall,
            _ => DVec3::ZERO,
        };
        velocity(collision.owner) - velocity(collision.other as usize) - collision.drift[0]
    }

    /// Whether it falls within the step, and is one for this stage. `radius` is the smaller, and
    /// a closing speed up to `lift` does not count.
    fn bounces(&self, collision: &Collision, [radius, lift]: [f64; 2], attempt: &Attempt) -> bool {
        if collision.time > attempt.step {
            return false;
        }
        let is_sphere = |grain: usize| {
            (self.spheres.get(grain)).is_none_or(|s| s.template == NONE || s.inverse_mass == 0.0)
        };
        // Gravity closes a contact at rest too, so only the speed from before the step counts.
        let times = [attempt.step - attempt.lag - attempt.span, collision.time];
        let [before, now] =
            times.map(|time| -(self.velocity_at(collision, time, attempt)).dot(collision.normal));
        let (closing, surface) = (before.min(now) - lift, self.surface_at(collision));
        closing > 0.0
            && closing * closing > attempt.bounce_speed2(radius)
            && surface.restitution > 0.0
            && !surface.adheres()
            && is_sphere(collision.owner)
            && is_sphere(collision.other as usize)
    }

    /// Newton's restitution, with Coulomb's friction and the resistance to turning.
    fn collide(&mut self, collision: &Collision, round: u32, attempt: &Attempt) {
        let (normal, surface) = (collision.normal, self.surface_at(collision));
        let grains = [collision.owner, collision.other as usize];
        let sum = |value: &dyn Fn(&Sphere, &Flight) -> f64| {
            let side = |grain| Some(value(self.spheres.get(grain)?, &self.flights[grain]));
            grains.into_iter().filter_map(side).sum::<f64>()
        };
        let spins = grains.map(|grain| self.flights.get(grain).map_or(DVec3::ZERO, |f| f.spin));
        let velocity = self.velocity_at(collision, collision.time, attempt);
        let closing = -velocity.dot(normal);
        let slip = (velocity - (spins[0] + spins[1]).cross(normal)).reject_from_normalized(normal);

        let inverse_mass = sum(&|sphere, _| sphere.inverse_mass);
        let slip_mobility = inverse_mass + sum(&|sphere, _| spin_mobility(sphere));
        let pressure = (1.0 + surface.restitution) * closing / inverse_mass;
        let drag = (-slip / slip_mobility).clamp_length_max(surface.friction * pressure);
        let (impulse, twist) = (pressure * normal + drag, drag.cross(normal));

        let turning = |side: usize| {
            let sphere = self.spheres.get(grains[side])?;
            Some((spins[side] + spin_mobility(sphere) * twist) / sphere.radius)
        };
        let rotation = turning(0).unwrap_or_default() - turning(1).unwrap_or(collision.drift[1]);
        let mobility = sum(&|sphere, _| spin_mobility(sphere) / sphere.radius.powi(2));
        let hold = -rotation / mobility.max(f64::MIN_POSITIVE.sqrt()) * f64::from(mobility > 0.0);
        let most = pressure / sum(&|sphere, _| sphere.radius.recip());
        let torque = (hold.reject_from_normalized(normal))
            .clamp_length_max(surface.rolling_friction * most)
            + (hold.project_onto_normalized(normal))
                .clamp_length_max(surface.twisting_friction * most);

        for (grain, sign) in grains.into_iter().zip([1.0, -1.0]) {
            if let Some(sphere) = self.spheres.get(grain).filter(|s| s.inverse_mass > 0.0) {
                let kick = Kick {
                    impulse: sign * impulse,
                    twist,
                    torque: sign * torque,
                };
                self.flights[grain].push(sphere, kick, collision.time, round);
            }
        }
        let tile = &mut self.tiles[collision.owner / self.schedule.tile_grains()];
        let impact = tile.impacts.entry(collision.row).or_default();
        let slips = [slip, slip + slip_mobility * drag];
        impact.impulse += impulse;
        impact.torque += torque;
        impact.energy += 0.5 * closing * closing / inverse_mass;
        impact.wear += crate::measure::wear(pressure, drag, surface.friction, slips);
    }

    /// Collective: gives all who hold a grain its latest flight.
    fn share_flights(&mut self) {
        if !self.ranks().are_several() {
            return;
        }
        let pack = |f: &Flight| Latest([f.velocity, f.spin, f.shift], f.time, f.round.into());
        let mut latest: Vec<Latest> = self.flights.iter().map(pack).collect();
        self.halo.sum(&mut latest, std::array::from_mut);
        for grain in self.halo.shared() {
            let Latest([velocity, spin, shift], time, round) = latest[grain];
            self.flights[grain] = Flight {
                velocity,
                spin,
                shift,
                time,
                round: round as u32,
            };
        }
    }
}

/// The velocity and spin from which the solve starts, for a grain that may have a `flight`.
#[inline(always)]
pub fn start_motion(sphere: &Sphere, flight: Option<&Flight>, attempt: &Attempt) -> (DVec3, DVec3) {
    match flight {
        Some(flight) => (flight.mean_velocity(attempt.step), flight.spin),
        None => free_motion(sphere, attempt),
    }
}
