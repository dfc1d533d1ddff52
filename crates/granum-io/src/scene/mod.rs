//! The scene file. Each table has a module; `docs/scene-file.md` and the
//! pages that it links describe the keys.

mod bodies;
mod clumps;
mod continuing;
mod draft;
mod events;
mod feeding;
mod file;
mod fill;
mod fixed_groups;
mod grains;
mod grains_from_file;
mod inputs;
mod joints;
mod load;
mod materials;
mod mesh_scale;
mod motion;
mod motors;
mod origins;
mod output;
mod overrides;
mod probes;
mod program;
mod references;
mod resolved;
mod root;
mod rows;
mod setting;
mod shapes;
mod sizes;
mod solver;
mod space;
mod table;
mod tree;
mod types;
mod walls;

pub use file::SceneFile;
pub use inputs::{COPIES, RESOLVED};
pub use program::GrainArrays;
pub use shapes::shape_name;
