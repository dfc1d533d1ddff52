//! The hooks through which the stages reach the contact models. Twin of
//! `shaders/models/hooks.wgsl`.
//!
//! Each hook calls the models in a fixed order, which is part of the result.

use std::collections::BTreeMap;

use fearless_simd::prelude::*;
use glam::DVec3;
use granum_engine::params::WEDGED;
use granum_engine::{SolverParams, Surface};

use super::adhesion::Adhesion;
use super::bonds::Bonds;
use super::elastic::Springs;
use super::impact::{CollidingPair, Kick, Landing, Restitution, StoredImpact};
use super::law::ContactLaw;
use super::nips::{ForceLimit, NipRows, any_capped, is_capped, spread_nip};
use super::rolling::{RollingFriction, collision_torque};
use crate::assembly::GeneralTorque;
use crate::control::{Attempt, Pass};
use crate::lists::{bytes, grow};
use crate::rigid::Mobility;
use crate::rows::{
    ContactPack, ContactRows, ContactSides, GrainMotion, PackDetail, PackShifts, PackStart,
    PlanarContact, RowLoad, split,
};
use granum_base::lanes::{LANES, Lanes, Real, Vectors, Wide, load, splat, sum};

/// The models that a scene allocates memory for only if one of its surfaces uses them.
#[derive(Clone, Copy)]
pub struct ModelsInUse {
    adhesion: bool,
    bonds: bool,
    elastic: bool,
    rolling: bool,
    restitution: bool,
}

impl ModelsInUse {
    pub fn of(surfaces: &[Surface]) -> Self {
        Self {
            adhesion: surfaces.iter().any(Surface::adheres),
            bonds: surfaces.iter().any(Surface::bonds),
            elastic: surfaces.iter().any(Surface::is_elastic),
            rolling: surfaces.iter().any(Surface::resists_rolling),
            restitution: surfaces.iter().any(|surface| surface.restitution > 0.0),
        }
    }

    /// Whether any model gives contacts a torque.
    pub fn apply_torques(self) -> bool {
        self.rolling
    }
}

/// The models' state for the contacts of one tile. Each list has one entry for each pack, or none
/// if the scene does not use the model.
#[derive(Default)]
pub struct ContactModels<T> {
    adhesion: Vec<Adhesion<T>>,
    bonds: Vec<Bonds<T>>,
    rolling: Vec<RollingFriction<T>>,
    restitutions: Vec<Restitution<T>>,
    landings: Vec<Landing<T>>,
    /// This list and the next two make up the [`ContactLaw`].
    springs: Vec<Springs<T>>,
    stored: Vec<StoredImpact<T>>,
    limits: Vec<ForceLimit<T>>,
    /// Whether that law can change any impulse in the current solve.
    law_acts: bool,
    /// What the springs add to the energy of the warm start: see `warm_start`.
    pub spring_energy: f64,
    /// By row, the sum of the collisions that `resolve_impacts` made in this step.
    collisions: BTreeMap<u32, RowLoad>,
}

granum_base::stored! {
    ContactModels<T> { adhesion, bonds, rolling, restitutions, landings, springs, stored, limits, law_acts, collisions; spring_energy }
}

// The hooks of `tile_contacts` and `activate_contacts`.
impl<T: Real> ContactModels<T> {
    /// Leaves state for no pack.
    pub fn reset(&mut self) {
        self.adhesion.clear();
        self.bonds.clear();
        self.springs.clear();
        self.rolling.clear();
        self.restitutions.clear();
        self.landings.clear();
        self.stored.clear();
        self.limits.clear();
        self.collisions.clear();
    }

    /// Adds blank state up to so many `packs`. `has_law` says whether they need a [`ContactLaw`].
    pub fn grow(&mut self, packs: usize, in_use: ModelsInUse, has_law: bool) {
        fn blank<X: Clone + Default>(list: &mut Vec<X>, packs: usize, is_used: bool) {
            grow(list, if is_used { packs } else { 0 }, X::default());
        }
        blank(&mut self.adhesion, packs, in_use.adhesion);
        blank(&mut self.bonds, packs, in_use.bonds);
        blank(&mut self.springs, packs, in_use.elastic);
        blank(&mut self.rolling, packs, in_use.rolling);
        blank(&mut self.restitutions, packs, in_use.restitution);
        blank(&mut self.landings, packs, true);
        blank(&mut self.stored, packs, has_law && in_use.restitution);
        blank(&mut self.limits, packs, has_law);
    }

    /// Follows a contact that has moved `from` one row `to` another, whose surface is set.
    pub fn move_row(&mut self, from: u32, to: u32) {
        if let Some(load) = self.collisions.remove(&from) {
            self.collisions.insert(to, load);
        }
    }

    /// Sets a row's parameters from the sizes and the surface of its two sides. Nothing may stay
    /// of the contact that had the row before.
    #[inline(always)]
    pub fn set_surface(&mut self, row: u32, sides: &ContactSides<'_>, params: &SolverParams) {
        let (pack, lane) = split(row);
        if !self.collisions.is_empty() {
            self.collisions.remove(&row);
        }
        if let Some(adhesion) = self.adhesion.get_mut(pack) {
            adhesion.set_surface(lane, sides);
        }
        if let Some(bonds) = self.bonds.get_mut(pack) {
            bonds.set_surface(lane, sides);
        }
        if let Some(springs) = self.springs.get_mut(pack) {
            springs.set_surface(lane, sides);
        }
        if let Some(rolling) = self.rolling.get_mut(pack) {
            rolling.set_surface(lane, sides);
        }
        if let Some(restitution) = self.restitutions.get_mut(pack) {
            let collides = sides.are_simple && allows_collisions(sides.surface);
            restitution.set_surface(lane, sides.surface, params.has_impacts && !collides);
        }
        if let Some(limit) = self.limits.get_mut(pack) {
            limit.set_surface(lane, sides);
        }
    }

    /// Updates the states of one grain's planar contacts, once all have their rows. Returns whether
    /// the grain is nipped.
    #[inline]
    pub fn join_planar_contacts(
        &mut self,
        rows: &mut ContactRows<T>,
        own: &[PlanarContact],
        params: &SolverParams,
    ) -> bool {
        own.iter().any(|planar| rows.state(planar.row) <= WEDGED)
            && spread_nip(rows, &mut self.limits, own, params.overlap_limit)
    }

    /// The angular impulse on the owner of each contact of a pack, if a model gives one. Like the
    /// impulse, it is kept across searches, between ranks and in checkpoints.
    #[inline(always)]
    pub fn torques(&self, pack: usize) -> Option<&Vectors<T>> {
        Some(&self.rolling.get(pack)?.torque)
    }

    #[inline(always)]
    pub fn torques_mut(&mut self, pack: usize) -> Option<&mut Vectors<T>> {
        Some(&mut self.rolling.get_mut(pack)?.torque)
    }

    /// The bond of each contact of a pack, which is kept as the torque is.
    #[inline(always)]
    pub fn bonds(&self, pack: usize) -> Lanes<T> {
        self.bonds
            .get(pack)
            .map_or_else(Default::default, |bonds| bonds.history)
    }

    #[inline(always)]
    pub fn set_bond(&mut self, row: u32, bond: T) {
        let (pack, lane) = split(row);
        if let Some(bonds) = self.bonds.get_mut(pack) {
            bonds.history[lane] = bond;
        }
    }

    /// Whether the lists that a checkpoint restored suit so many `packs`.
    pub fn is_sound(&self, packs: usize) -> bool {
        let optional = [
            self.adhesion.len(),
            self.bonds.len(),
            self.springs.len(),
            self.rolling.len(),
            self.restitutions.len(),
            self.stored.len(),
            self.limits.len(),
        ];
        optional.iter().all(|length| [0, packs].contains(length)) && self.landings.len() == packs
    }

    pub fn bytes(&self) -> usize {
        let law = bytes(&self.springs) + bytes(&self.stored) + bytes(&self.limits);
        bytes(&self.adhesion)
            + bytes(&self.bonds)
            + bytes(&self.rolling)
            + bytes(&self.restitutions)
            + bytes(&self.landings)
            + law
    }
}

// The hooks of `build_contacts`. `number` is that of the pack.
impl<T: Real> ContactModels<T> {
    pub fn begin_build(&mut self) {
        (self.law_acts, self.spring_energy) = (false, 0.0);
    }

    /// Prepares the springs of a pack whose warm start is set. Returns its gaps without their elastic
    /// overlap, and the speeds at which that overlap parts them.
    #[inline(always)]
    pub fn build_springs<S: Simd>(
        &mut self,
        simd: S,
        (number, pack, detail): (usize, &ContactPack<T>, &PackDetail<T>),
        start: &PackStart<S, T>,
        context: (&Attempt, &SolverParams),
    ) -> [Wide<S, T>; 2] {
        let gap = load(simd, &detail.gap);
        let Some(springs) = self.springs.get_mut(number) else {
            return [gap, splat::<S, T>(simd, 0.0)];
        };
        self.law_acts = true;
        let parting = springs.build(simd, (pack, detail), start, context);
        // A spring's speed grows with its impulse to the power of 2/3.
        self.spring_energy +=
            2.0 / 3.0 * sum::<S, T>(start.normal_impulse * load(simd, &springs.spring_speed));
        [gap + load(simd, &springs.overlap), parting]
    }

    /// Changes the closing speed that the gaps allow, `bias`.
    #[inline(always)]
    pub fn adjust_bias<S: Simd>(
        &mut self,
        simd: S,
        (number, detail): (usize, &PackDetail<T>),
        bias: Wide<S, T>,
        start: &PackStart<S, T>,
        (attempt, params): (&Attempt, &SolverParams),
    ) -> Wide<S, T> {
        let has_law = number < self.limits.len();
        let own = (detail, self.restitutions.get(number));
        self.landings[number].adjust_bias(simd, own, bias, start, (attempt, params), has_law)
    }

    /// Prepares a pack whose geometry, gains and warm start are set. Returns the normal impulses
    /// that count as the load of the bed.
    #[inline(always)]
    pub fn build<S: Simd>(
        &mut self,
        simd: S,
        (number, pack, detail): (usize, &mut ContactPack<T>, &mut PackDetail<T>),
        copies: &[GrainMotion<T>],
        start: &PackStart<S, T>,
        (attempt, params): (&Attempt, &SolverParams),
    ) -> Wide<S, T> {
        let (zero, landing) = (splat::<S, T>(simd, 0.0), &mut self.landings[number]);
        let (mut attraction, mut pull) = (None, zero);
        if let Some(adhesion) = self.adhesion.get_mut(number) {
            let mut built = adhesion.build(simd, detail, start, attempt);
            if let Some(bonds) = self.bonds.get_mut(number) {
                adhesion.strengthen(
                    simd,
                    &mut built,
                    bonds.build(simd, detail, start, (attempt, params)),
                );
            }
            landing.allow_for(simd, &built);
            (pull, attraction) = (built.impulse, Some(built));
        }
        if let Some(limit) = self.limits.get_mut(number) {
            let factor = limit.build(simd, detail, start, attempt, params);
            pack.impulse.store(pack.impulse.load(simd) * factor);
            self.law_acts |= limit.acts(simd);
        }
        let stored = self
            .stored
            .get_mut(number)
            .zip(self.restitutions.get(number));
        if let Some((stored, restitution)) = stored.filter(|_| params.has_impacts) {
            stored.build(simd, (detail, restitution), start, attraction, attempt);
            self.law_acts |= stored.acts(simd);
        }
        if let Some(rolling) = self.rolling.get_mut(number) {
            rolling.build(simd, pack, copies, attempt);
        }
        // The load of a nip passes through no layers of the bed.
        let normal_impulse = pack.impulse.load(simd).dot(pack.normal.load(simd)) - pull;
        is_capped(simd, detail).select(zero, normal_impulse)
    }

    /// Sets the share of a row in the contact of two grains that has several.
    #[inline]
    pub fn set_share(&mut self, row: u32, share: f64) {
        let (pack, lane) = split(row);
        if let Some(limit) = self.limits.get_mut(pack) {
            limit.share[lane] = T::from_f64(share);
        }
    }

    /// Sets the angular velocity of the wall or body on a row's other side.
    pub fn set_partner_spin(&mut self, row: u32, angular_velocity: DVec3) {
        let (pack, lane) = split(row);
        if let Some(rolling) = self.rolling.get_mut(pack) {
            rolling.wall_spin.set(lane, angular_velocity);
        }
    }

    /// The copies of a body that each of its contacts needs: one for the impulse and one for a
    /// torque.
    pub fn copies_of_partner(&self) -> f64 {
        if self.rolling.is_empty() { 1.0 } else { 2.0 }
    }

    /// Allows for the `mobility` of one such copy on a row's other side.
    pub fn add_partner_mobility(&mut self, row: u32, mobility: &Mobility, attempt: &Attempt) {
        let (pack, lane) = split(row);
        if let Some(rolling) = self.rolling.get_mut(pack).filter(|_| !attempt.separating) {
            rolling.add_mobility(lane, mobility.most_angular());
        }
    }
}

// The hooks of `warm_start`, `sweep` and `guard`.
impl<T: Real> ContactModels<T> {
    /// Applies a pack's stored impulses to the `copies`, with all that the models add.
    #[inline(always)]
    pub fn warm_start<S: Simd>(
        &self,
        simd: S,
        (number, pack): (usize, &ContactPack<T>),
        copies: &mut [GrainMotion<T>],
        shifts: Option<&PackShifts<T>>,
    ) {
        let mut impulse = pack.impulse.load(simd);
        if let Some(adhesion) = self.adhesion.get(number) {
            impulse = adhesion.add_to(simd, impulse, pack.normal.load(simd));
        }
        pack.apply(simd, impulse, copies, shifts);
        if let Some(rolling) = self.rolling.get(number) {
            rolling.apply(simd, pack, rolling.torque.load(simd), copies);
        }
    }

    #[inline(always)]
    pub fn law(&self, number: usize) -> Option<ContactLaw<'_, T>> {
        if !self.law_acts {
            return None;
        }
        Some(ContactLaw {
            springs: self.springs.get(number),
            stored: self.stored.get(number),
            limit: self.limits.get(number)?,
        })
    }

    /// Updates the models' own unknowns for a `run` among the `packs`, whose impulses have just been
    /// updated. Returns `change2`, raised to the squared speed that any change stands for.
    #[inline(always)]
    pub fn sweep<S: Simd>(
        &mut self,
        simd: S,
        (run, packs): (&[u32], &[ContactPack<T>]),
        copies: &mut [GrainMotion<T>],
        beta: f64,
        mut change2: Wide<S, T>,
    ) -> Wide<S, T> {
        for &number in if self.rolling.is_empty() { &[] } else { run } {
            let (pack, rolling) = (&packs[number as usize], &mut self.rolling[number as usize]);
            let (change, speed2) = rolling.update(simd, pack, copies, beta);
            rolling.apply(simd, pack, change, copies);
            change2 = change2.max(speed2);
        }
        change2
    }

    /// Returns `residual2`, raised to the squared residual of those unknowns in one pack.
    #[inline(always)]
    pub fn residual<S: Simd>(
        &self,
        simd: S,
        (number, pack): (usize, &ContactPack<T>),
        copies: &[GrainMotion<T>],
        mut residual2: Wide<S, T>,
    ) -> Wide<S, T> {
        if let Some(&(mut rolling)) = self.rolling.get(number) {
            residual2 = residual2.max(rolling.update(simd, pack, copies, 0.0).1);
        }
        residual2
    }

    /// The closing speeds that a pack's springs allow at the warm start, beyond its bias.
    #[inline(always)]
    pub fn spring_speed<S: Simd>(&self, simd: S, number: usize) -> Wide<S, T> {
        load(
            simd,
            &self
                .springs
                .get(number)
                .map_or_else(Default::default, |springs| springs.spring_speed),
        )
    }

    /// The `gaps` with which a pack begins and ends the step, without their elastic overlap.
    #[inline(always)]
    pub fn rigid_gaps<S: Simd>(
        &self,
        simd: S,
        (number, detail): (usize, &PackDetail<T>),
        gaps @ [start, end]: [Wide<S, T>; 2],
        normal_impulse: Wide<S, T>,
        attempt: &Attempt,
    ) -> [Wide<S, T>; 2] {
        let Some(springs) = self.springs.get(number) else {
            return gaps;
        };
        let (ends, impulses) = (end.to_array(), normal_impulse.to_array());
        let part = |lane: usize| {
            let sizes = [-ends[lane].into(), detail.radius[lane].into()];
            T::from_f64(springs.elastic_part(lane, sizes, impulses[lane].into() / attempt.span))
        };
        [
            start + load(simd, &springs.overlap),
            end + load(simd, &std::array::from_fn(part)),
        ]
    }

    pub fn are_elastic(&self) -> bool {
        !self.springs.is_empty()
    }

    /// How much of an `overlap` would be elastic in a row, at its present impulse. Both are in radii.
    pub fn elastic_overlap(
        &self,
        rows: &ContactRows<T>,
        row: u32,
        overlap: f64,
        attempt: &Attempt,
    ) -> f64 {
        let ((pack, lane), radius) = (split(row), rows.radius(row));
        let force = rows.impulse(row).dot(rows.normal(row)) / attempt.span;
        (self.springs.get(pack)).map_or(0.0, |springs| {
            springs.elastic_part(lane, [overlap * radius, radius], force) / radius
        })
    }

    /// A row's torque as rows of a published method, if it can have one.
    pub fn general_torque(&self, row: u32) -> Option<GeneralTorque> {
        let (pack, lane) = split(row);
        self.rolling.get(pack)?.general(lane)
    }

    /// Ends the compression pass of Poisson's law.
    pub fn expand(&self, rows: &mut ContactRows<T>, attempt: &Attempt) {
        for (pack, restitution) in rows.packs.iter_mut().zip(&self.restitutions) {
            restitution.expand(pack, attempt);
        }
    }
}

// The hooks of `integrate` and of the measurements.
impl<T: Real> ContactModels<T> {
    /// Gives each contact its state for the next step. If `wedge_breaks`, wedges become nips.
    #[inline(always)]
    pub fn end_step(
        &mut self,
        rows: &mut ContactRows<T>,
        wedge_breaks: bool,
        (attempt, params): (&Attempt, &SolverParams),
    ) {
        for (number, landing) in self.landings.iter().enumerate() {
            let (pack, detail) = (&rows.packs[number], &rows.details[number]);
            let ([px, py, pz], [nx, ny, nz]) = (&pack.impulse.0, &pack.normal.0);
            let normal_impulses: Lanes<T> = std::array::from_fn(|lane| {
                px[lane] * nx[lane] + py[lane] * ny[lane] + pz[lane] * nz[lane]
            });
            let mut states = landing.next_states(&normal_impulses);
            let bounces =
                (self.restitutions.get(number)).is_some_and(Restitution::bounces_in_solve);
            if self.law_acts || bounces || any_capped(detail) {
                let (nips, stored) = (self.nips(rows), self.stored.get(number));
                for (lane, state) in states.iter_mut().enumerate() {
                    let row = (number * LANES + lane) as u32;
                    let nip = nips.next_state(row, wedge_breaks, attempt.travel, params);
                    let impulse = normal_impulses[lane].into();
                    let rebound = || stored?.next_state(rows, row, impulse, attempt);
                    *state = nip.or_else(rebound).map_or(*state, T::from_f64);
                }
            }
            if let Some((bonds, pulls)) = self
                .bonds
                .get_mut(number)
                .zip(self.adhesion.get(number))
                .filter(|_| !attempt.separating)
            {
                bonds.end_step([&normal_impulses, &states], pulls, attempt);
            }
            rows.details[number].state = states;
        }
    }

    /// The impulse on a row's owner: that of the sweeps, and what the models add.
    pub fn net_impulse(&self, rows: &ContactRows<T>, row: u32) -> DVec3 {
        let (pack, lane) = split(row);
        let pull = (self.adhesion.get(pack)).map_or(0.0, |adhesion| adhesion.pull(lane));
        rows.impulse(row) - pull * rows.normal(row)
    }

    /// The angular impulse on a row's owner.
    pub fn torque(&self, row: u32) -> DVec3 {
        let (pack, lane) = split(row);
        (self.torques(pack)).map_or(DVec3::ZERO, |torques| torques.get(lane))
    }

    /// A row's impulse and torque as they count in loads, with those of its collisions if the pass
    /// had any. Those of a rigid grain in a nip have no physical meaning, and are left out.
    #[inline]
    pub fn load(&self, rows: &ContactRows<T>, row: u32, pass: Pass) -> RowLoad {
        let collided = self.collisions.get(&row).filter(|_| pass == Pass::Main);
        let mut load = collided.copied().unwrap_or_default();
        if !self.nips(rows).is_undefined(row) {
            load.impulse += self.net_impulse(rows, row);
            load.torque += self.torque(row);
        }
        load
    }

    /// Whether a row lands in this step, if it carries load.
    pub fn lands(&self, row: u32) -> bool {
        let (pack, lane) = split(row);
        self.landings[pack].lands(lane)
    }

    pub fn nips<'a>(&'a self, rows: &'a ContactRows<T>) -> NipRows<'a, T> {
        let limits: &[_] = if self.law_acts { &self.limits } else { &[] };
        NipRows { rows, limits }
    }
}

// The hooks of `resolve_impacts`.
impl<T: Real> ContactModels<T> {
    pub fn clear_collisions(&mut self) {
        self.collisions.clear();
    }

    /// Makes a collision at a row, and adds it to the row's load. Returns what the owner gets.
    pub fn collide(&mut self, row: u32, pair: &CollidingPair<'_>, surface: &Surface) -> Kick {
        let outcome = pair.collide(surface);
        let torque = collision_torque(pair, &outcome, surface);
        let sum = self.collisions.entry(row).or_default();
        sum.impulse += outcome.impulse;
        sum.torque += torque;
        sum.energy += outcome.energy;
        sum.wear += outcome.wear;
        Kick {
            impulse: outcome.impulse,
            moment: outcome.moment,
            torque,
        }
    }
}

/// Whether two spheres with this surface may meet in an instant collision. Otherwise they bounce
/// within the solve, where a model can act over the whole step.
pub fn allows_collisions(surface: &Surface) -> bool {
    !surface.adheres()
}
