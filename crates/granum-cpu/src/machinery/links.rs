//! Builds, sweeps and checks the links, tile by tile. Twin of `shaders/links.wgsl`.

mod general;
mod outcome;
mod pistons;

use glam::DVec3;
use granum_engine::params::{
    CONTACT_TIGHTNESS, EARLY_SWEEPS, EARLY_TIGHTNESS, JOINT_TIGHTNESS, LINK_COST, LINK_PASSES,
};
use granum_engine::{Link, SolverParams};
use rayon::prelude::*;

use super::contacts::ContactRows;
use super::ends::{End, Ends};
use super::joints::JointRows;
use super::posture::Posture;
use super::{Machinery, Rigid};
use crate::control::Attempt;
use crate::guard::Findings;
use crate::scheme::Pass;
use crate::surroundings::Surroundings;
use crate::twist::Twist;

/// Where a link acts.
#[derive(Clone, Copy)]
struct Site {
    /// The number of the joint or of the contact.
    number: usize,
    slots: [usize; 2],
    levers: [DVec3; 2],
}

impl Site {
    fn ends<'a>(&self, copies: &'a mut [End]) -> Ends<'a> {
        let [first, second] = self.slots;
        let (low, high) = copies.split_at_mut(first.max(second));
        let ends = match first < second {
            true => [&mut low[first], &mut high[0]],
            false => [&mut high[0], &mut low[second]],
        };
        Ends {
            ends,
            levers: self.levers,
        }
    }
}

/// A link's place in one of its tile's two lists.
#[derive(Clone, Copy)]
enum Turn {
    Joint(usize),
    Contact(usize),
}

/// One tile of links.
#[derive(Default)]
pub struct Crew {
    /// The body of each copy.
    bodies: Vec<usize>,
    /// Those copies, then one that stands still.
    copies: Vec<End>,
    order: Vec<Turn>,
    joints: Vec<(Site, JointRows)>,
    contacts: Vec<(Site, ContactRows)>,
    /// The places of those with pistons.
    on_pistons: Vec<usize>,
}

impl Crew {
    fn load_copies(&mut self, bodies: &[Rigid], motion: impl Fn(&Rigid) -> Twist) {
        for (copy, &body) in self.copies.iter_mut().zip(&self.bodies) {
            (copy.motion, copy.precession) = (motion(&bodies[body]), bodies[body].precession);
        }
    }

    fn apply_stored(&mut self) {
        for (site, joint) in &self.joints {
            site.ends(&mut self.copies).apply(joint.impulse());
        }
        for (site, contact) in &self.contacts {
            site.ends(&mut self.copies).apply(contact.impulse());
        }
    }

    /// Returns the largest change of a link's speed in the last pass, as the stopping rule counts it.
    fn sweep(&mut self, beta: f64, early: f64, params: &SolverParams) -> f64 {
        for (site, joint) in &mut self.joints {
            joint.add_momentum(beta);
            joint.follow_curve(&site.ends(&mut self.copies));
        }
        self.contacts
            .iter_mut()
            .for_each(|(_, contact)| contact.add_momentum(beta));
        let (mut joints2, mut contacts2) = (0.0f64, 0.0f64);
        for _ in 0..LINK_PASSES {
            (joints2, contacts2) = (0.0, 0.0);
            for &turn in &self.order {
                match turn {
                    Turn::Joint(n) => {
                        let (site, joint) = &mut self.joints[n];
                        joints2 = joints2.max(joint.update(&mut site.ends(&mut self.copies)));
                    }
                    Turn::Contact(n) => {
                        let (site, contact) = &mut self.contacts[n];
                        let ends = &mut site.ends(&mut self.copies);
                        contacts2 = contacts2.max(contact.update(ends, params.relaxed));
                    }
                }
            }
        }
        match params.tolerance > 0.0 {
            true => joints2.max(contacts2).sqrt(),
            false => ((JOINT_TIGHTNESS + early) * joints2.sqrt())
                .max((CONTACT_TIGHTNESS + early) * contacts2.sqrt()),
        }
    }

    /// The largest change of speed that updating any one link would make.
    fn residual(&self, params: &SolverParams) -> f64 {
        let probe = |site: &Site, update: &mut dyn FnMut(&mut Ends<'_>) -> f64| {
            let [mut first, mut second] = site.slots.map(|slot| self.copies[slot]);
            update(&mut Ends {
                ends: [&mut first, &mut second],
                levers: site.levers,
            })
        };
        let mut residual2 = 0.0f64;
        for &(site, mut joint) in &self.joints {
            residual2 = residual2.max(probe(&site, &mut |ends| joint.update(ends)));
        }
        for &(site, mut contact) in &self.contacts {
            let update = &mut |ends: &mut Ends<'_>| contact.update(ends, params.relaxed);
            residual2 = residual2.max(probe(&site, update));
        }
        residual2.sqrt()
    }
}

impl Machinery {
    /// Frees the bodies and builds their links. Returns the largest speed that either then has.
    pub fn build_links(
        &mut self,
        surroundings: &Surroundings,
        attempt: &Attempt,
        params: &SolverParams,
    ) -> f64 {
        for (body, &load) in self.bodies.iter_mut().zip(&surroundings.boundaries.loads) {
            body.apply_loads(load, attempt);
            body.slow_fall(params);
        }
        let mut crews = std::mem::take(&mut self.crews);
        let tiles = if attempt.pass == Pass::Separation {
            0
        } else {
            self.linkage.tiles.len()
        };
        crews.resize_with(tiles, Crew::default);
        let speeds = crews.par_iter_mut().enumerate().map(|(number, crew)| {
            for link in self.muster(number, crew) {
                self.build_link(link, crew, surroundings, attempt, params);
            }
            crew.load_copies(&self.bodies, Rigid::start);
            crew.residual(params)
        });
        let speed = speeds.reduce(|| 0.0, f64::max);
        self.crews = crews;
        let starts = self.bodies.iter().map(Rigid::start);
        let speeds =
            starts.map(|start| start.linear.length() + params.radius * start.angular.length());
        speeds.fold(speed, f64::max)
    }

    /// Empties a tile and gives it its copies. Returns the links that it is to have.
    fn muster(&self, number: usize, crew: &mut Crew) -> &[Link] {
        let (linkage, tile) = (&self.linkage, &self.linkage.tiles[number]);
        let bodies = &linkage.copies[tile.first_copy as usize..][..tile.copies as usize];
        crew.bodies.clear();
        crew.bodies.extend(bodies.iter().map(|&body| body as usize));
        crew.copies.clear();
        crew.copies.extend(crew.bodies.iter().map(|&body| {
            End {
                motion: self.bodies[body].motion(),
                precession: DVec3::ZERO,
                mobility: self.bodies[body]
                    .mobility
                    .split(self.copies_of(body).len() as f64),
            }
        }));
        crew.copies.push(End::default());
        crew.order.clear();
        crew.joints.clear();
        crew.contacts.clear();
        crew.on_pistons.clear();
        let [.., end] = tile.colour_ends;
        &linkage.links[tile.first_link as usize..end as usize]
    }

    fn copies_of(&self, body: usize) -> &[u32] {
        let starts = &self.linkage.copy_starts;
        &self.linkage.copies_by_body[starts[body] as usize..starts[body + 1] as usize]
    }

    fn build_link(
        &self,
        link: &Link,
        crew: &mut Crew,
        surroundings: &Surroundings,
        attempt: &Attempt,
        params: &SolverParams,
    ) {
        let slots = link
            .slots
            .map(|slot| (slot as usize).min(crew.bodies.len()));
        let item = link.item as usize;
        if let Some(number) = item.checked_sub(self.couplings.len()) {
            let contact = &self.linkage.contacts[number];
            let site = Site {
                number,
                slots,
                levers: contact.levers,
            };
            let rows = ContactRows::new(
                contact,
                &site.ends(&mut crew.copies),
                (&self.bodies, &surroundings.frames),
                attempt,
                params,
            );
            (crew.on_pistons).extend(rows.piston.map(|_| crew.contacts.len()));
            crew.order.push(Turn::Contact(crew.contacts.len()));
            crew.contacts.push((site, rows));
            return;
        }
        let (coupling, history, world) = (
            &self.couplings[item],
            &self.joint_histories[item],
            Rigid::default(),
        );
        let bodies = coupling
            .bodies
            .map(|body| self.bodies.get(body as usize).unwrap_or(&world));
        let posture = Posture::of(coupling, bodies, history.coordinate);
        let site = Site {
            number: item,
            slots,
            levers: posture.levers,
        };
        let ends = site.ends(&mut crew.copies);
        let mut rows = JointRows::new(coupling, &posture, &ends, history, attempt);
        let drive = &surroundings.boundaries.drives[item];
        rows.actuate(
            (coupling, drive),
            &posture,
            &ends,
            surroundings.time,
            attempt,
            params,
        );
        crew.order.push(Turn::Joint(crew.joints.len()));
        crew.joints.push((site, rows));
    }

    /// Applies the links' stored impulses.
    pub fn warm_links(&mut self) {
        self.bodies.iter_mut().for_each(Rigid::unlink);
        self.crews.par_iter_mut().for_each(|crew| {
            crew.load_copies(&self.bodies, Rigid::start);
            crew.apply_stored();
        });
        self.reconcile_bodies(0.0);
    }

    /// Makes sweep `number` with the first momentum, and predicts with the second. Returns the
    /// largest change. The grains have so many `pairs`.
    pub fn sweep_links(
        &mut self,
        number: u32,
        pairs: usize,
        [beta, next_beta]: [f64; 2],
        params: &SolverParams,
    ) -> f64 {
        let work = f64::from(LINK_COST) * self.linkage.links.len() as f64;
        let early = EARLY_TIGHTNESS * work / (work + pairs as f64).max(1.0)
            * (-f64::from(number) / EARLY_SWEEPS).exp2();
        let changes = self.crews.par_iter_mut().map(|crew| {
            crew.load_copies(&self.bodies, Rigid::start);
            crew.sweep(beta, early, params)
        });
        let change = changes.reduce(|| 0.0, f64::max);
        self.reconcile_bodies(next_beta);
        self.bodies.iter_mut().for_each(Rigid::precess);
        change
    }

    /// Averages each body's copies.
    fn reconcile_bodies(&mut self, beta: f64) {
        let mut changes = vec![Twist::default(); self.bodies.len()];
        for crew in &self.crews {
            for (copy, &body) in crew.copies.iter().zip(&crew.bodies) {
                let share = 1.0 / self.copies_of(body).len() as f64;
                changes[body] += (copy.motion - self.bodies[body].start()) * share;
            }
        }
        for (body, change) in self.bodies.iter_mut().zip(changes) {
            body.reconcile(change, beta);
        }
    }

    pub fn check_links(&mut self, step: f64, params: &SolverParams) -> Findings {
        let findings = self.crews.par_iter_mut().map(|crew| {
            crew.load_copies(&self.bodies, |body| body.solved);
            let mut findings = Findings {
                residual: crew.residual(params),
                ..Findings::default()
            };
            for (site, rows) in &crew.contacts {
                let (contact, ends) = (
                    &self.linkage.contacts[site.number],
                    site.ends(&mut crew.copies),
                );
                rows.check(contact, &ends, step, params, &mut findings);
            }
            findings
        });
        let mut findings = findings.reduce(Findings::default, Findings::and);
        for (body, &leeway) in self.bodies.iter().zip(&self.linkage.leeways) {
            body.check(leeway, step, params, &mut findings);
        }
        findings
    }
}
