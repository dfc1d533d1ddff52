//! The compiled kernels of a world, bound to its buffers.

use std::sync::Arc;

use super::buffers::Buffers;
use crate::program::{Program, Resource};
use crate::protocol::Kernel;

pub struct Pipelines {
    /// For each [`Kernel`]; `None` if the scene has no use for it.
    bound: Vec<Option<(wgpu::ComputePipeline, wgpu::BindGroup)>>,
    /// Held so that the cache keeps it, and growing the arrays does not compile it again.
    _program: Arc<Program>,
}

impl Pipelines {
    pub fn bind(program: Arc<Program>, buffers: &Buffers) -> Self {
        let mut bound = vec![None; Kernel::ALL.len()];
        for compiled in &program.0 {
            let entries = compiled.bindings.iter().map(|&(binding, resource)| {
                let buffer = match resource {
                    Resource::Small(name) => buffers.small(name),
                    Resource::Page(array, page) => &buffers.pages(array)[page],
                };
                let resource = buffer.as_entire_binding();
                wgpu::BindGroupEntry { binding, resource }
            });
            let descriptor = wgpu::BindGroupDescriptor {
                label: Some(compiled.kernel.name()),
                layout: &compiled.pipeline.get_bind_group_layout(0),
                entries: &entries.collect::<Vec<_>>(),
            };
            let group = buffers.device.handle.create_bind_group(&descriptor);
            bound[compiled.kernel as usize] = Some((compiled.pipeline.clone(), group));
        }
        Self {
            bound,
            _program: program,
        }
    }

    pub fn get(&self, kernel: Kernel) -> Option<&(wgpu::ComputePipeline, wgpu::BindGroup)> {
        self.bound[kernel as usize].as_ref()
    }
}
