//! `granum run` settles real files, repeats byte for byte, and says how each run went.

use std::fs;

use crate::common::{
    BACKENDS, BEADS, GRAVITY, Pour, WorkFolder, assert_near, assert_parted_gently, checkout, number,
};
use crate::helpers::last_row;

fn fixture(name: &str) -> std::path::PathBuf {
    checkout().join(format!("crates/granum-cli/tests/fixtures/{name}"))
}

#[test]
fn overlapping_input_is_reported_and_parts_without_an_explosion() {
    let pour = Pour {
        file: fixture("squeezed.data"),
        grains: 27,
        density: 1100.0,
        bin: [[0.0; 3], [0.062, 0.062, 0.2]],
        duration: 1.0,
    };
    for backend in BACKENDS {
        // The centre of mass starts 0.03 m above the floor, and cannot sink below 0.02 m.
        assert_parted_gently(&pour.settle(backend), "6.0%", 0.01);
    }
}

#[test]
fn a_powder_given_in_metres_settles() {
    let pour = Pour {
        file: fixture("powder.dump"),
        grains: 36,
        density: 1500.0,
        bin: [[-2e-4, -2e-4, 0.0], [2e-4, 2e-4, 1e-3]],
        duration: 0.1,
    };
    for backend in BACKENDS {
        pour.settle(backend);
    }
}

#[test]
fn the_bundled_scene_ends_with_its_weight_on_the_bin() {
    let scene = fs::read_to_string(checkout().join("assets/scenes/settle.toml")).unwrap();
    let work = WorkFolder::new(&scene);
    let ended = work.granum("run scene.toml").done();
    let summary = work.summary();
    assert!(ended.err.contains(summary["adapter"].as_str().unwrap()));
    assert_eq!(summary["grains"], 2000);
    assert_eq!(summary["accuracy_met"], true, "{summary}");
    assert_eq!(summary["warnings"].to_string(), "[]");
    let [time, load] = last_row(&work, ["time", "bin.fz"]);
    assert_eq!(time, 1.0);
    assert_near(-load, GRAVITY * number(&summary, "mass_present"), 0.005);
}

#[test]
fn results_repeat_whatever_the_threads_and_the_output_interval() {
    let work = WorkFolder::new(BEADS);
    for backend in BACKENDS {
        let results = |more: &str| {
            work.run(backend, more).done();
            ["final.csv", "series.csv"].map(|name| work.read(&format!("scene.out/{name}")))
        };
        let first = results("--threads 1");
        assert!(last_row(&work, ["contacts"])[0] > 150.0);
        assert!(results("--threads 1") == first, "{backend}, again");
        assert!(results("--threads 2") == first, "{backend}, two threads");
        for interval in ["1e-9", "0.0137", "5"] {
            let [state, series] = results(&format!("--set output.series_interval={interval}"));
            assert!(state == first[0], "{backend}, rows every {interval} s");
            assert!(series != first[1]);
        }
    }
}

#[test]
fn a_bed_of_many_tiles_does_not_depend_on_the_threads() {
    let scene = fs::read_to_string(checkout().join("assets/scenes/settle.toml")).unwrap();
    let work = WorkFolder::new(&scene);
    let [one, two] = [1, 2].map(|threads| {
        let more = format!("--set duration=0.25 --threads {threads}");
        work.run("cpu", &more).done();
        work.read("scene.out/final.csv")
    });
    assert!(one == two);
}

#[test]
fn the_resolved_scene_and_the_final_state_are_inputs() {
    let work = WorkFolder::new(BEADS);
    work.run("cpu", "--set grains.0.seed=9").done();
    let state = work.read("scene.out/final.csv");
    (work.granum("run scene.out/scene.resolved.toml --backend cpu --out again")).done();
    assert!(work.read("again/final.csv") == state);

    let columns = ["x", "y", "z", "radius", "vx", "vz", "wy"];
    let before = work.columns("final.csv", columns);
    let chained = "--set duration=0 --set grains=[{file='again/final.csv'}]";
    work.run("cpu", chained).done();
    let after = work.columns("final.csv", columns);
    assert_eq!(after.len(), 150);
    for (before, after) in before.iter().flatten().zip(after.iter().flatten()) {
        assert_near(*after, *before, 1e-6);
    }
}

#[test]
fn zero_grains_is_a_valid_scene() {
    let work = WorkFolder::new(BEADS);
    for backend in BACKENDS {
        work.run(backend, "--set grains=[]").done();
        let summary = work.summary();
        assert_eq!(summary["status"], "done");
        assert_eq!(summary["grains"], 0);
        assert_eq!(summary["accuracy_met"], true);
        assert!(work.columns("final.csv", ["id"]).is_empty());
        let series = work.columns("series.csv", ["time", "kinetic_energy", "bin.fz"]);
        assert_eq!(series.last(), Some(&[0.15, 0.0, 0.0]));
    }
}

#[test]
fn missed_accuracy_is_a_warning_and_no_failure() {
    let work = WorkFolder::new(BEADS);
    for backend in BACKENDS {
        let starved = "--set solver.time_step=0.01 --set solver.max_iterations=1";
        let ended = work.run(backend, starved).done();
        assert!(ended.err.contains("warning: accuracy missed"), "{ended:?}");
        let summary = work.summary();
        assert_eq!(summary["status"], "done");
        assert_eq!(summary["accuracy_met"], false);
        assert!(number(&summary, "peak_overlap") > 0.01);
        assert!(summary["warnings"].to_string().contains("max_overlap"));
    }
}

#[test]
fn earlier_results_go_only_when_asked_and_other_files_stay() {
    let work = WorkFolder::new(BEADS);
    work.run("cpu", "--set duration=0").done();
    work.write("scene.out/notes.txt", "mine");
    let again = work.granum("run scene.toml --backend cpu");
    again.failed(2, &["scene.out", "--overwrite"]);
    assert_eq!(work.summary()["time"], 0.0);
    work.run("cpu", "--set duration=0.01").done();
    assert_eq!(work.summary()["time"], 0.01);
    assert_eq!(work.read("scene.out/notes.txt"), "mine");
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_run_with_its_state_saved() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let work = WorkFolder::new(BEADS);
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let mut command = work.command("run scene.toml --overwrite --backend cpu");
        command.args(["--set", "duration=1000"]);
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // The first message comes once the signals are watched.
        let mut messages = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(messages.next().unwrap().unwrap().contains("150 grains"));
        crate::helpers::send_signal(&child, signal);
        assert_eq!(child.wait().unwrap().code(), Some(code));
        assert_eq!(work.summary()["status"], "interrupted");
        assert_eq!(work.columns("final.csv", ["id"]).len(), 150);
    }
}

#[test]
fn a_nip_is_listed_and_a_resumed_run_keeps_it() {
    let work = WorkFolder::new(
        r#"format = 1
duration = 0.06
materials.glass = { density = 2500, friction = 0.4 }
grains = [{ material = "glass", radius = 0.01, positions = [[0.5, 0, 0.01]] }]
output = { frame_interval = 0, report = false }

[[walls]]
name = "floor"
material = "glass"
shape = { type = "plane", point = [0, 0, 0], normal = [0, 0, 1] }

[[walls]]
name = "platen"
material = "glass"
shape = { type = "plane", point = [0, 0, 0.021], normal = [0, 0, -1] }
motion.velocity = [0, 0, -0.05]
"#,
    );
    for backend in crate::common::gpu_in_long_runs("kernels of its own") {
        work.run(backend, "--set duration=0.01").done();
        assert!(work.summary()["nips"] == 0 && !work.path("scene.out/nips.csv").exists());
        for duration in [0.04, 0.06] {
            let resume =
                format!("run scene.toml --backend {backend} --set duration={duration} --resume");
            let ended = work.granum(&resume).done();
            assert!(ended.err.contains(r#""platen""#), "{ended:?}");
        }
        assert_eq!(work.summary()["nips"], 1);
        let table = work.read("scene.out/nips.csv");
        assert!(table.starts_with("time,duration,grain,x,y,z,wall,other_wall\n"));
        assert!(table.ends_with(",floor,platen\n") || table.ends_with(",platen,floor\n"));
        let [[time, duration, x]] = work.columns("nips.csv", ["time", "duration", "x"])[..] else {
            panic!("{table}");
        };
        assert_near(time, 0.02, 0.2);
        assert_near(time + duration, 0.06, 1e-6);
        assert_near(x, 0.5, 1e-6);
    }
}
