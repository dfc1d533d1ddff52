//! Solvers of the cone complementarity problem of one time step. They know no geometry.
//!
//! The problem is to find impulses γ in a convex set K that minimise ½γᵀNγ + rᵀγ, where N is the
//! Delassus matrix and r the velocities of the rows without impulses. The velocities u = Nγ + r
//! of a solution are unique; its impulses need not be.
//!
//! Rows come in [`Block`]s. Every vector holds one `DVec3` a block: normal, first and second
//! tangent for a contact, and for a scalar row its value in `x` with zeros in `y` and `z`.
//! Results have the same bits for any number of threads.

mod apgd;
mod block;
mod bodies;
mod cholesky;
mod contradiction;
mod error;
mod factored;
mod fixed_point;
mod global;
mod interior;
mod lemke;
mod local;
mod monitor;
mod optimality;
mod outcome;
mod packed;
mod part;
mod peers;
mod problem;
mod schedule;
mod settings;
mod small;
mod solve;
mod sparse;
mod vector;

pub use block::Block;
pub use bodies::{Body, BodyProblem, Constraint, End, Twist};
pub use error::{Error, Result};
pub use factored::FactoredProblem;
pub use global::GlobalForm;
pub use local::MatrixProblem;
pub use outcome::{Outcome, Progress, Status};
pub use part::Part;
pub use peers::{Alone, Peers};
pub use problem::{Order, Problem, Update};
pub use settings::{Method, Settings};
pub use solve::solve;
pub use sparse::{BlockMatrix, Entry};
