//! Draws the tray from above, straight from the buffer that the simulation fills.

use granum::{DVec3, Result, wgpu};
use wgpu::util::DeviceExt;

use crate::tray::{BALL_RADIUS, HALF_WIDTH, Tray};

const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

/// For pictures of one size and format.
pub struct Painter {
    pipeline: wgpu::RenderPipeline,
    depth: wgpu::TextureView,
    /// In pixels.
    size: [f64; 2],
    /// The width of a pixel, in m.
    pixel: f64,
}

impl Painter {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat, pixels: [u32; 2]) -> Self {
        let size = pixels.map(f64::from);
        let pixel = 2.0 * HALF_WIDTH / size[0].min(size[1]);
        let module = &device.create_shader_module(wgpu::include_wgsl!("spheres.wgsl"));
        let [x, y] = size.map(|pixels| pixels * pixel / 2.0);
        let options = wgpu::PipelineCompilationOptions {
            constants: &[("REACH_X", x), ("REACH_Y", y)],
            ..Default::default()
        };
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("spheres"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("corner"),
                compilation_options: options.clone(),
                buffers: &[Some(wgpu::VertexBufferLayout {
                    array_stride: 16,
                    step_mode: wgpu::VertexStepMode::Instance,
                    attributes: &wgpu::vertex_attr_array![0 => Float32x4],
                })],
            },
            primitive: wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::TriangleStrip,
                ..Default::default()
            },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Less),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some("shade"),
                compilation_options: options,
                targets: &[Some(format.into())],
            }),
            multiview_mask: None,
            cache: None,
        });
        let depth = texture(device, DEPTH, pixels).create_view(&Default::default());
        Self {
            pipeline,
            depth,
            size,
            pixel,
        }
    }

    /// The point of the floor under a point of the picture, which counts pixels from its top left.
    pub fn point_at(&self, [x, y]: [f64; 2]) -> DVec3 {
        self.pixel * DVec3::new(x - self.size[0] / 2.0, self.size[1] / 2.0 - y, 0.0)
    }

    pub fn draw(
        &self,
        device: &wgpu::Device,
        tray: &mut Tray,
        target: &wgpu::Texture,
    ) -> Result<wgpu::CommandEncoder> {
        let beads = tray.world.positions()?;
        let ball = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some("ball"),
            contents: bytemuck::bytes_of(&tray.ball()?.extend(BALL_RADIUS).as_vec4()),
            usage: wgpu::BufferUsages::VERTEX,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: cleared_to(wgpu::Color::BLACK),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(cleared_to(1.0)),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        for (spheres, count) in [(&beads.buffer, beads.count), (&ball, 1)] {
            pass.set_vertex_buffer(0, spheres.slice(..));
            pass.draw(0..4, 0..count);
        }
        drop(pass);
        Ok(encoder)
    }
}

fn cleared_to<Value>(value: Value) -> wgpu::Operations<Value> {
    wgpu::Operations {
        load: wgpu::LoadOp::Clear(value),
        store: wgpu::StoreOp::Store,
    }
}

fn texture(device: &wgpu::Device, format: wgpu::TextureFormat, size: [u32; 2]) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: size[0],
            height: size[1],
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

#[cfg(test)]
mod tests;
