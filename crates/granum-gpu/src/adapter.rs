//! Finding and opening a GPU, and turning its failures into error values.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use granum_base::{Error, ErrorKind, Result};
use pollster::block_on;

use crate::program::{Program, Variant};
use crate::shelf::Shelf;

/// How many variants' kernels outlive their worlds. Each takes 100 MB or more of a software driver.
const IDLE_PROGRAMS: usize = 12;

/// A GPU, or a software driver, as one graphics API sees it.
#[derive(Clone, Debug)]
pub struct Adapter {
    info: wgpu::AdapterInfo,
    limits: wgpu::Limits,
    driver: String,
}

impl Adapter {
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

    /// The most bytes in one storage binding. Longer arrays are split over several.
    pub fn max_binding_bytes(&self) -> u64 {
        self.limits
            .max_storage_buffer_binding_size
            .min(self.limits.max_buffer_size)
    }

    /// The most storage bindings of one kernel.
    pub fn max_storage_buffers(&self) -> u32 {
        self.limits.max_storage_buffers_per_shader_stage
    }
}

/// An open adapter. Worlds made on it, or on its clones, share its compiled kernels.
#[derive(Clone)]
pub struct Gpu(Arc<Open>);

struct Open {
    adapter: Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// The first thing that went wrong with the device. Nothing it does afterwards is trusted.
    failure: Arc<OnceLock<String>>,
    programs: Mutex<Shelf<Variant, Program>>,
}

impl Gpu {
    /// The adapters that can run granum, best first.
    ///
    /// `WGPU_BACKEND` and `WGPU_ADAPTER_NAME` narrow the list, and `WGPU_POWER_PREF=low` puts
    /// integrated GPUs first.
    pub fn adapters() -> Vec<Adapter> {
        candidates()
            .into_iter()
            .map(|(adapter, _)| adapter)
            .collect()
    }

    /// Opens the first of [`adapters`](Self::adapters), which may be a software driver.
    pub fn open() -> Result<Self> {
        Self::open_in_turn(None, 0)
    }

    /// Opens the first adapter whose name contains `name`, in any letter case.
    pub fn open_named(name: &str) -> Result<Self> {
        Self::open_in_turn(Some(name), 0)
    }

    /// For the ranks of one machine: they take `turn`s among the adapters like the one that a
    /// process alone would open.
    #[doc(hidden)]
    pub fn open_in_turn(name: Option<&str>, turn: usize) -> Result<Self> {
        let (mut matching, others): (Vec<_>, Vec<_>) = candidates()
            .into_iter()
            .partition(|(adapter, _)| is_named(adapter, name.unwrap_or_default()));
        // Another API would list the same cards again.
        let kind = |adapter: &Adapter| (adapter.info.backend, adapter.info.device_type);
        if let Some(best) = matching.first().map(|(adapter, _)| kind(adapter)) {
            matching.retain(|(adapter, _)| kind(adapter) == best);
            return Self::start(matching.swap_remove(turn % matching.len()));
        }
        let names: Vec<_> = others.iter().map(|(adapter, _)| adapter.name()).collect();
        Err(match name {
            Some(name) => Error::new(
                ErrorKind::NoAdapter,
                format!("no adapter's name contains {name:?}"),
                format!("give part of one of {names:?}, or use the CPU backend"),
            ),
            None => Error::new(
                ErrorKind::NoAdapter,
                "no Vulkan, Metal or DX12 adapter was found",
                "install the GPU's driver (or a software one: mesa-vulkan-drivers on Debian), \
                 check WGPU_BACKEND and WGPU_ADAPTER_NAME, or use the CPU backend",
            ),
        })
    }

    /// The adapter that is open.
    pub fn adapter(&self) -> &Adapter {
        &self.0.adapter
    }

    fn start((adapter, handle): (Adapter, wgpu::Adapter)) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("granum"),
            required_features: handle.features()
                & (wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::SUBGROUP),
            required_limits: adapter.limits.clone(),
            ..Default::default()
        };
        let (device, queue) = block_on(handle.request_device(&descriptor))
            .map_err(|cause| device_error(&adapter, &cause.to_string()))?;
        let failure = Arc::new(OnceLock::new());
        let (lost, faulty) = (Arc::clone(&failure), Arc::clone(&failure));
        device.set_device_lost_callback(move |reason, message| {
            lost.get_or_init(|| format!("the device was lost ({reason:?}) {message}"));
        });
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            faulty.get_or_init(|| error.to_string());
        }));
        Ok(Self(Arc::new(Open {
            adapter,
            device,
            queue,
            failure,
            programs: Mutex::new(Shelf::new(IDLE_PROGRAMS)),
        })))
    }

    pub(crate) fn device(&self) -> &wgpu::Device {
        &self.0.device
    }

    pub(crate) fn queue(&self) -> &wgpu::Queue {
        &self.0.queue
    }

    /// Fails if anything has gone wrong with the device.
    pub(crate) fn check(&self) -> Result<()> {
        self.0
            .failure
            .get()
            .map_or(Ok(()), |cause| Err(device_error(self.adapter(), cause)))
    }

    /// The error for a failed call, or for the earlier failure that explains it.
    pub(crate) fn failed(&self, cause: impl fmt::Display) -> Error {
        device_error(
            self.adapter(),
            self.0.failure.get_or_init(|| cause.to_string()),
        )
    }

    /// Runs `call`. wgpu panics on some fatal driver errors, and the library must not.
    pub(crate) fn guarded<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check()?;
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(call));
        let value =
            outcome.unwrap_or_else(|_| Err(self.failed("the driver reported a fatal error")))?;
        self.check().map(|()| value)
    }

    /// The kernels for this variant, compiled on first use.
    pub(crate) fn program(&self, variant: &Variant) -> Result<Arc<Program>> {
        let mut programs = self
            .0
            .programs
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        programs.get(variant, || Program::compile(self, variant))
    }

    /// Copies these byte ranges, end to end, to the host. Waits for all work submitted.
    pub(crate) fn download(&self, parts: &[(&wgpu::Buffer, Range<u64>)]) -> Result<Vec<u8>> {
        let size = parts.iter().map(|(_, bytes)| bytes.end - bytes.start).sum();
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let staging = self.buffer("download", size, usage)?;
        let mut encoder = self.device().create_command_encoder(&Default::default());
        let mut offset = 0;
        for (buffer, bytes) in parts {
            encoder.copy_buffer_to_buffer(
                buffer,
                bytes.start,
                &staging,
                offset,
                bytes.end - bytes.start,
            );
            offset += bytes.end - bytes.start;
        }
        let (sender, receiver) = std::sync::mpsc::channel();
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |mapped| {
            // Nobody listens if the wait below has failed.
            sender.send(mapped).ok();
        });
        self.queue().submit([encoder.finish()]);
        self.wait()?;
        // Another thread that polls the same device may be the one to run the callback.
        let mapped = receiver.recv().map_err(|cause| self.failed(cause))?;
        mapped.map_err(|cause| self.failed(cause))?;
        let view = staging
            .get_mapped_range(..)
            .map_err(|cause| self.failed(cause))?;
        Ok(view.to_vec())
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.device()
            .poll(wgpu::PollType::wait_indefinitely())
            .map_err(|cause| self.failed(cause))?;
        self.check()
    }

    /// A buffer of zeros.
    pub(crate) fn buffer(
        &self,
        label: &str,
        size: u64,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        let scope = self
            .device()
            .push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        };
        let buffer = self.device().create_buffer(&descriptor);
        match block_on(scope.pop()) {
            None => Ok(buffer),
            Some(_) => Err(self.too_large(&format!("its memory ran out at {size} bytes more"))),
        }
    }

    pub(crate) fn too_large(&self, why: &str) -> Error {
        Error::new(
            ErrorKind::TooLarge,
            format!(
                "the scene is too large for {}: {why}",
                self.adapter().name()
            ),
            "use fewer grains, a larger GPU, or the CPU backend",
        )
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.adapter().name()).finish()
    }
}

fn device_error(adapter: &Adapter, cause: &str) -> Error {
    Error::new(
        ErrorKind::Device,
        format!("{} failed: {}", adapter.name(), cause.trim()),
        "start again on a newly opened device, update the driver, or use the CPU backend",
    )
}

fn is_named(adapter: &Adapter, name: &str) -> bool {
    adapter.name().to_lowercase().contains(&name.to_lowercase())
}

fn candidates() -> Vec<(Adapter, wgpu::Adapter)> {
    // The control kernels keep indirect counts in range, and the check would triple their cost.
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    let descriptor = descriptor.with_env();
    let backends = descriptor.backends;
    let handles = block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));

    let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default();
    let described = handles.into_iter().map(|handle| {
        let info = handle.get_info();
        let driver = format!("{} {}", info.driver, info.driver_info)
            .trim()
            .to_owned();
        (
            Adapter {
                info,
                limits: handle.limits(),
                driver,
            },
            handle,
        )
    });
    let mut found: Vec<_> = described
        .filter(|(adapter, _)| is_named(adapter, &wanted))
        .collect();
    let low_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);
    found.sort_by_key(|(adapter, _)| match adapter.info.device_type {
        wgpu::DeviceType::DiscreteGpu => u8::from(low_power),
        wgpu::DeviceType::IntegratedGpu => u8::from(!low_power),
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
        wgpu::DeviceType::Cpu => 3,
    });
    found
}
