//! Grains made of several spheres. Twin of `shaders/clumps.wgsl`.
//!
//! The search and the sweeps see only the members, each a sphere with a part of the clump's mass.
//! After a sweep the clump takes what they gained as impulses, and gives them its rigid motion.

use glam::DVec3;
use granum_base::{Cell, NONE};
use granum_engine::Sphere;
use granum_engine::params::MAX_CLUMP_TURN;
use granum_model::Template;
use rayon::prelude::*;

use crate::build_contacts::free_motion;
use crate::control::Attempt;
use crate::integrate::{Totals, lag_after};
use crate::lanes::Real;
use crate::step::Simulation;
use crate::tile::{Motion, SPIN_RATIO};
use crate::twist::{Mobility, Twist, rotation, spin_after, tumble};

/// The clumps during one solve.
#[derive(Default)]
pub struct Clumps {
    pub templates: Vec<Template>,
    /// The ids of spheres that a grain takes.
    pub stride: u32,
    /// The free ones.
    clumps: Vec<Clump>,
    /// Per sphere, its clump's place in that list or `NONE`, and its arm from the centre.
    memberships: Vec<(u32, DVec3)>,
}

#[derive(Clone, Copy)]
struct Clump {
    /// The index of its first member.
    lead: usize,
    /// Its template's scale.
    size: f64,
    /// For a unit of mass.
    mobility: Mobility,
    /// What the impulses add to its free motion.
    gained: Twist,
    /// The same with momentum added.
    predicted: Twist,
}

impl Clumps {
    pub fn new(templates: Vec<Template>, stride: u32) -> Self {
        Self {
            templates,
            stride,
            ..Self::default()
        }
    }

    pub fn exist(&self) -> bool {
        !self.templates.is_empty()
    }

    /// For a member of a free clump: the first member, its own arm from the centre, and the clump's
    /// mobility for a unit of mass.
    pub fn membership(&self, sphere: usize) -> Option<(usize, DVec3, Mobility)> {
        let &(number, arm) = self.memberships.get(sphere)?;
        let clump = self.clumps.get(number as usize)?;
        Some((clump.lead, arm, clump.mobility))
    }
}

/// A clump's centre.
pub struct Center {
    pub position: DVec3,
    pub motion: Twist,
    pub inverse_mass: f64,
}

impl Center {
    /// From the first member, with this velocity and spin.
    fn of(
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
) -> Motion<T> {
    let (velocity, spin) = free_motion(sphere, attempt);
    Motion::new(
        velocity + gained.linear,
        spin + sphere.radius * gained.angular,
        sphere,
        copies,
    )
}

impl<T: Real> Simulation<T> {
    /// The indices of the members of the clump that this sphere leads.
    fn members_of(&self, lead: &Sphere) -> impl Iterator<Item = usize> + use<'_, T> {
        let count = self.clumps.templates[lead.template as usize].members.len();
        (lead.id..)
            .take(count)
            .map(|id| self.index_of.get(id) as usize)
    }

    /// The centre of the grain that this sphere is or leads, as solved. None for another member.
    pub fn center_of(&self, index: usize, cell: &Cell) -> Option<Center> {
        let (sphere, motion) = (&self.spheres[index], &self.motions[index]);
        match self.clumps.templates.get(sphere.template as usize) {
            None => Some(Center {
                position: sphere.position,
                motion: Twist::new(motion.velocity(), motion.spin() / sphere.radius),
                inverse_mass: sphere.inverse_mass,
            }),
            Some(template) => sphere
                .id
                .is_multiple_of(self.clumps.stride)
                .then(|| Center::of(sphere, template, (motion.velocity(), motion.spin()), cell)),
        }
    }

    pub fn list_clumps(&mut self) {
        if !self.clumps.exist() {
            return;
        }
        let (mut clumps, mut memberships) =
            (Vec::new(), vec![(NONE, DVec3::ZERO); self.spheres.len()]);
        for (index, lead) in self.spheres.iter().enumerate() {
            let leads = lead.id.is_multiple_of(self.clumps.stride) && lead.inverse_mass > 0.0;
            let Some(template) = self
                .clumps
                .templates
                .get(lead.template as usize)
                .filter(|_| leads)
            else {
                continue;
            };
            let size = lead.radius / template.members[0].radius;
            for (index, member) in self.members_of(lead).zip(&template.members) {
                memberships[index] = (clumps.len() as u32, lead.orientation * member.center * size);
            }
            let inverse_moments = f64::from(lead.turns) / (template.inertia * size * size);
            clumps.push(Clump {
                lead: index,
                size,
                mobility: Mobility::new(1.0, inverse_moments, lead.orientation),
                gained: Twist::default(),
                predicted: Twist::default(),
            });
        }
        (self.clumps.clumps, self.clumps.memberships) = (clumps, memberships);
    }

    /// Makes the members' averaged motions rigid, and predicts the next with momentum `beta`.
    pub fn bind_clumps(&mut self, beta: f64, attempt: &Attempt) {
        let mut clumps = std::mem::take(&mut self.clumps.clumps);
        clumps.par_iter_mut().with_min_len(256).for_each(|clump| {
            let gained = clump.predicted + clump.mobility.of(self.kick_of(clump, attempt));
            clump.predicted = gained.ahead(clump.gained, beta);
            clump.gained = gained;
        });
        let size = self.schedule.tile_grains();
        let chunks = (
            self.motions.par_chunks_mut(size),
            self.predicted.par_chunks_mut(size),
            self.clumps.memberships.par_chunks(size),
            &self.tiles,
        );
        chunks
            .into_par_iter()
            .for_each(|(motions, predicted, memberships, tile)| {
                for (home, &(number, arm)) in memberships.iter().enumerate() {
                    if let Some(clump) = clumps.get(number as usize) {
                        let (sphere, copies) = (
                            &self.spheres[tile.first + home],
                            tile.shares[home].copies.into(),
                        );
                        motions[home] = member_motion(sphere, clump.gained.at(arm), 1.0, attempt);
                        predicted[home] =
                            member_motion(sphere, clump.predicted.at(arm), copies, attempt);
                    }
                }
            });
        self.clumps.clumps = clumps;
    }

    /// The impulse that a clump's members got in the last sweep, for a unit of its mass.
    fn kick_of(&self, clump: &Clump, attempt: &Attempt) -> Twist {
        let lead = &self.spheres[clump.lead];
        let members = self
            .members_of(lead)
            .zip(&self.clumps.templates[lead.template as usize].members);
        let kicks = members.map(|(index, member)| {
            let (sphere, after, arm) = (
                &self.spheres[index],
                &self.motions[index],
                self.clumps.memberships[index].1,
            );
            let before = member_motion::<T>(sphere, clump.predicted.at(arm), 1.0, attempt);
            let moment = (after.spin() - before.spin()) * (sphere.radius / SPIN_RATIO);
            Twist::new(after.velocity() - before.velocity(), moment).applied_at(arm)
                * member.mass_share
        });
        kicks.sum()
    }

    /// Moves each clump as a whole. Returns their totals, and each member in a sink with its sink.
    pub fn move_clumps(&mut self, attempt: &Attempt) -> (Totals, Vec<(usize, u32)>) {
        let (mut totals, mut leaving) = (Totals::default(), Vec::new());
        let cell = self.surroundings.cell();
        let moves = self.clumps.clumps.par_iter().with_min_len(256);
        let moves: Vec<Move> = moves
            .map(|clump| self.plan_move(clump, &cell, attempt))
            .collect();
        for (clump, moved) in self.clumps.clumps.iter().zip(&moves) {
            match self.surroundings.sink_at(moved.center.position, attempt) {
                Some(sink) => leaving.extend(
                    self.members_of(&self.spheres[clump.lead])
                        .map(|index| (index, sink)),
                ),
                None => totals = totals.and(moved.totals),
            }
        }
        let members = self.spheres.par_iter_mut().zip(&self.clumps.memberships);
        members
            .with_min_len(1024)
            .for_each(|(sphere, &(number, _))| {
                if let Some(moved) = moves.get(number as usize) {
                    let template = &self.clumps.templates[sphere.template as usize];
                    let member = template.members[(sphere.id % self.clumps.stride) as usize];
                    let arm = moved.orientation * member.center * moved.size;
                    let Center {
                        position, motion, ..
                    } = moved.center;
                    // Each member keeps to its own image of the cell.
                    sphere.position += cell
                        .after(attempt.travel)
                        .shortest(position + arm - sphere.position);
                    sphere.velocity = motion.at(arm).linear - cell.strain_rate() * arm;
                    sphere.spin = sphere.radius * motion.angular;
                    (sphere.orientation, sphere.lag) = (moved.orientation, moved.lag);
                }
            });
        (totals, leaving)
    }

    fn plan_move(&self, clump: &Clump, cell: &Cell, attempt: &Attempt) -> Move {
        let (lead, step) = (&self.spheres[clump.lead], attempt.travel);
        let template = &self.clumps.templates[lead.template as usize];
        let mut center = Center::of(lead, template, (lead.velocity, lead.spin), cell);
        let mut solved = clump.gained;
        if !attempt.separating {
            solved += center.motion + Twist::new(attempt.span * attempt.gravity, DVec3::ZERO);
            center.position += step * cell.strain_rate() * (center.position - cell.center);
        }
        center.position += step * solved.linear;
        let orientation = (rotation(step * solved.angular) * lead.orientation).normalize();
        let mut moved = Move {
            center,
            orientation,
            size: clump.size,
            lag: lead.lag,
            totals: Totals::default(),
        };
        if attempt.separating {
            return moved;
        }

        let (inertia, spin) = (
            template.inertia,
            lead.orientation.conjugate() * solved.angular,
        );
        let spin = spin_after(inertia, spin, step * tumble(inertia, spin, step));
        moved.lag = lag_after(lead.lag, clump.gained.linear, attempt.gravity, attempt);
        moved.center.motion = Twist::new(solved.linear, orientation * spin);
        let speed2 = (solved.linear + moved.lag * attempt.gravity).length_squared()
            + clump.size * clump.size * spin.dot(inertia * spin);
        moved.totals.kinetic_energy = 0.5 * speed2 / moved.center.inverse_mass;
        moved.totals.turn_rate = spin.length() / MAX_CLUMP_TURN;
        moved
    }
}

/// A clump after a step.
struct Move {
    center: Center,
    orientation: glam::DQuat,
    size: f64,
    lag: f64,
    totals: Totals,
}
