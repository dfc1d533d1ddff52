//! A study over any [`World`](granum_model::World): the run loop, its output folder, and the
//! benchmark scenes.

pub mod settle;
