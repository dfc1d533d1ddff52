//! Which proposals each method makes, and which of them it accepts.

use super::iterates::Iterates;
use super::pass::{Proposal, Relaxation};
use super::tile::BlockStarts;
use crate::apgd::LineSearch;
use crate::fixed_point::{is_safe, next_order, steps_of};
use crate::monitor::{Iterate, Monitor};
use crate::{BlockMatrix, Method, Order, Status};

/// `by_block` is Zᵀ of the monitor's problem.
pub(crate) fn run(monitor: &mut Monitor, by_block: &BlockMatrix, start: Iterate) -> Status {
    let is_accelerated = monitor.settings.method == Method::Apgd;
    let steps = match is_accelerated {
        true => monitor.masses.clone(),
        false => steps_of(monitor),
    };
    let starts = BlockStarts {
        problem: monitor.problem,
        by_block,
        masses: &monitor.masses,
        steps: &steps,
        impulses: &start.impulses,
    };
    let (peers, coulomb) = (monitor.problem.peers(), monitor.settings.coulomb);
    let mut iterates = Iterates::new(&starts, start.carry, peers, coulomb);
    let status = match is_accelerated {
        true => accelerate(monitor, &mut iterates),
        false => relax(monitor, &mut iterates),
    };
    monitor.keep(&iterates.impulses(iterates.roles.kept));
    status
}

/// PGJ, PGS and SSOR.
fn relax(monitor: &mut Monitor, iterates: &mut Iterates) -> Status {
    let (method, lambda) = (monitor.settings.method, monitor.settings.lambda);
    let (mut share, mut order) = (1.0, Order::Forward);
    let proposal = |share, order| match method {
        Method::Pgj => Proposal::Jacobi(Relaxation { lambda, share }),
        _ => Proposal::Seidel(Relaxation { lambda, share }, order),
    };
    let mut sums = iterates.pass(proposal(share, order));
    loop {
        if is_safe(sums.gain, sums.curvature) {
            iterates.accept();
            order = next_order(method, order);
        } else {
            share /= 2.0;
        }
        sums = iterates.pass(proposal(share, order));
        if let Some(status) = record(monitor, iterates, sums.residual) {
            return status;
        }
    }
}

/// APGD.
fn accelerate(monitor: &mut Monitor, iterates: &mut Iterates) -> Status {
    let (mut search, mut beta) = (LineSearch::new(monitor), 0.0);
    let proposal = |beta, search: &LineSearch, is_retry| Proposal::Accelerated {
        beta,
        lipschitz: search.lipschitz,
        is_retry,
    };
    let mut sums = iterates.pass(proposal(beta, &search, false));
    loop {
        monitor.inner_iterations += 1;
        let is_accepted = sums.curvature <= sums.gain;
        if is_accepted {
            iterates.accept();
            beta = search.advance(sums.slope);
        } else if !search.shorten() {
            return Status::NumericalFailure;
        }
        sums = iterates.pass(proposal(beta, &search, !is_accepted));
        if is_accepted && let Some(status) = record(monitor, iterates, sums.residual) {
            return status;
        }
    }
}

/// As [`Monitor::record`], for the current iterate with this residual.
fn record(monitor: &mut Monitor, iterates: &mut Iterates, residual: f64) -> Option<Status> {
    if monitor.note(residual) {
        iterates.roles.kept = iterates.roles.current;
    }
    monitor.verdict(|| iterates.impulses(iterates.roles.current))
}
