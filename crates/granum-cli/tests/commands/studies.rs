//! `sweep`, `calibrate` and `verify` give the right numbers, resume, and never mix or lose results.

use std::time::SystemTime;

use serde_json::Value;

use crate::common::{BEADS, CommandOutput, GRAVITY, WorkFolder, assert_near, number};
use crate::helpers::{assert_contains, run_on_cpu};

const QUIET: &str = "[output]\nreport = false\nframe_interval = 0\n";

/// A ball that cannot turn slides along a floor, on which it pulls with μ m g.
const SLIDER: &str = "format = 1
duration = 0.2
output = { report = false, frame_interval = 0 }
materials.glass = { density = 2500, friction = 0.4 }
[[grains]]
material = 'glass'
positions = [[0, 0, 0.01]]
radius = 0.01
velocity = [3, 0, 0]
locked_rotation = true
[[walls]]
name = 'floor'
material = 'glass'
shape = { type = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }
";
/// In kg.
const BALL: f64 = 2500.0 * 4.0 / 3.0 * std::f64::consts::PI * 1e-6;
const FRICTION: &str = "materials.glass.friction";

const STUDY: &str = "format = 1
rounds = 2
confirming_runs = 1
[[keys]]
key = 'materials.glass.friction'
min = 0.1
max = 0.9
[[targets]]
name = '=pull'
scene = 'scene.toml'
mean = 'floor.fx'
over = { mean = 'floor.fz' }
scale = -1
value = 0.3
uncertainty = 0.01
";

fn sweep(work: &WorkFolder, flags: &str) -> CommandOutput {
    work.granum(&format!("sweep scene.toml --backend cpu {flags}"))
}

fn calibrate(work: &WorkFolder, study: &str) -> CommandOutput {
    work.write("study.toml", study);
    work.granum("calibrate study.toml --backend cpu --json")
}

/// A column of a CSV file. A comma within quotes becomes a semicolon.
fn cells(work: &WorkFolder, file: &str, name: &str) -> Vec<String> {
    let text = work.read(file);
    let parts = text.split('"').enumerate();
    let text = String::from_iter(parts.map(|(n, part)| part.replace(',', [",", ";"][n % 2])));
    let mut rows = text.lines().map(|line| Vec::from_iter(line.split(',')));
    let index = rows.next().unwrap().iter().position(|cell| *cell == name);
    let index = index.unwrap_or_else(|| panic!("no {name} in {text}"));
    rows.map(|row| row[index].to_owned()).collect()
}

fn swept(work: &WorkFolder, name: &str) -> Vec<String> {
    cells(work, "scene.sweep/sweep.csv", name)
}

fn numbers(cells: Vec<String>) -> Vec<f64> {
    cells.iter().map(|cell| cell.parse().unwrap()).collect()
}

fn modified(work: &WorkFolder, file: &str) -> SystemTime {
    work.path(file).metadata().unwrap().modified().unwrap()
}

#[test]
fn a_sweep_tabulates_and_plots_each_combination() {
    let work = WorkFolder::new(&SLIDER.replace("'floor'", "'=<b>'"));
    sweep(
        &work,
        &format!("--vary gravity=[0,0,-2],[0,0,-8] --vary {FRICTION}=0.2,0.5"),
    )
    .done();
    let gravity = ["[0;0;-2]", "[0;0;-2]", "[0;0;-8]", "[0;0;-8]"];
    assert_eq!(swept(&work, "gravity"), gravity);
    assert_eq!(swept(&work, FRICTION), ["0.2", "0.5", "0.2", "0.5"]);
    for (pull, slowing) in numbers(swept(&work, "'=<b>.fx"))
        .into_iter()
        .zip([0.4, 1.0, 1.6, 4.0])
    {
        assert_near(pull, BALL * slowing, 0.01);
    }
    assert!(numbers(swept(&work, "'=<b>.fx.standard_error"))[3] < 0.04 * BALL);
    assert_eq!(swept(&work, "'=<b>.fx.steady")[3], "true");
    assert_eq!(swept(&work, "kinetic_energy.steady")[3], "false");
    assert_eq!(swept(&work, "status"), ["done"; 4]);
    let page = work.read("scene.sweep/sweep.html");
    let first = page.split("<figure>").nth(1).unwrap();
    assert_contains(first, &["<figcaption>=&lt;b&gt;.fx (N)", ">[0,0,-8]<"]);
    assert_eq!(first.matches("class=\"bar\"").count(), 4);
    assert!(!page.contains("<b>") && !page.contains("http"));
}

#[test]
fn seeds_change_fills_and_inserters_and_the_first_is_the_scene_itself() {
    let feed = "[[inserters]]\nname = 'feed'\nmaterial = 'glass'\nradius = 0.01\ntotal_count = 1
                region = { min = [1, 0, 1], max = [2, 1, 2] }\n";
    let work = WorkFolder::new(&format!("{BEADS}{feed}{QUIET}"));
    sweep(&work, "--seeds 2").done();
    run_on_cpu(&work, "").done();
    let [first, second] = [1, 2].map(|seed| format!("scene.sweep/seed={seed}/final.csv"));
    assert_eq!(work.read(&first), work.read("scene.out/final.csv"));
    let [first, second] = [first, second].map(|file| cells(&work, &file, "x"));
    assert!(first[0] != second[0] && first[150] != second[150]);
}

#[test]
fn a_bad_sweep_writes_nothing() {
    let work = WorkFolder::new(SLIDER);
    let many = "=1,2,3,4,5,6,7,8,9,10 ";
    for (flags, words) in [
        ("--vary duration=0.1,-1", &["--vary duration=-1: "][..]),
        ("--vary materials.glas.friction=1", &["mean \"glass\""]),
        (
            "--vary grains.0.positions.0.2=0.01,-1",
            &["with grains.0.positions.0.2=-1"],
        ),
        ("--vary duration", &["has no ="]),
        ("--vary duration=1,,2", &["empty"]),
        ("--vary duration=0,1,0,2", &["0 twice"]),
        ("--vary gravity=[0,0,1", &["left open"]),
        ("--vary duration=1 --set duration=2", &["given twice"]),
        ("--seeds 0", &["0 runs"]),
        ("--seeds 2", &["no fill"]),
        ("--seeds 1 --threads 0", &["--threads is 0"]),
        (
            &format!("--seeds 4000000000 --vary a{many}--vary b{many}"),
            &["400000000000 runs"],
        ),
    ] {
        sweep(&work, flags).failed(2, words);
        assert!(!work.path("scene.sweep").exists(), "{flags}");
    }
    work.write("sweep.csv", "mine");
    sweep(&work, "--seeds 1 --out . --overwrite").failed(2, &["sweep.csv is in the way"]);
    assert_eq!(work.read("sweep.csv"), "mine");
}

#[test]
fn a_sweep_may_grow_but_is_never_mixed_with_another() {
    let scene = SLIDER.replace("positions = [[0, 0, 0.01]]", "file = 'ball.csv'");
    let work = WorkFolder::new(&scene.replace(", frame_interval = 0", ""));
    work.write("ball.csv", "x,y,z\n0,0,0.01\n");
    let vary = |values: &str| sweep(&work, &format!("--vary {FRICTION}={values}"));
    let kept = "scene.sweep/friction=0.2_seed=1/final.csv";
    vary("0.2").done();
    let before = modified(&work, kept);
    vary("0.2,0.3,0.5").done();
    assert_eq!(modified(&work, kept), before);

    vary("0.2,0.3").failed(2, &["another sweep", "friction=0.5_seed=1"]);
    vary("0.2,0.3,0.5 --set materials.glass.density=1").failed(2, &["another scene"]);
    work.write("ball.csv", "x,y,z\n1,0,0.01\n");
    vary("0.2,0.3,0.5").failed(2, &["another scene"]);
    assert_eq!(swept(&work, "status"), ["done"; 3]);

    let notes = "scene.sweep/friction=0.3_seed=1/notes.txt";
    work.write(notes, "mine");
    vary("0.2 --overwrite").done();
    assert!(numbers(cells(&work, kept, "x"))[0] > 1.0);
    assert_eq!(work.read(notes), "mine");
    assert!(!work.path(notes).with_file_name("summary.json").exists());
    assert!(!work.path("scene.sweep/friction=0.5_seed=1").exists());
}

#[test]
fn a_failed_run_loses_no_other() {
    let work = WorkFolder::new(SLIDER);
    // Only a world can tell that it could never count so many steps.
    let output = sweep(&work, "--vary duration=1e30,0.1");
    assert_eq!(output.code, Some(1), "{}", output.err);
    assert_contains(
        &output.err,
        &["duration=1e30_seed=1 failed", "1 of 2 runs failed"],
    );
    assert_eq!(swept(&work, "status"), ["failed", "done"]);
    assert_eq!(swept(&work, "floor.fx")[0], "");
}

#[cfg(unix)]
#[test]
fn a_sweep_that_is_stopped_or_killed_ends_as_one_that_was_not() {
    use std::fs;
    use std::process::Stdio;

    let scene = BEADS.replace("duration = 0.15", "duration = 20");
    let work = WorkFolder::new(&format!("{scene}{QUIET}checkpoint_interval = 2"));
    sweep(&work, "--seeds 3 --out straight").done();
    for (signal, code) in [("INT", Some(130)), ("KILL", None)] {
        let mut command = work.command("sweep scene.toml --backend cpu --seeds 3 --jobs 2");
        let quiet = command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = quiet.spawn().unwrap();
        let series = work.path("scene.sweep/seed=2/series.csv");
        while fs::read_to_string(&series).map_or(0, |text| text.lines().count()) < 15 {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        crate::helpers::send_signal(&child, signal);
        assert_eq!(child.wait().unwrap().code(), code);
        if code.is_some() {
            assert_eq!(swept(&work, "status")[1], "interrupted");
        }
        // A run that began again would write this row anew.
        let text = fs::read_to_string(&series).unwrap();
        fs::write(&series, text.replacen("\n0.0,150,", "\n0.0,777,", 1)).unwrap();
        sweep(&work, "--seeds 3").done();
        assert_contains(&fs::read_to_string(&series).unwrap(), &["\n0.0,777,"]);
        assert_eq!(
            work.read("scene.sweep/sweep.csv"),
            work.read("straight/sweep.csv")
        );
        fs::remove_dir_all(work.path("scene.sweep")).unwrap();
    }
}

#[test]
fn verify_tells_a_mean_that_holds_from_one_that_moves() {
    let work = WorkFolder::new(SLIDER);
    let verify = |flags: &str| work.granum(&format!("verify scene.out --backend cpu {flags}"));
    verify("").failed(2, &["summary.json cannot be read"]);
    run_on_cpu(&work, "").done();
    let found = verify("--json").json();
    assert_eq!(found["verdict"], "holds", "{found:#}");
    assert_eq!(found["tighter"]["max_overlap"], 0.0025);
    let steps = ["original", "tighter"].map(|run| number(&found[run], "mean_step"));
    assert_near(steps[1], steps[0] / 2.0, 0.03);
    assert_eq!(found["means"][0]["column"], "floor.fx");

    let rougher = format!("--set {FRICTION}=0.5");
    verify(&rougher).failed(2, &["another scene"]);
    let found = verify(&format!("{rougher} --overwrite --json")).json();
    assert_near(
        number(&found["means"][0], "shift"),
        0.1 * BALL * GRAVITY,
        0.02,
    );
    assert_contains(&verify(&rougher).done().out, &["moved. floor.fx"]);
}

#[test]
fn a_calibration_says_what_it_cannot_tell_and_keeps_its_runs() {
    let work = WorkFolder::new(SLIDER);
    let found = calibrate(&work, STUDY).json();
    let key = &found["keys"][0];
    assert_eq!([&found["verdict"], &key["finding"]], ["met", "pinned"]);
    // The target is the friction itself, so the range is 1.96 uncertainties to each side.
    for (end, expected) in [(0, 0.2804), (1, 0.3196)] {
        assert_near(key["range"][end].as_f64().unwrap(), expected, 0.015);
    }
    assert_near(number(key, "best"), 0.3, 0.005);
    assert_eq!(
        cells(&work, "study.out/calibration.csv", "'=pull").len(),
        17
    );
    let again = calibrate(&work, STUDY);
    assert_eq!(again.err.matches("runs: 8, all done").count(), 2);
    assert_eq!(again.json(), found);

    let found = calibrate(&work, &STUDY.replace("value = 0.3", "value = 1.2")).json();
    assert_eq!(
        [&found["verdict"], &found["keys"][0]["finding"]],
        ["unmet", "at max"]
    );

    let density = "[[keys]]\nkey = 'materials.glass.density'\nmin = 1000\nmax = 5000";
    let found = calibrate(&work, &format!("{STUDY}{density}")).json();
    assert_eq!(found["keys"][1]["finding"], "not pinned");
    // The pull itself is the product of the two.
    let study = (STUDY.replace("over = { mean = 'floor.fz' }\nscale = -1", "scale = 10")) + density;
    assert_contains(
        &calibrate(&work, &study).json()["notes"].to_string(),
        &["trade off"],
    );

    work.write("scene.toml", &SLIDER.replace("[3, 0, 0]", "[4, 0, 0]"));
    calibrate(&work, STUDY).failed(2, &["another scene", "--overwrite"]);
}

#[test]
fn the_measures_of_a_bed_agree_with_its_geometry() {
    // Without gravity a slope of 1 in 2 stays, with a stray ball above it and a wall of them aside.
    let slope = (0..12).map(|n| [0.025 * f64::from(n), 0.0, 0.0125 * f64::from(n)]);
    let aside = (0..12).map(|n| [0.025 * f64::from(n), 0.1, 1.0]);
    let balls = Vec::from_iter(slope.chain(aside).chain([[0.05, 0.0, 0.5]]));
    let work = WorkFolder::new(&format!(
        "format = 1\nduration = 0.01\ngravity = [0, 0, 0]
         materials.glass = {{ density = 2500, friction = 0.4 }}
         grains = [{{ material = 'glass', radius = 0.01, positions = {balls:?} }}]
         probes = [{{ name = 'box', type = 'region', region = {{ min = [-1, -1, -1], max = [1, 1, 2] }} }}]
         {QUIET}"
    ));
    let study = STUDY.replace(
        "mean = 'floor.fx'\nover = { mean = 'floor.fz' }\nscale = -1",
        "surface_angle_deg = { start = [0.3, 0, 0], end = [0, 0, 0], width = 0.1 }",
    ) + "[[targets]]\nname = 'b'\nscene = 'scene.toml'\nbulk_density = 'box'\nvalue = 1\nuncertainty = 1";
    let targets = &calibrate(&work, &study).json()["targets"];
    assert_near(
        number(&targets[0], "confirmed"),
        0.5_f64.atan().to_degrees(),
        1e-4,
    );
    assert_near(number(&targets[1], "confirmed"), 25.0 * BALL / 12.0, 1e-4);
}

#[test]
fn a_bad_study_is_refused_with_its_line_before_anything_is_written() {
    let work = WorkFolder::new(SLIDER);
    for (from, to, words) in [
        (
            "rounds = 2",
            "rounds = 1000000",
            &[":2: rounds is 1000000", "from 1 to 50"][..],
        ),
        ("format = 1", "```toml", &[":1: not valid TOML", "```toml"]),
        ("'=pull'", "''", &[":9: name is ''"]),
        ("rounds", "round", &[":2: unknown key", "mean \"rounds\""]),
        (
            "glass.friction",
            "glass.fiction",
            &[":5, for scene.toml", "mean \"friction\""],
        ),
        ("min = 0.1", "min = -0.1", &[":6, for scene.toml", "-0.1"]),
        ("min = 0.1", "min = 0,1", &[":6: not valid TOML"]),
        ("max = 0.9", "max = 0.05", &[":7: max is 0.05"]),
        (
            "max = 0.9",
            "max = 1\nscenes = ['a']",
            &[":8: no target has the scene \"a\""],
        ),
        (
            "'scene.toml'",
            "'other.toml'",
            &[":10: cannot read other.toml"],
        ),
        (
            "floor.fx",
            "flor.fx",
            &[":11, for scene.toml", "mean \"floor.fx\""],
        ),
        ("mean = 'floor.fx'", "", &[":8: [[targets]] has no measure"]),
        (
            "{ mean =",
            "{ bulk_density =",
            &[":12, for scene.toml", "no region probe"],
        ),
        (
            "scale = -1",
            "last = 'grains'",
            &[":13: both mean and last"],
        ),
        (
            "scale = -1",
            "set = ['duration=-1']",
            &[":13, for scene.toml", "-1"],
        ),
        ("value = 0.3", "value = nan", &[":14: value is nan"]),
        (
            "uncertainty = 0.01",
            "uncertainty = 0",
            &[":15: uncertainty is 0", "above zero"],
        ),
        (
            "uncertainty = 0.01",
            "",
            &[":8: [[targets]] has no uncertainty"],
        ),
        (STUDY, SLIDER, &["a scene, not a study"]),
    ] {
        calibrate(&work, &STUDY.replace(from, to)).failed(2, words);
        assert!(!work.path("study.out").exists(), "{to}");
    }
}

/// Checks that the ranges hold the `truth`, and that each ends below `ratio` times its start.
fn assert_recovered(found: &Value, truth: [f64; 2], ratio: f64) {
    println!("{found:#}");
    assert_eq!(found["verdict"], "met");
    for (index, truth) in truth.into_iter().enumerate() {
        let [low, high] = [0, 1].map(|end| found["keys"][index]["range"][end].as_f64().unwrap());
        assert!((low..high).contains(&truth) && high < ratio * low);
    }
}

#[test]
#[ignore = "a long run"]
fn two_rigs_give_back_a_known_friction_and_rolling_friction() {
    let work = WorkFolder::new("");
    work.granum("new calibration .").done();
    let truth = [0.25, 0.15];
    let example = work.read("study.toml");
    let keys = &example[example.find("[[keys]]").unwrap()..example.find("[[targets]]").unwrap()];
    let mut study = format!("format = 1\npoints_per_round = 8\nconfirming_runs = 1\n{keys}");
    let known = format!(
        "--set materials.gravel.friction={} --set materials.gravel.rolling_friction={}",
        truth[0], truth[1]
    );
    for (rig, measure, column) in [
        ("drum", "mean", "drum.ty"),
        ("draw-down", "last", "drawn.mass"),
    ] {
        work.write("scene.toml", &(work.read(&format!("{rig}.toml")) + QUIET));
        sweep(
            &work,
            &format!("--overwrite --seeds 5 --set duration=2 {known}"),
        )
        .done();
        let last = |seed| {
            cells(
                &work,
                &format!("scene.sweep/seed={seed}/series.csv"),
                column,
            )
            .pop()
        };
        let values = numbers(match measure {
            "mean" => swept(&work, column),
            _ => (1..=5).filter_map(last).collect(),
        });
        // As from a laboratory: the mean of some repeats, and their standard deviation.
        let mean = values.iter().sum::<f64>() / 5.0;
        let deviation = (values.iter().map(|v| (v - mean).powi(2)).sum::<f64>() / 4.0).sqrt();
        study += &format!(
            "[[targets]]\nname = '{rig}'\nscene = '{rig}.toml'\nset = ['duration=2']
             {measure} = '{column}'\nvalue = {mean}\nuncertainty = {deviation}\n"
        );
    }
    assert_recovered(&calibrate(&work, &study).json(), truth, 2.0);
}

#[test]
fn the_example_study_gives_back_the_values_of_its_comment() {
    let work = WorkFolder::new("");
    assert_contains(
        &work.granum("new calibration .").done().err,
        &["calibrate ./study.toml"],
    );
    let study = work.read("study.toml");
    if crate::common::is_long_run() {
        return assert_recovered(&calibrate(&work, &study).json(), [0.5, 0.1], 2.5);
    }
    // The last thing that is checked is the last rig's measure, so all before it is sound.
    calibrate(&work, &study.replace("\"core\"", "\"cor\"")).failed(2, &["mean \"core\""]);
}
