//! The most of each thing that a scene holds.

use granum_base::checks::too_large;
use granum_base::{Ranks, Result};

/// The backends keep a table with an entry for every two materials.
pub const MAX_MATERIALS: usize = 64;
/// Every grain is tested against every wall.
pub const MAX_WALLS: usize = 256;
/// The most that one process holds at a time. It numbers their contacts in 32 bits.
pub const MAX_GRAINS: usize = 1 << 28;
/// The ids of a run, on all ranks and over all its time. The key of a contact is an id or has the top bit.
pub const MAX_IDS: usize = 1 << 31;
/// Every grain is tested against every sink and flow probe.
pub const MAX_SINKS: usize = 64;
/// See [`MAX_SINKS`].
pub const MAX_PROBES: usize = 64;
/// A GPU marks the groups that a tile touches in one word.
pub const MAX_FIXED_GROUPS: usize = 32;
/// The host visits every inserter and every event between steps.
pub(crate) const MAX_INSERTERS: usize = 256;
/// See [`MAX_INSERTERS`].
pub(crate) const MAX_EVENTS: usize = 1024;
/// Bodies, joints and their parts are numbered in 32 bits, beside walls and contacts.
pub(crate) const MAX_BODIES: usize = 1 << 24;
/// See [`MAX_BODIES`].
pub(crate) const MAX_JOINTS: usize = 1 << 24;

/// The most spheres that `ranks` hold at a time.
pub fn most_spheres(ranks: &Ranks) -> usize {
    MAX_GRAINS.saturating_mul(ranks.count()).min(MAX_IDS)
}

pub(crate) fn require_room(count: usize, most: usize, what: &str) -> Result<()> {
    if count >= most {
        let message = format!("a scene holds at most {most} {what}");
        return Err(too_large(message, &format!("use fewer {what}")));
    }
    Ok(())
}

/// Appends `item` unless the list has `most` already, and returns its number.
pub(crate) fn push<T>(list: &mut Vec<T>, item: T, most: usize, what: &str) -> Result<u32> {
    require_room(list.len(), most, what)?;
    list.push(item);
    Ok(list.len() as u32 - 1)
}
