//! Grains that driven walls pinch. Twin of `shaders/nips.wgsl`.
//!
//! Rigid grains between driven walls may have no solution: some impulses grow with every sweep, and
//! cancel each other, so that nothing moves differently. Those contacts are marked as a wedge, and
//! yield at a limit of their force.
//!
//! In a bed most wedges come free within `max_overlap`, and their force is a load like any other.
//! One that does not is a nip, as is a grain that two walls hold at once. A nip may overlap by any
//! amount. Its limit is the crushing force if the material has one. Otherwise it is just enough to
//! keep the grain between the walls, and counts in no load.

use fearless_simd::prelude::*;
use granum_engine::params::*;

use crate::contact_law::Law;
use crate::control::Attempt;
use crate::impacts::start_motion;
use crate::lanes::{LANES, Mask, Real, Wide, load, splat};
use crate::scheme::Pass;
use crate::step::Simulation;
use crate::tile::{Detail, Footing, Pack, Source, Special, Tile, split};

/// How a solve's impulses grow, at one sweep.
#[derive(Clone, Copy, Default)]
pub struct Growth {
    /// The most that the sweep added to a normal impulse.
    pub fastest: f64,
    /// The largest normal impulse among those that grow quickly, and are not yet wedged.
    pressure: f64,
    /// The changes of momentum that the solve makes around the contacts that grow, summed.
    kick: f64,
}

granum_base::stored! { Growth { fastest, pressure, kick } }

/// Compares a long solve with itself after half as many sweeps.
pub struct NipTest {
    /// The sweeps after which the next comparison is due.
    pub due: u32,
    comparisons: u32,
    /// Whether the solve must not end before it has been examined.
    is_suspect: bool,
    /// These two are of the last comparison.
    sweeps: u32,
    growth: Growth,
}

impl NipTest {
    /// For a solve of at least so many sweeps.
    pub fn new(least_sweeps: u32, is_suspect: bool) -> Self {
        Self {
            due: least_sweeps.max(NIP_SWEEPS),
            comparisons: 0,
            is_suspect,
            sweeps: 0,
            growth: Growth::default(),
        }
    }

    /// The first comparison finds which contacts grow, and the second what they carry.
    fn can_tell(&self) -> bool {
        self.comparisons > 2
    }

    pub fn is_pending(&self) -> bool {
        self.is_suspect && !self.can_tell()
    }

    /// Whether the solve has no solution. `usual` is the impulse of a usual contact.
    fn holds(&mut self, sweeps: u32, now: Growth, usual: f64) -> bool {
        let before = std::mem::replace(&mut self.growth, now);
        let since = sweeps - std::mem::replace(&mut self.sweeps, sweeps);
        (self.due, self.comparisons) = (sweeps.saturating_mul(2), self.comparisons + 1);
        let rise = now.pressure - before.pressure;
        self.can_tell()
            && rise > now.fastest * f64::from(since) / 4.0
            && rise > NIP_LEVERAGE * (now.kick - before.kick).abs()
            && now.pressure > NIP_FORCE * usual
    }
}

#[inline(always)]
pub fn is_nipped<S: Simd, T: Real>(simd: S, detail: &Detail<T>) -> Mask<S, T> {
    load(simd, &detail.rebound).simd_le(T::from_f64(NIPPED))
}

/// Whether a contact is wedged or nipped.
#[inline(always)]
pub fn is_capped<S: Simd, T: Real>(simd: S, detail: &Detail<T>) -> Mask<S, T> {
    load(simd, &detail.rebound).simd_le(T::from_f64(WEDGED))
}

/// The impulse at which the contact of a rigid grain yields in a nip, before it is deep.
#[inline(always)]
fn centring_impulse<S: Simd, T: Real>(
    simd: S,
    inverse_mass: Wide<S, T>,
    attempt: &Attempt,
) -> Wide<S, T> {
    let weight = splat::<S, T>(simd, attempt.acceleration_scale) / inverse_mass;
    weight.max(T::from_f64(attempt.usual_force)) * T::from_f64(NIP_FORCE * attempt.span)
}

/// Whether a nip still presses on a contact. Its overlap is undone only once it does not.
#[inline(always)]
pub fn is_held<S: Simd, T: Real>(
    simd: S,
    detail: &Detail<T>,
    [pressure, inverse_mass]: [Wide<S, T>; 2],
    attempt: &Attempt,
) -> Mask<S, T> {
    let is_nipped = is_nipped(simd, detail);
    if !is_nipped.any_true() {
        return is_nipped;
    }
    is_nipped
        & pressure.simd_ge(
            centring_impulse::<S, T>(simd, inverse_mass, attempt) * T::from_f64(PINCHED / 2.0),
        )
}

/// Sets the limits of a pack's impulses, and returns the factor on its warm start.
#[inline(always)]
pub fn limit_forces<S: Simd, T: Real>(
    simd: S,
    law: &mut Law<T>,
    detail: &mut Detail<T>,
    [pressure, inverse_mass]: [Wide<S, T>; 2],
    attempt: &Attempt,
    params: &SolverParams,
) -> Wide<S, T> {
    let number = |value: f64| splat::<S, T>(simd, value);
    let (state, crushing) = (load(simd, &detail.rebound), load(simd, &law.crushing_force));
    let (is_nipped, crushes) = (is_nipped(simd, detail), crushing.simd_lt(number(UNLIMITED)));
    let is_capped = is_capped(simd, detail);
    if attempt.pass != Pass::Main || !(is_capped | crushes).any_true() {
        law.limit = is_nipped.select(number(0.0), number(UNLIMITED)).to_array();
        return number(1.0);
    }
    // The limit rises with the depth, so that the contacts of a nip yield by equal amounts.
    let depth = (-load(simd, &detail.gap) / load(simd, &detail.radius))
        .max(number(0.0))
        .min(number(1.0));
    let crushed = crushing * depth.mul_add(number(CRUSH_HARDENING), number(1.0 - CRUSH_HARDENING));
    let centring = centring_impulse::<S, T>(simd, inverse_mass, attempt);
    let nipping = centring * depth.mul_add(number(NIP_HARDENING), number(1.0));
    let uncrushed = is_nipped.select(nipping, number(UNLIMITED));
    let limit = crushes.select(crushed * number(attempt.span), uncrushed);
    let limit = limit * is_nipped.select(load(simd, &law.support), number(1.0));
    let hardening = number(WEDGE_HARDENING / params.overlap_limit);
    let wedging = centring * number(params.wedge_force()) * depth.mul_add(hardening, number(1.0));
    let limit = (is_capped & !is_nipped).select(wedging.min(limit), limit);
    law.limit = limit.to_array();

    // The sweeps would take thousands of rounds to wind such impulses up or down.
    let sunk = -load(simd, &detail.gap) / load(simd, &detail.radius) - (number(NIPPED) - state);
    let is_new = state.simd_le(number(NEWLY_NIPPED));
    let closes = is_new | (is_nipped & sunk.simd_gt(number(NIP_SPRINGBACK)));
    let opens = is_nipped & !is_new & sunk.simd_lt(number(-NIP_SPRINGBACK));
    detail.rebound = closes.select(number(NIPPED) - depth, state).to_array();
    (closes & pressure.simd_gt(number(0.0)))
        .select(limit / pressure, opens.select(number(0.0), number(1.0)))
}

/// The normal impulse of a lane, and by how much the last sweep raised it.
pub fn pressure_and_growth<T: Real>(pack: &Pack<T>, lane: usize) -> (f64, f64) {
    let (normal, impulse) = (pack.normal.get(lane), pack.impulse.get(lane));
    let growth = impulse - pack.previous.get(lane);
    (impulse.dot(normal), growth.dot(normal))
}

impl<T: Real> Tile<T> {
    pub fn is_nipped(&self, row: u32) -> bool {
        let (pack, lane) = split(row);
        self.details[pack].rebound[lane].into() <= NIPPED
    }

    fn is_wedged(&self, row: u32) -> bool {
        let (pack, lane) = split(row);
        self.details[pack].rebound[lane].into() == WEDGED
    }

    /// Whether a row carries more than this share of its limit.
    fn carries(&self, row: u32, share: f64) -> bool {
        let (pack, lane) = split(row);
        self.acting_law(pack).is_some_and(|law| {
            pressure_and_growth(&self.packs[pack], lane).0 > share * law.limit[lane].into()
        })
    }

    /// Whether a row carries much of its limit, in a nip or as it is crushed.
    pub fn is_pinched(&self, row: u32) -> bool {
        let share = if self.is_nipped(row) {
            PINCHED
        } else {
            YIELDING
        };
        !self.is_wedged(row) && self.carries(row, share)
    }

    /// Whether a row's force is that of a nip which no crushing strength defines.
    pub fn is_undefined(&self, row: u32) -> bool {
        let (pack, lane) = split(row);
        self.is_pinched(row) && self.laws[pack].crushing_force[lane] >= T::from_f64(UNLIMITED)
    }

    /// A row's state after a `step`, if it is then wedged or nipped. A nip lasts while it is pinched,
    /// and then while it is deep.
    pub fn next_state(
        &self,
        row: u32,
        wedge_breaks: bool,
        step: f64,
        params: &SolverParams,
    ) -> Option<f64> {
        let (pack, lane) = split(row);
        let detail = &self.details[pack];
        if self.is_wedged(row) {
            // A chain carries only the limit of its shallowest contact, and must stay whole.
            let depth = (-detail.gap[lane].into() / detail.radius[lane].into()).clamp(0.0, 1.0);
            let hardening = 1.0 + WEDGE_HARDENING * depth / params.overlap_limit;
            let stays = self.carries(row, WEDGE_RELEASE / hardening);
            return (wedge_breaks.then_some(NEWLY_NIPPED)).or(stays.then_some(WEDGED));
        }
        let is_deep = || self.end_gap(row, step) < -params.nip_release();
        let state = NIPPED.min(detail.rebound[lane].into());
        (self.is_pinched(row) || (self.is_nipped(row) && is_deep())).then_some(state)
    }

    /// Finds whether two walls hold a grain, whose contacts with walls are `own`. A nipped grain
    /// lies deep in its walls, so the contacts that it gains with them are nipped too.
    pub fn spread_nip(&mut self, own: &[Special], overlap_limit: f64) {
        let touches = || {
            own.iter().filter_map(|special| match special.source {
                Source::WallContact(touch) => Some((special.row, touch)),
                Source::Supplied(_) => None,
            })
        };
        let are_opposed = |counts: &dyn Fn(u32) -> bool| {
            let normals =
                || (touches().filter(|&(row, _)| counts(row))).map(|(_, touch)| touch.normal);
            normals().any(|first| normals().any(|second| first.dot(second) < OPPOSED_WALLS))
        };
        let is_held = are_opposed(&|row| self.is_wedged(row));
        if !is_held && !touches().any(|(row, _)| self.is_nipped(row)) {
            return;
        }
        let is_pressed_in = !are_opposed(&|_| true);
        self.footings[own[0].owner as usize - self.first] = Footing::Nipped;
        for (row, touch) in touches() {
            let (pack, lane) = split(row);
            let depth = -touch.gap / self.details[pack].radius[lane].into();
            if let Some(law) = self.laws.get_mut(pack).filter(|_| is_pressed_in) {
                let support = 1.0 + SUPPORT_HARDENING * (depth - SUPPORT_DEPTH).max(0.0);
                law.support[lane] = T::from_f64(support);
            }
            if self.is_wedged(row) {
                self.details[pack].rebound[lane] = T::from_f64(NEWLY_NIPPED);
            } else if depth > overlap_limit && !self.is_nipped(row) {
                self.details[pack].rebound[lane] = T::from_f64(NIPPED);
            }
        }
    }
}

impl<T: Real> Simulation<T> {
    /// Collective: makes the comparison that is due, and marks the contacts of a wedge if it finds one.
    pub fn find_wedge(&mut self, test: &mut NipTest, sweeps: u32, attempt: &Attempt) -> bool {
        let growth = self.weigh_growth(test.growth.fastest, attempt);
        let found = test.holds(sweeps, growth, attempt.usual_force * attempt.span);
        if found {
            self.mark_wedge(growth.fastest);
        }
        found
    }

    /// Contacts count as growing by how they compare with the `fastest` of the last comparison.
    fn weigh_growth(&self, fastest: f64, attempt: &Attempt) -> Growth {
        let kick = |grain: usize| match self.spheres.get(grain) {
            Some(sphere) if sphere.inverse_mass > 0.0 => {
                let (start, _) = start_motion(sphere, self.flights.get(grain), attempt);
                start.distance(self.motions[grain].velocity()) / sphere.inverse_mass
            }
            _ => 0.0,
        };
        let mut sum = Growth::default();
        for tile in &self.tiles {
            for home in 0..tile.pairs.len() {
                for pair in tile.pairs.get(home) {
                    let (pack, lane) = split(pair.row);
                    let (pressure, growth) = pressure_and_growth(&tile.packs[pack], lane);
                    sum.fastest = sum.fastest.max(growth);
                    if growth > fastest / 2.0 && !tile.is_wedged(pair.row) {
                        sum.pressure = sum.pressure.max(pressure);
                    }
                    if growth > NIP_GROWTH * fastest {
                        sum.kick += kick(tile.first + home) + kick(pair.other as usize);
                    }
                }
            }
        }
        let mut sum = self.ranks().fold(sum, |a, b| Growth {
            fastest: a.fastest.max(b.fastest),
            pressure: a.pressure.max(b.pressure),
            kick: a.kick + b.kick,
        });
        let pistons = self.surroundings.piston_energies();
        let bodies = self
            .machinery
            .kick_energies(self.surroundings.boundaries.may_stall());
        let kicks =
            (pistons.chain(bodies)).map(|(energy, inverse_mass)| (energy / inverse_mass).sqrt());
        sum.kick += kicks.fold(0.0, f64::max);
        sum
    }

    /// Marks the contacts whose impulses grow with the largest `growth`.
    fn mark_wedge(&mut self, growth: f64) {
        for tile in &mut self.tiles {
            for (pack, detail) in tile.packs.iter().zip(&mut tile.details) {
                for lane in 0..LANES {
                    if pressure_and_growth(pack, lane).1 > NIP_GROWTH * growth {
                        detail.rebound[lane] = T::from_f64(WEDGED.min(detail.rebound[lane].into()));
                    }
                }
            }
        }
    }
}
