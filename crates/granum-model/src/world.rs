//! The trait through which every backend is stepped and read.

use crate::engine::{Engine, Goal};
use crate::error::{Result, require};
use crate::{Contact, Grain, Report};

mod sealed {
    pub trait Sealed {}
    impl<E: crate::engine::Engine> Sealed for E {}
}

/// A running simulation, on the GPU or the CPU.
///
/// After an error the world stands at its last whole step.
pub trait World: sealed::Sealed + Send {
    /// Makes one step, of the length that the solver chooses or of `time_step` if set.
    fn step(&mut self) -> Result<Report>;

    /// Steps for exactly `seconds`, without a sliver of a last step.
    /// This is the fast way to make many steps.
    fn advance(&mut self, seconds: f64) -> Result<Report>;

    /// Steps towards the time `end`, and returns after the first step at or after the time `pause`.
    ///
    /// Pausing never changes the motion: calls with the same `end` take the steps of one
    /// [`advance`](Self::advance) to it. A world short of `end` makes at least one step.
    fn advance_toward(&mut self, end: f64, pause: f64) -> Result<Report>;

    /// The simulated time in s.
    fn time(&self) -> f64;

    /// The grains as they are now, in the order of their ids. On the GPU this is a download.
    fn grains(&mut self) -> Result<Vec<Grain>>;

    /// Replaces the contacts that the program adds to those that granum finds.
    ///
    /// They stay until the next call. Each keeps its normal, and its gap follows the motion.
    fn set_contacts(&mut self, contacts: &[Contact]) -> Result<()>;

    /// `"gpu"` or `"cpu"`.
    fn backend(&self) -> &'static str;

    /// The name of the device that does the work.
    fn adapter(&self) -> String;
}

impl<E: Engine> World for E {
    fn step(&mut self) -> Result<Report> {
        let pause = self.ledger().ticks() + 1;
        run_to(
            self,
            Goal {
                pause,
                end: u64::MAX,
            },
        )
    }

    fn advance(&mut self, seconds: f64) -> Result<Report> {
        require(
            "duration",
            seconds,
            seconds >= 0.0,
            "zero or more",
            "give it in seconds",
        )?;
        let end = self.time() + seconds;
        self.advance_toward(end, end)
    }

    fn advance_toward(&mut self, end: f64, pause: f64) -> Result<Report> {
        let goal = self.ledger().goal(end, pause)?;
        let report = run_to(self, goal)?;
        if self.ledger().ticks() >= goal.end {
            self.ledger_mut().land_on(end);
        }
        Ok(report)
    }

    fn time(&self) -> f64 {
        self.ledger().time()
    }

    fn grains(&mut self) -> Result<Vec<Grain>> {
        let mut bodies = self.bodies()?;
        bodies.sort_unstable_by_key(|body| body.id);
        Ok(bodies
            .iter()
            .map(|body| self.ledger().grain(body))
            .collect())
    }

    fn set_contacts(&mut self, contacts: &[Contact]) -> Result<()> {
        let supplied = self.ledger().supplied(contacts)?;
        self.supply(supplied)
    }

    fn backend(&self) -> &'static str {
        E::BACKEND
    }

    fn adapter(&self) -> String {
        self.device_name()
    }
}

fn run_to(engine: &mut impl Engine, goal: Goal) -> Result<Report> {
    let mut report = engine.ledger().empty_report();
    let mut records = Vec::new();
    while engine.ledger().ticks() < goal.pause {
        let outcome = engine.run(goal, &mut records);
        for record in records.drain(..) {
            report.merge(&engine.ledger_mut().enter(&record));
        }
        outcome?;
    }
    Ok(report)
}
