//! When the sweeps of an attempt pause for the guard.

use granum_engine::params::{EXTRA_SHARE, EXTRA_SWEEPS, THOROUGH_CHANGE, TIGHTENING};

/// The sweeps pause once they have made `floor` and their change is under `threshold`, or at `cap`.
#[derive(Default)]
pub struct StoppingRule {
    pub floor: u32,
    pub cap: u32,
    /// See [`SolverParams::thorough_sweeps`](granum_engine::SolverParams::thorough_sweeps).
    pub thorough: u32,
    /// A bound on the largest change of a contact's speed in a sweep.
    pub threshold: f64,
}

impl StoppingRule {
    pub fn pauses(&self, sweeps: u32, change: f64) -> bool {
        let share = if sweeps < self.thorough {
            THOROUGH_CHANGE
        } else {
            1.0
        };
        self.exhausted(sweeps) || (sweeps >= self.floor && change <= share * self.threshold)
    }

    pub fn exhausted(&self, sweeps: u32) -> bool {
        sweeps >= self.cap
    }

    /// Asks for more sweeps, after the guard has refused a solve that made so many.
    pub fn extend(&mut self, sweeps: u32) {
        self.floor = sweeps + EXTRA_SWEEPS.max((EXTRA_SHARE * f64::from(sweeps)) as u32);
    }

    /// Asks for a smaller change too.
    pub fn tighten(&mut self) {
        self.threshold *= TIGHTENING;
    }
}
