//! A running world and its series, behind a lock, since every call releases the GIL.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, TryLockError};

use granum_io::{SceneFile, read_checkpoint, write_checkpoint};
use granum_model::{Error, ErrorKind, Passage, Pose, Result};
use granum_run::{Mean, Recorder, passage_table, probe_table, wall_tables};
use pyo3::prelude::*;

use crate::arrays::{Array, quaternion, scalar_first};
use crate::boundary::{Failure, Outcome, Signals, released};
use crate::device::Device;
use crate::names;
use crate::picture::{self, Flags};
use crate::readings::{Bodies, Contacts, Grains};
use crate::report::Report;
use crate::scene::Scene;
use crate::tables::Arrays;

#[pyclass(frozen, module = "granum._native")]
pub struct World {
    file: Arc<SceneFile>,
    state: Mutex<State>,
    #[pyo3(get)]
    backend: &'static str,
    #[pyo3(get)]
    adapter: String,
}

struct State {
    world: Box<dyn granum_engine::World>,
    recorder: Recorder,
    /// All that the logs have seen.
    passages: Vec<Passage>,
    /// A failed step loses the contacts that a row needs.
    has_failed: bool,
}

/// A position in m, and a quaternion.
type PoseParts = ([f64; 3], [f64; 4]);
/// The fields of a [`Mean`].
type MeanParts = (f64, f64, f64, bool);

#[pymethods]
impl World {
    #[new]
    fn new(
        py: Python<'_>,
        scene: &Scene,
        device: &Device,
        checkpoint: Option<PathBuf>,
    ) -> PyResult<Self> {
        released(py, || {
            let file = scene.0.clone();
            let checkpoint = checkpoint.map(read_checkpoint).transpose()?;
            let mut world = match &checkpoint {
                None => device.start(&file, file.scene())?,
                Some(checkpoint) => {
                    let mut resumed = file.scene().clone();
                    resumed.resume_from(checkpoint)?;
                    device.start(&file, &resumed)?
                }
            };
            let recorder = Recorder::new(&file, &mut *world, checkpoint.as_ref())?;
            Ok(Self {
                file,
                backend: world.backend(),
                adapter: world.adapter(),
                state: Mutex::new(State {
                    world,
                    recorder,
                    passages: Vec::new(),
                    has_failed: false,
                }),
            })
        })
    }

    fn step(&self, py: Python<'_>) -> PyResult<Report> {
        self.with(py, |state| {
            let stepped = state.recorder.step(&self.file, &mut *state.world);
            Ok(self.report(self.noted(state, stepped)?))
        })
    }

    fn advance(&self, py: Python<'_>, seconds: f64, until: Option<&str>) -> PyResult<Report> {
        self.with(py, |state| {
            let stop = until.map(|name| names::event(self.file.scene(), name));
            let (stop, end) = (stop.transpose()?, state.world.time() + seconds);
            let (mut report, mut signals) = (granum_model::Report::default(), Signals::new());
            loop {
                let world = &mut *state.world;
                let stepped = (state.recorder).advance_a_little(&self.file, world, end, stop);
                report.merge(&self.noted(state, stepped)?);
                let has_fired = stop.and_then(|e| state.world.event_time(e)).is_some();
                if has_fired || state.world.time() >= end {
                    return Ok(self.report(report));
                }
                signals.check()?;
            }
        })
    }

    fn time(&self, py: Python<'_>) -> PyResult<f64> {
        self.with(py, |state| Ok(state.world.time()))
    }

    fn grains(&self, py: Python<'_>) -> PyResult<Grains> {
        self.with(py, |state| {
            Ok(Grains::of(&state.world.grains()?, self.file.scene()))
        })
    }

    fn bodies(&self, py: Python<'_>) -> PyResult<Bodies> {
        self.with(py, |state| Ok(Bodies::of(&state.world.bodies()?)))
    }

    fn contacts(&self, py: Python<'_>) -> PyResult<Contacts> {
        self.with(py, |state| Ok(Contacts::of(&state.world.contacts()?)))
    }

    /// The names of the columns, and the values row by row.
    fn series(&self, py: Python<'_>) -> PyResult<(Vec<String>, Array<f64>)> {
        self.with(py, |state| {
            let closing = self.closing_row(state)?;
            let values = state.recorder.values().iter().copied().chain(closing);
            Ok((state.recorder.names().to_vec(), Array::flat(values)))
        })
    }

    fn means(&self, py: Python<'_>) -> PyResult<Vec<(String, MeanParts)>> {
        self.with(py, |state| {
            let from = self
                .file
                .scene()
                .averaging
                .from
                .and(state.world.averaged_from());
            let closing = self.closing_row(state)?;
            let parts = |(name, mean): (_, Mean)| {
                (
                    name,
                    (mean.mean, mean.standard_error, mean.from, mean.steady),
                )
            };
            Ok(state
                .recorder
                .means(&closing, from)
                .into_iter()
                .map(parts)
                .collect())
        })
    }

    fn probe(&self, py: Python<'_>, name: &str) -> PyResult<Arrays> {
        self.with(py, |state| {
            let scene = self.file.scene();
            Ok(Arrays(probe_table(
                scene,
                &mut *state.world,
                names::probe(scene, name)?,
            )?))
        })
    }

    fn grain_log(&self, py: Python<'_>, name: &str) -> PyResult<Arrays> {
        self.with(py, |state| {
            let logger = names::logger(self.file.scene(), name)?;
            state.passages.extend(state.world.take_passages());
            let own = state
                .passages
                .iter()
                .filter(|passage| passage.logger == logger);
            Ok(Arrays(passage_table(self.file.scene(), own)))
        })
    }

    /// Its map, its tractions and its nodes.
    fn wall_tables(&self, py: Python<'_>, wall: &str) -> PyResult<[Arrays; 3]> {
        self.with(py, |state| {
            let scene = self.file.scene();
            Ok(wall_tables(scene, &mut *state.world, names::wall(scene, wall)?)?.map(Arrays))
        })
    }

    fn event_time(&self, py: Python<'_>, event: &str) -> PyResult<Option<f64>> {
        self.with(py, |state| {
            Ok((state.world).event_time(names::event(self.file.scene(), event)?))
        })
    }

    fn wall_pose(&self, py: Python<'_>, wall: &str) -> PyResult<PoseParts> {
        self.with(py, |state| {
            let pose = (state.world).wall_pose(names::wall(self.file.scene(), wall)?)?;
            Ok((pose.position.into(), scalar_first(pose.rotation)))
        })
    }

    /// Without `seconds` it jumps.
    fn move_wall(
        &self,
        py: Python<'_>,
        wall: &str,
        pose: PoseParts,
        seconds: Option<f64>,
    ) -> PyResult<()> {
        self.with(py, |state| {
            let wall = names::wall(self.file.scene(), wall)?;
            let pose = Pose::new(pose.0, quaternion(pose.1));
            Ok(match seconds {
                Some(seconds) => state.world.move_wall_to(wall, pose, seconds),
                None => state.world.teleport_wall(wall, pose),
            }?)
        })
    }

    fn joint_state(&self, py: Python<'_>, joint: &str) -> PyResult<(f64, f64)> {
        self.with(py, |state| {
            let joint = (state.world).joint_state(names::joint(self.file.scene(), joint)?)?;
            Ok((joint.position, joint.speed))
        })
    }

    fn set_motor(&self, py: Python<'_>, joint: &str, toml: Option<String>) -> PyResult<()> {
        self.with(py, |state| {
            let id = names::joint(self.file.scene(), joint)?;
            let motor = toml.map(|toml| self.file.motor_from_program(joint, toml));
            Ok(state.world.set_motor(id, motor.transpose()?)?)
        })
    }

    fn set_body_load(
        &self,
        py: Python<'_>,
        body: &str,
        force: [f64; 3],
        torque: [f64; 3],
    ) -> PyResult<()> {
        self.with(py, |state| {
            let body = names::body(self.file.scene(), body)?;
            Ok((state.world).set_body_load(body, force.into(), torque.into())?)
        })
    }

    fn save_checkpoint(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.with(py, |state| {
            let checkpoint = state.recorder.checkpoint(&mut *state.world)?;
            Ok(write_checkpoint(path, &checkpoint)?)
        })
    }

    fn draw(&self, py: Python<'_>, flags: Flags, folder: PathBuf) -> PyResult<Vec<PathBuf>> {
        self.with(py, |state| {
            let world = &mut *state.world;
            Ok(picture::draw(&self.file, world, flags, &folder)?)
        })
    }
}

impl World {
    /// Waiting for the lock could last hours without Ctrl-C, and for ever in a signal handler.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut State) -> Outcome<T> + Send,
    ) -> PyResult<T> {
        released(py, || match self.state.try_lock() {
            Ok(mut state) => work(&mut state),
            Err(TryLockError::WouldBlock) => Err(Error::input(
                "the world is busy with another call",
                "wait for that call to return, or give each thread a world of its own",
            )
            .into()),
            Err(TryLockError::Poisoned(_)) => Err(Failure::Panic("in an earlier call".into())),
        })
    }

    fn closing_row(&self, state: &mut State) -> Result<Vec<f64>> {
        match state.has_failed {
            true => Ok(Vec::new()),
            false => state.recorder.closing_row(&self.file, &mut *state.world),
        }
    }

    fn noted<T>(&self, state: &mut State, stepped: Result<T>) -> Result<T> {
        stepped.map_err(|error| {
            state.has_failed |= error.kind() != ErrorKind::Input;
            self.file.locate(error)
        })
    }

    fn report(&self, report: granum_model::Report) -> Report {
        let file = self.file.clone();
        Report { report, file }
    }
}
