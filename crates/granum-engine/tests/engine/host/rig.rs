//! The fake backend's bodies, which coast, and its joints, which only follow their motors.

use glam::{DQuat, DVec3};
use granum_engine::*;
use granum_model::Command;

#[derive(Default)]
pub struct Rig {
    /// What each joint is said to do in every step. A motor sets the position or the effort.
    pub joints: Vec<JointRecord>,
    /// What every contact of a body is said to have carried.
    pub impulse: DVec3,
    /// What the grains are said to put on every body.
    pub of_grains: [DVec3; 2],
    pub links: usize,
    pub downloads: usize,
    pub settings: usize,
    /// Whether no step has used up the contacts.
    pub is_fresh: bool,
}

impl Rig {
    pub fn new(machinery: &Machinery) -> Self {
        Self {
            joints: vec![JointRecord::default(); machinery.couplings.len()],
            ..Self::default()
        }
    }

    /// A step that ends at `clock`.
    pub fn step(&mut self, compiled: &mut CompiledScene, step: f64, clock: f64) {
        let machinery = &mut compiled.machinery;
        assert!(std::mem::take(&mut self.is_fresh) || machinery.linkage.contacts.is_empty());
        for state in &mut machinery.states {
            state.position += step * state.velocity;
            state.orientation *= DQuat::from_scaled_axis(step * state.spin);
        }
        for (joint, drive) in self.joints.iter_mut().zip(&compiled.boundaries.drives) {
            let target = |time: f64| {
                drive.value
                    + drive.slope * time
                    + drive.amplitude * (drive.phase + drive.rate * time).sin()
            };
            let mean = target(clock - step / 2.0);
            joint.speed = match drive.command {
                Command::Position => (target(clock) - joint.position) / step,
                Command::Speed => mean,
                Command::Effort | Command::Off => 0.0,
            };
            joint.position += step * joint.speed;
            joint.effort =
                f64::from(drive.command == Command::Effort) * step * mean.min(drive.max_effort);
        }
    }
}
