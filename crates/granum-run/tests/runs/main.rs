//! The run loop, its output folder and the benchmark scenes, on the CPU backend.

mod common;
mod piles;
mod problems;
mod ranks;
mod results;
mod settle;
