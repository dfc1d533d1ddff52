//! The CPU backend of granum: a threaded f32 SIMD path, and an f64 reference that follows the
//! GPU's schedule. `step.rs` is the table of contents, and each stage has a module of its name.

mod bias;
mod build_contacts;
mod checkpoint;
mod clumps;
mod contact_law;
mod control;
mod find_pairs;
mod fixed_loads;
mod general;
mod grid;
mod guard;
mod impacts;
mod incidents;
mod indices;
mod integrate;
mod landings;
mod lanes;
mod lists;
mod machinery;
mod measure;
mod memory;
mod nips;
mod passages;
mod pivoting;
mod ranks;
mod scheme;
mod snapshot;
mod sort_grains;
mod step;
mod surroundings;
mod sweep;
mod tile;
mod tile_contacts;
mod turning;
mod twist;
mod undo;
mod warm_start;
mod world;

pub use world::{CpuWorld, estimate_bytes, reference};
