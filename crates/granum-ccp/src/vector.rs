//! Threaded loops and reductions over blocks. Work is cut at fixed places and partial results are
//! combined in order, so the number of threads cannot change a bit.

use std::ops::Range;

use rayon::prelude::*;

/// The blocks of one task. A smaller problem stays on the calling thread.
pub(crate) const CHUNK: usize = 1024;

/// Calls `change` on every element with its index.
pub(crate) fn update<T: Send>(values: &mut [T], change: impl Fn(usize, &mut T) + Sync) {
    values
        .par_chunks_mut(CHUNK)
        .enumerate()
        .for_each(|(chunk, values)| {
            for (offset, value) in values.iter_mut().enumerate() {
                change(chunk * CHUNK + offset, value);
            }
        });
}

/// What `reduce` gives for each task's range of `count` blocks, in order.
pub(crate) fn by_chunk(count: usize, reduce: &(dyn Fn(Range<usize>) -> f64 + Sync)) -> Vec<f64> {
    (0..count.div_ceil(CHUNK))
        .into_par_iter()
        .map(|chunk| reduce(chunk * CHUNK..count.min((chunk + 1) * CHUNK)))
        .collect()
}
