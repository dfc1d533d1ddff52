//! Choosing the device as the command's flags do, and starting a world on it.

use granum_cpu::CpuWorld;
use granum_engine::World;
use granum_gpu::{Gpu, GpuWorld};
use granum_io::{HOST_BYTES_PER_GRAIN, SceneFile, equipment_bytes, require_memory, suggest};
use granum_model::{Error, Result};
use pyo3::prelude::*;

use crate::boundary::released;
use crate::gpus;
use crate::scene::Scene;

const BACKENDS: [&str; 3] = ["auto", "gpu", "cpu"];

#[pyclass(frozen, module = "granum._native")]
pub struct Device {
    /// None for the CPU.
    gpu: Option<Gpu>,
    threads: Option<usize>,
    /// What the user should know about the choice.
    #[pyo3(get)]
    notice: Option<String>,
}

#[pymethods]
impl Device {
    #[new]
    fn new(
        py: Python<'_>,
        scene: &Scene,
        backend: &str,
        adapter: Option<String>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        released(py, || {
            Ok(Self::choose(&scene.0, backend, adapter, threads)?)
        })
    }
}

impl Device {
    fn choose(
        file: &SceneFile,
        backend: &str,
        adapter: Option<String>,
        threads: Option<usize>,
    ) -> Result<Self> {
        let cpu = |why: Option<&str>| Self {
            gpu: None,
            threads,
            notice: why.map(|why| format!("{why}, so the CPU is used")),
        };
        let has_hardware = || Gpu::adapters().first().is_some_and(|a| a.is_hardware());
        match (backend, &adapter, file.runs_on_gpu()) {
            _ if !BACKENDS.contains(&backend) => Err(Error::input(
                format!("unknown backend {backend:?}"),
                suggest(backend, &BACKENDS, "backends"),
            )),
            ("cpu", Some(name), _) => Err(Error::input(
                format!("adapter {name:?} names a GPU, but the backend is cpu"),
                "remove adapter, or use backend=\"gpu\"",
            )),
            ("cpu", ..) => Ok(cpu(None)),
            ("auto", None, Err(reason)) => Ok(cpu(Some(reason.message()))),
            (.., Err(reason)) => Err(file.locate(reason)),
            ("auto", None, _) if !has_hardware() => Ok(cpu(Some("no hardware GPU was found"))),
            _ => Ok(Self {
                gpu: Some(gpus::open(adapter)?),
                threads,
                notice: threads.map(|_| "threads is not used on the GPU".into()),
            }),
        }
    }

    /// `scene` is that of `file`, or continues a checkpoint of it.
    pub fn start(&self, file: &SceneFile, scene: &granum_model::Scene) -> Result<Box<dyn World>> {
        let spheres = scene.sphere_count();
        let host_bytes = match &self.gpu {
            None => granum_cpu::estimate_bytes(spheres),
            Some(gpu) if gpu.adapter().is_hardware() => spheres as u64 * HOST_BYTES_PER_GRAIN,
            Some(_) => granum_gpu::estimate_bytes(spheres),
        };
        let start = || -> Result<Box<dyn World>> {
            require_memory(spheres, host_bytes + equipment_bytes(scene))?;
            Ok(match (&self.gpu, self.threads) {
                (Some(gpu), _) => Box::new(GpuWorld::on(gpu, scene)?),
                (None, Some(threads)) => Box::new(CpuWorld::with_threads(scene, threads)?),
                (None, None) => Box::new(CpuWorld::new(scene)?),
            })
        };
        start().map_err(|error| file.locate(error))
    }
}
