//! The Newton system (Ā + P)Δx = b, solved by preconditioned conjugate gradients.
//!
//! The matrix-free method preconditions with the diagonal blocks. The direct one uses a Cholesky
//! factor, so it takes one iteration unless rounding has spoilt the factor, which more then mend.

use glam::{DMat3, DVec3};

use super::barrier::Barrier;
use super::body_space::BodySpace;
use super::contact_space::ContactSpace;
use crate::monitor::Monitor;
use crate::small::definite_inverse;
use crate::{Method, Problem, Result, Status, vector};

/// The most iterations of one solve. The outer iteration goes on from an inexact step.
const MOST_ITERATIONS: usize = 20_000;

pub(super) struct Newton<'a> {
    /// P with any regularisation, set by the caller.
    pub scalings: Vec<DMat3>,
    /// b, set by the caller and used up by the solve.
    pub residual: Vec<DVec3>,
    /// Δx. The last one is where the next solve starts.
    pub step: Vec<DVec3>,
    /// The diagonal of S.
    scales: Vec<DVec3>,
    preconditioner: Preconditioner<'a>,
}

enum Preconditioner<'a> {
    /// (Ā_ii + P_i)⁻¹.
    Blocks(Vec<DMat3>),
    Bodies(Box<BodySpace<'a>>),
    Contacts(ContactSpace),
}

impl<'a> Newton<'a> {
    /// `nodes` is the length of the problem's carry.
    pub fn new(monitor: &Monitor<'a>, barriers: &[Barrier], nodes: usize) -> Result<Self> {
        let (problem, count) = (monitor.problem, barriers.len());
        let scales: Vec<_> = barriers.iter().map(Barrier::scale).collect();
        let preconditioner = match (monitor.settings.method, problem.factor()) {
            (Method::IpmDirect, Some(by_block)) => {
                let bodies = BodySpace::new(problem, (by_block, nodes), barriers)?;
                Preconditioner::Bodies(Box::new(bodies))
            }
            (Method::IpmDirect, None) => {
                Preconditioner::Contacts(ContactSpace::new(problem, &scales)?)
            }
            _ => Preconditioner::Blocks(vec![DMat3::ZERO; count]),
        };
        Ok(Self {
            scalings: vec![DMat3::ZERO; count],
            residual: vec![DVec3::ZERO; count],
            step: vec![DVec3::ZERO; count],
            scales,
            preconditioner,
        })
    }

    /// Prepares the preconditioner for the `scalings`, and says whether that worked.
    pub fn precondition(&mut self, problem: &dyn Problem) -> Result<bool> {
        let (scalings, scales) = (&self.scalings, &self.scales);
        match &mut self.preconditioner {
            Preconditioner::Blocks(inverses) => {
                vector::update(inverses, |i, inverse| {
                    let scale = DMat3::from_diagonal(scales[i]);
                    *inverse = definite_inverse(scale * problem.diagonal(i) * scale + scalings[i]);
                });
                Ok(true)
            }
            Preconditioner::Bodies(bodies) => bodies.factorise(scalings),
            Preconditioner::Contacts(contacts) => contacts.factorise(scalings),
        }
    }

    /// Finds the step, or says why there is none. The preconditioned residual must fall by the
    /// `reduction`; with the plain norm the outer iteration stalls on hard problems.
    pub fn solve(&mut self, monitor: &mut Monitor, reduction: f64) -> Option<Status> {
        let (problem, scalings, scales) = (monitor.problem, &self.scalings, &self.scales);
        let (residual, step) = (&mut self.residual, &mut self.step);
        let preconditioner = &mut self.preconditioner;
        let zeros = vec![DVec3::ZERO; step.len()];
        let (mut search, mut product, mut work) = (zeros.clone(), zeros.clone(), zeros);
        let mut carry = Vec::new();
        let mut multiply = |vector: &[DVec3], work: &mut [DVec3], product: &mut [DVec3]| {
            vector::update(work, |i, value| *value = scales[i] * vector[i]);
            problem.apply(work, &mut carry, product);
            vector::update(product, |i, value| {
                *value = scales[i] * *value + scalings[i] * vector[i]
            });
        };
        preconditioner.apply(residual, &mut search);
        let mut size = problem.dot(residual, &search);
        let goal = reduction * reduction * size;

        // The cones cut most steps short, so the slow modes of the last one are still to be made.
        // Its best multiple spares about a third of the iterations on a bed.
        let mut share = 0.0;
        if matches!(preconditioner, Preconditioner::Blocks(_)) {
            multiply(step, &mut work, &mut product);
            monitor.inner_iterations += 1;
            share = problem.dot(residual, step) / problem.dot(step, &product);
        }
        if share.is_normal() {
            vector::update(step, |_, value| *value *= share);
            vector::update(residual, |i, value| *value -= share * product[i]);
            preconditioner.apply(residual, &mut search);
            size = problem.dot(residual, &search);
        } else {
            step.fill(DVec3::ZERO);
        }
        for iteration in 0..MOST_ITERATIONS {
            multiply(&search, &mut work, &mut product);
            monitor.inner_iterations += 1;
            let length = size / problem.dot(&search, &product);
            if !(length > 0.0 && length.is_finite()) {
                // Rounding has made the matrix indefinite. The step so far is the best there is.
                let is_solved = (0.0..=goal).contains(&size);
                return (iteration == 0 && !is_solved).then_some(Status::NumericalFailure);
            }
            vector::update(step, |i, value| *value += length * search[i]);
            vector::update(residual, |i, value| *value -= length * product[i]);
            preconditioner.apply(residual, &mut work);
            let previous = std::mem::replace(&mut size, problem.dot(residual, &work));
            if size <= goal {
                break;
            }
            if monitor.is_out_of_time() {
                return Some(Status::OutOfTime);
            }
            let momentum = size / previous;
            vector::update(&mut search, |i, value| *value = work[i] + momentum * *value);
        }
        None
    }
}

impl Preconditioner<'_> {
    fn apply(&mut self, residual: &[DVec3], result: &mut [DVec3]) {
        match self {
            Self::Blocks(inverses) => {
                vector::update(result, |i, value| *value = inverses[i] * residual[i])
            }
            Self::Bodies(bodies) => bodies.solve(residual, result),
            Self::Contacts(contacts) => contacts.solve(residual, result),
        }
    }
}
