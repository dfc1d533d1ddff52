//! What `World` does for every backend, tested on one whose grains pass through each other.

mod bodies;
mod clumps;
mod events;
mod fake;
mod feeding;
mod measuring;
mod motion;
mod motors;
mod obstacles;
mod repeating;
mod rig;
