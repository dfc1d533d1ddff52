//! The numbers that steer a step. `docs/solver.md` describes the method that uses them.
//!
//! A constant that both backends use is written once: the GPU turns [`constants`] into WGSL.

/// The names, types and values of constants.
macro_rules! listed {
    ($($name:ident: $kind:ty),*) => {
        &[$((stringify!($name), stringify!($kind), $name as f64)),*]
    };
}

/// Defines constants, and under the name `$list` a list of their names, types and values.
macro_rules! shared_constants {
    ($list:ident: $($(#[$doc:meta])* $name:ident: $kind:ty = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: $kind = $value;)*
        pub(super) const $list: &[(&str, &str, f64)] = listed!($($name: $kind),*);
    };
}

mod body_contacts;
mod contact_models;
mod convex;
mod defaults;
mod meters;
mod solver;
mod stages;

use granum_geometry::convex::constants::*;
use granum_geometry::narrow_phase::constants::*;

pub use body_contacts::*;
pub use contact_models::*;
pub use convex::*;
pub use granum_base::UNLIMITED;
pub use granum_geometry::tolerances::{
    GAUGE, GAUGE_PLAY, GENTLE_BEND, GENTLE_CREASE, MAX_PROBES, MAX_TOUCHES, MAX_TURN,
    PROBE_SPACING, SAME_NORMAL, SHORT_TRAVEL, SMOOTH_BEND, SMOOTH_CREASE, TOUCH_REFINEMENTS,
};
pub use granum_model::setup::TICKS_PER_STEP;
pub use granum_model::{MAX_MEMBERS, MAX_TEMPLATES};
pub use meters::*;
pub use solver::{LONG_HEAVY_SOLVE, SolverParams, bucket_bits};
pub use stages::*;

/// The shared constants that lower crates define.
const IMPORTED: &[(&str, &str, f64)] = listed!(
    UNLIMITED: f64, MAX_TOUCHES: u32, PROBE_SPACING: f64, MAX_PROBES: u32,
    SHORT_TRAVEL: f64, TOUCH_REFINEMENTS: u32, GAUGE: f64, GAUGE_PLAY: f64, GENTLE_BEND: f64,
    GENTLE_CREASE: f64, SMOOTH_BEND: f64, SMOOTH_CREASE: f64, SAME_NORMAL: f64, MAX_TURN: f64,
    MAX_MEMBERS: u32, MAX_TEMPLATES: u32, TICKS_PER_STEP: u32
);

const NARROW_PHASE: &[(&str, &str, f64)] = listed!(
    SNAP: f64, RING_CORNERS: u32, UPRIGHT: f64, LEVEL: f64,
    NEXT_FACE: f64, MAX_NEXT_FACES: u32, OBLIQUE: f64, SAME_LINE: f64,
    TUMBLING: f64, SAME_PLACE: f64, FLUSH: f64, EXCESS_DEPTH: f64,
    LIFT: f64, SHALLOW: f64, MAX_LIFTS: u32, RIM_REFINEMENTS: u32,
    PATCH_POINTS: u32, TUMBLING_POINTS: u32, THIN_POINTS: u32, PATCH_ANGLE: f64,
    PATCH_WIDENINGS: u32, FEW_PATCHES: u32, PERSISTENCE: f64, CORNER_BONUS: f64,
    AS_DEEP: f64, RISE: f64, DISTINCT: f64, UNMOVED: f64
);

const CONVEX_GEOMETRY: &[(&str, &str, f64)] = listed!(
    FACING: f64, ON_RIDGE: f64, ADVANCES: u32, SEARCH_PLAY: f64,
    MAX_PAIR_POINTS: u32, MAX_WALL_POINTS: u32, SHORT_ADVANCE: f64, SIDE_PLAY: f64,
    CLEARANCE_OF_VERTEX: f64, CORNER_ROUNDS: u32, CROSSING_ROUNDS: u32, FLAT_SLOPE: f64,
    INSET: f64, GROWTH_ROUNDS: u32, LEAST_SCALE: f64, SETTLED_SCALE: f64,
    SAME_FACE: f64, SQUARE_ON: f64, STANDING: f64, MAX_VERTICES: u32
);

/// The name, Rust type and value of every constant that the shaders share.
pub fn constants() -> impl Iterator<Item = &'static (&'static str, &'static str, f64)> {
    let stages = [STEP_LENGTH, BROAD_PHASE, CONTACTS, SOLVE, GUARD, PASSES];
    let others = [
        NIPS,
        MACHINES,
        BODY_CONTACTS,
        CONTACT_MODELS,
        METERS,
        IMPORTED,
        NARROW_PHASE,
        CONVEX,
        CONVEX_GEOMETRY,
    ];
    stages.into_iter().chain(others).flatten()
}
