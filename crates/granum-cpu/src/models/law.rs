//! How the contact models change the impulses of a sweep.

use fearless_simd::prelude::*;
use granum_base::lanes::{Mask, Real, Wide, Wide3};

use super::elastic::Springs;
use super::impact::StoredImpact;
use super::nips::ForceLimit;

/// What changes the impulses of a pack's contacts within the projection on the cone.
#[derive(Clone, Copy)]
pub struct ContactLaw<'a, T> {
    pub(super) springs: Option<&'a Springs<T>>,
    pub(super) stored: Option<&'a StoredImpact<T>>,
    pub(super) limit: &'a ForceLimit<T>,
}

impl<T: Real> ContactLaw<'_, T> {
    /// The normal impulse, from the one `keeping` the gap. `stopping` is the one that would make
    /// the parting speed 0, and `gain` the impulse for a unit of that speed.
    #[inline(always)]
    pub fn normal_impulse<S: Simd>(
        self,
        simd: S,
        [keeping, stopping, gain]: [Wide<S, T>; 3],
    ) -> Wide<S, T> {
        let mut impulse = keeping;
        if let Some(springs) = self.springs {
            impulse = springs.normal_impulse(simd, impulse, gain);
        }
        if let Some(stored) = self.stored {
            impulse = stored.release(simd, impulse, stopping, gain);
        }
        self.limit.cap(simd, impulse)
    }

    /// The tangential impulse before friction bounds it, from the one `stopping` the slip at this `gain`.
    #[inline(always)]
    pub fn tangential_impulse<S: Simd>(
        self,
        simd: S,
        stopping: Wide3<S, T>,
        gain: Wide<S, T>,
    ) -> Wide3<S, T> {
        match self.springs {
            Some(springs) => springs.tangential_impulse(simd, stopping, gain),
            None => stopping,
        }
    }

    /// Whether a contact with this normal impulse yields at its limit.
    #[inline(always)]
    pub fn yields<S: Simd>(self, simd: S, normal_impulse: Wide<S, T>) -> Mask<S, T> {
        self.limit.yields(simd, normal_impulse)
    }
}
