//! Hands the problem of an attempt to its solver.

use glam::DVec3;
use granum_base::{Error, ErrorKind, Result};
use granum_ccp::{BodyProblem, Outcome, Part, Problem, Settings};
use granum_engine::diverged;

use super::shared_bodies::SharedBodies;
use crate::assembly::RowLayout;

/// The problem of an attempt.
pub struct StepProblem<'a> {
    pub own: BodyProblem,
    /// Who holds the rest, on several ranks.
    pub peers: Option<&'a SharedBodies>,
    /// Where the torques are, if any rank may have some.
    pub torques: Option<&'a RowLayout>,
}

impl StepProblem<'_> {
    /// Collective. The normal impulses bound the torques, which no cone problem can state. So it is
    /// solved with the bounds of the last impulses, again and again, until they need no iteration.
    pub fn solve(&mut self, settings: &Settings, warm_start: &[DVec3]) -> Result<Outcome> {
        let mut whole = self.solve_once(settings, warm_start)?;
        let mut settings = settings.clone();
        let (most, mut is_settled) = (settings.max_iterations, whole.iterations == 0);
        while let (Some(layout), Some(impulses)) = (self.torques, &mut whole.impulses) {
            (layout.limit_torques(&mut self.own, impulses)).map_err(|_| diverged())?;
            if is_settled {
                break;
            }
            (settings.min_iterations, settings.max_iterations) = (0, most - whole.iterations);
            let mut next = self.solve_once(&settings, impulses)?;
            is_settled = next.iterations == 0;
            next.iterations += whole.iterations;
            next.history.splice(..0, whole.history);
            whole = next;
        }
        Ok(whole)
    }

    fn solve_once(&self, settings: &Settings, warm_start: &[DVec3]) -> Result<Outcome> {
        match self.peers {
            Some(peers) => run_method(
                &Part {
                    own: &self.own,
                    peers,
                },
                settings,
                warm_start,
            ),
            None => run_method(&self.own, settings, warm_start),
        }
    }
}

fn run_method(problem: &dyn Problem, settings: &Settings, warm_start: &[DVec3]) -> Result<Outcome> {
    // The settings have been checked, which leaves a factorisation that does not fit.
    let mut outcome = granum_ccp::solve(problem, settings, Some(warm_start))
        .map_err(|error| Error::new(ErrorKind::TooLarge, error.message, error.help))?;
    if let Some(impulses) = outcome.impulses.as_mut()
        && settings.method.is_interior()
    {
        snap_to_bounds(problem, impulses);
    }
    Ok(outcome)
}

/// An interior point never reaches a bound, but a world asks whether a contact is loaded and
/// whether a motor has effort to spare. No impulse moves by more than the residual stands for.
fn snap_to_bounds(problem: &dyn Problem, impulses: &mut [DVec3]) {
    let mut velocities = vec![DVec3::ZERO; impulses.len()];
    problem.apply(impulses, &mut Vec::new(), &mut velocities);
    for (index, (impulse, block)) in impulses.iter_mut().zip(problem.blocks()).enumerate() {
        let mass = block.rows() as f64 / problem.diagonal(index).diagonal().element_sum();
        let velocity = velocities[index] + problem.free_velocities()[index];
        let next = block.project(*impulse - mass * velocity);
        let (low, high) = block.bounds().unwrap_or((0.0, f64::INFINITY));
        if next.x == low || next.x == high {
            *impulse = next;
        }
    }
}
