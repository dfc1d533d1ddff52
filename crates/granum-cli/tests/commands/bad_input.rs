//! Bad input exits with 2 and names the value, its file and line, and the way out.
//! A run that cannot be made for another reason exits with 1.

use crate::common::{BACKENDS, BEADS, CommandOutput, WorkFolder};

const SCENE: &str = "format = 1
duration = 0.01
[materials.glass]
density = 2500
friction = 0.4
[[grains]]
material = 'glass'
radius = 0.01
positions = [[0, 0, 1]]
[[grains]]
material = \"glass\"
file = 'beads.csv'
";
const TABLE: &str = "x,y,z,radius\n1,0,0,0.02\n2,0,0,0.03\n";

/// Checks that every command refuses the study alike, and writes nothing.
#[track_caller]
fn assert_refused(work: &WorkFolder, words: &[&str]) {
    work.granum("check scene.toml").failed(2, words);
    for backend in BACKENDS {
        work.run(backend, "").failed(2, words);
    }
    assert!(!work.path("scene.out").exists());
}

fn work(scene: &str, table: &str) -> WorkFolder {
    let work = WorkFolder::new(scene);
    work.write("beads.csv", table);
    work
}

#[test]
fn a_mistake_in_the_scene() {
    work(SCENE, TABLE).granum("check scene.toml").done();
    for (right, wrong, words) in [
        ("0.4", "nan", ["scene.toml:5", "friction is NaN"]),
        ("[0, 0, 1]", "[0, inf, 1]", ["scene.toml:9", "inf"]),
        ("radius = 0.01", "radius = -0.01", ["toml:8", "is -0.01"]),
        ("density", "densty", ["toml:4", "did you mean \"density\""]),
        ("'glass'", "'glas'", ["toml:7", "material \"glas\""]),
        ("beads.csv", "absent.csv", ["toml:12", "read absent.csv"]),
        ("= 2500", "= 2500 kg", ["scene.toml:4", "2500 kg"]),
        ("[0, 0, 1]", "[2, 0, 0]", ["scene.toml:9", "beads.csv:3"]),
    ] {
        assert_refused(&work(&SCENE.replace(right, wrong), TABLE), &words);
    }
}

#[test]
fn a_mistake_in_a_grain_file() {
    for (row, words) in [
        ("3,NaN,0,0.01", ["beads.csv:4", "y is \"NaN\""]),
        ("3,0,0,-0.01", ["beads.csv:4", "radius is -0.01"]),
        ("3,0,0", ["beads.csv:4", "3 values for 4 columns"]),
        ("1,0,0,0.01", ["beads.csv:2 and beads.csv:4", "coincident"]),
    ] {
        assert_refused(&work(SCENE, &format!("{TABLE}{row}\n")), &words);
    }
}

#[test]
fn a_scene_too_large_for_the_machine() {
    let work = WorkFolder::new(&BEADS.replace("count = 150", "count = 4e9"));
    assert_refused(&work, &["scene.toml:8", "4000000000", "fewer"]);
}

#[test]
fn a_scene_that_its_method_cannot_run() {
    let lemke = |more: &str| format!("solver.method = 'lemke'\n{more}\n");
    let cell = "periodic = { axes = ['y'], min = [0, 0, 0], max = [1, 1, 1] }";
    let saving = "output.problem_times = [0]";
    let rolling = SCENE.replace("friction = 0.4", "friction = 0.4\nrolling_friction = 0.1");
    for (scene, words) in [
        (lemke("") + BEADS, ["scene.toml:1", "150 free grains"]),
        (lemke(cell) + SCENE, ["scene.toml:1", "periodic cell"]),
        (lemke(saving) + SCENE, ["scene.toml:2", "pyramids"]),
        (format!("{saving}\n{rolling}"), ["scene.toml:1", "rolling"]),
    ] {
        assert_refused(&work(&scene, TABLE), &words);
    }
}

#[test]
fn a_mistake_in_the_arguments() {
    let work = WorkFolder::new(BEADS);
    for (arguments, word) in [
        ("absent.toml", "absent.toml"),
        ("scene.toml --set walls.box.name=a", "walls.box"),
        ("scene.toml --set solver.max_overlap=-1", "is -1"),
        ("scene.toml --threads 0", "threads is 0"),
        ("scene.toml --adapter any", "--adapter"),
        ("scene.toml --out scene.toml", "is a file"),
    ] {
        let ended = work.granum(&format!("run --backend cpu {arguments}"));
        ended.failed(2, &[word]);
    }
    let ended = work.run("abacus", "");
    assert_eq!(ended.code, Some(2));
    assert!(ended.err.contains("auto, gpu, cpu"), "{ended:?}");
}

#[test]
fn without_an_adapter_only_auto_takes_the_cpu() {
    let work = WorkFolder::new(BEADS);
    let without_adapter = |arguments: &str| {
        let mut command = work.command(arguments);
        CommandOutput::of(command.env("WGPU_ADAPTER_NAME", "no such adapter"))
    };
    without_adapter("run scene.toml --backend gpu").failed(1, &["mesa-vulkan-drivers"]);
    let ended = without_adapter("run scene.toml").done();
    assert!(ended.err.contains("the CPU is used"), "{ended:?}");
    assert_eq!(work.summary()["backend"], "cpu");
    // scripts/test looks for these words.
    let listing = without_adapter("adapters").done();
    assert!(listing.out.contains("adapter was found"), "{listing:?}");
}

#[test]
fn a_folder_that_cannot_be_made_fails_the_run() {
    let ended = WorkFolder::new(BEADS).run("cpu", "--out scene.toml/results");
    ended.failed(1, &["cannot write scene.toml/results"]);
}
