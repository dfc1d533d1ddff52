//! Enters the device's traffic, dispatches and memory in a run's profile.

use granum_engine::{Profile, StepRecord};

use crate::protocol::{Array, Kernel, Phase, SWEPT_WORD_PAIRS, Status, Tally};
use crate::state::DeviceState;
use crate::step::stages::launches_in;

/// Adds the bytes that `sweep` and `reconcile` read and wrote in a step, as if all its grains were
/// plain spheres. This device had a `share` of the contacts.
pub fn add_sweep_bytes(profile: &mut Profile, status: &Status, record: &StepRecord, share: f64) {
    let sweeps = f64::from(record.sweeps);
    let pairs = share * record.contact_updates / sweeps.max(1.0);
    // Only the impulses of the loaded contacts are written.
    let loaded = share * f64::from(record.contacts);
    let size = |array: Array| array.stride() as f64;
    let [grains, foreign] =
        [Tally::Grains, Tally::ForeignCopies].map(|word| f64::from(status.get(word)));
    let rows = SWEPT_WORD_PAIRS as f64
        * (pairs * size(Array::RowWords) + (pairs + loaded) * size(Array::ImpulseWords));
    // A copy is loaded from the prediction, stored, and loaded again to be averaged.
    let copy = size(Array::Predicted) + 2.0 * size(Array::CopyMotion);
    let average = size(Array::GrainCopies) + 2.0 * size(Array::Motion) + size(Array::Predicted);
    let bytes =
        rows + grains * (copy + average) + foreign * (copy + 2.0 * size(Array::ForeignCopy));
    profile.sweep_bytes += sweeps * bytes;
}

/// Brings the counts of dispatches and the peak of memory up to date.
pub fn update_totals(profile: &mut Profile, state: &DeviceState) {
    let of_sweep = launches_in(Phase::Sweep)
        .into_iter()
        .map(|launch| launch.kernel);
    let is_used = |&kernel: &Kernel| state.pipelines.get(kernel).is_some();
    profile.sweep_dispatches = of_sweep
        .chain([Kernel::PackChanges])
        .filter(is_used)
        .count() as u64;
    profile.dispatches = state.dispatches;
    profile.peak_bytes = profile.peak_bytes.max(state.buffers.bytes());
}
