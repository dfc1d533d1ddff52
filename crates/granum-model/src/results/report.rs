//! What stepping reached: work done, accuracy, warnings and loads.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;
use granum_base::{BodyId, FixedGroupId, JointId, WallId, stored};

use super::nip::Nip;
use super::notes::Notes;
use super::tally::Tally;
use super::warning::Warning;

/// Steps that miss their accuracy are harmless while they are at most one in this many.
const HARMLESS_STEPS: u64 = 1000;
/// They are harmless only while no overlap exceeds this many times `max_overlap`.
const HARMLESS_OVERLAP: f64 = 2.0;

/// A mean force and torque, in world axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Load {
    /// In N.
    pub force: DVec3,
    /// In N m, about a wall's torque centre, a body's centre of mass or a joint's point.
    pub torque: DVec3,
}

/// See [`Warning::MechanismConflict`].
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(hidden)]
pub struct Conflict {
    pub steps: u64,
    pub motors: BTreeSet<String>,
    pub joints: BTreeSet<String>,
}

/// The outcome of one call that steps a `World`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    #[doc(hidden)]
    pub seconds: f64,
    #[doc(hidden)]
    pub steps: u64,
    #[doc(hidden)]
    pub iterations: u64,
    #[doc(hidden)]
    pub residual: f64,
    #[doc(hidden)]
    pub peak_overlap: f64,
    #[doc(hidden)]
    pub contacts: usize,
    #[doc(hidden)]
    pub kinetic_energy: f64,
    #[doc(hidden)]
    pub max_overlap: f64,
    #[doc(hidden)]
    pub initial_overlap: Option<f64>,
    #[doc(hidden)]
    pub overlapping_steps: u64,
    #[doc(hidden)]
    pub unconverged_steps: u64,
    /// The time over which `wall_impulses` acted, in s. It differs from `seconds` by up to half
    /// a step, since an impulse acts from the middle of one step to the middle of the next.
    #[doc(hidden)]
    pub impulse_seconds: f64,
    /// Per wall, in N s and N m s; then per group of fixed grains, from the last to the first.
    #[doc(hidden)]
    pub wall_impulses: Vec<[DVec3; 2]>,
    /// Per body, likewise.
    #[doc(hidden)]
    pub body_impulses: Vec<[DVec3; 2]>,
    /// Per joint, likewise.
    #[doc(hidden)]
    pub joint_impulses: Vec<[DVec3; 2]>,
    /// Per joint, in N s or N m s.
    #[doc(hidden)]
    pub motor_impulses: Vec<f64>,
    /// The work in J that each wall has done, and then that of each joint's motor.
    #[doc(hidden)]
    pub work: [Vec<f64>; 2],
    #[doc(hidden)]
    pub peak_joint_error: f64,
    #[doc(hidden)]
    pub conflict: Conflict,
    #[doc(hidden)]
    pub escaped: Tally,
    /// The mass in kg by which each inserter fell behind, by its name.
    #[doc(hidden)]
    pub shortfalls: BTreeMap<String, f64>,
    /// See [`Warning::Unbroken`].
    #[doc(hidden)]
    pub unbroken: u64,
    /// See [`Warning::InexactResume`].
    #[doc(hidden)]
    pub inexact_resume: Option<String>,
    #[doc(hidden)]
    pub notes: Notes,
}

impl Report {
    /// The simulated time covered, in s.
    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// The steps taken.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The sweeps over all contacts, including those of steps that were redone.
    pub fn iterations(&self) -> u64 {
        self.iterations
    }

    /// The largest dimensionless natural residual with which a step ended.
    pub fn residual(&self) -> f64 {
        self.residual
    }

    /// A close upper bound on the overlap after any step, as a share of the smaller radius. The
    /// contacts of [`nips`](Self::nips) are left out.
    pub fn peak_overlap(&self) -> f64 {
        self.peak_overlap
    }

    /// The contacts that carried load in the last step.
    pub fn contacts(&self) -> usize {
        self.contacts
    }

    /// The kinetic energy after the last step, spin included, in J.
    pub fn kinetic_energy(&self) -> f64 {
        self.kinetic_energy
    }

    /// The mean load of grains and bodies on a wall; zero if no step was taken or the wall is of another scene.
    pub fn wall_load(&self, wall: WallId) -> Load {
        self.mean_load(self.wall_impulses.get(wall.index()))
    }

    /// The mean load of grains and bodies on a group of fixed grains, about the middle of the box
    /// around their centres at the start. It is zero if no step was taken.
    pub fn fixed_load(&self, group: FixedGroupId) -> Load {
        // The groups follow the walls from the last to the first, so no count of walls is needed.
        self.mean_load(self.wall_impulses.iter().nth_back(group.index()))
    }

    /// The mean load of all contacts on a body, about its centre of mass; zero as for a wall.
    pub fn body_load(&self, body: BodyId) -> Load {
        self.mean_load(self.body_impulses.get(body.index()))
    }

    /// The mean load of a joint on its first body, about the joint's point on that body, with its
    /// motor, limits and spring; zero as for a wall.
    pub fn joint_load(&self, joint: JointId) -> Load {
        self.mean_load(self.joint_impulses.get(joint.index()))
    }

    /// The mean torque in N m or force in N of a joint's motor, towards a larger coordinate.
    pub fn motor_effort(&self, joint: JointId) -> f64 {
        self.mean_rate(self.motor_impulses.get(joint.index()))
    }

    /// The mean power in W that a wall gives to grains and bodies, by its motion and by its belt.
    pub fn wall_power(&self, wall: WallId) -> f64 {
        self.mean_rate(self.work[0].get(wall.index()))
    }

    /// The mean power of a joint's motor in W; negative while it brakes.
    pub fn motor_power(&self, joint: JointId) -> f64 {
        self.mean_rate(self.work[1].get(joint.index()))
    }

    fn mean_rate(&self, sum: Option<&f64>) -> f64 {
        match sum {
            Some(sum) if self.impulse_seconds > 0.0 => sum / self.impulse_seconds,
            _ => 0.0,
        }
    }

    /// The most by which any joint was apart, or slid past a limit, as a step began, in m.
    pub fn peak_joint_error(&self) -> f64 {
        self.peak_joint_error
    }

    fn mean_load(&self, impulses: Option<&[DVec3; 2]>) -> Load {
        match impulses {
            Some([linear, angular]) if self.impulse_seconds > 0.0 => Load {
                force: linear / self.impulse_seconds,
                torque: angular / self.impulse_seconds,
            },
            _ => Load::default(),
        }
    }

    /// The grains that were pinched and gave way, in the order in which that began.
    pub fn nips(&self) -> &[Nip] {
        &self.notes.nips.list
    }

    /// False if the results should be distrusted: joints did not hold, a nip's force is missing from
    /// the loads, an overlap exceeded twice `max_overlap`, or more than one step in a thousand
    /// exceeded `max_overlap` or ran out of iterations.
    pub fn accuracy_met(&self) -> bool {
        self.is_overlap_harmless()
            && self.are_rare(self.unconverged_steps)
            && self.conflict.steps == 0
            && self.nips().iter().all(|nip| nip.is_crushed)
    }

    fn are_rare(&self, steps: u64) -> bool {
        steps <= self.steps / HARMLESS_STEPS
    }

    fn is_overlap_harmless(&self) -> bool {
        self.are_rare(self.overlapping_steps)
            && self.peak_overlap <= HARMLESS_OVERLAP * self.max_overlap
    }

    /// At most one warning of each kind, or for each inserter.
    pub fn warnings(&self) -> Vec<Warning> {
        let notes = &self.notes;
        let initial = self.initial_overlap.map(|overlap| Warning::InitialOverlap {
            overlap,
            location: notes.initial.clone(),
        });
        let exceeded = (self.overlapping_steps > 0).then(|| Warning::OverlapExceeded {
            steps: self.overlapping_steps,
            overlap: self.peak_overlap,
            max_overlap: self.max_overlap,
            location: notes.overlap.clone(),
            is_harmless: self.is_overlap_harmless(),
        });
        let unconverged = (self.unconverged_steps > 0).then(|| Warning::NotConverged {
            steps: self.unconverged_steps,
            residual: self.residual,
            location: notes.unsettled.clone(),
            is_harmless: self.are_rare(self.unconverged_steps),
        });
        let conflict = (self.conflict.steps > 0).then(|| Warning::MechanismConflict {
            steps: self.conflict.steps,
            motors: self.conflict.motors.iter().cloned().collect(),
            joints: self.conflict.joints.iter().cloned().collect(),
            location: notes.conflict.clone(),
        });
        let Tally { grains, mass } = self.escaped;
        let escaped = (grains > 0).then(|| Warning::Escaped {
            grains,
            mass,
            location: notes.escape.clone(),
        });
        let shortfalls = (self.shortfalls.iter()).map(|(name, &mass)| Warning::Shortfall {
            inserter: name.clone(),
            mass,
            location: notes.shortfall(name).cloned(),
        });
        let inexact =
            (self.inexact_resume.clone()).map(|written| Warning::InexactResume { written });
        let nipped = self.nip_warning();
        let single = [
            inexact,
            initial,
            nipped,
            exceeded,
            unconverged,
            conflict,
            escaped,
            (self.unbroken > 0).then_some(Warning::Unbroken {
                grains: self.unbroken,
            }),
        ];
        single.into_iter().flatten().chain(shortfalls).collect()
    }

    /// The warning for the nips without a crushing strength, which matter more, or else for the
    /// others.
    fn nip_warning(&self) -> Option<Warning> {
        let all = self.nips();
        let is_crushed = all.iter().all(|nip| nip.is_crushed);
        let nips = || all.iter().filter(|nip| nip.is_crushed == is_crushed);
        // A grain in the middle of a chain names no wall.
        let named = nips().find(|nip| !nip.walls.is_empty());
        Some(Warning::Nipped {
            location: named.or(nips().next())?.location(),
            nips: nips().count() as u64,
            is_crushed,
        })
    }

    /// Whether its counts, which a checkpoint may have brought, are far from overflowing.
    #[doc(hidden)]
    pub fn can_grow(&self) -> bool {
        let steps = [self.steps, self.overlapping_steps, self.unconverged_steps];
        let others = [self.iterations, self.conflict.steps, self.escaped.grains];
        let mut counts = steps.into_iter().chain(others);
        counts.all(|count| count < u64::MAX / 2)
    }

    /// Extends this report by the one that followed it on the same world.
    pub fn merge(&mut self, later: &Self) {
        self.escaped.grains += later.escaped.grains;
        self.escaped.mass += later.escaped.mass;
        self.unbroken += later.unbroken;
        for (name, &mass) in &later.shortfalls {
            let most = self.shortfalls.entry(name.clone()).or_default();
            *most = most.max(mass);
        }
        if later.inexact_resume.is_some() {
            self.inexact_resume.clone_from(&later.inexact_resume);
        }
        (self.notes).merge(&later.notes, later.peak_overlap > self.peak_overlap);
        if later.steps == 0 {
            return;
        }
        self.seconds += later.seconds;
        self.steps += later.steps;
        self.iterations += later.iterations;
        self.residual = self.residual.max(later.residual);
        self.peak_overlap = self.peak_overlap.max(later.peak_overlap);
        self.contacts = later.contacts;
        self.kinetic_energy = later.kinetic_energy;
        self.max_overlap = later.max_overlap;
        self.initial_overlap = self.initial_overlap.or(later.initial_overlap);
        self.overlapping_steps += later.overlapping_steps;
        self.unconverged_steps += later.unconverged_steps;
        self.impulse_seconds += later.impulse_seconds;
        add_impulses(&mut self.wall_impulses, &later.wall_impulses);
        add_impulses(&mut self.body_impulses, &later.body_impulses);
        add_impulses(&mut self.joint_impulses, &later.joint_impulses);
        add_each(&mut self.motor_impulses, &later.motor_impulses);
        (self.work.iter_mut().zip(&later.work)).for_each(|(sums, later)| add_each(sums, later));
        self.peak_joint_error = self.peak_joint_error.max(later.peak_joint_error);
        let conflict = later.conflict.clone();
        self.conflict.steps += conflict.steps;
        self.conflict.motors.extend(conflict.motors);
        self.conflict.joints.extend(conflict.joints);
    }
}

fn add_each(sums: &mut Vec<f64>, later: &[f64]) {
    sums.resize(later.len().max(sums.len()), 0.0);
    (sums.iter_mut().zip(later)).for_each(|(sum, later)| *sum += later);
}

fn add_impulses(sums: &mut Vec<[DVec3; 2]>, later: &[[DVec3; 2]]) {
    sums.resize(later.len(), [DVec3::ZERO; 2]);
    for (sum, [linear, angular]) in sums.iter_mut().zip(later) {
        sum[0] += linear;
        sum[1] += angular;
    }
}

// This is part of the checkpoint format.
stored! {
    Conflict { steps, motors, joints }
    Report {
        seconds, steps, iterations, residual, peak_overlap, contacts, kinetic_energy, max_overlap,
        initial_overlap, overlapping_steps, unconverged_steps, impulse_seconds, wall_impulses,
        body_impulses, joint_impulses, motor_impulses, peak_joint_error, conflict, escaped,
        shortfalls, inexact_resume; notes, work, unbroken
    }
}
