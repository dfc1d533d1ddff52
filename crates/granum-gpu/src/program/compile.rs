//! Compiles the kernels of a variant.

use granum_base::Result;
use naga::valid::ModuleInfo;

use super::source::Resource;
use super::variant::Variant;
use crate::device::Device;
use crate::protocol::Kernel;

/// No kernel gets more storage bindings. Some adapters claim far more than a module can declare.
pub const MOST_BINDINGS: u32 = 256;

pub struct CompiledKernel {
    pub kernel: Kernel,
    pub pipeline: wgpu::ComputePipeline,
    pub bindings: Vec<(u32, Resource)>,
}

/// The kernels that a variant uses.
pub struct Program(pub Vec<CompiledKernel>);

impl Program {
    pub fn compile(device: &Device, variant: &Variant) -> Result<Self> {
        let allowed = device.adapter.max_storage_buffers().min(MOST_BINDINGS) as usize;
        let check_bindings = |needed: usize| {
            let bytes = variant.binding_bytes;
            let why = format!(
                "its arrays need at least {needed} bindings of {bytes} bytes in one kernel, \
                 and the adapter has {allowed}"
            );
            (needed <= allowed)
                .then_some(())
                .ok_or_else(|| device.too_large(&why))
        };
        check_bindings(variant.pages.iter().copied().max().unwrap_or(0) as usize)?;
        let source = variant.source();
        let (module, info) = source.analyse()?;
        let uses: Vec<_> = (0..module.entry_points.len())
            .map(|index| bindings_of(&module, &info, index))
            .collect();
        check_bindings(uses.iter().map(|(_, storage)| *storage).max().unwrap_or(0))?;

        let shader = (device.handle).create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some("granum"),
            source: wgpu::ShaderSource::Wgsl(source.text.as_str().into()),
        });
        let compile = |&kernel: &Kernel| {
            // For a name that the module lacks, creating the pipeline reports the error.
            let mut entries = module.entry_points.iter().zip(&uses);
            let found = entries.find(|(entry, _)| entry.name == kernel.name());
            let bindings = found.into_iter().flat_map(|(_, (bindings, _))| bindings);
            let resource = |&binding: &u32| (binding, source.resources[binding as usize]);
            CompiledKernel {
                kernel,
                pipeline: create_pipeline(&device.handle, &shader, kernel),
                bindings: bindings.map(resource).collect(),
            }
        };
        let used = (Kernel::ALL.iter()).filter(|kernel| kernel.is_used(&variant.features));
        let program = Self(used.map(compile).collect());
        device.check().map(|()| program)
    }
}

fn create_pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    kernel: Kernel,
) -> wgpu::ComputePipeline {
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(kernel.name()),
        layout: None,
        module,
        entry_point: Some(kernel.name()),
        // Kernels write workgroup memory before they read it.
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    })
}

/// The binding numbers that an entry point uses, and how many of them are storage buffers.
pub fn bindings_of(
    module: &naga::Module,
    info: &ModuleInfo,
    entry_point: usize,
) -> (Vec<u32>, usize) {
    let uses = info.get_entry_point(entry_point);
    let (mut bindings, mut storage) = (Vec::new(), 0);
    for (handle, variable) in module.global_variables.iter() {
        if let (Some(bound), false) = (&variable.binding, uses[handle].is_empty()) {
            bindings.push(bound.binding);
            storage += usize::from(variable.space != naga::AddressSpace::Uniform);
        }
    }
    (bindings, storage)
}
