//! An attempt as a problem of general rows, solved by one of the methods of `granum-ccp`.
//!
//! Normals, biases, friction, free motions and warm starts are read from what `build_contacts` and
//! `build_links` made, so every kind of attempt passes through unchanged. Only impulses go back:
//! `warm_start` turns them into motions, and the guard judges those as it does the sweeps'.

mod assembly;
mod grains;
mod outcome;
mod peers;

use glam::DVec3;
use granum_base::{Error, Result, Units};
use granum_ccp::{BodyProblem, Part, Problem, Settings, Status};
use granum_engine::{Profile, SolverParams, Stage, StepRecord, diverged};
use granum_model::Method;

pub use assembly::{Assembly, Contact, Mover, Scalar, Side};

use crate::control::Attempt;
use crate::guard::Findings;
use crate::lanes::Real;
use crate::scheme::Pass;
use crate::step::Simulation;
use crate::tile::Motion;
use assembly::Layout;
use peers::Shared;

/// The residual's scale is at least this many speed scales. Slower motion may be only rounding.
const LEAST_SPEED: f64 = 1e-4;
/// A solve that converged but leaves too deep an overlap goes on to this share of its residual.
const TIGHTENING: f64 = 0.25;
/// Below this residual, an overlap is not the solver's doing.
const EXACT: f64 = 1e-9;

/// What a solve leaves for those who ask.
#[derive(Default)]
pub struct Trace {
    /// The residual after each iteration.
    pub history: Vec<f64>,
    /// In SI, if it was asked for.
    pub problem: Option<BodyProblem>,
}

#[derive(Default)]
pub struct Traces {
    /// Of the solve in hand.
    pub latest: Trace,
    /// Of the main solve of the last step.
    pub committed: Trace,
    /// Set while the next step's problem is to be kept.
    pub keeping: Option<Units>,
}

/// None for a method that is not one of `granum-ccp`'s.
pub fn settings_of(params: &SolverParams) -> Option<Settings> {
    let mut settings = Settings::new(match params.method {
        Method::Pgj => granum_ccp::Method::Pgj,
        Method::Pgs => granum_ccp::Method::Pgs,
        Method::Ssor => granum_ccp::Method::Ssor,
        Method::Apgd => granum_ccp::Method::Apgd,
        Method::Ipm => granum_ccp::Method::Ipm,
        Method::IpmDirect => granum_ccp::Method::IpmDirect,
        _ => return None,
    });
    settings.tolerance = params.tolerance;
    settings.max_iterations = params.max_sweeps as usize;
    (settings.omega, settings.lambda) = (params.omega, params.lambda);
    settings.coulomb = !params.relaxed;
    Some(settings)
}

impl<T: Real> Simulation<T> {
    /// Begins the trace of a solve whose links are built. Returns the settings of its method,
    /// unless it is left to the sweeps.
    pub fn begin_solve(&mut self, attempt: &Attempt) -> Result<Option<Settings>> {
        self.traces.latest = Trace::default();
        if attempt.pass == Pass::Separation {
            return Ok(None);
        }
        if let Some(units) = self.traces.keeping.filter(|_| attempt.pass == Pass::Main) {
            // With the impulses left as they are, building the contacts twice changes nothing.
            self.build_contacts(&Attempt {
                carry: 1.0,
                ..*attempt
            });
            let by_id = self.index_of.iter().map(|(_, index)| index as usize);
            let problem = (self.assemble(by_id).0).finish_in_si(&units);
            self.traces.latest.problem = Some(problem.map_err(|_| diverged())?);
        }
        Ok(settings_of(&self.params))
    }

    /// Makes the solve in hand the one that the step is known by.
    pub fn commit_trace(&mut self) {
        self.traces.committed = std::mem::take(&mut self.traces.latest);
        self.traces.keeping = None;
    }

    /// Iterates until the guard accepts the velocities or the iterations run out.
    ///
    /// A solve without a usable answer asks for half the step, and is an error where it cannot.
    pub fn solve_general(
        &mut self,
        (attempt, link_speed): (&Attempt, f64),
        mut settings: Settings,
        record: &mut StepRecord,
        profile: &mut Profile,
    ) -> Result<Findings> {
        let free_speed = self.stage(Stage::BuildContacts, profile, |s| s.build_contacts(attempt));
        let scale = (free_speed.max(link_speed)).max(LEAST_SPEED * attempt.speed_scale);
        settings.speed_scale = Some(scale);
        if attempt.pass == Pass::Main && self.params.min_sweeps > 1 {
            settings.min_iterations = self.params.min_sweeps as usize;
        }
        let free = [self.motions.clone(), self.predicted.clone()];
        let (assembled, peers) = self.stage(Stage::WarmStart, profile, |s| {
            let (assembly, peers) = s.assemble(0..s.spheres.len());
            s.warm_start(attempt, false);
            (assembly.finish().ok(), peers)
        });
        let assembled = assembled.filter(|(_, start, _)| start.iter().all(|i| i.is_finite()));
        let (own, mut impulses, layout) = self.ranks().agree(assembled.ok_or_else(diverged))?;
        let (own, peers) = (&own, &peers);
        let problem: &dyn Problem = match self.ranks().are_several() {
            true => &Part { own, peers },
            false => own,
        };
        let mut accepted = None;
        loop {
            let solved = self.stage(Stage::Sweep, profile, |s| {
                let solved = outcome::solve(problem, &settings, &impulses)?;
                if let Some(fit) = &solved.impulses {
                    s.adopt(&layout, fit, &free, attempt);
                }
                Ok::<_, Error>(solved)
            })?;
            record.sweeps = record.sweeps.saturating_add(solved.iterations as u32);
            record.contact_updates += solved.iterations as f64 * impulses.len() as f64;
            let Some(fit) = &solved.impulses else {
                return match accepted.filter(|_| solved.status != Status::Infeasible) {
                    Some(earlier) => Ok(earlier),
                    None if self.control.may_halve() => Ok(Findings {
                        unsolved: true,
                        ..Findings::default()
                    }),
                    None => Err(outcome::failure(&solved, &settings)),
                };
            };
            impulses.clone_from(fit);
            let history = solved.history.iter().map(|progress| progress.residual);
            self.traces.latest.history.extend(history);
            let findings = self.stage(Stage::Guard, profile, |s| s.guard(attempt));
            if findings.diverged {
                return Err(diverged());
            }
            record.residual = solved.residual;
            record.converged = solved.residual <= self.params.tolerance;
            settings.max_iterations -= solved.iterations;
            let may_help = solved.residual > EXACT && settings.max_iterations > 0;
            if !(findings.too_deep && may_help) || self.control.jammed {
                return Ok(findings);
            }
            (settings.tolerance, settings.min_iterations) = (TIGHTENING * solved.residual, 0);
            accepted = Some(findings);
        }
    }

    /// The attempt as it was built, with the grains in this `order` of their spheres.
    fn assemble(&self, order: impl Iterator<Item = usize>) -> (Assembly, Shared) {
        let mut assembly = Assembly::default();
        let movers = self.add_movers(&mut assembly, order);
        for tile in &self.tiles {
            self.add_contacts(&mut assembly, &movers, tile);
        }
        self.machinery
            .add_links(&mut assembly, &movers.bodies, &movers.pistons);
        let shared = movers.shared(&self.halo);
        assembly.apply_pushes(&shared);
        (assembly, shared)
    }

    /// Stores a solution's impulses, and applies them to the `free` motions: whole, and split.
    fn adopt(
        &mut self,
        layout: &Layout,
        impulses: &[DVec3],
        [whole, split]: &[Vec<Motion<T>>; 2],
        attempt: &Attempt,
    ) {
        let mut contacts = layout.contact_impulses(impulses);
        self.adopt_contacts(&mut contacts);
        (self.machinery).adopt_links(&mut contacts, &mut layout.scalar_impulses(impulses));
        self.motions.clone_from(whole);
        self.list_clumps();
        for tile in &mut self.tiles {
            tile.load_copies(split);
        }
        self.warm_start(attempt, false);
    }
}

granum_base::carried!(Trace {
    values: history;
    rebuilt: problem;
});
granum_base::carried!(Traces {
    parts: committed;
    rebuilt: latest, keeping;
});
