//! What follows from a whole scene before it runs: its scales and units, its equipment at time 0,
//! and the refusal of what does not fit. Not API.
//!
//! [`Scene::survey`](crate::Scene::survey) and [`Scene::fill`](crate::Scene::fill) need this without
//! a backend. `granum-engine` starts from the same values.

mod body_properties;
mod body_shapes;
mod contact_checks;
mod coordinate;
pub(crate) mod digest;
mod drive;
mod equipment;
mod filter;
mod machine_checks;
mod machine_scales;
mod obstacle;
mod periodic_cell;
pub mod pivoting;
mod pressed_area;
mod ranges;
pub(crate) mod restart;
mod scales;
mod springs;
pub(crate) mod survey;
mod timeline;
mod wall_motion;
mod wall_path;
mod wall_state;

pub use body_properties::BodyProperties;
pub use body_shapes::{BodyShapes, Part};
pub use coordinate::Coordinate;
pub use drive::{Drive, TargetSegment};
pub use equipment::{InitialEquipment, obstacles_at_start};
pub use filter::CollisionFilter;
pub use machine_checks::{check_load, check_motor, internal_load};
pub use machine_scales::MachineScales;
pub use obstacle::{Obstacle, ObstacleOwner};
pub use periodic_cell::{current_cell, first_cell, period_limits, strain_pace};
pub use pressed_area::{enclosed_area, is_lasting};
pub use ranges::out_of_reach;
pub use scales::{Scales, extreme_grains, require_shareable};
pub use survey::survey_from;
pub use timeline::{NEVER, SLACK, Span, TICKS_PER_STEP, Timeline};
pub use wall_motion::{Piston, Turning, WallMotion, Wave};
pub use wall_path::{FASTEST_SWEEP, MotionBounds, WallPath};
pub use wall_state::{WallState, wall_obstacles};
