//! What the commands say and write of bodies and joints.

use crate::common::{GRAVITY, WorkFolder, assert_near, bench, gpu_in_long_runs, number};
use crate::helpers::assert_contains;
use serde_json::{Value, json};

/// A motor holds a beam of 10 kg level, with a brick of 8 kg on its end. Beside them a bead of 1 kg
/// lies on a block of 1000 kg on the floor.
const BEAM: &str = "format = 1
duration = 0.3
materials.oak = { density = 1000, friction = 0.5 }
materials.foam = { density = 238.7324146, friction = 0.4 }
grains = [{ material = 'foam', radius = 0.1, positions = [[3.5, 0.5, 1.1]] }]
output = { series_interval = 0.1, contact_interval = 1 }
[[walls]]
name = 'floor'
material = 'oak'
shape = { type = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }
[[bodies]]
name = 'beam'
material = 'oak'
shape = { type = 'box', min = [0, -0.05, -0.05], max = [1, 0.05, 0.05] }
position = [0, 0, 1]
[[bodies]]
name = 'brick'
material = 'oak'
shape = { type = 'box', min = [0.7, -0.1, 1.05], max = [0.9, 0.1, 1.25] }
[[bodies]]
name = 'block'
material = 'oak'
shape = { type = 'box', min = [3, 0, 0], max = [4, 1, 1] }
[[joints]]
name = 'hinge'
type = 'revolute'
bodies = ['beam']
point = [0, 0, 1]
axis = [0, -1, 0]
motor.position = 0
";

#[test]
fn the_series_and_the_contact_list_hold_the_loads_of_statics() {
    let work = WorkFolder::new(BEAM);
    for backend in gpu_in_long_runs("a further set of kernels") {
        assert_contains(&work.run(backend, "").done().out, &["peak joint error"]);
        let torque = (10.0 * 0.5 + 8.0 * 0.8) * GRAVITY;
        for (column, expected) in [
            ("hinge.effort", torque),
            ("hinge.ty", -torque),
            ("hinge.fz", 18.0 * GRAVITY),
            ("beam.fz", -8.0 * GRAVITY),
            ("beam.ty", 8.0 * 0.3 * GRAVITY),
            ("beam.x", 0.5),
            ("beam.qw", 1.0),
            ("brick.z", 1.15),
            ("floor.fz", -1001.0 * GRAVITY),
        ] {
            assert_near(work.columns("series.csv", [column])[3][0], expected, 0.01);
        }

        let list = work.read("scene.out/contacts.csv");
        let rows = Vec::from_iter(list.lines().map(|line| Vec::from_iter(line.split(','))));
        assert_eq!(rows[0][12..], ["fz", "gap", "body", "other_body"]);
        for (grain_wall_and_bodies, mass) in [
            (["0", "", "block", ""], 1.0),
            (["", "floor", "block", ""], 1001.0),
            (["", "", "beam", "brick"], -8.0),
        ] {
            let is_of = |row: &&Vec<&str>| [1, 3, 14, 15].map(|i| row[i]) == grain_wall_and_bodies;
            let forces = rows.iter().filter(is_of).map(|row| row[12].parse::<f64>());
            assert_near(forces.map(Result::unwrap).sum(), mass * GRAVITY, 0.01);
        }
    }
}

#[test]
fn the_series_follows_a_moving_body_from_its_first_row() {
    let work = WorkFolder::new(BEAM);
    let thrown = "--set bodies.brick.position=[0,5,5] --set bodies.brick.velocity=[3,0,0] \
                  --set bodies.brick.angular_velocity=[0,0,6] --set joints.hinge.motor={speed=2}";
    work.run("cpu", thrown).done();
    let energy = 0.5 * 8.0 * 3.0 * 3.0 + 0.5 * (8.0 * 0.04 / 6.0) * 6.0 * 6.0;
    let first = work.columns("series.csv", ["kinetic_energy"])[0][0];
    assert_near(first, energy, 1e-6);
    for (column, expected) in [
        ("brick.x", 0.8 + 3.0 * 0.3),
        ("brick.vz", -GRAVITY * 0.3),
        ("brick.wz", 6.0),
        ("brick.qz", 0.9f64.sin()),
        ("hinge.position", 0.6),
        ("hinge.speed", 2.0),
    ] {
        assert_near(work.columns("series.csv", [column])[3][0], expected, 0.01);
    }
}

#[test]
fn motors_in_conflict_are_named_in_the_summary() {
    let rival = "[[joints]]\nname = 'rival'\ntype = 'revolute'\nbodies = ['beam']\n\
                 point = [0, 0, 1]\naxis = [0, -1, 0]\nmotor.speed = 1";
    let work = WorkFolder::new(&format!("{BEAM}{rival}"));
    let ended = work.run("cpu", "--set duration=0.1").done();
    let summary = work.summary();
    assert_eq!(summary["accuracy_met"], false);
    for text in [&ended.err, &summary["warnings"].to_string()] {
        assert!(text.contains("hinge") && text.contains("rival"), "{text}");
    }
    assert!(!work.read("scene.out/series.csv").contains("NaN"));
}

#[test]
fn check_weighs_bodies_and_tells_whether_the_host_finds_contacts() {
    let work = WorkFolder::new(BEAM);
    let found = work.granum("check scene.toml --json").json();
    let beam = &found["bodies"][0];
    assert_near(number(beam, "mass"), 10.0, 1e-12);
    assert_near(beam["center_of_mass"][0].as_f64().unwrap(), 0.5, 1e-12);
    let moment = beam["inertia"][1][1].as_f64().unwrap();
    assert_near(moment, 10.0 * (1.0 + 0.01) / 12.0, 1e-12);
    let hinge = json!({ "name": "hinge", "type": "revolute", "bodies": ["beam"], "motor": true });
    assert_eq!(found["joints"], json!([hinge]));
    assert_eq!(found["host_pairs"], false);
    let text = work.granum("check scene.toml").done().out;
    let words = ["beam (box): 10 kg", "beam to the world", "oak on oak"];
    assert_contains(&text, &words);

    let bin = "shape = { type = 'bin', min = [-2, -2, -2], max = [2, 2, 2] }";
    let cup = "shape = { type = 'bin', min = [0, 1, 0], max = [0.2, 1.2, 0.2] }";
    let work = WorkFolder::new(&format!(
        "{BEAM}\n[[walls]]\nname = 'bin'\nmaterial = 'oak'\n{bin}
         [[bodies]]\nname = 'cup'\nmaterial = 'oak'\nmass = 1\ninertia = [0.01, 0.01, 0.01]\n{cup}"
    ));
    assert_eq!(
        work.granum("check scene.toml --json").json()["host_pairs"],
        true
    );
}

#[test]
fn every_forklift_of_a_fleet_works_as_one_alone_does() {
    let ended = bench("forklifts --trucks 1,5 --backend cpu --json").done();
    let runs = ended.out.lines().map(|line| line.parse().unwrap());
    let [one, five]: [Value; 2] = Vec::from_iter(runs).try_into().unwrap();
    assert_eq!(one["published"]["solve_ms"], 0.22);
    assert_eq!(five["published"], Value::Null);
    let counts = ["bodies", "joints", "steps"].map(|key| number(&five, key));
    assert_eq!(counts, [40.0, 30.0, 100.0]);
    let on_gpu = crate::common::is_long_run()
        .then(|| bench("forklifts --trucks 5 --backend gpu --json").json());
    if let Some(figures) = &on_gpu {
        assert!(number(figures, "readbacks_per_step") <= 0.1, "{figures}");
    }
    for figures in [one, five].into_iter().chain(on_gpu) {
        // The drive reaches 0.8 m/s evenly in 0.5 s, and the time runs from 0.01 to 0.51 s.
        assert_near(number(&figures, "distance"), 0.208, 0.1);
        assert!(number(&figures, "peak_joint_error") < 1e-4, "{figures}");
        assert_eq!(figures["accuracy_met"], true, "{figures}");
    }
    let ended = bench("forklifts --trucks 1 --steps 5 --backend cpu").done();
    assert_contains(&ended.out, &["the mean of 5 steps", "Tasora", "0.22 + 0.1"]);
    assert_eq!(bench("forklifts --trucks 0").code, Some(2));
}

#[test]
fn the_walker_benchmark_compares_simulated_and_wall_time() {
    let figures = bench("walker --steps 100 --backend cpu --json").json();
    assert_near(number(&figures, "time"), 1.0, 1e-9);
    assert_near(number(&figures, "distance"), 0.155, 0.05);
    let factor = 1.0 / number(&figures, "stepping_seconds");
    assert_near(number(&figures, "times_real_time"), factor, 1e-9);
}
