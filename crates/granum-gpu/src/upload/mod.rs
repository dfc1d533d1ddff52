//! What the host puts on the device, from the engine's types.

mod boundaries;
mod collision_shapes;
mod grains;
mod machines;
mod scene;
mod shape_pairs;
mod shapes;
mod sums;

pub use boundaries::{WallShape, set_boundaries};
pub use grains::{
    add_grains, drop_supplied_for, overwrite_grains, pace_speed, replace_contacts, replace_grains,
    reserve_grains, supply,
};
pub use machines::{link, set_joint_memories};
#[cfg(test)]
pub use scene::lay_out;
pub use scene::load_scene;
pub use scene::set_surfaces;
pub use shape_pairs::{set_owners, set_shape_list, set_shape_pairs};
pub use sums::{restart_meters, set_sums};
