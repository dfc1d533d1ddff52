//! The report of a call that steps, whose loads are looked up by name.

use std::sync::Arc;

use granum_io::SceneFile;
use granum_model::{Load, Result, Scene};
use pyo3::prelude::*;

use crate::boundary::exception;
use crate::names;

#[pyclass(frozen, module = "granum._native")]
pub struct Report {
    pub report: granum_model::Report,
    pub file: Arc<SceneFile>,
}

#[derive(IntoPyObject)]
struct Figures {
    seconds: f64,
    steps: u64,
    iterations: u64,
    residual: f64,
    peak_overlap: f64,
    peak_joint_error: f64,
    contacts: usize,
    kinetic_energy: f64,
    accuracy_met: bool,
}

#[derive(IntoPyObject)]
struct Nip {
    time: f64,
    duration: f64,
    grain: usize,
    position: [f64; 3],
    walls: Vec<String>,
    is_crushed: bool,
}

#[pymethods]
impl Report {
    fn figures(&self) -> Figures {
        let report = &self.report;
        Figures {
            seconds: report.seconds(),
            steps: report.steps(),
            iterations: report.iterations(),
            residual: report.residual(),
            peak_overlap: report.peak_overlap(),
            peak_joint_error: report.peak_joint_error(),
            contacts: report.contacts(),
            kinetic_energy: report.kinetic_energy(),
            accuracy_met: report.accuracy_met(),
        }
    }

    fn warnings(&self) -> Vec<String> {
        let warnings = self.report.warnings();
        warnings.iter().map(ToString::to_string).collect()
    }

    fn nips(&self) -> Vec<Nip> {
        let nips = self.report.nips().iter().map(|nip| Nip {
            time: nip.time,
            duration: nip.duration,
            grain: nip.grain.index(),
            position: nip.position.into(),
            walls: nip.walls.clone(),
            is_crushed: nip.is_crushed,
        });
        nips.collect()
    }

    fn wall_load(&self, py: Python<'_>, wall: &str) -> PyResult<[[f64; 3]; 2]> {
        let wall = self.id(py, names::wall, wall)?;
        Ok(vectors(self.report.wall_load(wall)))
    }

    fn fixed_load(&self, py: Python<'_>, group: &str) -> PyResult<[[f64; 3]; 2]> {
        let group = self.id(py, names::fixed_group, group)?;
        Ok(vectors(self.report.fixed_load(group)))
    }

    fn body_load(&self, py: Python<'_>, body: &str) -> PyResult<[[f64; 3]; 2]> {
        let body = self.id(py, names::body, body)?;
        Ok(vectors(self.report.body_load(body)))
    }

    fn joint_load(&self, py: Python<'_>, joint: &str) -> PyResult<[[f64; 3]; 2]> {
        let joint = self.id(py, names::joint, joint)?;
        Ok(vectors(self.report.joint_load(joint)))
    }

    fn wall_power(&self, py: Python<'_>, wall: &str) -> PyResult<f64> {
        Ok(self.report.wall_power(self.id(py, names::wall, wall)?))
    }

    fn motor_power(&self, py: Python<'_>, joint: &str) -> PyResult<f64> {
        Ok(self.report.motor_power(self.id(py, names::joint, joint)?))
    }

    fn motor_effort(&self, py: Python<'_>, joint: &str) -> PyResult<f64> {
        Ok(self.report.motor_effort(self.id(py, names::joint, joint)?))
    }
}

impl Report {
    fn id<Id>(
        &self,
        py: Python<'_>,
        find: fn(&Scene, &str) -> Result<Id>,
        name: &str,
    ) -> PyResult<Id> {
        find(self.file.scene(), name).map_err(|error| exception(py, error.into()))
    }
}

fn vectors(load: Load) -> [[f64; 3]; 2] {
    [load.force.into(), load.torque.into()]
}
