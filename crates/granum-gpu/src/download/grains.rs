//! Fetches the grains, and the sums that count what they did.

use std::ops::Range;

use granum_base::Result;
use granum_engine::{Departure, Sphere};

use crate::protocol::structs::{Grain, GrainRecord, Place, SUM_UNIT, sum_of};
use crate::protocol::{Array, Tally};
use crate::state::{Buffers, DeviceState};

/// In the device's order, with the ghosts and those that have left since the last search.
pub fn grain_records(state: &DeviceState) -> Result<Vec<GrainRecord>> {
    let count = state.stored_grains();
    let places: Vec<Place> = state.buffers.download_first(Array::Place, count)?;
    let record = |(place, grain)| GrainRecord { place, grain };
    Ok(places.into_iter().zip(grains(state)?).map(record).collect())
}

/// The same without their places.
pub fn grains(state: &DeviceState) -> Result<Vec<Grain>> {
    (state.buffers).download_first(Array::Grain, state.stored_grains())
}

/// The grains that have not left, without the ghosts.
pub fn spheres(state: &DeviceState) -> Result<Vec<Sphere>> {
    let records = grain_records(state)?;
    let own = records.iter().filter(|record| record.grain.is_own());
    Ok(own.map(GrainRecord::sphere).collect())
}

/// Those that the kernel `gather_within` has found.
pub fn gathered_spheres(state: &DeviceState) -> Result<Vec<Sphere>> {
    let count = state.status.get(Tally::Gathered);
    let found: Vec<GrainRecord> = state.buffers.download_first(Array::Gathered, count)?;
    Ok(found.iter().map(GrainRecord::sphere).collect())
}

/// The grains that have left since the last call.
pub fn take_departures(state: &mut DeviceState) -> Result<Vec<Departure>> {
    let count = state.status.get(Tally::Departures);
    let departures: Vec<[u32; 2]> = state.buffers.download_first(Array::Departure, count)?;
    if count > 0 {
        state.reset(Tally::Departures);
    }
    let departure = |[id, sink]: [u32; 2]| Departure { id, sink };
    Ok(departures.into_iter().map(departure).collect())
}

/// Some of the sums of `common/sums.wgsl`.
pub fn sums(buffers: &Buffers, numbers: Range<u32>) -> Result<Vec<f64>> {
    let range = 3 * u64::from(numbers.start)..3 * u64::from(numbers.end);
    let words: Vec<u32> = buffers.download(Array::Sum, range)?;
    let sums = words.as_chunks().0.iter();
    Ok(sums.map(|&words| sum_of(words) as f64 / SUM_UNIT).collect())
}
