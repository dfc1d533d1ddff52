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
    /// The GPU adapter to use, by its index or a part of its name in `granum adapters`
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    /// Threads of the CPU backend, for each rank or run [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

/// Where a world runs. The Python package starts its worlds through this too.
pub enum Device {
    /// The CPU backend.
    Cpu {
        /// `None` for one on each core.
        threads: Option<usize>,
    },
    /// An open adapter.
    Gpu(Box<Gpu>),
}

/// A world whose work can be counted and timed.
pub trait Profiled: World {
    /// The counts and times so far.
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
pub fn automatic(adapters: &[Adapter]) -> Option<&Adapter> {
    adapters.first().filter(|best| best.is_hardware())
}

impl Options {
    /// Starts `scene`, which is that of `file` or continues it. Returns the world and its description.
    pub fn start(&self, file: &SceneFile, scene: &Scene) -> Result<(Box<dyn Profiled>, String)> {
        let runs_here = match self.backend {
            BackendChoice::Cpu => Ok(()),
            _ => file.runs_on_gpu(),
        };
        let device = runs_here.and_then(|()| self.open());
        if let Ok(Device::Gpu(gpu)) = &device
            && gpu.adapter().api() == "dx12"
        {
            console::say(
                "compiling for the GPU, which takes a minute if dxcompiler.dll is not on the path",
            );
        }
        let cpu = self.is_automatic().then_some(Device::Cpu {
            threads: self.threads,
        });
        let started = start_on_first(device, cpu, scene).map_err(|error| file.locate(error))?;
        if let Some(notice) = &started.notice {
            console::say(notice);
        }
        let description = started.device.describe(&*started.world);
        Ok((started.world, description))
    }

    /// Whether the CPU takes a scene that the GPU cannot.
    pub fn is_automatic(&self) -> bool {
        self.backend == BackendChoice::Auto && self.adapter.is_none()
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

/// A world, and the device that it was started on.
pub struct Started {
    /// At its first step.
    pub world: Box<dyn Profiled>,
    device: Device,
    /// Why the CPU is used, if it was the second choice.
    pub notice: Option<String>,
}

/// Starts `scene` on the `first` device. If that is a GPU that could not be opened or cannot hold
/// the scene, it starts on the `cpu`, if one is given.
pub fn start_on_first(
    first: Result<Device>,
    cpu: Option<Device>,
    scene: &Scene,
) -> Result<Started> {
    let start = |device: Device, notice| {
        let world = device.start(scene)?;
        Ok(Started {
            world,
            device,
            notice,
        })
    };
    let cpu = cpu.filter(|_| !matches!(first, Ok(Device::Cpu { .. })));
    match (first.and_then(|device| start(device, None)), cpu) {
        (Err(reason), Some(cpu)) => start(
            cpu,
            Some(format!("{}, so the CPU is used", reason.message())),
        ),
        (outcome, _) => outcome,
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
            Self::Gpu(gpu) => {
                let shares = gpu.adapter().uses_host_memory();
                let arrays = u64::from(shares) * granum_gpu::estimate_bytes(grains);
                grains as u64 * granum_io::HOST_BYTES_PER_GRAIN + arrays
            }
        }
    }

    /// Starts `scene`, unless it needs more memory than the host has.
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

#[cfg(test)]
mod tests {
    use granum_model::{Grain, Material, Method, Solver};

    use super::*;

    #[test]
    fn only_the_automatic_choice_takes_the_cpu_for_a_gpu_that_fails() {
        let mut scene = Scene::new();
        let glass = scene.add_material(Material::new("glass", 0.4).with_density(2500.0));
        scene
            .add_grain(Grain::sphere([0.0; 3], 0.01, glass.unwrap()))
            .unwrap();
        scene
            .set_solver(Solver::new().with_method(Method::Ipm))
            .unwrap();
        // The first fails to open, and the second to start the scene.
        for (name, cause) in [(Some("abacus"), "abacus"), (None, "ipm")] {
            let gpu = || Ok(Device::Gpu(Box::new(Gpu::open_in_turn(name, 0)?)));
            let cpu = Device::Cpu { threads: Some(1) };
            let started = start_on_first(gpu(), Some(cpu), &scene).unwrap();
            assert_eq!(started.world.backend(), "cpu");
            assert!(started.notice.unwrap().contains(cause));
            let refusal = start_on_first(gpu(), None, &scene).err().unwrap();
            assert!(refusal.message().contains(cause), "{refusal}");
        }
    }
}
