//! The contacts of the last step, and which new ones continue them.

use granum_geometry::narrow_phase::{ContactPoint, highest};

use crate::data::{ContactHistory, RigidContact};
use crate::params::SAME_SIDE;

/// A contact of the last step, in its first body's axes.
#[derive(Clone, Copy, Debug)]
pub struct CachedContact {
    /// The numbers of its two shapes, by which the cache is sorted.
    pub parts: [u32; 2],
    /// As that step began.
    pub spot: ContactPoint,
    /// As it ended.
    pub history: ContactHistory,
}

/// Advances `cache` past the contacts of these two shapes, and returns those.
pub(super) fn take_pair<'a>(cache: &mut &'a [CachedContact], key: [u32; 2]) -> &'a [CachedContact] {
    let start = cache.iter().take_while(|c| c.parts < key).count();
    let count = cache[start..].iter().take_while(|c| c.parts == key).count();
    let own;
    (own, *cache) = cache[start..].split_at(count);
    own
}

/// Gives each old contact's history to the nearest new one, so that the impulses and the stored
/// energies keep their sums.
pub(super) fn inherit_histories(
    old: &[CachedContact],
    new: &[CachedContact],
    contacts: &mut [RigidContact],
    stores_impacts: bool,
) {
    for CachedContact { spot, history, .. } in old {
        let nearness = |&n: &usize| {
            let turn = contacts[n].thickness * new[n].spot.normal.distance(spot.normal);
            -(new[n].spot.point.distance(spot.point) + turn)
        };
        let matches = (0..new.len()).filter(|&n| new[n].spot.normal.dot(spot.normal) > SAME_SIDE);
        if let Some(nearest) = highest(matches, nearness) {
            let kept = &mut contacts[nearest].history;
            kept.impulse += history.impulse;
            kept.rebound = (kept.rebound.into_iter().chain(history.rebound))
                .reduce(|a, b| combined_rebound(a, b, stores_impacts));
        }
    }
}

/// The rebound of two contacts together. Stored energies add, and parting speeds do not.
pub(super) fn combined_rebound(first: f64, second: f64, stores_impacts: bool) -> f64 {
    match stores_impacts {
        true => (first * first + second * second).sqrt(),
        false => first.max(second),
    }
}

granum_base::stored! { CachedContact { parts, spot, history } }
