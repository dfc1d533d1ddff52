//! An open adapter as programs see it: the device, and the kernels that were compiled for it.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use granum_base::Result;

use crate::device::{self, Adapter, Device};
use crate::program::{PipelineCache, Program, Variant};

/// How many variants' kernels outlive their worlds. Each takes 100 MB or more of a software driver.
const IDLE_PROGRAMS: usize = 12;

/// An open adapter. Worlds made on it, or on its clones, share its compiled kernels.
#[derive(Clone)]
pub struct Gpu(Arc<(Device, Mutex<PipelineCache<Variant, Program>>)>);

impl Gpu {
    /// The adapters that can run granum, best first.
    ///
    /// `WGPU_BACKEND` and `WGPU_ADAPTER_NAME` narrow the list, and `WGPU_POWER_PREF=low` puts
    /// integrated GPUs first.
    pub fn adapters() -> Vec<Adapter> {
        let candidates = device::candidates().into_iter();
        candidates.map(|(adapter, _)| adapter).collect()
    }

    /// Opens the first of [`adapters`](Self::adapters), which may be a software driver.
    pub fn open() -> Result<Self> {
        Self::open_in_turn(None, 0)
    }

    /// Opens the first adapter whose name contains `name`, in any letter case. An index
    /// into [`adapters`](Self::adapters), such as `"1"`, tells two cards of one name apart.
    pub fn open_named(name: &str) -> Result<Self> {
        Self::open_in_turn(Some(name), 0)
    }

    /// For the ranks of one machine: they take `turn`s among the adapters like the one that a
    /// process alone would open.
    #[doc(hidden)]
    pub fn open_in_turn(name: Option<&str>, turn: usize) -> Result<Self> {
        Device::open(device::choose(name, turn)?).map(Self::of)
    }

    /// Uses a program's own `device`, so that it can draw from the
    /// [positions](crate::GpuWorld::positions). Its handlers of errors stay as they are.
    ///
    /// Spheres that only slide between still walls need the default limits. Others may need those of
    /// [`device_descriptor`](Self::device_descriptor), and are refused without them.
    pub fn from_device(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self::of(Device::of(device.clone(), queue.clone()))
    }

    /// The features and limits with which granum would open `adapter`. A program may add its own.
    pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        Device::descriptor(adapter)
    }

    fn of(device: Device) -> Self {
        Self(Arc::new((
            device,
            Mutex::new(PipelineCache::new(IDLE_PROGRAMS)),
        )))
    }

    /// The adapter that is open.
    pub fn adapter(&self) -> &Adapter {
        &self.device().adapter
    }

    pub(crate) fn device(&self) -> &Device {
        &self.0.0
    }

    /// The kernels for this variant, compiled on first use.
    pub(crate) fn program(&self, variant: &Variant) -> Result<Arc<Program>> {
        let (device, programs) = &*self.0;
        let mut programs = programs.lock().unwrap_or_else(PoisonError::into_inner);
        programs.get(variant, || Program::compile(device, variant))
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.adapter().name()).finish()
    }
}
