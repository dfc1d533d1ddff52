//! Runs a published method in place of the sweeps.

use granum_base::{Result, Units};
use granum_ccp::{BodyProblem, Settings, Status};
use granum_engine::{SolverParams, Stage, StepRecord, diverged};
use granum_model::Method;

use super::outcome::unsolved_error;
use super::problem::{adopt_impulses, assemble};
use super::step_problem::StepProblem;
use crate::clock::StageClock;
use crate::contacts::build_contacts;
use crate::control::{Attempt, GuardFindings, Pass, StepControl};
use crate::setup::Setup;
use crate::simulation::SimulationState;
use crate::solve::{SolveControl, guard, warm_start};
use granum_base::lanes::Real;

/// The residual's scale is at least this many speed scales. Slower motion may be only rounding.
const LEAST_SPEED: f64 = 1e-4;

/// A solve that converged but leaves too deep an overlap goes on to this share of its residual.
const TIGHTENING: f64 = 0.25;

/// Below this residual, an overlap is not the solver's doing.
const EXACT: f64 = 1e-9;

/// None if the `pass` is left to the sweeps, as the separation of the input always is.
pub fn settings_of(params: &SolverParams, pass: Pass) -> Option<Settings> {
    let mut settings = Settings::new(match params.method {
        _ if pass == Pass::Separation => return None,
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
    if pass == Pass::Main && params.min_sweeps > 1 {
        settings.min_iterations = params.min_sweeps as usize;
    }
    Some(settings)
}

/// The contact problem of an attempt whose links are built, with the grains in the order of their
/// ids.
pub fn problem_in_si<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    units: &Units,
    s: &mut SimulationState<T>,
) -> Result<BodyProblem> {
    // With the impulses left as they are, building the contacts twice changes nothing.
    let same = &attempt.with_carry(1.0);
    build_contacts(setup, same, &s.grains, &mut s.machines, &mut s.contacts);
    let by_id = s.grains.index_of.iter().map(|(_, index)| index as usize);
    let (assembly, _) = assemble(s, by_id);
    assembly.finish_in_si(units).map_err(|_| diverged())
}

/// Iterates until the guard accepts the velocities or the iterations run out.
///
/// A solve without a usable answer asks for half the step, and is an error where it cannot.
pub fn solve<T: Real>(
    setup: &Setup,
    mut settings: Settings,
    control: &StepControl,
    solve: SolveControl<'_>,
    s: &mut SimulationState<T>,
    record: &mut StepRecord,
    clock: &mut StageClock<'_>,
) -> Result<GuardFindings> {
    // These methods make no line search.
    let attempt = &solve.attempt.with_carry(solve.attempt.carry);
    let built = build_contacts(setup, attempt, &s.grains, &mut s.machines, &mut s.contacts);
    clock.lap(Stage::BuildContacts, s);
    let free_speed = built.free_speed.max(solve.link_speed);
    settings.speed_scale = Some(free_speed.max(LEAST_SPEED * attempt.speed_scale));
    let free = s.contacts.motions.solved.clone();
    let (assembly, peers) = assemble(s, 0..s.grains.spheres.len());
    warm_start(setup, attempt, &s.grains, &mut s.machines, &mut s.contacts);
    let assembled = assembly.finish().ok();
    clock.lap(Stage::WarmStart, s);
    let assembled = assembled.filter(|(_, start, _)| start.iter().all(|i| i.is_finite()));
    let (own, mut impulses, layout) = setup.ranks.agree(assembled.ok_or_else(diverged))?;
    let mut problem = StepProblem {
        own,
        peers: setup.ranks.are_several().then_some(&peers),
        torques: setup.models.apply_torques().then_some(&layout),
    };
    let mut accepted = None;
    loop {
        let solved = problem.solve(&settings, &impulses)?;
        if let Some(fit) = &solved.impulses {
            adopt_impulses(setup, &layout, fit, &free, s);
            warm_start(setup, attempt, &s.grains, &mut s.machines, &mut s.contacts);
        }
        clock.lap(Stage::Sweep, s);
        record.sweeps = record.sweeps.saturating_add(solved.iterations as u32);
        record.contact_updates += solved.iterations as f64 * impulses.len() as f64;
        let Some(fit) = &solved.impulses else {
            return match accepted.filter(|_| solved.status != Status::Infeasible) {
                Some(earlier) => Ok(earlier),
                None if control.may_halve() => Ok(GuardFindings::unsolved()),
                None => Err(unsolved_error(&solved, &settings)),
            };
        };
        impulses.clone_from(fit);
        let history = solved.history.iter().map(|progress| progress.residual);
        solve.trace.history.extend(history);
        let (machines, contacts) = (&mut s.machines, &mut s.contacts);
        let findings = guard(setup, attempt, &s.grains, &s.grid, machines, contacts)?;
        clock.lap(Stage::Guard, s);
        record.residual = solved.residual;
        record.converged = solved.residual <= setup.params.tolerance;
        settings.max_iterations -= solved.iterations;
        let may_help = solved.residual > EXACT && settings.max_iterations > 0;
        if !(findings.too_deep && may_help) || control.jammed {
            return Ok(findings);
        }
        (settings.tolerance, settings.min_iterations) = (TIGHTENING * solved.residual, 0);
        accepted = Some(findings);
    }
}
