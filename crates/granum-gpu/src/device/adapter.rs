//! The adapters of this machine, and the choice among them.

use granum_base::{Error, ErrorKind, Result};
use pollster::block_on;

/// A GPU, or a software driver, as one graphics API sees it.
#[derive(Clone, Debug)]
pub struct Adapter {
    info: wgpu::AdapterInfo,
    limits: wgpu::Limits,
    driver: String,
}

impl Adapter {
    /// `limits` are those of the adapter, or of a device on it.
    pub(crate) fn new(info: wgpu::AdapterInfo, limits: wgpu::Limits) -> Self {
        let driver = format!("{} {}", info.driver, info.driver_info)
            .trim()
            .to_owned();
        Self {
            info,
            limits,
            driver,
        }
    }
    /// The name that the driver gives it.
    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// `"vulkan"`, `"metal"` or `"dx12"`.
    pub fn api(&self) -> &str {
        self.info.backend.to_str()
    }

    /// The driver's name and version.
    pub fn driver(&self) -> &str {
        &self.driver
    }

    /// False for a driver that runs on the CPU.
    pub fn is_hardware(&self) -> bool {
        self.info.device_type != wgpu::DeviceType::Cpu
    }

    /// False for a graphics card with memory of its own.
    pub fn uses_host_memory(&self) -> bool {
        use wgpu::DeviceType::{Cpu, IntegratedGpu};
        matches!(self.info.device_type, Cpu | IntegratedGpu)
    }

    /// The most bytes in one storage binding. Longer arrays are split over several.
    pub fn max_binding_bytes(&self) -> u64 {
        (self.limits.max_storage_buffer_binding_size).min(self.limits.max_buffer_size)
    }

    /// The most storage bindings of one kernel.
    pub fn max_storage_buffers(&self) -> u32 {
        self.limits.max_storage_buffers_per_shader_stage
    }
}

/// The adapter for a process whose `turn` it is among those of one machine. The candidates are the
/// best whose name contains `name`, and all others of its kind. A `name` that is the index of an
/// adapter stands for that one alone.
pub fn choose(name: Option<&str>, turn: usize) -> Result<(Adapter, wgpu::Adapter)> {
    let mut all = candidates();
    let index = name.and_then(|name| name.parse::<usize>().ok());
    if let Some(index) = index.filter(|&index| index < all.len()) {
        return Ok(all.swap_remove(index));
    }
    let (mut matching, others): (Vec<_>, Vec<_>) = all
        .into_iter()
        .partition(|(adapter, _)| is_named(adapter, name.unwrap_or_default()));
    // Another API would list the same cards again.
    let kind = |adapter: &Adapter| (adapter.info.backend, adapter.info.device_type);
    if let Some(best) = matching.first().map(|(adapter, _)| kind(adapter)) {
        matching.retain(|(adapter, _)| kind(adapter) == best);
        return Ok(matching.swap_remove(turn % matching.len()));
    }
    let names: Vec<_> = others.iter().map(|(adapter, _)| adapter.name()).collect();
    Err(match name {
        Some(name) => Error::new(
            ErrorKind::NoAdapter,
            format!("no adapter's name contains {name:?}"),
            format!("give part of one of {names:?} or its index from 0, or use the CPU backend"),
        ),
        None => Error::new(
            ErrorKind::NoAdapter,
            "no Vulkan, Metal or DX12 adapter was found",
            "install the GPU's driver (or a software one: mesa-vulkan-drivers on Debian), \
                 check WGPU_BACKEND and WGPU_ADAPTER_NAME, or use the CPU backend",
        ),
    })
}

fn is_named(adapter: &Adapter, name: &str) -> bool {
    adapter.name().to_lowercase().contains(&name.to_lowercase())
}

/// Best first.
pub fn candidates() -> Vec<(Adapter, wgpu::Adapter)> {
    // The control kernels keep indirect counts in range, and the check would triple their cost.
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    // Past its budget, DX12 would page buffers out to the host in silence.
    descriptor.memory_budget_thresholds.for_resource_creation = Some(100);
    let descriptor = descriptor.with_env();
    let backends = descriptor.backends;
    let handles = block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));

    let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default();
    let described = handles
        .into_iter()
        .map(|handle| (Adapter::new(handle.get_info(), handle.limits()), handle));
    let mut found = Vec::from_iter(described.filter(|(adapter, _)| is_named(adapter, &wanted)));
    let low_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);
    found.sort_by_key(|(adapter, _)| match adapter.info.device_type {
        wgpu::DeviceType::DiscreteGpu => u8::from(low_power),
        wgpu::DeviceType::IntegratedGpu => u8::from(!low_power),
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
        wgpu::DeviceType::Cpu => 3,
    });
    found
}
