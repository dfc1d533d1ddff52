//! Whole runs into an output folder, and the `granum` command.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use granum_io::{SceneFile, read_checkpoint};
use granum_run::Run;
use pyo3::prelude::*;

use crate::boundary::{Signals, released};
use crate::device::Device;
use crate::scene::Scene;

/// Does what `granum run` does, and returns the warnings that loading the scene did not give.
#[pyfunction]
pub fn run(
    py: Python<'_>,
    scene: &Scene,
    device: &Device,
    out: PathBuf,
    overwrite: bool,
    resume: bool,
) -> PyResult<Vec<String>> {
    released(py, || {
        let mut resumed;
        let (run, mut world) = if resume {
            let checkpoint = read_checkpoint(out.join("checkpoint"))?;
            resumed = SceneFile::clone(&scene.0);
            let start = resumed.resumed_scene(&checkpoint)?;
            let run = Run::resuming(&resumed, out, &checkpoint)?;
            (run, device.start(&resumed, &start)?)
        } else {
            let run = match overwrite {
                true => Run::overwriting(&scene.0, out)?,
                false => Run::new(&scene.0, out)?,
            };
            (run, device.start(&scene.0, scene.0.scene())?)
        };
        let (mut signals, mut handled) = (Signals::new(), Ok(()));
        let summary = run.execute(&mut *world, |_| {
            handled = signals.check();
            match handled {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            }
        })?;
        handled.map(|()| summary.warnings().split_off(scene.0.warnings().len()))
    })
}

/// Runs the `granum` command, and returns its exit code.
#[pyfunction]
pub fn command(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<u8> {
    released(py, || {
        let code = granum_cli::command::main_with(arguments);
        // An `ExitCode` can only be compared.
        let number = (0..=u8::MAX).find(|&number| ExitCode::from(number) == code);
        Ok(number.unwrap_or(1))
    })
}
