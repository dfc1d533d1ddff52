//! The stage `build_contacts`: applies gravity, then finds each contact's normal, gap and allowed
//! closing speed.
//!
//! A normal is taken where the free motion first touches, or comes closest. Any normal bounds a
//! half-space that keeps the pair apart, and this one leaves a near miss alone.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::DVec3;
use granum_base::StrainRate;
use granum_engine::{SolverParams, Sphere, SuppliedContact};
use rayon::prelude::*;

use super::bias::gap_bias;
use super::copies::{share_copies, start_own_copies};
use super::state::{Contacts, Motions, start_motion};
use crate::control::{Attempt, Pass};
use crate::grains::{Grains, Proxy, free_motion};
use crate::machines::{Machines, body_row};
use crate::rows::{
    ContactRows, GrainMotion, PackStart, PlanarSource, RUN, RelativeMotion, split, widened,
};
use crate::setup::Setup;
use crate::tile::Tile;
use granum_base::lanes::{LANES, Mask, Real, TINY, Wide, Wide3, largest, load, splat, sum};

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
    let scales = tiles.par_iter_mut().map(|tile| {
        let drifts = tile
            .rows
            .drifts
            .iter_mut()
            .take_while(|_| strain_rate != StrainRate::default());
        for (drift, detail) in drifts.zip(&tile.rows.details) {
            for (axis, rate) in strain_rate.stretch.to_array().into_iter().enumerate() {
                drift.0[axis] = detail.offset.0[axis].map(|offset| offset * T::from_f64(-rate));
            }
            for (along, height) in drift.0[0].iter_mut().zip(detail.offset.0[2]) {
                *along -= height * T::from_f64(strain_rate.shear);
            }
        }
        let scales = dispatch!(setup.level, simd => {
            place_planar_contacts(params, attempt, grains, machines, &contacts.supplied, tile);
            let travels = travels_of(grains, motions, tile);
            build_packs(simd, tile, &travels, attempt, params)
        });
        machines.add_piston_mobility(tile);
        scales
    });
    let scales: Vec<[f64; 2]> = scales.collect();
    machines.add_body_mobility(&setup.ranks, tiles, attempt);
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
    tiles: &mut [Tile<T>],
    motions: &mut Motions<T>,
) {
    (motions.solved).resize(grains.spheres.len(), GrainMotion::default());
    let chunks = motions.solved.par_chunks_mut(setup.tile_size());
    chunks.zip(&mut *tiles).for_each(|(solved, tile)| {
        dispatch!(setup.level, simd => {
            // Copies of these let the loop keep them in registers.
            let (flights, attempt) = (&motions.flights[..], *attempt);
            let own = solved.iter_mut().zip(&grains.spheres[tile.first..]);
            for ((motion, sphere), grain) in own.zip(tile.first..) {
                let (velocity, spin) = start_motion(sphere, flights.get(grain), &attempt);
                *motion = GrainMotion::new(velocity, spin, sphere, 1.0);
            }
            if grains.has_convex_shapes {
                for (motion, sphere) in solved.iter_mut().zip(&grains.spheres[tile.first..]) {
                    *motion = motion.with_spin_factor(grains.spin_factor(sphere));
                }
            }
            start_own_copies(simd, solved, tile);
        })
    });
    share_copies(setup, tiles);
}

/// The [`travel_of`] each of the tile's copies.
#[inline(always)]
fn travels_of<T: Real>(
    grains: &Grains,
    motions: &Motions<T>,
    tile: &Tile<T>,
) -> Vec<GrainMotion<T>> {
    let mut travels = Vec::with_capacity(tile.rows.still() + 1);
    let own = tile.first..tile.first + tile.homes;
    let own = grains.spheres[own.clone()].iter().zip(&grains.proxies[own]);
    travels.extend(own.map(
        #[inline(always)]
        |(sphere, proxy)| travel_of(sphere, proxy),
    ));
    tile.add_foreign(
        &mut travels,
        #[inline(always)]
        |grain| travel_of(&grains.spheres[grain], &grains.proxies[grain]),
    );
    if !motions.flights.is_empty() {
        for (travel, grain) in travels.iter_mut().zip(tile.grains()) {
            travel.0[5] = T::from(u8::from(motions.has_collided(grain)));
        }
    }
    travels
}

/// What the rows need of a grain besides its motion: its displacement from the centre of its skin,
/// whether it falls, its whole inverse mass, and a lane for whether it has collided.
#[inline(always)]
fn travel_of<T: Real>(sphere: &Sphere, proxy: &Proxy) -> GrainMotion<T> {
    let DVec3 { x, y, z } = sphere.position - proxy.center;
    let falls = f64::from(sphere.inverse_mass > 0.0);
    GrainMotion([x, y, z, falls, sphere.inverse_mass, 0.0, 0.0, 0.0].map(T::from_f64))
}

/// Multiplies the other grain's [`travel_of`].
const TRAVEL_SIGNS: [f64; LANES] = [-1.0, -1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 1.0];

/// Sets the normal, gap and drift of a tile's planar contacts, and lists those with bodies.
#[inline(always)]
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
    rows.wall_speeds.clear();
    for planar in &tile.planar_contacts {
        let (row, owner) = (planar.row, planar.owner as usize);
        let ((pack, lane), sphere) = (split(row), &grains.spheres[owner]);
        let (normal, gap) = match planar.source {
            PlanarSource::Supplied(entry) => {
                (supplied[entry.number].normal, supplied[entry.number].gap)
            }
            PlanarSource::Convex(contact) => {
                rows.set_shifts(row, contact.shifts);
                tile.models.set_share(row, contact.share.into());
                (widened(contact.normal), contact.gap.into())
            }
            PlanarSource::Wall(contact) => {
                // A grain that has landed on a bulge and slid off it parts along the same normal.
                // Under the relaxed law the gap is no sign of that, since every sliding contact
                // floats.
                let landed = rows.state(row) >= 0.0 && !params.relaxed;
                match landed && contact.gap > params.slop * sphere.radius {
                    true => (rows.normal(row), 0.0),
                    false => (contact.normal, contact.gap),
                }
            }
        };
        rows.packs[pack].normal.set(lane, normal);
        rows.details[pack].gap[lane] = T::from_f64(gap);

        let Some(frame) = machines.walls.frames.get(planar.wall as usize) else {
            continue;
        };
        tile.models.set_partner_spin(row, frame.angular_velocity);
        let lift = match planar.source {
            // The rise holds for the path that was expected, which only the main pass takes.
            PlanarSource::Wall(contact) if attempt.pass == Pass::Main => {
                contact.rise * (1.0 / attempt.step)
            }
            _ => 0.0,
        };
        let lead = frame.piston.gained_speed * frame.piston.direction.dot(normal);
        rows.set_wall_speeds(row, [lead, lift]);
        if let Some(drifts) = rows.drifts.get_mut(pack) {
            let sphere = &planar.shifted(0, sphere);
            let drift = frame.drift(sphere, normal, free_motion(sphere, attempt).0);
            let Some(body) = frame.body else {
                drifts.set(lane, drift);
                continue;
            };
            let contact = body_row(row, body, frame, sphere, [normal, drift]);
            drifts.set(lane, machines.first_drift(&contact, attempt));
            tile.body_rows.push(contact);
        }
    }
}

/// What the start of a solve finds of the two sides of eight contacts.
#[derive(Clone, Copy)]
struct PackSides<S: Simd, T: Real> {
    /// With split masses.
    relative: RelativeMotion<S, T>,
    /// Between spheres, from the other's centre to the owner's.
    offset: Wide3<S, T>,
    /// 1 if only the owner falls, −1 if only the other does, else 0.
    falling: Wide<S, T>,
    /// The sum of the inverse masses of the two whole grains.
    inverse_mass: Wide<S, T>,
    has_collided: Mask<S, T>,
}

impl<S: Simd, T: Real> PackSides<S, T> {
    #[inline(always)]
    fn gather(simd: S, rows: &ContactRows<T>, number: usize, travels: &[GrainMotion<T>]) -> Self {
        let pack = &rows.packs[number];
        let signs = load(simd, &TRAVEL_SIGNS.map(T::from_f64));
        let [x, y, z, falling, inverse_mass, collided, ..] = pack.combine(simd, travels, signs);
        Self {
            relative: rows.gather(simd, number, &rows.copies),
            offset: rows.details[number].offset.load(simd) + Wide3::new(x, y, z),
            falling,
            inverse_mass,
            has_collided: collided.simd_gt(T::default()),
        }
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
    let [mut free_speed2, mut stored_load] = [splat::<S, T>(simd, 0.0); 2];
    let packs = tile.rows.packs.len();
    tile.models.begin_build();
    if packs == 0 {
        return [0.0; 2];
    }
    let mut sides = [PackSides::gather(simd, &tile.rows, 0, travels); RUN];
    let mut cuts = [sides[0].has_collided; RUN];
    for first in (0..packs).step_by(RUN) {
        let run = first..packs.min(first + RUN);
        for (number, sides) in run.clone().zip(&mut sides) {
            *sides = PackSides::gather(simd, &tile.rows, number, travels);
        }
        for ((number, sides), cuts) in run.clone().zip(&sides).zip(&mut cuts) {
            *cuts = place_pairs(simd, &mut tile.rows, number, sides, attempt);
        }
        for ((number, sides), &cuts) in run.zip(&sides).zip(&cuts) {
            let [speed2, load] = build_pack(simd, (tile, number), (sides, cuts), (attempt, params));
            (free_speed2, stored_load) = (free_speed2.max(speed2), stored_load + load);
        }
    }
    let free_speed = largest::<S, T>(free_speed2).sqrt();
    [free_speed, sum::<S, T>(stored_load)]
}

/// Sets the normal and the gap of a pack's contacts between spheres. Returns the mask of
/// [`swept_normal`].
#[inline(always)]
fn place_pairs<S: Simd, T: Real>(
    simd: S,
    rows: &mut ContactRows<T>,
    number: usize,
    sides: &PackSides<S, T>,
    attempt: &Attempt,
) -> Mask<S, T> {
    let (pack, detail) = (&mut rows.packs[number], &mut rows.details[number]);
    let radius_sum = load(simd, &detail.radius_sum);
    let spheres = radius_sum.simd_gt(T::default());
    // A contact that has just landed parts along the same normal.
    let fresh = spheres & load(simd, &detail.state).simd_lt(T::default());
    let travel = sides.relative.velocity * splat::<S, T>(simd, attempt.travel);
    let (swept, cuts) = swept_normal(simd, [sides.offset, travel], radius_sum, sides.has_collided);
    let normal = Wide3::select(fresh, swept, pack.normal.load(simd));
    let gap = spheres.select(
        sides.offset.dot(normal) - radius_sum,
        load(simd, &detail.gap),
    );
    pack.normal.store(normal);
    detail.gap = gap.to_array();
    fresh & cuts
}

/// Sets the bias, the gains and the warm start of a pack whose normals and gaps are set. Returns for
/// each contact the square of its largest free speed, and its term of the stored load.
#[inline(always)]
fn build_pack<S: Simd, T: Real>(
    simd: S,
    (tile, number): (&mut Tile<T>, usize),
    (sides, cuts): (&PackSides<S, T>, Mask<S, T>),
    context @ (attempt, _): (&Attempt, &SolverParams),
) -> [Wide<S, T>; 2] {
    let (rows, models, zero) = (&mut tile.rows, &mut tile.models, splat::<S, T>(simd, 0.0));
    let (pack, detail) = (&mut rows.packs[number], &mut rows.details[number]);
    let (relative, normal) = (&sides.relative, pack.normal.load(simd));
    // Gravity closes a contact only if one side is held: two free grains fall alike.
    let fall = -Wide3::splat(simd, attempt.gravity).dot(normal) * sides.falling;
    let speeds = rows.wall_speeds.get(number).copied().unwrap_or_default();
    let lead = load(simd, &speeds.lead);
    let closing = -relative.velocity.dot(normal);
    let kick = Wide3::splat(simd, attempt.span * attempt.gravity) * sides.falling;
    let before = (relative.velocity - kick).plus(lead, normal);
    let (parting, carry) = (before.dot(normal), splat::<S, T>(simd, attempt.carry));
    let impulse = pack.impulse.load(simd) * carry;
    pack.impulse.store(impulse);
    let start = PackStart {
        closing: closing - lead,
        fall,
        parting,
        passing: (before.dot(before) - parting * parting).max(zero).sqrt(),
        lift: load(simd, &speeds.lift),
        normal_impulse: impulse.dot(normal),
        inverse_mass: sides.inverse_mass,
        has_collided: sides.has_collided,
    };
    let [gap, springing] = models.build_springs(simd, (number, pack, detail), &start, context);
    let bias = gap_bias(simd, (detail, gap), &start, attempt) - springing;
    let mut bias = models.adjust_bias(simd, (number, detail), bias, &start, context);
    if cuts.any_true() {
        // Along the normal of the end, the gap is negative without any overlap.
        let overlap =
            (load(simd, &detail.radius_sum) - sides.offset.dot(sides.offset).sqrt()).max(zero);
        let room = load(simd, &detail.gap) + overlap;
        bias = cuts.select(room * T::from_f64(1.0 / attempt.step), bias);
    }
    pack.bias = bias.to_array();

    let used = relative.inverse_mass.simd_gt(zero);
    let (mut mobility, mut slip_mobility) = (
        relative.inverse_mass,
        relative.inverse_mass + relative.spin_mobility,
    );
    if let Some(shifts) = rows.shifts.get(number) {
        let [[.., own], [.., other]] = pack.sides(simd, &rows.copies);
        let [along, across] = shifts.mobilities(simd, normal, [own, other]);
        (mobility, slip_mobility) = (mobility + along, mobility + across);
    }
    pack.gain = used.select(mobility.recip(), zero).to_array();
    pack.slip_gain = used.select(slip_mobility.recip(), zero).to_array();
    if attempt.separating {
        pack.friction = zero.to_array();
    }
    let normal_impulse = models.build(simd, (number, pack, detail), &rows.copies, &start, context);
    pack.previous.store(pack.impulse.load(simd));

    let slip = relative.at_contact(normal).plus(closing, normal);
    let parting = bias - closing;
    let free_speed2 = (parting * parting).max(slip.dot(slip));
    [
        free_speed2,
        sides.inverse_mass * normal_impulse * normal_impulse,
    ]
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
