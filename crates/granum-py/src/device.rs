//! Choosing the device as the command's flags do, and starting a world on it.

use granum_cli::backend::{self, start_on_first};
use granum_engine::World;
use granum_gpu::Gpu;
use granum_io::{SceneFile, suggest};
use granum_model::{Error, ErrorKind, Result, Scene};
use pyo3::prelude::*;

use crate::boundary::{Failure, Outcome, released};
use crate::gpus;

const BACKENDS: [&str; 3] = ["auto", "gpu", "cpu"];

#[pyclass(frozen, module = "granum._native")]
pub struct Device {
    backend: String,
    adapter: Option<String>,
    threads: Option<usize>,
    /// Called with what the user should know about the choice.
    notify: Py<PyAny>,
}

#[pymethods]
impl Device {
    #[new]
    fn new(
        py: Python<'_>,
        backend: String,
        adapter: Option<String>,
        threads: Option<usize>,
        notify: Py<PyAny>,
    ) -> PyResult<Self> {
        released(py, || Ok(check_choice(&backend, adapter.as_deref())?))?;
        Ok(Self {
            backend,
            adapter,
            threads,
            notify,
        })
    }
}

fn check_choice(backend: &str, adapter: Option<&str>) -> Result<()> {
    match (backend, adapter) {
        _ if !BACKENDS.contains(&backend) => Err(Error::input(
            format!("unknown backend {backend:?}"),
            suggest(backend, &BACKENDS, "backends"),
        )),
        ("cpu", Some(name)) => Err(Error::input(
            format!("adapter {name:?} names a GPU, but the backend is cpu"),
            "remove adapter, or use backend=\"gpu\"",
        )),
        _ => Ok(()),
    }
}

impl Device {
    /// `scene` is that of `file`, or continues a checkpoint of it.
    pub fn start(&self, file: &SceneFile, scene: &Scene) -> Outcome<Box<dyn World>> {
        let threads = self.threads;
        let cpu = || backend::Device::Cpu { threads };
        let first = match &*self.backend {
            "cpu" => Ok(cpu()),
            _ => file.runs_on_gpu().and_then(|()| self.open_gpu()),
        };
        let has_gpu = matches!(first, Ok(backend::Device::Gpu(_)));
        let started = start_on_first(first, self.is_automatic().then(cpu), scene);
        let started = started.map_err(|error| file.locate(error))?;
        if has_gpu && started.notice.is_some() {
            gpus::forget_gpus();
        }
        let ignores_threads = threads.is_some() && started.world.backend() == "gpu";
        let unused = ignores_threads.then(|| "threads is not used on the GPU".into());
        if let Some(notice) = started.notice.or(unused) {
            Python::attach(|py| self.notify.call1(py, (notice,))).map_err(Failure::Python)?;
        }
        Ok(started.world)
    }

    fn is_automatic(&self) -> bool {
        self.backend == "auto" && self.adapter.is_none()
    }

    fn open_gpu(&self) -> Result<backend::Device> {
        if self.is_automatic() && backend::automatic(&Gpu::adapters()).is_none() {
            return Err(Error::new(
                ErrorKind::NoAdapter,
                "no hardware GPU was found",
                "use the CPU backend",
            ));
        }
        Ok(backend::Device::Gpu(Box::new(gpus::open(
            self.adapter.clone(),
        )?)))
    }
}
