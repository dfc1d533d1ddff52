//! The solve: a warm start, then sweeps until the guard accepts the velocities.

mod check_contacts;
mod check_convex;
mod guard;
mod reconcile;
mod solve_control;
mod sweep;
mod warm_start;
mod wedges;

pub use guard::guard;
pub use solve_control::SolveControl;
pub use sweep::sweep;
pub use warm_start::warm_start;
