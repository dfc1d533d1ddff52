//! Starting and stopping a run, and reading its summary.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use granum_cpu::CpuWorld;
use granum_io::SceneFile;
use granum_run::Summary;

pub fn start(file: &SceneFile) -> CpuWorld {
    CpuWorld::with_threads(file.scene(), 1).unwrap()
}

pub fn go_on(_: &Summary) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

pub fn stop_if(condition: bool) -> ControlFlow<()> {
    match condition {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    }
}

pub fn summary(folder: &Path) -> serde_json::Value {
    serde_json::from_slice(&fs::read(folder.join("summary.json")).unwrap()).unwrap()
}
