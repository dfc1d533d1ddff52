//! Takes back a step that failed after one of its passes had moved something.
//! Twin of `shaders/control/step_backup.wgsl`.

use granum_base::Result;

use crate::protocol::structs::GrainRecord;
use crate::protocol::{Array, Tally};
use crate::state::DeviceState;

/// This bounds the host's memory for a large bed.
const GRAINS_AT_A_TIME: u64 = 1 << 16;

/// Restores all that can still be read of a failed world. It runs no kernel, since a failure to grow
/// the arrays may have left none that is bound to them.
pub fn take_back_step(state: &mut DeviceState) -> Result<()> {
    let (buffers, status) = (&state.buffers, &mut state.status);
    if status.get(Tally::HasBackup) == 0 {
        return Ok(());
    }
    let count = u64::from(status.get(Tally::BackupGrains));
    for first in (0..count).step_by(GRAINS_AT_A_TIME as usize) {
        let some = first..count.min(first + GRAINS_AT_A_TIME);
        let records: Vec<GrainRecord> = buffers.download(Array::BackupGrain, some)?;
        buffers.upload(Array::Place, first, records.iter().map(|kept| kept.place))?;
        buffers.upload(Array::Grain, first, records.iter().map(|kept| kept.grain))?;
    }
    for (backup, array) in [
        (Array::BackupBody, Array::Body),
        (Array::BackupSum, Array::Sum),
    ] {
        let bytes: Vec<u8> = buffers.download(backup, 0..u64::MAX)?;
        buffers.overwrite(array, &bytes)?;
    }
    status.set(Tally::Grains, count as u32);
    status.set(Tally::Departures, status.get(Tally::BackupDepartures));
    status.set(Tally::HasBackup, 0);
    Ok(())
}
