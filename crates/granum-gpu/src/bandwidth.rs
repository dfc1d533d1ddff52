//! How fast an adapter's kernels can copy memory, which bounds the speed of a sweep.

use std::time::Instant;

use granum_base::Result;

use crate::device::STORAGE;
use crate::gpu::Gpu;

const COPY: &str = "
@group(0) @binding(0) var<storage, read> source: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> sink: array<vec4f>;

@compute @workgroup_size(256)
fn copy(@builtin(global_invocation_id) id: vec3u) {
    let index = id.y * 65536u + id.x;
    sink[index] = source[index];
}";

/// One line of 256 workgroups copies this many bytes.
const LINE_BYTES: u64 = 1 << 20;
/// Far more than any cache holds.
const MOST_BYTES: u64 = 512 << 20;
/// The copies of a trial are doubled until it takes this many seconds.
const LEAST_SECONDS: f64 = 0.05;

/// The bytes read and written in a second, by a kernel that only copies.
pub fn copy_bandwidth(gpu: &Gpu) -> Result<f64> {
    let gpu = gpu.device();
    gpu.guarded(|| {
        let lines = (MOST_BYTES.min(gpu.adapter.max_binding_bytes()) / LINE_BYTES).max(1);
        let buffer = || gpu.buffer("bandwidth", lines * LINE_BYTES, STORAGE);
        let (buffers, device) = ([buffer()?, buffer()?], &gpu.handle);
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some("bandwidth"),
            source: wgpu::ShaderSource::Wgsl(COPY.into()),
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[0, 1].map(|binding| wgpu::BindGroupEntry {
                binding,
                resource: buffers[binding as usize].as_entire_binding(),
            }),
        });
        let time = |copies: u64| {
            let mut encoder = device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            (0..copies).for_each(|_| pass.dispatch_workgroups(256, lines as u32, 1));
            drop(pass);
            let (commands, start) = (encoder.finish(), Instant::now());
            gpu.queue.submit([commands]);
            gpu.wait().map(|()| start.elapsed().as_secs_f64())
        };
        // The first copy also compiles the kernel and clears the buffers.
        time(1)?;
        let mut copies = 1;
        loop {
            let seconds = time(copies)?;
            if seconds >= LEAST_SECONDS {
                return Ok((2 * copies * lines * LINE_BYTES) as f64 / seconds);
            }
            copies *= 2;
        }
    })
}
