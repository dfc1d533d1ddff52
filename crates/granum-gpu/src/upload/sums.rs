//! Sets the sums of `common/sums.wgsl`.

use granum_base::Result;
use granum_engine::MeterLayout;

use crate::protocol::Array;
use crate::protocol::structs::{SUM_UNIT, sum_words};
use crate::state::{Buffers, DeviceState};

/// The inverse of [`download::sums`](crate::download::sums).
pub fn set_sums(buffers: &Buffers, first: u32, sums: &[f64]) -> Result<()> {
    let words = sums
        .iter()
        .flat_map(|sum| sum_words((sum * SUM_UNIT) as i128));
    buffers.upload(Array::Sum, 3 * u64::from(first), words)
}

/// See [`Backend::restart_meters`](granum_engine::Backend::restart_meters).
pub fn restart_meters(state: &DeviceState) -> Result<()> {
    let uniforms = &state.uniforms;
    let maps = uniforms.first_map_sum()..uniforms.first_meter;
    let meters = uniforms.first_meter + MeterLayout::VIRIAL.end as u32..uniforms.first_body_sum;
    [maps, meters]
        .into_iter()
        .try_for_each(|sums| set_sums(&state.buffers, sums.start, &vec![0.0; sums.len()]))
}
