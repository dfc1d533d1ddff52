//! Which frames and grains the replay can afford, in the page's size and in the time to read them.

use granum_io::frames::Entry;
use granum_model::Result;
use serde_json::Value;

use crate::files::frame_bytes;
use crate::sequence::evenly;

/// In all frames together. Each takes 10 bytes at most, so that the page can still be mailed.
const MOST_SPHERES: u64 = 500_000;
/// Grains are left out before the frames get fewer than the first, and they are never more than
/// the second.
const FRAMES: (usize, usize) = (5, 60);
/// What a sphere takes in a frame's file, at least.
const SPHERE_BYTES: u64 = 90;
/// The pose of a body takes the room of this many spheres.
const BODY_SPHERES: f64 = 3.2;
/// The time for reading frames: this share of the stepping time, or else these seconds.
const TIME: (f64, f64) = (0.05, 0.5);
/// What one core needs for each byte of a frame, in s. An estimate in place of a clock lets the
/// frames be spread evenly.
const COST: f64 = 1e-8;
/// A run that ranks share reads no frame of more bytes, since one rank would have to hold it.
const LARGEST_SHARED: u64 = 4_000_000;

pub(super) struct Budget {
    seconds: f64,
    bodies: f64,
    /// Of one frame, in bytes.
    largest: u64,
}

pub(super) struct Selection<'a> {
    /// Evenly spread, and ending with the last.
    pub entries: Vec<&'a Entry>,
    /// The place of the one that is shown first: the last with at least half the most grains.
    pub opening: usize,
    /// One grain in this many is kept.
    pub one_in: u32,
}

impl Budget {
    pub fn of(summary: &Value) -> Self {
        let stepping = summary["stepping_seconds"].as_f64().unwrap_or(0.0);
        let is_shared = summary["ranks"].as_u64().is_some_and(|ranks| ranks > 1);
        Self {
            seconds: (TIME.0 * stepping).max(TIME.1),
            bodies: summary["bodies"].as_f64().unwrap_or(0.0),
            largest: if is_shared { LARGEST_SHARED } else { u64::MAX },
        }
    }

    /// Some of `all`, which are not empty, or else the bytes of a frame that is too large.
    pub fn select<'a>(&self, all: &'a [Entry]) -> Result<Result<Selection<'a>, u64>> {
        let measure = |count| {
            let entries = Vec::from_iter(evenly(all.len(), count).map(|place| &all[place]));
            let bytes: Result<Vec<_>> = entries.iter().map(|entry| frame_bytes(entry)).collect();
            bytes.map(|bytes| (entries, bytes))
        };
        let (entries, bytes) = measure(self.frame_count(&measure(FRAMES.1)?.1))?;
        let largest = bytes.iter().map(|[grains, rest]| grains + rest).max();
        if let Some(largest) = largest.filter(|&bytes| bytes > self.largest) {
            return Ok(Err(largest));
        }
        let grains = bytes.iter().map(|[grains, _]| *grains);
        let (most, spheres) = (grains.clone().max(), grains.sum::<u64>() / SPHERE_BYTES);
        let is_full = |[grains, _]: &[u64; 2]| Some(2 * grains) >= most;
        Ok(Ok(Selection {
            entries,
            opening: bytes.iter().rposition(is_full).unwrap_or(0),
            one_in: spheres.div_ceil(MOST_SPHERES).max(1) as u32,
        }))
    }

    /// From the bytes of the grains, and of the rest, in some frames.
    fn frame_count(&self, bytes: &[[u64; 2]]) -> usize {
        let mean = |n: usize| bytes.iter().map(|b| b[n] as f64).sum::<f64>() / bytes.len() as f64;
        let spheres = mean(0) / SPHERE_BYTES as f64 + BODY_SPHERES * self.bodies;
        // The margin is for frames that are fuller than those that were measured.
        let by_size = 0.95 * MOST_SPHERES as f64 / spheres;
        let by_time = self.seconds / (COST * (mean(0) + mean(1)));
        let by_size = (by_size as usize).clamp(FRAMES.0, FRAMES.1);
        by_size.min((by_time as usize).max(2))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_get_fewer_with_more_grains_and_with_less_time() {
        let count = |spheres: u64, seconds: f64| {
            let budget = Budget::of(&serde_json::json!({ "stepping_seconds": seconds }));
            budget.frame_count(&[[spheres * SPHERE_BYTES, 0]])
        };
        assert_eq!(count(1000, 0.0), 60);
        assert_eq!(count(47_000, 1e4), 10);
        assert_eq!(count(1_000_000, 1e4), 5);
        // Three frames of 90 MB take 2.7 s.
        assert_eq!(count(1_000_000, 60.0), 3);
        assert_eq!(count(1_000_000, 1.0), 2);
    }
}
