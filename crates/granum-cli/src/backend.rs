//! Choosing the device, and starting a world on it.

use std::env;
use std::num::NonZero;

use clap::{Args, ValueEnum};
use granum_base::Halo;
use granum_cpu::CpuWorld;
use granum_engine::{Backend, Profile, World};
use granum_gpu::{Adapter, Gpu, GpuWorld};
use granum_io::{SceneFile, equipment_bytes, require_memory, require_shared_memory};
use granum_model::{Error, Result, Scene};

use crate::{console, ranks};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum BackendChoice {
    /// A hardware GPU if there is one and it can run the scene, else the CPU
    Auto,
    /// A GPU or a software adapter; never the CPU backend
    Gpu,
    /// The CPU, with SIMD and threads
    Cpu,
}

#[derive(Args)]
#[group(skip)]
pub(crate) struct Options {
    /// Where to simulate
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendChoice,
    /// The GPU adapter to use, by a part of its name in `granum adapters`
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    /// Threads of the CPU backend, on each rank [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

pub(crate) enum Device {
    Cpu { threads: Option<usize> },
    Gpu(Box<Gpu>),
}

/// A world whose work can be counted and timed.
pub(crate) trait Profiled: World {
    fn profile(&mut self) -> &mut Profile;

    /// The ghost grains of this rank.
    fn ghosts(&self) -> usize;
}

impl<E: Backend> Profiled for E {
    fn profile(&mut self) -> &mut Profile {
        &mut self.host_mut().profile
    }

    fn ghosts(&self) -> usize {
        self.halo().map_or(0, Halo::ghosts)
    }
}

/// Keeps Mesa from printing an "error" about `XDG_RUNTIME_DIR` on a machine with no desktop, where
/// its layer that picks the display's GPU has nothing to pick.
///
/// It changes the environment, so it must run before any thread starts.
pub(crate) fn silence_display_probe() {
    let uses_layer = ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"];
    if cfg!(target_os = "linux") && uses_layer.iter().all(|name| env::var_os(name).is_none()) {
        #[expect(unsafe_code, reason = "the Vulkan loader has no other switch")]
        // SAFETY: both commands call this first, while they have one thread.
        unsafe {
            env::set_var("NODEVICE_SELECT", "1");
        }
    }
}

/// The adapter that `auto` takes among `adapters`, which come best first.
pub(crate) fn automatic(adapters: &[Adapter]) -> Option<&Adapter> {
    adapters.first().filter(|best| best.is_hardware())
}

impl Options {
    /// Opens a device that can run `file`.
    pub fn open_for(&self, file: &SceneFile) -> Result<Device> {
        match (file.runs_on_gpu(), self.backend, &self.adapter) {
            (Ok(()), ..) | (_, BackendChoice::Cpu, _) => self.open(),
            (Err(reason), BackendChoice::Auto, None) => {
                console::say(format_args!("{}, so the CPU is used", reason.message()));
                Ok(Device::Cpu {
                    threads: self.threads,
                })
            }
            (Err(reason), ..) => Err(file.locate(reason)),
        }
    }

    pub fn open(&self) -> Result<Device> {
        let cpu = Device::Cpu {
            threads: self.threads,
        };
        let ranks = ranks::current();
        let gpu = match (self.backend, &self.adapter) {
            (BackendChoice::Cpu, None) => return Ok(cpu),
            (BackendChoice::Cpu, Some(name)) => {
                return Err(Error::input(
                    format!("--adapter {name:?} names a GPU, but the backend is cpu"),
                    "remove --adapter, or use --backend gpu",
                ));
            }
            (BackendChoice::Auto, None) if ranks.any(automatic(&Gpu::adapters()).is_none()) => {
                let place = if ranks.are_several() {
                    " on some rank"
                } else {
                    ""
                };
                console::say(format_args!(
                    "no hardware GPU was found{place}, so the CPU is used"
                ));
                return Ok(cpu);
            }
            (_, name) => ranks.agree(Gpu::open_in_turn(name.as_deref(), ranks::host().place))?,
        };
        if self.threads.is_some() {
            console::say("--threads is not used on the GPU");
        }
        Ok(Device::Gpu(Box::new(gpu)))
    }

    /// The CPU, for work that has no GPU form.
    pub fn open_cpu(&self) -> Result<Device> {
        if self.backend == BackendChoice::Gpu || self.adapter.is_some() {
            return Err(Error::input(
                "this case runs only on the CPU",
                "remove --backend and --adapter",
            ));
        }
        Ok(Device::Cpu {
            threads: self.threads,
        })
    }

    pub fn threads(&self) -> Option<usize> {
        self.threads
    }
}

impl Device {
    /// Whether this is a GPU adapter that runs on the CPU.
    pub fn is_software(&self) -> bool {
        matches!(self, Self::Gpu(gpu) if !gpu.adapter().is_hardware())
    }

    /// Refuses more grains than the host's memory holds, where they live in it.
    pub fn require_memory(&self, grains: usize) -> Result<()> {
        require_memory(grains, self.host_bytes(grains))
    }

    fn host_bytes(&self, grains: usize) -> u64 {
        match self {
            Self::Cpu { .. } => granum_cpu::estimate_bytes(grains),
            _ if self.is_software() => granum_gpu::estimate_bytes(grains),
            _ => grains as u64 * granum_io::HOST_BYTES_PER_GRAIN,
        }
    }

    pub fn start(&self, scene: &Scene) -> Result<Box<dyn Profiled>> {
        let spheres = scene.sphere_count();
        let bytes = self.host_bytes(spheres) + equipment_bytes(scene);
        require_shared_memory(scene.ranks(), spheres, bytes)?;
        let rivals = ranks::host().on_same_cores;
        Ok(match self {
            Self::Cpu { threads: None } if rivals > 1 => {
                let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
                Box::new(CpuWorld::with_threads(scene, (cores / rivals).max(1))?)
            }
            Self::Cpu { threads: None } => Box::new(CpuWorld::new(scene)?),
            Self::Cpu { threads: Some(n) } => Box::new(CpuWorld::with_threads(scene, *n)?),
            Self::Gpu(gpu) => Box::new(GpuWorld::on(gpu, scene)?),
        })
    }

    /// The backend and device of `world`, which was started here.
    pub fn describe(&self, world: &dyn World) -> String {
        let kind = if self.is_software() {
            ", a software adapter"
        } else {
            ""
        };
        let ranks = match ranks::current().count() {
            1 => String::new(),
            count => format!("{count} ranks of "),
        };
        format!("{ranks}{} ({}{kind})", world.backend(), world.adapter())
    }
}
