//! Times single dispatches by the device's own clock.

use std::time::Instant;

use granum_base::Result;

use crate::arrays::decode;
use crate::machine::Machine;
use crate::protocol::Phase;
use crate::schedule::Launch;

const STAMP_BYTES: u64 = size_of::<u64>() as u64;

impl Machine {
    /// Runs these kernels in order, waits, and returns the seconds that each took.
    pub fn time(&mut self, phase: Phase, launches: &[Launch]) -> Result<Vec<f64>> {
        let gpu = self.gpu.clone();
        if !(gpu.device().features()).contains(wgpu::Features::TIMESTAMP_QUERY) {
            return (launches.iter())
                .map(|&launch| self.time_on_host(phase, launch))
                .collect();
        }
        let count = 2 * launches.len() as u32;
        let query_set = gpu.device().create_query_set(&wgpu::QuerySetDescriptor {
            label: Some("stopwatch"),
            ty: wgpu::QueryType::Timestamp,
            count,
        });
        let bytes = u64::from(count) * STAMP_BYTES;
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let stamps = gpu.buffer("stopwatch", bytes, usage)?;

        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        for (&launch, number) in launches.iter().zip(0..) {
            let writes = wgpu::ComputePassTimestampWrites {
                query_set: &query_set,
                beginning_of_pass_write_index: Some(2 * number),
                end_of_pass_write_index: Some(2 * number + 1),
            };
            self.record(&mut encoder, Some(writes), |recorder| {
                recorder.kernels(phase, &[launch]);
            });
        }
        encoder.resolve_query_set(&query_set, 0..count, &stamps, 0);
        gpu.queue().submit([encoder.finish()]);

        let ticks: Vec<[u64; 2]> = decode(&gpu.download(&[(&stamps, 0..bytes)])?).collect();
        let tick = 1e-9 * f64::from(gpu.queue().get_timestamp_period());
        let seconds = |&[start, end]: &[u64; 2]| end.saturating_sub(start) as f64 * tick;
        Ok(ticks.iter().map(seconds).collect())
    }

    /// For an adapter without a clock. This counts the submission and the wait too.
    fn time_on_host(&mut self, phase: Phase, launch: Launch) -> Result<f64> {
        let start = Instant::now();
        self.submit(|recorder| recorder.kernels(phase, &[launch]));
        self.gpu.wait()?;
        Ok(start.elapsed().as_secs_f64())
    }
}
