//! What a program can ask about the last step's solve.

use granum_base::Units;
use granum_ccp::BodyProblem;

/// The course of one solve.
#[derive(Default)]
pub struct SolveTrace {
    /// The residual after each iteration.
    pub history: Vec<f64>,
    /// The contact problem in SI, if it was asked for.
    pub problem: Option<BodyProblem>,
}

#[derive(Default)]
pub struct SolveTraces {
    /// The trace of the current solve.
    pub latest: SolveTrace,
    /// The trace of the last step's main solve.
    pub committed: SolveTrace,
    /// Set while the next step's problem is to be kept.
    pub keeping: Option<Units>,
}

granum_base::carried!(SolveTrace {
    values: history;
    rebuilt: problem;
});
granum_base::carried!(SolveTraces {
    parts: committed;
    rebuilt: latest, keeping;
});

impl SolveTraces {
    /// Makes the latest solve the one that is reported for the step.
    pub fn commit(&mut self) {
        self.committed = std::mem::take(&mut self.latest);
        self.keeping = None;
    }
}
