//! The commands `granum` and `granum-bench`: arguments in, exit code out. Not API.

mod adapters;
pub mod backend;
pub mod bench;
mod check;
pub mod command;
mod console;
mod interrupt;
mod launch;
mod new;
pub mod out_of_memory;
mod progress;
mod ranks;
mod render;
mod run;
mod scene_options;
mod schema;
mod solve;
mod studies;
