//! Applies gravity, then finds each contact's normal, gap and allowed closing speed.
//!
//! A normal is taken where the free motion first touches, or comes closest. Any normal bounds a
//! half-space that keeps the pair apart, and this one leaves a near miss alone.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::DVec3;
use granum_engine::params::ADHESION_RANGE;
use granum_engine::{SolverParams, Sphere};
use rayon::prelude::*;

use crate::bias::{Closing, bias};
use crate::contact_law::{Approach, yielding};
use crate::control::Attempt;
use crate::impacts::start_motion;
use crate::lanes::{Mask, Real, Wide, Wide3, largest, load, splat, sum};
use crate::machinery::Grip;
use crate::nips::{is_capped, is_held, limit_forces};
use crate::scheme::Pass;
use crate::step::Simulation;
use crate::tile::{Adhesion, Detail, Motion, Relative, Source, Special, Tile, split};

/// Keeps divisions finite; far below any length or speed in internal units.
const TINY: f64 = 1e-30;

/// The velocity and spin that a grain would have without contacts.
pub fn free_motion(sphere: &Sphere, attempt: &Attempt) -> (DVec3, DVec3) {
    if attempt.separating || sphere.inverse_mass == 0.0 {
        return (DVec3::ZERO, DVec3::ZERO);
    }
    (
        sphere.velocity + attempt.span * attempt.gravity,
        sphere.spin,
    )
}

impl<T: Real> Simulation<T> {
    /// Returns the largest speed that any contact sees before the solve.
    pub fn build_contacts(&mut self, attempt: &Attempt) -> f64 {
        self.apply_gravity(attempt);
        self.list_clumps();
        self.surroundings
            .start_pistons(&self.tiles, &self.machinery);
        let strain_rate = if attempt.separating {
            DVec3::ZERO
        } else {
            self.surroundings.cell().strain_rate()
        };
        let mut tiles = std::mem::take(&mut self.tiles);
        let measures = tiles.par_iter_mut().map_init(Vec::new, |travels, tile| {
            for (drift, detail) in tile.drifts.iter_mut().zip(&tile.details) {
                for (axis, rate) in strain_rate.to_array().into_iter().enumerate() {
                    drift.0[axis] = detail.offset.0[axis].map(|offset| offset * T::from_f64(-rate));
                }
            }
            self.place_specials(tile, attempt);
            self.load_travels(tile, travels);
            tile.load_copies(&self.predicted);
            let measures =
                dispatch!(self.level, simd => build_packs(simd, tile, travels, attempt, &self.params));
            self.surroundings.soften_pistons(tile);
            measures
        });
        let measures: Vec<[f64; 2]> = measures.collect();
        self.machinery.soften_grips(&mut tiles, attempt);
        self.tiles = tiles;
        let join = |[a, b]: [f64; 2], [c, d]: [f64; 2]| [a.max(c), b + d];
        let [speed, load] = (self.ranks()).fold(measures.into_iter().fold([0.0; 2], join), join);
        self.stored_load = load;
        speed
    }

    fn apply_gravity(&mut self, attempt: &Attempt) {
        let size = self.schedule.tile_grains();
        for list in [&mut self.motions, &mut self.predicted] {
            list.resize(self.spheres.len(), Motion::default());
        }
        let lists = (
            self.motions.par_chunks_mut(size),
            self.predicted.par_chunks_mut(size),
            &self.tiles,
        );
        lists
            .into_par_iter()
            .for_each(|(motions, predicted, tile)| {
                for (home, share) in tile.shares.iter().enumerate() {
                    let sphere = &self.spheres[tile.first + home];
                    let flight = self.flights.get(tile.first + home);
                    let (velocity, spin) = start_motion(sphere, flight, attempt);
                    motions[home] = Motion::new(velocity, spin, sphere, 1.0);
                    predicted[home] = Motion::new(velocity, spin, sphere, share.copies.into());
                }
            });
    }

    /// Like the tile's copies, with whole masses, and the travel since the search for a velocity.
    /// The spin is 1 in each axis for a grain that has collided in this step.
    fn load_travels(&self, tile: &Tile<T>, travels: &mut Vec<Motion<T>>) {
        travels.clear();
        travels.extend(tile.grains().map(|grain| {
            let sphere = &self.spheres[grain];
            Motion::new(
                sphere.position - self.places[grain].center,
                DVec3::splat(self.has_collided(grain).into()),
                sphere,
                1.0,
            )
        }));
        travels.push(Motion::default());
    }

    /// A wall's rise holds for the path that the search expected, and so for one step.
    pub fn rise_of(&self, special: &Special, attempt: &Attempt) -> f64 {
        let owner = special.owner as usize;
        let is_fresh = self.spheres[owner].position == self.places[owner].center;
        match special.source {
            Source::WallContact(touch) if is_fresh && attempt.pass == Pass::Main => touch.rise,
            _ => 0.0,
        }
    }

    fn place_specials(&self, tile: &mut Tile<T>, attempt: &Attempt) {
        tile.grips.clear();
        for special in &tile.specials {
            let ((pack, lane), owner) = (split(special.row), special.owner as usize);
            let sphere = &self.spheres[owner];
            let (mut normal, mut gap) = match special.source {
                Source::Supplied(n) => (self.supplied[n].normal, self.supplied[n].gap),
                Source::WallContact(touch) => (
                    touch.normal,
                    touch.gap
                        + touch
                            .normal
                            .dot(sphere.position - self.places[owner].center),
                ),
            };
            // A grain that has landed on a bulge and slid off it ends its impact along the same normal.
            // Under the relaxed law the gap is no sign of that, since every sliding contact floats.
            let landed = tile.details[pack].rebound[lane].into() >= 0.0 && !self.params.relaxed;
            if landed
                && gap > self.params.slop * sphere.radius
                && matches!(special.source, Source::WallContact(_))
            {
                (normal, gap) = (tile.packs[pack].normal.get(lane), 0.0);
            }
            tile.packs[pack].normal.set(lane, normal);
            tile.details[pack].gap[lane] = T::from_f64(gap);
            tile.details[pack].rise[lane] = T::from_f64(self.rise_of(special, attempt));

            let frame = self.surroundings.frames.get(special.wall as usize);
            if let Some((drifts, frame)) = tile.drifts.get_mut(pack).zip(frame) {
                let drift = frame.drift(sphere, normal, free_motion(sphere, attempt).0);
                tile.details[pack].lead[lane] = T::from_f64(frame.piston_lead().dot(normal));
                let grip = |body| Grip::new(special.row, body, frame, sphere, [normal, drift]);
                let grip = frame.body.map(grip);
                let first_drift = |grip| self.machinery.first_drift(grip, attempt);
                drifts.set(lane, grip.as_ref().map_or(drift, first_drift));
                tile.grips.extend(grip);
            }
            if let Some((turning, frame)) = tile.turnings.get_mut(pack).zip(frame) {
                turning.wall_spin.set(lane, frame.angular_velocity);
            }
        }
    }
}

/// Returns the largest speed before the solve, and the sum of inverse mass times squared pressure.
#[inline(always)]
fn build_packs<S: Simd, T: Real>(
    simd: S,
    tile: &mut Tile<T>,
    travels: &[Motion<T>],
    attempt: &Attempt,
    params: &SolverParams,
) -> [f64; 2] {
    let zero = splat::<S, T>(simd, 0.0);
    let friction = T::from_f64(if attempt.separating { 0.0 } else { 1.0 });
    let (mut free_speed2, mut stored_load) = (zero, zero);
    tile.laws_act = false;
    for (number, (pack, detail)) in tile.packs.iter_mut().zip(&mut tile.details).enumerate() {
        // The copies have split masses, and the travels whole ones.
        let relative = pack.gather(simd, &tile.copies, tile.drifts.get(number));
        let whole = pack.gather(simd, travels, None);
        let offset = detail.offset.load(simd) + whole.velocity;
        let touch = load(simd, &detail.touch);
        let spheres = touch.simd_gt(zero);
        // A contact that has just landed ends its impact along the same normal.
        let fresh = spheres & load(simd, &detail.rebound).simd_lt(zero);
        let travel = relative.velocity * splat::<S, T>(simd, attempt.travel);
        let has_collided = whole.spin.x.simd_gt(zero);
        let (swept, cuts) = swept_normal(simd, [offset, travel], touch, has_collided);
        let normal = Wide3::select(fresh, swept, pack.normal.load(simd));
        let gap = spheres.select(offset.dot(normal) - touch, load(simd, &detail.gap));
        pack.normal.store(normal);
        detail.gap = gap.to_array();

        // Gravity closes a contact only if one side is held: two free grains fall alike.
        let fall = -Wide3::splat(simd, attempt.gravity).dot(normal) * load(simd, &detail.falling);
        let lead = load(simd, &detail.lead);
        let closing = -relative.velocity.dot(normal);
        let kick = Wide3::splat(simd, attempt.span * attempt.gravity) * load(simd, &detail.falling);
        let before = (relative.velocity - kick).plus(lead, normal);
        let (parting, carry) = (before.dot(normal), splat::<S, T>(simd, attempt.carry));
        let mut impulse = pack.impulse.load(simd) * carry;
        let inverse_mass = yielding::<S, T>(simd, whole.inverse_mass);
        let approach = Closing {
            speed: closing - lead,
            fall,
            passing: (before.dot(before) - parting * parting).max(zero).sqrt(),
            has_collided,
            is_held: is_held(simd, detail, [impulse.dot(normal), inverse_mass], attempt),
            has_law: number < tile.laws.len(),
        };
        let mut bias = bias(simd, detail, &approach, attempt, params);
        if (fresh & cuts).any_true() {
            // Along the normal of the end, the gap is negative without any overlap.
            let overlap = (touch - offset.dot(offset).sqrt()).max(zero);
            bias = (fresh & cuts).select((gap + overlap) * T::from_f64(1.0 / attempt.step), bias);
        }
        pack.bias = bias.to_array();

        let used = relative.inverse_mass.simd_gt(zero);
        let gains = [
            relative.inverse_mass.recip(),
            (relative.inverse_mass + relative.spin_mobility).recip(),
        ];
        pack.gain = used.select(gains[0], zero).to_array();
        pack.slip_gain = used.select(gains[1], zero).to_array();
        pack.friction = (load(simd, &detail.friction) * friction).to_array();
        let adhesion = (tile.adhesions.get_mut(number))
            .map(|adhesion| adhere(simd, adhesion, detail, parting, whole.inverse_mass, attempt));
        if let Some(law) = tile.laws.get_mut(number) {
            let state = [impulse.dot(normal), inverse_mass];
            impulse = impulse * limit_forces(simd, law, detail, state, attempt, params);
            if params.has_impacts {
                // The speed of a grain that has collided is a mean, which says nothing of energy.
                let is_main = splat::<S, T>(simd, (attempt.pass == Pass::Main).into());
                let counts = approach.has_collided.select(zero, is_main);
                let approach = Approach {
                    parting,
                    restitution: counts * load(simd, &detail.solved_restitution),
                    rebound: counts * load(simd, &detail.rebound),
                    fall: fall * T::from_f64(attempt.step),
                    reach: gap * T::from_f64(1.0 / attempt.step),
                    inverse_mass,
                    adhesion,
                };
                law.recall_energy(simd, &approach);
            }
            tile.laws_act |= law.acts(simd);
        }
        pack.impulse.store(impulse);
        pack.previous = pack.impulse;

        // The load of a nip passes through no layers, so it counts in no depth.
        let pressure = impulse.dot(normal) - adhesion.map_or(zero, |[pull, _]| pull);
        let pressure = is_capped(simd, detail).select(zero, pressure);
        if let Some(turning) = tile.turnings.get_mut(number) {
            turning.build(simd, pack, &tile.copies, attempt);
        }
        stored_load += whole.inverse_mass * pressure * pressure;
        let slip = relative.at_contact(normal).plus(closing, normal);
        let parting = bias - closing;
        free_speed2 = free_speed2.max((parting * parting).max(slip.dot(slip)));
    }
    [
        largest::<S, T>(free_speed2).sqrt(),
        sum::<S, T>(stored_load),
    ]
}

/// 3 over the trace of a contact's block; 0 in an unused lane.
#[inline(always)]
pub fn published_gain<S: Simd, T: Real>(simd: S, whole: &Relative<S, T>) -> Wide<S, T> {
    let (zero, mean) = (
        splat::<S, T>(simd, 0.0),
        whole
            .spin_mobility
            .mul_add(T::from_f64(2.0 / 3.0), whole.inverse_mass),
    );
    mean.simd_gt(zero).select(mean.recip(), zero)
}

/// Sets the impulse of adhesion: the pull-off force, for as long as the gap stays in its range at
/// the `parting` speed. Returns that, and the squared speed that leaving the range takes from a rebound.
#[inline(always)]
fn adhere<S: Simd, T: Real>(
    simd: S,
    adhesion: &mut Adhesion<T>,
    detail: &mut Detail<T>,
    parting: Wide<S, T>,
    inverse_mass: Wide<S, T>,
    attempt: &Attempt,
) -> [Wide<S, T>; 2] {
    let (zero, force) = (splat::<S, T>(simd, 0.0), load(simd, &adhesion.force));
    let range = load(simd, &detail.radius) * T::from_f64(ADHESION_RANGE);
    let left = (range - load(simd, &detail.gap)).max(zero);
    let travel = (parting * T::from_f64(attempt.step))
        .max(left)
        .max(T::from_f64(TINY));
    let impulse = force
        * (left / travel)
        * T::from_f64(if attempt.separating {
            0.0
        } else {
            attempt.span
        });
    adhesion.impulse = impulse.to_array();

    let rebound = load(simd, &detail.next_rebound);
    let escape2 = (force + force) * range * inverse_mass;
    let escaping = (rebound * rebound - escape2).max(zero).sqrt();
    detail.next_rebound = rebound.min(escaping).to_array();
    [impulse, escape2]
}

/// The direction between two centres when `travel` first brings them within `touch`, or closest.
///
/// The path of a grain that `has_collided` is bent. If its chord only cuts through the other grain,
/// the two have not met, and the direction is that at the end. The mask says where that is so.
#[inline(always)]
fn swept_normal<S: Simd, T: Real>(
    simd: S,
    [offset, travel]: [Wide3<S, T>; 2],
    touch: Wide<S, T>,
    has_collided: Mask<S, T>,
) -> (Wide3<S, T>, Mask<S, T>) {
    let (zero, tiny) = (splat::<S, T>(simd, 0.0), splat::<S, T>(simd, TINY));
    let (closing, length2) = (offset.dot(travel), travel.dot(travel));
    let clearance = offset.dot(offset) - touch * touch;
    let root = (closing * closing - length2 * clearance).max(zero).sqrt();
    let share = ((-closing - root) / length2.max(tiny))
        .max(zero)
        .min(splat::<S, T>(simd, 1.0));
    let ends_clear = (clearance + closing + closing + length2).simd_gt(zero);
    let cuts = has_collided & root.simd_gt(zero) & closing.simd_lt(zero) & ends_clear;
    let between = offset.plus(cuts.select(splat::<S, T>(simd, 1.0), share), travel);
    (
        between * between.dot(between).max(tiny).sqrt().recip(),
        cuts,
    )
}
