//! The files of granum: scenes, the grain and mesh files that they name, and results.
//!
//! Programs use [`SceneFile`] through the `granum` crate. The rest serves granum's own crates.

mod checkpoint;
pub mod fclib;
pub mod frames;
mod grain_file;
mod memory;
mod mesh_file;
mod message;
mod number;
pub mod results;
mod scene;
mod text;

pub use checkpoint::{read_checkpoint, read_checkpoint_share, stream_checkpoint, write_checkpoint};
pub use memory::{HOST_BYTES_PER_GRAIN, equipment_bytes, require_memory, require_shared_memory};
pub use message::suggest;
pub use scene::{
    COPIES, GrainArrays, RESOLVED, SceneFile, contact_properties, scene_schema, shape_name, text_of,
};

/// The same on every rank for the same value.
fn digest(value: impl std::hash::Hash) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
