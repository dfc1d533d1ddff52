//! Applies gravity, then finds each contact's normal, gap and allowed closing speed.
//!
//! A normal is taken where the free motion first touches, or comes closest. Any normal bounds a
//! half-space that keeps the pair apart, and this one leaves a near miss alone.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::DVec3;
use granum_model::engine::recipe::{BOUNCE_SPEED, LANDING_SPEED};
use granum_model::engine::{Body, Face, FaceShape, Recipe};
use rayon::prelude::*;

use crate::control::Attempt;
use crate::lanes::{Real, Wide, Wide3, largest, load, splat};
use crate::step::Simulation;
use crate::tile::{Detail, Motion, NOT_LANDED, Source, Tile, split};

/// Keeps divisions finite; far below any length or speed in internal units.
const TINY: f64 = 1e-30;

/// The velocity and spin that a grain would have without contacts.
pub fn free_motion(body: &Body, attempt: &Attempt) -> (DVec3, DVec3) {
    if attempt.separating {
        return (DVec3::ZERO, DVec3::ZERO);
    }
    (body.velocity + attempt.span * attempt.gravity, body.spin)
}

impl<T: Real> Simulation<T> {
    /// Returns the largest speed that any contact sees before the solve.
    pub fn build_contacts(&mut self, attempt: &Attempt) -> f64 {
        // Until the warm start, `predicted` carries each grain's travel since the search.
        let grains = self
            .motions
            .par_iter_mut()
            .zip(&mut self.predicted)
            .with_min_len(1024);
        grains.enumerate().for_each(|(index, (motion, travel))| {
            let body = &self.bodies[index];
            let (velocity, spin) = free_motion(body, attempt);
            let copies = self.copies.range(index).len() as u32;
            *motion = Motion::new(velocity, spin, body.inverse_mass, copies);
            *travel = Motion::new(
                body.position - self.places[index].center,
                DVec3::ZERO,
                0.0,
                1,
            );
        });

        let mut tiles = std::mem::take(&mut self.tiles);
        let speeds = tiles.par_iter_mut().map(|tile| {
            self.place_specials(tile, attempt);
            tile.load_copies(&self.predicted);
            std::mem::swap(&mut tile.copies, &mut tile.spare);
            tile.load_copies(&self.motions);
            dispatch!(self.level, simd => build_packs(simd, tile, attempt, &self.recipe))
        });
        let free_speed = speeds.reduce(|| 0.0, f64::max);
        self.tiles = tiles;
        free_speed
    }

    fn place_specials(&self, tile: &mut Tile<T>, attempt: &Attempt) {
        for special in &tile.specials {
            let (pack, lane) = split(special.row);
            let (pack, detail) = (&mut tile.packs[pack], &mut tile.details[pack]);
            let (normal, gap) = match special.source {
                Source::Supplied(n) => (self.supplied[n].normal, self.supplied[n].gap),
                Source::Face(n) => {
                    let body = &self.bodies[special.owner as usize];
                    let landed = detail.rebound[lane].into() >= 0.0;
                    let held = landed.then(|| pack.normal.get(lane));
                    let travel = attempt.step * free_motion(body, attempt).0;
                    face_contact(&self.faces[n], body, travel, held)
                }
            };
            pack.normal.set(lane, normal);
            detail.gap[lane] = T::from_f64(gap);
        }
    }
}

/// The normal and gap of a grain that is about to move by `travel`.
fn face_contact(face: &Face, body: &Body, travel: DVec3, held: Option<DVec3>) -> (DVec3, f64) {
    let (distance, away) = face.distance(body.position);
    let nearest = (away, distance - body.radius);
    let FaceShape::Panel(low, high) = face.shape else {
        return nearest;
    };
    let normal = held.unwrap_or_else(|| {
        // The nearest face, edge or corner is endless along the axes where `away` is zero.
        let across = DVec3::select(away.cmpne(DVec3::ZERO), travel, DVec3::ZERO);
        let closing = distance * away.dot(across);
        let length2 = across.length_squared();
        let clearance = distance * distance - body.radius * body.radius;
        let root = (closing * closing - length2 * clearance).max(0.0).sqrt();
        let share = ((-closing - root) / length2.max(TINY)).clamp(0.0, 1.0);
        face.distance(body.position + share * travel).1
    });
    let support = DVec3::select(normal.cmpgt(DVec3::ZERO), high, low);
    let gap = (body.position - support).dot(normal) - body.radius;
    // Past a corner the half-space may already hold the grain; the nearest point's never does.
    if gap < nearest.1.min(0.0) {
        nearest
    } else {
        (normal, gap)
    }
}

#[inline(always)]
fn build_packs<S: Simd, T: Real>(
    simd: S,
    tile: &mut Tile<T>,
    attempt: &Attempt,
    recipe: &Recipe,
) -> f64 {
    let zero = splat::<S, T>(simd, 0.0);
    let friction = T::from_f64(if attempt.separating { 0.0 } else { 1.0 });
    let mut free_speed2 = zero;
    for (pack, detail) in tile.packs.iter_mut().zip(&mut tile.details) {
        let relative = pack.gather(simd, &tile.copies);
        let offset = detail.offset.load(simd) + pack.gather(simd, &tile.spare).velocity;
        let touch = load(simd, &detail.touch);
        let spheres = touch.simd_gt(zero);
        // A contact that has just landed ends its impact along the same normal.
        let fresh = spheres & load(simd, &detail.rebound).simd_lt(zero);
        let travel = relative.velocity * splat::<S, T>(simd, attempt.step);
        let normal = Wide3::select(
            fresh,
            swept_normal(simd, offset, travel, touch),
            pack.normal.load(simd),
        );
        let gap = spheres.select(offset.dot(normal) - touch, load(simd, &detail.gap));
        pack.normal.store(normal);
        detail.gap = gap.to_array();

        // Gravity closes a contact only against a wall: two grains fall alike.
        let fall = -Wide3::splat(simd, attempt.gravity).dot(normal) * load(simd, &detail.on_wall);
        let closing = -relative.velocity.dot(normal);
        let bias = bias(simd, detail, fall, closing, attempt, recipe);
        pack.bias = bias.to_array();

        let used = relative.inverse_mass.simd_gt(zero);
        let gain = match recipe.jacobi {
            // The trace of a contact's block is 8 times the inverse mass.
            true => splat::<S, T>(simd, recipe.omega * 3.0 / 8.0) / relative.inverse_mass,
            false => relative.split_inverse_mass.recip(),
        };
        pack.gain = used.select(gain, zero).to_array();
        pack.friction = (load(simd, &detail.friction) * friction).to_array();
        pack.impulse
            .store(pack.impulse.load(simd) * splat::<S, T>(simd, attempt.carry));
        pack.previous = pack.impulse;

        let slip = relative.at_contact(normal).plus(closing, normal);
        let parting = bias - closing;
        free_speed2 = free_speed2.max((parting * parting).max(slip.dot(slip)));
    }
    largest::<S, T>(free_speed2).sqrt()
}

/// The direction between two centres when `travel` first brings them within `touch`, or closest.
#[inline(always)]
fn swept_normal<S: Simd, T: Real>(
    simd: S,
    offset: Wide3<S, T>,
    travel: Wide3<S, T>,
    touch: Wide<S, T>,
) -> Wide3<S, T> {
    let (zero, tiny) = (splat::<S, T>(simd, 0.0), splat::<S, T>(simd, TINY));
    let (closing, length2) = (offset.dot(travel), travel.dot(travel));
    let clearance = offset.dot(offset) - touch * touch;
    let root = (closing * closing - length2 * clearance).max(zero).sqrt();
    let share = ((-closing - root) / length2.max(tiny))
        .max(zero)
        .min(splat::<S, T>(simd, 1.0));
    let between = offset.plus(share, travel);
    between * between.dot(between).max(tiny).sqrt().recip()
}

/// The closing speed that a contact allows. Also notes how it would rebound in the next step.
///
/// `fall` is the acceleration that closes it, and `closing` its speed without contacts.
#[inline(always)]
fn bias<S: Simd, T: Real>(
    simd: S,
    detail: &mut Detail<T>,
    fall: Wide<S, T>,
    closing: Wide<S, T>,
    attempt: &Attempt,
    recipe: &Recipe,
) -> Wide<S, T> {
    let zero = splat::<S, T>(simd, 0.0);
    let (gap, radius) = (load(simd, &detail.gap), load(simd, &detail.radius));
    let excess = (gap + radius * T::from_f64(recipe.slop)).min(zero);
    let depth = excess.max(radius * T::from_f64(-attempt.recovery_depth));
    let recovery = depth * T::from_f64(attempt.recovery_rate);
    let bias = gap
        .simd_gt(zero)
        .select(gap * T::from_f64(1.0 / attempt.step), recovery);

    // An impact lands without bouncing, and parts in the next step at the speed noted here.
    // The terms in `fall` turn mid-step velocities into those at the moment of touching.
    let half_step_fall = fall * T::from_f64(attempt.step / 2.0);
    let rebound = load(simd, &detail.rebound);
    let approach = closing - half_step_fall;
    let impact = (approach * approach + (fall + fall) * gap.max(zero))
        .max(zero)
        .sqrt();
    let bounces = approach.simd_gt(T::from_f64(BOUNCE_SPEED * attempt.speed_scale));
    let lands = approach.simd_gt(T::from_f64(LANDING_SPEED * attempt.speed_scale));
    let parting = bounces.select(impact * load(simd, &detail.restitution), zero);
    let not_landed = splat::<S, T>(simd, NOT_LANDED);
    detail.next_rebound = (lands & rebound.simd_lt(zero))
        .select(parting, not_landed)
        .to_array();
    rebound
        .simd_gt(zero)
        .select(bias.min((half_step_fall - rebound).min(zero)), bias)
}
