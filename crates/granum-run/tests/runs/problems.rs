//! A saved step is the problem that the world solved, and saving it changes nothing.

use std::fs;
use std::path::Path;

use granum_ccp::{Method, Problem, Settings, solve};
use granum_engine::World;
use granum_io::{SceneFile, fclib};
use granum_model::Result;
use granum_run::{Run, Summary, save_step, step_problem};
use tempfile::TempDir;

use crate::common::{go_on, start};

/// Two beads slide and spin against each other, and a paddle with a weak motor pushes one.
const SCENE: &str = "format = 1
duration = 0.02
solver = { time_step = 0.001, friction_law = 'relaxed', tolerance = 1e-5 }
output.report = false
materials.glass = { density = 2500, friction = 0.4 }
[[grains]]
material = 'glass'
radius = 0.01
positions = [[0.04, 0, 0.01], [0.02, 0, 0.01]]
velocity = [-0.05, 0.02, 0]
angular_velocity = [3, 0, 10]
[[walls]]
name = 'floor'
material = 'glass'
shape = { type = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }
[[bodies]]
name = 'paddle'
material = 'glass'
shape = { type = 'box', min = [0, -0.03, 0.002], max = [0.01, 0.03, 0.03] }
[[joints]]
name = 'rail'
type = 'prismatic'
bodies = ['paddle']
point = [0, 0, 0]
axis = [1, 0, 0]
motor = { speed = 1, max_force = 0.5 }
";

fn load(folder: &TempDir, overrides: &[&str]) -> Result<SceneFile> {
    let path = folder.path().join("scene.toml");
    fs::write(&path, SCENE).unwrap();
    SceneFile::load_with(path, overrides)
}

fn run(folder: &TempDir, overrides: &[&str]) -> Result<Summary> {
    let file = load(folder, overrides)?;
    Run::overwriting(&file, folder.path())?.execute(&mut start(&file), go_on)
}

fn solved(problem: &dyn Problem) -> granum_ccp::Outcome {
    let mut settings = Settings::new(Method::Pgs);
    settings.tolerance = 1e-10;
    solve(problem, &settings, None).unwrap()
}

#[test]
fn a_saved_step_solves_to_the_velocities_of_the_world() {
    let folder = TempDir::new().unwrap();
    for method in ["solver.method=auto", "solver.method=apgd"] {
        // A leapfrog reports a grain in flight half a step later than the solve has it.
        let file = load(&folder, &[method, "solver.scheme=euler"]).unwrap();
        let [mut plain, mut kept, mut saved] = [(); 3].map(|()| start(&file));
        for world in [&mut plain, &mut kept, &mut saved] {
            world.advance(0.002).unwrap();
        }
        let path = folder.path().join("step.hdf5");
        let (report, problem) = step_problem(&mut kept).unwrap();
        assert_eq!(save_step(&mut saved, &path).unwrap(), report);
        assert_eq!(plain.step().unwrap(), report);
        let grains = plain.grains().unwrap();
        assert_eq!(saved.grains().unwrap(), grains);

        let outcome = solved(&problem);
        let velocities = problem.body_velocities(&outcome.impulses.unwrap());
        for (grain, twist) in grains.iter().zip(&velocities) {
            assert!(grain.velocity().distance(twist.linear) < 1e-4);
            assert!(grain.angular_velocity().distance(twist.angular) < 1e-2);
        }
        let paddle = plain.bodies().unwrap()[0];
        assert!(paddle.velocity.distance(velocities[2].linear) < 1e-4);
        // The least of the objective is minus the kinetic energy of the change of velocities.
        let from_file = solved(&*fclib::read(&path).unwrap()).objective;
        assert!(from_file < 0.0 && (from_file / outcome.objective - 1.0).abs() < 1e-8);
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names = Vec::from_iter(entries.map(|e| e.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn a_run_saves_the_steps_asked_for_and_replaces_only_its_own_files() {
    let folder = TempDir::new().unwrap();
    let [problems, last] = ["problems", "final.csv"].map(|name| folder.path().join(name));
    run(&folder, &[]).unwrap();
    let plain = fs::read(&last).unwrap();
    let times = "output.problem_times=[0, 0.0062, 0.007, 0.0195]";
    let summary = run(&folder, &[times]).unwrap();
    assert_eq!(fs::read(&last).unwrap(), plain);
    assert_eq!(names_in(&problems), ["0000.hdf5", "0001.hdf5", "0002.hdf5"]);
    assert!(summary.warnings().iter().any(|w| w.contains("0.0195")));

    let mut world = start(&load(&folder, &[]).unwrap());
    world.advance_toward(0.02, 0.0065).unwrap();
    let eighth = step_problem(&mut world).unwrap().1;
    for name in ["0001.hdf5", "0002.hdf5"] {
        let saved = fclib::read(&problems.join(name)).unwrap();
        assert!((solved(&*saved).objective / solved(&eighth).objective - 1.0).abs() < 1e-8);
    }

    fs::write(problems.join("mine.hdf5"), "").unwrap();
    run(&folder, &["output.problem_times=[0.01]"]).unwrap();
    assert_eq!(names_in(&problems), ["0000.hdf5", "mine.hdf5"]);
}

#[test]
fn what_cannot_be_saved_is_refused_before_the_run() {
    let folder = TempDir::new().unwrap();
    let rolling = "materials.glass.rolling_friction=0.1";
    let cases: [(&[&str], &str); 3] = [
        (&["output.problem_times=[0.02]"], "holds 0.02"),
        (&["output.problem_times=[0.01, 0]"], "must rise"),
        (&["output.problem_times=[0.01]", rolling], "rolling"),
    ];
    for (overrides, words) in cases {
        let error = run(&folder, overrides).unwrap_err();
        assert!(error.message().contains(words), "{error}");
        assert!(error.place().is_some(), "{error}");
        assert_eq!(names_in(folder.path()), ["scene.toml"]);
    }
}
