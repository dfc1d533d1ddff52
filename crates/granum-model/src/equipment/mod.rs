//! Walls and their motions, and machines: bodies, joints and motors.

pub mod body;
pub mod joint;
pub mod keyframes;
pub mod mass;
pub mod motion;
pub mod motor;
pub mod wall;
