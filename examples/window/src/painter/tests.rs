use granum::{Gpu, World};

use super::*;

const SIZE: u32 = 256;

#[test]
fn an_offscreen_picture_is_lit_where_the_beads_and_the_steered_ball_are() {
    let (_, device, queue) = crate::open(&crate::instance(), None).unwrap();
    let mut tray = Tray::new(&Gpu::from_device(&device, &queue), 100).unwrap();
    let target = DVec3::new(0.08, -0.05, 0.0);
    (0..8).for_each(|_| tray.advance(target).unwrap());
    assert!(tray.ball().unwrap().distance(target) < 1e-9);

    let format = wgpu::TextureFormat::Rgba8Unorm;
    let painter = Painter::new(&device, format, [SIZE; 2]);
    let picture = texture(&device, format, [SIZE; 2]);
    let mut encoder = painter.draw(&device, &mut tray, &picture).unwrap();
    let copy = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: u64::from(4 * SIZE * SIZE),
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let rows = wgpu::TexelCopyBufferInfo {
        buffer: &copy,
        layout: wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(4 * SIZE),
            ..Default::default()
        },
    };
    encoder.copy_texture_to_buffer(picture.as_image_copy(), rows, picture.size());
    queue.submit([encoder.finish()]);
    copy.map_async(wgpu::MapMode::Read, .., |mapped| mapped.unwrap());
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();

    let beads = tray.world.grains().unwrap();
    let spheres = beads.iter().map(|bead| (bead.position(), bead.radius()));
    let spheres = Vec::from_iter(spheres.chain([(target, BALL_RADIUS)]));
    for (number, color) in (0..).zip(copy.get_mapped_range(..).unwrap().chunks(4)) {
        let point = painter.point_at([number % SIZE, number / SIZE].map(|n| f64::from(n) + 0.5));
        let gaps =
            (spheres.iter()).map(|(center, radius)| center.with_z(0.0).distance(point) - radius);
        let gap = gaps.fold(f64::INFINITY, f64::min);
        let is_lit = color[..3] != [0; 3];
        assert!(
            is_lit == (gap < 0.0) || gap.abs() < 0.05 * painter.pixel,
            "at {point}"
        );
    }
}
