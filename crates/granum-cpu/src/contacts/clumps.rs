//! Grains made of several spheres. Twin of `shaders/machines/clumps.wgsl`.
//!
//! The search and the sweeps see only the members, each a sphere with a part of the clump's mass.
//! After a sweep the clump takes what they gained as impulses, and gives them its rigid motion.

use std::ops::Range;

use glam::{DQuat, DVec3};
use granum_base::{Cell, NONE};
use granum_engine::params::MAX_CLUMP_TURN;
use granum_engine::{Airflow, Sphere};
use granum_model::Template;
use rayon::prelude::*;

use crate::control::{Attempt, MotionTotals};
use crate::grains::{Grains, Role, free_motion};
use crate::machines::Walls;
use crate::rigid::{Mobility, Twist, rotation, spin_after, tumble};
use crate::rows::{GrainMotion, SPIN_RATIO};
use crate::setup::Setup;
use crate::tile::Tile;
use granum_base::lanes::Real;

/// The free clumps during one solve.
#[derive(Default)]
pub struct Clumps {
    clumps: Vec<Clump>,
    /// For each sphere, its clump's index in that list or `NONE`, and its arm from the centre.
    memberships: Vec<(u32, DVec3)>,
}

#[derive(Clone)]
struct Clump {
    /// The index of its first member.
    lead: usize,
    /// Its part of `Grains::members`.
    members: Range<usize>,
    /// Its template's scale.
    size: f64,
    /// See [`Template::spin_factor`].
    spin_factor: f64,
    /// Its mobility for a unit of mass.
    mobility: Mobility,
    /// What the impulses add to its free motion.
    gained: Twist,
    /// The same with momentum added.
    predicted: Twist,
}

/// The centre of mass of a clump or a single sphere.
pub struct MassCenter {
    pub position: DVec3,
    pub motion: Twist,
    pub inverse_mass: f64,
}

impl MassCenter {
    /// The centre of the grain that this `sphere` is or leads, if the sphere has this velocity and
    /// spin. None for any other member of a clump.
    pub fn of(
        grains: &Grains,
        sphere: &Sphere,
        motion: (DVec3, DVec3),
        cell: &Cell,
    ) -> Option<Self> {
        let Some(template) = grains.templates.get(sphere.template as usize) else {
            return Some(Self {
                position: sphere.position,
                motion: Twist::new(motion.0, motion.1 / sphere.radius),
                inverse_mass: sphere.inverse_mass,
            });
        };
        (grains.is_lead(sphere)).then(|| Self::of_clump(sphere, template, motion, cell))
    }

    /// The centre of the clump whose first member has this velocity and spin.
    fn of_clump(
        lead: &Sphere,
        template: &Template,
        (velocity, spin): (DVec3, DVec3),
        cell: &Cell,
    ) -> Self {
        let first = template.members[0];
        let arm = lead.orientation * first.center * (lead.radius / first.radius);
        Self {
            position: lead.position - arm,
            motion: Twist::new(velocity + cell.strain_rate() * arm, spin / lead.radius).at(-arm),
            inverse_mass: lead.inverse_mass * first.mass_share,
        }
    }
}

/// A member's motion if its clump has `gained` this much, for one of so many `copies`.
fn member_motion<T: Real>(
    sphere: &Sphere,
    gained: Twist,
    copies: f64,
    attempt: &Attempt,
) -> GrainMotion<T> {
    let (velocity, spin) = free_motion(sphere, attempt);
    let spin = spin + sphere.radius * gained.angular;
    GrainMotion::new(velocity + gained.linear, spin, sphere, copies)
}

impl Clumps {
    /// For a member of a free clump: the first member, its own arm from the centre, and the clump's
    /// mobility for a unit of mass.
    pub fn membership(&self, sphere: usize) -> Option<(usize, DVec3, Mobility)> {
        let &(number, arm) = self.memberships.get(sphere)?;
        let clump = self.clumps.get(number as usize)?;
        Some((clump.lead, arm, clump.mobility))
    }

    /// Lists the free clumps, which have gained nothing yet.
    pub fn list(&mut self, grains: &Grains) {
        if grains.templates.is_empty() {
            return;
        }
        let mut clumps = Vec::new();
        let mut memberships = vec![(NONE, DVec3::ZERO); grains.spheres.len()];
        for (index, lead) in grains.spheres.iter().enumerate() {
            let template = grains.templates.get(lead.template as usize);
            let is_here = grains.proxies[index].role != Role::Gone;
            let leads = grains.is_lead(lead) && lead.inverse_mass > 0.0 && is_here;
            let Some(template) = template.filter(|_| leads) else {
                continue;
            };
            let size = lead.radius / template.members[0].radius;
            let members = grains.members_of(lead);
            for (&index, member) in grains.members[members.clone()]
                .iter()
                .zip(&template.members)
            {
                let arm = lead.orientation * member.center * size;
                memberships[index as usize] = (clumps.len() as u32, arm);
            }
            let inverse_moments = f64::from(lead.turns) / (template.inertia * size * size);
            clumps.push(Clump {
                lead: index,
                members,
                size,
                spin_factor: template.spin_factor(),
                mobility: Mobility::new(1.0, inverse_moments, lead.orientation),
                gained: Twist::default(),
                predicted: Twist::default(),
            });
        }
        (self.clumps, self.memberships) = (clumps, memberships);
    }

    /// Makes the members' averaged motions rigid, and predicts the next with momentum `beta`.
    pub fn make_rigid<T: Real>(
        &mut self,
        setup: &Setup,
        attempt: &Attempt,
        beta: f64,
        grains: &Grains,
        tiles: &mut [Tile<T>],
        solved: &mut [GrainMotion<T>],
    ) {
        if self.clumps.is_empty() {
            return;
        }
        let (clumps, memberships) = (&mut self.clumps, &self.memberships);
        clumps.par_iter_mut().with_min_len(256).for_each(|clump| {
            let kick = clump.last_kick(grains, memberships, solved, attempt);
            let gained = clump.predicted + clump.mobility.of(kick);
            clump.predicted = gained.ahead(clump.gained, beta);
            clump.gained = gained;
        });
        let chunks = solved.par_chunks_mut(setup.tile_size());
        chunks.zip(tiles).for_each(|(solved, tile)| {
            let own = &memberships[tile.first..][..solved.len()];
            for (home, &(number, arm)) in own.iter().enumerate() {
                if let Some(clump) = clumps.get(number as usize) {
                    let sphere = &grains.spheres[tile.first + home];
                    let copies = tile.splits[home].copies.into();
                    let ahead = clump.predicted.at(arm);
                    solved[home] = member_motion(sphere, clump.gained.at(arm), 1.0, attempt)
                        .with_spin_factor(clump.spin_factor);
                    tile.rows.copies[home] = member_motion(sphere, ahead, copies, attempt)
                        .with_spin_factor(clump.spin_factor);
                }
            }
        });
    }

    /// Moves each clump as a whole. Returns the totals of this rank's own, and each of their
    /// members in a sink with its sink.
    pub fn advance(
        &self,
        attempt: &Attempt,
        walls: &Walls,
        air: Option<&Airflow>,
        grains: &mut Grains,
    ) -> (MotionTotals, Vec<(usize, u32)>) {
        let (mut totals, mut leaving) = (MotionTotals::default(), Vec::new());
        let cell = walls.cell();
        let clumps = self.clumps.par_iter().with_min_len(256);
        let moves = clumps.map(|clump| clump.plan_move(grains, (&cell, air), attempt));
        let moves: Vec<MovedClump> = moves.collect();
        let all = self.clumps.iter().zip(&moves);
        for (clump, moved) in all.filter(|(clump, _)| grains.is_present(clump.lead)) {
            let members = clump.members(grains);
            match walls.sink_at(moved.center.position, attempt) {
                Some(sink) => leaving.extend(members.map(|index| (index, sink))),
                None => totals = totals.and(moved.totals),
            }
        }
        let members = grains.spheres.par_iter_mut().zip(&self.memberships);
        let members = members.with_min_len(1024);
        members.for_each(|(sphere, &(number, _))| {
            if let Some(moved) = moves.get(number as usize) {
                let template = &grains.templates[sphere.template as usize];
                let member = template.members[(sphere.id % grains.stride) as usize];
                let arm = moved.orientation * member.center * moved.size;
                let (position, motion) = (moved.center.position, moved.center.motion);
                // Each member keeps to its own image of the cell.
                let shift = position + arm - sphere.position;
                sphere.position += cell.after(attempt.travel).shortest(shift);
                sphere.velocity = motion.at(arm).linear - cell.strain_rate() * arm;
                sphere.spin = sphere.radius * motion.angular;
                (sphere.orientation, sphere.lag) = (moved.orientation, moved.lag);
            }
        });
        (totals, leaving)
    }
}

impl Clump {
    /// The indices of its members.
    fn members<'a>(&self, grains: &'a Grains) -> impl Iterator<Item = usize> + use<'a> {
        (grains.members[self.members.clone()].iter()).map(|&index| index as usize)
    }

    /// The impulse that its members got in the last sweep, for a unit of its mass.
    fn last_kick<T: Real>(
        &self,
        grains: &Grains,
        memberships: &[(u32, DVec3)],
        solved: &[GrainMotion<T>],
        attempt: &Attempt,
    ) -> Twist {
        let lead = &grains.spheres[self.lead];
        let members = &grains.templates[lead.template as usize].members;
        let kicks = self.members(grains).zip(members).map(|(index, member)| {
            let (sphere, after) = (&grains.spheres[index], &solved[index]);
            let (_, arm) = memberships[index];
            let before = member_motion::<T>(sphere, self.predicted.at(arm), 1.0, attempt);
            let moment =
                (after.spin() - before.spin()) * (sphere.radius / (SPIN_RATIO * self.spin_factor));
            Twist::new(after.velocity() - before.velocity(), moment).applied_at(arm)
                * member.mass_share
        });
        kicks.sum()
    }

    fn plan_move(
        &self,
        grains: &Grains,
        (cell, air): (&Cell, Option<&Airflow>),
        attempt: &Attempt,
    ) -> MovedClump {
        let (lead, step) = (&grains.spheres[self.lead], attempt.travel);
        let template = &grains.templates[lead.template as usize];
        let mut center = MassCenter::of_clump(lead, template, (lead.velocity, lead.spin), cell);
        let mut solved = self.gained;
        if !attempt.separating {
            solved += center.motion + Twist::new(attempt.span * attempt.gravity, DVec3::ZERO);
            center.position += step * cell.strain_rate() * (center.position - cell.center);
        }
        center.position += step * solved.linear;
        let orientation = (rotation(step * solved.angular) * lead.orientation).normalize();
        let mut moved = MovedClump {
            center,
            orientation,
            size: self.size,
            lag: lead.lag,
            totals: MotionTotals::default(),
        };
        if attempt.separating {
            return moved;
        }

        let inertia = template.inertia;
        let spin = lead.orientation.conjugate() * solved.angular;
        let spin = spin_after(inertia, spin, step * tumble(inertia, spin, step));
        moved.lag = attempt.lag_after(lead.lag, self.gained.linear, attempt.gravity);
        if let Some(air) = air {
            let (state, size) = (
                [cell.wrap(moved.center.position), solved.linear],
                [self.size, moved.center.inverse_mass],
            );
            let kick = air.kick(state, size, attempt.gravity, attempt.span);
            solved.linear += kick;
            moved.lag = Airflow::lag_after(moved.lag, kick, attempt.gravity, attempt.span);
        }
        let lag_behind_flow = DVec3::X * (step * cell.strain_rate().shear * solved.linear.z);
        moved.center.motion = Twist::new(solved.linear - lag_behind_flow, orientation * spin);
        let speed2 = (solved.linear + moved.lag * attempt.gravity).length_squared()
            + self.size * self.size * spin.dot(inertia * spin);
        moved.totals.kinetic_energy = 0.5 * speed2 / moved.center.inverse_mass;
        moved.totals.turn_rate = spin.length() / MAX_CLUMP_TURN;
        moved
    }
}

/// A clump after a step.
struct MovedClump {
    center: MassCenter,
    orientation: DQuat,
    size: f64,
    lag: f64,
    totals: MotionTotals,
}
