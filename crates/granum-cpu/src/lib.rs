//! The CPU backend of granum: a threaded f32 SIMD path, and an f64 reference that uses the GPU's
//! tiles and colours. Start reading at `step.rs`. Each stage there has a module of its name.

mod assembly;
mod broad_phase;
mod checkpoint;
mod clock;
mod contacts;
mod control;
mod grains;
mod integrate;
mod lists;
mod machines;
mod measure;
mod models;
mod pivoting;
mod published;
mod rigid;
mod rows;
mod setup;
mod simulation;
mod solve;
mod step;
mod tile;
mod world;

pub use world::{CpuWorld, estimate_bytes, reference};
