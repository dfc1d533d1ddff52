//! The problem at one trial pose: for velocities, or for the displacement that projects it.

use glam::{DMat3, DVec3};
use granum_base::Result;
use granum_engine::params::BOUNCE_SPEED;
use granum_engine::{JointRecord, StepRecord};

use super::contacts::TrialContact;
use super::mechanism::{Mechanism, Trial};
use super::system::{Linearisation, PUSHING, System};
use crate::control::Attempt;
use crate::rigid::Twist;

/// A normal counts as upright if the sine of its angle with z is below this.
const UPRIGHT: f64 = 0.1;

/// A solve for velocities.
pub struct Solved {
    /// v⁺, per mover.
    pub motions: Vec<Twist>,
    /// The time of the geometry.
    pub time: f64,
    /// The contacts that carry load, and their impulses.
    pub loaded: Vec<(TrialContact, DVec3)>,
    /// Without positions and errors.
    pub joints: Vec<JointRecord>,
    pub residual: f64,
    pub history: Vec<f64>,
}

impl Mechanism {
    pub fn solve_at(
        &self,
        trial: &Trial,
        guess: Option<&[Twist]>,
        free: &[Twist],
        attempt: &Attempt,
        record: &mut StepRecord,
    ) -> Result<Solved> {
        let about = Linearisation {
            params: &self.params,
            walls: &self.walls,
            attempt,
            before: self.movers.motions(),
            guess,
        };
        let mut system = System::new(self.movers.mobilities());
        let frames = trial.contacts.iter().map(|contact| {
            let frame = frame_of(contact.normal);
            let offset = self.offset_of(contact, frame, &about);
            system.add_contact(&contact.site, frame, contact.friction, offset);
            frame
        });
        let frames: Vec<DMat3> = frames.collect();
        let (count, movers) = (self.joints.couplings.len(), &trial.movers);
        let add_joint = |number| self.joints.add_joint(number, movers, &about, &mut system);
        let joints: Vec<_> = (0..count).map(add_joint).collect();

        let speed = self.top_speed(free).max(self.least_speed(attempt));
        let solution = system.solve(free, speed, &self.params, record)?;
        let contacts = trial.contacts.iter().zip(frames).zip(&solution.impulses);
        let loaded = contacts.filter(|(_, impulse)| impulse.x > 0.0);
        let loaded = loaded.map(|((&contact, frame), &impulse)| (contact, frame * impulse));
        Ok(Solved {
            loaded: loaded.collect(),
            joints: joints.iter().map(|joint| joint.record(&solution)).collect(),
            time: trial.time,
            motions: solution.motions,
            residual: solution.residual,
            history: solution.history,
        })
    }

    /// What is added to the velocities along `frame`: φ/h or Newton's e u⁻, and a wall's motion.
    fn offset_of(&self, contact: &TrialContact, frame: DMat3, about: &Linearisation) -> DVec3 {
        let (attempt, normal) = (about.attempt, contact.normal);
        let parting = |motions: &[Twist]| contact.site.motion(motions).linear.dot(normal);
        let drift = contact.wall().map_or(DVec3::ZERO, |wall| {
            frame.transpose() * self.walls.frames[wall].velocity_at(contact.point, normal)
        });
        // The gap at q̂ holds a wall's travel already.
        let mut offset =
            (about.guess).map_or(-drift.x, |v| contact.gap / attempt.step - parting(v));
        let before = parting(&about.before);
        let approach = drift.x - before;
        // Below twice what gravity adds in a step, bouncing would never end.
        let slowest =
            (BOUNCE_SPEED * attempt.speed_scale).max(2.0 * attempt.step * attempt.gravity.length());
        if contact.restitution > 0.0 && approach > slowest && before + offset <= 0.0 {
            offset = offset.min(-contact.restitution * approach - drift.x);
        }
        (-drift).with_x(offset)
    }

    /// For each mover, the Δq of `MΔq = Dβ` with `0 ≤ Φ + DᵀΔq ⊥ β ≥ 0` and `Ψ + DᵀΔq = 0`.
    pub fn solve_displacement(&self, trial: &Trial, record: &mut StepRecord) -> Result<Vec<Twist>> {
        let mobilities = trial.movers.mobilities();
        let rest = vec![Twist::default(); mobilities.len()];
        let mut system = System::new(mobilities);
        for contact in &trial.contacts {
            let direction = Twist::new(contact.normal, DVec3::ZERO);
            system.add_row(&contact.site, direction, PUSHING, contact.gap);
        }
        self.joints.add_errors(&trial.movers, &mut system);
        let least = self.params.slop * self.params.radius;
        Ok(system.solve(&rest, least, &self.params, record)?.motions)
    }
}

/// The normal and the tangents. The first is level, or nearest to x if the normal is upright.
fn frame_of(normal: DVec3) -> DMat3 {
    let first = match DVec3::Z.cross(normal) {
        level if level.length() >= UPRIGHT => level.normalize(),
        _ => DVec3::X.reject_from_normalized(normal).normalize(),
    };
    DMat3::from_cols(normal, first, normal.cross(first))
}
