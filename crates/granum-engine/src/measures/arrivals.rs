//! When each grain was last inserted, for its age.

use std::collections::BTreeMap;

/// Times are in s. Ids are given out in order, so new grains take one entry for each batch.
#[derive(Clone, Debug)]
pub(crate) struct Arrivals {
    /// Without a log nothing is kept.
    is_kept: bool,
    /// The first id of each batch of new grains, and its time.
    batches: Vec<(u32, f64)>,
    /// The grains that a sink has returned.
    returns: BTreeMap<u32, f64>,
}

impl Arrivals {
    pub fn new(is_kept: bool) -> Self {
        Self {
            is_kept,
            batches: Vec::new(),
            returns: BTreeMap::new(),
        }
    }

    pub fn note(&mut self, id: u32, is_returned: bool, time: f64) {
        if self.is_kept && is_returned {
            self.returns.insert(id, time);
        } else if self.is_kept && self.batches.last().is_none_or(|last| last.1 != time) {
            self.batches.push((id, time));
        }
    }

    /// 0 for a grain that was there at the start.
    pub fn time_of(&self, id: u32) -> f64 {
        let earlier = &self.batches[..self.batches.partition_point(|batch| batch.0 <= id)];
        let first = earlier.last().map_or(0.0, |batch| batch.1);
        self.returns.get(&id).copied().unwrap_or(first)
    }
}

granum_base::carried!(Arrivals {
    values: batches, returns;
    rebuilt: is_kept;
});
