//! `--resume` and `--from`, and what a run leaves when it is stopped, killed or fails.

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use granum_base::random;
use granum_engine::World;
use granum_io::{SceneFile, read_checkpoint};
use granum_run::{Run, Status};

use super::{DRUM, checkpoint_time, load, on_cpu, run_on_one_thread, series_lines, spawn_quietly};
use crate::common::{BEADS, CommandOutput, WorkFolder, checkout};
use crate::helpers::{assert_contains, run_on_cpu};

/// The drum with all the output that grows.
pub fn busy_drum(checkpoint_interval: f64) -> WorkFolder {
    let output = format!(
        "frame_interval = 0.07\ncontact_interval = 0.03\ncheckpoint_interval = {checkpoint_interval}"
    );
    WorkFolder::new(&DRUM.replace("frame_interval = 0", &output))
}

/// The files of a folder and of its folders, by their paths from it.
pub fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        match fs::read(entry.path()) {
            // A file that is being put in its place has a hidden name for a moment.
            Ok(_) if name.starts_with('.') => {}
            Ok(bytes) => drop(found.insert(name, bytes)),
            Err(_) if entry.path().is_dir() => {
                let inner = files(&entry.path()).into_iter();
                found.extend(inner.map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)));
            }
            // A running writer has just renamed it.
            Err(_) => {}
        }
    }
    found
}

/// All files but those that hold the stepping time.
#[track_caller]
pub fn assert_same_results(work: &WorkFolder, expected: &str, folder: &str) {
    let [expected, found] = [expected, folder].map(|name| files(&work.path(name)));
    let names = [&expected, &found].map(|files| Vec::from_iter(files.keys()));
    assert_eq!(names[0], names[1]);
    for (name, bytes) in &expected {
        let is_timed = ["summary.json", "checkpoint", "report.html"].contains(&name.as_str());
        assert!(is_timed || found[name] == *bytes, "{name} differs");
    }
    let [expected, found] = [expected, found].map(|files| {
        let mut summary: serde_json::Value =
            serde_json::from_slice(&files["summary.json"]).unwrap();
        summary["stepping_seconds"].take();
        summary
    });
    assert_eq!(expected, found);
}

/// Runs or resumes the study in `scene.out`, and asks it to stop at its second pause.
pub fn run_briefly(work: &WorkFolder) -> Status {
    let (mut file, out) = (load(work), work.path("scene.out"));
    let (scene, run) = match read_checkpoint(out.join("checkpoint")) {
        Ok(checkpoint) => (
            file.resumed_scene(&checkpoint).unwrap(),
            Run::resuming(&file, out, &checkpoint),
        ),
        Err(_) => (file.scene().clone(), Run::new(&file, out)),
    };
    let (mut world, mut pauses) = (on_cpu(&scene), 0);
    let summary = run.unwrap().execute(&mut world, |_| {
        pauses += 1;
        match pauses < 2 {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    });
    summary.unwrap().status()
}

#[test]
fn a_run_that_is_stopped_again_and_again_leaves_the_files_of_a_straight_one() {
    let work = busy_drum(0.0);
    let scene = work.read("scene.toml") + "problem_times = [0.1, 0.4]\n";
    work.write("scene.toml", &scene);
    run_on_one_thread(&work, "--out straight").done();
    let stops = (0..)
        .take_while(|_| run_briefly(&work) == Status::Interrupted)
        .count();
    assert!(stops > 10, "{stops}");
    assert_same_results(&work, "straight", "scene.out");
    // One that is done stays as it is.
    run_on_one_thread(&work, "--resume").done();
    assert_same_results(&work, "straight", "scene.out");
}

/// Kills a run 20 times, each at a random moment soon after it has passed a further 25th of its rows.
fn survives_kills(backend: &str, duration: f64) {
    let work = busy_drum(duration / 15.0);
    let interval = duration / 100.0;
    let run = format!(
        "run scene.toml --backend {backend} --set duration={duration} --set output.series_interval={interval}"
    );
    work.granum(&format!("{run} --out straight")).done();
    let rows = || series_lines(&work);
    let mut killed = 0;
    for kill in 0..20 {
        let resume = if kill == 0 { "" } else { "--resume" };
        let mut child = spawn_quietly(work.command(&format!("{run} {resume}")));
        let (start, target) = (Instant::now(), (1 + 4 * kill).max(rows() + 1));
        while rows() < target && child.try_wait().unwrap().is_none() {
            assert!(start.elapsed() < Duration::from_secs(600));
            std::thread::sleep(Duration::from_micros(300));
        }
        std::thread::sleep(Duration::from_micros(random::bits(3, kill as u64) % 4000));
        child.kill().unwrap();
        let code = child.wait().unwrap().code();
        assert!(matches!(code, None | Some(0)) || cfg!(windows), "{code:?}");
        killed += u32::from(code != Some(0));
    }
    println!("{killed} of 20 kills hit a run on the {backend}");
    assert!(killed >= 5, "{killed}");
    work.granum(&format!("{run} --resume")).done();
    assert_same_results(&work, "straight", "scene.out");
}

#[test]
fn twenty_kills_lose_and_double_nothing_on_the_cpu() {
    survives_kills("cpu --threads 1", 2.0);
}

#[test]
#[ignore = "a long run"]
fn twenty_kills_lose_and_double_nothing_on_the_gpu() {
    survives_kills("gpu", 0.4);
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_a_checkpoint_and_a_busy_folder_is_refused() {
    let output = "[output]\nreport = false\nseries_interval = 0.1\n";
    let work = WorkFolder::new(&format!("{BEADS}{output}"));
    let mut child = spawn_quietly(work.command(&format!("{} --set duration=1e6", super::RUN)));
    while !work.path("scene.out/frames.pvd").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(2));
    }
    let second = run_on_cpu(&work, "--resume --set duration=1e6");
    crate::helpers::send_signal(&child, "TERM");
    assert_eq!(child.wait().unwrap().code(), Some(143));
    second.failed(2, &["another run is writing"]);

    let time = checkpoint_time(&work);
    assert!(time > 0.0 && work.summary()["time"] == time);
    let end = time + 0.05;
    run_on_cpu(&work, &format!("--resume --set duration={end}")).done();
    assert_eq!(work.summary()["time"], end);
}

#[test]
fn only_the_duration_may_change() {
    let work = WorkFolder::new(&format!("{BEADS}[output]\nreport = false\n"));
    let resume = |more: &str| run_on_cpu(&work, &format!("--resume {more}"));
    resume("").failed(2, &["no checkpoint", "without --resume"]);
    work.run("cpu", "").done();
    let before = files(&work.path("scene.out"));
    let rows = work.read("scene.out/series.csv");
    resume("--set materials.glass.friction=0.5")
        .failed(2, &["materials.glass.friction is 0.5, but was 0.4"]);
    resume("--set output.series_interval=0.5").failed(2, &["output.series_interval is 0.5"]);
    resume("--set output.checkpoint_interval=1").failed(2, &["output.checkpoint_interval is new"]);
    resume("--set duration=0.1").failed(2, &["duration is 0.1 s", "0.15 s"]);
    assert_eq!(resume("--overwrite").code, Some(2));

    let good = &before["checkpoint"];
    let (mut corrupt, mut newer) = (good.clone(), good.clone());
    (corrupt[good.len() / 2], newer[8]) = (!good[good.len() / 2], 2);
    for (bytes, reason) in [
        (&good[..1000], "truncated"),
        (&corrupt, "corrupt"),
        (&newer, "format 2"),
    ] {
        fs::write(work.path("scene.out/checkpoint"), bytes).unwrap();
        resume("").failed(2, &[reason, "scene.out/checkpoint"]);
        work.granum("run scene.toml --out other --from scene.out/checkpoint")
            .failed(2, &[reason]);
    }
    fs::write(work.path("scene.out/checkpoint"), good).unwrap();
    work.write("scene.out/series.csv", &rows[..rows.len() / 2]);
    resume("").failed(2, &["series.csv is missing or changed"]);
    work.write("scene.out/series.csv", &rows);
    assert!(files(&work.path("scene.out")) == before && !work.path("other").exists());

    // The intervals that followed from the first duration stay.
    resume("--set duration=0.3").done();
    assert!(work.read("scene.out/series.csv").starts_with(&rows));
    let times = work.columns("series.csv", ["time"]);
    assert!(times.is_sorted_by(|a, b| a < b) && times.last() == Some(&[0.3]));
    let resolved = work.read("scene.out/scene.resolved.toml");
    assert_contains(&resolved, &["series_interval = 0.0015"]);
}

#[test]
fn a_changed_grain_file_is_refused_and_a_moved_one_is_not() {
    let scene = "format = 1\nduration = 0.01\nmaterials.glass = { density = 2500, friction = 0.4 }\n\
        grains = [{ material = 'glass', file = 'a.csv' }]\noutput.report = false\n";
    let work = WorkFolder::new(scene);
    work.write("a.csv", "x,y,z,radius\n0,0,0,0.01\n");
    work.write("b.csv", &work.read("a.csv"));
    work.run("cpu", "").done();
    work.write("a.csv", "x,y,z,radius\n0,0,0,0.011\n");
    work.granum("run scene.toml --resume")
        .failed(2, &["first grains differs"]);
    run_on_cpu(&work, "--resume --set grains.0.file=b.csv").done();
}

#[test]
fn a_branch_starts_at_zero_from_the_grains_and_resumes_too() {
    let work = WorkFolder::new(&format!("{BEADS}[output]\nreport = false\n"));
    run_on_cpu(&work, "--out settled").done();
    let changes = "--set materials.glass.friction=0.1 --set grains.0.count=1";
    let branch = |flags: &str| run_on_cpu(&work, &format!("{changes} {flags}"));
    branch("--from settled/checkpoint --out settled").failed(2, &["another folder"]);
    branch("--from settled/checkpoint --set duration=0").done();
    let names = ["x", "z", "radius", "vz", "wy"];
    let expected = work.columns("../settled/final.csv", names);
    let taken = work.columns("final.csv", names);
    assert_eq!((taken.len(), &work.summary()["time"]), (150, &0.0.into()));
    for (taken, expected) in taken.concat().into_iter().zip(expected.concat()) {
        assert!((taken - expected).abs() < 1e-12);
    }

    branch("--from settled/checkpoint --out straight").done();
    fs::remove_dir_all(work.path("settled")).unwrap();
    branch("--resume").done();
    let straight = work.read("straight/final.csv");
    assert_eq!(work.read("scene.out/final.csv"), straight);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_ends_the_run_and_leaves_the_last_checkpoint() {
    let work = busy_drum(0.1);
    run_on_one_thread(&work, "--out straight").done();
    assert_eq!(run_briefly(&work), Status::Interrupted);
    let good = fs::read(work.path("scene.out/checkpoint")).unwrap();
    // No file may outgrow the last checkpoint. The limit counts blocks of 512 bytes.
    let limit = format!("trap '' XFSZ; ulimit -f {}", good.len() / 512);
    let mut limited = work.in_shell(&limit, "run scene.toml --backend cpu --threads 1 --resume");
    CommandOutput::of(&mut limited).failed(1, &["cannot write", "checkpoint", "too large"]);
    assert_eq!(work.summary()["status"], "failed");
    assert!(fs::read(work.path("scene.out/checkpoint")).unwrap() == good);
    run_on_one_thread(&work, "--resume").done();
    assert_same_results(&work, "straight", "scene.out");
}

#[test]
fn a_world_that_fails_leaves_the_last_checkpoint() {
    let work = WorkFolder::new(&format!(
        "{BEADS}[periodic]\naxes = ['x']\nmin = [0, 0, 0]\nmax = [0.12, 0, 0]\nstrain_rate = [-4, 0, 0]\n\
         [output]\ncheckpoint_interval = 0.05\nreport = false\n"
    ));
    work.run("cpu", "--set grains.0.count=3")
        .failed(1, &["has strained"]);
    let time = checkpoint_time(&work);
    assert!((0.1..0.11).contains(&time) && work.summary()["time"].as_f64() > Some(0.11));
}

/// It is of a run with `--set duration=0.45`. Its digests of the build are zeros, so that no build
/// takes it for its own.
#[test]
fn the_checkpoint_of_format_1_opens_whole_and_goes_on() {
    let fixtures = checkout().join("crates/granum-cli/tests/fixtures/format-1");
    let fixture = |name| fixtures.join(name);
    let checkpoint = read_checkpoint(fixture("checkpoint")).unwrap();
    let mut file = SceneFile::load(fixture("scene.toml")).unwrap();
    let scene = file.resumed_scene(&checkpoint).unwrap();
    let mut world = on_cpu(&scene);

    // It holds what the last row of its run says.
    let work = WorkFolder::new(DRUM);
    fs::create_dir(work.path("scene.out")).unwrap();
    for name in ["checkpoint", "series.csv"] {
        fs::copy(fixture(name), work.path("scene.out").join(name)).unwrap();
    }
    let names = [
        "time",
        "grains",
        "feed.mass",
        "drain.mass",
        "level.mass",
        "shaft.position",
    ];
    let rows = work.columns("series.csv", names);
    let shaft = scene.joint_id("shaft").unwrap();
    let inserted = world.inserted_by(scene.inserter_id("feed").unwrap());
    let removed = world.removed_by(scene.sink_id("drain").unwrap());
    let passed = world.mass_through(scene.probe_id("level").unwrap());
    let found = [
        world.time(),
        world.grains().unwrap().len() as f64,
        inserted.unwrap().mass,
        removed.unwrap().mass,
        passed.unwrap(),
        world.joint_state(shaft).unwrap().position,
    ];
    assert_eq!(rows.last(), Some(&found));
    assert!(!found.contains(&0.0), "{found:?}");
    let turned = |angle: f64| glam::DQuat::from_rotation_y(angle * std::f64::consts::PI);
    let drum = world.wall_pose(scene.wall_id("drum").unwrap()).unwrap();
    assert!(drum.rotation.angle_between(turned(0.45)) < 1e-6);
    let paddle = world.bodies().unwrap()[0].pose;
    assert!(paddle.rotation.angle_between(turned(-5.0 * 0.45)) < 0.02);

    // Only the defaults of this build may be new to it.
    for added in ["solver.time_step=1e-4", "output.checkpoint_interval=0.01"] {
        let key = added.split_once('=').unwrap().0;
        run_on_cpu(&work, &format!("--resume --set {added}")).failed(2, &[key, "is new"]);
    }
    run_on_cpu(&work, "--resume").done();
    let (summary, all) = (work.summary(), work.columns("series.csv", names));
    assert_eq!(summary["accuracy_met"], true, "{summary}");
    let inserted = summary["grains_inserted"].as_u64().unwrap();
    assert!((40..=43).contains(&inserted), "{summary}");
    assert!(summary["warnings"].to_string().contains("another build"));
    assert!(all.starts_with(&rows) && all.len() == 13);
    assert!((all[12][5] + 3.0 * std::f64::consts::PI).abs() < 0.02);

    let from = "--out branch --from scene.out/checkpoint";
    fs::copy(fixture("checkpoint"), work.path("scene.out/checkpoint")).unwrap();
    // The paddle starts where the scene puts it, which is where a grain is by now.
    run_on_cpu(&work, from).failed(2, &["inside the body \"paddle\""]);
    let moved = "--set duration=0 --set bodies.paddle.position=[0,1,0]";
    run_on_cpu(&work, &format!("{from} {moved}")).done();
    let taken = work.columns("../branch/final.csv", ["id"]);
    assert_eq!(taken.len() as f64, found[1]);
}
