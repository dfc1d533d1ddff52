//! Builds, sweeps and checks the links, batch by batch. Twin of `shaders/machines/links.wgsl`.

use glam::DVec3;
use granum_engine::params::{EARLY_SWEEPS, EARLY_TIGHTNESS, LINK_COST};
use granum_engine::{Link, SolverParams};
use rayon::prelude::*;

use super::bodies::RigidBody;
use super::contacts::RigidContactRows;
use super::joint_pose::JointPose;
use super::joints::JointRows;
use super::link_batch::{LinkBatch, LinkIndex, LinkSite};
use super::links::Links;
use super::state::Machines;
use super::walls::Walls;
use crate::control::{Attempt, GuardFindings, Pass};
use crate::rigid::{BodyCopy, Twist};
use crate::setup::Setup;

/// Applies the loads to the bodies and builds their links. Returns the largest speed that either
/// has before the solve.
pub fn build_links(setup: &Setup, attempt: &Attempt, machines: &mut Machines) -> f64 {
    let (params, walls) = (&setup.params, &machines.walls);
    let (bodies, links) = (&mut machines.bodies, &mut machines.links);
    for (body, &load) in bodies.iter_mut().zip(&walls.boundaries.loads) {
        body.apply_loads(load, attempt);
        body.slow_fall(params);
    }
    let mut batches = std::mem::take(&mut links.batches);
    let tiles = match attempt.pass {
        Pass::Separation => 0,
        _ => links.linkage.tiles.len(),
    };
    batches.resize_with(tiles, LinkBatch::default);
    let builder = LinkBuilder {
        params,
        attempt,
        walls,
        bodies,
        links,
    };
    let speeds = batches.par_iter_mut().enumerate().map(|(number, batch)| {
        for link in builder.reset_batch(number, batch) {
            builder.build_link(link, batch);
        }
        batch.load_copies(builder.bodies, RigidBody::start);
        batch.residual(params)
    });
    let speed = speeds.reduce(|| 0.0, f64::max);
    links.batches = batches;
    let starts = bodies.iter().map(RigidBody::start);
    let speeds = starts.map(|start| start.linear.length() + params.radius * start.angular.length());
    speeds.fold(speed, f64::max)
}

/// What the rows of the links are made from.
struct LinkBuilder<'a> {
    params: &'a SolverParams,
    attempt: &'a Attempt,
    walls: &'a Walls,
    bodies: &'a [RigidBody],
    links: &'a Links,
}

impl LinkBuilder<'_> {
    /// Empties a batch and gives it its copies. Returns the links that it is to have.
    fn reset_batch(&self, number: usize, batch: &mut LinkBatch) -> &[Link] {
        let (linkage, tile) = (&self.links.linkage, &self.links.linkage.tiles[number]);
        let bodies = &linkage.copies[tile.first_copy as usize..][..tile.copies as usize];
        let bodies = bodies.iter().map(|&body| body as usize);
        let copies = bodies.clone().map(|body| BodyCopy {
            motion: self.bodies[body].motion(),
            precession: DVec3::ZERO,
            mobility: self.bodies[body].mobility.split(self.links.copies_of(body)),
        });
        batch.bodies.clear();
        batch.bodies.extend(bodies);
        batch.copies.clear();
        batch.copies.extend(copies);
        batch.copies.push(BodyCopy::default());
        batch.order.clear();
        batch.joints.clear();
        batch.contacts.clear();
        batch.on_pistons.clear();
        let [.., end] = tile.colour_ends;
        &linkage.links[tile.first_link as usize..end as usize]
    }

    fn build_link(&self, link: &Link, batch: &mut LinkBatch) {
        let (params, attempt, walls) = (self.params, self.attempt, self.walls);
        let (item, still) = (link.item as usize, batch.bodies.len());
        let site_at = |number, levers| LinkSite {
            number,
            slots: link.slots.map(|slot| (slot as usize).min(still)),
            levers,
        };
        if let Some(number) = item.checked_sub(self.links.couplings.len()) {
            let contact = &self.links.linkage.contacts[number];
            let site = site_at(number, contact.levers);
            let (ends, sides) = (site.ends(&mut batch.copies), (self.bodies, &*walls.frames));
            let rows = RigidContactRows::new(contact, &ends, sides, attempt, params);
            (batch.on_pistons).extend(rows.piston.map(|_| batch.contacts.len()));
            batch.order.push(LinkIndex::Contact(batch.contacts.len()));
            batch.contacts.push((site, rows));
            return;
        }
        let coupling = &self.links.couplings[item];
        let history = &self.links.joint_histories[item];
        let pose = JointPose::of(coupling, self.bodies, history.coordinate);
        let site = site_at(item, pose.levers);
        let ends = site.ends(&mut batch.copies);
        let mut rows = JointRows::new(coupling, &pose, &ends, history, attempt);
        let drive = &walls.boundaries.drives[item];
        rows.actuate((coupling, drive), &pose, &ends, walls.time, attempt, params);
        batch.order.push(LinkIndex::Joint(batch.joints.len()));
        batch.joints.push((site, rows));
    }
}

/// Applies the links' stored impulses.
pub fn warm_start_links(Machines { links, bodies, .. }: &mut Machines) {
    bodies.iter_mut().for_each(RigidBody::unlink);
    links.batches.par_iter_mut().for_each(|batch| {
        batch.load_copies(bodies, RigidBody::start);
        batch.apply_stored();
    });
    reconcile_bodies(links, 0.0, bodies);
}

/// Makes sweep `number` with the first momentum, and predicts with the second. Returns the largest
/// change. The grains have so many `pairs`.
pub fn sweep_links(
    params: &SolverParams,
    number: u32,
    pairs: usize,
    [beta, next_beta]: [f64; 2],
    Machines { links, bodies, .. }: &mut Machines,
) -> f64 {
    let work = f64::from(LINK_COST) * links.linkage.links.len() as f64;
    let early = EARLY_TIGHTNESS * work / (work + pairs as f64).max(1.0)
        * (-f64::from(number) / EARLY_SWEEPS).exp2();
    let changes = links.batches.par_iter_mut().map(|batch| {
        batch.load_copies(bodies, RigidBody::start);
        batch.sweep(beta, early, params)
    });
    let change = changes.reduce(|| 0.0, f64::max);
    reconcile_bodies(links, next_beta, bodies);
    bodies.iter_mut().for_each(RigidBody::precess);
    change
}

/// Averages each body's copies.
fn reconcile_bodies(links: &Links, beta: f64, bodies: &mut [RigidBody]) {
    let mut changes = vec![Twist::default(); bodies.len()];
    for batch in &links.batches {
        for (copy, &body) in batch.copies.iter().zip(&batch.bodies) {
            let share = 1.0 / links.copies_of(body);
            changes[body] += (copy.motion - bodies[body].start()) * share;
        }
    }
    for (body, change) in bodies.iter_mut().zip(changes) {
        body.reconcile(change, beta);
    }
}

/// The guard's findings for the links and the bodies, if they move for a `step`.
pub fn check_links(params: &SolverParams, step: f64, machines: &mut Machines) -> GuardFindings {
    let (bodies, links) = (&machines.bodies, &mut machines.links);
    let findings = links.batches.par_iter_mut().map(|batch| {
        batch.load_copies(bodies, |body| body.solved);
        let mut findings = GuardFindings {
            residual: batch.residual(params),
            ..GuardFindings::default()
        };
        for (site, rows) in &batch.contacts {
            let contact = &links.linkage.contacts[site.number];
            let ends = site.ends(&mut batch.copies);
            rows.check(contact, &ends, step, params, &mut findings);
        }
        findings
    });
    let mut findings = findings.reduce(GuardFindings::default, GuardFindings::and);
    for (body, &leeway) in bodies.iter().zip(&links.linkage.leeways) {
        body.check(leeway, step, params, &mut findings);
    }
    findings
}
