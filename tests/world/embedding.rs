//! A world on a program's own device, and the positions that it gives out.

use granum::{DVec3, Gpu, GpuWorld, Positions, World, wgpu};
use pollster::block_on;

use crate::common::*;

fn download(device: &wgpu::Device, queue: &wgpu::Queue, positions: &Positions) -> Vec<[f32; 4]> {
    let size = 16 * u64::from(positions.count);
    let copy = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(&positions.buffer, 0, &copy, 0, size);
    queue.submit([encoder.finish()]);
    copy.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    bytemuck::cast_slice(&copy.get_mapped_range(..).unwrap()).to_vec()
}

#[test]
fn a_device_with_the_default_limits_steps_a_world_and_holds_its_positions() {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = block_on(adapter.request_device(&Default::default())).unwrap();
    let (gpu, bouncing) = (Gpu::from_device(&device, &queue), agitated_bed(4, 1));
    let refusal = GpuWorld::on(&gpu, &bouncing).err().unwrap();
    assert!(
        refusal.to_string().contains("device_descriptor"),
        "{refusal}"
    );
    let (mut scene, glass) = scene_of(0.4, 0.0);
    add_bin(&mut scene, glass, DVec3::splat(8.16 * R));
    bouncing
        .grains()
        .iter()
        .for_each(|&grain| _ = scene.add(grain));
    let mut world = GpuWorld::on(&gpu, &scene).unwrap();
    for seconds in [0.0, 0.05] {
        world.advance(seconds).unwrap();
        let spheres = download(&device, &queue, &world.positions().unwrap());
        assert_eq!(spheres.len(), 64);
        for grain in world.grains().unwrap() {
            let is_shown = |&[x, y, z, radius]: &[f32; 4]| {
                let center = DVec3::new(x.into(), y.into(), z.into());
                center.distance(grain.position()) + (f64::from(radius) - grain.radius()).abs()
                    < 1e-5 * R
            };
            assert!(spheres.iter().any(is_shown), "{grain:?}");
        }
    }
}
