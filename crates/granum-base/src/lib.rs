//! What every part of granum uses: errors, ids, units, random numbers, SIMD lanes, the projection
//! on a friction cone, the checkpoint codec, and the collective operations of ranks.
//!
//! Programs use the `granum` crate, which re-exports the public part. The rest is not API.

mod cell;
pub mod checks;
mod codec;
pub mod cone;
mod error;
mod ids;
pub mod lanes;
pub mod random;
pub mod ranks;
mod units;

pub use cell::{Cell, StrainRate};
pub use codec::{Bytes, Carried, Output, Spool, Stored, decoded, encoded, get_bytes, put_bytes};
pub use error::{Error, ErrorKind, Result};
pub use ids::{
    BodyId, ClumpId, EventId, FixedGroupId, GrainId, InserterId, JointId, MaterialId, ProbeId,
    SinkId, WallId,
};
pub use ranks::{Halo, Ranks};
pub use units::{FAR, POSITION_RANGE, UNLIMITED, Units, clamp_to_range, is_in_range, plane_foot};

/// Stands for "no grain", "no wall" and the like among 32-bit indices.
pub const NONE: u32 = u32::MAX;
