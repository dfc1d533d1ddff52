//! Walls, pistons, rigid bodies and their links in the solve. A *link* is a joint, or a body's
//! contact with another body or a wall.
//!
//! A sweep first updates the grains' contacts, those with bodies too. Then the bodies take the
//! grains' impulses, and the links are swept on them.

mod actuator;
mod bodies;
mod body_rows;
mod contacts;
mod curve;
mod joint_pose;
mod joints;
mod link_assembly;
mod link_batch;
mod link_solve;
mod links;
mod orbit;
mod pistons;
mod rim;
mod state;
mod wall_frame;
mod walls;

pub use actuator::{Actuator, Coordinate};
pub use bodies::{RigidBody, bodies_of, pace_speed};
pub use body_rows::body_row;
pub use joint_pose::{JointPose, directions_of};
pub use link_solve::{build_links, check_links, sweep_links, warm_start_links};
pub use state::{Estimate, Machines};
pub use wall_frame::WallFrame;
pub use walls::Walls;
