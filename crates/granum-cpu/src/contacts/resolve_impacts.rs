//! The stage `resolve_impacts`: makes the collisions of a step one by one, before the solve.
//! Twin of `shaders/contacts/resolve_impacts.wgsl`.
//!
//! Each grain follows a straight path until it strikes something. In a round every grain chooses
//! its earliest collision, and those on which both grains agree take place. So a blow travels from
//! grain to grain, and each collision keeps exactly the energy that its law says. The solve then
//! starts from each grain's mean velocity over its bent path.
//!
//! This file finds and orders the collisions. What one does is in `models/impact`.

use std::ops::AddAssign;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use granum_base::{NONE, StrainRate};
use granum_engine::params::{IMPACT_SLICES, MAX_IMPACT_ROUNDS};
use granum_engine::{Sphere, Surface, WALL_KEY};
use rayon::prelude::*;

use super::state::Contacts;
use crate::control::{Attempt, Pass};
use crate::grains::{Grains, free_motion};
use crate::machines::{Machines, Walls};
use crate::models::{
    CollidingPair, ContactModels, Flight, allows_collisions, bounce_speed2, bounces,
};
use crate::rows::{PlanarContact, PlanarSource, split};
use crate::setup::Setup;
use crate::tile::Tile;
use granum_base::lanes::Real;

/// Leaves each grain's flight, or none if nothing collided.
pub fn resolve_impacts<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    machines: &Machines,
    grains: &Grains,
    contacts: &mut Contacts<T>,
) {
    let (tiles, flights) = (&mut contacts.tiles, &mut contacts.motions.flights);
    flights.clear();
    if !setup.params.has_impacts || attempt.pass != Pass::Main {
        return;
    }
    (tiles.iter_mut()).for_each(|tile| tile.models.clear_collisions());
    flights.extend(grains.spheres.iter().map(|sphere| {
        let (velocity, spin) = free_motion(sphere, attempt);
        Flight {
            velocity,
            spin,
            ..Flight::default()
        }
    }));
    let (walls, strain_rate) = (&machines.walls, machines.walls.strain_rate(attempt));
    let mut paths = Paths {
        setup,
        attempt,
        grains,
        walls,
        strain_rate,
        flights,
    };
    let mut candidates = vec![Vec::new(); tiles.len()];
    let mut choices = vec![Priority::default(); grains.spheres.len()];
    for round in 0..MAX_IMPACT_ROUNDS {
        (candidates.par_iter_mut().zip(&*tiles))
            .for_each(|(found, tile)| paths.predict_collisions(tile, round, found));
        let times = candidates.iter().flatten().map(|collision| collision.time);
        let earliest = -(setup.ranks).largest(-times.fold(f64::MAX, f64::min));
        if earliest == f64::MAX {
            if round == 0 {
                flights.clear();
            }
            return;
        }
        // A late collision waits, since an early one nearby may still change its paths.
        let until = earliest.max(attempt.step * f64::from(round + 1) / IMPACT_SLICES);
        let due = || (candidates.iter().flatten()).filter(|c| c.time as f32 <= until as f32);
        choices.fill(Priority::default());
        for (grain, priority) in due().flat_map(|collision| collision.votes(&grains.spheres)) {
            choices[grain] += priority;
        }
        grains.halo.sum(&mut choices, std::array::from_mut);
        for collision in due() {
            if (collision.votes(&grains.spheres)).all(|(grain, vote)| choices[grain] == vote) {
                let tile = &mut tiles[collision.owner / setup.tile_size()];
                paths.collide(collision, round, &mut tile.models);
            }
        }
        if setup.ranks.are_several() {
            // All who hold a grain get its latest flight.
            let latest: &mut [Latest] = bytemuck::cast_slice_mut(paths.flights);
            grains.halo.sum(latest, std::array::from_mut);
        }
    }
}

/// A collision that the present paths lead to.
#[derive(Clone, Copy)]
struct Collision {
    owner: usize,
    /// `NONE` for a wall.
    other: u32,
    key: u32,
    row: u32,
    material: u32,
    /// The time from the start of the step.
    time: f64,
    /// It points towards the owner.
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

    /// Its free grains, each with the priority that it gives it.
    fn votes(&self, spheres: &[Sphere]) -> impl Iterator<Item = (usize, Priority)> + use<> {
        let sides = [
            (self.owner, self.key),
            (self.other as usize, spheres[self.owner].id),
        ];
        let vote = |(grain, partner): (usize, u32)| {
            let is_free = spheres.get(grain)?.inverse_mass > 0.0;
            is_free.then(|| (grain, self.priority(partner)))
        };
        sides.map(vote).into_iter().flatten()
    }
}

/// The rank of a collision among a grain's. Adding two keeps the larger, so that a halo can sum
/// them.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
struct Priority(u64);

impl AddAssign for Priority {
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.max(other.0);
    }
}

/// A flight as ranks exchange it. Adding two keeps the one of the later round.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Latest(Flight);

impl AddAssign for Latest {
    fn add_assign(&mut self, other: Self) {
        if other.0.round > self.0.round {
            *self = other;
        }
    }
}

/// The paths of the grains within a step, and what they may collide with.
struct Paths<'a> {
    setup: &'a Setup,
    attempt: &'a Attempt,
    grains: &'a Grains,
    walls: &'a Walls,
    strain_rate: StrainRate,
    flights: &'a mut [Flight],
}

impl Paths<'_> {
    /// Renews the collisions `found` among a tile's pairs, where the last round changed a path.
    fn predict_collisions<T: Real>(&self, tile: &Tile<T>, round: u32, found: &mut Vec<Collision>) {
        let round = u64::from(round);
        let is_new = |grain: usize| self.flights.get(grain).is_some_and(|f| f.round == round);
        found.retain(|collision| !is_new(collision.owner) && !is_new(collision.other as usize));
        if !tile.grains().any(is_new) {
            return;
        }
        let renewed: Vec<bool> = tile.grains().map(is_new).collect();
        for pair in tile.pairs.iter().filter(|pair| pair.row != NONE) {
            if pair.slots().into_iter().any(|slot| renewed[slot]) {
                let grains = pair.slots().map(|slot| tile.grain_in(slot));
                found.extend(self.meet_grain(tile, grains, pair.row));
            }
        }
        let walls = (tile.planar_contacts.iter()).filter(|planar| is_new(planar.owner as usize));
        found.extend(walls.filter_map(|planar| self.meet_wall(planar)));
    }

    #[inline(always)]
    fn meet_grain<T: Real>(
        &self,
        tile: &Tile<T>,
        [owner, other]: [usize; 2],
        row: u32,
    ) -> Option<Collision> {
        let ((pack, lane), own, theirs) = (split(row), &self.flights[owner], &self.flights[other]);
        let searched = tile.rows.details[pack].offset.get(lane);
        let drift = -(self.strain_rate * searched);
        let velocity = own.velocity - theirs.velocity - drift;
        let radius = tile.rows.radius(row);
        if velocity.length_squared() <= bounce_speed2(self.attempt, radius) / 4.0 {
            return None;
        }
        let moved = |grain: usize| self.grains.displacement(grain);
        let start = searched + moved(owner) - moved(other);
        // Two that begin the step overlapping touch at that distance.
        let touch2 =
            (tile.rows.details[pack].radius_sum[lane].into().powi(2)).min(start.length_squared());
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
            key: self.grains.spheres[other].id,
            row,
            material: self.grains.spheres[other].material,
            time,
            normal: (offset + time * velocity).try_normalize()?,
            drift: [drift, DVec3::ZERO],
        };
        self.takes_place(&collision, [radius, 0.0])
            .then_some(collision)
    }

    fn meet_wall(&self, planar: &PlanarContact) -> Option<Collision> {
        let (PlanarSource::Wall(contact), owner) = (planar.source, planar.owner as usize) else {
            return None;
        };
        let (sphere, flight) = (&self.grains.spheres[owner], &self.flights[owner]);
        let frame = &self.walls.frames[planar.wall as usize];
        if frame.yields() {
            return None;
        }
        let drift = frame.drift(sphere, contact.normal, flight.velocity);
        let closing = (drift - flight.velocity).dot(contact.normal);
        let collision = Collision {
            owner,
            other: NONE,
            key: WALL_KEY + planar.wall,
            row: planar.row,
            material: self.walls.data[planar.wall as usize].material,
            time: ((contact.gap.max(0.0) + flight.shift.dot(contact.normal)) / closing).max(0.0),
            normal: contact.normal,
            drift: [drift, frame.angular_velocity],
        };
        // A grain that follows a bend closes on its wall in every step, and that is no impact.
        let lift = contact.rise / self.attempt.step;
        (closing > 0.0 && self.takes_place(&collision, [sphere.radius, lift])).then_some(collision)
    }

    fn surface_at(&self, collision: &Collision) -> Surface {
        let own = self.grains.spheres[collision.owner].material;
        let pair = [own, collision.material];
        self.setup.surfaces.between(pair, collision.other != NONE)
    }

    /// The velocity of the owner's centre against the other's, as it is at `time` in the step.
    fn velocity_at(&self, collision: &Collision, time: f64) -> DVec3 {
        let fall = (time + self.attempt.lag - self.attempt.step) * self.attempt.gravity;
        let velocity = |grain: usize| match self.grains.spheres.get(grain) {
            Some(sphere) if sphere.inverse_mass > 0.0 => self.flights[grain].velocity + fall,
            _ => DVec3::ZERO,
        };
        velocity(collision.owner) - velocity(collision.other as usize) - collision.drift[0]
    }

    /// Whether a collision falls within the step, and is one for this stage. `radius` is the
    /// smaller one, and a closing speed up to `lift` does not count.
    fn takes_place(&self, collision: &Collision, [radius, lift]: [f64; 2]) -> bool {
        if collision.time > self.attempt.step {
            return false;
        }
        let is_sphere = |grain: usize| {
            (self.grains.spheres.get(grain))
                .is_none_or(|s| s.template == NONE || s.inverse_mass == 0.0)
        };
        // Gravity closes a contact at rest too, so only the speed from before the step counts.
        let last_solve = self.attempt.step - self.attempt.lag - self.attempt.span;
        let [before, now] = [last_solve, collision.time]
            .map(|time| -(self.velocity_at(collision, time)).dot(collision.normal));
        let (closing, surface) = (before.min(now) - lift, self.surface_at(collision));
        bounces(&surface, closing, radius, self.attempt)
            && allows_collisions(&surface)
            && is_sphere(collision.owner)
            && is_sphere(collision.other as usize)
    }

    /// Makes a collision, and bends the paths of its free grains. `models` are its tile's.
    fn collide<T: Real>(
        &mut self,
        collision: &Collision,
        round: u32,
        models: &mut ContactModels<T>,
    ) {
        let sides = [collision.owner, collision.other as usize];
        let pair = CollidingPair {
            spheres: sides.map(|grain| self.grains.spheres.get(grain)),
            spins: sides.map(|grain| self.flights.get(grain).map_or(DVec3::ZERO, |f| f.spin)),
            wall_spin: collision.drift[1],
            normal: collision.normal,
            velocity: self.velocity_at(collision, collision.time),
        };
        let kick = models.collide(collision.row, &pair, &self.surface_at(collision));
        for ((grain, sphere), side) in sides.into_iter().zip(pair.spheres).zip([1.0, -1.0]) {
            if let Some(sphere) = sphere.filter(|sphere| sphere.inverse_mass > 0.0) {
                self.flights[grain].push(sphere, kick.on_side(side), collision.time, round);
            }
        }
    }
}
