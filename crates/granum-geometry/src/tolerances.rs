//! The limits and tolerances of the searches for contacts, which the shaders share.

/// A grain has at most this many contacts with one wall, the nearest. The guard sees the rest.
pub const MAX_TOUCHES: u32 = 12;
/// A wall is searched along a grain's path at points this many of its radii apart.
pub const PROBE_SPACING: f64 = 0.5;
/// A path has at most this many such points.
pub const MAX_PROBES: u32 = 8;
/// Within this many radii of such a point, the contacts found there hold to the tolerance.
pub const SHORT_TRAVEL: f64 = 0.03;
/// The most rounds that turn a wall's contact to the point of impact.
pub const TOUCH_REFINEMENTS: u32 = 8;
/// A point of a wall counts as locally nearest if a ball of this many radii fits on it.
pub const GAUGE: f64 = 0.25;
/// The wall may cut that ball by this share of its radius, which lets a normal err by 3.6°.
pub const GAUGE_PLAY: f64 = 0.002;
/// A concave bend whose radius is at least this many of the grain's gives one contact at a time.
pub const GENTLE_BEND: f64 = 8.0;
/// A crease does so too if it rises by at most this many tolerances more: 3.6° by default.
pub const GENTLE_CREASE: f64 = 3.0;
/// A grain slides round a bend of a wall without loss if its normals' product over one step
/// exceeds this: 30°.
pub const SMOOTH_BEND: f64 = 0.866;
/// The same for a crease between two facets: 12°, as in a drum of 30 sides.
pub const SMOOTH_CREASE: f64 = 0.978;
/// Unit normals that are closer than this count as equal.
pub const SAME_NORMAL: f64 = 0.001;
/// A body or wall turns by at most this many radians in a step.
pub const MAX_TURN: f64 = 0.05;
