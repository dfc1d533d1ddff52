//! The rows of one solve, and their way through Lemke's algorithm.

use glam::{DMat3, DVec3};
use granum_base::{Error, ErrorKind, Result};
use granum_ccp::{self as ccp, Block, BodyProblem, Constraint, End, Settings, Status};
use granum_engine::{SolverParams, StepRecord, diverged};
use granum_model::setup::pivoting::too_large;

use crate::assembly::to_ccp;
use crate::control::Attempt;
use crate::machines::Walls;
use crate::rigid::{Mobility, Twist};

/// A solve that rounding leaves up to this far off is used, though it may miss the tolerance.
const USABLE: f64 = 1e-6;

pub const PUSHING: Block = Block::Unilateral { compliance: 0.0 };

/// What the rows of a step need besides their geometry.
pub struct Linearisation<'a> {
    pub params: &'a SolverParams,
    pub walls: &'a Walls,
    pub attempt: &'a Attempt,
    /// v, per mover.
    pub before: Vec<Twist>,
    /// The v̂ that led to the trial pose. None if that is q itself, and gaps are dropped.
    pub guess: Option<&'a [Twist]>,
}

/// Where rows act.
#[derive(Clone, Copy)]
pub struct RowSite {
    /// The second is none for a wall or the world.
    pub movers: [Option<usize>; 2],
    /// From their centres.
    pub levers: [DVec3; 2],
}

impl RowSite {
    /// Each mover, with its lever and the sign of the impulse on it.
    pub fn ends(&self) -> impl Iterator<Item = (usize, DVec3, f64)> {
        let signed = self.movers.into_iter().zip(self.levers).zip([1.0, -1.0]);
        signed.filter_map(|((mover, lever), sign)| Some((mover?, lever, sign)))
    }

    /// The motion of the first side against the second.
    pub fn motion(&self, motions: &[Twist]) -> Twist {
        let at_end = |(mover, lever, sign): (usize, DVec3, f64)| motions[mover].at(lever) * sign;
        self.ends().map(at_end).sum()
    }
}

/// The movers and the rows of one solve.
pub struct System {
    mobilities: Vec<Mobility>,
    constraints: Vec<Constraint>,
}

pub struct Solution {
    /// For each mover.
    pub motions: Vec<Twist>,
    /// For each block.
    pub impulses: Vec<DVec3>,
    pub residual: f64,
    pub history: Vec<f64>,
}

impl System {
    pub fn new(mobilities: Vec<Mobility>) -> Self {
        Self {
            mobilities,
            constraints: Vec::new(),
        }
    }

    /// The speed along `direction` that a unit impulse along it gives.
    pub fn mobility(&self, site: &RowSite, direction: Twist) -> f64 {
        let shares = site.ends().map(|(mover, lever, _)| {
            let impulse = direction.applied_at(lever);
            impulse.dot(self.mobilities[mover].of(impulse))
        });
        shares.sum()
    }

    /// Adds a scalar row whose velocity is the motion along `direction` plus `offset`, and returns
    /// the number of its block.
    pub fn add_row(
        &mut self,
        site: &RowSite,
        direction: Twist,
        block: Block,
        offset: f64,
    ) -> usize {
        self.add(site, block, offset * DVec3::X, |mover, lever, sign| {
            End::scalar(mover, to_ccp(direction.applied_at(lever) * sign))
        })
    }

    /// The columns of `frame` are the normal and the two tangents.
    pub fn add_contact(&mut self, site: &RowSite, frame: DMat3, friction: f64, offset: DVec3) {
        let end = |mover, lever, sign| End::contact(mover, frame * sign, lever);
        self.add(site, Block::Frictional { friction }, offset, end);
    }

    fn add(
        &mut self,
        site: &RowSite,
        block: Block,
        offset: DVec3,
        end: impl Fn(usize, DVec3, f64) -> End,
    ) -> usize {
        let mut ends = site
            .ends()
            .map(|(mover, lever, sign)| end(mover, lever, sign));
        self.constraints.push(Constraint {
            block,
            ends: [ends.next(), ends.next()],
            offset,
        });
        self.constraints.len() - 1
    }

    /// The residual is relative to `speed`, or to the most that a rigid row demands if that is
    /// more.
    pub fn solve(
        self,
        free: &[Twist],
        speed: f64,
        params: &SolverParams,
        record: &mut StepRecord,
    ) -> Result<Solution> {
        let movers = self.mobilities.iter().zip(free);
        let bodies = movers.map(|(mobility, &free)| ccp::Body {
            inverse_mass: DMat3::IDENTITY * mobility.linear,
            inverse_inertia: mobility.angular,
            free_velocity: to_ccp(free),
        });
        let mut settings = Settings::new(ccp::Method::Lemke);
        settings.tolerance = params.tolerance.max(USABLE);
        settings.speed_scale = Some(self.constraints.iter().map(demand).fold(speed, f64::max));
        settings.max_iterations = params.max_sweeps as usize;
        settings.friction_directions = params.friction_directions as usize;
        settings.friction_anisotropy = params.friction_anisotropy;

        // Only numbers that are not finite make a problem unsound, and only its size a solve.
        let problem = BodyProblem::new(&bodies.collect::<Vec<_>>(), self.constraints);
        let problem = problem.map_err(|_| diverged())?;
        let outcome = ccp::solve(&problem, &settings, None).map_err(|e| too_large(e.message))?;
        record.sweeps = record.sweeps.saturating_add(outcome.iterations as u32);
        record.contact_updates += (outcome.iterations * problem.constraints().len()) as f64;
        let Some(impulses) = outcome.impulses else {
            return Err(failure(&outcome));
        };
        let motions = problem.body_velocities(&impulses).into_iter();
        Ok(Solution {
            motions: motions.map(|v| Twist::new(v.linear, v.angular)).collect(),
            impulses,
            residual: outcome.residual,
            history: outcome.history.iter().map(|pivot| pivot.residual).collect(),
        })
    }
}

/// The speed that a block asks of movers at rest. An open gap asks for none.
fn demand(constraint: &Constraint) -> f64 {
    let offset = constraint.offset;
    match constraint.block {
        Block::Bilateral { compliance } if compliance > 0.0 => 0.0,
        Block::Bilateral { .. } | Block::Bounded { .. } => offset.x.abs(),
        _ => offset.with_x(offset.x.min(0.0)).length(),
    }
}

fn failure(outcome: &ccp::Outcome) -> Error {
    let residual = outcome.residual;
    let (cause, help) = match outcome.status {
        Status::OutOfIterations => (
            format!("stopped at its cap of {} pivots", outcome.iterations),
            "raise max_iterations",
        ),
        _ => (
            format!("found no solution: the residual stays {residual:.1e}"),
            "look for something wedged or pinched and for motors in conflict, lower time_step, \
             or choose the lemke_variant \"anitescu-potra\" or the method \"auto\"",
        ),
    };
    Error::new(
        ErrorKind::Diverged,
        format!("Lemke's algorithm {cause}"),
        format!("{help}; the world stands at its last whole step"),
    )
}
