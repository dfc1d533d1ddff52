//! The run loop's rows, statuses and care for the output folder.

use std::fs;
use std::path::Path;

use glam::DVec3;
use granum_cpu::CpuWorld;
use granum_engine::params::Surface;
use granum_engine::{
    Backend, BoundaryConditions, ContactLoad, Departure, Goal, HostState, Sphere, StepRecord,
    SuppliedContact, World,
};
use granum_io::SceneFile;
use granum_model::{Error, ErrorKind, Result};
use granum_run::{Run, Status, Summary};
use tempfile::TempDir;

use crate::common::{go_on, start, stop_if, summary};

/// A bead of 1 kg rests on a floor at x = 2, and another spins far above it.
pub const SCENE: &str = "format = 1
duration = 0.1
solver.time_step = 0.001
output.report = false
materials.heavy = { density = 238.7324146, friction = 0.4 }
[[grains]]
material = 'heavy'
radius = 0.1
positions = [[2, 0, 0.1]]
[[grains]]
material = 'heavy'
radius = 0.1
positions = [[0, 0, 9]]
velocity = [3, 0, 0]
angular_velocity = [0, 0, 10]
[[walls]]
name = '=floor, 1'
material = 'heavy'
shape = { type = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }
torque_center = [0.5, 0, 0]
";

fn load(folder: &TempDir, overrides: &[&str]) -> SceneFile {
    let path = folder.path().join("scene.toml");
    fs::write(&path, SCENE).unwrap();
    SceneFile::load_with(path, overrides).unwrap()
}

fn finished(overrides: &[&str]) -> TempDir {
    let folder = TempDir::new().unwrap();
    let file = load(&folder, overrides);
    let run = Run::new(&file, folder.path()).unwrap();
    let ended = run.execute(&mut start(&file), go_on).unwrap();
    assert_eq!(ended.status(), Status::Done);
    folder
}

fn rows(folder: &Path) -> Vec<Vec<f64>> {
    let text = fs::read_to_string(folder.join("series.csv")).unwrap();
    let numbers = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    text.lines().skip(1).map(numbers).collect()
}

#[test]
fn a_row_is_taken_at_the_first_step_at_or_after_its_time() {
    for (interval, milliseconds) in [
        ("0.01", (0..=100).step_by(10).collect()),
        ("0.0305", vec![0, 31, 61, 92, 100]),
        ("7", vec![0, 100]),
        ("0.001", (0..=100).collect()),
        ("1e-320", (0..=100).collect::<Vec<u32>>()),
    ] {
        let folder = finished(&[&format!("output.series_interval={interval}")]);
        let times: Vec<f64> = rows(folder.path()).iter().map(|row| row[0]).collect();
        let found: Vec<u32> = times.iter().map(|t| (1e3 * t).round() as u32).collect();
        assert_eq!(found, milliseconds, "{interval}");
        assert_eq!(times.last(), Some(&0.1));
    }
    assert_eq!(rows(finished(&["duration=0"]).path()).len(), 1);
}

#[test]
fn the_first_row_has_the_energy_of_a_clump_that_spins() {
    let pair = "clumps={ pair.spheres = [[0, 0, 0, 1], [2, 0, 0, 1]] }";
    let folder = finished(&["duration=0", pair, "grains.1.clump=pair"]);
    let inertia = 1.4 * (0.1 / 2f64.cbrt()).powi(2);
    assert!((rows(folder.path())[0][3] - (4.5 + 50.0 * inertia)).abs() < 1e-6);
}

#[test]
fn a_run_ends_on_its_event_with_one_last_row() {
    for (time, count) in [(0.0, 1), (0.03, 4), (0.035, 5)] {
        let event = format!("events=[{{ name = 'end', when = {{ time = {time} }} }}]");
        let folder = finished(&[&event, "stop_at=end", "output.series_interval=0.01"]);
        let rows = rows(folder.path());
        assert_eq!(rows.len(), count);
        assert!((rows[count - 1][0] - time).abs() < 1e-8, "{rows:?}");
        assert_eq!(summary(folder.path())["events"]["end"], time);
    }
}

#[test]
fn the_series_holds_energy_and_wall_loads() {
    let folder = finished(&["output.series_interval=0.05"]);
    let text = fs::read_to_string(folder.path().join("series.csv")).unwrap();
    assert!(
        text.starts_with("time,grains,contacts,kinetic_energy,peak_overlap,\"'=floor, 1.fx\",")
    );
    let rows = rows(folder.path());
    let near = |found: f64, expected: f64| (found / expected - 1.0).abs() < 0.01;
    assert!(near(rows[0][3], 4.5 + 0.2), "{rows:?}");
    let [_, grains, contacts, energy, _, _, _, fz, _, ty, _] = rows[2][..] else {
        panic!("{rows:?}");
    };
    assert_eq!((grains, contacts), (2.0, 1.0));
    assert!(near(energy, 4.7 + 0.5 * 0.981 * 0.981), "{energy}");
    assert!(near(fz, -9.81) && near(ty, 1.5 * 9.81), "{fz} {ty}");
}

#[test]
fn an_interrupted_run_leaves_its_state() {
    let folder = TempDir::new().unwrap();
    let file = load(&folder, &["duration=10", "output.series_interval=10"]);
    let stop_early = |so_far: &Summary| {
        assert_eq!(summary(folder.path())["status"], "running");
        stop_if(so_far.time() > 0.01)
    };
    let run = Run::new(&file, folder.path()).unwrap();
    let ended = run.execute(&mut start(&file), stop_early).unwrap();
    assert!(ended.status() == Status::Interrupted && ended.time() < 1.0);
    assert_eq!(summary(folder.path())["status"], "interrupted");
    assert_eq!(rows(folder.path())[1][0], ended.time());
    assert!(folder.path().join("final.csv").exists());
}

/// A backend that is lost after its first steps.
struct Failing {
    world: CpuWorld,
    is_readable: bool,
}

fn lost() -> Error {
    Error::new(ErrorKind::Device, "the device was lost", "run again")
}

impl Backend for Failing {
    const BACKEND: &'static str = "gpu";

    fn host(&self) -> &HostState {
        self.world.host()
    }

    fn host_mut(&mut self) -> &mut HostState {
        self.world.host_mut()
    }

    fn run(&mut self, goal: Goal, records: &mut Vec<StepRecord>) -> Result<()> {
        match self.world.time() > 0.0 {
            true => Err(lost()),
            false => self.world.run(goal, records),
        }
    }

    fn visit_spheres(&self, visit: &mut dyn FnMut(&Sphere)) -> Result<()> {
        (self.is_readable || self.world.time() == 0.0)
            .then(|| self.world.visit_spheres(visit))
            .ok_or_else(lost)?
    }

    fn meter_sums(&mut self, numbers: std::ops::Range<usize>) -> Result<Vec<f64>> {
        self.world.meter_sums(numbers)
    }

    fn restart_meters(&mut self) -> Result<()> {
        self.world.restart_meters()
    }

    fn set_surfaces(&mut self, of_grains: &[Surface], of_bodies: &[Surface]) -> Result<()> {
        self.world.set_surfaces(of_grains, of_bodies)
    }

    fn supply(&mut self, contacts: Vec<SuppliedContact>) -> Result<()> {
        self.world.supply(contacts)
    }

    fn set_boundaries(&mut self, boundaries: &BoundaryConditions) -> Result<()> {
        self.world.set_boundaries(boundaries)
    }

    fn add(&mut self, spheres: &[Sphere]) -> Result<()> {
        self.world.add(spheres)
    }

    fn departures(&mut self) -> Result<Vec<Departure>> {
        self.world.departures()
    }

    fn spheres_within(&mut self, _: DVec3, _: DVec3) -> Result<Vec<Sphere>> {
        Err(lost())
    }

    fn passed(&mut self) -> Result<Vec<f64>> {
        self.world.passed()
    }

    fn contact_loads(&mut self) -> Result<Vec<ContactLoad>> {
        Err(lost())
    }

    fn wall_map(&mut self, wall: usize) -> Result<Vec<[f64; 3]>> {
        self.world.wall_map(wall)
    }

    fn device_name(&self) -> String {
        "failing".into()
    }
}

#[test]
fn a_failed_run_leaves_its_summary_and_any_state() {
    for is_readable in [true, false] {
        let folder = finished(&[]);
        let file = load(&folder, &[]);
        let mut world = Failing {
            world: start(&file),
            is_readable,
        };
        let run = Run::overwriting(&file, folder.path()).unwrap();
        assert_eq!(run.execute(&mut world, go_on).unwrap_err(), lost());
        let summary = summary(folder.path());
        assert_eq!(summary["status"], "failed");
        assert_eq!(summary["steps"], 1);
        assert_eq!(summary["error"], lost().to_string());
        assert_eq!(folder.path().join("final.csv").exists(), is_readable);
        let last = granum_io::read_checkpoint(folder.path().join("checkpoint"));
        assert_eq!(last.unwrap().time(), 0.0);
    }
}

#[test]
fn earlier_results_and_inputs_are_protected() {
    let folder = finished(&[]);
    let refused = Run::new(&load(&folder, &[]), folder.path()).unwrap_err();
    assert!(refused.help().contains("--overwrite"), "{refused}");

    let chained = load(&folder, &["grains=[{ file = 'final.csv' }]"]);
    let refused = Run::overwriting(&chained, folder.path()).unwrap_err();
    assert!(refused.message().contains("its own input"), "{refused}");

    let mut stepped = start(&chained);
    stepped.step().unwrap();
    let run = Run::new(&chained, folder.path().join("next")).unwrap();
    let refused = run.execute(&mut stepped, go_on).unwrap_err();
    assert!(refused.message().contains("starts at 0"), "{refused}");
}
