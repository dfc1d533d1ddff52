//! The stage `build_contacts`: applies gravity, then finds each contact's normal, gap and allowed
//! closing speed.
//!
//! A normal is taken where the free motion first touches, or comes closest. Any normal bounds a
//! half-space that keeps the pair apart, and this one leaves a near miss alone.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::DVec3;
use granum_engine::{SolverParams, SuppliedContact};
use rayon::prelude::*;

use super::bias::gap_bias;
use super::state::{Contacts, Motions, start_motion};
use crate::control::{Attempt, Pass};
use crate::grains::{Grains, free_motion};
use crate::lanes::{Mask, Real, TINY, Wide, Wide3, largest, load, splat, sum};
use crate::machines::{Machines, body_row};
use crate::rows::{GrainMotion, PackStart, PlanarContact, PlanarSource, split};
use crate::setup::Setup;
use crate::tile::{Tile, with_motions};

/// The scales of a solve, over the contacts of all ranks.
#[derive(Clone, Copy)]
pub struct BuildScales {
    /// The largest speed that any contact sees before the solve.
    pub free_speed: f64,
    /// Over the stored impulses, the sum of the inverse mass times the squared normal impulse.
    pub stored_load: f64,
}

pub fn build_contacts<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    grains: &Grains,
    machines: &mut Machines,
    contacts: &mut Contacts<T>,
) -> BuildScales {
    let (tiles, motions) = (&mut contacts.tiles, &mut contacts.motions);
    apply_gravity(setup, attempt, grains, tiles, motions);
    contacts.clumps.list(grains);
    machines.start_pistons(&setup.ranks, tiles);
    let (strain_rate, params) = (machines.walls.strain_rate(attempt), &setup.params);
    let scales = tiles.par_iter_mut().map_init(Vec::new, |travels, tile| {
        for (drift, detail) in tile.rows.drifts.iter_mut().zip(&tile.rows.details) {
            for (axis, rate) in strain_rate.to_array().into_iter().enumerate() {
                drift.0[axis] = detail.offset.0[axis].map(|offset| offset * T::from_f64(-rate));
            }
        }
        place_planar_contacts(params, attempt, grains, machines, &contacts.supplied, tile);
        load_travels(grains, motions, tile, travels);
        tile.load_copies(&motions.predicted);
        let scales =
            dispatch!(setup.level, simd => build_packs(simd, tile, travels, attempt, params));
        machines.add_piston_mobility(tile);
        scales
    });
    let scales: Vec<[f64; 2]> = scales.collect();
    machines.add_body_mobility(tiles, attempt);
    let join = |[a, b]: [f64; 2], [c, d]: [f64; 2]| [a.max(c), b + d];
    let [free_speed, stored_load] =
        (setup.ranks).fold(scales.into_iter().fold([0.0; 2], join), join);
    BuildScales {
        free_speed,
        stored_load,
    }
}

/// Gives each grain the motion that it would have without contacts.
fn apply_gravity<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    grains: &Grains,
    tiles: &[Tile<T>],
    motions: &mut Motions<T>,
) {
    let (solved, predicted) = (&mut motions.solved, &mut motions.predicted);
    solved.resize(grains.spheres.len(), GrainMotion::default());
    predicted.resize(grains.spheres.len(), GrainMotion::default());
    let chunks = with_motions(tiles, setup.tile_size(), [solved, predicted]);
    chunks.for_each(|(tile, [solved, predicted])| {
        for (home, split) in tile.splits.iter().enumerate() {
            let sphere = &grains.spheres[tile.first + home];
            let flight = motions.flights.get(tile.first + home);
            let (velocity, spin) = start_motion(sphere, flight, attempt);
            solved[home] = GrainMotion::new(velocity, spin, sphere, 1.0);
            predicted[home] = GrainMotion::new(velocity, spin, sphere, split.copies.into());
        }
    });
}

/// Fills `travels` like the tile's copies, but with whole masses, and with the displacement since
/// the search in place of the velocity. The spin is 1 in each axis for a grain that has collided.
fn load_travels<T: Real>(
    grains: &Grains,
    motions: &Motions<T>,
    tile: &Tile<T>,
    travels: &mut Vec<GrainMotion<T>>,
) {
    travels.clear();
    travels.extend(tile.grains().map(|grain| {
        let has_collided = DVec3::splat(motions.has_collided(grain).into());
        let (travel, sphere) = (grains.displacement(grain), &grains.spheres[grain]);
        GrainMotion::new(travel, has_collided, sphere, 1.0)
    }));
    travels.push(GrainMotion::default());
}

/// A wall's rise at a contact. It holds only for the path that the search expected, and so for one
/// step.
pub fn rise_of(grains: &Grains, planar: &PlanarContact, attempt: &Attempt) -> f64 {
    let owner = planar.owner as usize;
    let is_fresh = grains.spheres[owner].position == grains.proxies[owner].center;
    match planar.source {
        PlanarSource::Wall(contact) if is_fresh && attempt.pass == Pass::Main => contact.rise,
        _ => 0.0,
    }
}

/// Sets the normal, gap and drift of a tile's planar contacts, and lists those with bodies.
fn place_planar_contacts<T: Real>(
    params: &SolverParams,
    attempt: &Attempt,
    grains: &Grains,
    machines: &Machines,
    supplied: &[SuppliedContact],
    tile: &mut Tile<T>,
) {
    let rows = &mut tile.rows;
    tile.body_rows.clear();
    for planar in &tile.planar_contacts {
        let (row, owner) = (planar.row, planar.owner as usize);
        let ((pack, lane), sphere) = (split(row), &grains.spheres[owner]);
        let (normal, gap) = match planar.source {
            PlanarSource::Supplied(number) => (supplied[number].normal, supplied[number].gap),
            PlanarSource::Wall(contact) => {
                let gap = contact.gap + contact.normal.dot(grains.displacement(owner));
                // A grain that has landed on a bulge and slid off it parts along the same normal.
                // Under the relaxed law the gap is no sign of that, since every sliding contact
                // floats.
                let landed = rows.state(row) >= 0.0 && !params.relaxed;
                match landed && gap > params.slop * sphere.radius {
                    true => (rows.normal(row), 0.0),
                    false => (contact.normal, gap),
                }
            }
        };
        rows.packs[pack].normal.set(lane, normal);
        rows.details[pack].gap[lane] = T::from_f64(gap);
        rows.details[pack].rise[lane] = T::from_f64(rise_of(grains, planar, attempt));

        let Some(frame) = machines.walls.frames.get(planar.wall as usize) else {
            continue;
        };
        if let Some(drifts) = rows.drifts.get_mut(pack) {
            let drift = frame.drift(sphere, normal, free_motion(sphere, attempt).0);
            let lead = frame.piston.gained_speed * frame.piston.direction;
            rows.details[pack].lead[lane] = T::from_f64(lead.dot(normal));
            let with_body =
                (frame.body).map(|body| body_row(row, body, frame, sphere, [normal, drift]));
            let first_drift = |contact| machines.first_drift(contact, attempt);
            drifts.set(lane, with_body.as_ref().map_or(drift, first_drift));
            tile.body_rows.extend(with_body);
        }
        tile.models.set_partner_spin(row, frame.angular_velocity);
    }
}

/// Returns the two [`BuildScales`] of one tile.
#[inline(always)]
fn build_packs<S: Simd, T: Real>(
    simd: S,
    tile: &mut Tile<T>,
    travels: &[GrainMotion<T>],
    attempt: &Attempt,
    params: &SolverParams,
) -> [f64; 2] {
    let zero = splat::<S, T>(simd, 0.0);
    let friction = T::from_f64(if attempt.separating { 0.0 } else { 1.0 });
    let (mut free_speed2, mut stored_load) = (zero, zero);
    let (packs, details) = (&mut tile.rows.packs, &mut tile.rows.details);
    let (copies, drifts) = (&tile.rows.copies, &tile.rows.drifts);
    let (models, context) = (&mut tile.models, (attempt, params));
    models.begin_build();
    for (number, (pack, detail)) in packs.iter_mut().zip(details).enumerate() {
        // The copies have split masses, and the travels whole ones.
        let relative = pack.gather(simd, copies, drifts.get(number));
        let whole = pack.gather(simd, travels, None);
        let offset = detail.offset.load(simd) + whole.velocity;
        let radius_sum = load(simd, &detail.radius_sum);
        let spheres = radius_sum.simd_gt(zero);
        // A contact that has just landed parts along the same normal.
        let fresh = spheres & load(simd, &detail.state).simd_lt(zero);
        let travel = relative.velocity * splat::<S, T>(simd, attempt.travel);
        let has_collided = whole.spin.x.simd_gt(zero);
        let (swept, cuts) = swept_normal(simd, [offset, travel], radius_sum, has_collided);
        let normal = Wide3::select(fresh, swept, pack.normal.load(simd));
        let gap = spheres.select(offset.dot(normal) - radius_sum, load(simd, &detail.gap));
        pack.normal.store(normal);
        detail.gap = gap.to_array();

        // Gravity closes a contact only if one side is held: two free grains fall alike.
        let fall = -Wide3::splat(simd, attempt.gravity).dot(normal) * load(simd, &detail.falling);
        let lead = load(simd, &detail.lead);
        let closing = -relative.velocity.dot(normal);
        let kick = Wide3::splat(simd, attempt.span * attempt.gravity) * load(simd, &detail.falling);
        let before = (relative.velocity - kick).plus(lead, normal);
        let (parting, carry) = (before.dot(normal), splat::<S, T>(simd, attempt.carry));
        let impulse = pack.impulse.load(simd) * carry;
        pack.impulse.store(impulse);
        let start = PackStart {
            closing: closing - lead,
            fall,
            parting,
            passing: (before.dot(before) - parting * parting).max(zero).sqrt(),
            normal_impulse: impulse.dot(normal),
            inverse_mass: whole.inverse_mass,
            has_collided,
        };
        let bias = gap_bias(simd, detail, &start, attempt);
        let mut bias = models.adjust_bias(simd, (number, detail), bias, &start, context);
        if (fresh & cuts).any_true() {
            // Along the normal of the end, the gap is negative without any overlap.
            let overlap = (radius_sum - offset.dot(offset).sqrt()).max(zero);
            bias = (fresh & cuts).select((gap + overlap) * T::from_f64(1.0 / attempt.step), bias);
        }
        pack.bias = bias.to_array();

        let used = relative.inverse_mass.simd_gt(zero);
        let slip_mobility = relative.inverse_mass + relative.spin_mobility;
        pack.gain = used.select(relative.inverse_mass.recip(), zero).to_array();
        pack.slip_gain = used.select(slip_mobility.recip(), zero).to_array();
        pack.friction = (load(simd, &detail.friction) * friction).to_array();
        let normal_impulse = models.build(simd, (number, pack, detail), copies, &start, context);
        pack.previous = pack.impulse;

        stored_load += whole.inverse_mass * normal_impulse * normal_impulse;
        let slip = relative.at_contact(normal).plus(closing, normal);
        let parting = bias - closing;
        free_speed2 = free_speed2.max((parting * parting).max(slip.dot(slip)));
    }
    let free_speed = largest::<S, T>(free_speed2).sqrt();
    [free_speed, sum::<S, T>(stored_load)]
}

/// The direction between two centres when `travel` first brings them within `radius_sum`, or
/// closest.
///
/// The path of a grain that `has_collided` is bent. If its chord only cuts through the other grain,
/// the two have not met, and the direction is that at the end. The mask says where that is so.
#[inline(always)]
fn swept_normal<S: Simd, T: Real>(
    simd: S,
    [offset, travel]: [Wide3<S, T>; 2],
    radius_sum: Wide<S, T>,
    has_collided: Mask<S, T>,
) -> (Wide3<S, T>, Mask<S, T>) {
    let (zero, one) = (splat::<S, T>(simd, 0.0), splat::<S, T>(simd, 1.0));
    let tiny = splat::<S, T>(simd, TINY);
    let (closing, length2) = (offset.dot(travel), travel.dot(travel));
    let clearance = offset.dot(offset) - radius_sum * radius_sum;
    let root = (closing * closing - length2 * clearance).max(zero).sqrt();
    let share = ((-closing - root) / length2.max(tiny)).max(zero).min(one);
    let ends_clear = (clearance + closing + closing + length2).simd_gt(zero);
    let cuts = has_collided & root.simd_gt(zero) & closing.simd_lt(zero) & ends_clear;
    let between = offset.plus(cuts.select(one, share), travel);
    let length = between.dot(between).max(tiny).sqrt();
    (between * length.recip(), cuts)
}
